//! Procedures, ready to start.

use super::script::Motion;
use super::spec::procedure::{
    AdjustmentSpec, LimitsSpec, Method, ProcedureSpec, QuestPlusSpec, Spacing, StaircaseSpec,
};
use crate::base::diagnostic::{Fault, Place};
use crate::base::display::Display;
use crate::base::interval::Interval;
use crate::base::units::Unit;
use crate::expr::number::Variable;
use crate::procedure::{
    Adjustment, Limits, Procedure, QuestGrid, QuestPlus, Registry, Staircase, StaircaseRule,
};
use crate::record::value::Value;
use std::sync::LazyLock;

/// The most levels of a staircase whose level is a name.
const MOST_NAMED_LEVELS: usize = 1000;

type Start = Box<dyn Fn() -> Option<Box<dyn Procedure>> + Send + Sync>;

/// What a procedure must be told of each trial.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Settings,
    RightAndWrong,
    Either,
}

pub struct ProcedurePlan {
    pub name: String,
    pub level: Variable,
    pub needs: Needs,
    /// What kind it is, in words.
    pub method: String,
    /// About how many trials a run takes, if that is known.
    pub trials: Option<u32>,
    /// What the arrows do, if the observer adjusts the level.
    pub adjust: Option<Motion>,
    pub is_logarithmic: bool,
    /// All of its levels, if they are few.
    pub levels: Option<Vec<f64>>,
    start: Start,
    /// The same where the level is a duration in whole frames.
    start_in_frames: Option<Start>,
}

/// Two quantities that share a unit, lowest first.
pub fn bounds(low: &Value, high: &Value) -> Result<(Interval, Unit), Fault> {
    match low.quantity().zip(high.quantity()) {
        Some((low, high)) if low.unit == high.unit && low.value < high.value => {
            Ok((Interval::new(low.value, high.value), low.unit))
        }
        _ => Err(Fault::new(
            format!("`{low}` and `{high}` are not a lower and an upper bound"),
            "give two numbers in the same unit, the lower one first",
        )),
    }
}

/// Runs are copies of a first one, which is made when it is needed.
fn copies<P: Procedure + Clone + Sync + 'static>(
    make: impl FnOnce() -> P + Send + 'static,
) -> Start {
    let first = LazyLock::new(make);
    Box::new(move || Some(Box::new(first.clone())))
}

fn log_spaced(range: Interval, count: u32) -> Vec<f64> {
    let Interval { low, high } = range;
    let level =
        |step: u32| (low * (high / low).powf(f64::from(step) / f64::from(count - 1))).min(high);
    (0..count).map(level).collect()
}

/// A procedure's spec, and what is known of it before its method.
struct Builder<'a> {
    plan: ProcedurePlan,
    written: &'a ProcedureSpec,
    display: &'a Display,
    place: &'a Place,
}

impl ProcedurePlan {
    pub fn compile(
        name: &str,
        written: &ProcedureSpec,
        display: &Display,
        registry: Registry,
    ) -> Result<Self, Fault> {
        let place = Place::top("procedures").at(name);
        let (range, unit) =
            bounds(&written.min, &written.max).map_err(|fault| fault.at(&place.at("min")))?;
        let plan = Self {
            name: name.into(),
            level: Variable {
                name: written.vary.trim_start_matches('$').into(),
                range,
                unit,
            },
            needs: Needs::Either,
            method: String::new(),
            trials: None,
            adjust: None,
            is_logarithmic: false,
            levels: None,
            start: Box::new(|| None),
            start_in_frames: None,
        };

        let mut builder = Builder {
            plan,
            written,
            display,
            place: &place,
        };
        builder.add_method(registry)?;
        Ok(builder.plan)
    }

    /// Begins a run. It is `None` only for a custom procedure that this program lacks.
    pub fn start(&self, in_whole_frames: bool) -> Option<Box<dyn Procedure>> {
        match &self.start_in_frames {
            Some(start) if in_whole_frames => start(),
            _ => (self.start)(),
        }
    }

    /// A custom procedure that this program lacks can still be replayed and analysed, so it is refused apart.
    pub fn check_custom(
        written: &ProcedureSpec,
        registry: Registry,
        place: &Place,
    ) -> Result<(), Fault> {
        let (Method::Custom { name, settings }, Ok((range, _))) =
            (&written.method, bounds(&written.min, &written.max))
        else {
            return Ok(());
        };
        let Some((_, factory)) = registry.iter().find(|(known, _)| known == name) else {
            return Err(place.at("name").fault(
                format!("this program has no custom procedure `{name}`"),
                "run the protocol with the program that registers it",
            ));
        };
        match factory(settings, range.into()) {
            Ok(_) => Ok(()),
            Err(cause) => Err(place.at("settings").fault(cause, "mend these settings")),
        }
    }
}

impl Builder<'_> {
    fn add_method(&mut self, registry: Registry) -> Result<(), Fault> {
        match &self.written.method {
            Method::Limits(written) => self.add_limits(written),
            Method::Adjustment(written) => self.add_adjustment(written),
            Method::Staircase(written) => self.add_staircase(written),
            Method::QuestPlus(written) => self.add_quest(written),
            Method::Custom { name, settings } => {
                self.add_custom(name, settings.clone(), registry);
                Ok(())
            }
        }
    }

    fn add_limits(&mut self, written: &LimitsSpec) -> Result<(), Fault> {
        let start = self.first_level(&written.start)?;
        let first = Limits::new(start, written.restart, written.measurements);
        self.describe(Needs::Settings, "method of limits", written.measurements);
        self.plan.start = copies(|| first);
        Ok(())
    }

    fn add_adjustment(&mut self, written: &AdjustmentSpec) -> Result<(), Fault> {
        let logarithmic = self.set_scale(written.scale)?;
        let first = Adjustment::new(
            self.plan.level.range.into(),
            logarithmic,
            written.measurements,
        );
        self.describe(
            Needs::Settings,
            "method of adjustment",
            written.measurements,
        );
        self.plan.adjust = Some(Motion::Adjust {
            step: written.step,
            logarithmic,
        });
        self.plan.start = copies(|| first);
        Ok(())
    }

    fn add_custom(&mut self, name: &str, settings: serde_json::Value, registry: Registry) {
        let range = self.plan.level.range;
        self.plan.method = format!("procedure {name}");
        if let Some(&(_, factory)) = registry.iter().find(|(known, _)| *known == name) {
            self.plan.start = Box::new(move || factory(&settings, range.into()).ok());
        }
    }

    fn describe(&mut self, needs: Needs, method: &str, trials: u32) {
        self.plan.needs = needs;
        self.plan.method = method.into();
        self.plan.trials = Some(trials);
    }

    fn first_level(&self, start: &Value) -> Result<f64, Fault> {
        let level = &self.plan.level;
        let converted = start
            .quantity()
            .and_then(|start| self.display.convert(start, level.unit));
        converted
            .filter(|&value| level.range.contains(value))
            .ok_or_else(|| {
                self.place.at("start").fault(
                    format!("`{start}` is not between `min` and `max`"),
                    format!("start from {} to {}", self.written.min, self.written.max),
                )
            })
    }

    fn set_scale(&mut self, scale: Spacing) -> Result<bool, Fault> {
        self.plan.is_logarithmic = scale == Spacing::Log;
        if self.plan.is_logarithmic && self.plan.level.range.low <= 0.0 {
            return Err(self.place.at("min").fault(
                "a log scale cannot reach 0 or below",
                "raise `min` above 0, or set \"scale\": \"linear\" where there is one",
            ));
        }
        Ok(self.plan.is_logarithmic)
    }

    fn all_within(&self, key: &str, values: &[f64], range: Interval) -> Result<(), Fault> {
        if !values.is_empty() && values.iter().all(|&value| range.contains(value)) {
            return Ok(());
        }
        let remedy = format!("give values from {} to {}", range.low, range.high);
        Err(self
            .place
            .at(key)
            .fault(format!("a value of `{key}` is out of range"), remedy))
    }

    fn as_shown(&self, level: f64) -> f64 {
        self.display.as_shown(self.plan.level.quantity(level))
    }

    /// The part of the range that whole frames reach, if the level could be a duration.
    fn range_in_frames(&self) -> Option<Interval> {
        let Variable { range, unit, .. } = self.plan.level;
        let shown = range
            .rising(|level| self.as_shown(level))
            .held_within(range);
        (unit.is_duration() && shown.width() > 0.0).then_some(shown)
    }

    fn staircase_rule(&mut self, written: &StaircaseSpec) -> Result<StaircaseRule, Fault> {
        let rule = StaircaseRule {
            down: written.down,
            up: written.up.unwrap_or(1),
            steps: written.step.to_vec(),
            logarithmic: self.set_scale(written.scale)?,
            bounds: self.plan.level.range.into(),
            reversals: written.reversals as usize,
            most_trials: written
                .trials
                .unwrap_or(written.reversals.saturating_mul(20)),
        };

        let largest_step = if rule.logarithmic {
            1.0
        } else {
            self.plan.level.range.width()
        };
        self.all_within("step", &rule.steps, Interval::new(1e-9, largest_step))?;
        let needed = rule.steps.len().max(2) + 2;
        if rule.reversals < needed {
            return Err(self.place.at("reversals").fault(
                "there are too few reversals for a threshold, since the first ones are left out",
                format!("ask for at least {needed}"),
            ));
        }
        Ok(rule)
    }

    fn add_staircase(&mut self, written: &StaircaseSpec) -> Result<(), Fault> {
        let start = self.first_level(&written.start)?;
        let rule = self.staircase_rule(written)?;

        let per_reversal = rule.down.saturating_add(rule.up).saturating_add(1);
        let typical = (rule.reversals as u32)
            .saturating_mul(per_reversal)
            .min(rule.most_trials);
        self.describe(
            Needs::RightAndWrong,
            &format!("{}-down {}-up staircase", rule.down, rule.up),
            typical,
        );
        if !rule.logarithmic {
            self.plan.levels = rule.levels_from(start, MOST_NAMED_LEVELS);
        }

        if let Some(range) = self.range_in_frames() {
            let rule = StaircaseRule {
                bounds: range.into(),
                ..rule.clone()
            };
            self.plan.start_in_frames =
                Some(copies(move || Staircase::new(rule, range.hold(start))));
        }
        self.plan.start = copies(move || Staircase::new(rule, start));
        Ok(())
    }

    fn quest_grid(&self, written: &QuestPlusSpec) -> Result<QuestGrid, Fault> {
        let levels = log_spaced(
            self.plan.level.range,
            written.levels.unwrap_or(41).clamp(2, 201),
        );
        let usual_slopes = (1..=20).map(|step| f64::from(step) / 2.0).collect();
        let usual_lapses = vec![0.0, 0.01, 0.02, 0.03, 0.04];
        let grid = QuestGrid {
            thresholds: levels.clone(),
            levels,
            slopes: written.slopes.clone().unwrap_or(usual_slopes),
            lapses: written.lapses.clone().unwrap_or(usual_lapses),
            guess: written.guess,
        };

        self.all_within("slopes", &grid.slopes, Interval::new(0.1, 100.0))?;
        self.all_within("lapses", &grid.lapses, Interval::new(0.0, 0.25))?;
        Ok(grid)
    }

    fn add_quest(&mut self, written: &QuestPlusSpec) -> Result<(), Fault> {
        self.set_scale(Spacing::Log)?;
        let grid = self.quest_grid(written)?;
        let trials = written.trials;
        self.describe(Needs::RightAndWrong, "QUEST+", trials);

        if let Some(range) = self.range_in_frames() {
            let mut levels: Vec<f64> = grid
                .levels
                .iter()
                .map(|&level| self.as_shown(level))
                .collect();
            levels.dedup();
            let grid = QuestGrid {
                levels,
                thresholds: log_spaced(range, grid.levels.len() as u32),
                ..grid.clone()
            };
            self.plan.start_in_frames = Some(copies(move || QuestPlus::new(grid, trials)));
        }
        self.plan.start = copies(move || QuestPlus::new(grid, trials));
        Ok(())
    }
}
