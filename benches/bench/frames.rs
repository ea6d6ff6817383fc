//! Frames at 1920 x 1080: composed, drawn and waited for.

use crate::{rig::Rig, time};
use fechner::protocol::{builtin, check::checked, document::Protocol, plan::Plan, source::Source};
use fechner::record::calibration::Calibration;
use fechner::rig::devices::window::Desktop;
use fechner::rig::drivers::pictures::alone;
use fechner::rig::gpu::{Gpu, Renderer};
use fechner::stimulus::scene::Scene;

/// A plan with one stimulus, `s`, on a display of 100 pixels a degree.
fn plan(top: &str, layers: &str) -> Plan {
    let text = format!(
        r#"{{"format": 1, "background": "50 cd/m2", {top} "stimuli": {{"s": {{"contrast": 0.1, "layers": [{layers}]}}}}}}"#
    );
    let files = Box::new(|name: &str| Ok(builtin::file(name).unwrap().to_vec()));
    let protocol =
        Protocol::read(Source::parse("bench", text.as_bytes()).unwrap(), files, &[]).unwrap();
    let mut calibration = Calibration::nominal();
    calibration.geometry.distance_cm *= 100.0 / calibration.geometry.pixels_per_degree();
    checked(&protocol, &calibration.display(60.0), 0)
        .accept()
        .unwrap()
}

fn scene(plan: &Plan, frame: u32) -> Scene {
    alone(plan, &plan.examples["s"], frame.into(), frame)
}

fn peers_workloads() -> [(&'static str, Plan); 3] {
    let ramp = r#"{"type": "disc", "radius": "200 px", "weight": 1.5}, {"type": "disc", "radius": "100 px", "weight": -0.5},
        {"type": "bessel", "frequency": "1.5625 c/deg", "weight": 0.2}"#;
    [
        ("blank", plan("", "")),
        (
            "ramp: discs and J0 in an 800 px field",
            plan(r#""field": "800 px","#, ramp),
        ),
        (
            "fresh 256 x 128 noise at 1024 x 512 px",
            plan(
                "",
                r#"{"type": "noise", "size": ["1024 px", "512 px"], "element": "4 px"}"#,
            ),
        ),
    ]
}

/// SIZE is a side or a diameter, and HALF and SIGMA follow from it.
const KINDS: [(&str, &str); 11] = [
    ("disc", r#""type": "disc", "radius": HALF"#),
    (
        "ring",
        r#""type": "ring", "radius": HALF, "inner_radius": SIGMA"#,
    ),
    (
        "bar",
        r#""type": "bar", "size": [SIZE, SIGMA], "orientation": "30 deg""#,
    ),
    ("blob", r#""type": "blob", "sigma": SIGMA"#),
    (
        "drifting Gabor",
        r#""type": "gabor", "sigma": SIGMA, "frequency": "2 c/deg", "drift": "2 Hz""#,
    ),
    (
        "square grating",
        r#""type": "grating", "radius": HALF, "frequency": "2 c/deg", "waveform": "square""#,
    ),
    (
        "J0",
        r#""type": "bessel", "radius": HALF, "frequency": "2.5 c/deg""#,
    ),
    (
        "fresh pink noise",
        r#""type": "noise", "size": [SIZE, SIZE], "element": "4 px", "spectrum": "pink""#,
    ),
    (
        "image",
        r#""type": "image", "file": "images/star.png", "width": SIZE, "meaning": "contrast""#,
    ),
    ("letter", r#""type": "letter", "text": "R", "height": HALF"#),
    (
        "fresh spectrogram",
        r#""type": "spectrogram", "file": "stand-in-spectra.csv", "column": "torpedo", "size": [SIZE, HALF], "elements": [256, 128],
        "depth": 1, "cycles": 15, "noise_mean": 128, "noise_sd": 15, "darkness": 20, "white": "250 cd/m2", "gamma": 2.3"#,
    ),
];

pub fn run() {
    let (gpu, calibration) = (Gpu::headless().unwrap(), Calibration::nominal());
    println!("on {}", gpu.adapter.get_info().name);
    let mut renderer = Renderer::offscreen(&gpu, &calibration);
    let sized = KINDS.iter().flat_map(|(name, layer)| {
        [320, 1012].map(|size| {
            let filled = [("SIZE", size), ("HALF", size / 2), ("SIGMA", size / 6)]
                .iter()
                .fold((*layer).to_owned(), |text, (word, pixels)| {
                    text.replace(word, &format!("\"{pixels} px\""))
                });
            (
                format!("{name}, {size} px"),
                plan("", &format!("{{{filled}}}")),
            )
        })
    });
    let all = peers_workloads()
        .map(|(name, plan)| (name.to_owned(), plan))
        .into_iter()
        .chain(sized)
        .map(|(name, plan)| (name, plan, [1920, 1080]));
    for (name, plan, size) in all.chain(
        peers_workloads()
            .map(|(name, plan)| (format!("{name}, at 3840 x 2160"), plan, [3840, 2160])),
    ) {
        let (target, scenes) = (
            renderer.target(size),
            (0..=200)
                .map(|frame| scene(&plan, frame))
                .collect::<Vec<_>>(),
        );
        time(&name, 200, |frame| {
            renderer.draw(&scenes[frame as usize], &target);
            gpu.finish();
        });
    }
    let rig = Rig::bare();
    let launch = |frames: &str| {
        let mut command = rig.lab.program(std::env::current_exe().unwrap());
        command
            .args(["in-window", frames])
            .env("LAUNCHED", fechner::base::files::now());
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    let launches: Vec<f64> = (0..8)
        .map(|_| launch("0").trim().parse().unwrap())
        .collect();
    println!(
        "{:64}{:10.3} ms",
        "launch to first frame, on Xvfb",
        fechner::fit::statistics::quantile(&launches[1..], 0.5)
    );
    launch("200")
        .lines()
        .skip(1)
        .for_each(|line| println!("{line}"));
}

/// Runs in a process of its own, since each can open only one window.
pub fn in_window() {
    let (frames, workloads) = (
        std::env::args().nth(2).unwrap().parse().unwrap(),
        peers_workloads(),
    );
    let shown = Desktop::connect()
        .unwrap()
        .open(None, &Calibration::nominal(), |stage| {
            stage.show(&scene(&workloads[0].1, 0));
            stage.renderer.gpu.finish();
            println!(
                "{}",
                1e3 * fechner::base::files::seconds_since(&std::env::var("LAUNCHED").unwrap())
                    .unwrap()
            );
            for (name, plan) in workloads.iter().filter(|_| frames > 0) {
                let scenes: Vec<_> = (0..=frames as u32)
                    .map(|frame| scene(plan, frame))
                    .collect();
                time(&format!("{name}, with the copy to Xvfb"), frames, |frame| {
                    stage.show(&scenes[frame as usize])
                });
            }
            Ok(())
        });
    shown.unwrap();
}
