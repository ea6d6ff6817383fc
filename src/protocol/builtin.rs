//! The templates, and the files that they use, built into the program.

use itertools::Itertools;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_bytes!(concat!("../../protocols/", $name)))),*] };
}

const FILES: &[(&str, &[u8])] = files![
    "gabor-staircase.json",
    "contrast-sensitivity.json",
    "orientation-staircase.json",
    "detection-in-noise.json",
    "letter-identification.json",
    "image-similarity.json",
    "constant-stimuli.json",
    "adjustment.json",
    "demo.json",
    "disc-identification.json",
    "disc-detection.json",
    "disc-study.json",
    "spectrogram-similarity.json",
    "spectrogram-identification.json",
    "spectrogram-partial-1.json",
    "spectrogram-partial-2.json",
    "spectrogram-partial-3.json",
    "spectrogram-study.json",
    "stand-in-spectra.csv",
    "images/circle.png",
    "images/oval.png",
    "images/square.png",
    "images/diamond.png",
    "images/star.png",
    "images/cross.png",
];

/// A built-in file by its name; a protocol's `.json` may be left off.
pub fn file(name: &str) -> Option<&'static [u8]> {
    FILES
        .iter()
        .find(|(known, _)| *known == name || known.strip_suffix(".json") == Some(name))
        .map(|(_, bytes)| *bytes)
}

pub fn templates() -> impl Iterator<Item = &'static str> {
    FILES
        .iter()
        .filter_map(|(name, _)| name.strip_suffix(".json"))
}

/// The other built-in files that a template names, directly or through its parts.
pub fn companions(template: &[u8]) -> Vec<(&'static str, &'static [u8])> {
    let text = String::from_utf8_lossy(template);
    let mut found = Vec::new();
    for &(name, bytes) in FILES {
        if text.contains(&format!("\"{name}\"")) {
            found.extend(companions(bytes));
            found.push((name, bytes));
        }
    }
    found.into_iter().unique_by(|(name, _)| *name).collect()
}
