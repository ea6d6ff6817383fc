//! One kind of trial, for one combination of its factors.

use super::context::{Compiler, named};
use super::samples;
use crate::base::diagnostic::{Fault, Faults, Place};
use crate::expr::number::{Expr, Variable};
use crate::expr::scope::Scope;
use crate::protocol::procedure::{Needs, ProcedurePlan};
use crate::protocol::script::{LEVEL, Motion, Phase, Script, Slot};
use crate::protocol::spec::phase::{PhaseSpec, Show, When};
use crate::record::value::{Factors, Value};
use crate::stimulus::compile::Placement;
use crate::stimulus::compiled::Stimulus;
use crate::task::given::Given;
use crate::task::question::Question;
use itertools::Itertools;
use std::collections::BTreeSet;
use std::sync::Arc;

/// One kind of trial, and what it is compiled with.
#[derive(Clone, Copy)]
pub struct Template<'a> {
    pub phases: &'a [PhaseSpec],
    pub place: &'a Place,
    pub scope: &'a Scope<'a>,
    pub variables: &'a [Variable],
    pub procedure: Option<&'a ProcedurePlan>,
}

struct Builder<'c, 'a> {
    compiler: &'c mut Compiler<'a>,
    own: Template<'c>,
    script: Script,
    answers: &'c mut BTreeSet<String>,
    faults: Faults,
}

/// `answers` gains the factors that give right answers.
pub fn compile(
    compiler: &mut Compiler,
    own: Template,
    answers: &mut BTreeSet<String>,
) -> Result<Script, Faults> {
    let mut builder = Builder {
        compiler,
        own,
        script: Script::default(),
        answers,
        faults: Faults::default(),
    };
    if own.phases.is_empty() {
        let remedy = "add one, such as {\"show\": \"$stimulus\", \"for\": \"500 ms\"}";
        builder
            .faults
            .push(own.place.fault("this trial has no phases", remedy));
    }

    let ((), reads) = own.scope.ground.watch(|| {
        for index in 0..own.phases.len() {
            builder.add_phase(index);
        }
    });
    builder.script.whole_frames = reads.whole_frames.into_iter().collect();
    if builder.faults.is_empty() {
        Ok(builder.script)
    } else {
        Err(builder.faults)
    }
}

impl Builder<'_, '_> {
    fn is_feedback(&self, index: usize) -> bool {
        let last_asking = self
            .own
            .phases
            .iter()
            .rposition(|phase| !phase.ask.is_empty());
        last_asking.is_some_and(|last| index > last)
    }

    fn add_phase(&mut self, index: usize) {
        let scope = self.own.scope;
        let written = &self.own.phases[index];
        let place = self.own.place.at(index);

        let frames = written
            .duration
            .as_ref()
            .map(|duration| scope.whole_frames(duration, &place.at("for")));
        let frames = self.faults.keep(frames.transpose()).flatten();
        let text = written
            .text
            .as_ref()
            .map(|text| scope.wording(text, &place.at("text")));
        let sound = written
            .play
            .as_ref()
            .map(|name| self.sound(name, &place.at("play")));

        let mut stimuli = Vec::new();
        for (entry, show) in written.show.iter().enumerate() {
            let compiled = self.shown(show, frames.as_ref(), &place.at("show").at(entry));
            stimuli.extend(self.faults.keep(compiled));
        }
        let reach = if self.is_feedback(index) { index } else { 1 };
        let shown = samples::assign(stimuli, &self.script.phases, reach, scope.ground);

        let stage = self.script.slots.last().map_or(1, |slot| slot.stage + 1);
        for (entry, name) in written.ask.iter().enumerate() {
            let slot = self.slot(name, index, stage, &place.at("ask").at(entry));
            self.script.slots.extend(self.faults.keep(slot));
        }

        let motion = self.motion(index, &place);
        if matches!(motion, Ok(Some(_)))
            && shown.iter().any(|shown| shown.stimulus.has_rate_of(LEVEL))
        {
            scope.ground.note_unlike_format_1("rates that change");
        }
        self.faults.keep(self.check_order(index, &place));
        self.script.phases.push(Phase {
            frames,
            shown,
            text: self.faults.keep(text.transpose()).flatten(),
            sound: self.faults.keep(sound.transpose()).flatten(),
            asks: !written.ask.is_empty(),
            when_correct: written.when.map(|when| when == When::Correct),
            motion: self.faults.keep(motion).flatten(),
            place,
        });
    }

    fn sound(&self, name: &Value, place: &Place) -> Result<usize, Fault> {
        let name = self.own.scope.name(name, place)?;
        Ok(named(&self.compiler.protocol.spec.sounds, "sound", &name, place)?.0)
    }

    fn shown(
        &mut self,
        show: &Show,
        frames: Option<&Expr>,
        place: &Place,
    ) -> Result<Arc<Stimulus>, Fault> {
        let ground = self.own.scope.ground;
        let (stimulus, reads) = ground.watch(|| self.stimulus(show, frames, place));
        let stimulus = Stimulus {
            factors: &reads.numbers | &reads.names,
            ..stimulus?
        };
        Ok(self.compiler.share(stimulus, self.own.variables))
    }

    fn stimulus(
        &mut self,
        show: &Show,
        frames: Option<&Expr>,
        place: &Place,
    ) -> Result<Stimulus, Fault> {
        let Template {
            scope, variables, ..
        } = self.own;
        let name_place = place.at("stimulus");
        let name = scope.name(show.name(), &name_place)?;

        let no_factors = Factors::new();
        let mut placement = Placement::default();
        let mut with = &no_factors;
        if let Some(placed) = show.placed() {
            let bench = self.compiler.bench(scope, place);
            placement.at = placed
                .at
                .as_ref()
                .map(|at| bench.pair("at", at))
                .transpose()?;
            placement.reveal = bench.optional("reveal", &placed.reveal)?;
            with = &placed.with;
        }

        let scope = scope.with(with);
        let stimulus = self
            .compiler
            .stimulus(&name, &scope, &placement, variables, &name_place)?;
        if !self.compiler.examples.contains_key(&name) {
            let mut example = self
                .compiler
                .example(&name, &scope, variables, &name_place)?;
            example.is_shown = true;
            example.frames = frames.map(|frames| frames.value(&example.variables).round() as u32);
            self.compiler.examples.insert(name, example);
        }
        Ok(stimulus)
    }

    fn slot(
        &mut self,
        name: &Value,
        phase: usize,
        stage: u32,
        place: &Place,
    ) -> Result<Slot, Fault> {
        let scope = self.own.scope;
        let name = scope.name(name, place)?;
        let (index, question) = named(self.compiler.questions, "question", &name, place)?;
        let question = question.clone()?;
        let written = &self.compiler.protocol.spec.questions[index];
        let place = Place::top("questions").at(&name);

        // Format 1 took all of a question's words literally.
        let wording = |text: &String, key: &str| {
            if !scope.ground.conventions.values_in_text {
                return Ok(text.as_str().into());
            }
            scope.wording(&text.as_str().into(), &place.at(key))
        };
        let answer = written
            .task
            .answer()
            .map(|answer| self.answer(answer, &question, &place.at("answer")));
        let listening = self.own.phases[..phase]
            .iter()
            .rev()
            .take_while(|earlier| earlier.listen);
        Ok(Slot {
            text: written
                .text
                .as_ref()
                .map(|text| wording(text, "text"))
                .transpose()?,
            ends: written
                .ends
                .iter()
                .flatten()
                .map(|end| wording(end, "ends"))
                .try_collect()?,
            is_scored: answer.is_some(),
            answer: answer.transpose()?.flatten(),
            opens: phase - listening.count(),
            question,
            index,
            phase,
            stage,
        })
    }

    fn answer(
        &mut self,
        written: &Value,
        question: &Question,
        place: &Place,
    ) -> Result<Option<Given>, Fault> {
        let scope = self.own.scope;
        let (name, reads) = scope.ground.watch(|| scope.name(written, place));
        let name = name?;
        self.answers.extend(reads.names);

        let choices = &question.task.menu().choices;
        if let Some(index) = choices.iter().position(|choice| *choice == name) {
            return Ok(Some(Given::Choice(index)));
        }
        let is_other_stimulus =
            name != written.text() && self.compiler.definitions.contains_key(name.as_str());
        if is_other_stimulus && question.task.admits_other_stimuli() {
            return Ok(None);
        }
        Err(Fault::unknown("choice", &name, choices).at(place))
    }

    fn motion(&self, index: usize, place: &Place) -> Result<Option<Motion>, Fault> {
        let written = &self.own.phases[index];
        if written.ramp.is_none() && !written.adjust {
            return Ok(None);
        }
        let place = place.at(if written.adjust { "adjust" } else { "ramp" });

        let Some(procedure) = self
            .own
            .procedure
            .filter(|procedure| procedure.needs != Needs::RightAndWrong)
        else {
            return Err(place.fault(
                "there is no level for this phase to change",
                "give the block a `procedure` of type limits or adjustment",
            ));
        };
        let asked = self
            .script
            .slots
            .iter()
            .filter(|slot| slot.phase == index)
            .exactly_one();
        if !asked.is_ok_and(|slot| slot.question.task.marks_a_moment() && slot.opens == index) {
            return Err(place.fault(
                "one press must end this phase",
                "make it `ask` one question of type press, with no `listen` before it",
            ));
        }

        match (&written.ramp, procedure.adjust) {
            (Some(_), _) if written.adjust => Err(place.fault(
                "a phase cannot both ramp and be adjusted",
                "keep one of them",
            )),
            (Some(ramp), _) => {
                let rate = self.own.scope.fixed(&ramp.rate, &place.at("rate"))?;
                let step = rate / self.own.scope.ground.display.refresh_hz;
                Ok(Some(Motion::Ramp {
                    jump: ramp.jump.unwrap_or(1.0),
                    step,
                }))
            }
            (None, Some(adjust)) => Ok(Some(adjust)),
            (None, None) => Err(place.fault(
                "this procedure has no step to adjust by",
                "use a procedure of type adjustment",
            )),
        }
    }

    /// Whether a phase's keys make sense together, and where it stands.
    fn check_order(&self, index: usize, place: &Place) -> Result<(), Fault> {
        let written = &self.own.phases[index];
        let asks = !written.ask.is_empty();
        if written.duration.is_none() && !asks {
            return Err(place.fault(
                "this phase would never end",
                "give it a duration with `for`, or a question with `ask`",
            ));
        }

        let next = self.own.phases[index + 1..]
            .iter()
            .find(|later| !later.listen);
        if written.listen && asks {
            return Err(place
                .at("listen")
                .fault("a phase that asks is already listening", "remove `listen`"));
        }
        if written.listen && next.is_none_or(|next| next.ask.is_empty()) {
            let remedy = "put a phase with `ask` next, or remove `listen`";
            return Err(place
                .at("listen")
                .fault("no question follows this phase directly", remedy));
        }

        let follows_a_score = self
            .script
            .slots
            .iter()
            .any(|slot| slot.phase < index && slot.is_scored);
        if written.when.is_some() && !follows_a_score && self.faults.is_empty() {
            let cause = "no question with an `answer` comes before this phase";
            return Err(place
                .at("when")
                .fault(cause, "ask one first, or remove `when`"));
        }
        if written.when.is_some() && !self.is_feedback(index) {
            let cause = "only feedback can depend on the answer";
            return Err(place
                .at("when")
                .fault(cause, "move this phase after the last question"));
        }
        Ok(())
    }
}
