//! The observer of `simulate`. Each task says how it answers, from what this tells it.

use super::planted::Planted;
use super::senses::{Distances, Senses, between_pictures, on_rating_scale};
use crate::base::interval::Interval;
use crate::base::random::{Generator, Purpose, generator};
use crate::base::units::Quantity;
use crate::protocol::plan::Plan;
use crate::protocol::script::{LEVEL, Slot};
use crate::protocol::trial::Trial;
use crate::record::header::{Parameters, THRESHOLD_IN_EFFECT};
use crate::stimulus::compiled::Stimulus;
use crate::stimulus::pattern::Frame;
use crate::stimulus::scene::Carrier;
use crate::task::mind::{ConstantLevel, Intent, Mind, middle};
use nalgebra::DMatrix;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

pub struct ModelObserver {
    plan: Arc<Plan>,
    senses: Senses,
    planted: Planted,
    ordinal: usize,
    /// They take a while to work out, and are the same for all observers of one plan.
    pictures: Rc<OnceCell<Distances>>,
    identified: OnceCell<Distances>,
    rated: OnceCell<DMatrix<f64>>,
}

impl ModelObserver {
    pub fn new(plan: Arc<Plan>, senses: Senses, parameters: Parameters, ordinal: usize) -> Self {
        Self {
            plan,
            senses,
            planted: Planted::new(parameters),
            ordinal,
            pictures: Rc::default(),
            identified: OnceCell::new(),
            rated: OnceCell::new(),
        }
    }

    /// Another observer of the same plan.
    pub fn colleague(&self, parameters: Parameters, ordinal: usize) -> Self {
        Self {
            pictures: self.pictures.clone(),
            ..Self::new(self.plan.clone(), self.senses, parameters, ordinal)
        }
    }

    /// The parameters that it uses on any trial that can occur.
    pub fn parameters_in_use(&self) -> Parameters {
        self.reaction_seconds();
        for case in self.plan.cases() {
            self.intents(&Trial::specimen(&self.plan, &case), 0);
        }
        self.planted.used()
    }

    pub fn reaction_seconds(&self) -> f64 {
        let display = &self.plan.display;
        let written: String = self.planted.get("reaction", "300 ms".into());
        let seconds =
            Quantity::parse(&written).map(|delay| display.frames(delay) / display.refresh_hz);
        seconds.unwrap_or(0.3).clamp(0.0, 60.0)
    }

    /// One intent for each of the trial's questions.
    pub fn intents(&self, trial: &Trial, seed: u64) -> Vec<Intent> {
        let Some(first) = trial.script.slots.first() else {
            return Vec::new();
        };
        let draws = generator(seed, Purpose::Observer, [trial.number.into(), 0]);
        let mut mind = Attention {
            observer: self,
            trial,
            slot: first,
            draws,
            sureness: 0.0,
        };

        let mut intents = Vec::new();
        for slot in &trial.script.slots {
            mind.slot = slot;
            intents.push(slot.question.task.intend(slot.answer, &mut mind));
        }
        intents
    }

    fn pictures(&self) -> &Distances {
        self.pictures.get_or_init(|| between_pictures(&self.plan))
    }

    fn identified(&self) -> &Distances {
        self.identified.get_or_init(|| {
            let of_study = (self.senses.identification)(&self.plan, &self.planted);
            of_study.unwrap_or_else(|| self.pictures().clone())
        })
    }

    fn rated(&self) -> &DMatrix<f64> {
        self.rated
            .get_or_init(|| match (self.senses.rating)(&self.plan, self.ordinal) {
                Some(apart) => on_rating_scale(&apart),
                None => on_rating_scale(&self.pictures().apart),
            })
    }

    fn index_of(&self, stimulus: &str) -> Option<usize> {
        self.plan.design.stimuli.get_index_of(stimulus)
    }
}

/// The observer, on one question of one trial.
struct Attention<'a> {
    observer: &'a ModelObserver,
    trial: &'a Trial,
    slot: &'a Slot,
    draws: Generator,
    sureness: f64,
}

impl Attention<'_> {
    fn level(&self) -> Option<f64> {
        let constant = || self.constant_level().map(|level| level.value);
        self.trial.level.map(|level| level.start).or_else(constant)
    }

    /// The level at which the right answer changes, if it does.
    fn boundary(&self) -> Option<f64> {
        let roles = &self.observer.plan.design.roles;
        roles
            .grouping(&self.slot.question.name, self.trial.axis.as_deref())?
            .boundary
    }

    fn threshold_of_study(&self) -> Option<f64> {
        let ModelObserver {
            plan,
            senses,
            planted,
            ..
        } = self.observer;
        let stimulus = self.trial.lead()?;
        if self.trial.level.is_none() || stimulus.contrast.degree(LEVEL) == 0 {
            return None;
        }
        (senses.contrast_threshold)(stimulus, &self.trial.variables, plan, planted)
    }

    /// How much higher a grating's threshold is than at the planted peak.
    fn rise_from_peak(&self) -> Option<f64> {
        let display = &self.observer.plan.display;
        let frame = Frame::still(display, &self.trial.variables);
        let frequency =
            self.trial
                .lead()?
                .layers(&frame)
                .find_map(|layer| match layer.carrier {
                    Carrier::Formula {
                        frequency, formula, ..
                    } if !formula.is_round => frequency,
                    _ => None,
                })?;

        let peak = self.observer.planted.quantity("peak")?.value;
        let octaves = (frequency * display.pixels_per_degree / peak)
            .log2()
            .clamp(-9.0, 9.0);
        Some(10f64.powf(0.15 * octaves * octaves))
    }
}

impl Mind for Attention<'_> {
    fn draws(&mut self) -> &mut Generator {
        &mut self.draws
    }

    fn parameter(&self, name: &'static str, default: f64) -> f64 {
        self.observer.planted.get(name, default)
    }

    fn threshold(&self) -> f64 {
        let threshold = self.threshold_of_study().unwrap_or_else(|| {
            let levels = self
                .trial
                .level
                .map(|level| level.bounds)
                .or_else(|| Some(self.constant_level()?.span));
            let usual = |levels: Interval| {
                if self.boundary().is_some() {
                    levels.width() / 6.0
                } else {
                    middle(levels)
                }
            };
            self.parameter("threshold", levels.map_or(1.0, usual))
                * self.rise_from_peak().unwrap_or(1.0)
        });
        self.observer
            .planted
            .note(THRESHOLD_IN_EFFECT, threshold.into());
        threshold
    }

    fn strength(&self) -> Option<f64> {
        let distance = self.level()? - self.boundary().unwrap_or(0.0);
        Some((distance / self.threshold()).abs().min(1e6))
    }

    /// A block without levels of its own, such as practice, is placed among another's.
    fn constant_level(&self) -> Option<ConstantLevel> {
        let plan = &self.observer.plan;
        let all = plan.blocks.iter().filter_map(|block| block.level.as_ref());
        let own = all
            .clone()
            .filter(|levels| self.trial.axis.as_ref() == Some(&levels.factor));
        own.chain(all).find_map(|levels| {
            let mut value = levels.among(&self.trial.setup.factors, &plan.display)?;
            if plan.conventions.values_as_used
                && self.trial.script.is_in_whole_frames(&levels.factor)
            {
                value = plan.display.as_shown(Quantity {
                    value,
                    unit: levels.unit,
                });
            }
            Some(ConstantLevel {
                value,
                span: levels.span,
            })
        })
    }

    fn level_moves(&self) -> bool {
        self.trial.script.phases[self.slot.phase].motion.is_some()
    }

    fn revealed(&self) -> f64 {
        let stages = self
            .trial
            .script
            .slots
            .iter()
            .filter(|other| other.index == self.slot.index);
        let so_far = stages
            .clone()
            .filter(|other| other.stage <= self.slot.stage);
        so_far.count() as f64 / stages.count() as f64
    }

    fn pulls(&self, stimuli: &[String]) -> Option<Vec<f64>> {
        let observer = self.observer;
        let (&[(_, judged)], None) = (self.trial.judged().as_slice(), self.level()) else {
            return None;
        };
        let shown = observer.index_of(&judged.name)?;
        let others: Vec<usize> = stimuli
            .iter()
            .map(|name| observer.index_of(name))
            .collect::<Option<_>>()?;

        let Distances {
            apart,
            usual_sensitivity,
        } = observer.identified();
        let sensitivity = self.parameter("sensitivity", *usual_sensitivity) * self.revealed();
        Some(
            others
                .iter()
                .map(|&other| (-sensitivity * apart[(shown, other)]).exp().max(1e-300))
                .collect(),
        )
    }

    fn apart(&self) -> f64 {
        let judged = self.trial.judged();
        let index = |end: Option<&(_, &Stimulus)>| self.observer.index_of(&end?.1.name);
        index(judged.first())
            .zip(index(judged.last()))
            .map_or(0.5, |pair| self.observer.rated()[pair])
    }

    fn sureness(&mut self) -> &mut f64 {
        &mut self.sureness
    }
}
