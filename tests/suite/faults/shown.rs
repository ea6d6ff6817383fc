//! What is shown is what was asked for, and what is recorded.

use super::{PIXELS_PER_DEGREE, Picture, SESSION, example, lab_at, lab_with, refusal, simulated};
use crate::lab::{Lab, number, project};
use crate::{assert_near, assert_says};
use fechner::fit::statistics::{line, mean};
use itertools::Itertools;
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

fn only(layer: Value) -> Value {
    json!({"format": 1, "background": "50 cd/m2", "stimuli": {"s": {"layers": [layer]}}})
}

#[test]
fn a_derived_value_keeps_its_size_in_another_unit() {
    let lab = simulated(&example("derived-unit"));
    let fits = lab.fits("data --model psychometric --samples 0");
    let radius = fits[0]["procedure_threshold"].as_f64().unwrap() / 60.0 * PIXELS_PER_DEGREE;

    let last = lab.trials("data").len() as u32;
    let light: f64 = Picture::replayed(&lab, last, 0).middle(40, 40).iter().sum();
    assert_near((light / 10.0 / PI).sqrt(), radius, 0.15);
}

#[test]
fn a_stimulus_that_stays_up_goes_on() {
    let mut protocol = example("noise-over-two-phases");
    let lab = simulated(&protocol);
    let [first, next_phase] =
        [0, 12].map(|frame| Picture::replayed(&lab, 1, frame).middle(200, 200));
    assert_near(line(&first, &next_phase).r, 0.0, 0.08);

    protocol["stimuli"]["n"]["layers"] =
        json!([{"type": "grating", "frequency": "1 c/deg", "radius": "2 deg", "drift": "1 Hz"}]);
    let lab = simulated(&protocol);
    for frame in [11, 12, 20] {
        let expected = 10.0 * (TAU * frame as f64 / 60.0).cos();
        let column = Picture::replayed(&lab, 1, frame).middle(2, 400);
        assert_near(mean(&column[..200]), expected, 0.1);
    }
}

#[test]
fn a_sheet_shows_all_of_its_stimuli() {
    let lab = lab_with(&example("sheet-of-16"));
    lab.run("preview p.json --out sheet.png");

    // Only a Gabor's central bar is this bright, and each is one patch that no other touches.
    let bright = lab
        .picture("sheet.png")
        .into_iter()
        .positions(|[_, green, _]| green > 172);
    let mut patches: Vec<(usize, usize)> = Vec::new();
    for (x, y) in bright.map(|at| (at % 1920, at / 1920)) {
        if patches
            .iter()
            .all(|&(a, b)| a.abs_diff(x) > 80 || b.abs_diff(y) > 80)
        {
            patches.push((x, y));
        }
    }
    assert_eq!(patches.len(), 16);
}

#[test]
fn a_sheet_does_not_shrink_fine_stripes_into_coarse_ones() {
    let grating = |frequency| json!({"contrast": 0.8, "layers": [{"type": "grating", "frequency": frequency, "radius": "4.5 deg"}]});
    let bright_pixels = |frequency| {
        let stimuli = json!({"a": grating(frequency), "b": {"like": "a"}, "c": {"like": "a"}});
        let lab = lab_with(&json!({"format": 1, "background": "50 cd/m2", "stimuli": stimuli}));
        lab.run("preview p.json --out sheet.png");
        lab.picture("sheet.png")
            .iter()
            .filter(|[_, green, _]| *green > 160)
            .count()
    };
    assert!(bright_pixels("2 c/deg") > 100_000);
    assert_eq!(bright_pixels("50 c/deg"), 0);
}

#[test]
fn a_duration_is_recorded_and_estimated_as_it_was_shown() {
    let lab = lab_with(&example("duration-staircase"));
    lab.run("simulate p.json --seed 1 --set threshold=5");
    for row in lab.trials("data") {
        assert_near(number(&row, "level"), number(&row, "duration_ms"), 0.05);
        assert_eq!(row["factor_dur"], format!("{} ms", row["level"]));
    }

    let mut protocol = example("duration-staircase");
    protocol["simulation"] = json!({"threshold": 14});
    let fits = simulated(&protocol).fits("data --samples 0");
    assert!(fits[0]["procedure_threshold"].as_f64().unwrap() >= 16.66);
}

#[test]
fn a_gap_is_held_to_whole_frames_as_a_stimulus_is() {
    let mut protocol = example("short-gap");
    assert_says(&refusal(&protocol), &["8 ms is 0.48 frames", "16.67 ms"]);

    protocol["blocks"][0]["conditions"]["isi"] = json!(["48 ms", "52 ms"]);
    assert_says(
        &refusal(&protocol),
        &["48 ms and at 52 ms", "same number of frames"],
    );

    protocol["blocks"][0]["conditions"]["isi"] = json!(["0 ms", "52 ms"]);
    let shown = simulated(&protocol)
        .trials("data")
        .into_iter()
        .map(|row| row["factor_isi"].clone());
    assert_eq!(shown.unique().count(), 2);
}

#[test]
fn factors_are_recorded_as_they_were_used() {
    let rows = simulated(&example("chained-factor")).trials("data");
    assert!(rows.iter().all(|row| row["factor_c"] == "0.1"));

    let mut adjusted = example("crossing-discs");
    adjusted["procedures"]["adj"]["min"] = json!("1.1 deg");
    let lab = simulated(&adjusted);
    for row in lab.trials("data") {
        assert_eq!(row["factor_x"], format!("{} deg", row["measurement"]));
    }
}

#[test]
fn noise_has_the_size_that_was_asked_for() {
    let mut protocol = example("noise-geometry");
    assert_says(
        &refusal(&protocol),
        &[
            "uneven mix of 1 and 2 px",
            "\"2 px\"",
            "under one frame",
            "16.67 ms",
        ],
    );

    protocol["stimuli"]
        .as_object_mut()
        .unwrap()
        .retain(|name, _| name == "coarse");
    let picture = Picture::of(
        &lab_with(&protocol),
        "render p.json --stimulus coarse --seed 2",
    );
    assert_near(picture.width(2.0), PIXELS_PER_DEGREE, 1.0);
}

#[test]
fn a_far_place_is_a_true_angle_and_its_scale_is_chosen() {
    let mut protocol = example("far-disc");
    protocol["stimuli"]["s"]["at"][0] = json!("20 deg");
    assert_says(
        &lab_at(57.0, &protocol).refusal("check p.json"),
        &["size_scale", "local", "central"],
    );

    let edges_in_degrees = |scale: &str| {
        let mut chosen = protocol.clone();
        chosen["size_scale"] = json!(scale);
        let picture = Picture::of(&lab_at(57.0, &chosen), "render p.json --stimulus s");
        picture
            .across(22.0)
            .map(|pixels| (pixels * 53.0 / 1920.0 / 57.0).atan().to_degrees())
    };
    let [near, far] = edges_in_degrees("local");
    assert_near(near, 19.0, 0.03);
    assert_near(far, 21.0, 0.03);

    let [near, far] = edges_in_degrees("central");
    assert_near((near + far) / 2.0, 20.0, 0.03);
    assert_near(far - near, 2.0 * 20f64.to_radians().cos().powi(2), 0.04);
}

#[test]
fn a_pictures_own_orientation_and_gamma_are_honoured() {
    let lab = lab_with(&only(json!({
        "type": "image", "file": "i.png", "width": "200 px", "meaning": "srgb", "black": "0 cd/m2", "white": "100 cd/m2",
    })));
    let halves = |lab: &Lab| {
        let pixels = Picture::of(lab, "render p.json --stimulus s").middle(200, 100);
        let rows = || pixels.chunks(200);
        [0, 100].map(|start| {
            50.0 + mean(
                &rows()
                    .flat_map(|row| &row[start..][..100])
                    .copied()
                    .collect_vec(),
            )
        })
    };

    lab.write_png("i.png", [2, 1], &[51, 204], |info| {
        info.source_gamma = Some(png::ScaledFloat::new(1.0))
    });
    let [left, right] = halves(&lab);
    assert_near(left, 20.0, 0.01);
    assert_near(right, 80.0, 0.01);

    let profile = moxcms::ColorProfile::new_gray_with_gamma(2.0)
        .encode()
        .unwrap();
    lab.write_png("i.png", [2, 1], &[51, 204], |info| {
        info.icc_profile = Some(profile.clone().into())
    });
    let [left, right] = halves(&lab);
    assert_near(left, 4.0, 0.01);
    assert_near(right, 64.0, 0.01);

    // A big-endian TIFF header, and one entry: the orientation, 3, which is half a turn.
    let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x03\0\0\0\0\0\0";
    lab.write_png("i.png", [2, 1], &[0, 255], |info| {
        info.exif_metadata = Some(exif.into())
    });
    let [left, right] = halves(&lab);
    assert_near(left, 100.0, 0.01);
    assert_near(right, 0.0, 0.01);
}

#[test]
fn sounds_of_any_sampling_rate_share_one_frequency_axis() {
    let spectrogram = |file: &str| {
        json!({"layers": [{
            "type": "spectrogram", "file": project(&format!("tests/data/earlier/{file}")),
            "size": ["256 px", "64 px"], "elements": [256, 32], "depth": 0, "cycles": 1,
            "noise_mean": 128, "noise_sd": 1, "darkness": 0.3, "white": "200 cd/m2", "gamma": 2.2,
        }]})
    };
    let stimuli = json!({"low": spectrogram("tone-16k.wav"), "high": spectrogram("tone-48k.wav")});
    let lab = lab_with(&json!({"format": 1, "background": "50 cd/m2", "stimuli": stimuli}));

    // Both hold one tone of 3 kHz, and the slower reaches 8 kHz.
    for name in ["low", "high"] {
        let pixels = Picture::of(&lab, &format!("render p.json --stimulus {name}")).middle(256, 64);
        let column = |x: &usize| pixels.iter().skip(*x).step_by(256).sum::<f64>();
        let darkest = (0..256)
            .min_by(|a, b| column(a).total_cmp(&column(b)))
            .unwrap();
        assert_near(darkest as f64 + 0.5, 256.0 * 3.0 / 8.0, 1.0);
    }

    let mut narrow = spectrogram("tone-48k.wav")["layers"][0].take();
    narrow["highest"] = json!("2700 Hz");
    assert_says(&refusal(&only(narrow)), &["lies above 2700 Hz"]);
}

#[test]
fn a_stored_session_is_never_checked_again() {
    let lab = simulated(&example("named-constant"));
    let path = format!("{SESSION}/session.jsonl");
    lab.write(&path, lab.read(&path).replace("3 c/deg", "90 c/deg"));
    lab.write("p.json", lab.read("p.json").replace("3 c/deg", "90 c/deg"));

    lab.refusal("check p.json");
    assert_near(
        mean(&Picture::replayed(&lab, 1, -1).middle(16, 2)),
        -25.0,
        0.2,
    );
}
