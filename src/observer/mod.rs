//! Model observers. What one intends on a trial depends on the seed and that trial alone.

mod space;

use crate::base::random::{Generator, Purpose, generator, normal, weighted_index};
use crate::base::statistics::{extremes, normal_cdf};
use crate::fit::detection::predicted_slope;
use crate::protocol::{Plan, Trial, spec::Simulation};
use crate::stimulus::{Aperture, Carrier, Layer};
use crate::trial::{Kind, Slot};
use itertools::Itertools;
use rand::RngExt;
use space::Perception;
use std::cell::OnceCell;
use std::sync::Arc;

/// What the observer will do about one question.
#[derive(Clone, Copy, Debug)]
pub enum Intent {
    Choose(usize),
    /// Press when a ramp passes this level, or adjust to it.
    Level(f64),
}

pub struct ModelObserver {
    plan: Arc<Plan>,
    settings: Simulation,
    seed: u64,
    ordinal: usize,
    perception: OnceCell<Perception>,
    /// The factor that holds the level in blocks of constant stimuli, and its lowest and highest value.
    constant_levels: Vec<(String, [f64; 2])>,
}

fn middle([low, high]: [f64; 2]) -> f64 {
    if low > 0.0 {
        (low * high).sqrt()
    } else {
        (low + high) / 2.0
    }
}

impl ModelObserver {
    pub fn new(plan: Arc<Plan>, settings: Simulation, seed: u64, ordinal: usize) -> Self {
        let levels = plan.blocks.iter().filter_map(|block| {
            let name = block.level.clone()?;
            let rows = block
                .conditions
                .iter()
                .map(|condition| &condition.setup.factors)
                .chain(&block.random);
            let span = extremes(rows.filter_map(|row| Some(row.get(&name)?.quantity()?.value)));
            Some((name, span))
        });
        Self {
            constant_levels: levels.collect(),
            plan,
            settings,
            seed,
            ordinal,
            perception: OnceCell::new(),
        }
    }

    pub fn reaction_seconds(&self) -> f64 {
        self.settings
            .reaction
            .0
            .quantity()
            .map_or(0.3, |delay| self.plan.rig.scale.seconds(delay))
            .clamp(0.0, 60.0)
    }

    /// One intent for each of the trial's questions.
    pub fn intents(&self, trial: &Trial) -> Vec<Intent> {
        let mut draws = generator(self.seed, Purpose::Observer, [trial.number.into(), 0]);
        let mut sureness = 0.0;
        let intent = |slot: &Slot| match slot.question.kind {
            Kind::Press => Intent::Level(
                self.threshold(trial) * (1.0 + self.settings.threshold_noise * normal(&mut draws)),
            ),
            Kind::Choice => {
                let choice = self.choose(trial, slot, &mut draws);
                sureness = (f64::from(Some(choice) == slot.answer) + normal(&mut draws)).abs();
                Intent::Choose(choice)
            }
            Kind::Detection => {
                let strength = self
                    .strength(trial)
                    .unwrap_or(1.0)
                    .powf(self.settings.slope / 2.0);
                let d_prime = self.settings.d_prime * self.revealed(trial, slot);
                let signal = if slot.answer == Some(0) {
                    d_prime * strength
                } else {
                    0.0
                };
                let evidence =
                    signal + normal(&mut draws) - d_prime / 2.0 - self.settings.criterion;
                sureness = evidence.abs();
                Intent::Choose(usize::from(evidence < 0.0))
            }
            Kind::Confidence => {
                let points = slot.question.choices.len();
                Intent::Choose(((sureness * points as f64 / 1.8) as usize).min(points - 1))
            }
            Kind::Similarity | Kind::Dissimilarity => {
                Intent::Choose(self.rate(trial, slot, &mut draws))
            }
        };
        trial.script.slots.iter().map(intent).collect()
    }

    fn perception(&self) -> &Perception {
        self.perception
            .get_or_init(|| Perception::new(&self.plan, &self.settings, self.ordinal))
    }

    fn revealed(&self, trial: &Trial, slot: &Slot) -> f64 {
        let stages = trial
            .script
            .slots
            .iter()
            .filter(|other| other.question.name == slot.question.name);
        stages
            .clone()
            .filter(|other| other.stage <= slot.stage)
            .count() as f64
            / stages.count() as f64
    }

    fn constant_level(&self, trial: &Trial) -> Option<(f64, [f64; 2])> {
        let level = |(name, span): &(String, [f64; 2])| {
            Some((trial.setup.factors.get(name)?.quantity()?.value, *span))
        };
        self.constant_levels.iter().find_map(level)
    }

    /// The trial's level over the threshold.
    fn strength(&self, trial: &Trial) -> Option<f64> {
        let level = trial
            .script
            .level
            .map(|level| level.start)
            .or(self.constant_level(trial).map(|(level, _)| level))?;
        Some((level / self.threshold(trial)).abs().min(1e6))
    }

    fn threshold(&self, trial: &Trial) -> f64 {
        let (varies_contrast, pixels) = (
            trial.contrast.is_some_and(|(_, varied)| varied),
            self.plan.rig.scale.pixels_per_degree,
        );
        let layers = self
            .plan
            .target_layers(trial, 0, Some(1.0).filter(|_| varies_contrast));
        if let Some(threshold) = self.filter_threshold(&layers).filter(|_| varies_contrast) {
            return threshold;
        }
        let usual = trial
            .script
            .level
            .map(|level| middle(level.bounds))
            .or(self.constant_level(trial).map(|(_, span)| middle(span)));
        let frequency = layers.iter().find_map(|layer| match layer.carrier {
            Carrier::Grating { frequency, .. } => Some(frequency * pixels),
            _ => None,
        });
        let peak = self
            .settings
            .peak
            .as_ref()
            .and_then(|peak| peak.0.quantity());
        let octaves = frequency.zip(peak).map_or(0.0, |(frequency, peak)| {
            (frequency / peak.value).log2().clamp(-9.0, 9.0)
        });
        self.settings.threshold.or(usual).unwrap_or(1.0) * 10f64.powf(0.15 * octaves * octaves)
    }

    /// The more sensitive of a filter matched to the discs and a channel for J0; `None` for other patterns.
    fn filter_threshold(&self, layers: &[Layer]) -> Option<f64> {
        let (pixels, mut discs, mut rings) = (
            self.plan.rig.scale.pixels_per_degree,
            Vec::new(),
            Vec::new(),
        );
        for layer in layers {
            let weight = layer.amplitude / self.plan.background;
            match (&layer.carrier, layer.aperture) {
                (Carrier::Uniform, Aperture::Disc(radius)) => discs.push([radius / pixels, weight]),
                (Carrier::Bessel { frequency }, _) => rings.push([frequency * pixels, weight]),
                _ => return None,
            }
        }
        let matched = 1.0
            + rings
                .iter()
                .map(|[frequency, q]| q * predicted_slope(&discs, *frequency))
                .sum::<f64>();
        let filter = if discs.is_empty() {
            0.0
        } else {
            matched.abs() / self.settings.threshold.unwrap_or(0.03)
        };
        let channel = rings
            .iter()
            .map(|[_, q]| q.abs() / self.settings.channel_threshold)
            .fold(0.0, f64::max);
        Some(filter.max(channel).recip()).filter(|threshold| threshold.is_finite())
    }

    fn choose(&self, trial: &Trial, slot: &Slot, draws: &mut Generator) -> usize {
        let (choices, stimuli) = (&slot.question.choices, &self.plan.protocol.spec.stimuli);
        let strength = self.strength(trial);
        let named: Option<Vec<usize>> = choices
            .iter()
            .map(|name| stimuli.get_index_of(name))
            .collect();
        if let (None, Some(named), [(target, _)]) = (strength, named, trial.targets.as_slice()) {
            let (perception, shown) =
                (self.perception(), stimuli.get_index_of(target).unwrap_or(0));
            let sensitivity = perception.sensitivity * self.revealed(trial, slot);
            let pulls = named.iter().map(|&other| {
                (-sensitivity * perception.identified[(shown, other)])
                    .exp()
                    .max(1e-300)
            });
            return weighted_index(&pulls.collect_vec(), draws);
        }
        let guess = 1.0 / choices.len() as f64;
        let right = strength.map_or(
            normal_cdf(self.settings.d_prime / std::f64::consts::SQRT_2),
            |strength| {
                1.0 - self.settings.lapse
                    - (1.0 - guess - self.settings.lapse)
                        * (-strength.powf(self.settings.slope)).exp()
            },
        );
        match slot.answer {
            Some(answer) if draws.random::<f64>() < right => answer,
            Some(answer) => (answer + draws.random_range(1..choices.len())) % choices.len(),
            None => match self.constant_level(trial).filter(|_| choices.len() == 2) {
                Some((level, span @ [low, high])) => {
                    let equal = self.settings.threshold.unwrap_or(middle(span));
                    usize::from(level + (high - low) / 6.0 * normal(draws) > equal)
                }
                None => draws.random_range(0..choices.len()),
            },
        }
    }

    fn rate(&self, trial: &Trial, slot: &Slot, draws: &mut Generator) -> usize {
        let index =
            |target: Option<&(String, _)>| self.plan.protocol.spec.stimuli.get_index_of(&target?.0);
        let apart = index(trial.targets.first())
            .zip(index(trial.targets.last()))
            .map_or(0.5, |pair| self.perception().rated[pair]);
        let top = (slot.question.choices.len() - 1) as f64;
        let share = if slot.question.kind == Kind::Similarity {
            1.0 - apart
        } else {
            apart
        };
        (share * top + self.settings.rating_noise * normal(draws))
            .round()
            .clamp(0.0, top) as usize
    }
}
