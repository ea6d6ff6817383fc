//! What an observer can answer.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Given {
    /// An index into the question's choices.
    Choice(usize),
}
