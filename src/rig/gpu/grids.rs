//! Grids on the GPU, made once for each recipe.

use super::Gpu;
use crate::stimulus::Grid;

const MOST_KEPT: usize = 160;
const MOST_ELEMENTS: usize = 16 << 20;

struct Entry {
    grid: Grid,
    view: wgpu::TextureView,
    clipped: u64,
    used: bool,
}

/// The most lately used come last.
#[derive(Default)]
pub struct Grids(Vec<Entry>);

impl Grids {
    /// A grid's texture, and how many of its elements were clipped.
    pub fn get(&mut self, gpu: &Gpu, grid: &Grid) -> (wgpu::TextureView, u64) {
        let known = self
            .0
            .iter()
            .rposition(|entry| entry.grid == *grid)
            .map(|at| self.0.remove(at));
        let entry = known.unwrap_or_else(|| {
            let elements =
                |entry: &Entry| entry.grid.size[0] as usize * entry.grid.size[1] as usize;
            while self.0.len() >= MOST_KEPT
                || self.0.iter().map(elements).sum::<usize>() > MOST_ELEMENTS
            {
                self.0.remove(0);
            }
            let (values, clipped) = grid.values();
            Entry {
                grid: grid.clone(),
                view: gpu.table(grid.size, wgpu::TextureFormat::R32Float, &values),
                clipped,
                used: true,
            }
        });
        let found = (entry.view.clone(), entry.clipped);
        self.0.push(Entry {
            used: true,
            ..entry
        });
        found
    }

    /// Forgets those that have not been used since the last sweep.
    pub fn sweep(&mut self) {
        self.0.retain_mut(|entry| std::mem::take(&mut entry.used));
    }
}
