//! Blocks, with their conditions crossed and their derived values traced to their sources.

use super::spec::{Block, Derived, Row, ValueOrDerived};
use super::{Bindings, Plan, Setup, Value, value};
use crate::base::diagnostic::Fault;
use crate::base::units::Unit;
use itertools::Itertools;

/// The most combinations of a condition and a random row in one protocol, and the most trials in one block.
const MOST_CONDITIONS: usize = 100_000;
const MOST_TRIALS: usize = 1_000_000;

pub struct BlockPlan {
    pub spec: Block,
    pub conditions: Vec<Condition>,
    /// One is drawn for each trial. There is always at least one, if only an empty one.
    pub random: Vec<Bindings>,
    /// The factor on a psychometric function's axis, for constant stimuli.
    pub level: Option<String>,
}

#[derive(Clone)]
pub struct Condition {
    pub setup: Setup,
    pub derived: Vec<Derivation>,
}

#[derive(Clone)]
pub struct Derivation {
    pub name: String,
    /// The block and the condition that give the threshold, and those that give the divisor.
    pub threshold: [usize; 2],
    pub over: Option<[usize; 2]>,
    pub times: f64,
    pub within: [f64; 2],
    pub unit: Unit,
}

impl BlockPlan {
    /// Trials in one run of the block; an estimate where a procedure decides.
    pub fn trials(&self, plan: &Plan) -> usize {
        let each = |condition: &Condition| {
            condition
                .setup
                .procedure
                .as_ref()
                .map_or(self.spec.repeats, |name| plan.procedures.get(name)?.trials)
        };
        self.spec.trials.map_or_else(
            || {
                self.conditions
                    .iter()
                    .map(|condition| each(condition).unwrap_or(1) as usize)
                    .sum()
            },
            |trials| trials as usize,
        )
    }

    /// The factors whose values differ among the conditions.
    pub fn varying(&self) -> Vec<&String> {
        let names = self
            .conditions
            .iter()
            .flat_map(|condition| condition.setup.factors.keys())
            .unique();
        names
            .filter(|name| {
                !self
                    .conditions
                    .iter()
                    .map(|condition| condition.setup.factors.get(*name))
                    .all_equal()
            })
            .collect()
    }
}

fn cross(rows: &[Row], room: usize) -> Result<Vec<Bindings>, Fault> {
    let size = |row: &Row| {
        row.values()
            .fold(1usize, |size, values| size.saturating_mul(values.len()))
    };
    if let Some((index, row)) = rows.iter().find_position(|row| size(row) == 0) {
        let name = row
            .iter()
            .find(|(_, values)| values.is_empty())
            .map_or("", |(name, _)| name);
        return Err(Fault::new(
            "this list is empty, so there would be no trials",
            "give it a value, or remove the factor",
        )
        .under(&[&index, &name]));
    }
    if rows.iter().map(size).fold(0, usize::saturating_add) > room {
        return Err(Fault::new(
            format!("these make over {MOST_CONDITIONS} conditions"),
            "cross fewer values",
        ));
    }
    let combinations = |row: &Row| {
        row.iter()
            .map(|(name, values)| {
                values
                    .iter()
                    .map(move |value| (name.clone(), value.clone()))
            })
            .multi_cartesian_product()
            .map(Bindings::from_iter)
            .collect_vec()
    };
    Ok(if rows.is_empty() {
        vec![Bindings::new()]
    } else {
        rows.iter().flat_map(combinations).collect()
    })
}

pub(super) fn plan(plan: &Plan, faults: &mut Vec<Fault>) -> Vec<BlockPlan> {
    let (spec, mut blocks, mut room) = (
        &plan.protocol.spec,
        Vec::<BlockPlan>::new(),
        MOST_CONDITIONS,
    );
    for (index, written) in spec.blocks.iter().enumerate() {
        let mut block = BlockPlan {
            spec: written.clone(),
            conditions: Vec::new(),
            random: Vec::new(),
            level: None,
        };
        faults.extend(
            complete(&mut block, plan, &blocks, room)
                .err()
                .map(|fault| fault.at(&[&"blocks", &index])),
        );
        room = room.saturating_sub(block.conditions.len() * block.random.len());
        blocks.push(block);
    }
    for (name, value) in &spec.values {
        let ValueOrDerived::Derived(derived) = value else {
            continue;
        };
        faults.extend(
            value::bounds(&derived.within[0], &derived.within[1])
                .err()
                .map(|fault| fault.at(&[&"values", name, &"within"])),
        );
        for (key, source) in [
            ("threshold", Some(&derived.threshold)),
            ("over", derived.over.as_ref()),
        ] {
            let measuring = || {
                spec.blocks
                    .iter()
                    .filter(|block| block.procedure.is_some() && !block.counterbalanced)
                    .map(|block| &block.name)
            };
            let unknown = source.filter(|source| !measuring().contains(source));
            faults.extend(unknown.map(|source| {
                Fault::unknown(
                    "block with a procedure and a fixed place",
                    source,
                    measuring(),
                )
                .at(&[&"values", name, &key])
            }));
        }
    }
    blocks
}

fn complete(
    block: &mut BlockPlan,
    plan: &Plan,
    earlier: &[BlockPlan],
    room: usize,
) -> Result<(), Fault> {
    let (written, spec) = (&block.spec, &plan.protocol.spec);
    let clashes = [
        (
            earlier.iter().any(|other| other.spec.name == written.name),
            "name",
            "another block has this name",
            "rename one, or run one block several `times`",
        ),
        (
            written.trials.is_some() && written.repeats.is_some(),
            "trials",
            "`trials` and `repeats` both set the length",
            "keep one of them",
        ),
        (
            written.trials.is_some() && written.procedure.is_some(),
            "trials",
            "the procedure sets this block's length",
            "remove it, and set the length in the procedure",
        ),
        (
            written.repeats.is_some()
                && written
                    .procedure
                    .as_ref()
                    .is_some_and(|name| name.reference().is_none()),
            "repeats",
            "the procedure sets this block's length",
            "remove it; `times` runs the block again",
        ),
        (
            written.until.is_some() && written.times.is_none(),
            "until",
            "this block could repeat for ever",
            "add the most runs allowed, such as \"times\": 5",
        ),
        (
            written.sheet && spec.sheet.is_none(),
            "sheet",
            "the protocol has no sheet",
            "add \"sheet\": {\"stimuli\": [...]} at the top level",
        ),
    ];
    if let Some((_, key, cause, remedy)) = clashes.iter().find(|clash| clash.0) {
        return Err(Fault::new(cause, remedy).under(&[key]));
    }
    block.random = cross(&written.random, room).map_err(|fault| fault.under(&[&"random"]))?;
    let sides = written.pairs.iter().flat_map(|names| {
        names
            .iter()
            .enumerate()
            .flat_map(|(at, left)| names[at + 1..].iter().map(move |right| [left, right]))
    });
    let pairs = sides
        .map(|[left, right]| {
            vec![
                ("left".to_owned(), left.clone()),
                ("right".to_owned(), right.clone()),
            ]
        })
        .pad_using(1, |_| Vec::new())
        .collect_vec();
    let rows = cross(&written.conditions, room / block.random.len() / pairs.len())
        .map_err(|fault| fault.under(&[&"conditions"]))?;
    let (values, mut conditions) = (plan.scope(), Vec::new());
    for (mut factors, pair) in rows.into_iter().cartesian_product(pairs) {
        factors.extend(pair);
        if let Some(twice) = block
            .random
            .iter()
            .flat_map(Bindings::keys)
            .find(|name| factors.contains_key(*name))
        {
            return Err(Fault::new(
                format!("`{twice}` is set both here and in `conditions`"),
                "keep it in one of them",
            )
            .under(&[&"random"]));
        }
        let scope = values.with(&factors);
        let named = |key: &str, value: &Value, known: Vec<&str>| match scope.text(value) {
            Ok(name) if known.contains(&name) => Ok(name.to_owned()),
            other => Err(other
                .map_or_else(|fault| fault, |name| Fault::unknown(key, name, known))
                .under(&[&key])),
        };
        let template = match (&written.trial, spec.trials.keys().exactly_one()) {
            (Some(name), _) => named(
                "trial",
                name,
                spec.trials.keys().map(String::as_str).collect(),
            )?,
            (None, Ok(only)) => only.clone(),
            (None, Err(all)) => {
                return Err(Fault::new(
                    "`trial` is missing",
                    format!(
                        "define it under `trials`, and name it here: {}",
                        { all }.join(", ")
                    ),
                ));
            }
        };
        let procedure = written
            .procedure
            .as_ref()
            .map(|name| {
                named(
                    "procedure",
                    name,
                    spec.procedures
                        .keys()
                        .map(String::as_str)
                        .chain(["none"])
                        .collect(),
                )
            })
            .transpose()?;
        let procedure = procedure.filter(|name| spec.procedures.contains_key(name));
        if let Some(vary) = procedure
            .as_ref()
            .map(|name| &plan.procedures[name].vary)
            .filter(|vary| {
                factors.contains_key(*vary)
                    || block.random.iter().any(|row| row.contains_key(*vary))
            })
        {
            return Err(Fault::new(
                format!("`{vary}` is set both by this procedure and by the block's rows"),
                "remove it from the rows",
            )
            .under(&[&"procedure"]));
        }
        let derived = spec.values.iter().filter_map(|(name, value)| match value {
            ValueOrDerived::Derived(derived) if !factors.contains_key(name) => {
                derivation(name, derived, &scope, earlier)
            }
            _ => None,
        });
        conditions.push(Condition {
            derived: derived.collect(),
            setup: Setup {
                template,
                procedure,
                factors,
            },
        });
    }
    block.conditions = conditions;
    if block.trials(plan) > MOST_TRIALS {
        return Err(Fault::new(
            format!("this block has over {MOST_TRIALS} trials"),
            "make it shorter",
        ));
    }
    let rows = || {
        block
            .conditions
            .iter()
            .map(|condition| &condition.setup.factors)
            .chain(&block.random)
    };
    let levels = |name: &String| {
        rows()
            .filter_map(|row| Some(row.get(name)?.quantity()?.value.to_bits()))
            .unique()
            .count()
    };
    let numeric = rows()
        .flat_map(Bindings::keys)
        .unique()
        .filter(|name| levels(name) > 0 && !plan.names_something(name))
        .collect_vec();
    // A factor that settles the right answer, as a place settles the side, is the level only for want of another.
    let answers = spec
        .questions
        .values()
        .filter_map(|question| question.answer.as_ref()?.reference())
        .collect_vec();
    let settles = |name: &String| {
        answers.iter().any(|answer| {
            let pairs = rows()
                .filter_map(|row| Some((row.get(name)?.text(), row.get(*answer)?.text())))
                .unique()
                .collect_vec();
            pairs.iter().map(|pair| pair.0).all_unique()
                && !pairs.iter().map(|pair| pair.1).all_equal()
        })
    };
    let level = match &block.spec.level {
        Some(name) if numeric.contains(&name) => Some(name),
        Some(name) => {
            return Err(Fault::unknown("numeric factor", name, numeric).under(&[&"level"]));
        }
        None => numeric
            .into_iter()
            .filter(|name| levels(name) > 2)
            .rev()
            .max_by_key(|name| (!settles(name), levels(name))),
    };
    if let Some(name) = level.filter(|name| {
        !rows()
            .filter_map(|row| Some(row.get(*name)?.quantity()?.unit))
            .all_equal()
    }) {
        return Err(Fault::new(
            format!("the levels of `{name}` are in different units"),
            "write them all in one",
        )
        .under(&[&"conditions"]));
    }
    block.level = level.cloned();
    Ok(())
}

/// How a condition gets a derived value; `None` if its sources come later or have no matching condition.
fn derivation<'a>(
    name: &str,
    derived: &'a Derived,
    scope: &value::Scope<'a>,
    earlier: &[BlockPlan],
) -> Option<Derivation> {
    let source = |wanted: &String| {
        let (index, block) = earlier
            .iter()
            .find_position(|block| block.spec.name == *wanted)?;
        let varying = block.varying();
        let matches = |other: &Condition| {
            other.setup.procedure.is_some()
                && varying
                    .iter()
                    .all(|name| other.setup.factors.get(*name) == scope.bindings.get(*name))
        };
        Some([index, block.conditions.iter().position(matches)?])
    };
    let (within, unit) = value::bounds(&derived.within[0], &derived.within[1]).ok()?;
    Some(Derivation {
        name: name.into(),
        threshold: source(&derived.threshold)?,
        over: derived
            .over
            .as_ref()
            .map_or(Some(None), |over| source(over).map(Some))?,
        times: derived
            .times
            .as_ref()
            .map_or(Some(1.0), |times| Some(scope.quantity(times).ok()?.value))?,
        within,
        unit,
    })
}

impl Plan {
    /// Whether a factor is used as a name (of a stimulus, an answer, a text), so that `1` is no amount.
    fn names_something(&self, factor: &str) -> bool {
        let spec = &self.protocol.spec;
        let in_phases = spec.trials.values().flatten().flat_map(|phase| {
            phase
                .show
                .iter()
                .map(|show| show.name())
                .chain(&phase.text)
                .chain(&phase.play)
        });
        in_phases
            .chain(
                spec.questions
                    .values()
                    .filter_map(|question| question.answer.as_ref()),
            )
            .any(|value| value.reference() == Some(factor))
    }
}
