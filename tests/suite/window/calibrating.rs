//! The real `calibrate` command, with simulated instruments that read the screen through a hidden curve.

use crate::calibration::{s_shaped, worst_error};
use crate::instruments::{Act, Simulator};
use crate::lab::light;
use crate::rig::{ESCAPE, KEYPAD, Rig, Screen, pause, until};
use crate::{assert_says, draws};
use fechner::base::random::normal;
use fechner::fit::statistics::mean;
use fechner::record::calibration::{Calibration, Source};
use fechner::rig::devices::photometer::Model;
use std::os::unix::fs::PermissionsExt;

const CALIBRATE: &str = "calibrate --out c.json --width 53cm --distance 180cm";

fn luminance(screen: &Screen) -> f64 {
    let response: Vec<f64> = (0..=255)
        .map(|code| s_shaped(f64::from(code) / 255.0))
        .collect();
    mean(
        &screen
            .middle(128)
            .into_iter()
            .map(|pixel| light(pixel, |code| response[usize::from(code)]))
            .collect::<Vec<_>>(),
    )
}

/// Has noise of 0.3%, fails on every 40th request, and is unplugged after `readings`.
fn meter(rig: &Rig, model: Model, gain: f64, readings: u32) -> Simulator {
    let (screen, mut draws, mut requests) = (rig.another_screen(), draws(model as u64), 0);
    Simulator::start(model, move || {
        requests += 1;
        match requests {
            _ if requests > readings => Act::PullCable,
            _ if requests % 40 == 0 => Act::OverRange,
            _ => Act::Read(gain * luminance(&screen) * (1.0 + 0.003 * normal(&mut draws))),
        }
    })
}

fn start(rig: &Rig, line: &str) -> crate::rig::Running {
    until("the last window to go", || {
        (rig.screen.green([5, 5]) < 100).then_some(())
    });
    let program = rig.start_program(line);
    until("the ruler", || {
        (rig.screen.green([5, 5]) > 100 && rig.screen.green([960, 216]) < 20).then_some(())
    });
    pause(100);
    rig.press(crate::rig::SPACE);
    program
}

fn measure(rig: &Rig, command: &str, model: Model, meter: &Simulator) -> i32 {
    let port = if model == Model::Spotread {
        String::new()
    } else {
        format!("--port {}", meter.port)
    };
    start(
        rig,
        &format!(
            "{command} --photometer {} {port} --settle 10ms",
            format!("{model:?}").to_lowercase()
        ),
    )
    .status()
}

fn result(rig: &Rig) -> Calibration {
    serde_json::from_str(&rig.lab.read("c.json")).unwrap()
}

#[test]
fn every_driver_calibrates_to_half_a_percent() {
    let mut rig = Rig::start();
    rig.lab.environment.push((
        "PATH".into(),
        format!(
            "{}:{}",
            rig.lab.path("bin").display(),
            std::env::var("PATH").unwrap()
        ),
    ));
    for model in [
        Model::Ls100,
        Model::Cs100a,
        Model::Pr655,
        Model::Pr670,
        Model::Colorcal,
        Model::Optical,
        Model::Spotread,
    ] {
        let meter = meter(&rig, model, 1.0, 1000);
        let relay = format!(
            "#!/bin/bash\nexec 3<>{}\necho started \"$@\" >&3\ncat <&3 &\nwhile IFS= read -r line && [ \"$line\" != q ]; do echo \"$line\" >&3; done\nkill $!\n",
            meter.port
        );
        rig.lab.write("bin/spotread", relay);
        std::fs::set_permissions(
            rig.lab.path("bin/spotread"),
            std::fs::Permissions::from_mode(0o755),
        )
        .unwrap();
        assert_eq!(measure(&rig, CALIBRATE, model, &meter), 0, "{model:?}");
        let calibration = result(&rig);
        assert!(
            worst_error(&calibration) < 0.005
                && calibration.readings.len() <= 80
                && calibration.proofs[0].r2 > 0.9995,
            "{model:?}"
        );
        std::fs::remove_file(rig.lab.path("c.json")).unwrap();
    }
    assert_says(
        &rig.lab.read("c-report.html"),
        &["Passed", "Residuals", "usable range"],
    );
}

#[test]
fn an_interrupted_pass_goes_on_and_a_changed_display_is_refused() {
    let rig = Rig::start();
    assert_eq!(
        measure(
            &rig,
            CALIBRATE,
            Model::Ls100,
            &meter(&rig, Model::Ls100, 1.0, 70)
        ),
        1
    );
    assert!(!rig.lab.path("c.json").exists());
    assert_eq!(
        measure(
            &rig,
            CALIBRATE,
            Model::Ls100,
            &meter(&rig, Model::Ls100, 1.0, 11 + 10)
        ),
        0
    );
    assert!(worst_error(&result(&rig)) < 0.005);
    assert_eq!(
        measure(
            &rig,
            "verify c.json",
            Model::Optical,
            &meter(&rig, Model::Optical, 1.0, 10)
        ),
        0
    );
    rig.lab.write(
        "moved.json",
        rig.lab.read("c.json").replace("llvmpipe", "another card"),
    );
    assert_says(
        &rig.lab
            .refusal("run demo --observer a --calibration moved.json"),
        &["the adapter was another card"],
    );
    assert_eq!(
        measure(
            &rig,
            "verify c.json",
            Model::Optical,
            &meter(&rig, Model::Optical, 0.9, 10)
        ),
        1
    );
    assert_says(
        &rig.lab.refusal("run demo --observer a"),
        &["failed its latest photometer check"],
    );
}

#[test]
fn ten_bits_are_refused_where_they_do_not_reach_the_panel() {
    let rig = Rig::start();
    let meter = meter(&rig, Model::Optical, 1.0, 1000);
    let mut command = rig.lab.command(&format!(
        "{CALIBRATE} --ten-bit --photometer optical --port {} --settle 10ms",
        meter.port
    ));
    command.stderr(std::fs::File::create(rig.lab.path("said.txt")).unwrap());
    let mut program = crate::rig::Running(command.spawn().unwrap());
    let status = until("the refusal", || {
        rig.press(crate::rig::SPACE);
        pause(200);
        program.0.try_wait().unwrap()
    });
    assert!(
        status.code() == Some(1)
            && !rig.lab.path("c.json").exists()
            && !rig.lab.path("c-readings.csv").exists()
    );
    crate::assert_says(
        &rig.lab.read("said.txt"),
        &["the readings do not show that 10 bits reach the panel"],
    );
}

#[test]
fn typed_readings_can_be_undone_and_a_slip_is_queried() {
    let rig = Rig::start();
    let mut program = start(&rig, &format!("{CALIBRATE} --photometer manual"));
    // Keypad digits, its decimal point, Enter, Backspace and U. The 990 is queried, and mended to 99.
    for character in "181\nu180.5\n990\n<\n".chars() {
        pause(120);
        rig.press(character.to_digit(10).map_or_else(
            || [91, 36, 22, 30][".\n<u".find(character).unwrap()],
            |digit| KEYPAD[digit as usize],
        ));
    }
    pause(300);
    rig.press(ESCAPE);
    assert_eq!(program.status(), 1);
    assert_eq!(
        rig.lab
            .read("c-readings.csv")
            .lines()
            .map(|line| line.split_once(',').unwrap().1)
            .collect::<Vec<_>>(),
        ["luminance", "180.5", "99"]
    );
}

#[test]
fn matching_by_eye_finds_the_gamma_and_serves_only_for_pilots() {
    let rig = Rig::start();
    let mut program = rig.start_program(&format!("{CALIBRATE} --by-eye 100"));
    until("the stripes", || rig.screen.shows_page().then_some(()));
    let brightness = |at| crate::lab::gamma(1.0, rig.screen.green(at));
    for _ in 0..4 {
        pause(200);
        let stripes = (brightness([720, 540]) + brightness([720, 541])) / 2.0;
        let steps = (255.0 * stripes.powf(1.0 / 2.2)).round() as i32
            - i32::from(rig.screen.green([960, 540]));
        (0..steps.abs()).for_each(|_| rig.press(if steps > 0 { 114 } else { 113 }));
        pause(100);
        rig.press(crate::rig::SPACE);
    }
    assert_eq!((program.status(), result(&rig).source), (0, Source::ByEye));
    crate::assert_near(result(&rig).summary.unwrap().gamma, 2.2, 0.03);
    assert_says(
        &rig.lab.refusal("run demo --observer a"),
        &["estimated by eye"],
    );
}
