//! What each stimulus and factor is for. The roles are worked out once, when a protocol is compiled,
//! and nothing later guesses them from the trials.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roles {
    /// By the kind of trial's name.
    pub trials: IndexMap<String, TrialRoles>,
    pub blocks: IndexMap<String, BlockRoles>,
    pub groupings: Vec<Grouping>,
}

/// Phases count from 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialRoles {
    /// The phase that reaction times count from.
    pub onset: usize,
    /// Whether an answer ends that phase, so that its frames are only a limit.
    pub ends_at_answer: bool,
    /// The first and the last phase in which a dropped frame disturbs the trial.
    pub first_watched: usize,
    pub last_watched: usize,
    pub judged: Vec<Showing>,
}

/// An entry of a phase's `show`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Showing {
    pub phase: usize,
    pub entry: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BlockRoles {
    /// The factor that holds the level in trials without a procedure.
    pub level: Option<String>,
    /// The factors that are drawn for each trial.
    pub drawn: Vec<String>,
    /// By procedure, the question that it follows, where there are several with right answers.
    /// Otherwise it follows the first.
    pub followed: IndexMap<String, String>,
}

/// How the answers to one question, with one factor as their level or none, fall into conditions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grouping {
    pub question: String,
    pub level: Option<String>,
    /// Whether the level is the judged stimulus's contrast.
    pub level_is_contrast: bool,
    /// Whether the levels run from one of two answers to the other, as a signed tilt does.
    pub two_sided: bool,
    /// The level at which the right answer then changes, if there is one.
    pub boundary: Option<f64>,
    /// The drawn factors that say which of two stimuli has the level, and so what each answer means.
    pub orders: Vec<String>,
    /// Whether catch trials differ with the level, as under a mask, so that each level has its own false alarms.
    pub catches_have_levels: bool,
    /// Whether a procedure follows this question.
    pub is_followed: bool,
    /// Whether the judged stimulus, and the kind of trial, tell conditions apart.
    pub by_stimulus: bool,
    pub by_trial: bool,
    /// The factors that do. Others follow the right answer or the level, or are drawn.
    pub conditions: Vec<String>,
    /// The drawn factors that results are pooled over.
    pub pooled: Vec<String>,
    /// Whether blocks are parts of one function or matrix, each with levels or stimuli of its own.
    pub joins_blocks: bool,
}

impl TrialRoles {
    pub fn watches(&self, phase: usize) -> bool {
        (self.first_watched..=self.last_watched).contains(&phase)
    }
}

impl Roles {
    pub fn grouping(&self, question: &str, level: Option<&str>) -> Option<&Grouping> {
        self.groupings
            .iter()
            .find(|grouping| grouping.question == question && grouping.level.as_deref() == level)
    }
}
