//! A protocol's pictures, spectra and fonts, each read and decoded once.

use super::picture::Picture;
use super::spectrum::Spectrum;
use super::text::setting::Typesetter;
use crate::base::diagnostic::{Fault, Place};
use indexmap::IndexMap;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Gives a file's bytes by the name that the protocol uses.
pub type Files = Box<dyn Fn(&str) -> crate::Result<Vec<u8>> + Send + Sync>;

/// Something that is decoded once, and so can be compared and hashed by its address.
#[derive(Debug)]
pub struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub fn new(content: T) -> Self {
        Self(Arc::new(content))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

struct Cache<K, V>(Mutex<IndexMap<K, Result<V, Fault>>>);

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn entries(&self) -> MutexGuard<'_, IndexMap<K, Result<V, Fault>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, key: K, load: impl FnOnce() -> Result<V, Fault>) -> Result<V, Fault> {
        self.entries().entry(key).or_insert_with(load).clone()
    }
}

/// A spectrum whose highest frequency the protocol does not state.
#[derive(Clone)]
pub struct OpenSpectrum {
    pub file: String,
    pub place: Place,
    pub top: f64,
    pub is_sound: bool,
}

pub struct Assets {
    files: Files,
    bytes: Cache<String, Arc<[u8]>>,
    /// By file, and whether its metadata count.
    pictures: Cache<(String, bool), Shared<Picture>>,
    /// By file, column and the bits of the highest frequency.
    spectra: Cache<(String, Option<String>, Option<u64>), Shared<Spectrum>>,
    open_spectra: Cache<String, OpenSpectrum>,
    /// By files, and whether they shape text.
    typesetters: Cache<(Vec<String>, bool), Arc<Typesetter>>,
}

impl Assets {
    pub fn new(files: Files) -> Self {
        Self {
            files,
            bytes: Cache::new(),
            pictures: Cache::new(),
            spectra: Cache::new(),
            open_spectra: Cache::new(),
            typesetters: Cache::new(),
        }
    }

    /// The files that have been read, by name.
    pub fn used(&self) -> Vec<(String, Arc<[u8]>)> {
        let entries = self.bytes.entries();
        let read = entries
            .iter()
            .filter_map(|(name, bytes)| Some((name.clone(), bytes.clone().ok()?)));
        read.collect()
    }

    fn bytes(&self, file: &str) -> Result<Arc<[u8]>, Fault> {
        self.bytes.get(file.into(), || {
            (self.files)(file)
                .map(Into::into)
                .map_err(|error| error.fault())
        })
    }

    pub fn picture(&self, file: &str, use_metadata: bool) -> Result<Shared<Picture>, Fault> {
        self.pictures.get((file.into(), use_metadata), || {
            Picture::decode(&self.bytes(file)?, use_metadata)
                .map(Shared::new)
                .map_err(|cause| {
                    Fault::new(
                        format!("{file} is not a usable PNG image: {cause}"),
                        "save it as PNG again, in sRGB",
                    )
                })
        })
    }

    pub fn spectrum(
        &self,
        file: &str,
        column: Option<&str>,
        top: Option<f64>,
    ) -> Result<Shared<Spectrum>, Fault> {
        let key = (file.into(), column.map(Into::into), top.map(f64::to_bits));
        self.spectra.get(key, || {
            Spectrum::read(file, &self.bytes(file)?, column, top).map(Shared::new)
        })
    }

    pub fn note_open_spectrum(&self, open: OpenSpectrum) {
        self.open_spectra
            .entries()
            .insert(open.file.clone(), Ok(open));
    }

    /// Those that have been noted since the last call.
    pub fn take_open_spectra(&self) -> Vec<OpenSpectrum> {
        self.open_spectra
            .entries()
            .drain(..)
            .flat_map(|(_, open)| open)
            .collect()
    }

    /// Sets text in these fonts, and in the built-in one where they lack a character.
    pub fn typesetter(&self, files: &[String], shapes: bool) -> Result<Arc<Typesetter>, Fault> {
        self.typesetters.get((files.into(), shapes), || {
            let mut fonts = Vec::new();
            for file in files {
                fonts.push((file.as_str(), self.bytes(file)?));
            }
            Typesetter::new(&fonts, shapes).map(Arc::new)
        })
    }
}
