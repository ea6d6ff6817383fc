//! What analyses need to know of a protocol. It is stored with each session, so that old sessions
//! are analysed without being planned again.

use super::spec::{LayerSpec, Pattern};
use super::{Bindings, Plan, Showing, Trial};
use crate::fit::{Matrix, Space, statistics::mean};
use crate::stimulus::{Aperture, Content, Layer};
use crate::trial::{Kind, Moment};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Design {
    pub title: String,
    /// In cd/m2, after any scaling.
    pub background: f64,
    pub luminance_scale: f64,
    pub questions: IndexMap<String, QuestionDesign>,
    pub stimuli: IndexMap<String, StimulusDesign>,
    /// Each procedure's method, in words.
    pub procedures: IndexMap<String, String>,
    /// The names of the derived values.
    pub derived: Vec<String>,
    /// Everything that decides what the observer sees and is asked. Sessions are pooled only if it is equal.
    pub definition: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuestionDesign {
    pub kind: Kind,
    pub choices: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StimulusDesign {
    pub measures: IndexMap<String, f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compound: Option<Compound>,
}

/// Concentric discs plus J0, whose frequency and weight are factors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compound {
    /// Each disc's radius in degrees, and its weight.
    pub discs: Vec<[f64; 2]>,
    pub frequency: String,
    pub weight: String,
}

impl Plan {
    /// The first trial that shows a stimulus, and where in it.
    pub fn first_showing(&self, name: &str) -> Option<(Trial, [usize; 2])> {
        let index = self.protocol.spec.stimuli.get_index_of(name)?;
        self.every_trial().find_map(|trial| {
            let place = trial.shown.iter().enumerate().find_map(|(phase, shown)| {
                Some([
                    phase,
                    shown.iter().position(|[stimulus, _]| *stimulus == index)?,
                ])
            })?;
            Some((trial, place))
        })
    }

    /// Values for a stimulus's factors, from the first trial that shows it, and that phase's length.
    pub fn example(&self, name: &str) -> (Bindings, Option<u32>) {
        let Some((trial, [phase, place])) = self.first_showing(name) else {
            return (Bindings::new(), None);
        };
        let placed = self.protocol.spec.trials[&trial.setup.template][phase].show[place].placed();
        let (values, mut factors) = (self.scope(), trial.setup.factors.clone());
        let scope = values.with(&trial.setup.factors);
        factors.extend(
            placed
                .iter()
                .flat_map(|placed| &placed.with)
                .filter_map(|(name, value)| {
                    Some((name.clone(), scope.trace(value).ok()?.0.clone()))
                }),
        );
        (factors, trial.script.phases[phase].frames)
    }

    /// The layers of a trial's judged stimulus, at their strongest, at one level.
    pub fn target_layers(&self, trial: &Trial, target: usize, level: Option<f64>) -> Vec<Layer> {
        let Some((_, [phase, place])) = trial.targets.get(target) else {
            return Vec::new();
        };
        self.shown_layers(
            trial,
            &Moment {
                frame_in_phase: Showing::STRONGEST,
                level,
                ..trial.script.opening(*phase)
            },
            *place,
            0,
        )
        .unwrap_or_default()
    }

    pub fn design(&self) -> Design {
        let (spec, json) = (&self.protocol.spec, &self.protocol.source.json);
        let mut stimuli: IndexMap<String, StimulusDesign> = IndexMap::new();
        for (name, written) in &spec.stimuli {
            let analysed = |layer: &LayerSpec| {
                matches!(
                    layer.pattern,
                    Pattern::Spectrogram(_) | Pattern::Bessel { .. }
                )
            };
            let showing = Showing {
                frame: Showing::STRONGEST,
                contrast: Some(1.0),
                ..Showing::default()
            };
            let layers = if written.layers.iter().any(analysed) {
                self.layers(name, &self.example(name).0, &showing)
                    .unwrap_or_default()
            } else {
                Vec::new()
            };
            let built_in =
                layers
                    .iter()
                    .filter_map(Layer::grid)
                    .find_map(|grid| match &grid.content {
                        Content::Spectrogram(spectrogram) => {
                            Some(spectrogram.measures(grid.size[0] as usize))
                        }
                        _ => None,
                    });
            let measures = built_in
                .into_iter()
                .flatten()
                .map(|(name, value)| (name.to_owned(), value))
                .chain(written.measures.clone())
                .collect();
            stimuli.insert(
                name.clone(),
                StimulusDesign {
                    measures,
                    compound: self.compound(&written.layers, &layers),
                },
            );
        }
        let cycles = stimuli
            .values()
            .filter_map(|stimulus| stimulus.measures.get("cycles").copied())
            .sorted_by(f64::total_cmp)
            .collect_vec();
        for measures in stimuli.values_mut().map(|stimulus| &mut stimulus.measures) {
            if let Some(&own) = measures.get("cycles") {
                let ranks = cycles
                    .iter()
                    .positions(|&other| other == own)
                    .map(|rank| rank as f64 + 1.0)
                    .collect_vec();
                measures.insert("periodicity".into(), mean(&ranks));
            }
        }
        let rows = json["blocks"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|block| {
                serde_json::json!(
                    ["name", "trial", "conditions", "random", "pairs"].map(|key| &block[key])
                )
            });
        let whole = [
            "background",
            "luminance_scale",
            "field",
            "fixation",
            "values",
            "groups",
            "stimuli",
            "trials",
        ];
        let seen = whole
            .map(|key| (key.to_owned(), json[key].clone()))
            .into_iter()
            .chain([("blocks".into(), rows.collect())]);
        Design {
            title: self.protocol.title().into(),
            background: self.background,
            luminance_scale: spec.luminance_scale.unwrap_or(1.0),
            questions: self
                .questions
                .iter()
                .map(|(name, question)| {
                    (
                        name.clone(),
                        QuestionDesign {
                            kind: question.kind,
                            choices: question.choices.clone(),
                        },
                    )
                })
                .collect(),
            stimuli,
            procedures: self
                .procedures
                .iter()
                .map(|(name, procedure)| (name.clone(), procedure.method.clone()))
                .collect(),
            derived: spec
                .values
                .keys()
                .filter(|name| !self.values.contains_key(*name))
                .cloned()
                .collect(),
            definition: serde_json::Map::from_iter(seen).into(),
        }
    }

    fn compound(&self, written: &[LayerSpec], layers: &[Layer]) -> Option<Compound> {
        let (mut discs, mut factors) = (Vec::new(), None);
        for (written, layer) in written.iter().zip(layers) {
            match (&written.pattern, layer.aperture) {
                _ if layer.centre != layers[0].centre => return None,
                (Pattern::Disc, Aperture::Disc(radius)) => discs.push([
                    radius / self.rig.scale.pixels_per_degree,
                    layer.amplitude / self.background,
                ]),
                (Pattern::Bessel { frequency }, _) => {
                    factors = Some((
                        frequency.0.reference()?,
                        written.weight.as_ref()?.0.reference()?,
                    ))
                }
                _ => return None,
            }
        }
        factors
            .filter(|_| !discs.is_empty())
            .map(|(frequency, weight)| Compound {
                discs,
                frequency: frequency.into(),
                weight: weight.into(),
            })
    }
}

impl Design {
    pub const SPECTROGRAM_MEASURES: [&str; 4] = [
        "low-frequency energy",
        "mid-frequency energy",
        "contrast",
        "periodicity",
    ];

    /// The measures that all of these stimuli have and that differ among them, with their values.
    pub fn measures(&self, names: &[String]) -> Vec<(&str, Vec<f64>)> {
        let known = names
            .first()
            .and_then(|name| self.stimuli.get(name))
            .into_iter()
            .flat_map(|first| first.measures.keys());
        let values = |measure: &str| -> Option<Vec<f64>> {
            names
                .iter()
                .map(|name| self.stimuli.get(name)?.measures.get(measure).copied())
                .collect()
        };
        known
            .filter_map(|measure| Some((measure.as_str(), values(measure)?)))
            .filter(|(_, values)| !values.iter().all_equal())
            .collect()
    }

    /// Those measures as a space, if there are several. Cycles count once, by their rank.
    pub fn physical_space(&self, names: &[String]) -> Option<Space> {
        let mut space = Space {
            stimuli: names.to_vec(),
            dimensions: Vec::new(),
            coordinates: Matrix::zeros(names.len(), 0),
        };
        for (name, values) in self
            .measures(names)
            .into_iter()
            .filter(|(name, _)| *name != "cycles")
        {
            space.append(name, &values);
        }
        (space.dimensions.len() > 1).then_some(space)
    }
}
