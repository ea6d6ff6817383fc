//! The shader's source, and the names that it shares with Rust.

use super::inverse::BINS;
use crate::stimulus::patterns::formulas;
use crate::stimulus::scene::Formula;
use std::fmt::Write;
use std::sync::LazyLock;

macro_rules! shared {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*

        const SHARED: &[(&str, u32)] = &[$((stringify!($name), $name),)* ("BINS", BINS)];
    };
}

shared! {
    /// What one pipeline holds.
    MOST_LAYERS = 12;
    MOST_GRIDS = 4;
    /// Of the polygons that stand for circles.
    SIDES = 16;
    /// The side of a group of pixels that are summed together.
    WORKGROUP = 8;

    /// A layer's kind is its carrier, its aperture and some flags.
    CARRIER = 0xff;
    UNIFORM = 1;
    FIRST_GRID = 2;
    FIRST_FORMULA = FIRST_GRID + MOST_GRIDS;
    APERTURE = 3 << 8;
    DISC = 1 << 8;
    RING = 2 << 8;
    RECTANGLE = 3 << 8;
    GAUSSIAN = 1 << 10;
    COVERS = 1 << 11;
    TURNED = 1 << 12;
    STRETCHED = 1 << 13;
    UPRIGHT = 1 << 14;
}

static FORMULAS: LazyLock<Vec<&Formula>> = LazyLock::new(formulas);

pub fn carrier_of(formula: &Formula) -> u32 {
    let index = FORMULAS
        .iter()
        .position(|known| known.function == formula.function);
    FIRST_FORMULA + index.expect("a pattern lists the formulas that it draws with") as u32
}

pub fn source() -> String {
    let mut source = String::from(concat!(
        include_str!("../../../shaders/cosine.wgsl"),
        include_str!("../../../shaders/edges.wgsl"),
        include_str!("../../../shaders/output.wgsl"),
        include_str!("../../../shaders/frame.wgsl"),
    ));
    source.extend(
        SHARED
            .iter()
            .map(|(name, value)| format!("const {name} = {value}u;\n")),
    );
    source.extend(FORMULAS.iter().map(|formula| formula.source));

    source += "fn formula(index: u32, own: vec2f, numbers: vec4f, turn: vec2f) -> f32 {\n";
    for (index, Formula { function, .. }) in FORMULAS.iter().enumerate() {
        writeln!(
            source,
            "    if index == {index}u {{ return {function}(own, numbers, turn); }}"
        )
        .expect("a string takes any text");
    }
    source + "    return 0.0;\n}\n"
}
