//! Errors that name the place, the cause and the remedy.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::fmt::{self, Display};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The result of anything that can be refused or can fail.
pub type Result<T> = std::result::Result<T, Error>;

const MOST_SHOWN: usize = 40;

/// A message for the user, and whether their input is at fault.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    /// What the message says. There is at least one.
    faults: Vec<Fault>,
    bad_input: bool,
}

impl Error {
    /// Something that the user gave us is wrong.
    pub fn input(cause: impl Display, remedy: impl Display) -> Self {
        Self {
            bad_input: true,
            ..Self::failure(cause, remedy)
        }
    }

    /// The machine or a device let us down.
    pub fn failure(cause: impl Display, remedy: impl Display) -> Self {
        Self {
            message: format!("error: {cause}\n  help: {remedy}"),
            faults: vec![Fault::new(cause, remedy)],
            bad_input: false,
        }
    }

    /// The process's exit status: 2 for bad input, else 1.
    pub fn exit_status(&self) -> u8 {
        if self.bad_input { 2 } else { 1 }
    }

    pub(crate) fn unreadable(path: &Path, cause: impl Display) -> Self {
        Self::input(
            format!("cannot read {}: {cause}", path.display()),
            "check the name and that you may read it",
        )
    }

    pub(crate) fn unwritable(path: &Path, cause: impl Display) -> Self {
        Self::failure(
            format!("cannot write {}: {cause}", path.display()),
            "check that the folder exists, that you may write to it and that the disk has room",
        )
    }

    /// Each cause and remedy, without the quotations from the source.
    pub(crate) fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// The first cause and remedy, for retelling at another place.
    pub(crate) fn fault(&self) -> Fault {
        self.faults[0].clone()
    }

    /// Every fault of one file, each under its own line of the source.
    pub(crate) fn in_source(
        file: &str,
        text: &str,
        mut placed: Vec<(Range<usize>, Fault)>,
    ) -> Self {
        placed.sort_by_key(|(span, _)| span.start);
        placed.dedup_by(|a, b| a.0 == b.0 && a.1.remedy == b.1.remedy);

        let mut quotations = Vec::new();
        let mut faults = Vec::new();
        for (span, fault) in placed.iter().take(MOST_SHOWN) {
            let start = text.floor_char_boundary(span.start);
            let line = 1 + text[..start].matches('\n').count();
            quotations.push(quotation(file, text, start..span.end, fault));
            faults.push(Fault::new(
                format!("{file}:{line}: {}", fault.cause),
                &fault.remedy,
            ));
        }
        if placed.len() > MOST_SHOWN {
            quotations.push(format!("and {} more", placed.len() - MOST_SHOWN));
        }

        Self {
            message: quotations.join("\n\n"),
            faults,
            bad_input: true,
        }
    }
}

/// A fault under the first line of its span.
fn quotation(file: &str, text: &str, span: Range<usize>, fault: &Fault) -> String {
    let line_end = text[span.start..]
        .find('\n')
        .map_or(text.len(), |at| span.start + at);
    let marked = span.start..text.floor_char_boundary(span.end.clamp(span.start, line_end));
    let snippet = Snippet::source(text)
        .path(file)
        .annotation(AnnotationKind::Primary.span(marked));

    let report = Level::ERROR
        .primary_title(&fault.cause)
        .element(snippet)
        .element(Level::HELP.message(&fault.remedy));
    Renderer::plain().render(&[report])
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A place in a JSON file, as a JSON pointer. The default is the whole file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place(Arc<str>);

impl Place {
    /// A key at the top level.
    pub fn top(key: &str) -> Self {
        Self::default().at(key)
    }

    /// The entry of this object or list.
    pub fn at(&self, key: impl Display) -> Self {
        let key = key.to_string().replace('~', "~0").replace('/', "~1");
        Self([&self.0, "/", &key].concat().into())
    }

    /// The key itself, and not its value.
    pub fn key(&self) -> Self {
        Self([&self.0, "/~key"].concat().into())
    }

    pub fn pointer(&self) -> &str {
        &self.0
    }

    pub fn fault(&self, cause: impl Display, remedy: impl Display) -> Fault {
        Fault::new(cause, remedy).at(self)
    }
}

/// The faults that callers treat in a way of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Other,
    /// It may not arise at another refresh rate.
    RefreshRate,
    /// A factor has no value here.
    OpenFactor,
}

/// A cause, its remedy and, once that is known, its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub cause: String,
    pub remedy: String,
    pub place: Option<Place>,
    pub topic: Topic,
}

impl Fault {
    pub fn new(cause: impl Display, remedy: impl Display) -> Self {
        Self {
            cause: cause.to_string(),
            remedy: remedy.to_string(),
            place: None,
            topic: Topic::Other,
        }
    }

    /// A name that is not among the `known` ones.
    pub fn unknown<S: AsRef<str>>(
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let remedy = match nearest(name, known.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() => format!("define that {kind} first"),
            None => format!("use one of: {}", known.join(", ")),
        };
        Self::new(format!("unknown {kind} `{name}`"), remedy)
    }

    /// Places it, unless it has a place already.
    pub fn at(mut self, place: &Place) -> Self {
        self.place.get_or_insert_with(|| place.clone());
        self
    }

    pub fn about(self, topic: Topic) -> Self {
        Self { topic, ..self }
    }
}

/// From 0 for unrelated names to 1 for those that differ only in case.
pub fn likeness(a: &str, b: &str) -> f64 {
    if a.len().max(b.len()) >= 100 {
        return 0.0;
    }
    strsim::normalized_damerau_levenshtein(&a.to_lowercase(), &b.to_lowercase())
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known
        .into_iter()
        .filter(|other| likeness(name, other) >= 0.5)
        .max_by(|a, b| likeness(name, a).total_cmp(&likeness(name, b)))
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::input(fault.cause, fault.remedy)
    }
}

/// The faults of one file, each kept once.
#[derive(Clone, Debug, Default)]
pub struct Faults(Vec<Fault>);

impl Faults {
    pub fn push(&mut self, fault: Fault) {
        let is_known = |known: &Fault| known.place == fault.place && known.remedy == fault.remedy;
        if self.0.len() <= 2 * MOST_SHOWN && !self.0.iter().any(is_known) {
            self.0.push(fault);
        }
    }

    /// The value, or nothing once its fault is kept.
    pub fn keep<T>(&mut self, result: std::result::Result<T, Fault>) -> Option<T> {
        result.map_err(|fault| self.push(fault)).ok()
    }

    pub fn append(&mut self, others: Self) {
        for fault in others.0 {
            self.push(fault);
        }
    }
}

impl From<Fault> for Faults {
    fn from(fault: Fault) -> Self {
        Self(vec![fault])
    }
}

impl std::ops::Deref for Faults {
    type Target = [Fault];

    fn deref(&self) -> &[Fault] {
        &self.0
    }
}

/// Text from a file's bytes: UTF-8, or UTF-16 with a byte-order mark.
pub(crate) fn decode(file: &str, bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if !malformed && !text.contains('\0') {
        return Ok(text.into_owned());
    }

    let at = text.find(['\u{fffd}', '\0']).unwrap_or(0);
    let line = 1 + text[..at].matches('\n').count();
    Err(Error::input(
        format!("{file}:{line}: this is not UTF-8 text"),
        "save it with the UTF-8 encoding (in a spreadsheet, as \"CSV UTF-8\")",
    ))
}
