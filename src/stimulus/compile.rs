//! From a stimulus's grammar to its compiled form.

use super::aperture::Aperture;
use super::compiled::{Component, Position, Stimulus};
use super::course::Course;
use super::pattern::{Bench, Nature, Pair};
use super::patterns::CompiledPattern;
use super::spec::{LayerSpec, MOST_LAYERS, SizeScale, StimulusSpec};
use crate::base::diagnostic::{Fault, Faults, Place};
use crate::base::units::Unit;
use crate::expr::number::{Expr, fingerprint};
use crate::expr::scope::Reads;
use crate::expr::written::{Number, Size};
use crate::record::design::BLANK;
use crate::record::value::Factors;
use indexmap::IndexMap;
use std::collections::BTreeSet;

/// A stimulus with all that it takes over by `like`. Each part keeps the place of its own stimulus or layer.
#[derive(Clone, Default)]
pub struct Definition<'a> {
    name: &'a str,
    place: Place,
    contrast: Option<(&'a Number, Place)>,
    at: Option<(&'a [Size; 2], Place)>,
    with: Factors,
    layers: Vec<(&'a LayerSpec, Place)>,
}

/// Every stimulus by name, and then `blank`.
pub fn definitions<'a>(
    written: &'a IndexMap<String, StimulusSpec>,
    faults: &mut Faults,
) -> IndexMap<&'a str, Definition<'a>> {
    let mut definitions: IndexMap<&str, Definition> = IndexMap::new();
    for (name, own) in written {
        let place = Place::top("stimuli").at(name);
        let mut definition = Definition::default();
        if let Some(like) = &own.like {
            match definitions.get(like.as_str()) {
                Some(base) => definition = base.clone(),
                None => faults.push(
                    Fault::unknown("earlier stimulus", like, definitions.keys())
                        .at(&place.at("like")),
                ),
            }
        }

        definition.add(name, own, &place);
        if definition.layers.len() > MOST_LAYERS {
            faults.push(place.key().fault(
                format!("this stimulus has over {MOST_LAYERS} layers"),
                "use fewer",
            ));
            definition.layers.clear();
        }
        definitions.insert(name, definition);
    }

    definitions.entry(BLANK).or_insert(Definition {
        name: BLANK,
        ..Definition::default()
    });
    definitions
}

/// What a phase adds to a stimulus that it shows.
#[derive(Default)]
pub struct Placement {
    pub at: Option<Pair>,
    pub reveal: Option<Expr>,
}

/// What the layers of one stimulus share.
struct Whole<'a> {
    contrast: &'a Expr,
    offsets: Vec<Pair>,
    reveal: Option<&'a Expr>,
    size_scale: Option<SizeScale>,
    variable_count: usize,
}

impl<'a> Definition<'a> {
    fn add(&mut self, name: &'a str, own: &'a StimulusSpec, place: &Place) {
        self.name = name;
        self.place = place.key();
        if let Some(contrast) = &own.contrast {
            self.contrast = Some((contrast, place.clone()));
        }
        if let Some(at) = &own.at {
            self.at = Some((at, place.clone()));
        }
        self.with.extend(own.with.clone());

        for (index, layer) in own.layers.iter().enumerate() {
            self.layers.push((layer, place.at("layers").at(index)));
        }
    }

    pub fn compile(
        &self,
        bench: &Bench,
        placement: &Placement,
        size_scale: Option<SizeScale>,
        variable_count: usize,
    ) -> Result<Stimulus, Fault> {
        let scope = bench.scope.with(&self.with);
        let bench_at = |place| Bench {
            scope: &scope,
            place,
            ..*bench
        };

        let contrast = match &self.contrast {
            Some((contrast, place)) => bench_at(place).number("contrast", *contrast)?,
            None => Expr::constant(1.0, &self.place),
        };
        let mut offsets = Vec::from_iter(placement.at.clone());
        if let Some((at, place)) = &self.at {
            offsets.push(bench_at(place).pair("at", at)?);
        }

        let whole = Whole {
            contrast: &contrast,
            offsets,
            reveal: placement.reveal.as_ref(),
            size_scale,
            variable_count,
        };
        let mut components = Vec::new();
        let mut variables = BTreeSet::new();
        for (written, place) in &self.layers {
            let component = component(written, &bench_at(place), &whole)?;
            if component.is_visible() {
                variables.extend(&component.geometry);
                variables.extend(
                    whole.variables_in(component.course.exprs().chain([&component.amplitude])),
                );
            }
            components.push(component);
        }

        let visible = components.iter().filter(|component| component.is_visible());
        let looks: Vec<_> = visible
            .map(|component| (component.look, &component.position))
            .collect();
        Ok(Stimulus {
            name: self.name.into(),
            place: self.place.clone(),
            fingerprint: fingerprint(&looks),
            contrast,
            components,
            variables,
            factors: BTreeSet::new(),
        })
    }
}

impl Whole<'_> {
    fn variables_in<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> BTreeSet<usize> {
        let own =
            |expr: &'e Expr| (0..self.variable_count).filter(|&variable| expr.degree(variable) > 0);
        exprs.into_iter().flat_map(own).collect()
    }
}

/// A layer's pattern and its windows.
struct Shape {
    pattern: CompiledPattern,
    aperture: Aperture<Expr>,
    sigma: Option<Expr>,
}

fn component(written: &LayerSpec, bench: &Bench, whole: &Whole) -> Result<Component, Fault> {
    let (shape, reads) = bench.scope.ground.watch(|| shape(written, bench));
    let Shape {
        pattern,
        aperture,
        sigma,
    } = shape?;

    let weight = bench.or("weight", &written.weight, 1.0)?;
    let amplitude = whole
        .contrast
        .scaled(bench.background.luminance)
        .times(&weight);
    let position = position(written, bench, whole)?;
    let course = Course {
        flicker: bench.optional("flicker", &written.flicker)?,
        fade: bench.optional("fade", &written.fade)?,
        pulse: bench.optional("pulse", &written.pulse)?,
    };

    // What cannot change its look is dropped, so that no level can hide there.
    let mut turns = bench.or("orientation", &written.orientation, 0.0)?;
    if pattern.drawn.is_round() && !matches!(aperture, Aperture::Rectangle { .. }) {
        turns = Expr::constant(0.0, bench.place);
    }
    let is_grid = pattern.drawn.nature() != Nature::Formula;
    let reveal = if is_grid { whole.reveal.cloned() } else { None };

    let mut geometry =
        whole.variables_in(position.exprs().into_iter().chain([&turns]).chain(&reveal));
    geometry.extend(&reads.variables);
    Ok(Component {
        look: fingerprint(&(
            pattern.fingerprint,
            &amplitude,
            &turns,
            &aperture,
            &sigma,
            &course,
            &reveal,
        )),
        is_local: is_local(&position, &reads, whole),
        pattern: pattern.drawn,
        place: bench.place.clone(),
        shape: reads,
        weight,
        amplitude,
        position,
        turns,
        aperture,
        sigma,
        course,
        reveal,
        geometry,
    })
}

fn is_local(position: &Position, shape: &Reads, whole: &Whole) -> bool {
    let is_central = position
        .exprs()
        .iter()
        .all(|expr| expr.fixed() == Some(0.0));
    whole.size_scale == Some(SizeScale::Local) && shape.degrees && !is_central
}

fn shape(written: &LayerSpec, bench: &Bench) -> Result<Shape, Fault> {
    if let Some(key) = written.pattern.needs().iter().find(|key| !written.has(key)) {
        return Err(bench.missing(key));
    }
    let size = written
        .size
        .as_ref()
        .map(|size| bench.pair("size", size))
        .transpose()?;
    let pattern = written.pattern.compile(&Bench {
        size: size.as_ref(),
        ..*bench
    })?;

    let rectangle = if written.pattern.owns_size() {
        None
    } else {
        size
    };
    Ok(Shape {
        pattern,
        aperture: aperture(written, rectangle, bench)?,
        sigma: bench.optional("sigma", &written.sigma)?,
    })
}

fn aperture(
    written: &LayerSpec,
    rectangle: Option<Pair>,
    bench: &Bench,
) -> Result<Aperture<Expr>, Fault> {
    let radius = bench.optional("radius", &written.radius)?;
    let inner = bench.optional("inner_radius", &written.inner_radius)?;

    match (radius, inner, rectangle) {
        (None, None, None) => Ok(Aperture::Open),
        (None, None, Some(size)) => Ok(Aperture::Rectangle {
            width: size.x,
            height: size.y,
        }),
        (Some(radius), None, None) => Ok(Aperture::Disc(radius)),
        (Some(outer), Some(inner), None) => Ok(Aperture::Ring { inner, outer }),
        (Some(_), _, Some(size)) => Err(size.x.place.fault(
            "a layer has one hard window",
            "keep either `radius` or `size`",
        )),
        (None, Some(inner), _) => Err(inner.place.fault(
            "`inner_radius` needs a larger `radius` around it",
            "add `radius`",
        )),
    }
}

/// The sum of the phase's, the stimulus's and the layer's `at`.
fn position(written: &LayerSpec, bench: &Bench, whole: &Whole) -> Result<Position, Fault> {
    let own = written
        .at
        .as_ref()
        .map(|at| bench.pair("at", at))
        .transpose()?;
    let zero = Expr::constant(0.0, bench.place);
    let origin = Pair {
        x: zero.clone(),
        y: zero,
    };
    let mut position = Position {
        angle: origin.clone(),
        shift: origin,
    };

    let true_angles = bench.scope.ground.conventions.true_angles;
    let add = |offset: &Expr, angle: &mut Expr, shift: &mut Expr| {
        let sum = if true_angles && offset.unit != Unit::Pixels {
            angle
        } else {
            shift
        };
        *sum = sum.plus(offset);
    };
    for offset in whole.offsets.iter().chain(&own) {
        add(&offset.x, &mut position.angle.x, &mut position.shift.x);
        add(&offset.y, &mut position.angle.y, &mut position.shift.y);
    }
    Ok(position)
}
