//! Builds every trial that a plan can give, at the bounds of its levels, and looks for what cannot be shown.

use super::{BlockPlan, Condition, Plan, Setup, Showing, Trial};
use crate::base::diagnostic::Fault;
use crate::base::units::{Quantity, rounded};
use crate::stimulus::{Content, Layer, MOST_GRIDS, MOST_LAYERS, clusters, reach};
use crate::trial::Moment;
use itertools::{Itertools, iproduct};
use std::collections::HashSet;

const MOST_CLIPPING: f64 = 0.001;
const ENOUGH_FAULTS: usize = 40;

impl Plan {
    /// A condition's setups, with each random row and each bounded value at each of its bounds.
    pub fn extremes(&self, block: &BlockPlan, condition: &Condition) -> Vec<Setup> {
        let procedure = condition
            .setup
            .procedure
            .as_ref()
            .map(|name| &self.procedures[name]);
        let derived = condition
            .derived
            .iter()
            .map(|derived| (&derived.name, derived.within, derived.unit));
        let bounded = procedure
            .map(|procedure| (&procedure.vary, procedure.bounds, procedure.unit))
            .into_iter()
            .chain(derived)
            .take(8);
        let corners = bounded
            .map(|(name, [low, high], unit)| {
                [high, low].map(|value| (name.clone(), Quantity { value, unit }.into()))
            })
            .multi_cartesian_product()
            .collect_vec();
        let setup = |(row, corner): (&super::Bindings, &Vec<_>)| {
            let mut setup = condition.setup.clone();
            setup
                .factors
                .extend(row.clone().into_iter().chain(corner.iter().cloned()));
            setup
        };
        iproduct!(&block.random, &corners).map(setup).collect()
    }

    /// One of every trial that can occur.
    pub fn every_trial(&self) -> impl Iterator<Item = Trial> {
        let setups = self.blocks.iter().flat_map(|block| {
            block
                .conditions
                .iter()
                .flat_map(|condition| self.extremes(block, condition))
        });
        setups.filter_map(|setup| self.build(setup, 0).ok())
    }

    /// The lowest and highest luminance of some layers on any frame, if they can be shown.
    pub(crate) fn admit(&self, layers: &[Layer], exactly: bool) -> Result<[f64; 2], Fault> {
        let (rig, mut range) = (&self.rig, [self.background; 2]);
        for layer in layers {
            let half = layer.half_extent(Layer::FITTED_SIGMAS);
            rig.fits("this stimulus", layer.centre, half)?;
            if self.field.is_some_and(|radius| {
                half[0].is_finite()
                    && layer.centre[0].hypot(layer.centre[1]) + half[0].max(half[1]) > radius + 0.01
            }) {
                return Err(Fault::new(
                    "this stimulus reaches outside the field",
                    "make it smaller or more central, or widen `field`",
                ));
            }
            let Some((Content::Spectrogram(spectrogram), size)) = layer.grid().map(|grid| {
                (
                    &grid.content,
                    [grid.size[0], grid.size[1] + grid.hidden_rows],
                )
            }) else {
                continue;
            };
            let share = spectrogram.expected_clipping(size);
            if share > MOST_CLIPPING {
                let cause = format!(
                    "{}% of this picture's elements would lie beyond the display's {} to {} cd/m2",
                    rounded(100.0 * share),
                    rounded(rig.reach[0]),
                    rounded(rig.reach[1])
                );
                let scale = self.protocol.spec.luminance_scale.unwrap_or(1.0)
                    * (rig.reach[1] / (2.1 * self.background)).min(0.9);
                return Err(Fault::new(
                    cause,
                    format!(
                        "scale the luminance down at the top level, such as \"luminance_scale\": {scale:.2}; it is recorded"
                    ),
                ));
            }
        }
        let layers = layers.iter().chain(&self.fixation).cloned().collect_vec();
        for (bounds, members) in clusters(&layers, rig.screen) {
            let members = members.iter().map(|&index| &layers[index]).collect_vec();
            if members.len() > MOST_LAYERS
                || members
                    .iter()
                    .filter(|layer| layer.grid().is_some())
                    .count()
                    > MOST_GRIDS
            {
                let remedy = format!(
                    "overlap at most {MOST_LAYERS}, of which at most {MOST_GRIDS} are noise, images or letters; a `radius` keeps a Gaussian's tails apart"
                );
                return Err(Fault::new("too many layers overlap here", remedy));
            }
            let remedy = "lower its contrast (or the procedure's `max`), or move the background nearer the middle of that range";
            let mut found = reach::outer_range(self.background, &members);
            if members.len() > 1 && rig.reaches("", found, "").is_err() {
                found = reach::range(self.background, &members, bounds, rig.screen);
            } else if exactly {
                found = reach::close_range(self.background, &members, rig.screen);
            }
            rig.reaches("this stimulus", found, remedy)?;
            range = [range[0].min(found[0]), range[1].max(found[1])];
        }
        Ok(range)
    }
}

struct Checker<'a> {
    plan: &'a Plan,
    faults: Vec<Fault>,
    /// What has passed lately, since neighbouring trials mostly show the same.
    admitted: Vec<Vec<Layer>>,
    shown: HashSet<usize>,
}

/// With `sound_stage` false, the background or a procedure is already at fault, so luminances are not judged.
pub(super) fn faults(plan: &Plan, sound_stage: bool) -> Vec<Fault> {
    let mut checker = Checker {
        plan,
        faults: Vec::new(),
        admitted: Vec::new(),
        shown: HashSet::new(),
    };
    for (index, block) in plan.blocks.iter().enumerate() {
        checker.block(block, index, sound_stage);
    }
    let (spec, strongest) = (
        &plan.protocol.spec,
        Showing {
            frame: Showing::STRONGEST,
            ..Showing::default()
        },
    );
    for (index, name) in spec.stimuli.keys().enumerate() {
        let alone = plan.layers(name, &super::Bindings::new(), &strongest);
        // A stimulus that only serves as the pattern for others, or that no block shows yet, may have open factors.
        let open = alone
            .as_ref()
            .is_err_and(|fault| fault.cause.starts_with("unknown factor"));
        let excused = open
            && (!spec.blocks.is_empty()
                || spec
                    .stimuli
                    .values()
                    .any(|other| other.like.as_ref() == Some(name)));
        if !checker.shown.contains(&index) && !excused {
            let judged = alone.and_then(|layers| {
                if sound_stage {
                    plan.admit(&layers, false).map(drop)
                } else {
                    Ok(())
                }
            });
            checker.note(judged.map_err(|fault| fault.at(&[&"stimuli", name, &"~key"])));
        }
    }
    for (sheet, (index, name)) in spec
        .sheet
        .iter()
        .flat_map(|sheet| std::iter::repeat(sheet).zip(sheet.stimuli.iter().enumerate()))
    {
        let judged = plan
            .layers(name.text(), &sheet.with, &strongest)
            .and_then(|layers| {
                if sound_stage {
                    plan.admit(&layers, false).map(drop)
                } else {
                    Ok(())
                }
            });
        checker.note(judged.map_err(|fault| fault.at(&[&"sheet", &"stimuli", &index])));
    }
    let texts = spec
        .blocks
        .iter()
        .enumerate()
        .map(|(index, block)| (block.instructions.join("\n"), index));
    for (text, index) in texts {
        let missing = text
            .chars()
            .find(|&character| !crate::stimulus::has_glyph(character))
            .map(|missing| {
                Fault::new(
                    format!("the built-in font has no `{missing}`"),
                    "show these instructions as an image",
                )
            });
        let long = (text.chars().count() + 50 * text.lines().count() > 2000).then(|| {
            Fault::new(
                "these instructions do not fit on one screen",
                "keep them under about 250 words",
            )
        });
        checker.note(missing.or(long).map_or(Ok(()), |fault| {
            Err(fault.at(&[&"blocks", &index, &"instructions"]))
        }));
    }
    let simulation = &spec.simulation;
    let reaction = plan
        .scope()
        .quantity(&simulation.reaction)
        .and_then(
            |delay| match (0.0..=60.0).contains(&plan.rig.scale.seconds(delay)) {
                true => Ok(()),
                false => Err(Fault::new(
                    "no observer reacts like that",
                    "choose 0 ms to 60 s",
                )),
            },
        );
    checker.note(reaction.map_err(|fault| fault.at(&[&"simulation", &"reaction"])));
    checker.faults
}

impl Checker<'_> {
    fn note(&mut self, result: Result<(), Fault>) {
        if let Some(fault) = result.err().filter(|fault| {
            !self
                .faults
                .iter()
                .any(|known| known.pointer == fault.pointer && known.remedy == fault.remedy)
        }) {
            self.faults.push(fault);
        }
    }

    fn block(&mut self, block: &BlockPlan, index: usize, sound_stage: bool) {
        let (plan, mut scored) = (self.plan, HashSet::new());
        let mut unscored = Vec::new();
        for condition in &block.conditions {
            let trials: Result<Vec<Trial>, Fault> = plan
                .extremes(block, condition)
                .into_iter()
                .map(|setup| plan.build(setup, 0))
                .collect();
            let checked = trials.and_then(|trials| {
                for trial in &trials {
                    self.phases(trial, sound_stage);
                    for slot in trial.script.slots.iter().filter(|slot| {
                        plan.protocol.spec.questions[&slot.question.name]
                            .answer
                            .is_some()
                    }) {
                        match slot.answer {
                            Some(_) => drop(scored.insert(slot.question.name.clone())),
                            None => unscored.push(slot.question.name.clone()),
                        }
                    }
                }
                self.procedure(condition, &trials)
                    .map_err(|fault| fault.at(&[&"blocks", &index, &"procedure"]))
            });
            self.note(checked);
            if self.faults.len() > ENOUGH_FAULTS {
                return;
            }
        }
        for name in unscored
            .iter()
            .unique()
            .filter(|name| !scored.contains(*name))
        {
            self.note(Err(Fault::new(
                "this is never one of the choices",
                "name the choices as the stimuli are named, or refer to another factor",
            )
            .at(&[&"questions", name, &"answer"])));
        }
        if block.spec.until.is_some() && scored.is_empty() && self.faults.is_empty() {
            self.note(Err(Fault::new(
                "no answer in this block can be right or wrong",
                "give its question an `answer`",
            )
            .at(&[&"blocks", &index, &"until"])));
        }
    }

    fn procedure(&self, condition: &Condition, trials: &[Trial]) -> Result<(), Fault> {
        let Some(procedure) = condition
            .setup
            .procedure
            .as_ref()
            .map(|name| &self.plan.procedures[name])
        else {
            return Ok(());
        };
        let moves = |trial: &Trial| {
            trial
                .script
                .phases
                .iter()
                .any(|phase| phase.motion.is_some())
        };
        let scored = |trial: &Trial| trial.script.scored_slot().is_some();
        if !self
            .plan
            .protocol
            .source
            .text
            .contains(&format!("\"${}\"", procedure.vary))
        {
            return Err(Fault::new(
                format!(
                    "this procedure varies `{}`, which nothing uses",
                    procedure.vary
                ),
                format!(
                    "write \"${}\" in place of the value that it should set",
                    procedure.vary
                ),
            ));
        }
        match procedure.measures {
            Some(true) if !trials.iter().all(moves) => Err(Fault::new(
                "this procedure needs the observer to set the level",
                "give the trial a phase with `ramp` or `adjust`",
            )),
            None | Some(false) if !trials.iter().any(|trial| scored(trial) || moves(trial)) => {
                Err(Fault::new(
                    "this procedure needs right and wrong answers",
                    "ask a question that has an `answer`; for yes/no, some trials must have the signal",
                ))
            }
            _ => Ok(()),
        }
    }

    fn phases(&mut self, trial: &Trial, sound_stage: bool) {
        for (phase, shown) in trial
            .shown
            .iter()
            .enumerate()
            .filter(|(_, shown)| !shown.is_empty())
        {
            self.shown
                .extend(shown.iter().map(|[stimulus, _]| *stimulus));
            let moment = Moment {
                frame_in_phase: Showing::STRONGEST,
                ..trial.script.opening(phase)
            };
            let checked = self
                .plan
                .trial_layers(trial, &moment, 0)
                .and_then(|layers| {
                    if sound_stage && !self.admitted.contains(&layers) {
                        self.plan.admit(&layers, false).map_err(|fault| {
                            match (shown.as_slice(), &self.plan.protocol.spec.stimuli) {
                                ([[only, _]], stimuli) => fault.at(&[
                                    &"stimuli",
                                    &stimuli.get_index(*only).map_or("", |(name, _)| name),
                                    &"~key",
                                ]),
                                _ => fault.at(&[&"trials", &trial.setup.template, &phase, &"show"]),
                            }
                        })?;
                        self.admitted.truncate(63);
                        self.admitted.insert(0, layers);
                    }
                    Ok(())
                });
            self.note(checked);
        }
    }
}
