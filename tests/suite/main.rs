//! All tests, in one binary. Those under `window` each need the machine to themselves.

mod analysis;
mod calibration;
mod designs;
mod docs;
mod earlier;
mod engine;
mod exports;
mod faults;
mod fits;
mod generated;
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
use fechner::protocol::{builtin, check::checked, document::Protocol, plan::Plan, source::Source};
use fechner::record::calibration::Calibration;
use std::sync::Arc;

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
    String::from_utf8(builtin::file(name).unwrap().to_vec()).unwrap()
}

fn protocol(text: &str) -> fechner::Result<Protocol> {
    let files = Box::new(|name: &str| Ok(builtin::file(name).unwrap().to_vec()));
    Protocol::read(Source::parse("test.json", text.as_bytes())?, files, &[])
}

/// A protocol on the nominal display at 60 Hz.
fn plan(text: &str) -> Arc<Plan> {
    let display = Calibration::nominal().display(60.0);
    let plan = protocol(text).and_then(|protocol| checked(&protocol, &display, 0).accept());
    plan.unwrap_or_else(|error| panic!("{error}")).into()
}
