//! A smooth, monotone curve through photometer readings: a power law, plus a penalised spline for
//! whatever the display does instead. Cross-validation chooses how much of the spline to use.

use crate::base::diagnostic::Fault;
use crate::base::statistics::{extremes, quantile};
use crate::fit::Matrix;
use crate::record::calibration::Reading;
use itertools::{Itertools, iproduct};
use nalgebra::DVector;

#[derive(Clone, Debug)]
pub struct Curve {
    /// The lowest and highest level that was read.
    pub levels: [f64; 2],
    pub power_law: PowerLaw,
    /// The RMS error in predicting each level from the others, in cd/m2.
    pub cross_validated_error: f64,
    pub outliers: Vec<usize>,
    spline: DVector<f64>,
    /// The spline's covariance, up to a factor.
    covariance: Matrix,
}

#[derive(Clone, Copy, Debug)]
pub struct PowerLaw {
    pub black: f64,
    pub gain: f64,
    pub gamma: f64,
}

impl PowerLaw {
    pub fn at(self, level: f64) -> f64 {
        self.black + self.gain * level.powf(self.gamma)
    }

    fn fit(knots: &[Knot]) -> Self {
        let luminances = knots.iter().map(|knot| knot.luminance).collect_vec();
        let with_gamma = |gamma: f64| {
            let line = crate::base::statistics::line(
                &knots
                    .iter()
                    .map(|knot| knot.level.powf(gamma))
                    .collect_vec(),
                &luminances,
            );
            (
                Self {
                    black: line.intercept,
                    gain: line.slope,
                    gamma,
                },
                line.r.max(-1.0),
            )
        };
        let best_near = |centre: f64, step: f64| {
            (-20..=20)
                .map(|steps| with_gamma(centre + step * f64::from(steps)))
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map_or(centre, |best| best.0.gamma)
        };
        with_gamma(
            [0.1, 0.005, 2.5e-4, 1.25e-5, 1e-6]
                .into_iter()
                .fold(2.4, best_near),
        )
        .0
    }
}

/// The mean of the readings at one level.
struct Knot {
    level: f64,
    luminance: f64,
    weight: f64,
}

/// The cubic B-splines, of `size`, that are not zero at a level: the first one's index, and their values.
fn basis(level: f64, [low, high]: [f64; 2], size: usize) -> (usize, [f64; 4]) {
    let position = ((level - low) / (high - low)).clamp(0.0, 1.0) * (size - 3) as f64;
    let first = (position as usize).min(size - 4);
    let (t, s) = (position - first as f64, 1.0 + first as f64 - position);
    (
        first,
        [
            s.powi(3),
            3.0 * t.powi(3) - 6.0 * t * t + 4.0,
            3.0 * s.powi(3) - 6.0 * s * s + 4.0,
            t.powi(3),
        ]
        .map(|value| value / 6.0),
    )
}

/// A reading's noise grows with its luminance, above a floor.
fn noise_scale(luminance: f64, white: f64) -> f64 {
    luminance / white + 0.1
}

impl Curve {
    pub const FEWEST_LEVELS: usize = 5;

    pub fn of(readings: &[Reading]) -> crate::base::diagnostic::Result<Self> {
        Ok(Self::fit(readings)?)
    }

    pub(crate) fn fit(readings: &[Reading]) -> Result<Self, Fault> {
        let white = quantile(
            &readings
                .iter()
                .map(|reading| reading.luminance)
                .collect_vec(),
            0.97,
        )
        .max(1e-9);
        let mut outliers = Self::disagreeing_repeats(readings, white);
        loop {
            let kept = (0..readings.len())
                .filter(|index| outliers.binary_search(index).is_err())
                .sorted_by(|&a, &b| readings[a].level.total_cmp(&readings[b].level))
                .collect_vec();
            let groups = kept
                .chunk_by(|&a, &b| readings[a].level == readings[b].level)
                .collect_vec();
            if groups.len() < Self::FEWEST_LEVELS {
                return Err(Fault::new(
                    format!("there are readings at only {} levels", groups.len()),
                    "measure at least 5 levels from black to white; 17 or more is better",
                ));
            }
            let knot = |group: &&[usize]| {
                let luminance = group
                    .iter()
                    .map(|&index| readings[index].luminance)
                    .sum::<f64>()
                    / group.len() as f64;
                Knot {
                    level: readings[group[0]].level,
                    luminance,
                    weight: group.len() as f64 / noise_scale(luminance, white).powi(2),
                }
            };
            let knots = groups.iter().map(knot).collect_vec();
            match Self::worst_outlier(&knots, white)
                .filter(|_| outliers.len() * 5 < readings.len() && outliers.len() < 500)
            {
                Some(worst) => {
                    outliers = outliers
                        .into_iter()
                        .chain(groups[worst].iter().copied())
                        .sorted()
                        .collect()
                }
                None => {
                    return Self {
                        outliers,
                        ..Self::smooth(&knots)
                    }
                    .if_rising();
                }
            }
        }
    }

    fn if_rising(self) -> Result<Self, Fault> {
        let [dark, light] = self.levels.map(|level| self.at(level));
        if light > 1.5 * dark.max(0.0) + 1e-5 {
            return Ok(self);
        }
        Err(Fault::new(
            "luminance does not rise with the level",
            "check that the photometer faced the patch, and that the columns are level, then luminance",
        ))
    }

    /// Readings far from the median of three or more at their level.
    fn disagreeing_repeats(readings: &[Reading], white: f64) -> Vec<usize> {
        let groups =
            (0..readings.len()).into_group_map_by(|&index| readings[index].level.to_bits());
        let strays = groups
            .values()
            .filter(|group| group.len() > 2)
            .flat_map(|group| {
                let median = quantile(
                    &group
                        .iter()
                        .map(|&index| readings[index].luminance)
                        .collect_vec(),
                    0.5,
                );
                group.iter().copied().filter(move |&index| {
                    (readings[index].luminance - median).abs()
                        > 0.04 * white * noise_scale(median, white)
                })
            });
        strays.sorted().collect()
    }

    /// The level that lies farthest from the line through its two neighbours, if that is far more
    /// than is usual and than the curve's own bend could explain.
    fn worst_outlier(knots: &[Knot], white: f64) -> Option<usize> {
        let miss = |at: usize, [a, b]: [usize; 2]| {
            let share = (knots[at].level - knots[a].level) / (knots[b].level - knots[a].level);
            knots[at].luminance
                - knots[a].luminance
                - share * (knots[b].luminance - knots[a].luminance)
        };
        let last = knots.len() - 1;
        let relative = |at: usize, between| {
            miss(at, between)
                / white
                / noise_scale(
                    knots[between[0]]
                        .luminance
                        .min(knots[between[1]].luminance)
                        .min(knots[at].luminance),
                    white,
                )
        };
        let misses = (1..last)
            .map(|at| relative(at, [at - 1, at + 1]))
            .collect_vec();
        let limit =
            (8.0 * quantile(&misses.iter().map(|miss| miss.abs()).collect_vec(), 0.5)).max(0.03);
        // A stray reading makes both neighbours miss the other way; a true bend does not.
        let spike = |&at: &usize| {
            let opposed =
                |other: Option<&f64>| other.is_none_or(|other| other * misses[at - 1] < 0.0);
            let falls = knots[at].luminance > knots[at + 1].luminance
                || knots[at].luminance < knots[at - 1].luminance;
            let interior = at > 1 && at < last - 1;
            misses[at - 1].abs() > limit
                && (interior || falls)
                && opposed(misses.get(at))
                && opposed(at.checked_sub(2).and_then(|before| misses.get(before)))
        };
        let size = |at: usize| miss(at, [at - 1, at + 1]).abs();
        (1..last)
            .filter(spike)
            .max_by(|&a, &b| size(a).total_cmp(&size(b)))
            .filter(|_| knots.len() > 8)
    }

    fn smooth(knots: &[Knot]) -> Self {
        let (levels, power_law) = (
            extremes(knots.iter().map(|knot| knot.level)),
            PowerLaw::fit(knots),
        );
        let size = (2 * knots.len()).min(96) + 3;
        let (mut information, mut evidence) = (Matrix::zeros(size, size), DVector::zeros(size));
        for knot in knots {
            let (first, values) = basis(knot.level, levels, size);
            for (i, j) in iproduct!(0..4, 0..4) {
                information[(first + i, first + j)] += knot.weight * values[i] * values[j];
                evidence[first + i] += knot.weight
                    * values[i]
                    * values[j]
                    * (knot.luminance - power_law.at(knot.level));
            }
        }
        let differences: [&[f64]; 2] = [&[1.0, -2.0, 1.0], &[1.0, -3.0, 3.0, -1.0]];
        let penalties = differences.map(|taps| {
            let operator = Matrix::from_fn(size + 1 - taps.len(), size, |row, column| {
                column
                    .checked_sub(row)
                    .and_then(|tap| taps.get(tap))
                    .copied()
                    .unwrap_or(0.0)
            });
            operator.tr_mul(&operator) * information.trace() / size as f64
        });
        let candidates = iproduct!(&penalties, -4..=14).filter_map(|(penalty, step)| {
            let covariance = (&information + penalty * 10f64.powf(f64::from(step) / 2.0))
                .cholesky()?
                .inverse();
            let mut curve = Self {
                levels,
                power_law,
                cross_validated_error: 0.0,
                outliers: Vec::new(),
                spline: &covariance * &evidence,
                covariance,
            };
            // The ends are left out: predicting them is extrapolation, which the curve is never asked for.
            let inner = &knots[1..knots.len() - 1];
            let errors = inner
                .iter()
                .map(|knot| {
                    (knot.luminance - curve.at(knot.level))
                        / (1.0 - knot.weight * curve.uncertainty(knot.level)).max(1e-9)
                })
                .collect_vec();
            let score: f64 = inner
                .iter()
                .zip(&errors)
                .map(|(knot, error)| knot.weight * error * error)
                .sum();
            curve.cross_validated_error = (errors.iter().map(|error| error * error).sum::<f64>()
                / errors.len() as f64)
                .sqrt();
            Some((score, curve))
        });
        let plain = Self {
            levels,
            power_law,
            cross_validated_error: 0.0,
            outliers: Vec::new(),
            spline: DVector::zeros(size),
            covariance: Matrix::zeros(size, size),
        };
        candidates
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(plain, |best| best.1)
    }

    /// The smooth curve, before it is made monotone.
    pub fn at(&self, level: f64) -> f64 {
        let (first, values) = basis(level, self.levels, self.spline.len());
        self.power_law.at(level)
            + (0..4)
                .map(|i| values[i] * self.spline[first + i])
                .sum::<f64>()
    }

    /// The curve's variance at a level, up to a factor.
    pub fn uncertainty(&self, level: f64) -> f64 {
        let (first, values) = basis(level, self.levels, self.spline.len());
        iproduct!(0..4, 0..4)
            .map(|(i, j)| values[i] * values[j] * self.covariance[(first + i, first + j)])
            .sum()
    }

    /// The first code that the readings reach, and the nearest monotone table of luminances from there.
    pub fn tabulate(&self, bits: u32) -> (u32, Vec<f64>) {
        let top = f64::from((1u32 << bits) - 1);
        let codes =
            (self.levels[0] * top - 0.01).ceil() as u32..=(self.levels[1] * top + 0.01) as u32;
        let mut pools: Vec<(f64, usize)> = Vec::new();
        for code in codes.clone() {
            let (mut sum, mut count) = (self.at(f64::from(code) / top).max(0.0), 1);
            while let Some((earlier, members)) =
                pools.pop_if(|(earlier, members)| *earlier / *members as f64 > sum / count as f64)
            {
                (sum, count) = (sum + earlier, count + members);
            }
            pools.push((sum, count));
        }
        (
            *codes.start(),
            pools
                .iter()
                .flat_map(|&(sum, count)| std::iter::repeat_n(sum / count as f64, count))
                .collect(),
        )
    }
}
