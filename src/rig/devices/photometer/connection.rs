//! Which instrument it is, and how to reach it.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    /// Any meter, with its readings typed in.
    Manual,
    Ls100,
    Cs100a,
    Pr655,
    Pr670,
    Colorcal,
    Optical,
    Spotread,
}

impl Model {
    /// Its name on the command line and in calibrations.
    pub fn name(self) -> &'static str {
        match self {
            Self::Manual => "manual",
            Self::Ls100 => "ls100",
            Self::Cs100a => "cs100a",
            Self::Pr655 => "pr655",
            Self::Pr670 => "pr670",
            Self::Colorcal => "colorcal",
            Self::Optical => "optical",
            Self::Spotread => "spotread",
        }
    }

    pub(super) fn is_serial(self) -> bool {
        !matches!(self, Self::Manual | Self::Spotread)
    }
}

#[derive(Clone, Debug)]
pub struct Connection {
    /// The serial port; for spotread, the instrument's number.
    pub port: Option<String>,
    /// How long to wait for a reply.
    pub timeout: Duration,
    /// The luminance to record when the instrument says that a patch is too dim for it.
    pub too_dim: Option<f64>,
    /// Which of a ColorCAL's correction matrices to use, from 1 to 3.
    pub matrix: u8,
    /// Whether to zero a ColorCAL even if its firmware does not need that.
    pub zero: bool,
    /// spotread's `-y`.
    pub display_type: Option<String>,
}
