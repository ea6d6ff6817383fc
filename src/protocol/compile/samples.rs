//! Which stimulus of a phase goes on from which of an earlier one, and so keeps its noise and its time.

use crate::expr::scope::Ground;
use crate::protocol::script::{Phase, Shown};
use crate::stimulus::compiled::Stimulus;
use itertools::Itertools;
use std::sync::Arc;

/// A stimulus can go on from one of the last `reach` phases: the one before it or, as feedback, any.
pub fn assign(
    stimuli: Vec<Arc<Stimulus>>,
    earlier: &[Phase],
    reach: usize,
    ground: &Ground,
) -> Vec<Shown> {
    let mut samples = vec![None; stimuli.len()];
    if ground.conventions.unbroken_time {
        let shown_phases = earlier.iter().rev().filter(|phase| !phase.is_empty());
        for (distance, phase) in shown_phases.take(reach).enumerate() {
            take_by_look(&mut samples, &stimuli, phase);
            if distance == 0 && is_unlike_format_1(&samples, &stimuli, phase) {
                ground.note_unlike_format_1("stimuli that stay up over several phases");
            }
        }
    } else {
        for phase in earlier.iter().rev().take(reach) {
            take_by_position(&mut samples, &stimuli, phase);
        }
    }

    let shown = |(entry, stimulus): (usize, Arc<Stimulus>)| {
        let fresh = (earlier.len() << 10 | entry) as u64;
        Shown {
            stimulus,
            sample: samples[entry].unwrap_or(fresh),
        }
    };
    stimuli.into_iter().enumerate().map(shown).collect()
}

/// Of several with one name, those that are unchanged go on first, and then the rest in order.
fn take_by_look(samples: &mut [Option<u64>], stimuli: &[Arc<Stimulus>], phase: &Phase) {
    for (must_be_unchanged, entry) in [true, false]
        .into_iter()
        .cartesian_product(0..stimuli.len())
    {
        let own = &stimuli[entry];
        let can_go_on = |shown: &&Shown| {
            let is_unchanged = shown.stimulus.fingerprint == own.fingerprint;
            shown.stimulus.name == own.name
                && (is_unchanged || !must_be_unchanged)
                && !samples.contains(&Some(shown.sample))
        };
        if samples[entry].is_none() {
            samples[entry] = phase.shown.iter().find(can_go_on).map(|shown| shown.sample);
        }
    }
}

/// As format 1 did.
fn take_by_position(samples: &mut [Option<u64>], stimuli: &[Arc<Stimulus>], phase: &Phase) {
    for ((sample, own), shown) in samples.iter_mut().zip(stimuli).zip(&phase.shown) {
        if shown.stimulus.name == own.name {
            sample.get_or_insert(shown.sample);
        }
    }
}

fn is_unlike_format_1(samples: &[Option<u64>], stimuli: &[Arc<Stimulus>], phase: &Phase) -> bool {
    stimuli.iter().enumerate().any(|(entry, own)| {
        let has_moved = samples[entry] != phase.shown.get(entry).map(|shown| shown.sample);
        samples[entry].is_some() && (own.changes_in_time() || (has_moved && own.has_noise()))
    })
}
