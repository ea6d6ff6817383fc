//! Writes a varied protocol from a seed, in any of several spellings that mean the same.
//!
//! A target that carries the level lies in the screen's top third, where nothing else reaches, so that
//! the level can be measured. Below it lies clutter, which is often too bright, too fine or too large.

use crate::draws;
use fechner::base::random::Generator;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Map, Value, json};

pub const TARGET: &str = "target";
/// In degrees.
pub const TARGET_HEIGHT: f64 = 2.5;
pub const TARGET_RADIUS: f64 = 0.5;
pub const TARGET_CONTRAST: f64 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelling {
    Plain,
    NamedConstants,
    RenamedFactors,
    OtherUnits,
    BehindLike,
}

/// What the level is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Varied {
    Contrast,
    Radius,
    Place,
    Orientation,
    Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Constant,
    Staircase,
    Quest,
    Adjustment,
}

pub struct Written {
    pub protocol: Value,
    pub varied: Varied,
    /// A recorded level over the same level in the plain spelling.
    pub level_scale: f64,
}

struct Writer {
    draws: Generator,
    spelling: Spelling,
    varied: Varied,
    values: Map<String, Value>,
    stimuli: Map<String, Value>,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.draws).unwrap()
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.draws.random_bool(probability)
    }

    /// In hundredths, so that it can be written exactly in another unit.
    fn between(&mut self, low: f64, high: f64) -> f64 {
        (100.0 * self.draws.random_range(low..high)).round() / 100.0
    }

    fn constant(&mut self, value: impl Into<Value>) -> Value {
        if self.spelling != Spelling::NamedConstants {
            return value.into();
        }
        let name = format!("k{}", self.values.len());
        self.values.insert(name.clone(), value.into());
        format!("${name}").into()
    }

    fn factor(&self, name: &str) -> String {
        if self.spelling == Spelling::RenamedFactors {
            name.chars().rev().chain(['z']).collect()
        } else {
            name.into()
        }
    }

    fn reference(&self, name: &str) -> Value {
        format!("${}", self.factor(name)).into()
    }

    fn size_text(&self, degrees: f64) -> String {
        if self.spelling == Spelling::OtherUnits {
            format!("{:.1} arcmin", 60.0 * degrees)
        } else {
            format!("{degrees} deg")
        }
    }

    fn time_text(&self, milliseconds: f64) -> String {
        if self.spelling == Spelling::OtherUnits {
            format!("{} s", milliseconds / 1000.0)
        } else {
            format!("{milliseconds} ms")
        }
    }

    fn size(&mut self, degrees: f64) -> Value {
        self.constant(self.size_text(degrees))
    }

    fn size_between(&mut self, low: f64, high: f64) -> Value {
        let degrees = self.between(low, high);
        self.size(degrees)
    }

    fn time(&mut self) -> Value {
        let milliseconds = self.pick(&[50.0, 100.0, 117.0, 150.0, 200.0]);
        self.constant(self.time_text(milliseconds))
    }

    fn amount(&mut self, low: f64, high: f64, unit: &str) -> Value {
        let value = self.between(low, high);
        self.constant(format!("{value} {unit}"))
    }

    fn number(&mut self, low: f64, high: f64) -> Value {
        let value = self.between(low, high);
        self.constant(value)
    }

    /// The level, some of the times that it is of the right kind.
    fn level_or(&mut self, varied: Varied, otherwise: Value) -> Value {
        if self.chance(0.4) && self.varied == varied {
            self.reference("level")
        } else {
            otherwise
        }
    }

    fn pattern(&mut self) -> Value {
        let radius = self.size_between(0.1, 1.2);
        let radius = self.level_or(Varied::Radius, radius);
        let size = [self.size_between(0.2, 1.6), self.size_between(0.2, 1.6)];
        let sigma = self.size_between(0.05, 0.3);
        let frequency = self.amount(0.5, 21.0, "c/deg");
        let phase = self.amount(0.0, 360.0, "deg");
        let phase = self.level_or(Varied::Orientation, phase);

        match self.draws.random_range(0..12) {
            0 => json!({"type": "disc", "radius": radius}),
            1 => {
                json!({"type": "ring", "radius": radius, "inner_radius": self.size_between(0.03, 0.15)})
            }
            2 => json!({"type": "bar", "size": size}),
            3 => json!({"type": "blob", "sigma": sigma}),
            4 => {
                json!({"type": "gabor", "sigma": sigma, "frequency": frequency, "phase": phase, "drift": self.amount(-8.0, 8.0, "Hz")})
            }
            5 => {
                json!({"type": "grating", "radius": radius, "frequency": frequency, "phase": phase})
            }
            6 => {
                json!({"type": "grating", "size": size, "frequency": frequency, "waveform": "square"})
            }
            7 => json!({"type": "bessel", "radius": radius, "frequency": frequency}),
            8 => {
                json!({"type": "noise", "size": size, "element": self.size(0.1), "refresh": self.time()})
            }
            9 => {
                json!({"type": "image", "file": "images/star.png", "width": size[0], "meaning": "contrast"})
            }
            10 => {
                json!({"type": "radial", "radius": radius, "cycles": self.pick(&[1, 4, 9]), "phase": phase})
            }
            _ => {
                json!({"type": "letter", "text": self.pick(&["E", "g", "W"]), "height": self.size_between(0.3, 1.0)})
            }
        }
    }

    fn layer(&mut self) -> Value {
        let mut layer = self.pattern();
        let x = if self.chance(0.08) {
            self.size_between(3.0, 5.0)
        } else {
            self.size_between(-1.5, 1.5)
        };
        layer["at"] = json!([
            self.level_or(Varied::Place, x),
            self.size_between(-2.6, -1.0)
        ]);

        let most = if layer["type"] == "noise" { 0.35 } else { 1.0 };
        layer["weight"] = self.number(-most, most);
        if self.chance(0.5) {
            let angle = self.amount(-90.0, 90.0, "deg");
            layer["orientation"] = self.level_or(Varied::Orientation, angle);
        }
        match self.draws.random_range(0..8) {
            0 => layer["flicker"] = self.amount(1.0, 20.0, "Hz"),
            1 => layer["fade"] = self.constant(self.time_text(17.0)),
            _ => {}
        }
        layer
    }

    fn add_stimulus(&mut self, name: &str, contrast: Value, layers: Vec<Value>) {
        let mut stimulus = json!({"contrast": contrast});
        if self.spelling == Spelling::BehindLike {
            let base = format!("{name}-base");
            self.stimuli.insert(base.clone(), json!({"layers": layers}));
            stimulus["like"] = base.into();
        } else {
            stimulus["layers"] = layers.into();
        }
        self.stimuli.insert(name.into(), stimulus);
    }

    fn add_clutter(&mut self, name: &str) {
        let count = self.pick(&[1, 1, 2, 2, 3, 4, 14]);
        let layers = (0..count).map(|_| self.layer()).collect();
        let contrast = self.number(0.1, if count > 4 { 0.4 } else { 1.1 });
        let contrast = self.level_or(Varied::Contrast, contrast);
        self.add_stimulus(name, contrast, layers);
    }

    fn add_target(&mut self) {
        let mut contrast = self.constant(TARGET_CONTRAST);
        let mut layer = json!({"type": "disc", "radius": self.size(TARGET_RADIUS), "at": [self.size(0.0), self.size(TARGET_HEIGHT)]});
        let level = self.reference("level");
        match self.varied {
            Varied::Contrast => contrast = level,
            Varied::Radius => layer["radius"] = level,
            Varied::Place => layer["at"][0] = level,
            Varied::Orientation => {
                layer = json!({"type": "bar", "size": [self.size(0.2), self.size(1.6)], "orientation": level, "at": layer["at"]});
            }
            Varied::Duration => {}
        }
        self.add_stimulus(TARGET, contrast, vec![layer]);
    }

    /// Four rising levels.
    fn levels(&mut self) -> Vec<Value> {
        let lowest = self.between(1.0, 2.0);
        let levels = [1.0, 2.0, 3.0, 4.0].map(|multiple: f64| (10.0 * lowest * multiple).round());
        let level = |tenths: f64| match self.varied {
            Varied::Contrast => json!(tenths / 80.0),
            Varied::Radius => self.size_text(tenths / 100.0).into(),
            Varied::Place => self.size_text(tenths / 50.0).into(),
            Varied::Orientation => format!("{tenths} deg").into(),
            Varied::Duration => self.time_text(4.0 * tenths).into(),
        };
        levels.map(level).into()
    }

    fn level_scale(&self) -> f64 {
        match (self.spelling, self.varied) {
            (Spelling::OtherUnits, Varied::Radius | Varied::Place) => 60.0,
            (Spelling::OtherUnits, Varied::Duration) => 0.001,
            _ => 1.0,
        }
    }

    fn procedure(&mut self, method: Method, levels: &[Value]) -> Value {
        let mut procedure = match method {
            Method::Quest => {
                json!({"type": "quest-plus", "trials": 6, "guess": 0.5, "levels": 7, "slopes": [3], "lapses": [0.02]})
            }
            Method::Adjustment => json!({"type": "adjustment", "step": 0.1, "measurements": 2}),
            _ => {
                json!({"type": "staircase", "start": levels[2], "down": self.pick(&[2, 3]), "step": 0.13, "reversals": 4, "trials": 8})
            }
        };
        procedure["vary"] = self.factor("level").into();
        procedure["min"] = levels[0].clone();
        procedure["max"] = levels[3].clone();
        procedure
    }

    fn phases(&mut self, method: Method) -> Vec<Value> {
        let mut phases = Vec::new();
        if self.chance(0.5) {
            let cross = json!({"type": "bar", "size": [self.size(0.3), self.size(0.05)]});
            let contrast = self.constant(-0.5);
            self.add_stimulus("cross", contrast, vec![cross]);
            phases.push(json!({"show": "cross", "for": self.time()}));
        }

        let mut shown = vec![TARGET];
        for name in ["near", "far"] {
            if self.chance(0.55) {
                self.add_clutter(name);
                shown.push(name);
            }
        }
        let mut judged = json!({"show": shown});
        let asks_at_once = self.chance(0.25) && self.varied != Varied::Duration;
        if method == Method::Adjustment {
            return [
                phases,
                vec![json!({"show": shown, "adjust": true, "ask": "set"})],
            ]
            .concat();
        } else if asks_at_once {
            judged["ask"] = "which".into();
        } else {
            judged["for"] = if self.varied == Varied::Duration {
                self.reference("level")
            } else {
                self.time()
            };
        }
        phases.push(judged);

        if self.chance(0.4) {
            self.add_clutter("mask");
            phases.push(json!({"show": "mask", "for": self.time()}));
        }
        if !asks_at_once {
            phases.push(json!({"ask": "which"}));
        }
        phases
    }

    fn protocol(&mut self) -> Value {
        let mut method = self.pick(&[
            Method::Constant,
            Method::Staircase,
            Method::Quest,
            Method::Adjustment,
        ]);
        if method == Method::Adjustment && self.varied == Varied::Duration {
            method = Method::Constant;
        }
        self.add_target();
        let phases = self.phases(method);

        let levels = self.levels();
        let mut block = json!({"name": "b", "random": {self.factor("side"): ["left", "right"]}});
        let mut procedures = json!({});
        if method == Method::Constant {
            block["conditions"] = json!({self.factor("level"): levels});
        } else {
            block["procedure"] = "p".into();
            procedures["p"] = self.procedure(method, &levels);
        }

        let mut which = json!({"type": "choice", "choices": ["left", "right"], "answer": self.reference("side")});
        if self.chance(0.5) {
            which["text"] = ["Which side was it?"]
                .repeat(self.pick(&[1, 6]))
                .iter()
                .join(" ")
                .into();
        }
        json!({
            "format": 1,
            "background": format!("{} cd/m2", self.pick(&[30, 60, 100, 130])),
            "values": self.values,
            "stimuli": self.stimuli,
            "questions": {"which": which, "set": {"type": "press"}},
            "trials": {"t": phases},
            "procedures": procedures,
            "blocks": [block],
        })
    }
}

pub fn write(seed: u64, spelling: Spelling) -> Written {
    let mut draws = draws(seed);
    let all = [
        Varied::Contrast,
        Varied::Radius,
        Varied::Place,
        Varied::Orientation,
        Varied::Duration,
    ];
    let varied = *all.choose(&mut draws).unwrap();

    let mut writer = Writer {
        draws,
        spelling,
        varied,
        values: Map::new(),
        stimuli: Map::new(),
    };
    Written {
        protocol: writer.protocol(),
        varied,
        level_scale: writer.level_scale(),
    }
}
