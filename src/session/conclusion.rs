//! From a trial that has been played to its record.

use super::player::Player;
use super::view::Hold;
use crate::base::statistics::mean;
use crate::base::units::Quantity;
use crate::protocol::plan::Plan;
use crate::protocol::script::{LEVEL, Slot};
use crate::record::trial::{Outcome, Response, Span, Status, TrialRecord};
use itertools::iproduct;

/// Completes a record. `hold` is what cut the trial short, if anything did.
pub fn conclude(record: &mut TrialRecord, player: Player, hold: Option<&Hold>, plan: &Plan) {
    let trial = &player.trial;
    let delivery = &player.delivery;
    let onset = delivery.starts[trial.roles.onset];

    let slots = trial.script.slots.iter().enumerate();
    let responses = iproduct!(slots, 0..player.answers.len());
    record.responses = responses
        .map(|((index, slot), seat)| response(&player, index, slot, seat))
        .collect();

    let is_answered = !record.responses.is_empty()
        && record
            .responses
            .iter()
            .all(|given| given.response.is_some());
    let cut_by = if is_answered || player.is_finished() {
        None
    } else {
        hold
    };
    let (status, cause) = match cut_by {
        Some(Hold::Hidden) if plan.repeats_disturbed && onset.is_some() => {
            (Status::Disturbed, Some("window hidden"))
        }
        Some(_) => (Status::Interrupted, Some("paused")),
        None if plan.repeats_disturbed && delivery.dropped > 0 => {
            (Status::Disturbed, Some("dropped frames"))
        }
        None => (Status::Valid, None),
    };
    record.status = status;
    record.cause = cause.map(Into::into);
    if cut_by.is_none() && trial.level.is_some() {
        record.outcome = outcome(&player);
    }
    if plan.conventions.values_as_used && trial.script.moves_level() {
        record_last_level(record, &player);
    }

    record.onset_s = onset.map(|onset| (onset * 1e6).round() / 1e6);
    record.duration_ms = delivery.offset.and_then(|time| since_onset(&player, time));
    record.dropped_frames = delivery.dropped;
    record.dropped_elsewhere = delivery.dropped_elsewhere;
    record.spans = player.spans;
}

/// In milliseconds.
fn since_onset(player: &Player, time: f64) -> Option<f64> {
    let onset = player.delivery.starts[player.trial.roles.onset]?;
    Some(((time - onset) * 1e6).round() / 1e3)
}

/// The judged stimulus's contrast at some level, if it follows the level.
fn contrast_at(player: &Player, level: Option<f64>) -> Option<f64> {
    let contrast = &player.trial.lead()?.contrast;
    (level.is_some() && contrast.degree(LEVEL) > 0)
        .then(|| contrast.value(&player.trial.variables_at(level)))
}

fn response(player: &Player, index: usize, slot: &Slot, seat: usize) -> Response {
    let answer = player.answers[seat][index].as_ref();
    let level = if player.trial.script.moves_level() {
        answer.and_then(|answer| answer.level)
    } else {
        None
    };
    Response {
        seat,
        stage: slot.stage,
        question: slot.question.name.clone(),
        response: answer.map(|answer| slot.question.task.name_of(answer.given).into()),
        answer: slot.answer_name().map(Into::into),
        rt_ms: answer.and_then(|answer| since_onset(player, answer.time)),
        level,
        contrast: contrast_at(player, level),
        key: answer.map(|answer| answer.key.clone()),
    }
}

/// A missed answer counts as wrong.
fn outcome(player: &Player) -> Option<Outcome> {
    let script = &player.trial.script;
    if script.moves_level() {
        return Some(match player.settings(script.phases.len()) {
            Some(levels) => Outcome::Setting(mean(&levels)),
            None => Outcome::Censored,
        });
    }

    let slot = player.trial.told?;
    let given = player.answers[0][slot].as_ref().map(|answer| answer.given);
    Some(Outcome::Correct(given == script.slots[slot].answer))
}

/// A ramp's or an adjustment's factor is recorded where it ended.
fn record_last_level(record: &mut TrialRecord, player: &Player) {
    let settings = player.settings(player.trial.frames.len());
    let at_press = settings.and_then(|settings| settings.last().copied());
    let last = at_press.or_else(|| player.spans.last().and_then(Span::last_level));
    let (Some(value), Some(start), Some(axis)) = (last, record.level(), record.axis.clone()) else {
        return;
    };

    record.start_level = Some(start.value);
    record
        .setup
        .factors
        .insert(axis, Quantity { value, ..start }.into());
    record.contrast = contrast_at(player, last).or(record.contrast);
}
