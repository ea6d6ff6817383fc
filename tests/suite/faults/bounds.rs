//! `check` refuses all that would be clipped or cut off, and nothing else.

use super::{Picture, example, lab_with, refusal, simulated};
use crate::{assert_near, assert_says};
use itertools::Itertools;
use serde_json::{Value, json};

/// The luminances that `check` gives for the last stimulus.
fn stated_range(protocol: &Value) -> [f64; 2] {
    let description = lab_with(protocol).run("check p.json");
    let words = description
        .lines()
        .rfind(|line| line.contains("Stimulus"))
        .unwrap()
        .split(' ')
        .collect_vec();
    let [.., low, "to", high, "cd/m2"] = words[..] else {
        panic!("{description}");
    };
    [low, high].map(|end| end.parse().unwrap())
}

/// Two layers of one stimulus, of which the second follows an adjusted `$x`.
fn adjusted(layer: Value, key: &str, [min, max]: [&str; 2], contrast: f64) -> Value {
    let mut moving = layer.clone();
    moving[key] = json!("$x");

    let mut protocol = example("crossing-discs");
    protocol["stimuli"] = json!({"a": {"contrast": contrast, "layers": [layer, moving]}});
    protocol["trials"]["t"][0]["show"] = json!("a");
    protocol["procedures"]["adj"]["min"] = json!(min);
    protocol["procedures"]["adj"]["max"] = json!(max);
    protocol
}

#[test]
fn a_level_is_checked_between_its_ends() {
    let mut crossing = example("crossing-discs");
    assert_says(&refusal(&crossing), &["needs -20 cd/m2"]);
    crossing["procedures"]["adj"]["min"] = json!("1.05 deg");
    simulated(&crossing);

    // At both ends the gratings cancel, and midway they add.
    let grating = json!({"type": "grating", "frequency": "2 c/deg", "radius": "1 deg"});
    assert_says(
        &refusal(&adjusted(
            grating.clone(),
            "phase",
            ["-180 deg", "180 deg"],
            0.6,
        )),
        &["needs -10 cd/m2"],
    );
    // Over these phases the sum peaks at 2 cos(60 deg), which is 1.
    assert_near(
        stated_range(&adjusted(grating, "phase", ["120 deg", "240 deg"], 0.9))[0],
        5.0,
        0.25,
    );
}

#[test]
fn a_turning_layer_is_kept_on_the_screen_at_every_angle() {
    let bar = json!({"type": "bar", "size": ["1200 px", "20 px"], "weight": 0.1});
    assert_says(
        &refusal(&adjusted(
            bar.clone(),
            "orientation",
            ["0 deg", "180 deg"],
            1.0,
        )),
        &["needs a screen of"],
    );
    simulated(&adjusted(bar, "orientation", ["-50 deg", "50 deg"], 1.0));
}

#[test]
fn both_orders_of_a_pair_are_checked() {
    let mut protocol = example("swapped-pair");
    assert_says(&refusal(&protocol), &["unknown factor `$c`"]);

    protocol["values"] = json!({"c": 0.2});
    simulated(&protocol);
    protocol["trials"]["t"][0]["show"][0]["at"][0] = json!("-8 deg");
    assert_says(&refusal(&protocol), &["needs a screen of"]);
}

#[test]
fn layers_that_do_not_touch_do_not_add() {
    assert_eq!(stated_range(&example("two-letters")), [5.0, 50.0]);

    let grid = example("gabor-grid");
    let picture = Picture::of(&lab_with(&grid), "render p.json --stimulus a");
    let peaks = picture.marks(23.0).filter(|&(.., value)| value > 0.0);
    let cells = peaks
        .map(|(x, y, _)| [x, y].map(|place| (place / 170.0).floor() as i32))
        .unique();
    assert_eq!(cells.count(), 16);
    assert_near(stated_range(&grid)[1], 75.0, 0.2);
}

#[test]
fn any_number_of_layers_can_overlap() {
    let disc = |index: u32| json!({"type": "disc", "radius": format!("{} px", 50 + 5 * index), "weight": 0.02});
    let layers = (0..40).map(disc).collect_vec();
    let protocol =
        json!({"format": 1, "background": "50 cd/m2", "stimuli": {"a": {"layers": layers}}});
    assert_eq!(stated_range(&protocol), [50.0, 90.0]);

    let picture = Picture::of(&lab_with(&protocol), "render p.json --stimulus a");
    let expected: f64 = (0..40)
        .map(|index| std::f64::consts::PI * f64::from(50 + 5 * index).powi(2))
        .sum();
    assert_near(
        picture.middle(512, 512).iter().sum::<f64>() / expected,
        1.0,
        1e-3,
    );
}

#[test]
fn check_and_run_agree_on_a_fade_in_a_phase_of_frames() {
    let lab = simulated(&example("fade-in-frames"));
    let (status, _, said) = lab.try_run("run p.json --observer a");
    assert!(status == 1 && said.contains("no window"), "{said}");
}

#[test]
fn an_error_behind_like_points_at_its_layer() {
    let protocol = example("error-in-like");
    let line = 1 + format!("{protocol:#}")
        .lines()
        .position(|line| line.contains("-1 deg"))
        .unwrap();
    assert_says(
        &refusal(&protocol),
        &[&format!("p.json:{line}:"), "`radius` is 0 or less"],
    );
}

#[test]
fn a_base_that_no_trial_shows_need_not_fit_the_display() {
    let mut protocol = example("named-constant");
    let stimuli = protocol["stimuli"].as_object_mut().unwrap();
    stimuli.shift_insert(
        0,
        "base".into(),
        json!({"layers": [{"type": "disc", "radius": "1 deg", "weight": 5}]}),
    );
    stimuli["g"] = json!({"like": "base", "contrast": "$c"});

    let lab = simulated(&protocol);
    assert_says(
        &lab.refusal("render p.json --stimulus base --out base.png"),
        &["cannot be shown by itself"],
    );
}

#[test]
fn every_bounded_value_is_checked() {
    let mut protocol = example("derived-unit");
    let mut layers = Vec::new();
    for index in 0..12 {
        let largest = if index == 11 { "9 deg" } else { "1 deg" };
        protocol["values"][format!("v{index}")] =
            json!({"threshold": "first", "within": ["0.01 deg", largest]});
        layers.push(json!({"type": "disc", "radius": format!("$v{index}"), "weight": 0.1}));
    }
    protocol["stimuli"]["b"]["layers"] = layers.into();
    assert_says(&refusal(&protocol), &["needs a screen of"]);

    protocol["values"]["v11"]["within"][1] = json!("1 deg");
    simulated(&protocol);
}

#[test]
fn a_stimulus_that_could_not_be_seen_is_refused() {
    let with_layer = |layer: Value| {
        let mut protocol = example("named-constant");
        protocol["stimuli"]["g"]["layers"][0] = layer;
        protocol
    };
    let unseen = [
        (
            json!({"type": "blob", "sigma": "1 deg", "pulse": "2 ms"}),
            "between the frames",
        ),
        (
            json!({"type": "radial", "cycles": 100, "radius": "30 px"}),
            "too fine",
        ),
        (
            json!({"type": "noise", "spectrum": "pink", "size": ["8 px", "8 px"], "element": "9 px"}),
            "is blank",
        ),
        (
            json!({"type": "grating", "frequency": "1 c/deg", "drift": "30 Hz"}),
            "no direction",
        ),
    ];
    for (layer, cause) in unseen {
        assert_says(&refusal(&with_layer(layer)), &[cause]);
    }

    let mut dotted = with_layer(json!({"type": "disc", "radius": "0.2 deg"}));
    dotted["fixation"] = json!({"radius": "0.18 deg", "luminance": "10 cd/m2"});
    assert_says(&refusal(&dotted), &["fixation dot would cover"]);
    dotted["fixation"]["radius"] = json!("0.05 deg");
    simulated(&dotted);
}
