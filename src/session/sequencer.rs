//! Which trial comes next. The answer depends on the seed and the records so far alone.

use super::run::{Run, Turn, start_procedure};
use super::view::Page;
use crate::base::random::Purpose;
use crate::base::units::{Quantity, Unit, rounded};
use crate::protocol::block::{Case, Condition, Derivation, Draw, Track};
use crate::protocol::plan::Plan;
use crate::protocol::trial::Trial;
use crate::record::header::{Header, Measured};
use crate::record::trial::{Status, TrialRecord};
use itertools::Itertools;
use rand::RngExt;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

/// The coming trial, and its record so far.
pub struct Upcoming {
    pub trial: Trial,
    pub record: TrialRecord,
}

pub struct Sequencer {
    pub plan: Arc<Plan>,
    seed: u64,
    is_all_practice: bool,
    carried: Vec<Measured>,
    blocks: VecDeque<usize>,
    run: Option<Run>,
    thresholds: HashMap<Track, f64>,
    number: u32,
    pages: Vec<Page>,
}

/// A row of a balanced Latin square (Williams 1949). An odd size takes twice as many rows, half reversed.
fn latin_row(size: usize, ordinal: usize) -> Vec<usize> {
    let first = (0..size).map(|at| {
        if at % 2 == 1 {
            at.div_ceil(2)
        } else {
            size - at / 2
        }
    });
    let mut row = first
        .map(|entry| (entry + ordinal % size) % size)
        .collect_vec();
    if size % 2 == 1 && (ordinal / size) % 2 == 1 {
        row.reverse();
    }
    row
}

fn order_of_blocks(plan: &Plan, ordinal: usize) -> VecDeque<usize> {
    let mut order: VecDeque<usize> = (0..plan.blocks.len()).collect();
    let swapped = plan
        .blocks
        .iter()
        .positions(|block| block.is_counterbalanced)
        .collect_vec();
    for (&place, source) in swapped.iter().zip(latin_row(swapped.len(), ordinal)) {
        order[place] = swapped[source];
    }
    order
}

impl Sequencer {
    pub fn new(plan: Arc<Plan>, header: &Header) -> Self {
        Self {
            blocks: order_of_blocks(&plan, header.ordinal),
            plan,
            seed: header.seed,
            is_all_practice: header.study.as_ref().is_some_and(|study| study.practice),
            carried: header.carried.clone(),
            run: None,
            thresholds: HashMap::new(),
            number: 1,
            pages: Vec::new(),
        }
    }

    /// The pages that are due before the trial that `upcoming` gave.
    pub fn take_pages(&mut self) -> Vec<Page> {
        std::mem::take(&mut self.pages)
    }

    /// The current block's instructions and sheet.
    pub fn reminder(&self) -> Vec<Page> {
        let mut pages = Vec::new();
        if let Some(run) = &self.run {
            let block = &self.plan.blocks[run.block];
            pages.extend(block.instructions.clone().map(Page::Text));
            if block.shows_sheet {
                pages.push(Page::Sheet);
            }
        }
        pages
    }

    fn start_run(&mut self, block: usize, pass: u32) {
        self.run = Some(Run::new(&self.plan, block, pass, self.seed));
        self.pages = self.reminder();
        if pass > 0 || (self.pages.is_empty() && self.number > 1) {
            self.pages.retain(|page| *page == Page::Sheet);
            self.pages.insert(
                0,
                Page::Text("That block is over. Rest for as long as you like.".into()),
            );
        } else if self.pages.is_empty() {
            self.pages.push(Page::Text(self.plan.design.title.clone()));
        }
    }

    /// A track's threshold from an earlier session of the study, in the unit that it has now.
    fn carried_threshold(&self, track: Track) -> Option<f64> {
        let condition = self.plan.condition(track);
        let is_its = |old: &&Measured| {
            old.block == self.plan.blocks[track.block].name
                && [&condition.label, &condition.written_label].contains(&&old.condition)
        };
        let old = self.carried.iter().find(is_its)?;

        let unit = condition.procedure.as_ref()?.level.unit;
        let then = Quantity {
            value: old.threshold,
            unit: old.unit.as_deref().and_then(Unit::named).unwrap_or(unit),
        };
        self.plan.display.convert(then, unit)
    }

    fn threshold(&self, track: Track) -> Option<f64> {
        self.carried_threshold(track)
            .or_else(|| self.thresholds.get(&track).copied())
    }

    fn derive(&self, derived: &Derivation) -> Result<f64, String> {
        let variable = &derived.variable;
        let needed = |track: Track| {
            let block = &self.plan.blocks[track.block].name;
            let cause = || {
                format!(
                    "`{}` needs a threshold from block {block}, and two runs gave none",
                    variable.name
                )
            };
            self.threshold(track).ok_or_else(cause)
        };

        let value =
            derived.times * needed(derived.threshold)? / derived.over.map_or(Ok(1.0), needed)?;
        if !variable.range.contains(value) {
            let [low, high] = variable.range.into();
            return Err(format!(
                "`{}` came to {}, outside its bounds of {low} to {high}",
                variable.name,
                rounded(value)
            ));
        }
        Ok(value)
    }

    /// Restarts, once, each finished track that a derived value needs and that gave no threshold.
    fn measure_again(&self, run: &mut Run) -> bool {
        let conditions = self.plan.blocks.iter().flat_map(|block| &block.conditions);
        let derivations = conditions.flat_map(|condition| &condition.derived);
        let sources =
            derivations.flat_map(|derived| derived.over.into_iter().chain([derived.threshold]));

        let mut has_restarted = false;
        for track in sources.unique() {
            if track.block != run.block || self.threshold(track).is_some() {
                continue;
            }
            let progress = &mut run.conditions[track.condition];
            if !progress.was_measured_again {
                progress.was_measured_again = true;
                progress.procedure = start_procedure(self.plan.condition(track), &self.plan);
                has_restarted = true;
            }
        }
        has_restarted
    }

    fn current_turn(&self, run: &mut Run) -> Option<Turn> {
        while run.current.is_none() {
            run.current = run.take_turn(&self.plan.blocks[run.block]);
            if run.current.is_none() && !self.measure_again(run) {
                break;
            }
        }
        run.current
    }

    /// It is the same until it is recorded, and `None` at the session's end. An error says why the
    /// session cannot go on.
    pub fn upcoming(&mut self) -> Result<Option<Upcoming>, String> {
        loop {
            if let Some(mut run) = self.run.take() {
                if let Some(turn) = self.current_turn(&mut run) {
                    let upcoming = self.build(&run, turn);
                    self.run = Some(run);
                    return upcoming.map(Some);
                }
                if run.is_followed_by_another(&self.plan.blocks[run.block]) {
                    self.start_run(run.block, run.pass + 1);
                    continue;
                }
            }

            let Some(block) = self.blocks.pop_front() else {
                return Ok(None);
            };
            self.start_run(block, 0);
        }
    }

    /// The level that a turn's procedure asks for.
    fn asked_level(run: &Run, turn: Turn, condition: &Condition) -> Result<Option<f64>, String> {
        let Some(plan) = &condition.procedure else {
            return Ok(None);
        };
        let procedure = run.conditions[turn.condition].procedure.as_ref();
        let level = procedure.and_then(|procedure| {
            procedure.next(&mut run.generator(Purpose::Procedure, turn.draw))
        });
        match level {
            Some(level) if !level.is_nan() => Ok(Some(plan.level.range.hold(level))),
            _ => Err("the procedure gave no level".into()),
        }
    }

    fn build(&self, run: &Run, turn: Turn) -> Result<Upcoming, String> {
        let track = Track {
            block: run.block,
            condition: turn.condition,
        };
        let block = &self.plan.blocks[run.block];
        let condition = self.plan.condition(track);

        let level = Self::asked_level(run, turn, condition)?;
        let mut variables = Vec::from_iter(level);
        for derived in &condition.derived {
            variables.push(self.derive(derived)?);
        }

        let mut draws = run.generator(Purpose::Condition, turn.draw);
        let row = draws.random_range(0..block.rows);
        let draw = Draw {
            row,
            is_swapped: block.has_pairs && draws.random(),
            named_level: level,
        };
        let variant = condition
            .variant(draw)
            .ok_or("its protocol cannot give the trial that is due")?;

        let case = Case {
            track,
            block,
            condition,
            variant,
        };
        let trial = Trial::new(&self.plan, &case, variables, self.number);
        Ok(Upcoming {
            record: self.record_so_far(&trial, &case, run),
            trial,
        })
    }

    fn record_so_far(&self, trial: &Trial, case: &Case, run: &Run) -> TrialRecord {
        let mut record = TrialRecord {
            number: self.number,
            block: case.block.name.clone(),
            run: case.block.times.map(|_| run.pass + 1),
            practice: case.block.is_practice || self.is_all_practice,
            setup: trial.setup.clone(),
            condition: case.condition.label.clone(),
            axis: trial.axis.clone(),
            stimuli: trial
                .judged()
                .iter()
                .map(|(_, stimulus)| stimulus.name.clone())
                .collect(),
            contrast: trial
                .lead()
                .map(|stimulus| stimulus.contrast.value(&trial.variables)),
            asked_frames: trial.frames[trial.roles.onset],
            ..TrialRecord::default()
        };

        let (Some(axis), Some(written)) = (case.axis(), record.level()) else {
            return record;
        };
        let level = case.level(&self.plan.display).unwrap_or(written);
        if level.unit != written.unit {
            record.level_unit = Some(level.unit.symbol().into());
            record.shown_level = Some(level.value);
        }
        if trial.script.is_in_whole_frames(axis) {
            record.shown_level = Some(self.plan.display.as_shown(level));
        }
        record
    }

    /// Learns how the upcoming trial went, and returns its procedure's threshold.
    pub fn record(&mut self, record: &TrialRecord) -> Option<f64> {
        if record.status == Status::Interrupted {
            return None;
        }
        let mut run = self.run.take()?;
        let threshold = run
            .current
            .take()
            .and_then(|turn| self.count(&mut run, turn, record));
        self.run = Some(run);
        threshold
    }

    fn count(&mut self, run: &mut Run, turn: Turn, record: &TrialRecord) -> Option<f64> {
        self.number += 1;
        run.done += 1;
        self.offer_break(run);

        if record.status == Status::Disturbed && run.repeats_left > 0 {
            run.repeats_left -= 1;
            // A procedure that is not told of a trial asks for it again by itself.
            if run.conditions[turn.condition].procedure.is_none() {
                run.again.push_back(turn);
            }
            return None;
        }

        for response in record
            .responses
            .iter()
            .filter(|response| response.answer.is_some())
        {
            run.right += u32::from(response.correct() == Some(true));
            run.scored += 1;
        }
        self.tell_procedure(run, turn, record)
    }

    fn offer_break(&mut self, run: &Run) {
        let block = &self.plan.blocks[run.block];
        self.pages.clear();
        if block
            .break_every
            .is_some_and(|every| run.done.checked_rem(every) == Some(0))
        {
            self.pages.push(Page::Text(format!(
                "{} trials are done. Rest for as long as you like.",
                self.number - 1
            )));
            if block.shows_sheet {
                self.pages.push(Page::Sheet);
            }
        }
    }

    fn tell_procedure(&mut self, run: &mut Run, turn: Turn, record: &TrialRecord) -> Option<f64> {
        let track = Track {
            block: run.block,
            condition: turn.condition,
        };
        let asked = Self::asked_level(run, turn, self.plan.condition(track)).ok()??;
        let shown = match record.shown_level {
            Some(shown) if self.plan.conventions.values_as_used => shown,
            _ => asked,
        };

        let procedure = run.conditions[turn.condition].procedure.as_mut()?;
        procedure.record_as_shown(asked, shown, record.outcome?);
        let threshold = procedure
            .threshold()
            .filter(|threshold| threshold.is_finite())?;
        self.thresholds.insert(track, threshold);
        Some(threshold)
    }

    /// Folds a stored trial, as when it was run. Fails if it is not the trial that was due.
    pub fn restore(&mut self, record: &TrialRecord) -> Result<(), String> {
        let is_due = |due: &Upcoming| {
            due.record.number == record.number && due.record.setup == record.initial_setup()
        };
        if !self.upcoming()?.as_ref().is_some_and(is_due) {
            return Err(format!(
                "trial {} is not the one that the protocol and the seed give",
                record.number
            ));
        }
        self.record(record);
        Ok(())
    }
}
