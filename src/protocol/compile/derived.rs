//! Values that come from earlier thresholds, traced to the tracks that measure them.

use crate::base::diagnostic::{Fault, Faults, Place};
use crate::base::units::{Quantity, Unit};
use crate::expr::number::Variable;
use crate::expr::scope::Scope;
use crate::protocol::block::{Block, Condition, Derivation, Track};
use crate::protocol::procedure::bounds;
use crate::protocol::spec::top::{Derived, Spec, ValueOrDerived};
use crate::record::value::Factors;

pub fn written(spec: &Spec) -> impl Iterator<Item = (&String, &Derived)> {
    spec.values.iter().filter_map(|(name, value)| match value {
        ValueOrDerived::Derived(derived) => Some((name, derived)),
        ValueOrDerived::Value(_) => None,
    })
}

/// What can be said of them before any condition.
pub fn check_sources(spec: &Spec, faults: &mut Faults) {
    let measuring = spec
        .blocks
        .iter()
        .filter(|block| block.procedure.is_some() && !block.counterbalanced);
    let names: Vec<&String> = measuring.map(|block| &block.name).collect();

    for (name, derived) in written(spec) {
        let place = Place::top("values").at(name);
        let [low, high] = &derived.within;
        faults.keep(bounds(low, high).map_err(|fault| fault.at(&place.at("within"))));

        for (key, source) in [
            ("threshold", Some(&derived.threshold)),
            ("over", derived.over.as_ref()),
        ] {
            if let Some(source) = source
                && !names.contains(&source)
            {
                faults.push(
                    Fault::unknown("block with a procedure and a fixed place", source, &names)
                        .at(&place.at(key)),
                );
            }
        }
    }
}

/// A track that gives a threshold, and that threshold's unit.
#[derive(Clone, Copy)]
struct Source {
    track: Track,
    unit: Unit,
}

/// Of an earlier block's conditions, the one whose own factors match these.
fn source(name: &str, factors: &Factors, earlier: &[Block]) -> Option<Source> {
    let block = earlier.iter().position(|block| block.name == name)?;
    let conditions = &earlier[block].conditions;
    let varying: Vec<&String> = conditions
        .iter()
        .flat_map(|condition| condition.label.keys())
        .collect();
    let matches = |other: &Condition| {
        other.procedure.is_some()
            && varying
                .iter()
                .all(|name| other.factors.get(*name) == factors.get(*name))
    };

    let condition = conditions.iter().position(matches)?;
    Some(Source {
        track: Track { block, condition },
        unit: conditions[condition].procedure.as_ref()?.level.unit,
    })
}

/// How a condition gets a derived value. It gets none if the sources come later, or have no matching condition.
pub fn derivation(
    name: &str,
    derived: &Derived,
    factors: &Factors,
    scope: &Scope,
    earlier: &[Block],
) -> Result<Option<Derivation>, Fault> {
    let place = Place::top("values").at(name);
    let (Some(threshold), Ok((range, unit))) = (
        source(&derived.threshold, factors, earlier),
        bounds(&derived.within[0], &derived.within[1]),
    ) else {
        return Ok(None);
    };
    let over = derived
        .over
        .as_ref()
        .map(|over| source(over, factors, earlier));
    let times = derived
        .times
        .as_ref()
        .map_or(Ok(1.0), |times| scope.fixed(times, &place.at("times")));
    let (None | Some(Some(_)), Ok(mut times)) = (over, times) else {
        return Ok(None);
    };

    let over = over.flatten();
    if scope.ground.conventions.converted_thresholds {
        let conversion = conversion(threshold, over, unit, scope)
            .ok_or_else(|| mismatch(threshold, over, &place))?;
        if conversion != 1.0 {
            scope
                .ground
                .note_unlike_format_1("derived values in another unit");
        }
        times *= conversion;
    }
    Ok(Some(Derivation {
        variable: Variable {
            name: name.into(),
            range,
            unit,
        },
        threshold: threshold.track,
        over: over.map(|over| over.track),
        times,
    }))
}

/// What takes a threshold, or a ratio of two, into this unit.
fn conversion(threshold: Source, over: Option<Source>, unit: Unit, scope: &Scope) -> Option<f64> {
    let one_in = |unit| {
        scope.ground.display.convert(
            Quantity {
                value: 1.0,
                unit: threshold.unit,
            },
            unit,
        )
    };
    match over {
        Some(over) if over.unit != Unit::None && unit == Unit::None => one_in(over.unit),
        Some(over) if over.unit != Unit::None => None,
        _ => one_in(unit),
    }
}

fn mismatch(threshold: Source, over: Option<Source>, place: &Place) -> Fault {
    let words = |source: Source| match source.unit {
        Unit::None => "a plain number".into(),
        unit => format!("a threshold in {}", unit.symbol()),
    };
    let what = match over {
        Some(over) => format!("{} over {}", words(threshold), words(over)),
        None => words(threshold),
    };
    place.at("within").fault(
        format!("this value is {what}, which these bounds do not measure"),
        "give the bounds in a unit of the threshold's kind, or with none for a ratio of two like thresholds",
    )
}
