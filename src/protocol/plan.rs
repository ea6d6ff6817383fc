//! A protocol on one rig.

use super::spec::ValueOrDerived;
use super::value::{Luminance, Scope};
use super::{Bindings, BlockPlan, ProcedurePlan, Protocol, blocks, check, procedures, questions};
use crate::base::diagnostic::{Fault, Result};
use crate::base::units::{Scale, rounded};
use crate::record::calibration::Calibration;
use crate::stimulus::{Aperture, Layer};
use crate::trial::Question;
use indexmap::IndexMap;
use std::sync::Arc;

/// What a plan needs to know of the display.
#[derive(Clone, Copy, Debug)]
pub struct Rig {
    pub screen: [u32; 2],
    pub scale: Scale,
    /// The lowest and highest luminance.
    pub reach: [f64; 2],
}

impl Rig {
    pub fn new(calibration: &Calibration, refresh_hz: f64) -> Self {
        let geometry = calibration.geometry;
        Self {
            screen: geometry.resolution,
            scale: Scale {
                pixels_per_degree: geometry.pixels_per_degree(),
                refresh_hz,
            },
            reach: calibration.range(),
        }
    }

    pub(super) fn reaches(
        &self,
        what: &str,
        [low, high]: [f64; 2],
        remedy: &str,
    ) -> std::result::Result<(), Fault> {
        let slack = 1e-6 * self.reach[1];
        let beyond = if high > self.reach[1] + slack {
            high
        } else {
            low
        };
        if beyond >= self.reach[0] - slack && beyond <= self.reach[1] + slack {
            return Ok(());
        }
        let [darkest, brightest] = self.reach.map(rounded);
        Err(Fault::new(
            format!(
                "{what} needs {} cd/m2, and this display reaches only {darkest} to {brightest}",
                rounded(beyond)
            ),
            remedy,
        ))
    }

    pub(super) fn fits(
        &self,
        what: &str,
        centre: [f64; 2],
        half: [f64; 2],
    ) -> std::result::Result<(), Fault> {
        let needed = [0, 1].map(|axis| 2.0 * (centre[axis].abs() + half[axis]));
        if (0..2).all(|axis| {
            needed[axis].is_infinite() || needed[axis] <= f64::from(self.screen[axis]) + 0.01
        }) {
            return Ok(());
        }
        let cause = format!(
            "{what} needs a screen of {:.0} x {:.0} px, and this one is {} x {}",
            needed[0], needed[1], self.screen[0], self.screen[1]
        );
        Err(Fault::new(
            cause,
            "make it smaller or more central, or seat the observer nearer and calibrate with that --distance",
        ))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tone {
    pub hertz: f64,
    pub seconds: f64,
    pub volume: f64,
}

pub struct Plan {
    pub protocol: Arc<Protocol>,
    pub rig: Rig,
    /// The values that hold throughout, with those of the observer's group.
    pub values: Bindings,
    pub group: Bindings,
    pub background: f64,
    /// The field's radius.
    pub field: Option<f64>,
    pub fixation: Option<Layer>,
    pub tones: IndexMap<String, Tone>,
    pub questions: IndexMap<String, Arc<Question>>,
    pub procedures: IndexMap<String, ProcedurePlan>,
    pub blocks: Vec<BlockPlan>,
}

impl Plan {
    /// A plan for the observer of this ordinal, in which every trial has been checked at its bounds.
    pub fn new(protocol: &Arc<Protocol>, rig: Rig, ordinal: usize) -> Result<Self> {
        let (plan, mut faults) = Self::draft(protocol, rig, ordinal);
        for group in 0..protocol.spec.groups.len().max(1) {
            let other = (group > 0).then(|| Self::draft(protocol, rig, ordinal + group));
            faults.extend(check::faults(
                other.as_ref().map_or(&plan, |(other, _)| other),
                faults.is_empty(),
            ));
            faults.extend(other.into_iter().flat_map(|(_, faults)| faults));
        }
        if faults.is_empty() {
            Ok(plan)
        } else {
            Err(protocol.source.refuse(faults))
        }
    }

    /// A plan that is good for drawing, without the checks that running it needs.
    pub fn unchecked(protocol: &Arc<Protocol>, rig: Rig, ordinal: usize) -> Self {
        Self::draft(protocol, rig, ordinal).0
    }

    fn draft(protocol: &Arc<Protocol>, rig: Rig, ordinal: usize) -> (Self, Vec<Fault>) {
        let (spec, mut faults) = (&protocol.spec, protocol.faults.clone());
        let literals = spec.values.iter().filter_map(|(name, value)| match value {
            ValueOrDerived::Value(value) => Some((name.clone(), value.clone())),
            ValueOrDerived::Derived(_) => None,
        });
        let group = spec
            .groups
            .get(ordinal % spec.groups.len().max(1))
            .cloned()
            .unwrap_or_default();
        let mut plan = Self {
            protocol: protocol.clone(),
            rig,
            values: literals.chain(group.clone()).collect(),
            group,
            background: (rig.reach[0] + rig.reach[1]) / 2.0,
            field: None,
            fixation: None,
            tones: IndexMap::new(),
            questions: questions::plan(spec, &mut faults),
            procedures: procedures::plan(protocol, &mut faults),
            blocks: Vec::new(),
        };
        plan.set_the_stage(&mut faults);
        plan.blocks = blocks::plan(&plan, &mut faults);
        (plan, faults)
    }

    pub(super) fn scope(&self) -> Scope<'_> {
        Scope {
            bindings: &self.values,
            outer: None,
        }
    }

    pub(super) fn luminance<'a>(
        &self,
        scope: &Scope<'a>,
        luminance: &'a Luminance,
    ) -> std::result::Result<f64, Fault> {
        Ok(scope.quantity(luminance)?.value * self.protocol.spec.luminance_scale.unwrap_or(1.0))
    }

    fn set_the_stage(&mut self, faults: &mut Vec<Fault>) {
        let (spec, rig, scope) = (
            &self.protocol.spec,
            self.rig,
            Scope {
                bindings: &self.values,
                outer: None,
            },
        );
        let reachable = |what, luminance| {
            let luminance = self.luminance(&scope, luminance)?;
            rig.reaches(
                what,
                [luminance; 2],
                "choose a luminance in that range, or scale them all with \"luminance_scale\"",
            )
            .map(|()| luminance)
        };
        let radius = |what, size, share: f64| match rig.scale.pixels(scope.quantity(size)?) * share
        {
            radius if radius > 0.0 => rig.fits(what, [0.0; 2], [radius; 2]).map(|()| radius),
            _ => Err(Fault::new(
                format!("{what} has no size"),
                "make it larger than 0",
            )),
        };
        let mut keep = |keys: &[&dyn std::fmt::Display],
                        result: std::result::Result<f64, Fault>| {
            result.map_err(|fault| faults.push(fault.at(keys))).ok()
        };
        let positive = |luminance: f64| {
            if luminance > 0.0 {
                Ok(luminance)
            } else {
                Err(Fault::new(
                    "contrast has no meaning on a background of 0",
                    "raise it",
                ))
            }
        };
        let background = keep(
            &[&"background"],
            reachable("the background", &spec.background).and_then(positive),
        );
        let field = spec
            .field
            .as_ref()
            .and_then(|diameter| keep(&[&"field"], radius("the field", diameter, 0.5)));
        let fixation = spec.fixation.as_ref().and_then(|dot| {
            let aperture = Aperture::Disc(keep(
                &[&"fixation", &"radius"],
                radius("the dot", &dot.radius, 1.0),
            )?);
            Some(Layer {
                aperture,
                amplitude: keep(
                    &[&"fixation", &"luminance"],
                    reachable("the dot", &dot.luminance),
                )?,
                covers: true,
                ..Layer::default()
            })
        });
        let between = |value: f64, low, high, remedy| {
            if (low..=high).contains(&value) {
                Ok(value)
            } else {
                Err(Fault::new("no such tone can be played", remedy))
            }
        };
        let tones = spec.sounds.iter().map(|(name, sound)| {
            let hertz = scope
                .quantity(&sound.frequency)
                .and_then(|pitch| between(pitch.value, 20.0, 20e3, "choose 20 to 20000 Hz"));
            let seconds = scope.quantity(&sound.duration).and_then(|length| {
                between(
                    rig.scale.seconds(length),
                    0.01,
                    10.0,
                    "choose 10 ms to 10 s",
                )
            });
            let [hertz, seconds] = [("frequency", hertz), ("duration", seconds)]
                .map(|(key, value)| keep(&[&"sounds", name, &key], value).unwrap_or(0.0));
            (
                name.clone(),
                Tone {
                    hertz,
                    seconds,
                    volume: sound.volume.unwrap_or(0.3),
                },
            )
        });
        (self.tones, self.field, self.fixation, self.background) = (
            tones.collect(),
            field,
            fixation,
            background.unwrap_or(self.background),
        );
    }

    pub fn needs_sound(&self) -> bool {
        self.protocol
            .spec
            .trials
            .values()
            .flatten()
            .any(|phase| phase.play.is_some())
    }

    pub fn is_adaptive(&self) -> bool {
        self.blocks
            .iter()
            .flat_map(|block| &block.conditions)
            .any(|condition| condition.setup.procedure.is_some())
    }
}
