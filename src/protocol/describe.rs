//! The plan in words, as `check` prints it.

use super::{BLANK, BlockPlan, Plan, Showing, Trial};
use crate::stimulus::{Aperture, Carrier, Layer};
use crate::trial::Motion;
use crate::units::{counted, rounded};
use itertools::Itertools;

/// A guess at how long an answer takes.
const ANSWER_SECONDS: f64 = 1.2;

impl Plan {
    fn typical_trial(&self, block: &BlockPlan) -> Option<Trial> {
        self.build(self.extremes(block, block.conditions.first()?).into_iter().next()?, 0).ok()
    }

    fn seconds(&self, trial: &Trial) -> f64 {
        let (script, hertz) = (&trial.script, self.rig.scale.refresh_hz);
        let phase_seconds = |(index, phase): (usize, &crate::trial::Phase)| {
            let answers = script.slots.iter().filter(|slot| slot.phase == index).count() as f64;
            let seconds = match (phase.motion, script.level) {
                (Some(Motion::Ramp { step, .. }), Some(level)) => {
                    0.1 * (level.bounds[1] - level.bounds[0]) / step.abs() / hertz
                }
                (Some(_), _) => 10.0,
                _ if answers > 0.0 => answers * ANSWER_SECONDS,
                _ => f64::from(phase.frames.unwrap_or(0)) / hertz,
            };
            if phase.when_correct == Some(false) { 0.0 } else { seconds }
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
        let (mut trials, mut minutes, mut timings) = ([0, 0], 0.0, Vec::new());
        for block in &self.blocks {
            let Some(trial) = self.typical_trial(block) else { continue };
            let count =
                block.trials(self) * block.spec.times.filter(|_| block.spec.until.is_none()).unwrap_or(1) as usize;
            trials[usize::from(block.spec.practice)] += count;
            minutes += count as f64 * self.seconds(&trial) / 60.0;
            let method = trial
                .setup
                .procedure
                .as_ref()
                .map_or(String::new(), |name| format!(", {}", self.procedures[name].method));
            let practice = if block.spec.practice { ", practice" } else { "" };
            lines.push(format!(
                "  Block {}: {} in {}{method}{practice}",
                block.spec.name,
                counted(count, "trial"),
                counted(block.conditions.len(), "condition")
            ));
            timings.push(self.timing(&trial));
        }
        if !self.blocks.is_empty() {
            lines.push(format!(
                "  In all: {} and {} of practice, about {}",
                counted(trials[0], "trial"),
                trials[1],
                counted(minutes.ceil() as usize, "minute")
            ));
        }
        lines.extend(timings.into_iter().unique());
        for name in spec.stimuli.keys().filter(|name| *name != BLANK) {
            let Ok(layers) =
                self.layers(name, &self.example(name).0, &Showing { frame: Showing::STRONGEST, ..Showing::default() })
            else {
                continue;
            };
            let size = [0, 1].map(|axis| {
                let edges = layers.iter().flat_map(|layer| {
                    [-1.0, 1.0].map(|side| {
                        (layer.centre[axis] + side * layer.half_extent(Layer::FITTED_SIGMAS)[axis]).clamp(-1e5, 1e5)
                    })
                });
                let [low, high] = crate::fit::statistics::extremes(edges.chain(layers.is_empty().then_some(0.0)));
                rounded((high - low).min(rig.screen[axis].into()))
            });
            let [low, high] = self.admit(&layers, true).unwrap_or(rig.reach).map(rounded);
            lines.push(format!("  Stimulus {name}: {} x {} px, {low} to {high} cd/m2", size[0], size[1]));
            lines.extend(layers.iter().filter_map(too_fine).unique().map(|caution| format!("    Caution: {caution}")));
        }
        lines.join("\n")
    }

    fn timing(&self, trial: &Trial) -> String {
        let phase = |(index, phase): (usize, &crate::trial::Phase)| {
            let asks = trial.script.slots.iter().any(|slot| slot.phase == index);
            let what = if asks {
                "ask"
            } else if trial.shown[index].is_empty() {
                "wait"
            } else {
                "show"
            };
            phase.frames.map_or(what.to_owned(), |frames| {
                format!(
                    "{what} {} ({} ms)",
                    counted(frames as usize, "frame"),
                    rounded(1000.0 * f64::from(frames) / self.rig.scale.refresh_hz)
                )
            })
        };
        format!("  Trial {}: {}", trial.setup.template, trial.script.phases.iter().enumerate().map(phase).join(", "))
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
        Carrier::Grating { frequency, .. } | Carrier::Bessel { frequency } if *frequency > 0.25 => Some(format!(
            "a cycle spans only {} px, so the display will lose some of its contrast",
            rounded(frequency.recip())
        )),
        _ if narrowest.min(layer.sigma.unwrap_or(f64::INFINITY)) < 1.0 => {
            Some("a layer is finer than a pixel, so its shape cannot be seen".into())
        }
        _ => None,
    }
}
