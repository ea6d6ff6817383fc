//! The patterns. Each has a file here, and a line in the list below.

pub mod bessel;
pub mod flat;
pub mod grating;
pub mod image;
pub mod letter;
pub mod noise;
pub mod radial;
pub mod spectrogram;

use super::pattern::{Bench, Grammar, Pattern};
use super::scene::Formula;
use crate::base::diagnostic::Fault;
use crate::expr::number::fingerprint;
use itertools::Itertools;
use std::any::type_name;
use std::sync::Arc;

pub struct CompiledPattern {
    pub drawn: Arc<dyn Pattern>,
    pub fingerprint: u64,
}

fn compile<G: Grammar>(written: &G, bench: &Bench) -> Result<CompiledPattern, Fault> {
    let pattern = written.compile(bench)?;
    Ok(CompiledPattern {
        fingerprint: fingerprint(&(type_name::<G::Compiled>(), &pattern)),
        drawn: Arc::new(pattern),
    })
}

macro_rules! patterns {
    ($($name:ident: $grammar:ty,)*) => {
        #[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
        #[serde(tag = "type", rename_all = "lowercase")]
        pub enum PatternSpec {
            $($name(Box<$grammar>),)*
        }

        impl PatternSpec {
            pub fn compile(&self, bench: &Bench) -> Result<CompiledPattern, Fault> {
                match self {
                    $(Self::$name(written) => compile(&**written, bench),)*
                }
            }

            pub fn needs(&self) -> &'static [&'static str] {
                match self {
                    $(Self::$name(_) => <$grammar>::NEEDS,)*
                }
            }

            pub fn owns_size(&self) -> bool {
                match self {
                    $(Self::$name(_) => <$grammar>::OWNS_SIZE,)*
                }
            }
        }

        /// Every pattern's shader functions.
        pub fn formulas() -> Vec<&'static Formula> {
            let all = [$(<$grammar>::FORMULAS,)*].into_iter().flatten();
            all.copied().unique_by(|formula| formula.function).collect()
        }
    };
}

patterns! {
    Disc: flat::Disc,
    Ring: flat::Ring,
    Bar: flat::Bar,
    Blob: flat::Blob,
    Grating: grating::GratingSpec,
    Gabor: grating::GaborSpec,
    Radial: radial::RadialSpec,
    Bessel: bessel::BesselSpec,
    Noise: noise::NoiseSpec,
    Image: image::ImageSpec,
    Letter: letter::LetterSpec,
    Spectrogram: spectrogram::SpectrogramSpec,
}
