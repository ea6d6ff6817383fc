//! One trial, built from its template and its factors.

use super::spec::{PhaseSpec, Show, When};
use super::value::Scope;
use super::{BLANK, Bindings, Plan, Showing};
use crate::base::diagnostic::Fault;
use crate::base::units::{Quantity, rounded};
use crate::stimulus::Layer;
use crate::trial::{Kind, Level, Moment, Motion, Phase, Script, Slot};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

const LONGEST_PHASE_SECONDS: f64 = 3600.0;

/// Everything that decides a trial, but for its number and the seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub template: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub procedure: Option<String>,
    pub factors: Bindings,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub number: u32,
    pub setup: Setup,
    pub script: Script,
    /// Each phase's stimuli: the index of one, and which sample of noise it has.
    pub shown: Vec<Vec<[usize; 2]>>,
    pub texts: Vec<Option<String>>,
    /// The stimuli that are judged, each with its phase and its place in that phase's list.
    pub targets: Vec<(String, [usize; 2])>,
    /// The first one's contrast, and whether the procedure sets that.
    pub contrast: Option<(f64, bool)>,
}

impl Plan {
    pub(crate) fn build(&self, setup: Setup, number: u32) -> Result<Trial, Fault> {
        let template = self
            .protocol
            .spec
            .trials
            .get(&setup.template)
            .ok_or_else(|| {
                Fault::unknown("trial", &setup.template, self.protocol.spec.trials.keys())
            })?;
        let procedure = setup
            .procedure
            .as_ref()
            .and_then(|name| self.procedures.get(name));
        let level = procedure.and_then(|procedure| {
            Some(Level {
                start: setup.factors.get(&procedure.vary)?.quantity()?.value,
                bounds: procedure.bounds,
            })
        });
        let mut trial = Trial {
            number,
            setup: setup.clone(),
            script: Script {
                level,
                ..Script::default()
            },
            shown: Vec::new(),
            texts: Vec::new(),
            targets: Vec::new(),
            contrast: None,
        };
        let values = self.scope();
        let scope = values.with(&setup.factors);
        let last_asking = template
            .iter()
            .rposition(|phase| !phase.ask.is_empty())
            .unwrap_or(template.len().saturating_sub(1));
        for (index, written) in template.iter().enumerate() {
            self.add_phase(&mut trial, template, &scope, index > last_asking)
                .map_err(|fault| fault.at(&[&"trials", &setup.template, &index]))?;
            if written.listen
                && template[index + 1..]
                    .iter()
                    .find(|later| !later.listen)
                    .is_none_or(|later| later.ask.is_empty())
            {
                return Err(Fault::new(
                    "no question follows this phase directly",
                    "put a phase with `ask` next, or remove `listen`",
                )
                .at(&[&"trials", &setup.template, &index, &"listen"]));
            }
        }
        let judged = template.get(..=last_asking).ok_or_else(|| {
            Fault::new(
                "this trial has no phases",
                "add one, such as {\"show\": \"$stimulus\", \"for\": \"500 ms\"}",
            )
            .at(&[&"trials", &setup.template])
        })?;
        let varies = |phase: &PhaseSpec| phase.show.iter().any(|show| self.can_vary(show));
        let marked = judged
            .iter()
            .position(|phase| phase.onset)
            .or(judged.iter().position(varies));
        let onset = marked
            .or(judged
                .iter()
                .rposition(|phase| !phase.show.is_empty() && phase.duration.is_some()))
            .or(judged.iter().position(|phase| !phase.show.is_empty()))
            .unwrap_or(0);
        trial.script.watched = [
            onset,
            judged
                .iter()
                .rposition(|phase| !phase.show.is_empty())
                .unwrap_or(0)
                .max(onset),
        ];

        let any_varies = judged.iter().any(varies);
        for (phase, written) in judged.iter().enumerate().skip(onset) {
            for (place, show) in written
                .show
                .iter()
                .enumerate()
                .filter(|(_, show)| !any_varies || self.can_vary(show))
            {
                let name = scope.text(show.name())?;
                let repeated = trial
                    .targets
                    .iter()
                    .any(|(known, [earlier, _])| known == name && *earlier != phase);
                if name != BLANK && !repeated {
                    trial.targets.push((name.into(), [phase, place]));
                }
            }
        }
        if let Some((name, [phase, place])) = trial.targets.first() {
            let (stimulus, nothing) = (&self.protocol.spec.stimuli[name], Bindings::new());
            let placed = scope.with(
                template[*phase].show[*place]
                    .placed()
                    .map_or(&nothing, |placed| &placed.with),
            );
            let traced = stimulus
                .contrast
                .as_ref()
                .map_or(Some((1.0, None)), |contrast| {
                    let (value, factor) = placed.with(&stimulus.with).trace(&contrast.0).ok()?;
                    Some((value.quantity()?.value, factor))
                });
            trial.contrast = traced.map(|(contrast, factor)| {
                (
                    contrast,
                    factor.is_some()
                        && factor == procedure.map(|procedure| procedure.vary.as_str()),
                )
            });
        }
        Ok(trial)
    }

    /// A factor's value as it is shown, if it is a phase's duration and so comes in whole frames.
    pub fn as_shown(&self, trial: &Trial, factor: &str) -> Option<f64> {
        let mut phases = self.protocol.spec.trials[&trial.setup.template].iter();
        let phase = phases.position(|phase| {
            phase
                .duration
                .as_ref()
                .is_some_and(|duration| duration.0.reference() == Some(factor))
        })?;
        let unit = Quantity {
            value: 1.0,
            ..trial.setup.factors.get(factor)?.quantity()?
        };
        let seconds = f64::from(trial.script.phases[phase].frames?) / self.rig.scale.refresh_hz;
        rounded(seconds / self.rig.scale.seconds(unit)).parse().ok()
    }

    /// Whether what is shown can differ between trials, as a fixation mark or a mask cannot.
    fn can_vary(&self, show: &Show) -> bool {
        let placed = show.placed().into_iter().flat_map(|placed| {
            placed
                .with
                .values()
                .chain(placed.at.iter().flatten().map(|size| &size.0))
        });
        let written = self.protocol.source.json["stimuli"].get(show.name().text());
        placed
            .chain([show.name()])
            .any(|value| value.reference().is_some())
            || written.is_some_and(has_reference)
    }

    fn add_phase<'a>(
        &'a self,
        trial: &mut Trial,
        template: &'a [PhaseSpec],
        scope: &Scope<'a>,
        is_feedback: bool,
    ) -> Result<(), Fault> {
        let (index, spec) = (trial.script.phases.len(), &self.protocol.spec);
        let written = &template[index];
        let lookup = |kind: &str,
                      name,
                      position: &dyn Fn(&str) -> Option<usize>,
                      known: &mut dyn Iterator<Item = &String>| {
            let name = scope.text(name)?;
            position(name).ok_or_else(|| Fault::unknown(kind, name, known))
        };
        let mut shown = Vec::new();
        for (place, show) in written.show.iter().enumerate() {
            let found = lookup(
                "stimulus",
                show.name(),
                &|name| spec.stimuli.get_index_of(name),
                &mut spec.stimuli.keys(),
            );
            let stimulus = found.map_err(|fault| fault.under(&[&"show", &place, &"stimulus"]))?;
            // A stimulus keeps its noise while it stays up, and when it returns as feedback.
            let mut earlier = trial
                .shown
                .iter()
                .rev()
                .take(if is_feedback { index } else { 1 });
            let kept = earlier.find_map(|phase| {
                phase
                    .get(place)
                    .filter(|[known, _]| *known == stimulus)
                    .copied()
            });
            shown.push(kept.unwrap_or([stimulus, index << 10 | place]));
        }
        trial.shown.push(shown);
        trial.texts.push(
            written
                .text
                .as_ref()
                .map(|text| scope.text(text).map(str::to_owned))
                .transpose()
                .map_err(|fault| fault.under(&[&"text"]))?,
        );

        let stage = trial.script.slots.last().map_or(1, |slot| slot.stage + 1);
        let opens = index
            - template[..index]
                .iter()
                .rev()
                .take_while(|earlier| earlier.listen)
                .count();
        for (place, name) in written.ask.iter().enumerate() {
            let found = lookup(
                "question",
                name,
                &|name| spec.questions.get_index_of(name),
                &mut spec.questions.keys(),
            );
            let at = found.map_err(|fault| fault.under(&[&"ask", &place]))?;
            let question = self.questions[at].clone();
            let right =
                spec.questions[at]
                    .answer
                    .as_ref()
                    .map(|answer| match scope.text(answer)? {
                        // In partial identification, some stimuli have no right answer.
                        name if question.choices.iter().any(|choice| choice == name)
                            || (answer.reference().is_some()
                                && spec.stimuli.contains_key(name)
                                && question.kind == Kind::Choice) =>
                        {
                            Ok(name)
                        }
                        name => Err(Fault::unknown("choice", name, &question.choices)),
                    });
            let right = right
                .transpose()
                .map_err(|fault| fault.at(&[&"questions", &question.name, &"answer"]))?;
            let answer = question
                .choices
                .iter()
                .position(|choice| Some(choice.as_str()) == right);
            trial.script.slots.push(Slot {
                question,
                answer,
                phase: index,
                opens,
                stage,
            });
        }
        let sound = written.play.as_ref().map(|name| {
            lookup(
                "sound",
                name,
                &|name| spec.sounds.get_index_of(name),
                &mut spec.sounds.keys(),
            )
        });
        let varied = trial
            .setup
            .procedure
            .as_ref()
            .and_then(|name| self.procedures.get(name))
            .map(|plan| plan.vary.as_str());
        let phase = Phase {
            frames: self
                .frames(written, scope, varied)
                .map_err(|fault| fault.under(&[&"for"]))?,
            sound: sound.transpose().map_err(|fault| fault.under(&[&"play"]))?,
            when_correct: written.when.map(|when| when == When::Correct),
            motion: self.motion(written, trial, scope)?,
        };
        let scored =
            trial.script.slots.iter().any(|slot| {
                slot.phase < index && spec.questions[&slot.question.name].answer.is_some()
            });
        let clashes = [
            (
                written.duration.is_none() && written.ask.is_empty(),
                "for",
                "this phase would never end",
                "give it a duration with `for`, or a question with `ask`",
            ),
            (
                written.listen && !written.ask.is_empty(),
                "listen",
                "a phase that asks is already listening",
                "remove `listen`",
            ),
            (
                written.when.is_some() && !scored,
                "when",
                "no question with an `answer` comes before this phase",
                "ask one first, or remove `when`",
            ),
            (
                written.when.is_some() && !is_feedback,
                "when",
                "only feedback can depend on the answer",
                "move this phase after the last question",
            ),
        ];
        trial.script.phases.push(phase);
        clashes
            .iter()
            .find(|clash| clash.0)
            .map_or(Ok(()), |(_, key, cause, remedy)| {
                Err(Fault::new(cause, remedy).under(&[key]))
            })
    }

    fn frames<'a>(
        &self,
        written: &'a PhaseSpec,
        scope: &Scope<'a>,
        varied: Option<&str>,
    ) -> Result<Option<u32>, Fault> {
        let Some(duration) = &written.duration else {
            return Ok(None);
        };
        let (asked, hertz) = (scope.quantity(duration)?, self.rig.scale.refresh_hz);
        let exact = self.rig.scale.seconds(asked) * hertz;
        if !(0.0..=LONGEST_PHASE_SECONDS * hertz).contains(&exact)
            || (exact == 0.0 && !written.ask.is_empty())
        {
            return Err(Fault::new(
                format!("a phase cannot last {asked}"),
                "give it a length from one frame to one hour",
            ));
        }
        // A procedure's levels fall between frames; the delivered duration is what is recorded.
        let off = !written.show.is_empty()
            && (varied.is_none() || duration.0.reference() != varied)
            && (exact.round() - exact).abs() > 0.25 * exact;
        if off
            || (exact > 0.0
                && exact.round() == 0.0
                && !(written.show.is_empty() && written.ask.is_empty()))
        {
            let cause = format!(
                "{asked} is {} frames at {} Hz, too far from a whole number",
                rounded(exact),
                rounded(hertz)
            );
            return Err(Fault::new(
                cause,
                format!(
                    "use a multiple of {} ms, or give it in frames",
                    rounded(1000.0 / hertz)
                ),
            ));
        }
        Ok(Some(exact.round() as u32))
    }

    fn motion<'a>(
        &self,
        written: &'a PhaseSpec,
        trial: &Trial,
        scope: &Scope<'a>,
    ) -> Result<Option<Motion>, Fault> {
        if written.ramp.is_none() && !written.adjust {
            return Ok(None);
        }
        let key = if written.adjust { "adjust" } else { "ramp" };
        let refuse = |cause: &str, remedy: &str| Fault::new(cause, remedy).under(&[&key]);
        let procedure = trial
            .setup
            .procedure
            .as_ref()
            .and_then(|name| self.procedures.get(name))
            .filter(|procedure| procedure.measures != Some(false));
        let procedure = procedure.ok_or_else(|| {
            refuse(
                "there is no level for this phase to change",
                "give the block a `procedure` of type limits or adjustment",
            )
        })?;
        let index = trial.script.phases.len();
        if !trial
            .script
            .slots
            .iter()
            .filter(|slot| slot.phase == index)
            .exactly_one()
            .is_ok_and(|slot| slot.question.kind == Kind::Press && slot.opens == index)
        {
            return Err(refuse(
                "one press must end this phase",
                "make it `ask` one question of type press, with no `listen` before it",
            ));
        }
        match &written.ramp {
            Some(ramp) if !written.adjust => {
                let rate = scope
                    .quantity(&ramp.rate)
                    .map_err(|fault| fault.under(&[&"ramp", &"rate"]))?
                    .value;
                if procedure.bounds[1] - procedure.bounds[0] > LONGEST_PHASE_SECONDS * rate.abs() {
                    return Err(refuse(
                        "this ramp could take over an hour",
                        "raise its rate, or narrow the procedure's `min` and `max`",
                    ));
                }
                Ok(Some(Motion::Ramp {
                    jump: ramp.jump.unwrap_or(1.0),
                    step: rate / self.rig.scale.refresh_hz,
                }))
            }
            Some(_) => Err(refuse(
                "a phase cannot both ramp and be adjusted",
                "keep one of them",
            )),
            None => procedure.adjust.map(Some).ok_or_else(|| {
                refuse(
                    "this procedure has no step to adjust by",
                    "use a procedure of type adjustment",
                )
            }),
        }
    }

    /// The layers of one stimulus of a trial, at one moment.
    pub(crate) fn shown_layers(
        &self,
        trial: &Trial,
        moment: &Moment,
        place: usize,
        seed: u64,
    ) -> Result<Vec<Layer>, Fault> {
        let procedure = trial
            .setup
            .procedure
            .as_ref()
            .and_then(|name| self.procedures.get(name));
        let level: Bindings = procedure
            .zip(moment.level)
            .map(|(procedure, level)| (procedure.vary.clone(), procedure.value(level)))
            .into_iter()
            .collect();
        let (values, [stimulus, sample]) = (self.scope(), trial.shown[moment.phase][place]);
        let factors = values.with(&trial.setup.factors);
        let showing = Showing {
            placed: self.protocol.spec.trials[&trial.setup.template][moment.phase].show[place]
                .placed(),
            frame: moment.frame_in_phase,
            frames: trial.script.phases[moment.phase].frames,
            seed,
            draw: [trial.number.into(), sample as u64],
            ..Showing::default()
        };
        self.layers_in(stimulus, &factors.with(&level), &showing)
            .map_err(|fault| {
                fault.at(&[
                    &"trials",
                    &trial.setup.template,
                    &moment.phase,
                    &"show",
                    &place,
                ])
            })
    }

    /// All of a trial's layers at one moment.
    pub(crate) fn trial_layers(
        &self,
        trial: &Trial,
        moment: &Moment,
        seed: u64,
    ) -> Result<Vec<Layer>, Fault> {
        (0..trial.shown[moment.phase].len())
            .map(|place| self.shown_layers(trial, moment, place, seed))
            .flatten_ok()
            .collect()
    }
}

fn has_reference(json: &serde_json::Value) -> bool {
    match json {
        serde_json::Value::String(text) => text.starts_with('$'),
        serde_json::Value::Array(entries) => entries.iter().any(has_reference),
        serde_json::Value::Object(entries) => {
            entries.contains_key("like") || entries.values().any(has_reference)
        }
        _ => false,
    }
}
