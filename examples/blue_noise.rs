//! Makes the dither's thresholds by void-and-cluster (Ulichney 1993):
//! `cargo run --release --example blue_noise > assets/blue-noise.u16`
//!
//! `replay` depends on the shipped file, so a new one needs a new session format.

use std::io::Write;

const SIDE: usize = 128;
const CELLS: usize = SIDE * SIDE;
const SIGMA: f64 = 1.9;
const REACH: usize = 14;

#[derive(Clone)]
struct Pattern {
    set: Vec<bool>,
    crowding: Vec<f64>,
}

impl Pattern {
    fn toggle(&mut self, cell: usize) {
        self.set[cell] ^= true;
        let sign = if self.set[cell] { 1.0 } else { -1.0 };
        for (dy, dx) in (0..=2 * REACH).flat_map(|dy| (0..=2 * REACH).map(move |dx| (dy, dx))) {
            let square = (dx.abs_diff(REACH).pow(2) + dy.abs_diff(REACH).pow(2)) as f64;
            let [x, y] = [cell % SIDE + dx, cell / SIDE + dy].map(|at| (at + SIDE - REACH) % SIDE);
            self.crowding[y * SIDE + x] += sign * (-square / (2.0 * SIGMA * SIGMA)).exp();
        }
    }

    /// Clears the most crowded set cell, or sets the least crowded clear one.
    fn flip_extreme(&mut self, set: bool) -> usize {
        let score = |cell: &usize| {
            if set {
                self.crowding[*cell]
            } else {
                -self.crowding[*cell]
            }
        };
        let candidates = (0..CELLS).filter(|&cell| self.set[cell] == set);
        let cell = candidates
            .max_by(|a, b| score(a).total_cmp(&score(b)))
            .expect("a cell is left");
        self.toggle(cell);
        cell
    }
}

fn main() -> std::io::Result<()> {
    let mut pattern = Pattern {
        set: vec![false; CELLS],
        crowding: vec![0.0; CELLS],
    };
    let mut state = 1u64;
    for _ in 0..CELLS / 10 {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        pattern.toggle((state >> 40) as usize % CELLS);
    }
    while pattern.flip_extreme(true) != pattern.flip_extreme(false) {}
    let seeded = pattern.set.iter().filter(|&&set| set).count();
    let (mut ranks, mut thinned) = (vec![0u16; CELLS], pattern.clone());
    (0..seeded)
        .rev()
        .for_each(|rank| ranks[thinned.flip_extreme(true)] = rank as u16);
    (seeded..CELLS).for_each(|rank| ranks[pattern.flip_extreme(false)] = rank as u16);
    std::io::stdout().write_all(
        &ranks
            .iter()
            .flat_map(|rank| rank.to_le_bytes())
            .collect::<Vec<u8>>(),
    )
}
