//! Questions, with their choices and keys settled.

use super::spec::{QuestionSpec, Spec};
use crate::base::diagnostic::Fault;
use crate::trial::{Button, Kind, Question};
use indexmap::IndexMap;
use itertools::Itertools;
use std::sync::Arc;

pub(super) fn plan(spec: &Spec, faults: &mut Vec<Fault>) -> IndexMap<String, Arc<Question>> {
    let settle = |(name, written): (&String, &QuestionSpec)| {
        let (choices, keys) = choices_and_keys(written).unwrap_or_else(|fault| {
            faults.push(fault.at(&[&"questions", name]));
            (
                written
                    .choices
                    .iter()
                    .flatten()
                    .map(ToString::to_string)
                    .pad_using(2, |_| String::new())
                    .collect(),
                Vec::new(),
            )
        });
        // A rating scale is always visible.
        let text = written
            .text
            .clone()
            .or(written.kind.is_rating().then(String::new));
        let question = Question {
            name: name.clone(),
            kind: written.kind,
            text,
            choices,
            keys,
            ends: written.ends.clone(),
            confirm: written.confirm,
        };
        (name.clone(), Arc::new(question))
    };
    spec.questions.iter().map(settle).collect()
}

fn choices_and_keys(written: &QuestionSpec) -> Result<(Vec<String>, Vec<Button>), Fault> {
    let kind = written.kind;
    let misplaced = [
        (
            "choices",
            written.choices.is_some() && (kind.is_rating() || kind == Kind::Press),
        ),
        (
            "answer",
            written.answer.is_some() && (kind.is_rating() || kind == Kind::Press),
        ),
        ("points", written.points.is_some() && !kind.is_rating()),
        ("confirm", written.confirm && kind == Kind::Press),
    ];
    if let Some((key, _)) = misplaced.iter().find(|(_, misplaced)| *misplaced) {
        return Err(Fault::new(
            format!("this type of question has no `{key}`"),
            "remove it, or change the type",
        )
        .under(&[key]));
    }
    let choices: Vec<String> = match (&written.choices, written.points) {
        _ if kind == Kind::Press => vec!["pressed".into()],
        (Some(choices), _) if choices.len() > 1 && choices.len() <= 64 => {
            choices.iter().map(ToString::to_string).collect()
        }
        (None, Some(points)) => (1..=points.clamp(2, 10))
            .map(|point| point.to_string())
            .collect(),
        _ if kind.is_rating() => {
            return Err(Fault::new(
                "`points` is missing",
                "add the top of the scale, such as \"points\": 7",
            ));
        }
        _ => {
            return Err(Fault::new(
                "`choices` is missing",
                "list two or more answers, such as \"choices\": [\"left\", \"right\"]",
            ));
        }
    };
    if let Some(twice) = choices.iter().duplicates().next() {
        return Err(Fault::new(
            format!("`{twice}` is listed twice"),
            "give each choice its own name",
        )
        .under(&[&"choices"]));
    }
    if kind == Kind::Detection && (choices.len() != 2 || written.answer.is_none()) {
        return Err(Fault::new(
            "a detection question needs two choices and an `answer`",
            "list the signal's choice first, such as [\"yes\", \"no\"], and add \"answer\": \"$present\"",
        ));
    }
    let key = |name: &str| {
        Button::named(name).filter(|key| {
            !matches!(
                key,
                Button::Enter | Button::Erase | Button::Face(_) | Button::Other
            )
        })
    };
    let keys: Vec<Button> = match &written.keys {
        Some(keys) => {
            let unknown = |index, name| {
                Fault::new(
                    format!("`{name}` is not a key"),
                    "use a digit, a letter, left, right, up, down or space",
                )
                .under(&[&"keys", &index])
            };
            keys.iter()
                .enumerate()
                .map(|(index, name)| key(name.text()).ok_or_else(|| unknown(index, name)))
                .try_collect()?
        }
        None if kind == Kind::Press => vec![Button::Space],
        None => {
            let by_name = choices
                .iter()
                .map(|name| key(name))
                .collect::<Option<Vec<_>>>()
                .filter(|keys| keys.iter().all_unique());
            by_name
                .or_else(|| {
                    (1..=choices.len())
                        .map(|position| key(&position.to_string()))
                        .collect()
                })
                .unwrap_or_default()
        }
    };
    if written.keys.is_some() && (keys.len() != choices.len() || !keys.iter().all_unique()) {
        return Err(Fault::new(
            format!(
                "there are {} choices, and these are not as many different keys",
                choices.len()
            ),
            "give each choice a key of its own",
        )
        .under(&[&"keys"]));
    }
    Ok((choices, keys))
}
