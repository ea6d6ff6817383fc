//! `cargo bench -- [frames] [fits] [commands] [rig] [coverage]`; docs/performance.md has the results.

mod commands;
mod coverage;
mod fits;
mod frames;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/lab.rs"]
mod lab;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/rig.rs"]
mod rig;
mod timing;

use fechner::fit::statistics::quantile;
use std::time::Instant;

/// Prints the median time of `work`, after one run to warm up.
fn time<T>(name: &str, runs: usize, mut work: impl FnMut(u32) -> T) {
    let one = |run: usize| {
        let started = Instant::now();
        std::hint::black_box(work(run as u32));
        1e3 * started.elapsed().as_secs_f64()
    };
    let times: Vec<f64> = (0..=runs).map(one).collect();
    println!("{name:64}{:10.3} ms", quantile(&times[1..], 0.5));
}

fn main() {
    let asked: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    if asked.first().is_some_and(|first| first == "in-window") {
        return frames::in_window();
    }
    let parts: [(&str, fn()); 5] = [
        ("frames", frames::run),
        ("fits", fits::run),
        ("commands", commands::run),
        ("rig", timing::run),
        ("coverage", coverage::run),
    ];
    for (name, run) in parts
        .into_iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|each| each == name))
    {
        println!("== {name}");
        run();
    }
}
