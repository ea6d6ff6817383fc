//! Live sessions on the virtual rig, against a clock outside the program. Run it on an idle machine.

use crate::lab::{number, project};
use crate::rig::{KEYPAD, Rig, SPACE, pause, until};
use fechner::fit::statistics::{deviation, mean};
use rand::RngExt;
use std::time::Instant;

const CENTRE: [u64; 2] = [960, 540];

fn protocol(trial: &str, trials: usize) -> String {
    format!(
        r#"{{"format": 1, "background": "50 cd/m2", "disturbed": "keep",
        "stimuli": {{"flash": {{"layers": [{{"type": "disc", "radius": "60 px"}}]}}}},
        "sounds": {{"pip": {{"frequency": "2000 Hz", "duration": "50 ms"}}}},
        "questions": {{"key": {{"type": "choice", "choices": [1, 2]}}}},
        "trials": {{"t": [{trial}]}}, "blocks": [{{"name": "b", "trials": {trials}}}]}}"#
    )
}

fn await_flash(rig: &Rig, lit: bool) -> Instant {
    until("the flash", || {
        ((rig.screen.green(CENTRE) > 160) == lit).then(Instant::now)
    })
}

fn reaction_times(rig: &Rig) {
    rig.lab.write(
        "rt.json",
        protocol(r#"{"for": "200 ms"}, {"show": "flash", "ask": "key"}"#, 100),
    );
    let (mut program, mut draws) = (
        rig.start_program("run rt.json --observer a"),
        fechner::base::random::generator(1, fechner::base::random::Purpose::Start, [0; 2]),
    );
    rig.leave_page();
    let react = |_| {
        let onset = await_flash(rig, true);
        std::thread::sleep(std::time::Duration::from_micros(
            draws.random_range(100_000..200_000),
        ));
        let reaction = 1e3 * onset.elapsed().as_secs_f64();
        rig.press(KEYPAD[1]);
        await_flash(rig, false);
        reaction
    };
    let outside: Vec<f64> = (0..100).map(react).collect();
    program.status();
    let errors: Vec<f64> = rig
        .rows("a_rt_001", 100)
        .iter()
        .zip(outside)
        .map(|(row, outside)| number(row, "rt_ms") - outside)
        .collect();
    println!(
        "reaction-time error over 100 trials: mean {:.2} ms, SD {:.2} ms",
        mean(&errors),
        deviation(&errors)
    );
}

fn tones(rig: &Rig) {
    rig.lab.write(
        "tones.json",
        protocol(&[r#"{"play": "pip", "for": "15 frames"}"#; 61].join(","), 1),
    );
    let (recorder, mut program) = (
        rig.record_sound(),
        rig.start_program("run tones.json --observer a"),
    );
    rig.leave_page();
    pause(17_000);
    program.status();
    drop(recorder);
    let intervals: Vec<f64> = rig
        .tones()
        .windows(2)
        .map(|pair| 1e3 * (pair[1][0] - pair[0][0]))
        .collect();
    println!(
        "{} tone-to-tone intervals of 250 ms: mean {:.2} ms, SD {:.2} ms",
        intervals.len(),
        mean(&intervals),
        deviation(&intervals)
    );
}

fn stalls(rig: &Rig) {
    rig.lab.write(
        "stalls.json",
        protocol(
            r#"{"for": "200 ms"}, {"show": "flash", "for": "400 ms"}"#,
            40,
        ),
    );
    let mut program = rig.start_program("run stalls.json --observer a");
    rig.leave_page();
    for trial in 0..40 {
        await_flash(rig, true);
        if trial % 2 == 1 {
            pause(5 * trial);
            program.signal("-STOP");
            pause(50);
            program.signal("-CONT");
        }
        await_flash(rig, false);
    }
    program.status();
    let flagged = |stalled: usize| {
        rig.rows("a_stalls_001", 40)
            .iter()
            .skip(stalled)
            .step_by(2)
            .filter(|row| row["dropped_frames"] != "0")
            .count()
    };
    println!(
        "trials flagged: {} of 20 with a 50 ms stall, {} of 20 without",
        flagged(1),
        flagged(0)
    );
}

fn drops(
    rig: &Rig,
    name: &str,
    template: &str,
    changes: &[(&str, &str)],
    seconds: u64,
    key: Option<u8>,
) {
    let text = std::fs::read_to_string(project(&format!("protocols/{template}.json"))).unwrap();
    rig.lab.write(
        &format!("{name}.json"),
        changes
            .iter()
            .fold(text, |text, (old, new)| text.replace(old, new)),
    );
    let program = rig.start_program(&format!("run {name}.json --observer a"));
    rig.leave_page();
    for _ in 0..seconds * 2 {
        pause(490);
        key.into_iter().for_each(|key| rig.press(key));
    }
    let memory = crate::commands::peak_memory(program.0.id()).unwrap_or(f64::NAN);
    rig.press(SPACE);
    pause(300);
    rig.press(SPACE);
    let rows = rig.rows(&format!("a_{name}_001"), 1);
    let dropped: f64 = rows
        .iter()
        .filter(|row| row["stage"] == "1")
        .map(|row| number(row, "dropped_frames"))
        .sum();
    println!(
        "{name}: {dropped} frames dropped in {} trials over {seconds} s; peak memory {memory:.0} MB",
        rows[rows.len() - 1]["trial"]
    );
}

fn kills(rig: &Rig) {
    rig.lab.write(
        "kills.json",
        protocol(
            r#"{"for": "100 ms"}, {"show": "flash", "for": "100 ms"}"#,
            1000,
        ),
    );
    let (mut seen, mut lost) = (0, 0);
    for kill in 0..50 {
        let program = rig.start_program(if kill == 0 {
            "run kills.json --observer a"
        } else {
            "resume data/a_kills_001"
        });
        rig.leave_page();
        let (started, mut flashes, mut lit) = (Instant::now(), 0usize, false);
        while started.elapsed().as_millis() < 400 + kill * 37 % 500 {
            let now = rig.screen.green(CENTRE) > 160;
            flashes += usize::from(now && !std::mem::replace(&mut lit, now));
            lit = now;
            pause(2);
        }
        drop(program);
        // A trial is known to be finished once the next one has flashed.
        let saved = rig
            .lab
            .trials("data/a_kills_001")
            .iter()
            .filter(|row| row["valid"] == "true")
            .count();
        lost += (seen + flashes.saturating_sub(1)).saturating_sub(saved);
        seen = saved;
    }
    println!("50 kills at varied moments: {lost} of {seen} finished trials lost");
}

pub fn run() {
    let rig = Rig::start();
    rig.lab.calibrate(200.0, 180.0);
    rig.lab.write(
        "stand-in-spectra.csv",
        std::fs::read(project("protocols/stand-in-spectra.csv")).unwrap(),
    );
    reaction_times(&rig);
    tones(&rig);
    stalls(&rig);
    let ramp = [
        (
            "\"stimulus\": \"ss\"}",
            "\"stimulus\": \"bessel\", \"f\": \"2.5 c/deg\"}",
        ),
        ("-0.001625", "-0.0005"),
    ];
    drops(&rig, "ramp", "disc-detection", &ramp, 61, None);
    let spectrograms = [
        ("\"sheet\": true", "\"sheet\": false"),
        (", \"confirm\": true", ""),
        ("2.5 s", "500 ms"),
        (
            "\"text\": \"$stimulus\", \"for\": \"2 s\"",
            "\"for\": \"200 ms\"",
        ),
    ];
    drops(
        &rig,
        "spectrograms",
        "spectrogram-identification",
        &spectrograms,
        74,
        Some(KEYPAD[1]),
    );
    kills(&rig);
}
