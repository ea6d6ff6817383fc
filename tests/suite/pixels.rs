//! What is drawn, against formulas in f64.

use crate::lab::{Lab, gamma, light};
use crate::{assert_near, plan, template};
use fechner::base::light::Light;
use fechner::fit::statistics::{deviation, line, mean};
use fechner::protocol::{plan::Plan, trial::Trial};
use fechner::record::calibration::Calibration;
use fechner::rig::drivers::pictures::alone;
use fechner::rig::gpu::{Gpu, Renderer};
use fechner::session::{composer::Composer, view::View};
use fechner::stimulus::scene::{Layer, Scene};
use fechner::stimulus::text::lettering::Lettering;
use itertools::{Itertools, iproduct};
use std::f64::consts::{PI, TAU};
use std::sync::LazyLock;

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless().unwrap());
/// Of the nominal display: 1920 pixels over 53 cm, at 180 cm.
const PIXELS_PER_DEGREE: f64 = 180.0 * PI / 180.0 * 1920.0 / 53.0;

fn one_stimulus(top: &str, layers: &str) -> String {
    format!(
        r#"{{"format": 1, "background": "50 cd/m2", {top} "stimuli": {{"s": {{"contrast": 0.25, "layers": [{layers}]}}}}}}"#
    )
}

fn only_stimulus(plan: &Plan, seed: u64, frame: u32) -> Scene {
    alone(plan, &plan.examples["s"], seed, frame)
}

fn luminances(scene: &Scene) -> Vec<f64> {
    Renderer::of_luminances(&GPU, &Calibration::nominal())
        .luminances(scene)
        .unwrap()
        .into_iter()
        .map(f64::from)
        .collect()
}

/// The sum of the layers at each pixel, before dithering.
fn pattern(layers: &str, frame: u32) -> Vec<f64> {
    let scene = only_stimulus(&plan(&one_stimulus("", layers)), 1, frame);
    luminances(&scene)
        .iter()
        .map(|luminance| (luminance / 50.0 - 1.0) / 0.25)
        .collect()
}

fn centre_of(pixel: usize) -> [f64; 2] {
    [(pixel % 1920) as f64 - 959.5, 539.5 - (pixel / 1920) as f64]
}

/// The worst miss over the pixels at which `formula` gives a value.
fn worst(drawn: &[f64], formula: impl Fn(f64, f64) -> Option<f64>) -> f64 {
    let misses = drawn.iter().enumerate().filter_map(|(pixel, value)| {
        Some((formula(centre_of(pixel)[0], centre_of(pixel)[1])? - value).abs())
    });
    misses.reduce(f64::max).unwrap()
}

fn middle(values: &[f64], [width, height]: [usize; 2]) -> Vec<f64> {
    iproduct!(
        540 - height / 2..540 + height / 2,
        960 - width / 2..960 + width / 2
    )
    .map(|(y, x)| values[y * 1920 + x])
    .collect()
}

fn rendered(lab: &Lab, arguments: &str, white: f64) -> Vec<f64> {
    lab.run(&format!(
        "render {arguments} --calibration display.json --out frame.png"
    ));
    let response = (0..=255).map(|code| gamma(white, code)).collect_vec();
    lab.picture("frame.png")
        .into_iter()
        .map(|pixel| light(pixel, |code| response[usize::from(code)]))
        .collect()
}

#[test]
fn mean_contrast_is_as_asked_far_below_one_code() {
    let lab = Lab::new();
    lab.calibrate(100.0, 180.0);
    lab.write(
        "p.json",
        one_stimulus("", r#"{"type": "bar", "size": ["400 px", "400 px"]}"#),
    );
    for (contrast, sign) in iproduct!([0.00004, 0.0003, 0.002, 0.005, 0.04, 0.3], [1.0, -1.0]) {
        let frame = rendered(
            &lab,
            &format!("p.json --stimulus s --contrast {}", sign * contrast),
            100.0,
        );
        assert_near(
            mean(&middle(&frame, [400, 400])) / 50.0 - 1.0,
            sign * contrast,
            1e-5,
        );
    }
}

#[test]
fn dither_is_faint_after_a_blur_and_moves_each_frame() {
    let lab = Lab::new();
    lab.calibrate(100.0, 180.0);
    lab.write(
        "p.json",
        one_stimulus("", r#"{"type": "bar", "size": ["400 px", "400 px"]}"#),
    );
    let kernel = (-10..=10)
        .map(|offset| (-f64::from(offset * offset) / 8.0).exp())
        .collect_vec();
    let total = kernel.iter().sum::<f64>().powi(2);
    for contrast in [0.0, 0.002, 0.004, 0.006, 0.008, 0.01] {
        let patch = middle(
            &rendered(
                &lab,
                &format!("p.json --stimulus s --contrast {contrast}"),
                100.0,
            ),
            [200, 200],
        );
        let blurred = iproduct!(0..180, 0..180).map(|(y, x)| {
            iproduct!(0..21, 0..21)
                .map(|(j, i)| kernel[j] * kernel[i] * patch[(y + j) * 200 + x + i])
                .sum::<f64>()
                / total
        });
        let rms = deviation(&blurred.collect_vec()) / 50.0;
        assert!(rms <= 1e-4, "{rms} at contrast {contrast}");
    }
    let [first, second] = [0, 1].map(|frame| {
        middle(
            &rendered(
                &lab,
                &format!("p.json --stimulus blank --frame {frame}"),
                100.0,
            ),
            [200, 200],
        )
    });
    assert!(line(&first, &second).r.abs() < 0.1);
}

#[test]
fn radii_a_fifth_of_a_pixel_apart_differ_by_the_right_light() {
    let (lab, distance) = (Lab::new(), 38.0 * 53.0 / 1920.0 * 180.0 / PI);
    lab.calibrate(100.0, distance);
    // One frame's dither leaves several percent of noise on so few pixels, so this takes the 34 frames of a trial.
    let [big, small] = ["bb", "bs"].map(|name| {
        let frame = |frame| {
            rendered(
                &lab,
                &format!("disc-identification --stimulus {name} --frame {frame}"),
                100.0,
            )
        };
        (0..34)
            .map(|index| middle(&frame(index), [40, 40]).iter().sum::<f64>())
            .sum::<f64>()
            / 34.0
    });
    let exact = 50.0 * 0.18 * -0.5 * PI * 38.0 * 38.0 * (0.075f64.powi(2) - 0.07f64.powi(2));
    assert_near((big - small) / exact, 1.0, 0.05);
}

#[test]
fn bessel_matches_j0_over_the_whole_field() {
    for cycles in [0.5, 2.5, 7.0, 20.0] {
        let drawn = pattern(
            &format!(r#"{{"type": "bessel", "frequency": "{cycles} c/deg", "radius": "2.3 deg"}}"#),
            0,
        );
        let inside = |x: f64, y: f64| {
            Some(x.hypot(y)).filter(|&radius| radius < 2.3 * PIXELS_PER_DEGREE - 0.71)
        };
        assert_near(
            worst(&drawn, |x, y| {
                inside(x, y).map(|radius| libm::j0(TAU * cycles * radius / PIXELS_PER_DEGREE))
            }),
            0.0,
            1e-4,
        );
    }
}

#[test]
fn gratings_gabors_and_blobs_match_their_formulas() {
    let (sin, cos) = 30f64.to_radians().sin_cos();
    let gabor = r#"{"type": "gabor", "frequency": "3 c/deg", "sigma": "40 px", "orientation": "30 deg", "phase": "90 deg", "drift": "4 Hz", "at": ["100.3 px", "-50 px"]}"#;
    let expected = |x: f64, y: f64| {
        let (x, y) = (x - 100.3, y + 50.0);
        Some(
            (TAU * (3.0 * (x * cos - y * sin) / PIXELS_PER_DEGREE + 0.25 - 4.0 * 7.0 / 60.0)).cos()
                * (-(x * x + y * y) / 3200.0).exp(),
        )
    };
    assert_near(worst(&pattern(gabor, 7), expected), 0.0, 1e-4);
    let summed = r#"{"type": "grating", "frequency": "5 c/deg", "flicker": "2 Hz"}, {"type": "blob", "sigma": "20 px", "weight": -0.5, "fade": "200 ms"}"#;
    let (flicker, fade) = (
        (TAU * 2.0 * 4.0 / 60.0).cos(),
        (PI / 2.0 * 4.5 / 12.0).sin().powi(2),
    );
    let expected = |x: f64, y: f64| {
        Some(
            flicker * (TAU * 5.0 * x / PIXELS_PER_DEGREE).cos()
                - 0.5 * fade * (-(x * x + y * y) / 800.0).exp(),
        )
    };
    assert_near(worst(&pattern(summed, 4), expected), 0.0, 1e-4);
}

#[test]
fn a_radial_grating_matches_its_formula_and_its_bounds() {
    for cycles in [1.0, 7.0, 90.0] {
        let layer = format!(
            r#"{{"type": "radial", "cycles": {cycles}, "radius": "400 px", "phase": "45 deg", "orientation": "10 deg", "drift": "2 Hz"}}"#
        );
        let expected = |x: f64, y: f64| {
            let wave = (cycles * (x.atan2(y) - 10f64.to_radians())
                + TAU * (0.125 - 2.0 * 5.0 / 60.0))
                .cos();
            (x.hypot(y) < 399.0).then_some(if x.hypot(y) < cycles / PI { 0.0 } else { wave })
        };
        assert_near(worst(&pattern(&layer, 5), expected), 0.0, 1e-4);
    }

    // The dark spoke of one cycle points down, so only a disc there can take it below black.
    let (lab, windmill) = (
        Lab::new(),
        r#"{"type": "radial", "cycles": 1, "radius": "400 px", "weight": 3}"#,
    );
    for (at, status) in [
        (r#"["0 px", "-200 px"]"#, 2),
        (r#"["-200 px", "0 px"]"#, 0),
        (r#"["0 px", "200 px"]"#, 0),
    ] {
        let disc = format!(r#"{{"type": "disc", "radius": "20 px", "weight": -2, "at": {at}}}"#);
        lab.write("p.json", one_stimulus("", &format!("{windmill}, {disc}")));
        assert_eq!(lab.try_run("check p.json").0, status, "at {at}");
    }
}

/// The share of a pixel between two curves, by summing thin columns.
fn covered(x: f64, y: f64, span: impl Fn(f64) -> [f64; 2]) -> f64 {
    let column = |step: u32| {
        let [low, high] = span(x - 0.5 + (f64::from(step) + 0.5) / 2000.0);
        (high.min(y + 0.5) - low.max(y - 0.5)).max(0.0)
    };
    (0..2000).map(column).sum::<f64>() / 2000.0
}

fn in_disc(x: f64, y: f64, radius: f64) -> f64 {
    if (x.hypot(y) - radius).abs() > 0.8 {
        return f64::from(x.hypot(y) < radius);
    }
    // Columns run across the edge, where their lengths change slowly.
    covered(x.abs().min(y.abs()), x.abs().max(y.abs()), |x| {
        [-1.0, 1.0].map(|side| side * (radius * radius - x * x).max(0.0).sqrt())
    })
}

#[test]
fn edge_pixels_carry_their_covered_area() {
    for radius in [0.4, 1.0, 2.66, 28.4, 300.7] {
        let drawn = pattern(
            &format!(r#"{{"type": "disc", "radius": "{radius} px", "at": ["0.3 px", "-0.2 px"]}}"#),
            0,
        );
        assert_near(
            worst(&drawn, |x, y| Some(in_disc(x - 0.3, y + 0.2, radius))),
            0.0,
            1e-4,
        );
    }
    let ring = pattern(
        r#"{"type": "ring", "radius": "80 px", "inner_radius": "79.6 px"}"#,
        0,
    );
    assert_near(
        worst(&ring, |x, y| {
            Some(in_disc(x, y, 80.0) - in_disc(x, y, 79.6))
        }),
        0.0,
        1e-4,
    );
    let (sin, cos) = 70f64.to_radians().sin_cos();
    let band = |x: f64, y: f64, centre: f64, half: f64| {
        covered(x, y, |x| {
            [half, -half].map(|edge| (x * cos - centre - edge) / sin)
        })
    };
    let bar = pattern(
        r#"{"type": "bar", "size": ["3.3 px", "200 px"], "orientation": "70 deg"}"#,
        0,
    );
    assert_near(
        worst(&bar, |x, y| {
            (x.hypot(y) < 40.0).then(|| band(x, y, 0.0, 1.65))
        }),
        0.0,
        1e-4,
    );
    let (square, period) = (
        pattern(
            r#"{"type": "grating", "waveform": "square", "frequency": "9 c/deg", "orientation": "70 deg"}"#,
            0,
        ),
        PIXELS_PER_DEGREE / 9.0,
    );
    let nearest_stripe = |x: f64, y: f64| ((x * cos - y * sin) / period).round() * period;
    assert_near(
        worst(&square, |x, y| {
            (x.hypot(y) < 40.0).then(|| 2.0 * band(x, y, nearest_stripe(x, y), period / 4.0) - 1.0)
        }),
        0.0,
        1e-4,
    );
}

#[test]
fn the_field_is_dark_outside_and_the_dot_covers_the_stimulus() {
    let top = r#""field": "500 px", "fixation": {"radius": "5 px", "luminance": "20 cd/m2"},"#;
    let plan = plan(&one_stimulus(
        top,
        r#"{"type": "disc", "radius": "100 px"}, {"type": "disc", "radius": "240 px", "weight": -0.4}"#,
    ));
    let expected = |x, y| {
        let stimulus = 50.0 * (1.0 + 0.25 * (in_disc(x, y, 100.0) - 0.4 * in_disc(x, y, 240.0)));
        Some((stimulus + (20.0 - stimulus) * in_disc(x, y, 5.0)) * in_disc(x, y, 250.0))
    };
    assert_near(
        worst(&luminances(&only_stimulus(&plan, 0, 0)), expected),
        0.0,
        5e-3,
    );
}

#[test]
fn noise_has_unit_deviation_and_its_stated_spectrum() {
    let noise = |kind: &str| {
        middle(
            &pattern(
                &format!(r#"{{"type": "noise", "size": ["256 px", "256 px"]{kind}}}"#),
                0,
            ),
            [256, 256],
        )
    };
    // The power along rows, at so many cycles across the patch.
    let power = |values: &[f64], cycles: f64| {
        let part = |row: &[f64], wave: fn(f64) -> f64| {
            (0..)
                .zip(row)
                .map(|(x, value)| value * wave(TAU * cycles * f64::from(x) / 256.0))
                .sum::<f64>()
        };
        values
            .chunks(256)
            .map(|row| part(row, f64::cos).powi(2) + part(row, f64::sin).powi(2))
            .sum::<f64>()
    };
    let (white, pink, band) = (
        noise(""),
        noise(r#", "spectrum": "pink""#),
        noise(r#", "band": ["4 c/deg", "8 c/deg"]"#),
    );
    [&white, &pink, &band]
        .iter()
        .for_each(|values| assert_near(deviation(values), 1.0, 0.015));
    assert_near(power(&white, 8.0) / power(&white, 64.0), 1.0, 0.3);
    // Summed over vertical frequencies, a power of 1/f^2 falls as atan(128/f)/f.
    assert_near(
        power(&pink, 16.0) / power(&pink, 64.0),
        4.0 * 8f64.atan() / 2f64.atan(),
        2.0,
    );
    assert!(power(&band, 12.0) > 1e3 * power(&band, 20.0));
}

#[test]
fn images_and_letters_have_their_stated_luminance_and_size() {
    let lab = Lab::new();
    lab.write_png("four.png", [2, 2], &[0, 128, 255, 64], |_| {});
    lab.calibrate(100.0, 180.0);
    let srgb = |code: f64| {
        if code > 10.0 {
            ((code / 255.0 + 0.055) / 1.055).powf(2.4)
        } else {
            0.0
        }
    };
    for (meaning, decode) in [
        ("srgb", srgb as fn(f64) -> f64),
        ("linear", |code| code / 255.0),
    ] {
        let layer = format!(
            r#"{{"type": "image", "file": "four.png", "width": "256 px", "meaning": "{meaning}", "black": "10 cd/m2", "white": "90 cd/m2"}}"#
        );
        lab.write("p.json", one_stimulus("", &layer));
        let picture = middle(
            &rendered(&lab, "p.json --stimulus s --contrast 1", 100.0),
            [256, 256],
        );
        for (quarter, code) in [0.0, 128.0, 255.0, 64.0].into_iter().enumerate() {
            let own = iproduct!(0..128, 0..128)
                .map(|(y, x)| picture[(quarter / 2 * 128 + y) * 256 + quarter % 2 * 128 + x]);
            assert_near(mean(&own.collect_vec()), 10.0 + 80.0 * decode(code), 1e-3);
        }
    }
    // In DejaVu Sans, a capital I is a bar of 202 by 1493 units.
    let letter = pattern(
        r#"{"type": "letter", "text": "I", "height": "100 px", "orientation": "90 deg"}"#,
        0,
    );
    assert_near(
        letter.iter().sum::<f64>(),
        100.0 * 100.0 * 202.0 / 1493.0,
        1.0,
    );
    assert_near(
        letter[540 * 1920..541 * 1920].iter().sum::<f64>(),
        100.0,
        0.05,
    );
}

#[test]
fn spectrograms_measure_back_from_render() {
    let lab = Lab::new();
    lab.calibrate(320.0, 180.0);
    let [width, height] = [6.87, 3.44].map(|side| side * PIXELS_PER_DEGREE);
    for ((protocol, depth), (name, cycles)) in iproduct!(
        [("similarity", 1.0), ("identification", 0.3)],
        (1..).zip([15.0, 16.0, 21.0, 22.0, 23.0, 24.0, 17.0, 18.0])
    ) {
        let frame = rendered(
            &lab,
            &format!("spectrogram-{protocol} --stimulus {name} --seed {name}"),
            320.0,
        );
        let grey = |x: usize, y: usize| {
            let [column, row] = [
                960.0 + width * ((x as f64 + 0.5) / 256.0 - 0.5),
                540.0 - height * ((y as f64 + 0.5) / 128.0 - 0.5),
            ];
            255.0 * (frame[row as usize * 1920 + column as usize] / 308.0).powf(1.0 / 2.326)
        };
        let darkness = (0..128)
            .map(|y| 128.0 - mean(&(0..256).map(|x| grey(x, y)).collect_vec()))
            .collect_vec();
        let wave = |cycles: f64| {
            (0..128)
                .map(|y| (TAU * cycles * f64::from(y) / 128.0).sin())
                .collect_vec()
        };
        assert_near(mean(&darkness), 20.0, 0.3);
        assert_near(line(&wave(cycles), &darkness).slope / 20.0, depth, 0.02);
        assert_near(line(&wave(cycles + 1.0), &darkness).slope / 20.0, 0.0, 0.02);
        let residuals = (0..256).flat_map(|x| {
            let column = (0..128).map(|y| grey(x, y)).collect_vec();
            let fit = line(&wave(cycles), &column);
            column
                .into_iter()
                .zip(wave(cycles))
                .map(move |(grey, wave)| grey - fit.intercept - fit.slope * wave)
        });
        assert_near(
            deviation(&residuals.collect_vec()) * (128.0f64 / 126.0).sqrt(),
            15.0,
            0.25,
        );
    }
}

#[test]
fn a_stage_shows_the_bottom_of_the_same_picture_at_the_top() {
    let plan = plan(
        &template("spectrogram-partial-1")
            .replace(r#"["6.87 deg", "3.44 deg"]"#, r#"["512 px", "256 px"]"#),
    );
    let trial = std::sync::Arc::new(Trial::specimen(&plan, &plan.cases().next().unwrap()));
    let stage = |phase| {
        let moment = trial.moments(&[trial.untouched(phase, 1)]).next().unwrap();
        let scene = Composer::plain(&plan, 3).scene(&View::Trial(trial.clone(), moment), 0);
        middle(&luminances(&scene), [512, 256])
    };
    let (second, whole, shown) = (stage(2), stage(5), 2 * 51 * 512);
    assert!(second[..shown] == whole[whole.len() - shown..] && deviation(&second[..shown]) > 5.0);
    assert!(second[shown..].iter().all(|&luminance| luminance == 62.0));
}

#[test]
fn the_output_stage_inverts_ten_bits_and_a_response_with_flat_ends() {
    let response = |level: f64| 0.5 + 150.0 * ((level.clamp(0.1, 0.9) - 0.1) / 0.8).powf(2.4);
    for bits in [8, 10] {
        let top = f64::from((1 << bits) - 1);
        let calibration = Calibration {
            bits,
            luminance: (0..1 << bits)
                .map(|code| response(f64::from(code) / top))
                .collect(),
            ..Calibration::nominal()
        };
        let mut renderer = Renderer::offscreen(&GPU, &calibration);
        for background in [0.5, 0.51, 3.0, 47.123, 150.4, 150.5] {
            let codes = renderer
                .codes(
                    &Scene {
                        background: Light::grey(background),
                        ..Scene::default()
                    },
                    [128, 128],
                )
                .unwrap();
            assert_near(
                mean(
                    &codes
                        .as_flattened()
                        .iter()
                        .map(|&code| response(f64::from(code) / top))
                        .collect_vec(),
                ),
                background,
                2e-4,
            );
        }
    }
}

#[test]
fn an_empty_text_leaves_no_mark_on_a_patch() {
    let page = Lettering::new([1920, 1080], 50.0, [0.0, 200.0]).page("", "A hint");
    let scene = Scene {
        layers: vec![Layer::patch(200.0, [0.0; 2], [400.0; 2])],
        ..page
    };
    assert!(
        middle(&luminances(&scene), [400, 400])
            .iter()
            .all(|&luminance| luminance > 199.999)
    );
}
