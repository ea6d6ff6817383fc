//! Seeded damage to every kind of file. Each must be read or refused, with no panic and no hang.

use crate::lab::{Lab, project};
use crate::{draws, template};
use itertools::Itertools;
use rand::{RngExt, seq::IndexedRandom};
use rayon::prelude::*;

const ODD: [&str; 14] = [
    "0", "-1", "1", "2", "0.5", "1e9", "1e-9", "1e400", "99", "null", "NaN", "", "é", "blank",
];

/// Swaps a word or a number for an odd one or another of the file's, or drops, doubles or cuts lines.
fn mutated(text: &str, seed: u64) -> String {
    let (mut draws, is_word) = (draws(seed), |c: char| {
        c.is_alphanumeric() || ".-_$".contains(c)
    });
    let mut tokens = text
        .chars()
        .chunk_by(|&c| is_word(c))
        .into_iter()
        .map(|(_, run)| run.collect::<String>())
        .collect_vec();
    for _ in 0..draws.random_range(1..3) {
        let numeric = draws.random_bool(0.6);
        let words = tokens
            .iter()
            .positions(|token| {
                token.starts_with(is_word) && token.parse::<f64>().is_ok() == numeric
            })
            .collect_vec();
        let Some((&at, &other)) = words.choose(&mut draws).zip(words.choose(&mut draws)) else {
            continue;
        };
        tokens[at] = if draws.random() {
            tokens[other].clone()
        } else {
            (*ODD.choose(&mut draws).unwrap()).into()
        };
    }
    let joined = tokens.concat();
    let mut lines = joined.split_inclusive('\n').collect_vec();
    let at = draws.random_range(0..lines.len());
    match draws.random_range(0..12) {
        0 => drop(lines.remove(at)),
        1 => lines.insert(at, lines[at]),
        2 => lines.truncate(at),
        _ => {}
    }
    lines.concat()
}

fn rounds(usual: u64) -> u64 {
    usual * std::env::var("FECHNER_MUTATIONS").map_or(1, |times| times.parse().unwrap())
}

/// Whether the command succeeded. A session may also stop by its own rules, or ask for a window.
fn survives(lab: &Lab, line: &str, input: &str) -> bool {
    let output = lab
        .program("timeout")
        .args(["100", env!("CARGO_BIN_EXE_fechner")])
        .args(line.split(' '))
        .output()
        .unwrap();
    let (status, errors) = (
        output.status.code(),
        String::from_utf8_lossy(&output.stderr),
    );
    let stopped = status == Some(1)
        && ["stopped early", "no window"]
            .iter()
            .any(|why| errors.contains(why));
    assert!(
        status == Some(0) || stopped || (status == Some(2) && errors.contains("help:")),
        "{line} gave {status:?}:\n{errors}\n{}",
        &input[..input.floor_char_boundary(5000)]
    );
    status != Some(2)
}

/// A reader that refused everything, or nothing, would survive too. Each outcome comes with its reader's index.
fn assert_some_are_read_and_some_refused(outcomes: Vec<(usize, bool)>) {
    for (reader, own) in outcomes.into_iter().into_group_map() {
        let read = own.iter().filter(|&&was_read| was_read).count() as f64 / own.len() as f64;
        assert!(
            (0.1..0.95).contains(&read),
            "reader {reader} reads a share of {read}"
        );
    }
}

#[test]
fn whatever_passes_check_runs_to_the_end_and_can_be_fitted() {
    let names = fechner::protocol::builtin::templates()
        .filter(|name| !name.ends_with("-study"))
        .collect_vec();
    let passed = (0..rounds(400)).into_par_iter().filter(|&seed| {
        let (lab, name) = (Lab::new(), names[seed as usize % names.len()]);
        let text = mutated(&template(name), seed);
        fechner::protocol::builtin::companions(template(name).as_bytes())
            .iter()
            .for_each(|(name, bytes)| lab.write(name, bytes));
        lab.write("p.json", &text);
        let runnable =
            survives(&lab, "check p.json", &text) && lab.run("check p.json").contains("Block");
        if runnable {
            assert!(
                survives(&lab, "simulate p.json --seed 1", &text)
                    && survives(&lab, "fit data --samples 20", &text),
                "{text}"
            );
        }
        runnable
    });
    assert!(passed.count() > 40);
}

#[test]
fn damaged_tables_and_calibrations_are_read_or_refused() {
    let (source, getty) = (Lab::new(), |name: &str| {
        std::fs::read_to_string(project("examples/getty").join(name)).unwrap()
    });
    source.calibrate(150.0, 180.0);
    let ratings = (0..2)
        .flat_map(|observer| {
            (1..6)
                .array_combinations()
                .map(move |[a, b]| format!("{observer},{a},{b},{}\n", (a * b + observer) % 7))
        })
        .join("");
    let readers = [
        (getty("complete_JK.csv"), "fit file --samples 20"),
        (
            "stimulus,aa,ab,ba,bb\naa,9,1,2,0\nab,1,8,0,3\nba,2,0,7,1\nbb,0,1,1,9\n".into(),
            "fit file --samples 20",
        ),
        (
            getty("space.csv"),
            "fit counts.csv --space file --samples 20",
        ),
        (
            format!("observer,a,b,similarity\n{ratings}"),
            "fit file --samples 20",
        ),
        (
            format!("observer,a,b,dissimilarity\n{ratings}"),
            "fit file --model stress --samples 20",
        ),
        (
            "series,level,k,n\na,1,5,10\na,2,7,10\na,3,9,10\na,4,10,10\n".into(),
            "fit file --samples 20",
        ),
        (
            source.read("readings.csv"),
            "calibrate --from file --out c.json --width 53cm --distance 1m",
        ),
        (
            source.read("display.json")[..400].to_owned(),
            "check demo --calibration file",
        ),
    ];
    let outcomes = (0..rounds(480)).into_par_iter().map(|seed| {
        let (lab, (text, line)) = (Lab::new(), &readers[seed as usize % readers.len()]);
        let rest = if line.contains("--calibration") {
            source.read("display.json").split_off(400)
        } else {
            String::new()
        };
        let text = mutated(text, seed) + &rest;
        lab.write("file", &text);
        lab.write("counts.csv", getty("partial_1_BF.csv"));
        (seed as usize % readers.len(), survives(&lab, line, &text))
    });
    assert_some_are_read_and_some_refused(outcomes.collect());
}

#[test]
fn damaged_journals_are_read_or_refused() {
    let source = Lab::new();
    let journals = [
        "demo",
        "gabor-staircase",
        "detection-in-noise",
        "adjustment",
        "image-similarity",
    ]
    .map(|name| {
        let journal = source.read(&format!(
            "{}/session.jsonl",
            source.run(&format!("simulate {name} --seed 1")).trim()
        ));
        journal.split_inclusive('\n').take(28).join("")
    });
    let outcomes = (0..rounds(200)).into_par_iter().flat_map(|seed| {
        let lab = Lab::new();
        lab.write(
            "s/session.jsonl",
            mutated(&journals[seed as usize % journals.len()], seed),
        );
        let outcome = |line| survives(&lab, line, &format!("seed {seed}"));
        (0..)
            .zip(["export s", "fit s --samples 20", "resume s"].map(outcome))
            .collect_vec()
    });
    assert_some_are_read_and_some_refused(outcomes.collect());
}
