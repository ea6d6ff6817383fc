//! Sessions that were cut short or damaged, and sessions from released versions.

use crate::lab::{Lab, project};
use crate::{assert_says, draws};
use fechner::protocol::stored;
use fechner::record::journal::Journal;
use fechner::record::read::read_session;
use fechner::record::session::Session;
use fechner::record::trial::{Status, TrialRecord};
use fechner::rig::drivers::simulated;
use itertools::Itertools;
use rand::RngExt;
use rayon::prelude::*;

const JOURNAL: &str = "data/sim01_demo_001/session.jsonl";

/// What was shown and answered, without the times.
fn course(session: &Session) -> Vec<TrialRecord> {
    let finished = session
        .trials
        .iter()
        .map(|(_, trial)| trial.clone())
        .filter(|trial| trial.status != Status::Interrupted);
    let untimed = |mut trial: TrialRecord| {
        trial
            .responses
            .iter_mut()
            .for_each(|given| given.rt_ms = None);
        TrialRecord {
            onset_s: None,
            duration_ms: None,
            ..trial
        }
    };
    finished.map(untimed).collect()
}

#[test]
fn every_protocol_resumes_from_every_record_and_from_random_bytes() {
    for name in fechner::protocol::builtin::templates().filter(|name| !name.ends_with("-study")) {
        let lab = Lab::new();
        let folder = lab.path(lab.run(&format!("simulate {name} --seed 4")).trim());
        let (uncut, bytes) = (
            course(&read_session(&folder).unwrap()),
            std::fs::read(folder.join("session.jsonl")).unwrap(),
        );
        let (mut cuts, mut draws) = (
            bytes
                .iter()
                .positions(|&byte| byte == b'\n')
                .map(|at| at + 1)
                .collect_vec(),
            draws(1),
        );
        cuts.pop();
        cuts.extend(
            (0..10)
                .map(|_| draws.random_range(cuts[0]..bytes.len()))
                .collect_vec(),
        );
        cuts.par_iter().enumerate().for_each(|(index, &cut)| {
            let copy = lab.path(&index.to_string());
            lab.write(&format!("{index}/session.jsonl"), &bytes[..cut]);
            let (journal, session) = Journal::resume(&copy, stored::open).unwrap();
            simulated::resume(journal, &session, &[]).unwrap();
            let resumed = read_session(&copy).unwrap();
            assert!(
                resumed.is_complete() && resumed.damage.is_empty() && course(&resumed) == uncut,
                "{name}, cut at byte {cut}"
            );
            assert_eq!(
                resumed.trials.len(),
                uncut.len() + usize::from(session.broken)
            );
            std::fs::remove_dir_all(copy).unwrap();
        });
    }
}

fn demo_with_lines(keep: impl Fn(usize, &str) -> Option<String>) -> Lab {
    let lab = Lab::new();
    lab.run("simulate demo --seed 1");
    lab.write(
        JOURNAL,
        lab.read(JOURNAL)
            .lines()
            .enumerate()
            .filter_map(|(index, line)| Some(keep(index + 1, line)? + "\n"))
            .join(""),
    );
    lab
}

#[test]
fn the_broken_trial_is_marked_and_the_table_is_made_whole() {
    let lab = demo_with_lines(|number, line| (number <= 8).then(|| line.into()));
    lab.run("resume data/sim01_demo_001");
    let rows = lab.trials("data");
    assert_eq!(
        rows[3..5]
            .iter()
            .map(|row| [&row["trial"], &row["valid"]])
            .collect_vec(),
        [["4", "false"], ["4", "true"]]
    );
    assert_eq!(
        lab.read("data/sim01_demo_001/trials.csv"),
        lab.run("export data")
    );
    assert_says(
        &lab.refusal("resume data/sim01_demo_001"),
        &["already ended"],
    );
}

#[test]
fn damage_further_in_is_reported_and_the_rest_is_exported() {
    let lab = demo_with_lines(|number, line| {
        (number < 30).then(|| {
            if number == 7 {
                line[..40].into()
            } else {
                line.into()
            }
        })
    });
    let before = lab.read(JOURNAL);
    assert_says(
        &lab.refusal("resume data/sim01_demo_001"),
        &["session.jsonl:7", "damaged", "export"],
    );
    let (status, out, errors) = lab.try_run("export data");
    assert_eq!(
        (status, out.lines().count(), lab.read(JOURNAL)),
        (0, 1 + 13, before)
    );
    assert_says(&errors, &["session.jsonl:7"]);
}

#[test]
fn a_journal_that_the_seed_does_not_give_is_not_resumed() {
    let lab = demo_with_lines(|number, line| {
        (number < 30).then(|| line.replace("\"seed\":1,", "\"seed\":2,"))
    });
    assert_says(
        &lab.refusal("resume data/sim01_demo_001"),
        &["is not the one that the protocol and the seed give"],
    );
}

#[test]
fn two_processes_cannot_write_one_session() {
    let lab = demo_with_lines(|number, line| (number < 10).then(|| line.into()));
    let held = Journal::resume(&lab.path("data/sim01_demo_001"), stored::open).unwrap();
    assert_says(
        &lab.refusal("resume data/sim01_demo_001"),
        &["another process"],
    );
    drop(held);
}

#[test]
fn a_table_that_cannot_be_written_does_not_stop_the_journal() {
    let lab = demo_with_lines(|number, line| (number < 10).then(|| line.into()));
    std::fs::remove_file(lab.path("data/sim01_demo_001/trials.csv")).unwrap();
    std::fs::create_dir(lab.path("data/sim01_demo_001/trials.csv")).unwrap();
    lab.run("resume data/sim01_demo_001");
    assert_eq!(lab.trials("data").len(), 40);
}

/// The stored session pins format 1, and with it the draws of order and noise and the dither.
#[test]
fn a_session_of_format_1_still_opens_resumes_and_replays() {
    let lab = Lab::new();
    lab.write(
        "old/session.jsonl",
        std::fs::read(project("tests/data/format-1.jsonl")).unwrap(),
    );
    assert_eq!(lab.trials("old").len(), 2 * 6);
    lab.run("replay old --trial 2 --frame 3 --out frame.png");
    let [now, then] = [
        "frame.png",
        project("tests/data/format-1.png").to_str().unwrap(),
    ]
    .map(|name| lab.picture(name));
    // Drivers may round a pixel that sits on a threshold differently.
    assert!(
        now.len() == then.len()
            && now
                .iter()
                .zip(&then)
                .filter(|(now, then)| now != then)
                .count()
                < 20
    );
    lab.run("resume old");
    assert_eq!(lab.fits("old --model detection")[0]["observer"], "sim01");
}
