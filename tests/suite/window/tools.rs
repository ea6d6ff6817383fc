//! `bind`, triggers, `preview` and `doctor`.

use super::{adapt, calibrated};
use crate::assert_says;
use crate::rig::{ESCAPE, KEYPAD, Rig, pause, until};
use itertools::Itertools;
use std::io::Read;

#[test]
fn two_observers_share_a_keyboard_and_triggers_mark_onset_and_answers() {
    let (rig, (mut ours, _theirs, port)) =
        (calibrated(Rig::start()), crate::instruments::terminal());
    adapt(&rig, "demo", &[("\"sheet\": true", "\"sheet\": false")]);
    assert_says(
        &rig.lab.refusal("run p.json --observer a --observer b"),
        &["observer 2", "bind --seat 2"],
    );
    let mut program = rig.start_program("bind --seat 2 --buttons 1,2");
    until("the first request", || {
        rig.screen.shows_page().then_some(())
    });
    for key in [24, 25] {
        pause(200);
        rig.press(key);
    }
    assert_eq!(program.status(), 0);
    rig.lab.run(&format!("rig --trigger-port {port}"));
    until("the window to go", || {
        (!rig.screen.shows_page()).then_some(())
    });
    let _program = rig.start_program("run p.json --observer a --observer b");
    rig.leave_page();
    until("the question", || rig.screen.has_text(977).then_some(()));
    rig.press(25);
    pause(100);
    rig.press(KEYPAD[4]);
    assert_eq!(
        rig.rows("a-b_p_001", 2)
            .iter()
            .map(|row| [&row["observer"], &row["response"]])
            .collect_vec(),
        [["a", "ss"], ["b", "bs"]]
    );
    let mut bytes = [9; 6];
    ours.read_exact(&mut bytes).unwrap();
    assert_eq!(bytes, [1, 0, 2, 0, 2, 0]);
}

#[test]
fn preview_follows_the_file() {
    let rig = calibrated(Rig::start());
    let save = |contrast: &str| {
        rig.lab.write("p.json", format!(r#"{{"format": 1, "background": "50 cd/m2", "stimuli": {{"s": {{"contrast": {contrast}, "layers": [{{"type": "disc", "radius": "1 deg"}}]}}}}}}"#));
    };
    save("1");
    let mut program = rig.start_program("preview p.json");
    // 100 and 25 cd/m2 are codes 186 and 99.
    until("a bright disc", || {
        (rig.screen.green([960, 540]).abs_diff(186) < 2).then_some(())
    });
    save("9");
    until("the error", || rig.screen.shows_page().then_some(()));
    save("-0.5");
    until("a dark disc", || {
        (rig.screen.green([960, 540]).abs_diff(99) < 2).then_some(())
    });
    rig.press(ESCAPE);
    assert_eq!(program.status(), 0);
}

#[test]
fn doctor_tells_a_good_display_from_one_that_does_not_wait() {
    let (status, report, _) = Rig::start().lab.try_run("doctor --wait 100ms");
    assert_says(
        &report,
        &[
            "ok    Synchronised",
            "ok    Output stage",
            "a software renderer",
            "a tone was played",
        ],
    );
    assert_eq!(status, 0);
    let (status, report, _) = Rig::bare().lab.try_run("doctor --wait 100ms");
    assert_says(&report, &["FAIL  Synchronised", "FAIL  Sound", "Remedy"]);
    assert_eq!(status, 1);
}
