//! Looking up `$references`. Scopes exist only while a protocol is being compiled.

use super::number::{Expr, Variable};
use super::wording::Wording;
use super::written::{Duration, Parameter, is_name_character, reference};
use crate::base::diagnostic::{Fault, Place, Topic, nearest};
use crate::base::display::Display;
use crate::base::units::{Dimension, Quantity, Unit};
use crate::record::conventions::Conventions;
use crate::record::value::{Factors, Value};
use std::cell::RefCell;
use std::collections::BTreeSet;

/// What compiling some part of a protocol looked at.
#[derive(Clone, Debug, Default)]
pub struct Reads {
    pub variables: BTreeSet<usize>,
    /// The trial's and the group's factors that served as numbers, and as names or text.
    pub numbers: BTreeSet<String>,
    pub names: BTreeSet<String>,
    /// Those that served as durations in whole frames.
    pub whole_frames: BTreeSet<String>,
    /// The entries of `values` and `with` that gave a literal.
    pub defaults: BTreeSet<String>,
    /// Whether any size was an angle, and whether any was in pixels.
    pub degrees: bool,
    pub pixels: bool,
}

impl Reads {
    pub fn add(&mut self, other: &Self) {
        self.variables.extend(&other.variables);
        self.numbers.extend(other.numbers.iter().cloned());
        self.names.extend(other.names.iter().cloned());
        self.whole_frames.extend(other.whole_frames.iter().cloned());
        self.defaults.extend(other.defaults.iter().cloned());
        self.degrees |= other.degrees;
        self.pixels |= other.pixels;
    }

    pub fn uses(&self, factor: &str) -> bool {
        self.numbers.contains(factor) || self.names.contains(factor)
    }
}

/// What all the scopes of one compilation share.
pub struct Ground {
    pub display: Display,
    pub conventions: Conventions,
    pub luminance_scale: f64,
    /// Every factor that any block sets.
    pub factors: BTreeSet<String>,
    pub derived: BTreeSet<String>,
    pub reads: RefCell<Reads>,
    /// What format 1 would have shown otherwise.
    pub unlike_format_1: RefCell<BTreeSet<&'static str>>,
}

impl Ground {
    /// Does some work, and says what it read.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> (T, Reads) {
        let before = self.reads.take();
        let result = work();
        let own = self.reads.replace(before);
        self.reads.borrow_mut().add(&own);
        (result, own)
    }

    pub fn note_unlike_format_1(&self, what: &'static str) {
        self.unlike_format_1.borrow_mut().insert(what);
    }
}

/// Some factors, and the scope in which other references are looked up.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub ground: &'a Ground,
    factors: &'a Factors,
    /// Whether these can differ between trials or observers, as `values` and `with` cannot.
    can_differ: bool,
    variables: &'a [Variable],
    outer: Option<&'a Scope<'a>>,
}

/// What a value stands for, and the last factor on the way there.
struct Found<'a> {
    meaning: Meaning<'a>,
    name: Option<&'a str>,
    can_differ: bool,
    /// Where references within its text are looked up. An entry of `values` has nowhere to look.
    scope: Option<&'a Scope<'a>>,
}

enum Meaning<'a> {
    Literal(&'a Value),
    Variable(usize, &'a Variable),
}

impl<'a> Scope<'a> {
    pub fn new(ground: &'a Ground, values: &'a Factors) -> Self {
        Self {
            ground,
            factors: values,
            can_differ: false,
            variables: &[],
            outer: None,
        }
    }

    /// With the entries of a `with`.
    pub fn with(&'a self, factors: &'a Factors) -> Self {
        Self {
            outer: Some(self),
            ..Self::new(self.ground, factors)
        }
    }

    /// With a trial's or a group's factors.
    pub fn varying(&'a self, factors: &'a Factors, variables: &'a [Variable]) -> Self {
        Self {
            can_differ: true,
            variables,
            ..self.with(factors)
        }
    }

    fn chain(&self) -> impl Iterator<Item = &Scope<'a>> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }

    fn knows(&self, name: &str) -> bool {
        self.chain().any(|scope| {
            scope.factors.contains_key(name)
                || scope.variables.iter().any(|variable| variable.name == name)
        })
    }

    fn find<'b>(&'b self, value: &'b Value) -> Result<Found<'b>, Fault> {
        match reference(value.text()) {
            Some(name) => self.find_named(name),
            None => Ok(Found {
                meaning: Meaning::Literal(value),
                name: None,
                can_differ: false,
                scope: Some(self),
            }),
        }
    }

    /// Whether a trial's factor stands for another of the same trial.
    fn is_alias(&self, name: &str, further: &str) -> bool {
        let is_variable = self
            .variables
            .iter()
            .any(|variable| variable.name == further);
        let is_own = further != name && (is_variable || self.factors.contains_key(further));
        is_own && self.can_differ && self.ground.conventions.values_as_used
    }

    /// The last of the trial's factors that one stands for. In a circle, it is any of them.
    fn end_of_aliases<'b>(&'b self, mut name: &'b str) -> &'b str {
        for _ in self.factors {
            match self
                .factors
                .get(name)
                .and_then(|value| reference(value.text()))
            {
                Some(further) if self.is_alias(name, further) => name = further,
                _ => break,
            }
        }
        name
    }

    /// The factor or variable of the same trial that a factor stands for, if it does.
    pub fn aliased<'b>(&'b self, name: &'b str) -> Option<&'b str> {
        Some(self.end_of_aliases(name)).filter(|end| *end != name)
    }

    fn find_named<'b>(&'b self, name: &'b str) -> Result<Found<'b>, Fault> {
        for scope in self.chain() {
            let name = scope.end_of_aliases(name);
            let found = |meaning| Found {
                meaning,
                name: Some(name),
                can_differ: scope.can_differ,
                scope: scope.outer,
            };
            if let Some(index) = scope
                .variables
                .iter()
                .position(|variable| variable.name == name)
            {
                return Ok(found(Meaning::Variable(index, &scope.variables[index])));
            }

            let Some(value) = scope.factors.get(name) else {
                continue;
            };
            return match (reference(value.text()), scope.outer) {
                (None, _) => Ok(found(Meaning::Literal(value))),
                (Some(further), Some(outer)) => outer.find_named(further),
                (Some(_), None) => Err(Fault::new(
                    format!("`${name}` is itself a reference"),
                    "give it a literal value",
                )),
            };
        }
        Err(self.open_factor(name))
    }

    fn open_factor(&self, name: &str) -> Fault {
        if self.ground.derived.contains(name) {
            let fault = Fault::new(
                format!(
                    "`${name}` is derived, and no earlier block measures a threshold for it in this condition"
                ),
                "put the measuring block first, and give it a condition with the same factors",
            );
            return fault.about(Topic::OpenFactor);
        }

        let known = self.chain().flat_map(|scope| {
            let variables = scope.variables.iter().map(|variable| &variable.name);
            scope.factors.keys().chain(variables)
        });
        let references: Vec<String> = known.map(|known| format!("${known}")).collect();
        let remedy = match nearest(&format!("${name}"), references.iter().map(String::as_str)) {
            Some(nearest) if name.chars().count() > 1 => format!("did you mean `{nearest}`?"),
            _ => format!("give `{name}` a value in the block's `conditions`, or in `values`"),
        };
        Fault::new(format!("unknown factor `${name}`"), remedy).about(Topic::OpenFactor)
    }

    fn note(&self, found: &Found, set: impl FnOnce(&mut Reads) -> &mut BTreeSet<String>) {
        let mut reads = self.ground.reads.borrow_mut();
        if let Meaning::Variable(index, _) = found.meaning {
            reads.variables.insert(index);
        }
        if let Some(name) = found.name {
            let set = if found.can_differ {
                set(&mut reads)
            } else {
                &mut reads.defaults
            };
            set.insert(name.into());
        }
    }

    pub fn number<P: Parameter>(&self, parameter: &P, place: &Place) -> Result<Expr, Fault> {
        let found = self
            .find(parameter.value())
            .map_err(|fault| fault.at(place))?;
        self.note(&found, |reads| &mut reads.numbers);

        let quantity = quantity(&found, P::DIMENSION).map_err(|fault| fault.at(place))?;
        let mut expr = match found.meaning {
            Meaning::Literal(_) => Expr::constant(self.on_this_rig(quantity, P::DIMENSION), place),
            Meaning::Variable(index, variable) => Expr::variable(index, place)
                .scaled(self.on_this_rig(variable.quantity(1.0), P::DIMENSION)),
        };
        expr.unit = quantity.unit;
        if found.can_differ {
            expr.factor = found.name.map(Into::into);
        }
        Ok(expr)
    }

    fn on_this_rig(&self, quantity: Quantity, dimension: Dimension) -> f64 {
        let display = &self.ground.display;
        let mut reads = self.ground.reads.borrow_mut();
        match dimension {
            Dimension::Size if quantity.unit == Unit::Pixels => {
                reads.pixels = true;
                quantity.value
            }
            Dimension::Size => {
                reads.degrees = true;
                display.pixels(quantity)
            }
            Dimension::SpatialFrequency => {
                reads.degrees = true;
                quantity.value / display.pixels_per_degree
            }
            Dimension::Duration => display.frames(quantity),
            Dimension::Angle => quantity.value / 360.0,
            Dimension::Luminance => quantity.value * self.ground.luminance_scale,
            _ => quantity.value,
        }
    }

    /// A duration that will be rounded to whole frames.
    pub fn whole_frames(&self, duration: &Duration, place: &Place) -> Result<Expr, Fault> {
        let frames = self.number(duration, place)?;
        if let Some(factor) = &frames.factor {
            self.ground
                .reads
                .borrow_mut()
                .whole_frames
                .insert(factor.to_string());
        }
        Ok(frames)
    }

    /// A number that must be known before the session.
    pub fn fixed<P: Parameter>(&self, parameter: &P, place: &Place) -> Result<f64, Fault> {
        self.number(parameter, place)?.fixed().ok_or_else(|| {
            place.fault(
                "neither a procedure nor a derived value can set this",
                "give it a value of its own, or one from the block's `conditions`",
            )
        })
    }

    /// A text in which each `$name` gives its value.
    pub fn wording(&self, value: &Value, place: &Place) -> Result<Wording, Fault> {
        let mut wording = Wording::default();
        let found = self.find(value).map_err(|fault| fault.at(place))?;
        self.write(&found, &mut wording)
            .map_err(|fault| fault.at(place))?;
        Ok(wording)
    }

    fn write(&self, found: &Found, wording: &mut Wording) -> Result<(), Fault> {
        self.note(found, |reads| &mut reads.names);
        match (&found.meaning, found.scope) {
            (Meaning::Variable(index, variable), _) => wording.push_variable(*index, variable.unit),
            (Meaning::Literal(value), Some(scope)) if self.ground.conventions.values_in_text => {
                scope.expand(value.text(), wording)?;
            }
            (Meaning::Literal(value), _) => wording.push_text(value.text()),
        }
        Ok(())
    }

    fn expand(&self, mut text: &str, wording: &mut Wording) -> Result<(), Fault> {
        while let Some((before, after)) = text.split_once('$') {
            wording.push_text(before);
            text = after;

            // In `$n-back`, the name may be `n-back` or `n`.
            let word = after
                .split(|character| !is_name_character(character))
                .next()
                .unwrap_or("");
            let cuts = word.rmatch_indices(['-', '_']).map(|(at, _)| &word[..at]);
            let is_factor = |name: &&str| {
                name.starts_with(char::is_alphabetic)
                    && (self.knows(name) || self.ground.factors.contains(*name))
            };
            let Some(name) = std::iter::once(word).chain(cuts).find(is_factor) else {
                wording.push_text("$");
                continue;
            };

            self.ground.note_unlike_format_1("values in text");
            self.write(&self.find_named(name)?, wording)?;
            text = &after[name.len()..];
        }
        wording.push_text(text);
        Ok(())
    }

    /// The value of one of this scope's own factors, with any references in it followed.
    pub fn settled(&self, name: &str, place: &Place) -> Result<Value, Fault> {
        let written = &self.factors[name];
        if !written.text().contains('$') {
            return Ok(written.clone());
        }

        // Its text can use its neighbours, though not itself.
        let mut neighbours = self.factors.clone();
        neighbours.shift_remove(name);
        let outer = self.outer.copied().unwrap_or(*self);
        let text = outer.varying(&neighbours, &[]).name(written, place)?;
        Ok(text.as_str().into())
    }

    /// A text that must be known before the session, such as a name.
    pub fn name(&self, value: &Value, place: &Place) -> Result<String, Fault> {
        let wording = self.wording(value, place)?;
        if wording.variables().next().is_some() {
            return Err(place.fault(
                "a name or a letter cannot follow a level that varies smoothly",
                "use constant stimuli, or a staircase with \"scale\": \"linear\" and at most 1000 levels",
            ));
        }
        Ok(wording.filled(&[]))
    }
}

/// A literal's quantity, or a variable's at its farthest from 0.
fn quantity(found: &Found, dimension: Dimension) -> Result<Quantity, Fault> {
    let admitted = match found.meaning {
        Meaning::Literal(value) => match value.quantity() {
            Some(quantity) => dimension.admit(quantity),
            None => dimension.parse(value.text()),
        },
        Meaning::Variable(_, variable) => {
            dimension.admit(variable.quantity(variable.range.abs().high))
        }
    };
    let sane = admitted.and_then(|quantity| {
        if quantity.value.abs() > Quantity::LARGEST {
            let cause = format!("`{quantity}` is absurdly large");
            return Err(Fault::new(
                cause,
                "keep values within ten million of their unit",
            ));
        }
        Ok(quantity)
    });

    sane.map_err(|fault| match found.name {
        Some(name) => Fault::new(
            format!("{}, and `${name}` has that value", fault.cause),
            fault.remedy,
        ),
        None => fault,
    })
}
