//! A stimulus's time runs on unbroken, whatever changes around it.

use super::{Picture, example, refusal, simulated};
use crate::{assert_near, assert_says};
use fechner::fit::statistics::{line, mean};
use serde_json::{Value, json};
use std::f64::consts::TAU;

/// A protocol whose stimulus `s` has a contrast of 0.5.
fn showing(layers: Value, phases: Value) -> Value {
    json!({
        "format": 1, "background": "50 cd/m2",
        "stimuli": {"s": {"contrast": 0.5, "layers": layers}},
        "questions": {"p": {"type": "press"}},
        "trials": {"t": phases},
        "blocks": [{"name": "b"}],
    })
}

/// The contrast at the centre, as a share of the stimulus's own.
fn centre(picture: &Picture) -> f64 {
    mean(&picture.middle(2, 100)) / 25.0
}

#[test]
fn a_ramped_rate_is_shown_as_it_is_recorded() {
    for key in ["drift", "flicker"] {
        let layer =
            json!({"type": "grating", "frequency": "0.2 c/deg", "radius": "2 deg", key: "$rate"});
        let mut protocol = showing(
            json!([layer]),
            json!([{"show": "s", "ramp": {"rate": "-2 /s"}, "ask": "p"}]),
        );
        protocol["procedures"] = json!({"limits": {
            "type": "limits", "vary": "rate", "min": "1 Hz", "max": "12 Hz", "start": "10 Hz", "restart": 1, "measurements": 1,
        }});
        protocol["blocks"][0]["procedure"] = json!("limits");

        let lab = simulated(&protocol);
        for frame in [20, 77, 150] {
            let turns: f64 = (0..frame)
                .map(|earlier| (10.0 - 2.0 * earlier as f64 / 60.0) / 60.0)
                .sum();
            assert_near(
                centre(&Picture::replayed(&lab, 1, frame)),
                (TAU * turns).cos(),
                0.01,
            );
        }
    }
}

fn at_rate(rate: &str, frames: u32) -> Value {
    json!({"show": {"stimulus": "s", "with": {"rate": rate}}, "for": format!("{frames} frames")})
}

#[test]
fn a_change_of_speed_makes_no_jump() {
    let layer =
        json!({"type": "grating", "frequency": "0.2 c/deg", "radius": "2 deg", "drift": "$rate"});
    let mut phases = json!([
        at_rate("2 Hz", 20),
        at_rate("3 Hz", 20),
        at_rate("0 Hz", 20)
    ]);
    phases[0]["onset"] = json!(true);

    let lab = simulated(&showing(json!([layer]), phases));
    for (frame, sixtieths) in [(19, 38.0), (20, 40.0), (25, 55.0), (50, 100.0)] {
        let expected: f64 = TAU * sixtieths / 60.0;
        assert_near(
            centre(&Picture::replayed(&lab, 1, frame)),
            expected.cos(),
            0.01,
        );
    }
}

#[test]
fn layers_that_have_drifted_apart_are_not_taken_to_cancel() {
    let grating = |drift: &str, weight: Value| json!({"type": "grating", "frequency": "1 c/deg", "radius": "2 deg", "drift": drift, "weight": weight});
    let layers = json!([grating("$rate", json!("$w")), grating("0 Hz", json!(-1.5))]);
    let mut phases = json!([at_rate("1 Hz", 30), at_rate("0 Hz", 30)]);
    phases[0]["show"]["with"]["w"] = json!(0.1);
    phases[0]["onset"] = json!(true);
    phases[1]["show"]["with"]["w"] = json!(1.5);
    assert_says(&refusal(&showing(layers, phases)), &["needs -25 cd/m2"]);
}

#[test]
fn a_newcomer_of_the_same_name_does_not_take_over() {
    let mut protocol = example("noise-over-two-phases");
    protocol["stimuli"]["n"]["layers"][0]
        .as_object_mut()
        .unwrap()
        .remove("refresh");
    protocol["trials"]["t"][1]["show"] = json!([{"stimulus": "n", "at": ["3 deg", "0 deg"]}, "n"]);

    let lab = simulated(&protocol);
    let [before, after] = [0, 12].map(|frame| Picture::replayed(&lab, 1, frame).middle(200, 200));
    assert!(line(&before, &after).r > 0.99);
}
