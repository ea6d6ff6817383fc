//! `calibrate` and `verify`.

use super::output::print;
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::base::units::Dimension;
use crate::record::calibration::{Calibration, Geometry, Source};
use crate::report::files as reports;
use crate::rig::calibration::Curve;
use crate::rig::calibration::import::{self, Choices, Imported, LevelScale};
use crate::rig::devices::photometer::{Connection, Model};
use crate::rig::drivers::calibrate::{self, Display, Measuring};
use crate::rig::settings::Settings;
use crate::{analysis, report};
use clap::builder::PossibleValue;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
#[command(group(
    clap::ArgGroup::new("source").required(true).args(["from", "photometer", "by_eye"])
))]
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

    /// Readings that you already have: a level,luminance table, a PsychoPy monitor file or an
    /// Argyll .ti3
    #[arg(long, value_name = "TABLE")]
    from: Option<PathBuf>,

    /// Measure the display with this instrument
    #[arg(long, value_name = "NAME")]
    photometer: Option<Model>,

    /// Estimate the curve by eye, for pilots only, taking white to be this many cd/m2
    #[arg(long, value_name = "CD_M2", num_args = 0..=1, default_missing_value = "200")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    by_eye: Option<u16>,

    /// Which monitor, if there are several
    #[arg(long, value_name = "NAME")]
    monitor: Option<String>,

    /// Read all 256 codes, which shows repeated and skipped ones
    #[arg(long, conflicts_with_all = ["from", "by_eye"])]
    every_code: bool,

    /// Use a 10-bit surface, if the readings show that its extra levels reach the panel
    #[arg(long, conflicts_with_all = ["from", "by_eye"])]
    ten_bit: bool,

    #[command(flatten)]
    instrument: InstrumentOptions,

    #[command(flatten)]
    import: ImportOptions,
}

impl Calibrate {
    pub fn run(self) -> Result<()> {
        files::refuse_existing(&self.out)?;
        let geometry = self.geometry()?;
        let mut settings = Settings::read()?;
        let readings_file = beside(&self.out, "-readings.csv");

        let display = self.display(&settings);
        let mut calibration = if let Some(table) = &self.from {
            self.imported(table, geometry)?
        } else if let Some(model) = self.photometer {
            let measuring = self.instrument.measuring(model);
            calibrate::pass(&display, &measuring, self.every_code, &readings_file)?
        } else {
            calibrate::by_eye(&display, self.by_eye.unwrap_or(200).into())?
        };
        calibration.made = Some(files::now());

        // One that failed its proof is an error, but is saved all the same, with its readings.
        let published = publish(&calibration, &self.out);
        if self.photometer.is_some() && self.out.exists() {
            std::fs::remove_file(&readings_file)
                .map_err(|error| Error::unwritable(&readings_file, error))?;
        }
        published?;

        // An estimate by eye never displaces the rig's calibration.
        if self.by_eye.is_none() || settings.calibration.is_none() {
            settings.remember(&self.out);
        }
        Ok(())
    }

    fn geometry(&self) -> Result<Geometry> {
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
        Ok(geometry)
    }

    fn display<'a>(&'a self, settings: &'a Settings) -> Display<'a> {
        Display {
            monitor: self.monitor.as_deref().or(settings.monitor.as_deref()),
            width_cm: self.width,
            distance_cm: self.distance,
            resolution: self.resolution,
            bits: if self.ten_bit { 10 } else { 8 },
        }
    }

    fn imported(&self, table: &Path, geometry: Geometry) -> Result<Calibration> {
        let file = table.display().to_string();
        let refuse = |cause: &str, remedy: &str| Error::input(format!("{file}: {cause}"), remedy);

        let Imported { readings, origin } =
            import::readings(&file, &files::read(table)?, &self.import.choices())?;
        let curve = Curve::fit(&readings).map_err(|fault| refuse(&fault.cause, &fault.remedy))?;
        let calibration =
            Calibration::from_curve(&curve, readings, geometry, 8, Source::Table, origin);

        calibration
            .validate()
            .map_err(|cause| refuse(cause, "check its columns, and --level-scale"))?;
        Ok(calibration)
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
    instrument: InstrumentOptions,
}

impl Verify {
    pub fn run(self) -> Result<()> {
        let mut calibration = Calibration::read(&self.calibration)?;
        let settings = Settings::read()?;
        let measuring = self.instrument.measuring(self.photometer);

        let proof = calibrate::verify(&calibration, settings.monitor.as_deref(), &measuring)?;
        calibration.proofs.push(proof);
        publish(&calibration, &self.calibration)
    }
}

/// Saves a calibration with its page, and prints what the page says.
fn publish(calibration: &Calibration, path: &Path) -> Result<()> {
    let json =
        serde_json::to_vec_pretty(calibration).map_err(|error| Error::unwritable(path, error))?;
    files::replace(path, &json)?;

    let analysis = analysis::calibration::analyse(calibration);
    let page = beside(path, "-report.html");
    reports::write_page(&analysis, &page)?;
    print(format!(
        "{}\n  From: {}\nSaved {} and its page, {}",
        report::summary(&analysis),
        calibration.origin,
        path.display(),
        page.display()
    ))?;

    if calibration.failed_latest_proof() {
        return Err(Error::failure(
            "the display failed its proof, so sessions will refuse this calibration",
            "let the monitor warm up, switch off night light and dynamic contrast, \
             and calibrate again",
        ));
    }
    Ok(())
}

/// A file in the same folder and with the same stem.
fn beside(path: &Path, ending: &str) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!("{stem}{ending}"))
}

#[derive(clap::Args)]
struct InstrumentOptions {
    /// Its serial port, such as /dev/ttyUSB0 or COM3; for spotread, its number
    #[arg(long, value_name = "DEVICE")]
    port: Option<String>,

    /// How long to wait for a reply
    #[arg(long, value_name = "TIME", default_value = "30s")]
    #[arg(value_parser = humantime::parse_duration)]
    timeout: Duration,

    /// The luminance to record when the instrument says that a patch is too dim for it
    #[arg(long, value_name = "CD_M2", value_parser = dim_luminance)]
    too_dim: Option<f64>,

    /// Which of a ColorCAL's correction matrices to use
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=3))]
    matrix: u8,

    /// Zero a ColorCAL first, even if its firmware does not need that
    #[arg(long)]
    zero: bool,

    /// spotread's display type, as its -y takes it
    #[arg(long, value_name = "TYPE")]
    display_type: Option<String>,

    /// How long each patch is up before it is read
    #[arg(long, value_name = "TIME", default_value = "500ms")]
    #[arg(value_parser = humantime::parse_duration)]
    settle: Duration,
}

impl InstrumentOptions {
    fn measuring(&self, model: Model) -> Measuring {
        Measuring {
            model,
            connection: Connection {
                port: self.port.clone(),
                timeout: self.timeout,
                too_dim: self.too_dim,
                matrix: self.matrix,
                zero: self.zero,
                display_type: self.display_type.clone(),
            },
            settle: self.settle,
        }
    }
}

#[derive(clap::Args)]
struct ImportOptions {
    /// The column of levels sent to the display, by name or number
    #[arg(long, value_name = "COLUMN", requires = "from")]
    level_column: Option<String>,

    /// The column of luminances, by name or number; list several if they are repeats
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', requires = "from")]
    luminance_column: Vec<String>,

    /// Add the chosen luminance columns, as red, green and blue, counting black once
    #[arg(long, requires = "from")]
    sum_channels: bool,

    /// The scale of the levels
    #[arg(long, allow_hyphen_values = true, requires = "from")]
    level_scale: Option<LevelScale>,

    /// Which calibration of a PsychoPy monitor file to use [default: the newest with readings]
    #[arg(long, value_name = "NAME", requires = "from")]
    entry: Option<String>,
}

impl ImportOptions {
    fn choices(&self) -> Choices {
        Choices {
            level_column: self.level_column.clone(),
            luminance_columns: self.luminance_column.clone(),
            sum_channels: self.sum_channels,
            level_scale: self.level_scale,
            entry: self.entry.clone(),
        }
    }
}

impl clap::ValueEnum for Model {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self::Manual,
            Self::Ls100,
            Self::Cs100a,
            Self::Pr655,
            Self::Pr670,
            Self::Colorcal,
            Self::Optical,
            Self::Spotread,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let help = match self {
            Self::Manual => "Any meter, with its readings typed in",
            Self::Ls100 => "Konica Minolta LS-100 or LS-110",
            Self::Cs100a => "Konica Minolta CS-100A",
            Self::Pr655 => "Photo Research PR-655",
            Self::Pr670 => "Photo Research PR-670",
            Self::Colorcal => "CRS ColorCAL MKII",
            Self::Optical => "CRS OptiCAL",
            Self::Spotread => "ArgyllCMS's spotread, for the i1Display and the Spyder",
        };
        Some(PossibleValue::new(self.name()).help(help))
    }
}

impl clap::ValueEnum for LevelScale {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self::Unit,
            Self::Signed,
            Self::Percent,
            Self::EightBit,
            Self::TenBit,
            Self::SixteenBit,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::Unit => "0..1",
            Self::Signed => "-1..1",
            Self::Percent => "0..100",
            Self::EightBit => "0..255",
            Self::TenBit => "0..1023",
            Self::SixteenBit => "0..65535",
        }))
    }
}

fn centimetres(text: &str) -> std::result::Result<f64, String> {
    Dimension::Length
        .parse(text)
        .map(|length| length.centimetres())
        .map_err(|fault| format!("{}; {}", fault.cause, fault.remedy))
}

fn resolution(text: &str) -> std::result::Result<[u32; 2], &'static str> {
    const REMEDY: &str = "write it as 1920x1080";
    let pixels = |side: &str| side.trim().parse().map_err(|_| REMEDY);

    let (width, height) = text.split_once(['x', 'X']).ok_or(REMEDY)?;
    Ok([pixels(width)?, pixels(height)?])
}

fn dim_luminance(text: &str) -> std::result::Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(luminance) if (0.0..=10.0).contains(&luminance) => Ok(luminance),
        _ => Err("give a luminance from 0 to 10, such as 0.05"),
    }
}
