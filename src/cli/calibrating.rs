//! `calibrate` and `verify`.

use super::print;
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::base::units::Dimension;
use crate::record::calibration::{Calibration, Geometry, Source};
use crate::report::files as reports;
use crate::rig::calibration::{Curve, import};
use crate::rig::devices::photometer::{Connection, Model};
use crate::rig::drivers::calibrate::{self, Display, Measuring};
use crate::rig::settings::Settings;
use crate::{analysis, report};
use std::path::{Path, PathBuf};
use std::time::Duration;

fn centimetres(text: &str) -> std::result::Result<f64, String> {
    Dimension::Length
        .parse(text)
        .map(|length| length.centimetres())
        .map_err(|fault| format!("{}; {}", fault.cause, fault.remedy))
}

fn resolution(text: &str) -> std::result::Result<[u32; 2], &'static str> {
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| {
        Some([width.trim().parse().ok()?, height.trim().parse().ok()?])
    });
    sides.ok_or("write it as 1920x1080")
}

#[derive(clap::Args)]
struct Instrument {
    #[command(flatten)]
    connection: Connection,
    /// How long each patch is up before it is read
    #[arg(long, value_name = "TIME", default_value = "500ms", value_parser = humantime::parse_duration)]
    settle: Duration,
}

impl Instrument {
    fn measuring(&self, model: Model) -> Measuring<'_> {
        Measuring {
            model,
            connection: &self.connection,
            settle: self.settle,
        }
    }
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("source").required(true).args(["from", "photometer", "by_eye"])))]
pub struct Calibrate {
    /// The calibration file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The width of the picture, such as 53cm
    #[arg(long, value_parser = centimetres)]
    width: f64,
    /// From the eye to the screen, such as 180cm
    #[arg(long, value_parser = centimetres)]
    distance: f64,
    /// The screen's size in pixels [default: as found; with --from, 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = resolution)]
    resolution: Option<[u32; 2]>,
    /// Readings that you already have: a level,luminance table, a PsychoPy monitor file or an Argyll .ti3
    #[arg(long, value_name = "TABLE")]
    from: Option<PathBuf>,
    /// Measure the display with this instrument
    #[arg(long, value_name = "NAME")]
    photometer: Option<Model>,
    /// Estimate the curve by eye, for pilots only, taking white to be this many cd/m2
    #[arg(long, value_name = "CD_M2", num_args = 0..=1, default_missing_value = "200", value_parser = clap::value_parser!(u16).range(1..))]
    by_eye: Option<u16>,
    /// Which monitor, if there are several
    #[arg(long, value_name = "NAME")]
    monitor: Option<String>,
    /// Read all 256 codes, which shows repeated and skipped ones
    #[arg(long, requires = "photometer")]
    every_code: bool,
    /// Use a 10-bit surface, if the readings show that its extra levels reach the panel
    #[arg(long, requires = "photometer")]
    ten_bit: bool,
    #[command(flatten)]
    instrument: Instrument,
    #[command(flatten)]
    choices: import::Choices,
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    path.with_file_name(format!(
        "{}{ending}",
        path.file_stem().unwrap_or_default().to_string_lossy()
    ))
}

/// Saves a calibration with its page, and prints what the page says.
fn publish(calibration: &Calibration, path: &Path) -> Result<()> {
    files::replace(
        path,
        &serde_json::to_vec_pretty(calibration).map_err(|error| Error::unwritable(path, error))?,
    )?;
    let (analysis, page) = (
        analysis::calibration::analyse(calibration),
        beside(path, "-report.html"),
    );
    reports::write_page(&analysis, &page)?;
    print(format!(
        "{}\n  From: {}\nSaved {} and its page, {}",
        report::summary(&analysis),
        calibration.origin,
        path.display(),
        page.display()
    ))?;
    match calibration.proofs.last() {
        Some(proof) if !proof.passed() => Err(Error::failure(
            "the display failed its proof, so sessions will refuse this calibration",
            "let the monitor warm up, switch off night light and dynamic contrast, and calibrate again",
        )),
        _ => Ok(()),
    }
}

impl Calibrate {
    fn imported(&self, table: &Path, geometry: Geometry) -> Result<Calibration> {
        let file = table.display().to_string();
        let (readings, origin) = import::readings(&file, &files::read(table)?, &self.choices)?;
        let curve = Curve::fit(&readings)
            .map_err(|fault| Error::input(format!("{file}: {}", fault.cause), fault.remedy))?;
        let calibration =
            Calibration::from_curve(&curve, readings, geometry, 8, Source::Table, origin);
        calibration.validate().map_err(|cause| {
            Error::input(
                format!("{file}: {cause}"),
                "check its columns, and --level-scale",
            )
        })?;
        Ok(calibration)
    }

    pub fn run(self) -> Result<()> {
        files::refuse_existing(&self.out)?;
        let geometry = Geometry {
            width_cm: self.width,
            distance_cm: self.distance,
            resolution: self.resolution.unwrap_or([1920, 1080]),
        };
        if !geometry.is_plausible() {
            return Err(Error::input(
                "no display has that width, distance and resolution",
                "give 1 cm to 20 m, 1 cm to 50 m, and 64 to 8192 pixels a side",
            ));
        }
        let (mut settings, saved) = (Settings::read()?, beside(&self.out, "-readings.csv"));
        let monitor = self.monitor.as_deref().or(settings.monitor.as_deref());
        let display = Display {
            monitor,
            width_cm: self.width,
            distance_cm: self.distance,
            resolution: self.resolution,
            bits: if self.ten_bit { 10 } else { 8 },
        };
        let calibration = match (&self.from, self.photometer) {
            (Some(table), _) => self.imported(table, geometry)?,
            (_, Some(model)) => calibrate::pass(
                &display,
                &self.instrument.measuring(model),
                self.every_code,
                &saved,
            )?,
            _ => calibrate::by_eye(&display, self.by_eye.unwrap_or(200).into())?,
        };
        let published = publish(
            &Calibration {
                made: Some(files::now()),
                ..calibration
            },
            &self.out,
        );
        if self.photometer.is_some() && self.out.exists() {
            // The calibration now holds these readings.
            std::fs::remove_file(&saved).map_err(|error| Error::unwritable(&saved, error))?;
        }
        if published.is_ok() && (self.by_eye.is_none() || settings.calibration.is_none()) {
            settings.remember(&self.out);
        }
        published
    }
}

#[derive(clap::Args)]
pub struct Verify {
    /// The calibration's file, which the result is added to
    calibration: PathBuf,
    /// The instrument
    #[arg(long, value_name = "NAME")]
    photometer: Model,
    #[command(flatten)]
    instrument: Instrument,
}

impl Verify {
    pub fn run(self) -> Result<()> {
        let mut calibration = Calibration::read(&self.calibration)?;
        let proof = calibrate::verify(
            &calibration,
            Settings::read()?.monitor.as_deref(),
            &self.instrument.measuring(self.photometer),
        )?;
        calibration.proofs.push(proof);
        publish(&calibration, &self.calibration)
    }
}
