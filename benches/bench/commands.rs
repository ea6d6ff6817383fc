//! Whole commands, at a usual size and at ten times that.

use crate::lab::{Lab, project};
use crate::time;

/// The peak resident memory of a running process, in MB.
pub fn peak_memory(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(
        status
            .split("VmHWM:")
            .nth(1)?
            .split_whitespace()
            .next()?
            .parse::<f64>()
            .ok()?
            / 1024.0,
    )
}

pub fn run() {
    let lab = Lab::new();
    lab.calibrate(200.0, 180.0);
    let command = |name: &str, runs, line: &str| {
        time(name, runs, |run| {
            lab.run(&line.replace('#', &run.to_string()))
        })
    };
    let discs = std::fs::read_to_string(project("protocols/disc-identification.json")).unwrap();
    for trials in [1000, 10_000, 100_000] {
        lab.write(
            &format!("{trials}.json"),
            discs.replace("\"repeats\": 25", &format!("\"repeats\": {}", trials / 4)),
        );
        let mut simulation = lab
            .command(&format!("simulate {trials}.json --data memory"))
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let peak = std::iter::from_fn(|| {
            simulation
                .try_wait()
                .unwrap()
                .is_none()
                .then(|| peak_memory(simulation.id()))
        })
        .flatten()
        .fold(0.0, f64::max);
        println!(
            "{:64}{peak:10.1} MB",
            format!("simulate, {trials} trials: peak memory")
        );
    }
    for trials in [1000, 10_000] {
        command(
            &format!("simulate, {trials} trials"),
            5,
            &format!("simulate {trials}.json --data {trials}-#"),
        );
        for format in ["csv", "spreadsheet", "bids", "psych-ds"] {
            command(
                &format!("export {format}, {trials} trials"),
                3,
                &format!("export {trials}-0 --format {format} --out {format}-{trials}-#"),
            );
        }
        command(
            &format!("replay, {trials} trials"),
            3,
            &format!("replay {trials}-0/sim01_{trials}_001 --trial 900 --out frame.png"),
        );
    }
    for name in [
        "gabor-staircase",
        "disc-detection",
        "spectrogram-partial-1",
        "spectrogram-study",
    ] {
        command(&format!("check {name}"), 5, &format!("check {name}"));
    }
    command("new", 5, "new gabor-staircase new#.json");
    command(
        "render",
        5,
        "render disc-identification --stimulus bb --out frame.png",
    );
    command(
        "preview --out",
        5,
        "preview spectrogram-similarity --out sheet.png",
    );
    for study in ["disc-study", "spectrogram-study"] {
        command(
            &format!("simulate {study}, 3 observers"),
            1,
            &format!("simulate {study} --observers 3 --seed 1 --data {study}#"),
        );
        command(
            &format!("fit {study}, 3 observers, with its report"),
            1,
            &format!("fit {study}0"),
        );
    }
    for sessions in [50, 500] {
        lab.run(&format!(
            "simulate disc-identification --observers {sessions} --seed 1 --data many{sessions}"
        ));
        command(
            &format!("fit, {sessions} sessions, with its report"),
            1,
            &format!("fit many{sessions}"),
        );
    }
    for count in [256, 2560] {
        let rows: String = (0..count)
            .map(|step| f64::from(step) / f64::from(count - 1))
            .map(|level| format!("{level},{:.2}\n", 0.2 + 100.0 * level.powf(2.3)))
            .collect();
        lab.write("table.csv", format!("level,luminance\n{rows}"));
        command(
            &format!("calibrate --from, {count} readings"),
            3,
            &format!("calibrate --from table.csv --out c{count}-#.json --width 53cm --distance 1m"),
        );
    }
}
