//! What the screen is to show.

use crate::protocol::timeline::Moment;
use crate::protocol::trial::Trial;
use std::sync::Arc;

#[derive(Clone)]
pub enum View {
    Blank,
    Page(Page),
    Paused(Hold),
    Trial(Arc<Trial>, Moment),
}

/// Something to read between trials.
#[derive(Clone, Debug, PartialEq)]
pub enum Page {
    Text(String),
    Sheet,
}

/// A reason to pause.
#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    Escape,
    Hidden,
    Unplugged,
    Disk(String),
}
