//! What a display does with each code, how large it is, and the evidence for both.

use crate::base::diagnostic::{Error, Result, decode};
use crate::base::display::Display;
use crate::base::files;
use crate::base::statistics::line;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const FORMAT: u32 = 1;
pub const NOMINAL: &[u8] = include_bytes!("../../calibration/nominal-srgb.json");

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub format: u32,
    pub source: Source,
    /// The instrument or the table that the readings came from.
    pub origin: String,
    pub made: Option<String>,
    pub geometry: Geometry,
    pub identity: Option<Identity>,
    pub summary: Option<Summary>,
    /// The pass's own proof, then each later `verify`.
    #[serde(default)]
    pub proofs: Vec<Proof>,
    pub bits: u32,
    /// The lowest usable code. Codes that no reading reached are left out.
    pub first_code: u32,
    /// cd/m2 at each code from the first, never falling.
    pub luminance: Vec<f64>,
    #[serde(default)]
    pub readings: Vec<Reading>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// From 0 to 1.
    pub level: f64,
    /// In cd/m2.
    pub luminance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Nominal,
    ByEye,
    Table,
    Photometer,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Geometry {
    pub width_cm: f64,
    pub distance_cm: f64,
    pub resolution: [u32; 2],
}

impl Geometry {
    pub fn pixels_per_degree(&self) -> f64 {
        self.distance_cm.to_radians() * f64::from(self.resolution[0]) / self.width_cm
    }

    pub fn is_plausible(&self) -> bool {
        let is_screen_side = |pixels: &u32| (64..=8192).contains(pixels);
        self.resolution.iter().all(is_screen_side)
            && (1.0..=2000.0).contains(&self.width_cm)
            && (1.0..=5000.0).contains(&self.distance_cm)
    }
}

/// The path from our codes to the light.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub monitor: String,
    /// `None` where the display does not wait for a refresh.
    pub refresh_hz: Option<f64>,
    pub adapter: String,
    pub backend: String,
    pub surface_format: String,
    pub driver: String,
    pub wgpu: String,
    /// A checksum of the system's gamma ramp; `None` where it is unreadable.
    pub system_ramp: Option<u64>,
}

impl Identity {
    /// How `now` differs: in ways that void the calibration, and in ways that might.
    pub fn differences(&self, now: &Self) -> [Vec<String>; 2] {
        [self.fatal_changes(now), self.mild_changes(now)]
    }

    fn fatal_changes(&self, now: &Self) -> Vec<String> {
        let named = [
            change("monitor", &self.monitor, &now.monitor),
            change("adapter", &self.adapter, &now.adapter),
            change("back end", &self.backend, &now.backend),
            change("surface format", &self.surface_format, &now.surface_format),
        ];
        let mut changes: Vec<String> = named.into_iter().flatten().collect();

        if let Some(then) = self.refresh_hz
            && let Some(now) = now.refresh_hz
            && (then / now - 1.0).abs() > 0.05
        {
            changes.push(format!(
                "the refresh rate was {then:.1} Hz and is now {now:.1} Hz"
            ));
        }

        if let Some(then) = self.system_ramp
            && let Some(now) = now.system_ramp
            && then != now
        {
            changes.push("the system's gamma ramp has changed".into());
        }
        changes
    }

    fn mild_changes(&self, now: &Self) -> Vec<String> {
        let named = [
            change("graphics driver", &self.driver, &now.driver),
            change("wgpu version", &self.wgpu, &now.wgpu),
        ];
        named.into_iter().flatten().collect()
    }
}

fn change(name: &str, then: &str, now: &str) -> Option<String> {
    (then != now).then(|| format!("the {name} was {then} and is now {now}"))
}

/// What the readings say about the display. Errors are shares of its range.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub gamma: f64,
    pub power_law_error: f64,
    pub cross_validated_error: f64,
    /// Indices of the readings that were left out.
    pub outliers: Vec<usize>,
    pub flags: Vec<String>,
}

/// Fresh readings of linearised, dithered levels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub when: String,
    pub instrument: String,
    /// Asked and measured, in cd/m2.
    pub points: Vec<[f64; 2]>,
    /// As a share of the range.
    pub worst_error: f64,
    pub tolerance: f64,
    pub r2: f64,
}

impl Proof {
    pub fn new(
        asked: &[f64],
        measured: &[f64],
        [black, white]: [f64; 2],
        tolerance: f64,
        when: String,
        instrument: String,
    ) -> Self {
        let mut points = Vec::new();
        let mut worst: f64 = 0.0;
        for (&asked, &measured) in asked.iter().zip(measured) {
            points.push([asked, measured]);
            worst = worst.max((asked - measured).abs());
        }

        Self {
            when,
            instrument,
            points,
            worst_error: worst / (white - black),
            tolerance,
            r2: line(asked, measured).r.powi(2).max(0.0),
        }
    }

    pub fn passed(&self) -> bool {
        self.worst_error <= self.tolerance
    }
}

pub fn srgb_to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 {
        encoded / 12.92
    } else {
        ((encoded + 0.055) / 1.055).powf(2.4)
    }
}

impl Calibration {
    /// The nominal sRGB display of demos and pilots.
    pub fn nominal() -> Self {
        Self::parse("the nominal calibration", NOMINAL).expect("the built-in calibration is valid")
    }

    /// One whose "luminance" is the level itself, from 0 to 1, for sending chosen codes to a
    /// display.
    pub fn uncorrected(bits: u32) -> Self {
        let top = (1u32 << bits) - 1;
        Self {
            bits,
            luminance: (0..=top)
                .map(|code| f64::from(code) / f64::from(top))
                .collect(),
            ..Self::nominal()
        }
    }

    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::input(
                format!("{file} is not a usable calibration: {cause}"),
                "make one with `fechner calibrate`; \
                 a table of readings needs `fechner calibrate --from`",
            )
        };

        let text = decode(file, bytes)?;
        let calibration: Self = serde_json::from_str(&text).map_err(|error| refuse(&error))?;
        calibration.validate().map_err(|cause| refuse(&cause))?;
        Ok(calibration)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), &files::read(path)?)
    }

    pub fn validate(&self) -> std::result::Result<(), &'static str> {
        if self.format != FORMAT {
            return Err("its format is newer than this version of Fechner reads");
        }
        if !self.geometry.is_plausible() {
            return Err("its width, distance or resolution is not that of a display");
        }
        if !self.codes_fit() {
            return Err("its codes do not fit 8 or 10 bits");
        }
        if !self.rises() {
            return Err("its luminance does not rise with the code");
        }
        Ok(())
    }

    fn codes_fit(&self) -> bool {
        let codes_spanned = self.first_code as usize + self.luminance.len();
        [8, 10].contains(&self.bits) && codes_spanned <= 1 << self.bits
    }

    fn rises(&self) -> bool {
        let [black, .., white] = self.luminance[..] else {
            return false;
        };
        self.luminance.is_sorted() && black >= 0.0 && white > black + 1e-6 && white < 1e7
    }

    /// The lowest and highest luminance that the display can show.
    pub fn range(&self) -> [f64; 2] {
        [self.luminance[0], self.luminance[self.luminance.len() - 1]]
    }

    pub fn display(&self, refresh_hz: f64) -> Display {
        Display {
            screen: self.geometry.resolution.into(),
            pixels_per_degree: self.geometry.pixels_per_degree(),
            refresh_hz,
            reach: self.range().into(),
        }
    }

    /// The rate to plan with until one is measured.
    pub fn usual_refresh_hz(&self) -> f64 {
        let measured = self
            .identity
            .as_ref()
            .and_then(|identity| identity.refresh_hz);
        measured
            .filter(|hertz| (20.0..=1000.0).contains(hertz))
            .unwrap_or(60.0)
    }

    /// The monitor that it was measured on, if it says.
    pub fn monitor(&self) -> Option<&str> {
        self.identity
            .as_ref()
            .map(|identity| identity.monitor.as_str())
    }

    pub fn failed_latest_proof(&self) -> bool {
        self.proofs.last().is_some_and(|proof| !proof.passed())
    }

    /// Why real data may not be collected with it, if so.
    pub fn unfit_for_data(&self) -> Option<&'static str> {
        match self.source {
            Source::Nominal => Some("it is nominal, not measured"),
            Source::ByEye => Some("it was estimated by eye"),
            _ if self.failed_latest_proof() => Some("it failed its latest photometer check"),
            _ => None,
        }
    }
}
