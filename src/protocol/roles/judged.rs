//! Which stimuli the observer judges, and when they begin.
//!
//! The best evidence is that a stimulus differs with the right answer; then that it follows the level;
//! then that it differs among conditions. Where the evidence points to unrelated stimuli in different
//! phases, such as a cue and a target, or where there is none, the author is asked.

use crate::base::diagnostic::{Fault, Faults, Place};
use crate::base::relations::follows;
use crate::expr::number::fingerprint;
use crate::protocol::block::Case;
use crate::protocol::plan::Plan;
use crate::protocol::script::{LEVEL, Script, Shown};
use crate::protocol::spec::phase::PhaseSpec;
use crate::record::roles::{Showing, TrialRoles};
use itertools::Itertools;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    /// It varies only by a draw, or uses a factor that has one value. So might a fixation mark or a mask.
    Weak,
    Condition,
    Level,
    Answer,
}

/// An entry of a phase's `show`, over all the trials that are compared.
struct Candidate<'a> {
    at: Showing,
    evidence: Evidence,
    names: BTreeSet<&'a str>,
}

/// One kind of trial, and the kinds that stand in for it in the same blocks, phase for phase.
struct Family<'a> {
    plan: &'a Plan,
    cases: Vec<Case<'a>>,
    /// One of the kind's own.
    script: &'a Script,
    candidates: Vec<Candidate<'a>>,
}

/// `None` for a kind of trial that no block runs.
pub fn roles(
    plan: &Plan,
    name: &str,
    written: &[PhaseSpec],
    place: &Place,
    faults: &mut Faults,
) -> Option<TrialRoles> {
    let family = Family::new(plan, name)?;
    let phases = family.script.before_feedback();
    let marked = faults
        .keep(marked_onset(written, phases.len(), place))
        .flatten();
    let stated = faults
        .keep(marked_entries(written, marked, phases.len(), place))
        .unwrap_or_default();

    let found = match (stated.first(), marked) {
        (Some(first), _) => Ok((marked.unwrap_or(first.phase), stated)),
        (None, Some(onset)) => Ok((onset, family.judged_from(onset))),
        (None, None) => family.onset_and_judged(place),
    };
    let (onset, judged) = faults.keep(found).unwrap_or_default();

    // A cue or a prime that varies must be shown as asked, too.
    let varying = family
        .candidates
        .iter()
        .filter(|candidate| candidate.evidence >= Evidence::Condition);
    let first_varying = varying
        .map(|candidate| candidate.at.phase)
        .min()
        .filter(|_| marked.is_none());
    let last_shown = phases.iter().rposition(|phase| !phase.shown.is_empty());
    Some(TrialRoles {
        onset,
        ends_at_answer: phases[onset].asks,
        first_watched: first_varying.unwrap_or(onset).min(onset),
        last_watched: last_shown.unwrap_or(0).max(onset),
        judged,
    })
}

fn marked_onset(
    written: &[PhaseSpec],
    before_feedback: usize,
    place: &Place,
) -> Result<Option<usize>, Fault> {
    match written.iter().positions(|phase| phase.onset).collect_vec()[..] {
        [] => Ok(None),
        [only] if only < before_feedback => Ok(Some(only)),
        [only] => Err(place.at(only).at("onset").fault(
            "the onset comes after the last question",
            "mark an earlier phase",
        )),
        [_, second, ..] => Err(place
            .at(second)
            .at("onset")
            .fault("a trial has one onset", "keep one of the marks")),
    }
}

fn marked_entries(
    written: &[PhaseSpec],
    onset: Option<usize>,
    before_feedback: usize,
    place: &Place,
) -> Result<Vec<Showing>, Fault> {
    let mut marked = Vec::new();
    for (phase, own) in written.iter().enumerate() {
        for entry in own
            .show
            .iter()
            .positions(|show| show.placed().is_some_and(|placed| placed.judged))
        {
            if !(onset.unwrap_or(0)..before_feedback).contains(&phase) {
                return Err(place.at(phase).at("show").at(entry).at("judged").fault(
                    "a judged stimulus comes between the onset and the last question",
                    "mark another stimulus, or move `onset`",
                ));
            }
            marked.push(Showing { phase, entry });
        }
    }
    Ok(marked)
}

fn shown_at<'a>(case: &Case<'a>, at: Showing) -> Option<&'a Shown> {
    case.script().shown(at).filter(|shown| !shown.is_blank())
}

/// Whether a trial shows something here that it did not show just so in the phase before.
fn appears(case: &Case, at: Showing) -> bool {
    let phases = &case.script().phases[..at.phase];
    let before = phases.last().map_or(&[][..], |phase| &phase.shown);
    shown_at(case, at).is_some_and(|own| !before.iter().any(|other| other.is_unchanged(own)))
}

fn places<'c>(candidates: impl IntoIterator<Item = &'c Candidate<'c>>) -> Vec<Showing> {
    candidates
        .into_iter()
        .map(|candidate| candidate.at)
        .collect()
}

impl<'a> Family<'a> {
    fn new(plan: &'a Plan, name: &str) -> Option<Self> {
        let own = plan.cases().filter(|case| case.condition.template == name);
        let script = own.clone().next()?.script();
        let blocks: BTreeSet<usize> = own.map(|case| case.track.block).collect();
        let stands_in = |case: &Case| {
            blocks.contains(&case.track.block) && case.script().phases.len() == script.phases.len()
        };

        let mut family = Self {
            plan,
            cases: plan.cases().filter(stands_in).collect(),
            script,
            candidates: Vec::new(),
        };
        for phase in 0..script.before_feedback().len() {
            let entries = family
                .cases
                .iter()
                .map(|case| case.script().phases[phase].shown.len())
                .max();
            for entry in 0..entries.unwrap_or(0) {
                family.add_candidate(Showing { phase, entry });
            }
        }
        Some(family)
    }

    fn add_candidate(&mut self, at: Showing) {
        let shown = self.cases.iter().filter_map(|case| shown_at(case, at));
        let names: BTreeSet<&str> = shown.map(|shown| shown.stimulus.name.as_str()).collect();
        if !names.is_empty() {
            self.candidates.push(Candidate {
                at,
                evidence: self.evidence(at, names.len()),
                names,
            });
        }
    }

    fn evidence(&self, at: Showing, names: usize) -> Evidence {
        let look = |case: &Case<'a>| {
            shown_at(case, at)
                .map(|shown| fingerprint(&(&shown.stimulus.name, shown.stimulus.fingerprint)))
        };
        let by_look = self.evidence_of(look);
        let any = |test: &dyn Fn(&Case, &Shown) -> bool| {
            self.cases
                .iter()
                .any(|case| shown_at(case, at).is_some_and(|shown| test(case, shown)))
        };
        let has_level = |case: &Case, shown: &Shown| {
            let frames = case.script().phases[at.phase].frames.as_ref();
            let follows_level = shown.stimulus.variables.contains(&LEVEL)
                || frames.is_some_and(|frames| frames.degree(LEVEL) > 0);
            case.condition.procedure.is_some() && follows_level
        };

        let by_use = if any(&has_level) {
            Evidence::Level
        } else if names > 1 || any(&|_, shown| !shown.stimulus.variables.is_empty()) {
            Evidence::Condition
        } else if any(&|_, shown| !shown.stimulus.factors.is_empty()) {
            Evidence::Weak
        } else {
            Evidence::None
        };
        by_look.max(by_use)
    }

    /// What something that a trial presents varies with.
    fn evidence_of(&self, presented: impl Fn(&Case<'a>) -> Option<u64>) -> Evidence {
        let looks = self.cases.iter().map(presented).collect_vec();
        if looks.iter().all_equal() {
            return Evidence::None;
        }

        let rows = self.cases.iter().zip(looks).collect_vec();
        let blocks = || rows.chunk_by(|(a, _), (b, _)| a.track.block == b.track.block);
        let follows_answer = |slot: usize| {
            let answer = |case: &Case| case.script().slots.get(slot).and_then(|slot| slot.answer);
            blocks().any(|block| follows(block.iter().map(|(case, look)| (answer(case), look))))
        };
        let level = |case: &Case| {
            case.level(&self.plan.display)
                .map(|level| level.value.to_bits())
        };
        let follows_level = |block: &[(&Case, Option<u64>)]| {
            follows(
                block
                    .iter()
                    .filter_map(|(case, look)| Some((level(case)?, *look))),
            )
        };

        if (0..self.script.slots.len()).any(follows_answer) {
            Evidence::Answer
        } else if blocks().any(follows_level) {
            Evidence::Level
        } else if follows(rows.iter().map(|(case, look)| (case.track, look))) {
            Evidence::Condition
        } else {
            Evidence::Weak
        }
    }

    /// The candidates with the best evidence, among those that pass a test.
    fn best(&self, test: impl Fn(&Candidate) -> bool) -> Vec<&Candidate<'a>> {
        self.candidates
            .iter()
            .filter(|candidate| test(candidate))
            .max_set_by_key(|candidate| candidate.evidence)
    }

    /// Whether a question is asked from one phase on, before another.
    fn asks_between(&self, first: usize, later: usize) -> bool {
        self.script
            .slots
            .iter()
            .any(|slot| (first..later).contains(&slot.phase))
    }

    /// Splits candidates into those that belong with the first, as a second interval or a later stage
    /// does, and the strangers.
    fn kin<'c>(
        &self,
        candidates: &[&'c Candidate<'a>],
    ) -> (Vec<&'c Candidate<'a>>, Vec<&'c Candidate<'a>>) {
        let first = candidates.first().map_or(0, |first| first.at.phase);
        let mut names = BTreeSet::new();
        let (mut kin, mut strangers) = (Vec::new(), Vec::new());
        for together in candidates.chunk_by(|a, b| a.at.phase == b.at.phase) {
            let own: BTreeSet<&str> = together
                .iter()
                .flat_map(|candidate| &candidate.names)
                .copied()
                .collect();
            if kin.is_empty()
                || !own.is_disjoint(&names)
                || self.asks_between(first, together[0].at.phase)
            {
                kin.extend(together);
                names.extend(own);
            } else {
                strangers.extend(together);
            }
        }
        (kin, strangers)
    }

    /// With the onset marked.
    fn judged_from(&self, onset: usize) -> Vec<Showing> {
        let later = self.best(|candidate| candidate.at.phase >= onset);
        let from_onset = self
            .candidates
            .iter()
            .filter(|candidate| candidate.at.phase >= onset)
            .collect_vec();
        let begins_there = from_onset
            .first()
            .is_some_and(|first| first.at.phase == onset);
        let with_onset = if begins_there {
            self.kin(&from_onset).0
        } else {
            Vec::new()
        };

        let own = with_onset
            .iter()
            .copied()
            .max_set_by_key(|candidate| candidate.evidence);
        let evidence = |candidates: &[&Candidate]| {
            candidates
                .first()
                .map_or(Evidence::None, |first| first.evidence)
        };
        let is_outweighed = match evidence(&later) {
            Evidence::None | Evidence::Weak => {
                own.is_empty() && self.script.phases[onset].shown.is_empty()
            }
            Evidence::Condition | Evidence::Level => evidence(&own) < Evidence::Condition,
            Evidence::Answer => evidence(&own) < Evidence::Answer,
        };
        places(if is_outweighed {
            self.kin(&later).0
        } else {
            own
        })
    }

    /// With nothing marked.
    fn onset_and_judged(&self, place: &Place) -> Result<(usize, Vec<Showing>), Fault> {
        let best = self.best(|_| true);
        let evidence = best.first().map_or(Evidence::None, |first| first.evidence);
        if evidence < Evidence::Level {
            if let Some(reacted_to) = self.reacted_to() {
                return Ok(reacted_to);
            }
            if let Some(phase) = self.word_or_sound(place)? {
                return Ok((phase, Vec::new()));
            }
        }
        let Some(first) = best.first() else {
            return Ok((0, Vec::new()));
        };

        if evidence == Evidence::Level
            && let Some(verdict) = self.reaction_after(first, place)
        {
            return verdict;
        }

        let (kin, mut strangers) = self.kin(&best);
        strangers.extend(self.rivals(first, &kin));
        let is_new = |other: &&Candidate| {
            let is_known = |known: &&Candidate| !known.names.is_disjoint(&other.names);
            other.at.phase > first.at.phase
                && !self.asks_between(first.at.phase, other.at.phase)
                && !kin.iter().any(is_known)
        };
        // Without good evidence, any stimulus that comes later could be the target.
        if evidence <= Evidence::Weak {
            strangers.extend(self.candidates.iter().filter(is_new));
        }
        if evidence == Evidence::None {
            let is_in_first = |name: &&str| {
                best.iter()
                    .any(|other| other.at.phase == first.at.phase && other.names.contains(name))
            };
            let is_added = |other: &&&Candidate| {
                !other.names.iter().any(is_in_first)
                    && !self.asks_between(first.at.phase, other.at.phase)
            };
            strangers.extend(kin.iter().filter(is_added));
        }

        match strangers.first() {
            None => Ok((first.at.phase, places(kin))),
            Some(other) => Err(unclear(
                &in_words(first),
                &in_words(other),
                &place.at(first.at.phase),
            )),
        }
    }

    /// Where something new is reacted to after the level has come up. A stimulus that is still there
    /// is a background; one that has gone could be a cue or the target.
    fn reaction_after(
        &self,
        leveled: &Candidate,
        place: &Place,
    ) -> Option<Result<(usize, Vec<Showing>), Fault>> {
        let (phase, new) = self
            .reacted_to()
            .filter(|&(phase, _)| phase > leveled.at.phase && !self.script.moves_level())?;
        let stays_up = |other: &Candidate| other.at.phase == phase && other.names == leveled.names;
        if self.candidates.iter().any(stays_up) {
            return Some(Ok((phase, new)));
        }
        let later = format!("what comes in phase {}", phase + 1);
        Some(Err(unclear(
            &in_words(leveled),
            &later,
            &place.at(leveled.at.phase),
        )))
    }

    /// With no right answer to go by, an adaptor that has the level and a test that has the
    /// conditions look just like the reverse.
    fn rivals(&self, first: &Candidate, kin: &[&Candidate]) -> Vec<&Candidate<'a>> {
        let has_better_sign =
            self.script.moves_level() || self.script.slots.iter().any(|slot| slot.is_scored);
        if has_better_sign || first.evidence != Evidence::Level {
            return Vec::new();
        }

        let is_rival = |other: &&Candidate| {
            let is_kin = |known: &&Candidate| {
                known.at.phase == other.at.phase || !known.names.is_disjoint(&other.names)
            };
            other.evidence == Evidence::Condition
                && other.at.phase > first.at.phase
                && !kin.iter().any(is_kin)
        };
        self.candidates.iter().filter(is_rival).collect()
    }

    /// A press is a reaction to what appears as it begins to be listened for.
    fn reacted_to(&self) -> Option<(usize, Vec<Showing>)> {
        let slot = self
            .script
            .slots
            .first()
            .filter(|slot| slot.question.task.marks_a_moment())?;
        let is_new = |candidate: &&Candidate| {
            candidate.at.phase == slot.opens
                && self.cases.iter().any(|case| appears(case, candidate.at))
        };
        let new = self
            .candidates
            .iter()
            .filter(is_new)
            .max_set_by_key(|candidate| candidate.evidence);
        let sounds = self.script.phases[slot.opens].sound.is_some();
        (sounds || !new.is_empty()).then(|| (slot.opens, places(new)))
    }

    /// The phase whose text or sound is what is judged, where no stimulus is.
    fn word_or_sound(&self, place: &Place) -> Result<Option<usize>, Fault> {
        let presented = |case: &Case, index: usize| {
            let phase = &case.script().phases[index];
            (phase.text.is_some() || phase.sound.is_some())
                .then(|| fingerprint(&(&phase.text, phase.sound)))
        };
        let phases = 0..self.script.before_feedback().len();
        let presenting = phases.filter(|&phase| {
            self.cases
                .iter()
                .any(|case| presented(case, phase).is_some())
        });
        let rated =
            presenting.map(|phase| (phase, self.evidence_of(|case| presented(case, phase))));

        let best = rated.max_set_by_key(|&(_, evidence)| evidence);
        let has_rival = self
            .candidates
            .iter()
            .any(|candidate| candidate.evidence >= Evidence::Condition);
        match best[..] {
            [(phase, Evidence::Answer), ..] if !has_rival => Ok(Some(phase)),
            _ if !self.candidates.is_empty() => Ok(None),
            [(first, _), (second, _), ..] => {
                let words = |phase: usize| format!("phase {}", phase + 1);
                Err(unclear(&words(first), &words(second), &place.at(first)))
            }
            _ => Ok(best.first().map(|&(phase, _)| phase)),
        }
    }
}

fn in_words(candidate: &Candidate) -> String {
    let names = candidate
        .names
        .iter()
        .take(3)
        .map(|name| format!("`{name}`"))
        .join(" or ");
    format!("{names} in phase {}", candidate.at.phase + 1)
}

fn unclear(one: &str, other: &str, place: &Place) -> Fault {
    place.fault(
        format!("it is not clear what the observer judges: {one}, or {other}"),
        "add \"onset\": true to the judged stimulus's phase, which reaction times then count from",
    )
}
