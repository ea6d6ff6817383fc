//! Trials as a spreadsheet, a BIDS data set or a Psych-DS data set.

use super::JOURNAL;
use super::rows::{Cell, Columns};
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::session::Session;
use itertools::Itertools;
use serde_json::{Map, Value, json};
use std::path::Path;

fn columns(sessions: &[Session]) -> Columns {
    Columns::new(sessions.iter().map(|session| &session.header))
}

pub fn csv(sessions: &[Session], out: impl std::io::Write) -> std::io::Result<()> {
    columns(sessions).write_sessions(sessions, out)
}

pub fn spreadsheet(sessions: &[Session], path: &Path) -> Result<()> {
    let (columns, mut book) = (columns(sessions), rust_xlsxwriter::Workbook::new());
    let heading = columns
        .described()
        .map(|(name, _)| Cell::Text(name))
        .collect();
    let rows = std::iter::once(heading).chain(
        sessions
            .iter()
            .flat_map(|session| columns.of_session(session)),
    );
    let fill = || {
        let sheet = book
            .add_worksheet()
            .set_name("trials")?
            .set_freeze_panes(1, 0)?;
        for (row, cells) in (0..).zip(rows) {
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
    };
    let bytes = { fill }().map_err(|error| {
        Error::input(
            format!("{}: {error}", path.display()),
            "export fewer sessions, or use CSV",
        )
    })?;
    files::create(path, &bytes)
}

fn label(text: &str) -> String {
    let label: String = text.chars().filter(char::is_ascii_alphanumeric).collect();
    if label.is_empty() { "x".into() } else { label }
}

/// One observer's share of one session.
struct Share<'a> {
    session: &'a Session,
    observer: &'a str,
    subject: String,
    number: usize,
}

/// Both standards allow only letters and digits in names, so IDs that would merge are numbered.
fn shares(sessions: &[Session]) -> Vec<Share<'_>> {
    let ordered = sessions
        .iter()
        .sorted_by_key(|session| &session.header.sitting.started);
    let seats = ordered.flat_map(|session| {
        session
            .header
            .observers
            .iter()
            .map(move |observer| (observer, session))
    });
    let (mut taken, mut shares) = (std::collections::HashSet::new(), Vec::new());
    for (observer, own) in seats
        .into_group_map()
        .into_iter()
        .sorted_by_key(|(observer, _)| *observer)
    {
        let mut names = std::iter::once(label(observer))
            .chain((2..).map(|copy| format!("{}x{copy}", label(observer))));
        let subject = names
            .find(|name| taken.insert(name.to_lowercase()))
            .unwrap_or_default();
        shares.extend((1..).zip(own).map(|(number, session)| Share {
            session,
            observer,
            subject: subject.clone(),
            number,
        }));
    }
    shares
}

impl Share<'_> {
    fn rows<'a>(&'a self, columns: &'a Columns) -> impl Iterator<Item = Vec<Cell>> + 'a {
        columns
            .of_session(self.session)
            .filter(|row| matches!(&row[0], Cell::Text(name) if name == self.observer))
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
        files::create(
            &folder.join(name).join(JOURNAL),
            &files::read(&session.folder.join(JOURNAL))?,
        )?;
    }
    Ok(())
}

pub fn bids(sessions: &[Session], root: &Path) -> Result<()> {
    files::refuse_existing(root)?;
    let (shares, version) = (shares(sessions), env!("CARGO_PKG_VERSION"));
    let description = json!({"Name": title(sessions), "BIDSVersion": "1.10.0", "DatasetType": "raw",
        "GeneratedBy": [{"Name": "Fechner", "Version": version}]});
    write_json(&root.join("dataset_description.json"), &description)?;
    let readme = format!(
        "{}\n\nBehavioural data recorded with Fechner. Each row of an events file is one response, and its sidecar \
         describes the columns. The sessions' original records are under sourcedata.\n",
        title(sessions)
    );
    files::create(&root.join("README"), readme.as_bytes())?;
    let subjects = shares
        .iter()
        .map(|share| format!("sub-{}\n", share.subject))
        .unique()
        .join("");
    files::create(
        &root.join("participants.tsv"),
        format!("participant_id\n{subjects}").as_bytes(),
    )?;
    for share in &shares {
        let (header, columns) = (&share.session.header, Columns::new([&share.session.header]));
        let (subject, session) = (
            format!("sub-{}", share.subject),
            format!("ses-{:02}", share.number),
        );
        let stem = format!(
            "{subject}_{session}_task-{}_events",
            label(&header.protocol_name)
        );
        let folder = root.join(subject).join(session).join("beh");
        let names = columns.described().map(|(name, _)| name).collect_vec();
        let mut lines = vec![format!(
            "onset\tduration\tresponse_time\t{}",
            names.join("\t")
        )];
        for row in share.rows(&columns) {
            let seconds = |name: &str, scale: f64| match names
                .iter()
                .position(|known| known == name)
                .map(|at| &row[at])
            {
                Some(Cell::Number(time)) => Cell::Number((time * scale * 1e6).round() / 1e6),
                _ => Cell::Empty,
            };
            let times = [
                seconds("onset_s", 1.0),
                seconds("duration_ms", 1e-3),
                seconds("rt_ms", 1e-3),
            ];
            let cell = |cell: &Cell| {
                Some(cell.text().replace(['\t', '\n', '\r'], " ")).filter(|text| !text.is_empty())
            };
            // A trial that never reached its stimulus is no event.
            if times[0] != Cell::Empty {
                lines.push(
                    times
                        .iter()
                        .chain(&row)
                        .map(|each| cell(each).unwrap_or("n/a".into()))
                        .join("\t"),
                );
            }
        }
        files::create(
            &folder.join(format!("{stem}.tsv")),
            (lines.join("\n") + "\n").as_bytes(),
        )?;
        let mut sidecar: Map<String, Value> = columns
            .described()
            .map(|(name, meaning)| (name, json!({"Description": meaning})))
            .collect();
        let geometry = header.calibration.geometry;
        let height_cm = geometry.width_cm * f64::from(geometry.resolution[1])
            / f64::from(geometry.resolution[0]);
        sidecar.insert("TaskName".into(), header.protocol_name.clone().into());
        sidecar.insert(
            "StimulusPresentation".into(),
            json!({"SoftwareName": "Fechner", "SoftwareVersion": header.sitting.software,
                "ScreenDistance": geometry.distance_cm / 100.0, "ScreenSize": [geometry.width_cm / 100.0, height_cm / 100.0],
                "ScreenResolution": geometry.resolution, "ScreenRefreshRate": header.sitting.refresh_hz}),
        );
        write_json(&folder.join(format!("{stem}.json")), &sidecar.into())?;
    }
    keep_journals(sessions, &root.join("sourcedata"))
}

pub fn psych_ds(sessions: &[Session], root: &Path) -> Result<()> {
    files::refuse_existing(root)?;
    let columns = columns(sessions);
    let variables = columns.described().map(
        |(name, meaning)| json!({"@type": "PropertyValue", "name": name, "description": meaning}),
    );
    let description = json!({"@context": "https://schema.org/", "@type": "Dataset", "name": title(sessions),
        "description": "Behavioural data recorded with Fechner, one row for each response.",
        "variableMeasured": variables.collect_vec()});
    write_json(&root.join("dataset_description.json"), &description)?;
    for share in shares(sessions) {
        let path = root.join("data").join(format!(
            "subject-{}_session-{}_data.csv",
            share.subject, share.number
        ));
        let heading = columns.described().map(|(name, _)| name).collect_vec();
        let rows = share
            .rows(&columns)
            .map(|row| row.iter().map(Cell::text).collect());
        files::create(
            &path,
            &crate::base::table::to_csv(std::iter::once(heading).chain(rows)),
        )?;
    }
    keep_journals(sessions, &root.join("original"))
}
