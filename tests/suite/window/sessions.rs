//! Sessions, checked against the screen's pixels and the recorded sound.

use super::{adapt, calibrated};
use crate::lab::{gamma, light, number, project};
use crate::rig::{ESCAPE, KEYPAD, Rig, Running, SPACE, pause, until};
use crate::{assert_near, assert_says};
use fechner::fit::statistics::{deviation, mean};
use itertools::Itertools;

const PIXELS_PER_DEGREE: f64 = 113.81;
const NUM_LOCK: u8 = 77;
const ENTER: u8 = 36;

fn contrasts(rig: &Rig, side: u64) -> Vec<f64> {
    rig.screen
        .middle(side)
        .into_iter()
        .map(|pixel| light(pixel, |code| gamma(200.0, code)) / 50.0 - 1.0)
        .collect()
}

/// Waits for discs, and names them by their total light.
fn seen_pattern(rig: &Rig) -> usize {
    until("a pattern", || {
        (mean(&contrasts(rig, 8)) > 0.1).then_some(())
    });
    pause(60);
    let total = contrasts(rig, 70).iter().sum::<f64>()
        / 0.18
        / std::f64::consts::PI
        / PIXELS_PER_DEGREE.powi(2);
    let misses = [(0.25, 0.075), (0.25, 0.07), (0.23, 0.075), (0.23, 0.07)].map(
        |(outer, inner): (f64, f64)| (1.5 * outer * outer - 0.5 * inner * inner - total).abs(),
    );
    let nearest = misses
        .iter()
        .position_min_by(|a, b| a.total_cmp(b))
        .unwrap();
    assert!(misses[nearest] < 1e-4, "{total} is none of the patterns");
    nearest
}

fn await_blank(rig: &Rig) {
    until("a blank", || {
        (mean(&contrasts(rig, 8)).abs() < 0.02).then_some(())
    });
}

#[test]
fn the_record_holds_what_was_seen_pressed_and_heard_even_after_a_kill() {
    let (rig, names) = (calibrated(Rig::start()), ["bb", "bs", "sb", "ss"]);
    adapt(
        &rig,
        "disc-identification",
        &[
            ("\"repeats\": 5", "\"repeats\": 2"),
            ("\"repeats\": 25", "\"repeats\": 1"),
        ],
    );
    let (recorder, program) = (
        rig.record_sound(),
        rig.start_program("run p.json --observer Zoë --seed 9"),
    );
    rig.leave_page();
    let mut sat = Vec::new();
    for trial in 0..6 {
        let seen = seen_pattern(&rig);
        rig.press(NUM_LOCK);
        // The second trial is answered on the top row, and the third wrongly.
        let answer = if trial == 2 { (seen + 1) % 4 } else { seen };
        rig.press(if trial == 1 {
            10 + answer as u8
        } else {
            KEYPAD[answer + 1]
        });
        sat.push([seen, answer]);
        await_blank(&rig);
    }
    let seventh = seen_pattern(&rig);
    assert_says(
        &rig.lab.refusal("resume data/Zoë_p_001"),
        &["another process"],
    );
    drop((program, recorder));
    let rows = rig.rows("Zoë_p_001", 6);
    assert_eq!(
        rows.iter()
            .map(|row| [row["stimulus"].as_str(), &row["response"]])
            .collect_vec(),
        sat.iter()
            .map(|pair| pair.map(|index| names[index]))
            .collect_vec()
    );
    assert!(
        rows.iter()
            .all(|row| row["clock"] == "presentation" && row["asked_frames"] == "34")
    );
    let pitches = sat
        .iter()
        .flat_map(|[seen, _]| [1000.0, [330.0, 440.0, 587.0, 784.0][*seen]])
        .chain([1000.0])
        .collect_vec();
    assert_eq!(rig.tones().len(), pitches.len());
    rig.tones()
        .iter()
        .zip(pitches)
        .for_each(|([_, heard], pitch)| assert_near(heard / pitch, 1.0, 0.12));

    until("the window to go", || {
        (rig.screen.green([960, 540]) < 100).then_some(())
    });
    let mut program = rig.start_program("resume data/Zoë_p_001");
    rig.leave_page();
    assert_eq!(seen_pattern(&rig), seventh);
    rig.press(KEYPAD[1]);
    await_blank(&rig);
    rig.press(ESCAPE);
    until("the pause", || rig.screen.shows_page().then_some(()));
    rig.press(ESCAPE);
    assert_eq!(program.status(), 0);
    let rows = rig.lab.trials("data");
    assert_eq!(
        rows[6..8]
            .iter()
            .map(|row| [&row["trial"], &row["valid"]])
            .collect_vec(),
        [["7", "false"], ["7", "true"]]
    );
    rig.lab.run("simulate p.json --seed 9 --data model");
    assert!(
        rig.lab
            .trials("model")
            .iter()
            .zip(&rows[..7])
            .all(|(model, live)| model["stimulus"] == live["stimulus"])
    );
}

#[test]
fn a_ramps_recorded_contrast_is_that_on_the_screen_at_the_press() {
    let rig = calibrated(Rig::start());
    adapt(&rig, "disc-detection", &[("0.001625", "0.005")]);
    let _program = rig.start_program("run p.json --observer a");
    rig.leave_page();
    // Pixels in the ring, where the pattern is 1.5 times the contrast.
    let on_screen = || {
        let in_ring = |(index, _): &(usize, f64)| {
            (10.0..24.0).contains(&((index % 50) as f64 - 24.5).hypot((index / 50) as f64 - 24.5))
        };
        mean(
            &contrasts(&rig, 50)
                .into_iter()
                .enumerate()
                .filter(in_ring)
                .map(|(_, contrast)| contrast / 1.5)
                .collect_vec(),
        )
    };
    until("the ramp", || (on_screen() > 0.045).then_some(()));
    let seen = [(0.04, -1.0), (0.036, 1.0)].map(|(level, direction)| {
        let before = until("the level", || {
            Some(on_screen()).filter(|contrast| (contrast - level) * direction > 0.0)
        });
        rig.press(SPACE);
        pause(400);
        before
    });
    // One frame is 0.00008; the rest allows for a busy machine between our look and our press.
    rig.rows("a_p_001", 2)
        .iter()
        .zip(seen)
        .for_each(|(row, seen)| assert_near(number(row, "contrast"), seen, 0.0004));
}

/// Finds the frame of a trial that equals a screenshot in every pixel.
fn replayed_frame(
    rig: &Rig,
    session: &str,
    screenshots: &[Vec<[u8; 3]>],
    frames: u32,
) -> Option<u32> {
    (0..frames).find(|frame| {
        rig.lab.run(&format!(
            "replay data/{session} --trial 1 --frame {frame} --out frame.png"
        ));
        screenshots.contains(&rig.lab.picture("frame.png"))
    })
}

/// Stops the program for a moment, so that the screen holds still.
fn screenshot(rig: &Rig, program: &Running) -> Vec<[u8; 3]> {
    program.signal("-STOP");
    pause(200);
    let pixels = rig.screen.pixels([0, 0], 1920 * 1080);
    program.signal("-CONT");
    pixels
}

#[test]
fn replay_equals_the_live_screen_and_a_stall_is_flagged() {
    let rig = calibrated(Rig::start());
    rig.lab.run("rig --photodiode on");
    let program = rig.start_program("run disc-identification --observer a --pilot");
    rig.leave_page();
    seen_pattern(&rig);
    let shot = screenshot(&rig, &program);
    assert_eq!(shot[0], [255; 3]);
    rig.press(KEYPAD[2]);
    let row = &rig.rows("a_disc-identification_001", 1)[0];
    drop(program);
    assert!(
        row["valid"] == "false" && number(row, "dropped_frames") >= 9.0 && row["pilot"] == "true",
        "{row:?}"
    );
    assert!(replayed_frame(&rig, "a_disc-identification_001", &[shot], 34).is_some());
}

fn await_spectrogram(rig: &Rig, at: [u64; 2]) {
    until("a spectrogram", || {
        (deviation(
            &rig.screen
                .pixels(at, 200)
                .iter()
                .map(|pixel| f64::from(pixel[1]))
                .collect_vec(),
        ) > 8.0)
            .then_some(())
    });
}

#[test]
fn a_staged_trial_takes_two_answers_a_stage_and_replays() {
    let rig = calibrated(Rig::start());
    adapt(
        &rig,
        "spectrogram-partial-1",
        &[("\"sheet\": true", "\"sheet\": false")],
    );
    let program = rig.start_program("run p.json --observer a");
    rig.leave_page();
    let mut shots = Vec::new();
    for stage in 0..5 {
        await_spectrogram(&rig, [860, 400 + 78 * stage]);
        if stage < 4 {
            // Below the part that is revealed, there is only the background of 62 cd/m2 and its dither.
            let below = rig.screen.pixels([860, 440 + 78 * stage], 200);
            let luminances = below
                .into_iter()
                .map(|pixel| light(pixel, |code| gamma(200.0, code)))
                .collect_vec();
            assert_near(mean(&luminances), 62.0, 0.1);
            assert!(deviation(&luminances) < 0.5);
        }
        shots.extend((stage == 0).then(|| screenshot(&rig, &program)));
        for key in [2, 5] {
            pause(200);
            rig.press(KEYPAD[key]);
        }
    }
    let rows = rig.rows("a_p_001", 10);
    drop(program);
    let expected = (1..=5)
        .flat_map(|stage| {
            [
                format!("{stage} detect noise"),
                format!("{stage} identify 5"),
            ]
        })
        .collect_vec();
    assert_eq!(
        rows.iter()
            .map(|row| format!("{} {} {}", row["stage"], row["question"], row["response"]))
            .collect_vec(),
        expected
    );
    assert!(replayed_frame(&rig, "a_p_001", &shots, 30).is_some());
}

#[test]
fn a_rating_ignores_a_key_that_was_held_and_the_session_writes_its_report() {
    let rig = calibrated(Rig::start());
    let changes = [
        ("}], \"for\": \"15 s\"", "}], \"for\": \"500 ms\""),
        (
            "\"pairs\": [1, 2, 3, 4, 5, 6, 7, 8]",
            "\"pairs\": [1, 2, 3]",
        ),
        ("\"sheet\": true", "\"sheet\": false"),
    ];
    adapt(&rig, "spectrogram-similarity", &changes);
    let mut program = rig.start_program("run p.json --observer a");
    rig.leave_page();
    for keys in [&[KEYPAD[0]][..], &[114, 114, ENTER], &[KEYPAD[7]]] {
        await_spectrogram(&rig, [500, 540]);
        rig.key_event(KEYPAD[3], true);
        until("the scale", || rig.screen.has_text(977).then_some(()));
        pause(700);
        rig.key_event(KEYPAD[3], false);
        keys.iter().for_each(|&key| rig.press(key));
    }
    assert_eq!(program.status(), 0);
    assert_eq!(
        rig.lab
            .trials("data")
            .iter()
            .map(|row| &row["response"])
            .collect_vec(),
        ["10", "2", "7"]
    );
    assert_says(
        &rig.lab.read("data/a_p_001/report.html"),
        &["INDSCAL", "Timing", "1920 x 1080 pixels at 60 Hz"],
    );
}

#[test]
fn a_gamepad_alone_sits_a_session() {
    let rig = calibrated(Rig::start());
    adapt(
        &rig,
        "demo",
        &[
            ("\"repeats\": 10", "\"repeats\": 1"),
            ("\"sheet\": true", "\"sheet\": false"),
        ],
    );
    // Over and over: the hat to the left, which selects the last choice, then the south button.
    let events = (0..200).flat_map(|round| {
        [
            (0.0, "0003 0010 -1"),
            (0.05, "0003 0010 0"),
            (0.1, "0001 0130 1"),
            (0.15, "0001 0130 0"),
        ]
        .map(|(offset, event)| {
            format!(
                "E: {0:.6} {event}\nE: {0:.6} 0000 0000 0\n",
                0.5 + 0.6 * f64::from(round) + offset
            )
        })
    });
    rig.lab.write(
        "pad.events",
        format!("E: 0.000000 0000 0000 0\n{}", events.collect::<String>()),
    );
    let mut command = rig.lab.program("umockdev-run");
    command
        .arg("-d")
        .arg(project("tests/rig/pad.umockdev"))
        .arg("-i")
        .arg(format!(
            "/dev/input/event9={}",
            project("tests/rig/pad.ioctl").display()
        ));
    command.args([
        "-e",
        "/dev/input/event9=pad.events",
        "--",
        env!("CARGO_BIN_EXE_fechner"),
        "run",
        "p.json",
        "--observer",
        "a",
    ]);
    let _program = Running::start(command);
    let rows = rig.rows("a_p_001", 4);
    until("the report", || {
        rig.lab
            .path("data/a_p_001/report.html")
            .exists()
            .then_some(())
    });
    // A round that straddles a question's start gives the button alone, which is the first choice.
    assert!(
        rows.iter().all(|row| row["key"].starts_with("pad ")
            && ["ss", "bb"].contains(&row["response"].as_str())),
        "{rows:?}"
    );
    assert!(rows.iter().any(|row| row["response"] == "ss"));
}

#[test]
fn a_study_gives_each_observer_their_next_session_even_on_bare_xvfb() {
    let rig = calibrated(Rig::bare());
    assert_says(
        &rig.lab.try_run("run disc-identification --observer a").2,
        &["plays tones"],
    );
    rig.lab.write("p.json", r#"{"format": 1, "background": "50 cd/m2", "stimuli": {}, "trials": {"t": [{"for": "100 ms"}]}, "blocks": [{"name": "b"}]}"#);
    rig.lab.write("s.json", r#"{"format": 1, "study": [{"name": "before", "protocol": "p.json"}, {"name": "after", "protocol": "p.json"}]}"#);
    for _ in 0..2 {
        let mut program = rig.start_program("run s.json --observer a");
        rig.leave_page();
        assert_eq!(program.status(), 0);
    }
    assert_eq!(
        rig.lab
            .trials("data")
            .iter()
            .map(|row| [&row["part"], &row["clock"]])
            .collect_vec(),
        [["before", "unsynchronised"], ["after", "unsynchronised"]]
    );
    assert_says(
        &rig.lab.run("run s.json --observer a"),
        &["a has finished s"],
    );
    assert_says(
        &rig.lab.refusal("run s.json --observer A"),
        &["differs only in case"],
    );
    rig.lab.run("calibrate --from readings.csv --out small.json --width 53cm --distance 1m --resolution 1280x720");
    assert_says(
        &rig.lab.refusal("run p.json --observer a"),
        &["made at 1280 x 720"],
    );
}

#[test]
fn a_disk_that_takes_no_more_pauses_the_session_and_loses_nothing() {
    let rig = calibrated(Rig::start());
    adapt(&rig, "demo", &[("\"sheet\": true", "\"sheet\": false")]);
    // With this signal ignored, a limit on the size of files makes writes fail as a full disk does.
    let mut command = rig.lab.program("sh");
    command.args([
        "-c",
        "trap '' XFSZ; exec \"$0\" run p.json --observer a 2>/dev/null",
        env!("CARGO_BIN_EXE_fechner"),
    ]);
    let program = Running::start(command);
    let limit = |bytes: &str| {
        let mut command = rig.lab.program("prlimit");
        assert!(
            command
                .args([
                    "--pid",
                    &program.0.id().to_string(),
                    &format!("--fsize={bytes}:")
                ])
                .status()
                .unwrap()
                .success()
        );
    };
    let answer = |key: usize| {
        until("the question", || rig.screen.has_text(977).then_some(()));
        rig.press(KEYPAD[key]);
    };
    rig.leave_page();
    until("the question", || rig.screen.has_text(977).then_some(()));
    limit(&(rig.lab.read("data/a_p_001/session.jsonl").len() + 50).to_string());
    answer(3);
    until("the pause", || rig.screen.shows_page().then_some(()));
    assert!(rig.lab.trials("data").is_empty());
    limit("unlimited");
    rig.leave_page();
    answer(2);
    rig.rows("a_p_001", 2);
    assert_eq!(
        rig.lab
            .trials("data")
            .iter()
            .map(|row| &row["response"])
            .collect_vec(),
        ["sb", "bs"]
    );
}

#[test]
fn a_study_begun_with_the_first_release_goes_on_to_its_end() {
    let rig = Rig::start();
    crate::earlier::unpack(&rig.lab);
    let sit = |line: &str| {
        let mut program = rig.start_program(line);
        let status = until("the session's end", || {
            for key in [SPACE, KEYPAD[1]] {
                pause(120);
                rig.press(key);
            }
            program.0.try_wait().unwrap()
        });
        assert!(status.success());
    };

    sit("resume course/AB_course_002");
    let calibration = fechner::record::read::read_header(&rig.lab.path("course/AB_course_001"))
        .unwrap()
        .calibration;
    rig.lab
        .write("old.json", serde_json::to_string(&calibration).unwrap());
    let study = project("tests/data/earlier/course.json");
    sit(&format!(
        "run {} --observer AB --data course --calibration old.json",
        study.display()
    ));

    // Every session shows the contrast that was derived in the first.
    let mut rows = rig.lab.trials("course");
    rows.retain(|row| row["valid"] == "true" && row["block"] == "locate");
    assert_eq!(
        rows.iter()
            .counts_by(|row| &row["session"])
            .into_values()
            .collect_vec(),
        [8; 3]
    );
    assert!(rows.iter().map(|row| &row["contrast"]).all_equal());
}
