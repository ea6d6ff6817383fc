//! Protocols that once gave a wrong result in silence, each with its right one, and others of their kind.

mod bounds;
mod paradigms;
mod roles;
mod shown;
mod text;
mod time;

use crate::lab::{Lab, gamma, light, project};
use itertools::Itertools;
use serde_json::Value;

/// Of a display that is 53 cm and 1920 pixels wide, from 180 cm.
const PIXELS_PER_DEGREE: f64 = 180.0 * std::f64::consts::PI / 180.0 * 1920.0 / 53.0;
const BACKGROUND: f64 = 50.0;

/// An example as JSON, to be changed.
fn example(name: &str) -> Value {
    let path = project(&format!("tests/data/faults/{name}.json"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// A lab with `protocol` as p.json, and a display of 200 cd/m2.
fn lab_at(distance_cm: f64, protocol: &Value) -> Lab {
    let lab = Lab::new();
    lab.calibrate(200.0, distance_cm);
    lab.write("p.json", format!("{protocol:#}"));
    lab
}

fn lab_with(protocol: &Value) -> Lab {
    lab_at(180.0, protocol)
}

/// The session is then in `data`, and is also called `SESSION`.
fn simulated(protocol: &Value) -> Lab {
    let lab = lab_with(protocol);
    lab.run("simulate p.json --seed 1");
    lab
}

const SESSION: &str = "data/sim01_p_001";

fn refusal(protocol: &Value) -> String {
    let lab = lab_with(protocol);
    let message = lab.refusal("check p.json");
    assert_eq!(lab.refusal("run p.json --observer a"), message);
    assert!(
        message.contains("p.json:") && message.contains("help:"),
        "{message}"
    );
    message
}

/// A frame's departure from the background, in cd/m2.
struct Picture(Vec<f64>);

impl Picture {
    /// From `render` or `replay`.
    fn of(lab: &Lab, command: &str) -> Self {
        lab.run(&format!("{command} --out frame.png"));
        let response = (0..=255).map(|code| gamma(200.0, code)).collect_vec();
        let luminance = |pixel| light(pixel, |code| response[usize::from(code)]) - BACKGROUND;
        Self(
            lab.picture("frame.png")
                .into_iter()
                .map(luminance)
                .collect(),
        )
    }

    fn replayed(lab: &Lab, trial: u32, frame: i64) -> Self {
        Self::of(
            lab,
            &format!("replay {SESSION} --trial {trial} --frame {frame}"),
        )
    }

    /// The pixels that depart by more than so much: right of the centre, above it, and by how much.
    fn marks(&self, least: f64) -> impl Iterator<Item = (f64, f64, f64)> + Clone {
        let marked = self
            .0
            .iter()
            .enumerate()
            .filter(move |(_, value)| value.abs() > least);
        marked.map(|(at, &value)| {
            (
                (at % 1920) as f64 - 959.5,
                539.5 - (at / 1920) as f64,
                value,
            )
        })
    }

    /// The leftmost and rightmost edges of those pixels.
    fn across(&self, least: f64) -> [f64; 2] {
        let (left, right) = self
            .marks(least)
            .map(|(x, ..)| x)
            .minmax()
            .into_option()
            .unwrap();
        [left - 0.5, right + 0.5]
    }

    fn width(&self, least: f64) -> f64 {
        let [left, right] = self.across(least);
        right - left
    }

    /// A box about the centre, row by row.
    fn middle(&self, width: usize, height: usize) -> Vec<f64> {
        let rows = self.0.chunks(1920).skip(540 - height / 2).take(height);
        rows.flat_map(|row| &row[960 - width / 2..][..width])
            .copied()
            .collect()
    }
}

fn of_model(lab: &Lab, model: &str) -> Vec<Value> {
    let mut fits = lab.fits("data --samples 20");
    fits.retain(|fit| fit["model"] == model);
    fits
}
