//! Which trial comes next. The answer depends on the seed and the records so far alone.

use super::{Header, Measured, Status, TrialRecord};
use crate::base::random::{Generator, Purpose, generator};
use crate::base::units::{Quantity, rounded};
use crate::procedure::Procedure;
use crate::protocol::spec::Order;
use crate::protocol::{Bindings, BlockPlan, Derivation, Plan, Trial};
use itertools::Itertools;
use rand::{RngExt, seq::SliceRandom};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

/// Something to read between trials.
#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    Text(String),
    Sheet,
}

/// A condition, and the index of the draws that complete its trial.
#[derive(Clone, Copy)]
struct Turn {
    condition: usize,
    draw: u32,
}

struct Track {
    procedure: Option<Box<dyn Procedure>>,
    /// Trials not yet queued, without a procedure.
    left: u32,
    measured_again: bool,
}

/// One run of one block.
#[derive(Default)]
struct Run {
    block: usize,
    pass: u32,
    varying: Vec<String>,
    tracks: Vec<Track>,
    queue: VecDeque<u32>,
    again: VecDeque<Turn>,
    current: Option<Turn>,
    draws: u32,
    rounds: u32,
    done: u32,
    repeats_left: usize,
    right_and_scored: [u32; 2],
}

pub struct Sequencer {
    plan: Arc<Plan>,
    seed: u64,
    all_practice: bool,
    carried: Vec<Measured>,
    blocks: VecDeque<usize>,
    run: Option<Run>,
    thresholds: HashMap<[usize; 2], f64>,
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

fn distinguishing(varying: &[impl AsRef<str>], factors: &Bindings) -> Bindings {
    varying
        .iter()
        .filter_map(|name| factors.get_key_value(name.as_ref()))
        .map(|(k, v)| (k.clone(), v.clone()))
        .collect()
}

impl Run {
    fn generator(&self, seed: u64, purpose: Purpose, index: u32) -> Generator {
        generator(
            seed,
            purpose,
            [
                (self.block as u64) << 32 | u64::from(self.pass),
                index.into(),
            ],
        )
    }

    /// Queues a block of constant stimuli whole, or one round of the tracks that go on.
    fn refill(&mut self, block: &BlockPlan, seed: u64, total: usize) {
        let (mut draws, size) = (
            self.generator(seed, Purpose::Order, self.rounds),
            self.tracks.len() as u32,
        );
        self.rounds += 1;
        let mut queue = Vec::new();
        if self.tracks.iter().any(|track| track.procedure.is_some()) {
            for (index, track) in self.tracks.iter_mut().enumerate() {
                let live = track
                    .procedure
                    .as_ref()
                    .map_or(track.left > 0, |run| run.next(&mut draws).is_some());
                track.left = track.left.saturating_sub(1);
                queue.extend(live.then_some(index as u32));
            }
        } else if self.rounds == 1 {
            let mut cycle = (0..size).collect_vec();
            if block.spec.order == Order::Shuffled {
                cycle.shuffle(&mut draws);
            }
            queue = match block.spec.order {
                Order::Random => (0..total).map(|_| draws.random_range(0..size)).collect(),
                _ => cycle.into_iter().cycle().take(total).collect(),
            };
        }
        if block.spec.order != Order::Sequential {
            queue.shuffle(&mut draws);
        }
        self.queue = queue.into();
    }
}

impl Sequencer {
    pub fn new(plan: Arc<Plan>, header: &Header) -> Self {
        let mut blocks = (0..plan.blocks.len()).collect_vec();
        let swapped = plan
            .blocks
            .iter()
            .positions(|block| block.spec.counterbalanced)
            .collect_vec();
        for (place, source) in swapped.iter().zip(latin_row(swapped.len(), header.ordinal)) {
            blocks[*place] = swapped[source];
        }
        Self {
            plan,
            seed: header.seed,
            all_practice: header.study.as_ref().is_some_and(|study| study.practice),
            carried: header.carried.clone(),
            blocks: blocks.into(),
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
        let Some(spec) = self
            .run
            .as_ref()
            .map(|run| &self.plan.blocks[run.block].spec)
        else {
            return Vec::new();
        };
        let text =
            (!spec.instructions.is_empty()).then(|| Page::Text(spec.instructions.join("\n\n")));
        text.into_iter()
            .chain(spec.sheet.then_some(Page::Sheet))
            .collect()
    }

    fn start_run(&mut self, block: usize, pass: u32) {
        let plan = &self.plan.blocks[block];
        let track = |condition: &crate::protocol::Condition| Track {
            procedure: condition
                .setup
                .procedure
                .as_ref()
                .and_then(|name| (self.plan.procedures[name].start)()),
            left: plan.spec.repeats.unwrap_or(1),
            measured_again: false,
        };
        self.run = Some(Run {
            block,
            pass,
            varying: plan.varying().into_iter().cloned().collect(),
            tracks: plan.conditions.iter().map(track).collect(),
            repeats_left: (plan.trials(&self.plan) / 5).max(5),
            ..Run::default()
        });
        self.pages = self.reminder();
        if pass > 0 || (self.pages.is_empty() && self.number > 1) {
            self.pages.retain(|page| *page == Page::Sheet);
            self.pages.insert(
                0,
                Page::Text("That block is over. Rest for as long as you like.".into()),
            );
        } else if self.pages.is_empty() {
            self.pages
                .push(Page::Text(self.plan.protocol.title().into()));
        }
    }

    fn threshold(&self, [block, condition]: [usize; 2]) -> Option<f64> {
        let plan = &self.plan.blocks[block];
        let factors = distinguishing(&plan.varying(), &plan.conditions[condition].setup.factors);
        let carried = self
            .carried
            .iter()
            .find(|old| old.block == plan.spec.name && old.condition == factors);
        carried
            .map(|old| old.threshold)
            .or_else(|| self.thresholds.get(&[block, condition]).copied())
    }

    fn derive(&self, derived: &Derivation) -> Result<f64, String> {
        let needed = |source: [usize; 2]| {
            let block = &self.plan.blocks[source[0]].spec.name;
            self.threshold(source).ok_or_else(|| {
                format!(
                    "`{}` needs a threshold from block {block}, and two runs gave none",
                    derived.name
                )
            })
        };
        let value =
            derived.times * needed(derived.threshold)? / derived.over.map_or(Ok(1.0), needed)?;
        let [low, high] = derived.within;
        match (low..=high).contains(&value) {
            true => Ok(value),
            false => Err(format!(
                "`{}` came to {}, outside its bounds of {low} to {high}",
                derived.name,
                rounded(value)
            )),
        }
    }

    /// Restarts, once, each finished track that a derived value needs and that gave no threshold.
    fn measure_again(&self, run: &mut Run) -> bool {
        let derivations = self
            .plan
            .blocks
            .iter()
            .flat_map(|block| &block.conditions)
            .flat_map(|each| &each.derived);
        let sources =
            derivations.flat_map(|derived| derived.over.into_iter().chain([derived.threshold]));
        let lacking = sources
            .unique()
            .filter(|&source| source[0] == run.block && self.threshold(source).is_none());
        let mut restarted = false;
        for [block, index] in lacking.collect_vec() {
            let (track, setup) = (
                &mut run.tracks[index],
                &self.plan.blocks[block].conditions[index].setup,
            );
            if !std::mem::replace(&mut track.measured_again, true) {
                track.procedure = setup
                    .procedure
                    .as_ref()
                    .and_then(|name| (self.plan.procedures[name].start)());
                restarted = true;
            }
        }
        restarted
    }

    fn next_turn(&self, run: &mut Run) -> Option<Turn> {
        let block = &self.plan.blocks[run.block];
        while run.current.is_none() {
            if run.queue.is_empty() {
                run.refill(block, self.seed, block.trials(&self.plan));
            }
            let fresh = run.queue.pop_front().map(|condition| Turn {
                condition: condition as usize,
                draw: run.draws,
            });
            run.draws += 1;
            run.current = fresh.or_else(|| run.again.pop_front());
            if run.current.is_none() && !self.measure_again(run) {
                break;
            }
        }
        run.current
    }

    /// The coming trial and its record so far; the same one until it is recorded. An error says why the
    /// session cannot go on.
    pub fn upcoming(&mut self) -> Result<Option<(Trial, TrialRecord)>, String> {
        loop {
            if let Some(mut run) = self.run.take() {
                if let Some(turn) = self.next_turn(&mut run) {
                    let trial = self.build(&run, turn);
                    self.run = Some(run);
                    return trial.map(Some);
                }
                let (spec, [right, scored]) = (
                    &self.plan.blocks[run.block].spec,
                    run.right_and_scored.map(f64::from),
                );
                if run.pass + 1 < spec.times.unwrap_or(1)
                    && !spec.until.is_some_and(|goal| right >= goal * scored)
                {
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

    fn build(&self, run: &Run, turn: Turn) -> Result<(Trial, TrialRecord), String> {
        let block = &self.plan.blocks[run.block];
        let (condition, mut draws) = (
            &block.conditions[turn.condition],
            run.generator(self.seed, Purpose::Condition, turn.draw),
        );
        let mut setup = condition.setup.clone();
        setup
            .factors
            .extend(block.random[draws.random_range(0..block.random.len())].clone());
        if block.spec.pairs.is_some()
            && draws.random()
            && let [Some(left), Some(right)] = setup.factors.get_disjoint_mut(["left", "right"])
        {
            std::mem::swap(left, right);
        }
        for derived in &condition.derived {
            let value = Quantity {
                value: self.derive(derived)?,
                unit: derived.unit,
            };
            setup.factors.insert(derived.name.clone(), value.into());
        }
        let procedure = setup
            .procedure
            .as_ref()
            .map(|name| &self.plan.procedures[name]);
        if let Some((plan, state)) = procedure.zip(run.tracks[turn.condition].procedure.as_ref()) {
            let level = state.next(&mut run.generator(self.seed, Purpose::Procedure, turn.draw));
            let level = level
                .filter(|level| !level.is_nan())
                .ok_or("the procedure gave no level")?;
            setup.factors.insert(
                plan.vary.clone(),
                plan.value(level.clamp(plan.bounds[0], plan.bounds[1])),
            );
        }
        let trial = self
            .plan
            .build(setup, self.number)
            .map_err(|fault| fault.cause)?;
        let axis = procedure
            .map(|plan| plan.vary.clone())
            .or_else(|| block.level.clone());
        let record = TrialRecord {
            number: self.number,
            block: block.spec.name.clone(),
            run: block.spec.times.map(|_| run.pass + 1),
            practice: block.spec.practice || self.all_practice,
            setup: trial.setup.clone(),
            condition: distinguishing(&run.varying, &condition.setup.factors),
            shown_level: axis
                .as_ref()
                .and_then(|factor| self.plan.as_shown(&trial, factor)),
            axis,
            stimuli: trial.targets.iter().map(|(name, _)| name.clone()).collect(),
            contrast: trial.contrast.map(|(contrast, _)| contrast),
            responses: Vec::new(),
            outcome: None,
            threshold: None,
            status: Status::Interrupted,
            cause: None,
            onset_s: None,
            asked_frames: trial.script.phases[trial.script.watched[0]].frames,
            duration_ms: None,
            dropped_frames: 0,
            dropped_elsewhere: 0,
            clipped: None,
            spans: Vec::new(),
        };
        Ok((trial, record))
    }

    /// Learns how the upcoming trial went, and returns its procedure's threshold.
    pub fn record(&mut self, record: &TrialRecord) -> Option<f64> {
        let run = self
            .run
            .as_mut()
            .filter(|_| record.status != Status::Interrupted)?;
        let (turn, spec) = (run.current.take()?, &self.plan.blocks[run.block].spec);
        (self.number, run.done) = (self.number + 1, run.done + 1);
        self.pages.clear();
        if spec.break_every.is_some_and(|every| run.done % every == 0) {
            self.pages.push(Page::Text(format!(
                "{} trials are done. Rest for as long as you like.",
                self.number - 1
            )));
            self.pages.extend(spec.sheet.then_some(Page::Sheet));
        }
        let procedure = &mut run.tracks[turn.condition].procedure;
        if record.status == Status::Disturbed && run.repeats_left > 0 {
            run.repeats_left -= 1;
            // A procedure that is not told of a trial asks for it again by itself.
            run.again.extend(procedure.is_none().then_some(turn));
            return None;
        }
        for response in record
            .responses
            .iter()
            .filter(|response| response.answer.is_some())
        {
            run.right_and_scored[0] += u32::from(response.correct() == Some(true));
            run.right_and_scored[1] += 1;
        }
        let procedure = procedure.as_mut()?;
        // Told a rounded level, a staircase with steps finer than a frame would never move.
        procedure.record(record.asked_level()?.value, record.outcome?);
        let threshold = procedure
            .threshold()
            .filter(|threshold| threshold.is_finite())?;
        self.thresholds
            .insert([run.block, turn.condition], threshold);
        Some(threshold)
    }

    /// Folds a stored trial, as when it was run. Fails if it is not the trial that was due.
    pub fn restore(&mut self, record: &TrialRecord) -> Result<(), String> {
        match self.upcoming()? {
            Some((_, due)) if (due.number, &due.setup) == (record.number, &record.setup) => {
                self.record(record);
                Ok(())
            }
            _ => Err(format!(
                "trial {} is not the one that the protocol and the seed give",
                record.number
            )),
        }
    }
}
