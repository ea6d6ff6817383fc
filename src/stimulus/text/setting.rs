//! Turns text into placed glyphs. Lengths are in heights of a capital, with y upwards.
//!
//! Only the protocol's own fonts and the built-in one are used, so that a text looks the same on
//! every machine.

use crate::base::diagnostic::Fault;
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use ab_glyph::{Font, FontArc, GlyphId};
use cosmic_text::{
    Align, Attrs, Buffer, Family, FeatureTag, FontFeatures, FontSystem, Metrics, Shaping, Wrap,
    fontdb,
};
use glam::DVec2;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// From one baseline to the next.
pub const LINE: f64 = 2.0;
const MOST_KEPT: usize = 1 << 14;

#[derive(Debug)]
pub struct Glyph {
    pub font: FontArc,
    pub id: GlyphId,
    pub line: usize,
    /// From the middle of its line's baseline.
    pub origin: DVec2,
    /// The length of one of its font's units.
    pub scale: f64,
}

#[derive(Debug, Default)]
pub struct Setting {
    pub glyphs: Vec<Glyph>,
    pub lines: usize,
    /// That of the widest line.
    pub width: f64,
    /// The box around all outlines, from the middle of the first baseline.
    pub ink: Area,
    pub is_shaped: bool,
    /// The first character that no font can draw.
    pub missing: Option<char>,
}

impl Setting {
    /// Adds a glyph, and says whether it has an outline.
    fn add(&mut self, glyph: Glyph) -> bool {
        let Some(outline) = glyph.font.outline(glyph.id) else {
            return false;
        };
        let (a, b) = (outline.bounds.min, outline.bounds.max);
        let own = Area::new(
            Interval::between(a.x.into(), b.x.into()) * glyph.scale,
            Interval::between(a.y.into(), b.y.into()) * glyph.scale,
        );

        let placed = own.moved(glyph.origin - DVec2::Y * LINE * glyph.line as f64);
        self.ink = if self.glyphs.is_empty() {
            placed
        } else {
            self.ink.hull(placed)
        };
        self.glyphs.push(glyph);
        true
    }

    pub fn refuse_missing(&self) -> Result<(), Fault> {
        match self.missing {
            None => Ok(()),
            Some(character) => Err(Fault::new(
                format!(
                    "no font has `{}` (U+{:04X})",
                    character.escape_debug(),
                    u32::from(character)
                ),
                "name a font file that has it at the top level, such as \"font\": \"NotoSans.ttf\"",
            )),
        }
    }
}

struct Workings {
    system: FontSystem,
    settings: HashMap<(String, Option<u64>), Arc<Setting>>,
}

pub struct Typesetter {
    /// In order of preference. The last is the built-in one.
    fonts: Vec<(fontdb::FaceInfo, FontArc)>,
    /// That of the first font with capitals.
    em: f64,
    shapes: bool,
    workings: Mutex<Workings>,
}

impl Typesetter {
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Typesetter> =
            LazyLock::new(|| Typesetter::new(&[], true).expect("the built-in font is valid"));
        &BUILT_IN
    }

    pub fn new(files: &[(&str, Arc<[u8]>)], shapes: bool) -> Result<Self, Fault> {
        let mut database = fontdb::Database::new();
        let mut fonts = Vec::new();
        let mut load = |name: &str, source: fontdb::Source, outlines: Option<FontArc>| {
            let ids = database.load_font_source(source);
            let face = ids.first().and_then(|&id| database.face(id)).cloned();
            fonts.push(face.zip(outlines).ok_or_else(|| {
                Fault::new(
                    format!("{name} is not a usable font"),
                    "give a TrueType or OpenType file",
                )
            })?);
            Ok::<(), Fault>(())
        };
        for (name, bytes) in files {
            let outlines = FontArc::try_from_vec(bytes.to_vec()).ok();
            load(
                name,
                fontdb::Source::Binary(Arc::new(bytes.clone())),
                outlines,
            )?;
        }
        let built_in = dejavu::sans::regular();
        load(
            "DejaVu Sans",
            fontdb::Source::Binary(Arc::new(built_in)),
            FontArc::try_from_slice(built_in).ok(),
        )?;

        let system =
            FontSystem::new_with_locale_and_db_and_fallback("en".into(), database, InOrder);
        let workings = Workings {
            system,
            settings: HashMap::new(),
        };
        Ok(Self {
            em: fonts
                .iter()
                .find_map(|(_, font)| em(font))
                .expect("the built-in font has an H"),
            fonts,
            shapes,
            workings: workings.into(),
        })
    }

    /// Centred lines, wrapped at `widest` if that is given.
    pub fn set(&self, text: &str, widest: Option<f64>) -> Arc<Setting> {
        let mut workings = self.workings.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (text.to_owned(), widest.map(f64::to_bits));
        if let Some(setting) = workings.settings.get(&key) {
            return setting.clone();
        }

        let setting = Arc::new(if self.shapes {
            self.shaped(text, widest, &mut workings.system)
        } else {
            self.unshaped(text, widest)
        });
        if workings.settings.len() >= MOST_KEPT {
            workings.settings.clear();
        }
        workings.settings.insert(key, setting.clone());
        setting
    }

    /// Kerning and optional ligatures are off, so that each letter of a stimulus keeps its own
    /// shape and spacing. The joins that a script requires stay on.
    fn attributes(&self) -> Attrs<'_> {
        let mut features = FontFeatures::new();
        for tag in [
            FeatureTag::KERNING,
            FeatureTag::STANDARD_LIGATURES,
            FeatureTag::CONTEXTUAL_LIGATURES,
        ] {
            features.disable(tag);
        }

        let (face, _) = &self.fonts[0];
        let family = face.families.first().map_or("", |(name, _)| name);
        let attributes = Attrs::new()
            .family(Family::Name(family))
            .font_features(features);
        attributes
            .weight(face.weight)
            .style(face.style)
            .stretch(face.stretch)
    }

    fn shaped(&self, text: &str, widest: Option<f64>, system: &mut FontSystem) -> Setting {
        // The layout is done at a size at which none of its rounding shows.
        const UNITS: f64 = 1024.0;
        let mut buffer = Buffer::new_empty(Metrics::new(
            (self.em * UNITS) as f32,
            (LINE * UNITS) as f32,
        ));
        buffer.set_wrap(Wrap::WordOrGlyph);
        buffer.set_size(widest.map(|widest| (widest * UNITS) as f32), None);
        let lines: Vec<&str> = text.lines().collect();
        buffer.set_text(
            &lines.join("\n"),
            &self.attributes(),
            Shaping::Advanced,
            Some(Align::Left),
        );
        buffer.shape_until_scroll(system, false);

        let mut setting = Setting {
            is_shaped: true,
            ..Setting::default()
        };
        for (line, run) in buffer.layout_runs().enumerate() {
            let left = run
                .glyphs
                .iter()
                .map(|glyph| glyph.x)
                .fold(f32::INFINITY, f32::min);
            let right = run
                .glyphs
                .iter()
                .map(|glyph| glyph.x + glyph.w)
                .fold(left, f32::max);
            setting.lines = line + 1;
            setting.width = setting.width.max(f64::from(right - left) / UNITS);

            for glyph in run.glyphs {
                let known = self.fonts.iter().find(|(face, _)| face.id == glyph.font_id);
                let (_, font) = known.unwrap_or(&self.fonts[0]);
                let pen = DVec2::new((glyph.x - (left + right) / 2.0).into(), 0.0) / UNITS;
                let offset = DVec2::new(glyph.x_offset.into(), glyph.y_offset.into()) * self.em;

                let character = run.text[glyph.start..].chars().next().unwrap_or(' ');
                let is_blank =
                    character.is_whitespace() && (glyph.glyph_id == 0 || character.is_control());
                let is_drawn = !is_blank
                    && setting.add(self.glyph(font, GlyphId(glyph.glyph_id), line, pen + offset));
                if !character.is_whitespace()
                    && (glyph.glyph_id == 0 || (!is_drawn && glyph.w > 0.0))
                {
                    setting.missing.get_or_insert(character);
                }
            }
        }
        setting
    }

    fn glyph(&self, font: &FontArc, id: GlyphId, line: usize, origin: DVec2) -> Glyph {
        Glyph {
            font: font.clone(),
            id,
            line,
            origin,
            scale: self.em / units_per_em(font),
        }
    }

    fn advance(&self, text: &str) -> f64 {
        let (_, font) = &self.fonts[0];
        let units: f32 = text
            .chars()
            .map(|character| font.h_advance_unscaled(font.glyph_id(character)))
            .sum();
        f64::from(units) * self.em / units_per_em(font)
    }

    /// A character at a time from the left, as sessions of format 1 were shown.
    fn unshaped(&self, text: &str, widest: Option<f64>) -> Setting {
        let (_, font) = &self.fonts[0];
        let lines = widest.map_or(vec![text.into()], |widest| {
            self.wrapped_at_spaces(text, widest)
        });

        let mut setting = Setting {
            lines: lines.len(),
            ..Setting::default()
        };
        for (line, words) in lines.iter().enumerate() {
            setting.width = setting.width.max(self.advance(words));
            let mut pen = -self.advance(words) / 2.0;
            for character in words.chars() {
                setting.add(self.glyph(font, font.glyph_id(character), line, DVec2::X * pen));
                pen += self.advance(character.encode_utf8(&mut [0; 4]));
            }
        }
        setting
    }

    fn wrapped_at_spaces(&self, text: &str, widest: f64) -> Vec<String> {
        let mut lines = Vec::new();
        for paragraph in text.lines() {
            let mut line = String::new();
            for word in paragraph.split_inclusive(' ') {
                if !line.is_empty() && self.advance(&line) + self.advance(word.trim_end()) > widest
                {
                    lines.push(std::mem::take(&mut line).trim_end().to_owned());
                }
                line.push_str(word);
            }
            lines.push(line);
        }
        lines
    }
}

fn units_per_em(font: &FontArc) -> f64 {
    font.units_per_em().unwrap_or(1000.0).into()
}

/// A font's em, in heights of its H.
fn em(font: &FontArc) -> Option<f64> {
    let id = font.glyph_id('H');
    let height = font.outline(id)?.bounds.height().abs();
    (id.0 != 0 && height > 0.0).then(|| units_per_em(font) / f64::from(height))
}

/// Falls back on the fonts as they were given, with none of a system's own preferences.
struct InOrder;

impl cosmic_text::Fallback for InOrder {
    fn common_fallback(&self) -> &[&'static str] {
        &[]
    }

    fn forbidden_fallback(&self) -> &[&'static str] {
        &[]
    }

    fn script_fallback(&self, _: unicode_script::Script, _: &str) -> &[&'static str] {
        &[]
    }
}
