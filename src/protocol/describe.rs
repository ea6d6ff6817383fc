//! The plan in words, as `check` prints it.

use super::{BLANK, BlockPlan, Plan, Showing, Trial};
use crate::base::statistics::extremes;
use crate::base::units::{counted, rounded};
use crate::stimulus::{Aperture, Carrier, Layer};
use crate::trial::{Moment, Motion};
use itertools::Itertools;

/// A guess at how long an answer takes.
const ANSWER_SECONDS: f64 = 1.2;

/// Sizes, luminances and durations are gathered from at most this many different trials.
const MOST_DESCRIBED: usize = 500;

impl Plan {
    fn typical_trial(&self, block: &BlockPlan) -> Option<Trial> {
        self.build(
            self.extremes(block, block.conditions.first()?)
                .into_iter()
                .next()?,
            0,
        )
        .ok()
    }

    fn seconds(&self, trial: &Trial) -> f64 {
        let (script, hertz) = (&trial.script, self.rig.scale.refresh_hz);
        let phase_seconds = |(index, phase): (usize, &crate::trial::Phase)| {
            let answers = script
                .slots
                .iter()
                .filter(|slot| slot.phase == index)
                .count() as f64;
            let seconds = match (phase.motion, script.level) {
                (Some(Motion::Ramp { step, .. }), Some(level)) => {
                    0.1 * (level.bounds[1] - level.bounds[0]) / step.abs() / hertz
                }
                (Some(_), _) => 10.0,
                _ if answers > 0.0 => answers * ANSWER_SECONDS,
                _ => f64::from(phase.frames.unwrap_or(0)) / hertz,
            };
            if phase.when_correct == Some(false) {
                0.0
            } else {
                seconds
            }
        };
        script.phases.iter().enumerate().map(phase_seconds).sum()
    }

    pub fn describe(&self) -> String {
        let (rig, spec) = (&self.rig, &self.protocol.spec);
        let mut lines = vec![
            self.protocol.title().to_owned(),
            format!(
                "  Display: {} x {} px, {} px/deg, {} Hz, {} to {} cd/m2",
                rig.screen[0],
                rig.screen[1],
                rounded(rig.scale.pixels_per_degree),
                rounded(rig.scale.refresh_hz),
                rounded(rig.reach[0]),
                rounded(rig.reach[1])
            ),
            format!("  Background: {} cd/m2", rounded(self.background)),
        ];
        let (mut trials, mut minutes) = ([0, 0], 0.0);
        for block in &self.blocks {
            let Some(trial) = self.typical_trial(block) else {
                continue;
            };
            let count = block.trials(self)
                * block
                    .spec
                    .times
                    .filter(|_| block.spec.until.is_none())
                    .unwrap_or(1) as usize;
            trials[usize::from(block.spec.practice)] += count;
            minutes += count as f64 * self.seconds(&trial) / 60.0;
            let method = trial
                .setup
                .procedure
                .as_ref()
                .map_or(String::new(), |name| {
                    format!(", {}", self.procedures[name].method)
                });
            let practice = if block.spec.practice {
                ", practice"
            } else {
                ""
            };
            lines.push(format!(
                "  Block {}: {} in {}{method}{practice}",
                block.spec.name,
                counted(count, "trial"),
                counted(block.conditions.len(), "condition")
            ));
        }
        if !self.blocks.is_empty() {
            lines.push(format!(
                "  In all: {} and {} of practice, about {}",
                counted(trials[0], "trial"),
                trials[1],
                counted(minutes.ceil() as usize, "minute")
            ));
        }
        let sample = self.every_trial().take(MOST_DESCRIBED).collect_vec();
        lines.extend(
            sample
                .iter()
                .map(|trial| self.timing(trial))
                .unique()
                .take(12),
        );
        for (index, name) in spec
            .stimuli
            .keys()
            .enumerate()
            .filter(|(_, name)| *name != BLANK)
        {
            lines.extend(self.stimulus(name, &self.forms(index, name, &sample)));
        }
        lines.join("\n")
    }

    /// The different sets of layers that a stimulus has in these trials or, if none shows it, by itself.
    fn forms(&self, index: usize, name: &str, trials: &[Trial]) -> Vec<Vec<Layer>> {
        let mut forms = Vec::new();
        for (trial, (phase, shown)) in trials
            .iter()
            .flat_map(|trial| std::iter::repeat(trial).zip(trial.shown.iter().enumerate()))
        {
            let moment = Moment {
                frame_in_phase: Showing::STRONGEST,
                ..trial.script.opening(phase)
            };
            for place in shown.iter().positions(|[stimulus, _]| *stimulus == index) {
                let layers = self.shown_layers(trial, &moment, place, 0).ok();
                forms.extend(layers.filter(|layers| !forms.contains(layers)));
            }
        }
        if forms.is_empty() {
            forms.extend(self.layers(
                name,
                &self.example(name).0,
                &Showing {
                    frame: Showing::STRONGEST,
                    ..Showing::default()
                },
            ));
        }
        forms
    }

    /// Its largest size and its whole range of luminance.
    fn stimulus(&self, name: &str, forms: &[Vec<Layer>]) -> Vec<String> {
        let extent = |layers: &[Layer], axis: usize| {
            let edges = layers.iter().flat_map(|layer| {
                [-1.0, 1.0].map(|side| {
                    (layer.centre[axis] + side * layer.half_extent(Layer::FITTED_SIGMAS)[axis])
                        .clamp(-1e5, 1e5)
                })
            });
            let [low, high] = extremes(edges);
            (high - low).min(self.rig.screen[axis].into())
        };
        let [width, height] = [0, 1].map(|axis| {
            rounded(
                forms
                    .iter()
                    .map(|layers| extent(layers, axis))
                    .fold(0.0, f64::max),
            )
        });
        let [low, high] = extremes(
            forms
                .iter()
                .flat_map(|layers| self.admit(layers, true).unwrap_or(self.rig.reach)),
        )
        .map(rounded);
        let cautions = forms
            .iter()
            .flatten()
            .filter_map(too_fine)
            .unique()
            .take(4)
            .map(|caution| format!("    Caution: {caution}"));
        let summary = (!forms.is_empty())
            .then(|| format!("  Stimulus {name}: {width} x {height} px, {low} to {high} cd/m2"));
        summary.into_iter().chain(cautions).collect()
    }

    fn timing(&self, trial: &Trial) -> String {
        let phase = |(index, phase): (usize, &crate::trial::Phase)| {
            let asks = trial.script.slots.iter().any(|slot| slot.phase == index);
            let what = match (phase.motion, trial.shown[index].is_empty(), asks) {
                (Some(Motion::Ramp { .. }), ..) => "ramp",
                (Some(Motion::Adjust { .. }), ..) => "adjust",
                (_, false, true) => "show and ask",
                (_, true, true) => "ask",
                (_, false, false) => "show",
                (_, true, false) => "wait",
            };
            phase.frames.map_or(what.to_owned(), |frames| {
                format!(
                    "{what} {} ({} ms)",
                    counted(frames as usize, "frame"),
                    rounded(1000.0 * f64::from(frames) / self.rig.scale.refresh_hz)
                )
            })
        };
        format!(
            "  Trial {}: {}",
            trial.setup.template,
            trial.script.phases.iter().enumerate().map(phase).join(", ")
        )
    }
}

fn too_fine(layer: &Layer) -> Option<String> {
    let narrowest = match layer.aperture {
        Aperture::Open => f64::INFINITY,
        Aperture::Disc(radius) => 2.0 * radius,
        Aperture::Ring { inner, outer } => outer - inner,
        Aperture::Rectangle([width, height]) => width.min(height),
    };
    match &layer.carrier {
        Carrier::Grating { frequency, .. } | Carrier::Bessel { frequency } if *frequency > 0.25 => {
            Some(format!(
                "a cycle spans only {} px, so the display will lose some of its contrast",
                rounded(frequency.recip())
            ))
        }
        _ if narrowest.min(layer.sigma.unwrap_or(f64::INFINITY)) < 1.0 => {
            Some("a layer is finer than a pixel, so its shape cannot be seen".into())
        }
        _ => None,
    }
}
