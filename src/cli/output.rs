//! Standard output.

use crate::base::diagnostic::{Error, Result};
use std::io::{ErrorKind, Write};

/// A reader that has stopped reading, as `head` does, is no failure.
pub fn written(result: std::io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::unwritable("standard output".as_ref(), error))
        }
        _ => Ok(()),
    }
}

pub fn print(text: impl AsRef<str>) -> Result<()> {
    // One write, so that the line's end cannot trail behind a later message on standard error.
    let line = format!("{}\n", text.as_ref().trim_end());
    written(std::io::stdout().write_all(line.as_bytes()))
}
