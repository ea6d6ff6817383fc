//! Light, and the codes that carry it to a display.

/// A grey, or a difference between two greys.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Light {
    /// In cd/m2.
    pub luminance: f64,
}

impl Light {
    pub const fn grey(luminance: f64) -> Self {
        Self { luminance }
    }

    pub fn times(self, factor: f64) -> Self {
        Self::grey(self.luminance * factor)
    }
}

/// How many levels each channel of the display is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    EightBit,
    TenBit,
}

impl Output {
    pub fn of_bits(bits: u32) -> Self {
        if bits == 10 {
            Self::TenBit
        } else {
            Self::EightBit
        }
    }

    pub fn top_code(self) -> u32 {
        match self {
            Self::EightBit => 255,
            Self::TenBit => 1023,
        }
    }
}
