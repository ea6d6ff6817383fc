//! Text is shaped, stays on the screen, and keeps clear of stimuli.

use super::{PIXELS_PER_DEGREE, Picture, example, lab_with, refusal, simulated};
use crate::lab::Lab;
use crate::{assert_near, assert_says};
use fechner::fit::statistics::line;
use itertools::Itertools;
use serde_json::{Value, json};
use std::f64::consts::TAU;

/// Letters are darker than the background by more than this, and the dither is not.
const INK: f64 = 20.0;

fn word(text: &str) -> Value {
    let layer = json!({"type": "letter", "text": text, "height": "1 deg"});
    json!({"format": 1, "background": "50 cd/m2", "stimuli": {"s": {"contrast": -0.9, "layers": [layer]}}})
}

fn rendered(lab: &Lab) -> Picture {
    Picture::of(lab, "render p.json --stimulus s")
}

/// The widths of the runs of inked columns, from the left.
fn runs(text: &str) -> Vec<usize> {
    let picture = rendered(&lab_with(&word(text)));
    let columns = picture
        .marks(INK)
        .map(|(x, ..)| (x + 960.0) as usize)
        .sorted()
        .dedup()
        .collect_vec();
    columns
        .chunk_by(|a, b| b - a == 1)
        .map(<[_]>::len)
        .collect()
}

#[test]
fn hebrew_runs_from_the_right() {
    // Shin is wide and vav is narrow.
    let [left, right] = runs("שו")[..] else {
        panic!()
    };
    assert!(right > 3 * left, "{left} and {right}");
}

#[test]
fn arabic_letters_join() {
    assert_eq!(runs("سلم").len(), 1);
    assert_eq!(runs("س ل م").len(), 3);
}

#[test]
fn a_character_that_no_font_has_is_refused_wherever_it_stands() {
    let mut protocol = example("missing-glyphs");
    protocol["blocks"][0]["instructions"] = json!("始める");
    protocol["questions"]["lean"]["choices"][1] = json!("right");
    assert_says(
        &refusal(&protocol),
        &["U+3069", "U+6B63", "U+59CB", "\"font\""],
    );
    assert_says(&refusal(&word("あ")), &["U+3042"]);
}

#[test]
fn a_protocols_own_font_is_used_and_stored() {
    let mut protocol = example("named-constant");
    protocol["font"] = json!("mono.ttf");
    protocol["stimuli"]["g"] = word("iiiii")["stimuli"]["s"].take();
    protocol["trials"]["t"][1]["onset"] = json!(true);
    protocol["blocks"][0]["conditions"] = json!({});

    let lab = lab_with(&protocol);
    assert_says(&lab.refusal("check p.json"), &["mono.ttf"]);
    lab.write("mono.ttf", dejavu::sans_mono::regular());
    lab.run("simulate p.json");
    std::fs::remove_file(lab.path("mono.ttf")).unwrap();

    // In that font a capital is 1493 units high, each letter advances 1233, and an i is about 920 wide.
    let expected = (4.0 * 1233.0 + 920.0) / 1493.0 * PIXELS_PER_DEGREE;
    assert_near(Picture::replayed(&lab, 1, 0).width(INK), expected, 4.0);
}

#[test]
fn a_question_keeps_clear_of_a_stimulus_in_its_usual_place() {
    let lab = simulated(&example("covered-by-question"));
    let centre = -3.3f64.to_radians().tan() * PIXELS_PER_DEGREE.to_degrees();
    let sigma = 0.12 * PIXELS_PER_DEGREE;

    let picture = Picture::replayed(&lab, 2, 0);
    assert!(picture.marks(30.0).count() > 1000, "the question is drawn");
    let mut shown = Vec::new();
    let mut asked = Vec::new();
    for (x, y, value) in picture
        .marks(-1.0)
        .filter(|(x, y, _)| x.hypot(y - centre) < 3.0 * sigma)
    {
        let envelope = (-0.5 * (x.hypot(y - centre) / sigma).powi(2)).exp();
        asked.push(25.0 * envelope * (TAU * 4.0 * x / PIXELS_PER_DEGREE).cos());
        shown.push(value);
    }
    assert!(line(&asked, &shown).r > 0.99);
}

#[test]
fn a_question_with_no_room_is_refused() {
    let mut protocol = example("covered-by-question");
    protocol["stimuli"]["g"] = json!({"contrast": 0.5, "layers": [{"type": "grating", "frequency": "1 c/deg", "orientation": "$y"}]});
    assert_says(&refusal(&protocol), &["would cover a stimulus"]);
}

#[test]
fn long_text_stays_on_the_screen() {
    let mut protocol = example("overflowing-text");
    protocol["questions"]["k"]["text"] = json!("W".repeat(150));
    let picture = Picture::replayed(&simulated(&protocol), 1, 0);
    assert!((1000.0..1800.0).contains(&picture.width(INK)));

    protocol["blocks"][0]["instructions"] = json!("Read this. ".repeat(3000));
    assert_says(&refusal(&protocol), &["does not fit"]);
}

#[test]
fn a_reference_in_a_text_gives_its_value() {
    let feedback = |text: &str| {
        let mut protocol = example("named-constant");
        protocol["blocks"][0]["conditions"]["n"] = json!(7);
        protocol["trials"]["t"]
            .as_array_mut()
            .unwrap()
            .push(json!({"text": text, "for": "1 s"}));
        Picture::replayed(&simulated(&protocol), 1, 50)
    };
    let literal = feedback("Trial 7");
    assert!(literal.marks(INK).count() > 500 && literal.0 == feedback("Trial $n").0);
}
