//! Images and spectra, each read and decoded once.

use crate::base::diagnostic::{Fault, Result};
use crate::base::table::Table;
use crate::stimulus::{Image, long_term_spectrum};
use indexmap::IndexMap;
use itertools::Itertools;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Gives a file's bytes by the name that the protocol uses.
pub type Files = Box<dyn Fn(&str) -> Result<Vec<u8>> + Send + Sync>;

type Loaded<T> = std::result::Result<T, Fault>;

type Spectrum = Arc<[f64]>;

pub(super) struct Assets {
    files: Files,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    bytes: IndexMap<String, Arc<[u8]>>,
    images: IndexMap<String, Loaded<Arc<Image>>>,
    /// By file and column.
    spectra: IndexMap<(String, Option<String>), Loaded<Spectrum>>,
}

impl Assets {
    pub fn new(files: Files) -> Self {
        Self {
            files,
            cache: Mutex::default(),
        }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn used(&self) -> IndexMap<String, Arc<[u8]>> {
        self.cache().bytes.clone()
    }

    fn bytes(&self, file: &str) -> Loaded<Arc<[u8]>> {
        if let Some(bytes) = self.cache().bytes.get(file) {
            return Ok(bytes.clone());
        }
        let bytes: Arc<[u8]> = (self.files)(file)
            .map_err(|error| error.into_fault())?
            .into();
        self.cache().bytes.insert(file.into(), bytes.clone());
        Ok(bytes)
    }

    pub fn image(&self, file: &str) -> Loaded<Arc<Image>> {
        if let Some(image) = self.cache().images.get(file) {
            return image.clone();
        }
        let refuse = |cause| {
            Fault::new(
                format!("{file} is not a usable PNG image: {cause}"),
                "save it as PNG again",
            )
        };
        let image = self
            .bytes(file)
            .and_then(|bytes| Image::decode(&bytes).map(Arc::new).map_err(refuse));
        self.cache()
            .images
            .entry(file.into())
            .or_insert(image)
            .clone()
    }

    pub fn spectrum(&self, file: &str, column: Option<&str>) -> Loaded<Arc<[f64]>> {
        let key = (file.to_owned(), column.map(str::to_owned));
        if let Some(spectrum) = self.cache().spectra.get(&key) {
            return spectrum.clone();
        }
        let spectrum = self.bytes(file).and_then(|bytes| {
            let is_sound = file.to_lowercase().ends_with(".wav");
            let energies = if is_sound {
                from_sound(file, &bytes)?
            } else {
                from_table(file, &bytes, column).map_err(|error| error.into_fault())?
            };
            match energies.len() > 1
                && energies
                    .iter()
                    .all(|&energy| energy >= 0.0 && energy.is_finite())
                && energies.iter().any(|&energy| energy > 0.0)
            {
                true => Ok(energies.into()),
                false => Err(Fault::new(
                    format!("the spectrum in {file} is silent, negative or too short"),
                    "give two or more energies of 0 or more; shift decibels so that the floor is 0",
                )),
            }
        });
        self.cache().spectra.entry(key).or_insert(spectrum).clone()
    }
}

fn from_sound(file: &str, bytes: &[u8]) -> Loaded<Vec<f64>> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Fault::new(
            format!("{file} is not a usable WAV file: {cause}"),
            "save it as uncompressed WAV, at least 512 samples long",
        )
    };
    let mut reader = hound::WavReader::new(bytes).map_err(|error| refuse(&error))?;
    let samples: hound::Result<Vec<f64>> = match reader.spec().sample_format {
        hound::SampleFormat::Float => reader.samples::<f32>().map_ok(f64::from).collect(),
        hound::SampleFormat::Int => reader.samples::<i32>().map_ok(f64::from).collect(),
    };
    let mixed = samples
        .map_err(|error| refuse(&error))?
        .chunks(reader.spec().channels.max(1).into())
        .map(|channels| channels.iter().sum())
        .collect_vec();
    long_term_spectrum(&mixed).ok_or_else(|| refuse(&"it is too short"))
}

/// The first column is frequency, which must rise in equal steps.
fn from_table(file: &str, bytes: &[u8], column: Option<&str>) -> Result<Vec<f64>> {
    let table = Table::parse(file, bytes)?;
    let names = table.header.iter().skip(1).join(", ");
    let chosen = match column {
        Some(name) => table.column(name).ok_or_else(|| {
            table.refuse(
                format!("there is no column `{name}`"),
                format!("set `column` to one of: {names}"),
            )
        })?,
        None if table.width() == 2 => 1,
        None => {
            return Err(table.refuse(
                "there are several spectra here",
                format!("set `column` to one of: {names}"),
            ));
        }
    };
    let frequencies: Vec<f64> = table
        .rows
        .iter()
        .map(|row| table.number(row, 0))
        .try_collect()?;
    let step = (frequencies[frequencies.len() - 1] - frequencies[0])
        / (frequencies.len() - 1).max(1) as f64;
    if let Some(at) = frequencies
        .windows(2)
        .position(|pair| step <= 0.0 || (pair[1] - pair[0] - step).abs() > 0.2 * step)
    {
        return Err(table.refuse_row(
            &table.rows[at + 1],
            "the frequencies do not rise in equal steps",
            "put evenly spaced frequencies in the first column, lowest first",
        ));
    }
    table
        .rows
        .iter()
        .map(|row| table.number(row, chosen))
        .collect()
}
