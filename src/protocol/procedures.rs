//! Procedures, ready to start.

use super::spec::{Method, ProcedureSpec, Spacing};
use super::{Protocol, Value, value};
use crate::base::diagnostic::Fault;
use crate::base::units::{Quantity, Unit};
use crate::procedure::{
    Adjustment, Limits, Procedure, QuestGrid, QuestPlus, Staircase, StaircaseRule,
};
use crate::trial::Motion;
use indexmap::IndexMap;
use std::sync::LazyLock;

type Start = Box<dyn Fn() -> Option<Box<dyn Procedure>> + Send + Sync>;

pub struct ProcedurePlan {
    pub vary: String,
    pub bounds: [f64; 2],
    pub unit: Unit,
    /// What the arrows do, if the observer adjusts the level.
    pub adjust: Option<Motion>,
    /// Whether a trial's outcome is a setting, not a right or wrong answer; `None` if it may be either.
    pub measures: Option<bool>,
    /// About how many trials a run takes, if that is known.
    pub trials: Option<u32>,
    /// What kind it is, in words.
    pub method: String,
    /// Begins a run. It is `None` only for a custom procedure that this program lacks.
    pub start: Start,
}

impl ProcedurePlan {
    pub fn value(&self, level: f64) -> Value {
        Quantity {
            value: level,
            unit: self.unit,
        }
        .into()
    }
}

pub(super) fn plan(
    protocol: &Protocol,
    faults: &mut Vec<Fault>,
) -> IndexMap<String, ProcedurePlan> {
    let settle = |(name, written): (&String, &ProcedureSpec)| {
        let mut plan = ProcedurePlan {
            vary: written.vary.trim_start_matches('$').into(),
            bounds: [0.0; 2],
            unit: Unit::None,
            adjust: None,
            measures: None,
            trials: None,
            method: "custom procedure".into(),
            start: Box::new(|| None),
        };
        faults.extend(
            complete(&mut plan, written, protocol)
                .err()
                .map(|fault| fault.at(&[&"procedures", name])),
        );
        (name.clone(), plan)
    };
    protocol.spec.procedures.iter().map(settle).collect()
}

fn copies<P: Procedure + Clone + Sync + 'static>(
    make: impl FnOnce() -> P + Send + 'static,
) -> Start {
    let first = LazyLock::new(make);
    Box::new(move || Some(Box::new(first.clone())))
}

fn complete(
    plan: &mut ProcedurePlan,
    written: &ProcedureSpec,
    protocol: &Protocol,
) -> Result<(), Fault> {
    (plan.bounds, plan.unit) =
        value::bounds(&written.min, &written.max).map_err(|fault| fault.under(&[&"min"]))?;
    let (bounds @ [low, high], unit) = (plan.bounds, plan.unit);
    let first = |start: &Value| match start.quantity() {
        Some(start) if start.unit == unit && (low..=high).contains(&start.value) => Ok(start.value),
        _ => Err(Fault::new(
            format!("`{start}` is not between `min` and `max`"),
            format!(
                "start from {} to {}, in the same unit",
                written.min, written.max
            ),
        )
        .under(&[&"start"])),
    };
    let logarithmic = |scale: Spacing| match scale {
        Spacing::Log if low <= 0.0 => Err(Fault::new(
            "a log scale cannot reach 0 or below",
            "raise `min` above 0, or set \"scale\": \"linear\" where there is one",
        )
        .under(&[&"min"])),
        scale => Ok(scale == Spacing::Log),
    };
    let all_within = |key: &str, values: Vec<f64>, range: [f64; 2]| match !values.is_empty()
        && values
            .iter()
            .all(|value| (range[0]..=range[1]).contains(value))
    {
        true => Ok(values),
        false => Err(Fault::new(
            format!("a value of `{key}` is out of range"),
            format!("give values from {} to {}", range[0], range[1]),
        )
        .under(&[&key])),
    };
    (plan.measures, plan.trials, plan.method, plan.start) = match written.method.clone() {
        Method::Limits {
            start,
            restart,
            measurements,
        } => {
            let start = first(&start)?;
            (
                Some(true),
                Some(measurements),
                "method of limits".into(),
                copies(move || Limits::new(start, restart, measurements)),
            )
        }
        Method::Adjustment {
            step,
            scale,
            measurements,
        } => {
            let logarithmic = logarithmic(scale)?;
            plan.adjust = Some(Motion::Adjust { step, logarithmic });
            (
                Some(true),
                Some(measurements),
                "method of adjustment".into(),
                copies(move || Adjustment::new(bounds, logarithmic, measurements)),
            )
        }
        Method::Staircase {
            start,
            down,
            up,
            step,
            scale,
            reversals,
            trials,
        } => {
            let (start, logarithmic, up) = (first(&start)?, logarithmic(scale)?, up.unwrap_or(1));
            let steps = all_within(
                "step",
                step.to_vec(),
                [1e-9, if logarithmic { 1.0 } else { high - low }],
            )?;
            let needed = steps.len().max(2) + 2;
            if (reversals as usize) < needed {
                return Err(Fault::new(
                    "there are too few reversals for a threshold, since the first ones are left out",
                    format!("ask for at least {needed}"),
                )
                .under(&[&"reversals"]));
            }
            let rule = StaircaseRule {
                down,
                up,
                steps,
                logarithmic,
                bounds,
                reversals: reversals as usize,
                most_trials: trials.unwrap_or(reversals.saturating_mul(20)),
            };
            let typical = reversals
                .saturating_mul(down.saturating_add(up).saturating_add(1))
                .min(rule.most_trials);
            (
                Some(false),
                Some(typical),
                format!("{down}-down {up}-up staircase"),
                copies(move || Staircase::new(rule, start)),
            )
        }
        Method::QuestPlus {
            trials,
            guess,
            levels,
            slopes,
            lapses,
        } => {
            logarithmic(Spacing::Log)?;
            let count = levels.unwrap_or(41).clamp(2, 201);
            let levels: Vec<f64> = (0..count)
                .map(|step| {
                    (low * (high / low).powf(f64::from(step) / f64::from(count - 1))).min(high)
                })
                .collect();
            let slopes = all_within(
                "slopes",
                slopes.unwrap_or_else(|| (1..=20).map(|step| f64::from(step) / 2.0).collect()),
                [0.1, 100.0],
            )?;
            let lapses = all_within(
                "lapses",
                lapses.unwrap_or_else(|| vec![0.0, 0.01, 0.02, 0.03, 0.04]),
                [0.0, 0.25],
            )?;
            let grid = QuestGrid {
                thresholds: levels.clone(),
                levels,
                slopes,
                lapses,
                guess,
            };
            (
                Some(false),
                Some(trials),
                "QUEST+".into(),
                copies(move || QuestPlus::new(grid, trials)),
            )
        }
        Method::Custom { name, settings } => {
            let absent = Fault::new(
                format!("this program has no custom procedure `{name}`"),
                "run the protocol with the program that registers it",
            );
            let &(_, factory) = protocol
                .registry
                .iter()
                .find(|(known, _)| *known == name)
                .ok_or(absent.under(&[&"name"]))?;
            factory(&settings, bounds)
                .map_err(|cause| Fault::new(cause, "mend these settings").under(&[&"settings"]))?;
            (
                None,
                None,
                format!("procedure {name}"),
                Box::new(move || factory(&settings, bounds).ok()) as Start,
            )
        }
    };
    Ok(())
}
