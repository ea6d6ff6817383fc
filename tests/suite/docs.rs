//! The manual's examples, run page by page in an empty folder.

use crate::lab::{Lab, project};
use crate::{assert_says, template};

/// A `json` block is checked as a protocol, and each `fechner` line of an `sh` block is run. A command
/// that needs a window must get as far as asking for one; `window` tests the rest.
fn follow(page: &str) -> usize {
    let (lab, mut examples) = (Lab::new(), 0);
    for entry in std::fs::read_dir(project("examples/getty"))
        .unwrap()
        .map(Result::unwrap)
    {
        lab.write(
            &format!("examples/getty/{}", entry.file_name().display()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    for block in std::fs::read_to_string(project(page))
        .unwrap()
        .split("```")
        .skip(1)
        .step_by(2)
    {
        let (kind, body) = block.split_once('\n').unwrap();
        if let Some((language, file)) = kind.split_once(' ') {
            lab.write(file, body);
            examples +=
                usize::from(language == "json" && !lab.run(&format!("check {file}")).is_empty());
        }
        assert_ne!(
            kind, "json",
            "{page}: name this example's file after `json`"
        );
        for line in body
            .replace("\\\n", " ")
            .lines()
            .filter(|_| kind == "sh")
            .filter_map(|line| line.strip_prefix("fechner "))
        {
            let (status, _, errors) = lab.try_run(line.split(['#', '>']).next().unwrap());
            assert!(
                status == 0
                    || (status == 1
                        && (errors.contains("no window could be opened")
                            || line.starts_with("doctor"))),
                "{page}: {line}\n{errors}"
            );
            examples += 1;
        }
    }
    examples
}

#[test]
fn every_example_runs() {
    let pages = std::fs::read_dir(project("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    assert!(
        pages
            .filter(|page| page.ends_with(".md"))
            .chain(["README.md".into()])
            .map(|page| follow(&page))
            .sum::<usize>()
            > 25
    );
}

#[test]
fn every_template_is_written_with_what_it_needs() {
    assert!(template("gabor-staircase").lines().count() <= 40);
    for name in fechner::protocol::builtin::templates() {
        let lab = Lab::new();
        lab.run(&format!("new {name} mine/own.json"));
        assert_says(&lab.run("check mine/own.json"), &["In all"]);
        assert_says(&lab.read("mine/own.json"), &["\"$schema\""]);
    }
}

#[test]
fn the_example_program_runs_its_own_procedure() {
    let lab = Lab::new();
    let example = std::path::Path::new(env!("CARGO_BIN_EXE_fechner"))
        .with_file_name("examples")
        .join("custom_procedure");
    let protocol = project("examples/custom_procedure.json");
    assert!(
        lab.program(example)
            .arg("simulate")
            .arg(&protocol)
            .args(["--seed", "1", "--set", "threshold=0.02"])
            .output()
            .unwrap()
            .status
            .success()
    );
    // A weighted staircase aims at 75%, which this Weibull reaches at 0.018.
    crate::assert_near(
        lab.fits("data")[0]["procedure_threshold"].as_f64().unwrap(),
        0.018,
        0.003,
    );
    assert_says(
        &lab.refusal(&format!("check {}", protocol.display())),
        &["no custom procedure `weighted`"],
    );
}
