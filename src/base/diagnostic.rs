//! Errors that name the place, the cause and the remedy.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::{fmt, ops::Range, path::Path};

/// The result of anything that can be refused or can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A message for the user, and whether their input is at fault.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    bad_input: bool,
}

impl Error {
    /// Something that the user gave us is wrong.
    pub fn input(cause: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        Self {
            bad_input: true,
            ..Self::failure(cause, remedy)
        }
    }

    /// The machine or a device let us down.
    pub fn failure(cause: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        Self {
            message: format!("error: {cause}\n  help: {remedy}"),
            bad_input: false,
        }
    }

    /// The process's exit status: 2 for bad input, else 1.
    pub fn exit_status(&self) -> u8 {
        1 + u8::from(self.bad_input)
    }

    pub(crate) fn unreadable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::input(
            format!("cannot read {}: {cause}", path.display()),
            "check the name and that you may read it",
        )
    }

    pub(crate) fn unwritable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::failure(
            format!("cannot write {}: {cause}", path.display()),
            "check that the folder exists, that you may write to it and that the disk has room",
        )
    }

    /// The cause and the remedy, for retelling at another place.
    pub(crate) fn into_fault(self) -> Fault {
        let text = self.message.trim_start_matches("error: ");
        let (cause, remedy) = text
            .rsplit_once("\n  help: ")
            .unwrap_or((text, "mend that file"));
        Fault::new(cause, remedy)
    }

    /// Every fault of one file, each under its own line of the source.
    pub(crate) fn in_source(
        file: &str,
        text: &str,
        mut faults: Vec<(Range<usize>, Fault)>,
    ) -> Self {
        const MOST_SHOWN: usize = 40;
        faults.sort_by_key(|(span, _)| span.start);
        faults.dedup_by(|a, b| a.0 == b.0 && a.1.remedy == b.1.remedy);
        let mut shown: Vec<String> = (faults.iter().take(MOST_SHOWN))
            .map(|(span, fault)| {
                let start = text.floor_char_boundary(span.start);
                let line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
                let marked = start..text.floor_char_boundary(span.end.clamp(start, line_end));
                let snippet = Snippet::source(text)
                    .path(file)
                    .annotation(AnnotationKind::Primary.span(marked));
                let title = Level::ERROR.primary_title(&fault.cause);
                Renderer::plain().render(&[title
                    .element(snippet)
                    .element(Level::HELP.message(&fault.remedy))])
            })
            .collect();
        if faults.len() > MOST_SHOWN {
            shown.push(format!("and {} more", faults.len() - MOST_SHOWN));
        }
        Self {
            message: shown.join("\n\n"),
            bad_input: true,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A cause and its remedy. Callers add the place, as a JSON pointer, while it travels up.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub cause: String,
    pub remedy: String,
    pub pointer: String,
}

impl Fault {
    pub fn new(cause: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        Self {
            cause: cause.to_string(),
            remedy: remedy.to_string(),
            pointer: String::new(),
        }
    }

    /// A name that is not among the `known` ones.
    pub fn unknown<S: AsRef<str>>(
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known: Vec<String> = known
            .into_iter()
            .map(|name| name.as_ref().to_owned())
            .collect();
        let likeness = |other: &String| {
            strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase())
        };
        let nearest = known
            .iter()
            .filter(|other| name.len() < 100 && likeness(other) >= 0.5);
        let remedy = match nearest.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() => format!("define that {kind} first"),
            None => format!("use one of: {}", known.join(", ")),
        };
        Self::new(format!("unknown {kind} `{name}`"), remedy)
    }

    /// Places this fault under the given keys, outermost first.
    pub fn under(mut self, keys: &[&dyn fmt::Display]) -> Self {
        let prefix: String = keys
            .iter()
            .map(|key| pointer_step(&key.to_string()))
            .collect();
        // A pointer that starts with `#` is already complete.
        if !self.pointer.starts_with('#') {
            self.pointer.insert_str(0, &prefix);
        }
        self
    }

    /// As [`Self::under`], from the top of the file.
    pub fn at(self, keys: &[&dyn fmt::Display]) -> Self {
        let mut placed = self.under(keys);
        if !placed.pointer.starts_with('#') {
            placed.pointer.insert(0, '#');
        }
        placed
    }
}

pub(crate) fn pointer_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::input(fault.cause, fault.remedy)
    }
}

/// Text from a file's bytes: UTF-8, or UTF-16 with a byte-order mark.
pub(crate) fn decode(file: &str, bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    match text
        .find(['\u{fffd}', '\0'])
        .filter(|_| malformed || text.contains('\0'))
    {
        Some(at) => Err(Error::input(
            format!(
                "{file}:{}: this is not UTF-8 text",
                text[..at].matches('\n').count() + 1
            ),
            "save it with the UTF-8 encoding (in a spreadsheet, as \"CSV UTF-8\")",
        )),
        None => Ok(text.into_owned()),
    }
}
