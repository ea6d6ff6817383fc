//! Yes/no questions: hits, false alarms, d', criterion and the ROC, at each stage or level.

use crate::analysis::conditions::{Levels, conditions, matching_catches};
use crate::analysis::dataset::Answer;
use crate::analysis::figure::{Axis, DATA_COLOUR, Figure, GUIDE_COLOUR, Mark, Series, Style};
use crate::analysis::finding::{Finding, Listing, Scope};
use crate::analysis::model::{Asked, Findings, Input, Model};
use crate::analysis::options::Options;
use crate::analysis::wording::{short, shown};
use crate::fit::bootstrap::{Estimate, Generator, binomial, proportion};
use crate::fit::detection::{d_prime_and_criterion, roc};
use crate::fit::{Confusion, Matrix};
use crate::record::design::{Design, kinds};
use crate::record::trial::Response;
use crate::record::value::label;
use itertools::Itertools;
use serde_json::json;

pub const MODEL: Model = Model {
    name: "detection",
    by_default: true,
    needs: "the answers to a detection question",
    method: |_| {
        "Rates of hits and false alarms have Wilson intervals, and d' assumes equal variances."
            .into()
    },
    input: Input::Question(analyse),
};

/// The first choice of a detection question means "signal".
fn means_signal(design: &Design, question: &str, choice: Option<&String>) -> bool {
    design
        .questions
        .get(question)
        .is_some_and(|question| question.choices.first() == choice)
}

fn had_signal(design: &Design, answer: &Answer) -> bool {
    means_signal(design, &answer.given.question, answer.given.answer.as_ref())
}

fn said_signal(design: &Design, answer: &Answer) -> bool {
    means_signal(
        design,
        &answer.given.question,
        answer.given.response.as_ref(),
    )
}

/// Another answer of this kind, by the same observer at the same stage or a later one.
fn companion<'a>(design: &Design, answer: &Answer<'a>, kind: &str) -> Option<&'a Response> {
    answer.trial.responses.iter().find(|other| {
        let question = design.questions.get(&other.question);
        other.seat == answer.given.seat
            && other.stage >= answer.given.stage
            && question.is_some_and(|question| question.kind == kind)
    })
}

/// The answers at one stage or level.
struct Step<'a> {
    at: f64,
    signals: Vec<Answer<'a>>,
    noises: Vec<Answer<'a>>,
}

/// A trial that asks several times steps by stage. Otherwise the steps are the fixed levels, which
/// share the catch trials unless those have levels too.
fn steps<'a>(signals: &[Answer<'a>], catches: &[Answer<'a>], staged: bool) -> Vec<Step<'a>> {
    let place = |answer: &Answer| match answer.trial.level() {
        Some(level) if !staged && !answer.is_adaptive() => level.value,
        _ => answer.given.stage.into(),
    };
    let those_at = |answers: &[Answer<'a>], at: f64| {
        let here = answers.iter().filter(|answer| place(answer) == at);
        here.copied().collect_vec()
    };

    let mut steps = Vec::new();
    for at in signals.iter().map(place).sorted_by(f64::total_cmp).dedup() {
        let noises = if staged || signals[0].grouping.catches_have_levels {
            those_at(catches, at)
        } else {
            catches.to_vec()
        };
        steps.push(Step {
            at,
            signals: those_at(signals, at),
            noises,
        });
    }
    steps
}

/// How often the observer said "signal".
#[derive(Clone, Copy)]
struct Tally {
    yes: f64,
    trials: f64,
}

impl Tally {
    fn of(answers: &[Answer], design: &Design) -> Self {
        let yes = answers.iter().filter(|answer| said_signal(design, answer));
        Self {
            yes: yes.count() as f64,
            trials: answers.len() as f64,
        }
    }

    /// A rate of 0 or 1 is moved in by half a trial, or it would never vary.
    fn resampled(self, draws: &mut Generator) -> Self {
        let rate = self.yes.max(0.5).min(self.trials - 0.5) / self.trials;
        Self {
            yes: binomial(self.trials, rate, draws),
            ..self
        }
    }
}

/// d' and the criterion.
fn indices(signals: Tally, noises: Tally) -> [f64; 2] {
    if signals.trials.min(noises.trials) > 1.0 {
        d_prime_and_criterion(signals.yes, signals.trials, noises.yes, noises.trials)
    } else {
        [f64::NAN; 2]
    }
}

fn identification_accuracy(signals: &[Answer], design: &Design) -> Estimate {
    let scores = signals
        .iter()
        .filter_map(|answer| companion(design, answer, kinds::CHOICE)?.correct())
        .collect_vec();
    let right = scores.iter().filter(|&&right| right).count();
    proportion(right as f64, scores.len() as f64)
}

/// One measure at each step.
struct Curve {
    name: &'static str,
    colour: usize,
    estimates: Vec<Estimate>,
}

impl Curve {
    fn new(name: &'static str, colour: usize) -> Self {
        Self {
            name,
            colour,
            estimates: Vec::new(),
        }
    }

    fn values(&self) -> Vec<f64> {
        self.estimates.iter().map(|each| each.value).collect()
    }

    fn series(&self, steps: &[f64]) -> Series {
        let marks = steps
            .iter()
            .zip(&self.estimates)
            .map(|(&at, &estimate)| Mark::within(at, estimate));
        Series::new(self.name, Style::Joined, self.colour, marks)
    }
}

/// One condition's measures.
struct Performance {
    steps: Vec<f64>,
    hits: Curve,
    false_alarms: Curve,
    d_prime: Curve,
    criterion: Curve,
    identification: Curve,
}

impl Performance {
    fn measure(steps: &[Step], design: &Design, options: &Options) -> Self {
        let mut performance = Self {
            steps: Vec::new(),
            hits: Curve::new("Hits", 0),
            false_alarms: Curve::new("False alarms", 1),
            d_prime: Curve::new("d'", 2),
            criterion: Curve::new("Criterion", 3),
            identification: Curve::new("Signals identified", 4),
        };
        for step in steps {
            performance.add(step, design, options);
        }
        performance
    }

    fn add(&mut self, step: &Step, design: &Design, options: &Options) {
        let signals = Tally::of(&step.signals, design);
        let noises = Tally::of(&step.noises, design);
        let hits = proportion(signals.yes, signals.trials);
        let false_alarms = proportion(noises.yes, noises.trials);
        let identification = identification_accuracy(&step.signals, design);

        let estimates = options
            .bootstrap()
            .estimates(&indices(signals, noises), |draws| {
                indices(signals.resampled(draws), noises.resampled(draws)).to_vec()
            });
        let [d_prime, criterion] = estimates[..] else {
            unreachable!("each index gets one estimate");
        };

        self.steps.push(step.at);
        self.hits.estimates.push(hits);
        self.false_alarms.estimates.push(false_alarms);
        self.d_prime.estimates.push(d_prime);
        self.criterion.estimates.push(criterion);
        self.identification.estimates.push(identification);
    }

    /// The sentence and the estimates are those of the last step.
    fn finding(
        &self,
        scope: &Scope,
        step_name: &str,
        planted: impl Fn(&str) -> Option<f64>,
    ) -> Finding {
        let last = self.steps.len() - 1;
        let d_prime = self.d_prime.estimates[last];
        let criterion = self.criterion.estimates[last];

        let mut finding = Finding::headlined("detection", scope, "Detection");
        if self.steps.len() > 1 {
            let at = short(self.steps[last]);
            finding.sentence = format!("At {} {at}, ", step_name.to_lowercase());
        }
        finding.sentence += &format!(
            "d' is {}, and the criterion is {}.",
            shown(&d_prime),
            shown(&criterion)
        );

        finding.add(json!({
            "steps": self.steps,
            "hits": self.hits.values(),
            "false_alarms": self.false_alarms.values(),
            "d_prime": self.d_prime.values(),
            "criterion": self.criterion.values(),
            "identification": self.identification.values(),
        }));
        finding.estimate("d'", d_prime, planted("d_prime"));
        finding.estimate("criterion", criterion, planted("criterion"));

        if self.d_prime.values().iter().any(|d| d.is_nan()) {
            finding.warn("There are too few trials with the signal, or without it, for d'.");
        }
        let rates = [self.hits.values(), self.false_alarms.values()].concat();
        if rates.contains(&0.0) || rates.contains(&1.0) {
            finding
                .warn("A rate of 0 or 1 was moved in by half a trial, so that d' is only a bound.");
        }
        finding
    }

    fn listing(&self, step_name: &str, identified: bool) -> Listing {
        let mut curves = vec![
            &self.hits,
            &self.false_alarms,
            &self.d_prime,
            &self.criterion,
        ];
        if identified {
            curves.push(&self.identification);
        }
        let names = curves.iter().map(|curve| curve.name.into()).collect_vec();

        let labels = if self.steps.len() > 1 {
            let label = |&at: &f64| format!("{step_name} {}", short(at));
            self.steps.iter().map(label).collect()
        } else {
            vec!["All".into()]
        };
        Listing::matrix("With 95% intervals", &labels, &names, |step, curve| {
            shown(&curves[curve].estimates[step])
        })
    }

    fn figures(&self, step_name: &str, identified: bool) -> Vec<Figure> {
        let mut series = vec![
            self.hits.series(&self.steps),
            self.false_alarms.series(&self.steps),
        ];
        if identified {
            series.push(self.identification.series(&self.steps));
        }
        let up = Axis::new("Proportion").including(&[0.0, 1.0]);
        let rates = Figure::chart("Rates", [Axis::new(step_name), up], series);

        let series = vec![self.d_prime.series(&self.steps)];
        let up = Axis::new("d'").including(&[0.0]);
        let sensitivity = Figure::chart("Sensitivity", [Axis::new(step_name), up], series);

        vec![rates, sensitivity]
    }
}

const SIGNAL_ROW: usize = 0;
const NOISE_ROW: usize = 1;

/// An answer's place from "surely signal" to "surely noise", on a confidence scale of `points`.
fn rating_category(answer: &Answer, points: usize, design: &Design) -> Option<usize> {
    let rating = companion(design, answer, kinds::CONFIDENCE)?;
    let confidence: usize = rating.response.as_ref()?.parse().ok()?;
    if !(1..=points).contains(&confidence) {
        None
    } else if said_signal(design, answer) {
        Some(points - confidence)
    } else {
        Some(points + confidence - 1)
    }
}

/// The counts in each rating category, if confidence was asked.
fn ratings(step: &Step, design: &Design) -> Option<Confusion> {
    let example = companion(design, step.signals.first()?, kinds::CONFIDENCE)?;
    let points = design.questions.get(&example.question)?.choices.len();

    let mut counts = Matrix::zeros(2, 2 * points);
    for (row, answers) in [(SIGNAL_ROW, &step.signals), (NOISE_ROW, &step.noises)] {
        for answer in answers {
            if let Some(category) = rating_category(answer, points, design) {
                counts[(row, category)] += 1.0;
            }
        }
    }

    Some(Confusion {
        stimuli: vec![String::new(); 2].into(),
        responses: vec![String::new(); 2 * points].into(),
        counts,
    })
}

fn add_roc(finding: &mut Finding, ratings: &Confusion, options: &Options) {
    let roc_of = |table: &Confusion| {
        let signal = table.counts.row(SIGNAL_ROW).transpose();
        let noise = table.counts.row(NOISE_ROW).transpose();
        roc(signal.as_slice(), noise.as_slice())
    };
    let (corners, area) = roc_of(ratings);
    let observed = ratings.proportions();
    let area = options.bootstrap().estimates(&[area], |draws| {
        let (_, area) = roc_of(&ratings.simulate(&observed, draws));
        vec![area]
    })[0];

    finding.sentence += &format!(" The area under the ROC is {}.", shown(&area));
    finding.add(json!({"roc": corners, "roc_area": area.value}));
    finding.estimates.push(("area under the ROC".into(), area));

    let chance = [Mark::at(0.0, 0.0), Mark::at(1.0, 1.0)];
    let curve = corners.iter().map(|&[x, y]| Mark::at(x, y));
    let series = vec![
        Series::new("", Style::Dashed, GUIDE_COLOUR, chance),
        Series::new("", Style::Joined, DATA_COLOUR, curve),
    ];
    let axes = [Axis::new("False alarms"), Axis::new("Hits")];
    finding.figures.push(Figure::chart("ROC", axes, series));
}

/// At least one of `answers` had the signal.
fn of_condition(answers: &[Answer], catches: &[Answer], scope: &Scope, asked: &Asked) -> Finding {
    let (design, options) = (asked.dataset.design, asked.options);
    let identified = companion(design, &answers[0], kinds::CHOICE).is_some();
    let mut signals = answers.to_vec();
    signals.retain(|answer| had_signal(design, answer));
    let staged = !answers.iter().map(|answer| answer.given.stage).all_equal();
    let step_name = if staged { "Stage" } else { "Level" };
    let steps = steps(&signals, catches, staged);

    // With levels, a model observer has its planted d' only at its threshold.
    let has_levels = design
        .roles
        .groupings
        .iter()
        .any(|grouping| grouping.level.is_some());
    let planted = |name: &str| {
        if has_levels {
            None
        } else {
            asked.dataset.planted_number(name)
        }
    };

    let performance = Performance::measure(&steps, design, options);
    let mut finding = performance.finding(scope, step_name, planted);
    if answers[0].is_adaptive() {
        finding.warn(
            "The level changed from trial to trial, so d' mixes levels; \
             see the psychometric function.",
        );
    }

    finding.listings = vec![performance.listing(step_name, identified)];
    if steps.len() > 1 {
        finding.figures = performance.figures(step_name, identified);
    }
    if let Some(last) = steps.last()
        && let Some(ratings) = ratings(last, design)
    {
        add_roc(&mut finding, &ratings, options);
    }
    finding
}

fn analyse(asked: &Asked) -> Findings {
    if asked.question.kind != kinds::DETECTION {
        return Ok(Vec::new());
    }
    let design = asked.dataset.design;
    let mut answered = asked.answers.clone();
    answered.retain(|answer| !answer.is_missed());

    let conditions = conditions(&answered, Levels::Together, design);
    let mut findings = Vec::new();
    for condition in &conditions {
        if condition
            .answers
            .iter()
            .any(|answer| had_signal(design, answer))
        {
            let catches = matching_catches(&conditions, &condition.factors, |other| {
                !had_signal(design, other)
            });
            let scope = asked.scope.narrowed(&label(&condition.factors));
            findings.push(of_condition(&condition.answers, &catches, &scope, asked));
        }
    }
    Ok(findings)
}
