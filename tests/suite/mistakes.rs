//! Mistakes that authors make. Each must be refused on the line where it stands, with its remedy.

use crate::lab::Lab;
use crate::{assert_says, template};

/// The template, the text to replace, the mistake, text on the line that is to be blamed, and what must be said.
#[rustfmt::skip]
const MISTAKES: &[[&str; 5]] = &[
    ["gabor-staircase", "\"background\"", "\"backround\"", "backround", "did you mean `background`"],
    ["gabor-staircase", "\"sigma\"", "\"sigam\"", "sigam", "did you mean `sigma`"],
    ["gabor-staircase", "\"type\": \"gabor\"", "\"type\": \"Gabour\"", "Gabour", "did you mean `gabor`"],
    ["gabor-staircase", "\"0.5 deg\"", "0.5", "sigma", "such as \"0.25 deg\""],
    ["gabor-staircase", "\"0.5 deg\"", "\"0,5 deg\"", "sigma", "comma"],
    ["gabor-staircase", "\"0.5 deg\"", "\"0.5 cm\"", "sigma", "write a size in deg"],
    ["gabor-staircase", "\"0.5 deg\"", "\"-0.5 deg\"", "sigma", "larger than 0"],
    ["gabor-staircase", "\"0.5 deg\"", "\"5 deg\"", "sigma", "make it smaller"],
    ["gabor-staircase", ", \"sigma\": \"0.5 deg\"", "", "c/deg", "add it, such as \"sigma\""],
    ["gabor-staircase", "\"3 c/deg\"", "\"3 Hz\"", "3 Hz", "c/deg"],
    ["gabor-staircase", "\"3 c/deg\"", "\"80 c/deg\"", "80 c/deg", "these pixels carry"],
    ["gabor-staircase", "\"600 ms\"", "\"600\"", "\"600\"", "has no unit"],
    ["gabor-staircase", "\"600 ms\"", "600 ms", "600 ms", "straight double quotes"],
    ["gabor-staircase", "\"title\"", "\u{201c}title\u{201d}", "title", "straight double quotes"],
    ["gabor-staircase", "\"format\": 1,", "\"format\": 1", "format", "commas separate entries"],
    ["gabor-staircase", "\"format\": 1", "\"format\": 2", "format", "make it exactly 1"],
    ["gabor-staircase", "\"down\": 3", "\"down\": 3, \"down\": 2", "down", "given twice"],
    ["gabor-staircase", "\"down\": 3", "\"down\": 2.5", "down", "whole number"],
    ["gabor-staircase", "\"50 cd/m2\"", "\"250 cd/m2\"", "250 cd", "luminance_scale"],
    ["gabor-staircase", "\"max\": 0.4", "\"max\": 40", "sigma", "lower its contrast"],
    ["gabor-staircase", "\"min\": 0.001", "\"min\": 0", "\"min\"", "raise `min` above 0"],
    ["gabor-staircase", "\"start\": 0.1", "\"start\": 0.9", "start", "start from 0.001 to 0.4"],
    ["gabor-staircase", "\"reversals\": 15", "\"reversals\": 3", "reversals", "ask for at least 5"],
    ["gabor-staircase", "\"$contrast\"", "\"$contrats\"", "contrats", "did you mean `$contrast`"],
    ["gabor-staircase", "\"$contrast\"", "0.1", "\"procedure\"", "write \"$contrast\""],
    ["gabor-staircase", "\"$contrast\"", "null", "null", "`contrast` has no value"],
    ["gabor-staircase", "\"first\": \"gabor\"", "\"first\": \"gabr\"", "$first", "did you mean `gabor`"],
    ["gabor-staircase", "\"play\": \"wrong\"", "\"play\": \"wrnog\"", "wrnog", "did you mean `wrong`"],
    ["gabor-staircase", "{\"ask\": \"interval\"}", "{\"ask\": \"intervals\"}", "intervals\"}", "did you mean `interval`"],
    ["gabor-staircase", "{\"for\": \"400 ms\"}", "{\"show\": \"blank\"}", "{\"show\": \"blank\"}", "give it a duration"],
    ["gabor-staircase", "\"procedure\": \"staircase\"", "\"procedure\": \"stairs\"", "stairs\"", "did you mean `staircase`"],
    ["gabor-staircase", "\"procedure\": \"staircase\"", "\"procedure\": \"staircase\", \"trials\": 50", "\"trials\": 50", "set the length in the procedure"],
    ["gabor-staircase", "\"target\": 2", "\"target\": 3", "$target", "use one of: 1, 2"],
    ["gabor-staircase", "\"800 Hz\"", "\"8 Hz\"", "8 Hz", "choose 20 to 20000 Hz"],
    ["disc-identification", "\"560 ms\"", "\"10 ms\"", "\"10 ms\"", "give it in frames"],
    ["disc-identification", "\"4.6 deg\"", "\"0.3 deg\"", "\"bb\": {\n", "widen `field`"],
    ["disc-identification", "\"bs\": {\"like\": \"bb\"", "\"bs\": {\"like\": \"BB\"", "BB", "did you mean `bb`"],
    ["disc-identification", "\"name\": \"identification\"", "\"name\":  \"practice\"", "\"name\":  ", "rename one"],
    ["disc-identification", "\"practice\": true", "\"practice\": \"yes\"", "\"yes\"", "true or false"],
    ["detection-in-noise", "[\"y\", \"n\"]", "[\"y\", \"y\"]", "\"y\"", "a key of its own"],
    ["detection-in-noise", ", \"points\": 3", "", "How sure", "add \"points\". The top of the scale"],
    ["adjustment", "\"15 Hz\"", "\"45 Hz\"", "$rate", "half the refresh rate"],
    ["orientation-staircase", "\"times\": 4", "\"break_every\": 4", "until", "add the most runs allowed"],
    ["image-similarity", "images/oval.png", "images/oval.jpg", "$file", "oval.jpg"],
    ["spectrogram-similarity", "\"torpedo\"", "\"torpedos\"", "$sound", "set `column` to one of"],
    ["disc-detection", "\"over\": \"discs-alone\"", "\"over\": \"disc-alone\"", "disc-alone", "did you mean `discs-alone`"],
];

#[test]
fn each_mistake_gets_its_place_and_its_remedy() {
    let (lab, mut failures) = (Lab::new(), Vec::new());
    lab.run("new image-similarity");
    lab.run("new spectrogram-similarity");
    for [name, right, wrong, place, remedy] in MISTAKES {
        let text = template(name).replacen(right, wrong, 1);
        let line = 1 + text[..text
            .find(place)
            .unwrap_or_else(|| panic!("no {place} after {wrong}"))]
            .matches('\n')
            .count();
        lab.write("p.json", &text);
        let (status, _, message) = lab.try_run("check p.json");
        if status != 2
            || !message.contains(&format!("p.json:{line}:"))
            || !message.contains(remedy)
            || !message.contains("help:")
        {
            failures.push(format!(
                "{wrong} should be blamed on line {line} with `{remedy}`:\n{message}"
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn all_errors_come_at_once() {
    let lab = Lab::new();
    lab.write(
        "p.json",
        template("gabor-staircase")
            .replace("\"title\"", "\"titel\"")
            .replace("600 ms", "600")
            .replace("800 Hz", "8 Hz"),
    );
    assert_says(
        &lab.refusal("check p.json"),
        &["titel", "has no unit", "20 to 20000 Hz"],
    );
}

#[test]
fn comments_trailing_commas_and_a_byte_order_mark_change_nothing() {
    let lab = Lab::new();
    lab.write(
        "p.json",
        format!(
            "\u{feff}/* mine */{}",
            template("gabor-staircase")
                .replace("[1, 2]", "[1, 2,]")
                .replace('\n', "\r\n")
        ),
    );
    assert_eq!(lab.run("check p.json"), lab.run("check gabor-staircase"));
    assert_says(
        &lab.run("check disc-identification"),
        &[
            "100 trials and 20 of practice",
            "34 frames (566.7 ms)",
            "Stimulus bb: 56.9 x 56.9 px",
        ],
    );
}

#[test]
fn a_session_is_refused_before_any_window_opens() {
    let lab = Lab::new();
    assert_says(
        &lab.refusal("run disc-identification --observer a"),
        &["measured calibration", "--pilot"],
    );
    let nominal = crate::lab::project("calibration/nominal-srgb.json");
    assert_says(
        &lab.refusal(&format!(
            "run disc-identification --observer a --calibration {}",
            nominal.display()
        )),
        &["nominal"],
    );
    lab.calibrate(100.0, 180.0);
    assert_says(
        &lab.refusal("run spectrogram-identification --observer a"),
        &["beyond the display", "luminance_scale"],
    );
    assert_says(
        &lab.refusal("run gabor-staircase --observer a --observer b"),
        &["several observers"],
    );
    assert_says(
        &lab.refusal("render demo --stimulus bb --contrast 0.9 --out x.png"),
        &["reaches only"],
    );
    assert!(!lab.path("data").exists());
}

#[test]
fn nothing_of_the_users_is_overwritten() {
    let lab = Lab::new();
    lab.calibrate(100.0, 180.0);
    lab.run("simulate demo");
    ["mine.json", "mine.png", "mine/report.html"]
        .iter()
        .for_each(|name| lab.write(name, "mine"));
    let calibrate = "calibrate --from readings.csv --width 1m --distance 1m --out mine.json";
    for line in [
        "new demo mine.json",
        "render demo --stimulus bb --out mine.png",
        "export data --out mine.json",
        "fit data --out mine",
        calibrate,
    ] {
        assert_says(&lab.refusal(line), &["already exists"]);
    }
    assert!(
        ["mine.json", "mine.png", "mine/report.html"]
            .iter()
            .all(|name| lab.read(name) == "mine")
    );
}

#[test]
fn every_field_of_the_schema_is_described() {
    fn undescribed(schema: &serde_json::Value) -> Vec<String> {
        let fields = schema["properties"].as_object().into_iter().flatten();
        let own = fields
            .filter(|(_, field)| field["description"].is_null() && field["const"].is_null())
            .map(|(name, _)| name.clone());
        let inner = schema
            .as_object()
            .into_iter()
            .flat_map(|entries| entries.values())
            .chain(schema.as_array().into_iter().flatten());
        own.chain(inner.flat_map(undescribed)).collect()
    }
    let schema: serde_json::Value = serde_json::from_str(&Lab::new().run("schema")).unwrap();
    assert!(schema["properties"]["background"].is_object());
    assert_eq!(undescribed(&schema), [""; 0]);
}
