//! What a display does with each code, how large it is, and the evidence for both.

use crate::base::diagnostic::{Error, Result, decode};
use crate::base::statistics::line;
use serde::{Deserialize, Serialize};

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
        let sized = self
            .resolution
            .iter()
            .all(|side| (64..=8192).contains(side));
        sized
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
        let changed = |fields: &[(&str, &String, &String)]| -> Vec<String> {
            fields
                .iter()
                .filter(|(_, then, now)| then != now)
                .map(|(name, then, now)| format!("the {name} was {then} and is now {now}"))
                .collect()
        };
        let mut fatal = changed(&[
            ("monitor", &self.monitor, &now.monitor),
            ("adapter", &self.adapter, &now.adapter),
            ("back end", &self.backend, &now.backend),
            ("surface format", &self.surface_format, &now.surface_format),
        ]);
        if let Some((then, now)) = self
            .refresh_hz
            .zip(now.refresh_hz)
            .filter(|(then, now)| (then / now - 1.0).abs() > 0.05)
        {
            fatal.push(format!(
                "the refresh rate was {then:.1} Hz and is now {now:.1} Hz"
            ));
        }
        if self
            .system_ramp
            .zip(now.system_ramp)
            .is_some_and(|(then, now)| then != now)
        {
            fatal.push("the system's gamma ramp has changed".into());
        }
        [
            fatal,
            changed(&[
                ("graphics driver", &self.driver, &now.driver),
                ("wgpu version", &self.wgpu, &now.wgpu),
            ]),
        ]
    }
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
        points: Vec<[f64; 2]>,
        range: [f64; 2],
        tolerance: f64,
        when: String,
        instrument: String,
    ) -> Self {
        let (asked, measured): (Vec<f64>, Vec<f64>) = points
            .iter()
            .map(|&[asked, measured]| (asked, measured))
            .unzip();
        let worst = points
            .iter()
            .map(|[asked, measured]| (asked - measured).abs())
            .fold(0.0, f64::max);
        Self {
            when,
            instrument,
            points,
            worst_error: worst / (range[1] - range[0]),
            tolerance,
            r2: line(&asked, &measured).r.powi(2).max(0.0),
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

    /// One whose "luminance" is the level itself, from 0 to 1, for sending chosen codes to a display.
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
                "make one with `fechner calibrate`; a table of readings needs `fechner calibrate --from`",
            )
        };
        let calibration: Self =
            serde_json::from_str(&decode(file, bytes)?).map_err(|error| refuse(&error))?;
        calibration.validate().map_err(|cause| refuse(&cause))?;
        Ok(calibration)
    }

    pub fn validate(&self) -> std::result::Result<(), &'static str> {
        let rises = self.luminance.is_sorted()
            && self
                .luminance
                .first()
                .zip(self.luminance.last())
                .is_some_and(|(&low, &high)| low >= 0.0 && high > low + 1e-6 && high < 1e7);
        match () {
            () if self.format != FORMAT => {
                Err("its format is newer than this version of Fechner reads")
            }
            () if !self.geometry.is_plausible() => {
                Err("its width, distance or resolution is not that of a display")
            }
            () if ![8, 10].contains(&self.bits)
                || self.first_code as usize + self.luminance.len() > 1 << self.bits =>
            {
                Err("its codes do not fit 8 or 10 bits")
            }
            () if !rises => Err("its luminance does not rise with the code"),
            () => Ok(()),
        }
    }

    pub fn read(path: &std::path::Path) -> Result<Self> {
        Self::parse(
            &path.display().to_string(),
            &crate::base::files::read(path)?,
        )
    }

    /// The lowest and highest luminance that the display can show.
    pub fn range(&self) -> [f64; 2] {
        [self.luminance[0], self.luminance[self.luminance.len() - 1]]
    }

    /// The monitor that it was measured on, if it says.
    pub fn monitor(&self) -> Option<&str> {
        self.identity
            .as_ref()
            .map(|identity| identity.monitor.as_str())
    }

    /// Why real data may not be collected with it, if so.
    pub fn unfit_for_data(&self) -> Option<&'static str> {
        match self.source {
            Source::Nominal => Some("it is nominal, not measured"),
            Source::ByEye => Some("it was estimated by eye"),
            _ if self.proofs.last().is_some_and(|proof| !proof.passed()) => {
                Some("it failed its latest photometer check")
            }
            _ => None,
        }
    }
}
