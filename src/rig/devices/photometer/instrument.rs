//! What each instrument's driver does, and how it can fail.

use crate::base::diagnostic::{Error, Result};
use std::io::ErrorKind;

/// Shows the operator an instruction, and returns when it has been followed.
pub type Ask<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

pub type Attempt<T> = std::result::Result<T, Trouble>;

pub trait Instrument {
    /// In cd/m2.
    fn luminance(&mut self, ask: Ask) -> Attempt<f64>;
}

pub enum Trouble {
    /// The connection is broken, and must be made again.
    Lost(String),
    TooDim,
    Refused {
        cause: String,
        remedy: &'static str,
    },
    /// The operator gave up.
    Stopped(Error),
}

impl Trouble {
    pub fn refused(cause: impl Into<String>, remedy: &'static str) -> Self {
        Self::Refused {
            cause: cause.into(),
            remedy,
        }
    }

    pub fn garbled(reply: &str) -> Self {
        Self::Lost(format!("its reply {reply:?} is not a reading"))
    }
}

impl From<std::io::Error> for Trouble {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == ErrorKind::TimedOut {
            Self::Lost("it does not answer".into())
        } else {
            Self::Lost(error.to_string())
        }
    }
}

/// The number in one field of a reply.
pub fn number(field: Option<&str>, reply: &str) -> Attempt<f64> {
    field
        .and_then(|field| field.replace(' ', "").parse().ok())
        .ok_or_else(|| Trouble::garbled(reply))
}
