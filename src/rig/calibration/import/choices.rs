//! The options that settle what a file of readings leaves open.

#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// A table's column, by its name or its number from 1.
    pub level_column: Option<String>,
    /// Several are repeats, unless `sum_channels` is set.
    pub luminance_columns: Vec<String>,
    /// Whether the luminance columns are red, green and blue.
    pub sum_channels: bool,
    pub level_scale: Option<LevelScale>,
    /// Which calibration of a PsychoPy monitor file.
    pub entry: Option<String>,
}

/// What the levels of black and white are written as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LevelScale {
    Unit,
    Signed,
    Percent,
    EightBit,
    TenBit,
    SixteenBit,
}

impl LevelScale {
    pub(super) fn black(self) -> f64 {
        if self == Self::Signed { -1.0 } else { 0.0 }
    }

    pub(super) fn white(self) -> f64 {
        match self {
            Self::Unit | Self::Signed => 1.0,
            Self::Percent => 100.0,
            Self::EightBit => 255.0,
            Self::TenBit => 1023.0,
            Self::SixteenBit => 65535.0,
        }
    }

    /// Percent is never inferred, since levels up to 100 may be a part of 0..255.
    pub(super) fn infer(lowest: f64, highest: f64) -> Option<Self> {
        if lowest < 0.0 {
            return Some(Self::Signed);
        }
        match highest {
            ..=1.0 => Some(Self::Unit),
            200.0..=255.0 => Some(Self::EightBit),
            900.0..=1023.0 => Some(Self::TenBit),
            60000.0..=65535.0 => Some(Self::SixteenBit),
            _ => None,
        }
    }
}
