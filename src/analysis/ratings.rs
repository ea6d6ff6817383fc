//! Ratings of pairs, gathered over a pool's observers.

use super::conditions::{Levels, conditions};
use super::dataset::{Answer, Dataset};
use super::finding::Scope;
use super::options::Options;
use super::pool::Pool;
use super::wording::joined;
use crate::fit::Proximities;
use crate::record::design::{Design, kinds};
use crate::record::value::label;
use itertools::Itertools;

/// The ratings that one question got in one part of a study.
pub struct Ratings {
    pub scope: Scope,
    /// None if too few of them differ.
    pub data: Option<Proximities>,
}

struct Judgement<'a> {
    rater: String,
    /// In the protocol's order.
    pair: [&'a String; 2],
    rating: f64,
}

impl<'a> Judgement<'a> {
    fn new(answer: &Answer<'a>, rater: &str, design: &Design) -> Option<Self> {
        let [a, b] = answer.trial.stimuli.as_slice() else {
            return None;
        };
        let mut pair = [a, b];
        pair.sort_by_key(|name| design.stimuli.get_index_of(*name));
        Some(Self {
            rater: rater.into(),
            pair,
            rating: answer.given.response.as_ref()?.parse().ok()?,
        })
    }
}

/// Ratings under another condition count as another rater's, so that they are not averaged.
fn judgements<'a>(dataset: &Dataset<'a>, question: &str, options: &Options) -> Vec<Judgement<'a>> {
    let session = if options.by_session {
        &dataset.scope.condition
    } else {
        ""
    };
    let mut judgements = Vec::new();
    for condition in conditions(&dataset.answers_to(question), Levels::Apart, dataset.design) {
        let rater = joined([&dataset.scope.observer, session, &label(&condition.factors)]);
        judgements.extend(
            condition
                .answers
                .iter()
                .filter_map(|answer| Judgement::new(answer, &rater, dataset.design)),
        );
    }
    judgements
}

fn proximities(
    mut judgements: Vec<Judgement>,
    are_similarities: bool,
    design: &Design,
) -> Option<Proximities> {
    judgements
        .sort_by_key(|judgement| judgement.pair.map(|name| design.stimuli.get_index_of(name)));
    let rows = judgements.iter().map(
        |Judgement {
             rater,
             pair: [a, b],
             rating,
         }| ([rater.as_str(), a, b], *rating),
    );
    Proximities::from_judgements(&rows.collect_vec(), are_similarities, true)
}

pub fn gather(pool: &Pool, options: &Options) -> Vec<Ratings> {
    let design = pool.design();
    let part_of = |dataset: &Dataset| {
        if options.by_session {
            String::new()
        } else {
            dataset.scope.condition.clone()
        }
    };

    let mut gathered = Vec::new();
    for (name, question) in &design.questions {
        let are_similarities = question.kind == kinds::SIMILARITY;
        if !are_similarities && question.kind != kinds::DISSIMILARITY {
            continue;
        }

        for part in pool.datasets.iter().map(part_of).unique() {
            let own = pool
                .datasets
                .iter()
                .filter(|dataset| part_of(dataset) == part);
            let judgements = own
                .flat_map(|dataset| judgements(dataset, name, options))
                .collect_vec();
            if !judgements.is_empty() {
                let data = proximities(judgements, are_similarities, design);
                gathered.push(Ratings {
                    scope: pool.scope().narrowed(&part),
                    data,
                });
            }
        }
    }
    gathered
}
