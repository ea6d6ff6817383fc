//! How a protocol's words became what was shown. A session stores these, so that it is replayed and
//! resumed as it began, whatever later releases make of the same words.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conventions {
    /// A place lies at distance x tan(eccentricity), and not at the central scale.
    pub true_angles: bool,
    /// Noise is cropped to its size, and not rounded to whole elements.
    pub cropped_noise: bool,
    /// A stimulus that stays up goes on, and does not start again with each phase.
    pub unbroken_time: bool,
    /// Text is shaped, and not set a character at a time from the left.
    pub shaped_text: bool,
    /// Text is moved clear of stimuli, and does not keep one place.
    pub text_clear_of_stimuli: bool,
    /// `$name` within a text gives its value.
    pub values_in_text: bool,
    /// A picture's orientation and transfer curve are taken from its file.
    pub picture_metadata: bool,
    /// A derived value is converted from its threshold's unit.
    pub converted_thresholds: bool,
    /// Factors are recorded, and procedures are told of levels, as they were used.
    pub values_as_used: bool,
    /// A drawn factor is the level only if the block names it.
    pub stated_levels: bool,
    /// A procedure follows the question about its level, and not the first one.
    pub level_has_a_question: bool,
    /// Sounds of different sampling rates share one frequency axis.
    pub one_frequency_axis: bool,
    /// The top of every sound's spectrum, where sounds differ in their sampling rates.
    pub sounds_up_to_hz: Option<f64>,
}

impl Conventions {
    pub const CURRENT: Self = Self::all(true);

    /// What a header means that states none.
    pub const fn format_1() -> Self {
        Self::all(false)
    }

    const fn all(held: bool) -> Self {
        Self {
            true_angles: held,
            cropped_noise: held,
            unbroken_time: held,
            shaped_text: held,
            text_clear_of_stimuli: held,
            values_in_text: held,
            picture_metadata: held,
            converted_thresholds: held,
            values_as_used: held,
            stated_levels: held,
            level_has_a_question: held,
            one_frequency_axis: held,
            sounds_up_to_hz: None,
        }
    }
}
