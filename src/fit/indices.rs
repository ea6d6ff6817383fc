//! Orders of indices that several fits walk in.

use itertools::Itertools;

/// Each (i, j) with i < j < `size`, ordered by j and then by i.
pub fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|j| (0..j).map(move |i| (i, j)))
}

/// The indices of the values, largest value first. Ties keep their order.
pub fn largest_first(values: &[f64]) -> impl Iterator<Item = usize> {
    (0..values.len()).sorted_by(|&a, &b| values[b].total_cmp(&values[a]))
}
