//! The whole `fechner` command line, with one more procedure: a weighted up-down staircase (Kaernbach 1991).
//!
//! `cargo run --release --example custom_procedure -- simulate examples/custom_procedure.json`

use fechner::procedure::{Generator, Outcome, Procedure};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The proportion correct to converge on.
    target: f64,
    /// The step down, in log10 units.
    step: f64,
    trials: usize,
}

struct Weighted {
    settings: Settings,
    next: f64,
    log_levels: Vec<f64>,
}

impl Procedure for Weighted {
    fn next(&self, _: &mut Generator) -> Option<f64> {
        (self.log_levels.len() < self.settings.trials).then_some(self.next)
    }

    fn record(&mut self, level: f64, outcome: Outcome) {
        let Settings { target, step, .. } = self.settings;
        self.log_levels.push(level.log10());
        self.next = level
            * 10f64.powf(if outcome == Outcome::Correct(true) {
                -step
            } else {
                step * target / (1.0 - target)
            });
    }

    fn threshold(&self) -> Option<f64> {
        Some(10f64.powf(fechner::fit::statistics::mean(
            &self.log_levels[self.log_levels.len() / 2..],
        )))
    }
}

fn weighted(
    settings: &serde_json::Value,
    [_, highest]: [f64; 2],
) -> Result<Box<dyn Procedure>, String> {
    let settings = serde_json::from_value(settings.clone()).map_err(|error| error.to_string())?;
    Ok(Box::new(Weighted {
        settings,
        next: highest,
        log_levels: Vec::new(),
    }))
}

fn main() -> std::process::ExitCode {
    fechner::main(&[("weighted", weighted)])
}
