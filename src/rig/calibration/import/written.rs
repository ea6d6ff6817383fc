//! Readings as a file of any kind gives them, and their conversion to ours.

use super::choices::LevelScale;
use crate::base::diagnostic::Fault;
use crate::base::statistics::extremes;
use crate::record::calibration::Reading;

const MOST_READINGS: usize = 1_000_000;
const NAME_THE_SCALE: &str = "say which scale they are on: \
                              --level-scale 0..1, -1..1, 0..100, 0..255, 0..1023 or 0..65535";

/// A reading whose level is on the file's own scale.
pub struct RawReading {
    pub level: f64,
    /// In cd/m2.
    pub luminance: f64,
}

pub struct Written {
    pub readings: Vec<RawReading>,
    /// The part of the file that they came from, in words.
    pub part: String,
    /// The scale of the levels, if the file's format fixes it.
    pub scale: Option<LevelScale>,
}

impl Written {
    /// The readings, with levels from 0 to 1.
    pub fn normalise(&self, chosen: Option<LevelScale>) -> Result<Vec<Reading>, Fault> {
        if !(1..=MOST_READINGS).contains(&self.readings.len()) {
            return Err(Fault::new(
                format!("it has {} readings", self.readings.len()),
                format!("give between 5 and {MOST_READINGS}"),
            ));
        }
        let scale = self.settle_scale(chosen)?;
        self.refuse_negative_light()?;

        let normalised = self.readings.iter().map(|raw| Reading {
            level: (raw.level - scale.black()) / (scale.white() - scale.black()),
            luminance: raw.luminance.max(0.0),
        });
        Ok(normalised.collect())
    }

    fn settle_scale(&self, chosen: Option<LevelScale>) -> Result<LevelScale, Fault> {
        let [lowest, highest] = extremes(self.readings.iter().map(|raw| raw.level));
        let found = format!("its levels run from {lowest} to {highest}");

        let inferred = LevelScale::infer(lowest, highest);
        let Some(scale) = chosen.or(self.scale).or(inferred) else {
            let cause = format!("{found}, which leaves the scale ambiguous");
            return Err(Fault::new(cause, NAME_THE_SCALE));
        };

        let black = scale.black();
        let white = scale.white();
        if lowest < black || highest > white {
            let cause = format!("{found}, beyond the scale {black}..{white}");
            return Err(Fault::new(cause, NAME_THE_SCALE));
        }
        Ok(scale)
    }

    /// Noise about a true zero may be slightly negative, but no more.
    fn refuse_negative_light(&self) -> Result<(), Fault> {
        let [_, brightest] = extremes(self.readings.iter().map(|raw| raw.luminance));
        for &RawReading { level, luminance } in &self.readings {
            if luminance < -0.002 * brightest {
                return Err(Fault::new(
                    format!("the luminance at level {level} is negative ({luminance})"),
                    "delete that reading; some drivers write -1 for an error",
                ));
            }
        }
        Ok(())
    }
}
