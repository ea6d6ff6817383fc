//! Grids on the GPU, made once for each recipe.

use super::device::Gpu;
use crate::stimulus::grid::Grid;
use std::collections::VecDeque;

/// Beyond these, grids that neither the trial nor the frame needs are dropped.
const MOST_KEPT: usize = 160;
const MOST_ELEMENTS: u64 = 16 << 20;

#[derive(Clone)]
pub struct Uploaded {
    pub view: wgpu::TextureView,
    pub clipped: u64,
}

struct Entry {
    grid: Grid,
    uploaded: Uploaded,
    last_frame: u64,
    /// Whether it was made ready for the trial that is on.
    is_prepared: bool,
}

/// The most lately used come last, so a frame that repeats finds each grid first.
#[derive(Default)]
pub struct Grids {
    entries: VecDeque<Entry>,
    frame: u64,
    trial_began: u64,
}

impl Grids {
    pub fn get(&mut self, gpu: &Gpu, grid: &Grid) -> Uploaded {
        let known = self.entries.iter().position(|entry| entry.grid == *grid);
        let mut entry = match known.and_then(|at| self.entries.remove(at)) {
            Some(entry) => entry,
            None => self.make(gpu, grid),
        };
        entry.last_frame = self.frame;
        entry.is_prepared |= self.frame == self.trial_began;

        let uploaded = entry.uploaded.clone();
        self.entries.push_back(entry);
        uploaded
    }

    fn make(&mut self, gpu: &Gpu, grid: &Grid) -> Entry {
        let is_spare = |entry: &Entry| !entry.is_prepared && entry.last_frame < self.frame;
        while self.is_full()
            && let Some(spare) = self.entries.iter().position(is_spare)
        {
            self.entries.remove(spare);
        }

        let elements = grid.elements();
        let view = gpu.table(grid.size, wgpu::TextureFormat::R32Float, &elements.values);
        Entry {
            grid: grid.clone(),
            uploaded: Uploaded {
                view,
                clipped: elements.clipped,
            },
            last_frame: self.frame,
            is_prepared: false,
        }
    }

    fn is_full(&self) -> bool {
        let elements = self
            .entries
            .iter()
            .map(|entry| u64::from(entry.grid.size.element_product()));
        self.entries.len() >= MOST_KEPT || elements.sum::<u64>() > MOST_ELEMENTS
    }

    pub fn begin_frame(&mut self) {
        self.frame += 1;
    }

    /// Forgets those that the last trial did not use. Those asked for before the next frame are kept throughout.
    pub fn begin_trial(&mut self) {
        self.entries
            .retain(|entry| entry.last_frame >= self.trial_began);
        for entry in &mut self.entries {
            entry.is_prepared = false;
        }
        self.frame += 1;
        self.trial_began = self.frame;
    }
}
