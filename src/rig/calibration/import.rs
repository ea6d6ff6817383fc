//! Readings from labs' tables, PsychoPy monitor files and Argyll .ti3 files.

use super::Reading;
use crate::base::diagnostic::{Error, Fault, Result, decode};
use crate::base::statistics::extremes;
use crate::base::table::Table;
use itertools::Itertools;
use serde_json::Value;

const MOST_READINGS: usize = 1_000_000;

/// What a level of full white is written as.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum LevelScale {
    #[value(name = "0..1")]
    Unit,
    #[value(name = "-1..1")]
    Signed,
    #[value(name = "0..100")]
    Percent,
    #[value(name = "0..255")]
    EightBit,
    #[value(name = "0..1023")]
    TenBit,
    #[value(name = "0..65535")]
    SixteenBit,
}

impl LevelScale {
    fn ends(self) -> [f64; 2] {
        [
            [0.0, 1.0],
            [-1.0, 1.0],
            [0.0, 100.0],
            [0.0, 255.0],
            [0.0, 1023.0],
            [0.0, 65535.0],
        ][self as usize]
    }

    fn infer([low, high]: [f64; 2]) -> Option<Self> {
        match high {
            _ if low < 0.0 => Some(Self::Signed),
            ..=1.0 => Some(Self::Unit),
            200.0..=255.0 => Some(Self::EightBit),
            900.0..=1023.0 => Some(Self::TenBit),
            60000.0..=65535.0 => Some(Self::SixteenBit),
            _ => None,
        }
    }
}

/// The options that settle what a file leaves open.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Choices {
    /// The column of levels sent to the display, by name or number
    #[arg(long, value_name = "COLUMN", requires = "from")]
    pub level_column: Option<String>,
    /// The column of luminances, by name or number; list several if they are repeats
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', requires = "from")]
    pub luminance_column: Vec<String>,
    /// Add the chosen luminance columns, as red, green and blue, counting black once
    #[arg(long, requires = "from")]
    pub sum_channels: bool,
    /// The scale of the levels
    #[arg(long, allow_hyphen_values = true, requires = "from")]
    pub level_scale: Option<LevelScale>,
    /// Which calibration of a PsychoPy monitor file to use [default: the newest with readings]
    #[arg(long, value_name = "NAME", requires = "from")]
    pub entry: Option<String>,
}

/// The readings, and what they were taken from.
pub fn readings(file: &str, bytes: &[u8], choices: &Choices) -> Result<(Vec<Reading>, String)> {
    let text = decode(file, bytes)?;
    let placed = |fault: Fault| Error::input(format!("{file}: {}", fault.cause), fault.remedy);
    let (pairs, used, scale) = match text.split_whitespace().next().unwrap_or("") {
        "CAL" => {
            return Err(placed(Fault::new(
                "this Argyll .cal file holds correction curves and no readings",
                "give the .ti3 file from `dispread`, or measure with `--photometer spotread`",
            )));
        }
        "CTI3" => (
            argyll(&text).map_err(placed)?,
            "its grey patches".into(),
            Some(LevelScale::Percent),
        ),
        start if start.starts_with('{') => psychopy(&text, choices.entry.as_deref())
            .map(|(pairs, used)| (pairs, used, None))
            .map_err(placed)?,
        _ => columns(&Table::parse(file, bytes)?, choices)
            .map(|(pairs, used)| (pairs, used, None))?,
    };
    let span = extremes(pairs.iter().map(|pair| pair[0]));
    let found = format!("its levels run from {} to {}", span[0], span[1]);
    let settle = "say which scale they are on: --level-scale 0..1, -1..1, 0..100, 0..255, 0..1023 or 0..65535";
    if !(1..=MOST_READINGS).contains(&pairs.len()) {
        return Err(placed(Fault::new(
            format!("it has {} readings", pairs.len()),
            format!("give between 5 and {MOST_READINGS}"),
        )));
    }
    let scale = choices.level_scale.or(scale).or(LevelScale::infer(span));
    let [low, high] = scale
        .ok_or_else(|| {
            placed(Fault::new(
                format!("{found}, which leaves the scale ambiguous"),
                settle,
            ))
        })?
        .ends();
    if span[0] < low || span[1] > high {
        return Err(placed(Fault::new(
            format!("{found}, beyond the scale {low}..{high}"),
            settle,
        )));
    }
    let brightest = extremes(pairs.iter().map(|pair| pair[1]))[1];
    if let Some([level, luminance]) = pairs.iter().find(|pair| pair[1] < -0.002 * brightest) {
        return Err(placed(Fault::new(
            format!("the luminance at level {level} is negative ({luminance})"),
            "delete that reading; some drivers write -1 for an error",
        )));
    }
    let readings = pairs.iter().map(|[level, luminance]| Reading {
        level: (level - low) / (high - low),
        luminance: luminance.max(0.0),
    });
    Ok((readings.collect(), format!("{file}, {used}")))
}

fn columns(table: &Table, choices: &Choices) -> Result<(Vec<[f64; 2]>, String)> {
    let name = |column: usize| {
        table
            .header
            .get(column)
            .filter(|name| !name.is_empty())
            .cloned()
            .unwrap_or_else(|| (column + 1).to_string())
    };
    let names = |columns: &[usize]| columns.iter().map(|&column| name(column)).join(", ");
    let all = (0..table.width()).collect_vec();
    let chosen = |wanted: &String| {
        let numbered = wanted
            .parse::<usize>()
            .ok()
            .and_then(|number| all.get(number.wrapping_sub(1)).copied());
        table.column(wanted).or(numbered).ok_or_else(|| {
            table.refuse(
                format!("there is no column `{wanted}`"),
                format!("choose among: {}", names(&all)),
            )
        })
    };
    let mentions = |column: usize, words: &[&str]| {
        words
            .iter()
            .any(|word| name(column).to_lowercase().contains(word))
    };
    let lit = all
        .iter()
        .copied()
        .filter(|&column| {
            mentions(
                column,
                &["lum", "cd/m", "cdm", "measurement", "reading", "nits"],
            )
        })
        .collect_vec();
    let drives = all
        .iter()
        .copied()
        .filter(|column| {
            !lit.contains(column)
                && mentions(
                    *column,
                    &[
                        "level",
                        "intensity",
                        "input",
                        "code",
                        "grey",
                        "gray",
                        "pixel",
                        "dac",
                        "rgb",
                    ],
                )
        })
        .collect_vec();
    let level = match (&choices.level_column, drives.as_slice()) {
        (Some(wanted), _) => chosen(wanted)?,
        (None, [only]) => *only,
        (None, []) => usize::from(lit == [0]),
        (None, several) => {
            return Err(table.refuse(
                format!(
                    "any of these could be the level sent to the display: {}",
                    names(several)
                ),
                "choose it with --level-column",
            ));
        }
    };
    let luminances = match choices.luminance_column.as_slice() {
        [] => (if lit.is_empty() { &all } else { &lit })
            .iter()
            .copied()
            .filter(|&column| column != level)
            .collect_vec(),
        wanted => wanted.iter().map(chosen).try_collect()?,
    };
    if let Some(&column) = luminances.iter().find(|&&column| {
        name(column)
            .to_lowercase()
            .split(|c: char| !c.is_alphabetic())
            .any(|word| ["fl", "ftl", "lux", "lx"].contains(&word))
    }) {
        return Err(table.refuse(
            format!("column `{}` is not in cd/m2", name(column)),
            "convert it (1 fL is 3.426 cd/m2) and rename it; lux is not luminance",
        ));
    }
    let mut rows: Vec<(f64, Vec<Option<f64>>)> = Vec::new();
    for row in &table.rows {
        rows.push((
            table.number(row, level)?,
            luminances
                .iter()
                .map(|&column| table.optional(row, column))
                .try_collect()?,
        ));
    }
    let used = format!(
        "levels from column {} and luminance from {}{}",
        name(level),
        if choices.sum_channels {
            "the sum of "
        } else {
            ""
        },
        names(&luminances)
    );
    if choices.sum_channels {
        let sums = rows
            .iter()
            .filter_map(|(level, cells)| {
                Some([*level, cells.iter().copied().sum::<Option<f64>>()?])
            })
            .collect_vec();
        let black = sums
            .iter()
            .find(|sum| sum[0] == 0.0)
            .map_or(0.0, |sum| sum[1] * (1.0 - 1.0 / luminances.len() as f64));
        return Ok((
            sums.iter()
                .map(|[level, sum]| [*level, sum - black])
                .collect(),
            used,
        ));
    }
    // Several columns are repeats only if they agree; red, green and blue do not.
    let disagreement = rows
        .iter()
        .map(|(_, cells)| extremes(cells.iter().flatten().copied()))
        .filter(|[low, high]| low <= high)
        .map(|[low, high]| (high - low) / high.max(1e-9));
    if choices.luminance_column.is_empty()
        && crate::base::statistics::quantile(&disagreement.collect_vec(), 0.5) > 0.05
    {
        return Err(table.refuse(
            format!("these columns differ, and any could be the luminance of grey: {}", names(&luminances)),
            "choose it with --luminance-column; if they are red, green and blue in cd/m2, add --sum-channels",
        ));
    }
    Ok((
        rows.iter()
            .flat_map(|(level, cells)| cells.iter().flatten().map(|luminance| [*level, *luminance]))
            .collect(),
        used,
    ))
}

fn psychopy(
    text: &str,
    wanted: Option<&str>,
) -> std::result::Result<(Vec<[f64; 2]>, String), Fault> {
    let remedy = "give a PsychoPy monitor file that holds a gamma measurement, or a table of level,luminance";
    // Python writes a bare NaN, which JSON does not allow.
    let monitor: serde_json::Map<String, Value> =
        serde_json::from_str(&text.replace("NaN", "null"))
            .map_err(|error| Fault::new(error, remedy))?;
    let list = |value: &Value| {
        value
            .get("__ndarray__")
            .unwrap_or(value)
            .as_array()
            .cloned()
            .unwrap_or_default()
    };
    let pairs = |entry: &Value| {
        let grey = list(&entry["lumsPre"])
            .first()
            .map(list)
            .unwrap_or_default();
        list(&entry["levelsPre"])
            .iter()
            .zip(&grey)
            .filter_map(|(level, luminance)| Some([level.as_f64()?, luminance.as_f64()?]))
            .collect_vec()
    };
    let measured = monitor
        .iter()
        .filter(|(_, entry)| pairs(entry).iter().any(|pair| pair[1] > 0.0))
        .collect_vec();
    let date = |entry: &Value| entry["calibDate"].as_f64().unwrap_or(0.0);
    let (name, entry) = match wanted {
        Some(wanted) => measured
            .iter()
            .find(|(name, _)| *name == wanted)
            .ok_or_else(|| {
                Fault::unknown(
                    "entry with readings",
                    wanted,
                    measured.iter().map(|(name, _)| name),
                )
            })?,
        None => measured
            .iter()
            .max_by(|a, b| date(a.1).total_cmp(&date(b.1)))
            .ok_or_else(|| {
                Fault::new(
                    "this JSON file has no grey readings in `levelsPre` and `lumsPre`",
                    remedy,
                )
            })?,
    };
    Ok((pairs(entry), format!("entry {name}")))
}

/// The rows of a CGATS section, with the named fields.
fn cgats<const N: usize>(section: &str, wanted: [&str; N]) -> Option<Vec<[f64; N]>> {
    let words = section.split_whitespace().collect_vec();
    let between = |begin: &str, end: &str| {
        words.get(
            words.iter().position(|word| *word == begin)? + 1
                ..words.iter().position(|word| *word == end)?,
        )
    };
    let (fields, data) = (
        between("BEGIN_DATA_FORMAT", "END_DATA_FORMAT")?,
        between("BEGIN_DATA", "END_DATA")?,
    );
    let columns: Vec<usize> = wanted
        .iter()
        .map(|name| fields.iter().position(|field| field == name))
        .collect::<Option<_>>()?;
    let row = |cells: &[&str]| {
        columns
            .iter()
            .map(|&column| {
                cells
                    .get(column)?
                    .parse()
                    .ok()
                    .filter(|value: &f64| value.is_finite())
            })
            .collect::<Option<Vec<f64>>>()?
            .try_into()
            .ok()
    };
    data.chunks(fields.len()).map(row).collect()
}

fn argyll(text: &str) -> std::result::Result<Vec<[f64; 2]>, Fault> {
    let remedy =
        "measure the bare display again: `dispread` without -k or -K, or `--photometer spotread`";
    let curves = text
        .lines()
        .skip_while(|line| line.trim() != "CAL")
        .join("\n");
    let bends = |row: &[f64; 4]| {
        row[1..]
            .iter()
            .any(|output| (output - row[0]).abs() > 0.002)
    };
    if !curves.is_empty()
        && cgats(&curves, ["RGB_I", "RGB_R", "RGB_G", "RGB_B"])
            .is_none_or(|rows| rows.iter().any(bends))
    {
        return Err(Fault::new(
            "these readings were taken through the correction curves in its CAL section, so they are not the bare display's response",
            remedy,
        ));
    }
    let rows = cgats(text, ["RGB_R", "RGB_G", "RGB_B", "XYZ_Y"])
        .ok_or_else(|| Fault::new("this .ti3 file has no readable RGB and XYZ data", remedy))?;
    let keyword = |key: &str| {
        text.lines()
            .find_map(|line| line.trim().strip_prefix(key))
            .map(|rest| rest.trim().trim_matches('"'))
    };
    let white = keyword("LUMINANCE_XYZ_CDM2")
        .and_then(|xyz| xyz.split_whitespace().nth(1)?.parse::<f64>().ok())
        .filter(|white| white.is_finite());
    let scale = match keyword("NORMALIZED_TO_Y_100") {
        Some("NO") => 1.0,
        _ => white.ok_or_else(|| {
            Fault::new(
                "its readings are relative, and it has no LUMINANCE_XYZ_CDM2 to make them cd/m2",
                remedy,
            )
        })? / 100.0,
    };
    Ok(rows
        .iter()
        .filter(|[r, g, b, _]| r == g && g == b)
        .map(|row| [row[0], row[3] * scale])
        .collect())
}
