//! The roles in paradigms that no template has.

use super::{SESSION, of_model, refusal, simulated};
use crate::lab::number;
use crate::{assert_near, assert_says, numbers};
use itertools::Itertools;
use serde_json::{Value, json};

fn gabor(contrast: Value, orientation: &str) -> Value {
    let layer = json!({"type": "gabor", "frequency": "3 c/deg", "sigma": "0.2 deg", "orientation": orientation});
    json!({"contrast": contrast, "layers": [layer]})
}

fn noise(contrast: &str) -> Value {
    json!({"contrast": contrast, "layers": [{"type": "noise", "size": ["1 deg", "1 deg"]}]})
}

fn brief(show: Value) -> Value {
    json!({"show": show, "for": "100 ms"})
}

/// Its one question is `q`, and its staircase of `c` is `s`.
fn protocol(stimuli: Value, question: Value, phases: Value, mut block: Value) -> Value {
    block["name"] = json!("b");
    let staircase = json!({"type": "staircase", "vary": "c", "start": 0.3, "min": 0.01, "max": 0.6, "down": 2, "step": 0.1, "reversals": 8});
    json!({
        "format": 1, "background": "50 cd/m2", "stimuli": stimuli, "questions": {"q": question},
        "trials": {"t": phases}, "procedures": {"s": staircase}, "blocks": [block],
    })
}

#[test]
fn under_masks_of_several_contrasts_each_has_its_own_false_alarms() {
    let lab = simulated(&protocol(
        json!({"mask": noise("$m"), "target": gabor(json!("$c"), "0 deg")}),
        json!({"type": "detection", "choices": ["yes", "no"], "answer": "$present"}),
        json!([brief(json!("mask")), brief(json!("target")), {"ask": "q"}]),
        json!({"repeats": 40, "conditions": [
            {"present": "yes", "c": 0.05, "m": [0.05, 0.1, 0.2]}, {"present": "no", "c": 0, "m": [0.05, 0.1, 0.2]},
        ]}),
    ));

    let rows = lab.trials("data");
    let alarms = ["0.05", "0.1", "0.2"].map(|mask| {
        let own = rows
            .iter()
            .filter(|row| row["factor_m"] == mask && row["answer"] == "no");
        own.filter(|row| row["response"] == "yes").count() as f64 / 40.0
    });
    assert!(!alarms.iter().all_equal());
    assert_eq!(
        numbers(&of_model(&lab, "detection")[0]["false_alarms"]),
        alarms
    );
}

#[test]
fn in_a_dual_task_a_staircase_follows_the_question_about_its_stimulus() {
    let letter = json!({"contrast": -0.5, "at": ["2 deg", "0 deg"], "layers": [{"type": "letter", "text": "$t", "height": "0.5 deg"}]});
    let mut dual = protocol(
        json!({"g": gabor(json!("$c"), "$o"), "letter": letter}),
        json!({"type": "choice", "choices": ["left", "right"], "answer": "$side"}),
        json!([brief(json!(["letter", "g"])), {"ask": ["letter", "q"]}]),
        json!({"procedure": "s", "random": [{"side": "left", "o": "-45 deg", "t": ["a", "b"]}, {"side": "right", "o": "45 deg", "t": ["a", "b"]}]}),
    );
    dual["questions"]["letter"] = json!({"type": "choice", "choices": ["a", "b"], "answer": "$t"});

    // The level rises after each wrong answer to the question that is followed, and after no other.
    let follows = |protocol: &Value, question: &str| {
        let mut rows = simulated(protocol).trials("data");
        rows.retain(|row| row["question"] == question);
        rows.windows(2).all(|pair| {
            (number(&pair[1], "level") > number(&pair[0], "level"))
                == (pair[0]["correct"] == "false")
        })
    };
    assert!(follows(&dual, "q") && !follows(&dual, "letter"));
    dual["procedures"]["s"]["question"] = json!("letter");
    assert!(follows(&dual, "letter"));
}

#[test]
fn each_order_of_a_standard_and_a_comparison_has_its_own_function() {
    let lab = simulated(&protocol(
        json!({"standard": gabor(json!(0.3), "0 deg"), "comparison": gabor(json!("$c"), "0 deg")}),
        json!({"type": "choice", "choices": [1, 2]}),
        json!([brief(json!("$a")), {"for": "200 ms"}, brief(json!("$b")), {"ask": "q"}]),
        json!({"repeats": 80, "conditions": {"c": [0.2, 0.25, 0.3, 0.35, 0.4]},
            "random": [{"a": "standard", "b": "comparison"}, {"a": "comparison", "b": "standard"}]}),
    ));

    // The model says 2 for a high level in either order. A person would say 1 when it came first.
    let path = format!("{SESSION}/session.jsonl");
    let as_a_person = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        if record["trial"]["setup"]["factors"]["a"] == "comparison" {
            let response = &mut record["trial"]["responses"][0]["response"];
            *response = json!(if response == "1" { "2" } else { "1" });
        }
        format!("{record}\n")
    };
    lab.write(&path, lab.read(&path).lines().map(as_a_person).join(""));

    let functions = of_model(&lab, "psychometric");
    assert_eq!(
        functions
            .iter()
            .map(|fit| &fit["counted_answer"])
            .collect_vec(),
        ["1", "2"]
    );
    for function in functions {
        assert_near(
            function["threshold"].as_f64().unwrap(),
            (0.2f64 * 0.4).sqrt(),
            0.015,
        );
    }
}

#[test]
fn a_reaction_counts_from_what_is_new() {
    let press = json!({"type": "press"});
    let foreperiods = json!({"wait": ["500 ms", "1 s"]});
    let on_noise = protocol(
        json!({"noise": noise("$m"), "target": gabor(json!(0.05), "0 deg")}),
        press.clone(),
        json!([{"show": "noise", "for": "$wait"}, {"show": ["noise", "target"], "ask": "q"}]),
        json!({"conditions": {"m": [0.05, 0.1, 0.2]}, "random": foreperiods, "repeats": 3}),
    );
    let at = |contrast: f64| json!({"stimulus": "target", "with": {"k": contrast}});
    let of_a_step = protocol(
        json!({"target": gabor(json!("$k"), "0 deg")}),
        press,
        json!([{"show": at(0.02), "for": "$wait"}, {"show": at(0.05), "ask": "q"}]),
        json!({"random": foreperiods, "repeats": 6}),
    );

    for row in [on_noise, of_a_step]
        .iter()
        .flat_map(|each| simulated(each).trials("data"))
    {
        assert_eq!(
            [&row["stimulus"], &row["contrast"], &row["rt_ms"]],
            ["target", "0.05", "300"]
        );
    }
}

#[test]
fn presses_on_blank_trials_are_false_alarms() {
    let lab = simulated(&protocol(
        json!({"target": gabor(json!(0.05), "0 deg")}),
        json!({"type": "press"}),
        json!([{"for": "200 ms"}, {"show": "$s", "ask": "q", "for": "1 s"}]),
        json!({"conditions": {"s": ["target", "blank"]}, "repeats": 5}),
    ));
    let times = &of_model(&lab, "reaction-time")[0];
    assert!(
        times["presses"] == json!([5]) && times["false_alarms"] == 5,
        "{times}"
    );

    // Its second is a limit, and not how long it was up.
    lab.run("fit data");
    assert!(!lab.read("report/report.html").contains("Stimuli lasted"));
}

#[test]
fn an_adaptor_is_not_taken_for_the_test() {
    let angles = |count: i32| {
        (0..count)
            .map(|step| format!("{} deg", 3 * step - 6))
            .collect_vec()
    };
    let mut aftereffect = protocol(
        json!({"adaptor": gabor(json!(0.8), "$adapted"), "test": gabor(json!(0.3), "$tilt")}),
        json!({"type": "choice", "choices": ["left", "right"]}),
        json!([brief(json!("adaptor")), brief(json!("test")), {"ask": "q"}]),
        json!({"conditions": {"adapted": angles(6), "tilt": angles(5)}}),
    );
    assert_says(&refusal(&aftereffect), &["either `adapted` or `tilt`"]);

    aftereffect["blocks"][0]["level"] = json!("tilt");
    assert_eq!(
        simulated(&aftereffect).trials("data")[0]["stimulus"],
        "test"
    );
    aftereffect["blocks"][0]["level"] = json!("adapted");
    assert_says(
        &refusal(&aftereffect),
        &["not clear what the observer judges"],
    );
}

#[test]
fn a_level_can_be_passed_on_through_random_rows() {
    let interval = |factor: &str| brief(json!({"stimulus": "g", "with": {"k": factor}}));
    let mut pedestal = protocol(
        json!({"g": gabor(json!("$k"), "0 deg")}),
        json!({"type": "choice", "choices": [1, 2], "answer": "$target"}),
        json!([interval("$a"), {"for": "200 ms"}, interval("$b"), {"ask": "q"}]),
        json!({"random": [{"target": 1, "a": "$c", "b": 0.005}, {"target": 2, "a": 0.005, "b": "$c"}]}),
    );
    let mut by_staircase = pedestal.clone();
    by_staircase["blocks"][0]["procedure"] = json!("s");
    pedestal["blocks"][0]["conditions"] = json!({"c": [0.02, 0.04, 0.08, 0.16]});

    for lab in [pedestal, by_staircase].iter().map(simulated) {
        for row in lab.trials("data") {
            let carrier = if row["answer"] == "1" {
                "factor_a"
            } else {
                "factor_b"
            };
            assert_eq!(
                [&row["level"], &row["contrast"], &row[carrier]],
                [&row["factor_c"]; 3]
            );
        }
        lab.run(&format!("replay {SESSION} --trial 2 --out frame.png"));
    }
}

#[test]
fn one_condition_in_two_units_is_refused() {
    let twice = protocol(
        json!({"g": gabor(json!(0.1), "0 deg")}),
        json!({"type": "choice", "choices": [1, 2]}),
        json!([{"show": "g", "for": "$d"}, {"ask": "q"}]),
        json!({"conditions": {"d": ["100 ms", "0.1 s"]}}),
    );
    assert_says(&refusal(&twice), &["100 ms and at 0.1 s", "one condition"]);
}

#[test]
fn errors_gather_at_the_boundary_between_two_categories() {
    let lab = simulated(&protocol(
        json!({"g": gabor(json!(0.3), "$o")}),
        json!({"type": "choice", "choices": ["flat", "steep"], "answer": "$kind"}),
        json!([brief(json!("g")), {"ask": "q"}]),
        json!({"repeats": 100, "conditions": [
            {"kind": "steep", "o": ["30 deg", "36 deg", "42 deg"]}, {"kind": "flat", "o": ["48 deg", "54 deg", "60 deg"]},
        ]}),
    ));
    assert_near(
        of_model(&lab, "psychometric")[0]["threshold"]
            .as_f64()
            .unwrap(),
        45.0,
        1.0,
    );
}
