//! The result of one of the doctor's tests.

use crate::base::diagnostic::Error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Good,
    Doubtful,
    Bad,
}

pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub finding: String,
    /// What to do; empty if the verdict is good.
    pub remedy: String,
}

impl Check {
    /// It is good until it is marked otherwise.
    pub(super) fn new(name: &'static str, finding: impl Into<String>) -> Self {
        Self {
            name,
            verdict: Verdict::Good,
            finding: finding.into(),
            remedy: String::new(),
        }
    }

    pub(super) fn failed(name: &'static str, error: Error) -> Self {
        let fault = error.fault();
        Self::new(name, fault.cause).bad(&fault.remedy)
    }

    pub(super) fn doubtful(self, remedy: &str) -> Self {
        Self {
            verdict: Verdict::Doubtful,
            remedy: remedy.into(),
            ..self
        }
    }

    pub(super) fn bad(self, remedy: &str) -> Self {
        Self {
            verdict: Verdict::Bad,
            remedy: remedy.into(),
            ..self
        }
    }

    pub(super) fn doubtful_unless(self, is_good: bool, remedy: &str) -> Self {
        if is_good { self } else { self.doubtful(remedy) }
    }

    pub(super) fn bad_unless(self, is_good: bool, remedy: &str) -> Self {
        if is_good { self } else { self.bad(remedy) }
    }
}
