//! All tests, in one binary. Those under `window` each need the machine to themselves.

mod analysis;
mod calibration;
mod designs;
mod docs;
mod earlier;
mod engine;
mod exports;
mod fits;
#[cfg(target_os = "linux")]
mod instruments;
mod lab;
mod mistakes;
mod mutations;
mod pixels;
mod resuming;
#[cfg(target_os = "linux")]
mod rig;
mod simulation;
mod structure;
mod tables;
#[cfg(target_os = "linux")]
mod window;

use fechner::base::random::{Generator, Purpose, generator};

fn draws(seed: u64) -> Generator {
    generator(seed, Purpose::Start, [99, 0])
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    phrases
        .iter()
        .for_each(|phrase| assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}"));
}

fn numbers(list: &serde_json::Value) -> Vec<f64> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|value| value.as_f64().unwrap())
        .collect()
}

fn template(name: &str) -> String {
    String::from_utf8(fechner::protocol::builtin::file(name).unwrap().to_vec()).unwrap()
}

/// A protocol on the nominal display at 60 Hz.
fn plan(text: &str) -> std::sync::Arc<fechner::protocol::Plan> {
    use fechner::protocol::{Plan, Protocol, Rig, Source, builtin};
    let files = Box::new(|name: &str| Ok(builtin::file(name).unwrap().to_vec()));
    let protocol = Protocol::read(
        Source::parse("test.json", text.as_bytes()).unwrap(),
        files,
        &[],
    )
    .unwrap();
    Plan::new(
        &protocol.into(),
        Rig::new(&fechner::record::calibration::Calibration::nominal(), 60.0),
        0,
    )
    .unwrap_or_else(|error| panic!("{error}"))
    .into()
}
