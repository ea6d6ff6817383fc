//! One run of one block: the order of its conditions, and the state of its procedures.

use crate::base::random::{Generator, Purpose, generator};
use crate::procedure::Procedure;
use crate::protocol::block::{Block, Condition};
use crate::protocol::plan::Plan;
use crate::protocol::spec::block::Order;
use rand::RngExt;
use rand::seq::SliceRandom;
use std::collections::VecDeque;

/// A condition, and the index of the draws that complete its trial.
#[derive(Clone, Copy)]
pub struct Turn {
    pub condition: usize,
    pub draw: u32,
}

/// Where one condition stands.
pub struct Progress {
    pub procedure: Option<Box<dyn Procedure>>,
    /// Trials not yet queued, without a procedure.
    left: u32,
    pub was_measured_again: bool,
}

pub struct Run {
    pub block: usize,
    /// Counts the block's runs, from 0.
    pub pass: u32,
    seed: u64,
    pub conditions: Vec<Progress>,
    queue: VecDeque<u32>,
    /// Disturbed trials, to be shown at the end.
    pub again: VecDeque<Turn>,
    pub current: Option<Turn>,
    draws: u32,
    rounds: u32,
    pub done: u32,
    pub repeats_left: usize,
    pub scored: u32,
    pub right: u32,
}

pub fn start_procedure(condition: &Condition, plan: &Plan) -> Option<Box<dyn Procedure>> {
    let in_whole_frames = plan.conventions.values_as_used && condition.level_is_in_whole_frames();
    condition.procedure.as_ref()?.start(in_whole_frames)
}

impl Run {
    pub fn new(plan: &Plan, block: usize, pass: u32, seed: u64) -> Self {
        let own = &plan.blocks[block];
        let progress = |condition| Progress {
            procedure: start_procedure(condition, plan),
            left: own.repeats,
            was_measured_again: false,
        };
        Self {
            block,
            pass,
            seed,
            conditions: own.conditions.iter().map(progress).collect(),
            queue: VecDeque::new(),
            again: VecDeque::new(),
            current: None,
            draws: 0,
            rounds: 0,
            done: 0,
            repeats_left: (own.trials / 5).max(5),
            scored: 0,
            right: 0,
        }
    }

    pub fn generator(&self, purpose: Purpose, index: u32) -> Generator {
        generator(
            self.seed,
            purpose,
            [
                (self.block as u64) << 32 | u64::from(self.pass),
                index.into(),
            ],
        )
    }

    /// The next turn that is queued, or else one to show again.
    pub fn take_turn(&mut self, block: &Block) -> Option<Turn> {
        if self.queue.is_empty() {
            self.refill(block);
        }
        let fresh = self.queue.pop_front().map(|condition| Turn {
            condition: condition as usize,
            draw: self.draws,
        });
        self.draws += 1;
        fresh.or_else(|| self.again.pop_front())
    }

    /// Queues a block of constant stimuli whole, or one round of the conditions that go on.
    fn refill(&mut self, block: &Block) {
        let mut draws = self.generator(Purpose::Order, self.rounds);
        let is_first = self.rounds == 0;
        self.rounds += 1;

        let mut queue = Vec::new();
        if self
            .conditions
            .iter()
            .any(|progress| progress.procedure.is_some())
        {
            queue = self.round(&mut draws);
        } else if is_first && !self.conditions.is_empty() {
            queue = whole_block(block, &mut draws);
        }
        if block.order != Order::Sequential {
            queue.shuffle(&mut draws);
        }
        self.queue = queue.into();
    }

    fn round(&mut self, draws: &mut Generator) -> Vec<u32> {
        let mut round = Vec::new();
        for (index, progress) in (0..).zip(&mut self.conditions) {
            let goes_on = match &progress.procedure {
                Some(procedure) => procedure.next(draws).is_some(),
                None => progress.left > 0,
            };
            progress.left = progress.left.saturating_sub(1);
            if goes_on {
                round.push(index);
            }
        }
        round
    }

    /// Whether the block is to be run once more.
    pub fn is_followed_by_another(&self, block: &Block) -> bool {
        let has_met_goal = block
            .until
            .is_some_and(|goal| f64::from(self.right) >= goal * f64::from(self.scored));
        self.pass + 1 < block.times.unwrap_or(1) && !has_met_goal
    }
}

fn whole_block(block: &Block, draws: &mut Generator) -> Vec<u32> {
    let count = block.conditions.len() as u32;
    if block.order == Order::Random {
        return (0..block.trials)
            .map(|_| draws.random_range(0..count))
            .collect();
    }

    // Where the trials do not divide evenly, the shuffle decides which conditions get one more.
    let mut cycle: Vec<u32> = (0..count).collect();
    if block.order == Order::Shuffled {
        cycle.shuffle(draws);
    }
    cycle.into_iter().cycle().take(block.trials).collect()
}
