//! Trials as a spreadsheet, a BIDS data set or a Psych-DS data set.

use super::header::Header;
use super::read::JOURNAL;
use super::rows::{Cell, Columns};
use super::session::Session;
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::base::table::to_csv;
use itertools::Itertools;
use rust_xlsxwriter::{Workbook, XlsxError};
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

fn columns(sessions: &[Session]) -> Columns {
    Columns::new(sessions.iter().map(|session| &session.header))
}

fn headings(columns: &Columns) -> Vec<String> {
    columns.described().map(|(name, _)| name).collect()
}

fn column_named(headings: &[String], name: &str) -> usize {
    let place = headings.iter().position(|heading| heading == name);
    place.expect("every table has the fixed columns")
}

pub fn csv(sessions: &[Session], out: impl std::io::Write) -> std::io::Result<()> {
    columns(sessions).write_sessions(sessions, out)
}

fn workbook(sessions: &[Session]) -> std::result::Result<Vec<u8>, XlsxError> {
    let columns = columns(sessions);
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().set_name("trials")?;

    for (column, heading) in (0..).zip(headings(&columns)) {
        sheet.write_string(0, column, heading)?;
    }
    sheet.set_freeze_panes(1, 0)?;

    let rows = sessions
        .iter()
        .flat_map(|session| columns.of_session(session));
    for (row, cells) in (1..).zip(rows) {
        for (column, cell) in (0..).zip(cells) {
            match cell {
                Cell::Empty => continue,
                Cell::Text(text) => sheet.write_string(row, column, text)?,
                Cell::Number(number) => sheet.write_number(row, column, number)?,
                Cell::Flag(flag) => sheet.write_boolean(row, column, flag)?,
            };
        }
    }

    sheet.autofit();
    book.save_to_buffer()
}

pub fn spreadsheet(sessions: &[Session], path: &Path) -> Result<()> {
    let bytes = workbook(sessions).map_err(|error| {
        Error::input(
            format!("{}: {error}", path.display()),
            "export fewer sessions, or use CSV",
        )
    })?;
    files::create(path, &bytes)
}

/// Both standards allow only letters and digits in names.
fn label(text: &str) -> String {
    let label: String = text.chars().filter(char::is_ascii_alphanumeric).collect();
    if label.is_empty() { "x".into() } else { label }
}

/// Labels that would merge, if only by their case, are numbered.
fn claim_label(observer: &str, taken: &mut HashSet<String>) -> String {
    let plain = label(observer);
    let mut claimed = plain.clone();
    let mut copy = 1;
    while !taken.insert(claimed.to_lowercase()) {
        copy += 1;
        claimed = format!("{plain}x{copy}");
    }
    claimed
}

/// One observer's share of one session.
struct Share<'a> {
    session: &'a Session,
    observer: &'a str,
    /// The observer's label in file names.
    subject: String,
    /// Which of the observer's sessions this is, from 1.
    number: usize,
}

fn shares(sessions: &[Session]) -> Vec<Share<'_>> {
    let in_time_order = sessions
        .iter()
        .sorted_by_key(|session| &session.header.sitting.started);
    let mut by_observer: BTreeMap<&str, Vec<&Session>> = BTreeMap::new();
    for session in in_time_order {
        for observer in &session.header.observers {
            by_observer.entry(observer).or_default().push(session);
        }
    }

    let mut taken = HashSet::new();
    let mut shares = Vec::new();
    for (observer, own) in by_observer {
        let subject = claim_label(observer, &mut taken);
        for (number, session) in (1..).zip(own) {
            shares.push(Share {
                session,
                observer,
                subject: subject.clone(),
                number,
            });
        }
    }
    shares
}

impl Share<'_> {
    fn rows<'a>(&'a self, columns: &'a Columns) -> impl Iterator<Item = Vec<Cell>> + 'a {
        let observer = column_named(&headings(columns), "observer");
        let own = Cell::Text(self.observer.into());
        columns
            .of_session(self.session)
            .filter(move |row| row[observer] == own)
    }
}

fn write_json(path: &Path, value: &Value) -> Result<()> {
    files::create(path, format!("{value:#}\n").as_bytes())
}

fn title(sessions: &[Session]) -> String {
    sessions
        .iter()
        .map(|session| &session.header.design.title)
        .unique()
        .join("; ")
}

fn keep_journals(sessions: &[Session], folder: &Path) -> Result<()> {
    for (index, session) in sessions.iter().enumerate() {
        let name = format!("{:03}-{}", index + 1, files::slug(&session.header.name));
        let journal = files::read(&session.folder.join(JOURNAL))?;
        files::create(&folder.join(name).join(JOURNAL), &journal)?;
    }
    Ok(())
}

fn write_bids_description(sessions: &[Session], root: &Path) -> Result<()> {
    let title = title(sessions);
    let description = json!({
        "Name": title,
        "BIDSVersion": "1.10.0",
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "Fechner", "Version": env!("CARGO_PKG_VERSION")}],
    });
    write_json(&root.join("dataset_description.json"), &description)?;

    let readme = format!(
        "{title}\n\nBehavioural data recorded with Fechner. \
         Each row of an events file is one response, and its sidecar describes the columns. \
         The sessions' original records are under sourcedata.\n"
    );
    files::create(&root.join("README"), readme.as_bytes())
}

fn bids_participants(shares: &[Share]) -> String {
    let mut text = String::from("participant_id\n");
    for subject in shares.iter().map(|share| &share.subject).unique() {
        text += &format!("sub-{subject}\n");
    }
    text
}

/// A time in seconds, to the microsecond.
fn in_seconds(time: &Cell, seconds_per_unit: f64) -> Cell {
    match time {
        Cell::Number(time) => Cell::Number((time * seconds_per_unit * 1e6).round() / 1e6),
        _ => Cell::Empty,
    }
}

fn bids_text(cell: &Cell) -> String {
    let text = cell.text().replace(['\t', '\n', '\r'], " ");
    if text.is_empty() { "n/a".into() } else { text }
}

/// The usual columns, after the three times that BIDS names.
fn bids_events(share: &Share, columns: &Columns) -> String {
    let headings = headings(columns);
    let onset_s = column_named(&headings, "onset_s");
    let duration_ms = column_named(&headings, "duration_ms");
    let rt_ms = column_named(&headings, "rt_ms");

    let mut text = format!("onset\tduration\tresponse_time\t{}\n", headings.join("\t"));
    for row in share.rows(columns) {
        // A trial that never reached its stimulus is no event.
        if row[onset_s] == Cell::Empty {
            continue;
        }

        let times = [
            in_seconds(&row[onset_s], 1.0),
            in_seconds(&row[duration_ms], 1e-3),
            in_seconds(&row[rt_ms], 1e-3),
        ];
        text += &times.iter().chain(&row).map(bids_text).join("\t");
        text.push('\n');
    }
    text
}

fn bids_sidecar(header: &Header, columns: &Columns) -> Value {
    let mut sidecar = Map::new();
    for (name, meaning) in columns.described() {
        sidecar.insert(name, json!({"Description": meaning}));
    }

    let geometry = header.calibration.geometry;
    let [width, height] = geometry.resolution.map(f64::from);
    let height_cm = geometry.width_cm * height / width;
    let presentation = json!({
        "SoftwareName": "Fechner",
        "SoftwareVersion": header.sitting.software,
        "ScreenDistance": geometry.distance_cm / 100.0,
        "ScreenSize": [geometry.width_cm / 100.0, height_cm / 100.0],
        "ScreenResolution": geometry.resolution,
        "ScreenRefreshRate": header.sitting.refresh_hz,
    });

    sidecar.insert("TaskName".into(), header.protocol_name.clone().into());
    sidecar.insert("StimulusPresentation".into(), presentation);
    sidecar.into()
}

fn write_bids_share(share: &Share, root: &Path) -> Result<()> {
    let header = &share.session.header;
    let subject = format!("sub-{}", share.subject);
    let session = format!("ses-{:02}", share.number);
    let task = format!("task-{}", label(&header.protocol_name));
    let stem = format!("{subject}_{session}_{task}_events");
    let folder = root.join(subject).join(session).join("beh");

    let columns = Columns::new([header]);
    let events = bids_events(share, &columns);
    let sidecar = bids_sidecar(header, &columns);
    files::create(&folder.join(format!("{stem}.tsv")), events.as_bytes())?;
    write_json(&folder.join(format!("{stem}.json")), &sidecar)
}

pub fn bids(sessions: &[Session], root: &Path) -> Result<()> {
    files::refuse_existing(root)?;
    write_bids_description(sessions, root)?;

    let shares = shares(sessions);
    let participants = bids_participants(&shares);
    files::create(&root.join("participants.tsv"), participants.as_bytes())?;
    for share in &shares {
        write_bids_share(share, root)?;
    }

    keep_journals(sessions, &root.join("sourcedata"))
}

fn psych_ds_description(sessions: &[Session], columns: &Columns) -> Value {
    let mut variables = Vec::new();
    for (name, meaning) in columns.described() {
        variables.push(json!({"@type": "PropertyValue", "name": name, "description": meaning}));
    }

    json!({
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": title(sessions),
        "description": "Behavioural data recorded with Fechner, one row for each response.",
        "variableMeasured": variables,
    })
}

pub fn psych_ds(sessions: &[Session], root: &Path) -> Result<()> {
    files::refuse_existing(root)?;
    let columns = columns(sessions);
    let description = psych_ds_description(sessions, &columns);
    write_json(&root.join("dataset_description.json"), &description)?;

    for share in shares(sessions) {
        let name = format!(
            "subject-{}_session-{}_data.csv",
            share.subject, share.number
        );
        let rows = share
            .rows(&columns)
            .map(|row| row.iter().map(Cell::text).collect());
        let table = to_csv(std::iter::once(headings(&columns)).chain(rows));
        files::create(&root.join("data").join(name), &table)?;
    }

    keep_journals(sessions, &root.join("original"))
}
