//! Reading users' files, and writing ours without harming theirs.

use crate::base::diagnostic::{Error, Result};
use itertools::Itertools;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::SystemTime;

const LARGEST_BYTES: u64 = 256 << 20;
const LONGEST_SLUG: usize = 48;

/// The time in RFC 3339, to the millisecond.
pub fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

/// `None` if the time cannot be read, or is yet to come.
pub fn seconds_since(time: &str) -> Option<f64> {
    let then = humantime::parse_rfc3339(time).ok()?;
    let elapsed = then.elapsed().ok()?;
    Some(elapsed.as_secs_f64())
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::unreadable(path, error))?;

    if bytes.len() as u64 > LARGEST_BYTES {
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
    write_and_rename(path, bytes).map_err(|error| Error::unwritable(path, error))
}

fn write_and_rename(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Made this way, the draft gets a new file's usual permissions, not a temporary's private ones.
    let make = |name: &Path| File::create_new(name);
    let mut draft = tempfile::Builder::new().make_in(folder_of(path), make)?;

    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

pub fn refuse_existing(path: &Path) -> Result<()> {
    if path.exists() {
        return Err(Error::input(
            format!("{} already exists", path.display()),
            "choose another name, or move it away",
        ));
    }
    Ok(())
}

/// Writes a file that must not exist yet.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    refuse_existing(path)?;
    make_folder(folder_of(path))?;

    File::create_new(path)
        .and_then(|mut file| file.write_all(bytes))
        .map_err(|error| Error::unwritable(path, error))
}

/// Writes red, green and blue codes as a PNG image, 10-bit ones in the top of 16 bits. Only an
/// image that Fechner wrote is replaced.
pub fn write_png(path: &Path, size: [u32; 2], codes: &[[u16; 3]], bits: u32) -> Result<()> {
    if !is_our_png(path) {
        refuse_existing(path)?;
    }

    let bytes = encode_png(size, codes.as_flattened(), bits)
        .map_err(|error| Error::unwritable(path, error))?;
    replace(path, &bytes)
}

/// Whether a file starts with the text chunk that [`encode_png`] adds.
fn is_our_png(path: &Path) -> bool {
    const MARK: &[u8] = b"Software\0Fechner";

    let Ok(bytes) = read(path) else {
        return false;
    };
    bytes.windows(MARK.len()).take(200).contains(&MARK)
}

fn encode_png(
    [width, height]: [u32; 2],
    codes: &[u16],
    bits: u32,
) -> std::result::Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk("Software".into(), "Fechner".into())?;

    let samples: Vec<u8> = if bits == 8 {
        encoder.set_depth(png::BitDepth::Eight);
        codes.iter().map(|&code| code as u8).collect()
    } else {
        encoder.set_depth(png::BitDepth::Sixteen);
        let widened = codes.iter().map(|code| code << 6);
        widened.flat_map(u16::to_be_bytes).collect()
    };
    encoder.write_header()?.write_image_data(&samples)?;
    Ok(bytes)
}

/// Letters, digits and hyphens, for a file's name.
pub fn slug(text: &str) -> String {
    let hyphenated = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .join("-");

    if hyphenated.is_empty() {
        return "x".into();
    }
    hyphenated.chars().take(LONGEST_SLUG).collect()
}
