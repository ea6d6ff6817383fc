//! Grids of elements. A grid is only a recipe, cheap to make and compare, until its values are asked for.

use super::{Letters, Noise, Picture, Spectrogram, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Columns and rows.
    pub size: [u32; 2],
    /// Rows above the first one shown, when only the bottom of the content is revealed.
    pub hidden_rows: u32,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Noise(Noise),
    Spectrogram(Spectrogram),
    Picture(Picture),
    Letters(Letters),
    Text(Text),
    /// Alternate rows of two luminances.
    Stripes([f32; 2]),
}

impl Grid {
    /// The most elements along a side.
    pub const LARGEST: u32 = 8192;

    pub fn new(size: [u32; 2], content: Content) -> Self {
        Self {
            size: size.map(|side| side.clamp(1, Self::LARGEST)),
            hidden_rows: 0,
            content,
        }
    }

    /// Whether it is a text with nothing to read, which must not even show as its paper.
    pub fn is_empty(&self) -> bool {
        matches!(&self.content, Content::Text(text) if text.is_empty())
    }

    /// The elements, row by row from the top, and how many were beyond the display's reach.
    pub fn values(&self) -> (Vec<f32>, u64) {
        let (width, hidden) = (self.size[0] as usize, self.hidden_rows as usize);
        let whole = [width, self.size[1] as usize + hidden];
        let mut values = match &self.content {
            Content::Noise(noise) => noise.values(whole),
            Content::Spectrogram(spectrogram) => spectrogram.values(whole),
            Content::Picture(picture) => picture.values(whole),
            Content::Letters(letters) => letters.coverage(whole),
            Content::Text(text) => text.luminances(whole),
            Content::Stripes(pair) => (0..width * whole[1])
                .map(|at| pair[at / width % 2])
                .collect(),
        };
        values.drain(..hidden * width);
        let clipped = match &self.content {
            Content::Spectrogram(spectrogram) => spectrogram.clip(&mut values),
            _ => 0,
        };
        (values, clipped)
    }

    /// The lowest and highest value that an element can have.
    pub fn range(&self) -> [f64; 2] {
        match &self.content {
            Content::Noise(_) => [-Noise::LIMIT, Noise::LIMIT],
            Content::Spectrogram(spectrogram) => spectrogram.range(),
            Content::Picture(picture) => picture.range(),
            Content::Letters(_) => [0.0, 1.0],
            Content::Text(Text { ink, paper, .. }) => [ink.min(*paper), ink.max(*paper)],
            Content::Stripes([a, b]) => [a.min(*b), a.max(*b)].map(f64::from),
        }
    }
}
