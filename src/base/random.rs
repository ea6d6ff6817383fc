//! Every random draw derives from (seed, purpose, index), so any one can be made again alone.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// A generator whose output is fixed across versions and platforms.
pub type Generator = ChaCha8Rng;

/// Stored sessions depend on these numbers: add to them, never change them.
#[derive(Clone, Copy)]
pub enum Purpose {
    Order = 1,
    Condition = 2,
    Noise = 3,
    Observer = 4,
    Bootstrap = 5,
    Start = 6,
    Procedure = 7,
    Calibration = 8,
    Session = 9,
}

pub fn generator(seed: u64, purpose: Purpose, index: [u64; 2]) -> Generator {
    let words = [seed, purpose as u64, index[0], index[1]].map(u64::to_le_bytes);
    Generator::from_seed(bytemuck::cast(words))
}

pub fn normal(generator: &mut Generator) -> f64 {
    generator.sample(rand_distr::StandardNormal)
}

/// An index drawn in proportion to `weights`.
pub fn weighted_index(weights: &[f64], generator: &mut Generator) -> usize {
    rand::distr::weighted::WeightedIndex::new(weights).map_or(0, |index| generator.sample(index))
}

/// Small enough to type, and for any JSON reader to keep exactly.
pub fn fresh_seed() -> u64 {
    let mut system = rand::rngs::SysRng;
    rand::TryRng::try_next_u32(&mut system)
        .expect("the system gives random numbers")
        .into()
}

/// The seed of a later observer's or a later session's draws. The first of both keeps `seed` itself.
pub fn session_seed(seed: u64, observer: usize, session: usize) -> u64 {
    if observer == 0 && session == 0 {
        return seed;
    }
    // 53 bits survive a JSON reader that has only floats.
    generator(seed, Purpose::Session, [observer as u64, session as u64]).random::<u64>() >> 11
}
