//! Reading users' files, and writing ours without harming theirs.

use crate::base::diagnostic::{Error, Result};
use std::io::{Read, Write};
use std::path::Path;
use std::time::SystemTime;

const LARGEST_BYTES: u64 = 256 << 20;

pub fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

pub fn seconds_since(time: &str) -> Option<f64> {
    Some(
        humantime::parse_rfc3339(time)
            .ok()?
            .elapsed()
            .ok()?
            .as_secs_f64(),
    )
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST_BYTES + 1).read_to_end(&mut bytes));
    if file.map_err(|error| Error::unreadable(path, error))? as u64 > LARGEST_BYTES {
        return Err(Error::input(
            format!("{} is larger than 256 MB", path.display()),
            "check that it is the right file",
        ));
    }
    Ok(bytes)
}

pub fn make_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).map_err(|error| Error::unwritable(path, error))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Replaces a file whole or not at all.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    make_folder(folder_of(path))?;
    let write = || {
        let make = |name: &Path| std::fs::File::create_new(name);
        let mut draft = tempfile::Builder::new().make_in(folder_of(path), make)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(std::io::Error::from)
    };
    write().map_err(|error| Error::unwritable(path, error))
}

pub fn refuse_existing(path: &Path) -> Result<()> {
    match path.exists() {
        true => Err(Error::input(
            format!("{} already exists", path.display()),
            "choose another name, or move it away",
        )),
        false => Ok(()),
    }
}

/// Writes a file that must not exist yet.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    refuse_existing(path)?;
    make_folder(folder_of(path))?;
    let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(bytes));
    written.map_err(|error| Error::unwritable(path, error))
}

/// Writes red, green and blue codes as a PNG image, 10-bit ones in the top of 16 bits. Only an image
/// that Fechner wrote is replaced.
pub fn write_png(
    path: &Path,
    [width, height]: [u32; 2],
    codes: &[[u16; 3]],
    bits: u32,
) -> Result<()> {
    const MARK: &[u8] = b"Software\0Fechner";
    if !read(path).is_ok_and(|old| old.windows(MARK.len()).take(200).any(|bytes| bytes == MARK)) {
        refuse_existing(path)?;
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let codes = codes.as_flattened().iter();
    let rgb: Vec<u8> = if bits == 8 {
        codes.map(|&code| code as u8).collect()
    } else {
        codes.flat_map(|code| (code << 6).to_be_bytes()).collect()
    };
    encoder.set_depth(if bits == 8 {
        png::BitDepth::Eight
    } else {
        png::BitDepth::Sixteen
    });
    encoder.set_compression(png::Compression::Fast);
    let encoded = encoder.add_text_chunk("Software".into(), "Fechner".into());
    encoded
        .and_then(|()| encoder.write_header()?.write_image_data(&rgb))
        .map_err(|error| Error::unwritable(path, error))?;
    replace(path, &bytes)
}

/// Letters, digits and hyphens, for a file's name.
pub fn slug(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let slug: String = words
        .collect::<Vec<_>>()
        .join("-")
        .chars()
        .take(48)
        .collect();
    if slug.is_empty() { "x".into() } else { slug }
}
