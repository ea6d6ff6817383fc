//! A layer's course in time.

use crate::expr::number::Expr;
use std::f64::consts::{FRAC_PI_2, TAU};

/// How long a stimulus has been up, in frames.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Age {
    /// Since it appeared. Drift, flicker and noise count from there.
    pub frames: u32,
    /// With none, it is at full strength, as on a sheet.
    pub stay: Option<Stay>,
}

/// The time for which a stimulus stays unchanged, which a fade or a pulse spans.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stay {
    pub past: u32,
    /// With this frame. It is not known while an answer is awaited.
    pub left: Option<u32>,
    /// Its whole length, if that was known from the start.
    pub length: Option<u32>,
}

/// What keeps a layer's phases unbroken once its rates have changed. A phase is rate x age plus this,
/// in hertz x frames.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slip {
    pub drift: f64,
    pub flicker: f64,
}

impl Age {
    /// So many frames into a single phase.
    pub fn within(frames: u32, length: Option<u32>) -> Self {
        let left = length.map(|length| length.saturating_sub(frames));
        Self {
            frames,
            stay: Some(Stay {
                past: frames,
                left,
                length,
            }),
        }
    }

    pub fn after(self, frames: u32) -> Self {
        let stay = self.stay.map(|stay| Stay {
            past: stay.past.saturating_add(frames),
            left: stay.left.map(|left| left.saturating_sub(frames)),
            ..stay
        });
        Self {
            frames: self.frames.saturating_add(frames),
            stay,
        }
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Course {
    /// In hertz.
    pub flicker: Option<Expr>,
    /// In frames.
    pub fade: Option<Expr>,
    pub pulse: Option<Expr>,
}

impl Course {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        [&self.flicker, &self.fade, &self.pulse]
            .into_iter()
            .flatten()
    }

    pub fn has_envelope(&self) -> bool {
        self.fade.is_some() || self.pulse.is_some()
    }

    /// The multiplier of the layer's amplitude. Envelopes are taken at the middle of the frame, so
    /// that they are symmetric.
    pub fn strength(&self, variables: &[f64], age: Age, slip: Slip, refresh_hz: f64) -> f64 {
        let mut strength = 1.0;
        if let Some(hertz) = self
            .flicker
            .as_ref()
            .filter(|hertz| hertz.fixed() != Some(0.0))
        {
            let turns =
                (hertz.value(variables) * f64::from(age.frames) + slip.flicker) / refresh_hz;
            strength *= (TAU * turns).cos();
        }
        let Some(stay) = age.stay else {
            return strength;
        };

        let time = f64::from(stay.past) + 0.5;
        if let Some(fade) = &self.fade {
            let to_end = stay
                .left
                .map_or(f64::INFINITY, |left| f64::from(left) - 0.5);
            let share = (time.min(to_end) / fade.value(variables)).clamp(0.0, 1.0);
            strength *= (FRAC_PI_2 * share).sin().powi(2);
        }
        if let Some(pulse) = &self.pulse {
            let sigma = pulse.value(variables);
            let peak = stay
                .length
                .map_or(3.0 * sigma, |length| f64::from(length) / 2.0);
            strength *= (-((time - peak) / sigma).powi(2) / 2.0).exp();
        }
        strength
    }
}
