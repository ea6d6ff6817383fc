//! How one column of a table depends on another.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

/// Whether equal keys always come with equal values.
pub fn decides<K: Hash + Eq, V: PartialEq + Clone>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> bool {
    let mut seen = HashMap::new();
    pairs
        .into_iter()
        .all(|(key, value)| *seen.entry(key).or_insert_with(|| value.clone()) == value)
}

/// The values that come with each key, in the order that the keys first come.
pub fn value_sets<K: Hash + Eq, V: Ord>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> indexmap::IndexMap<K, BTreeSet<V>> {
    let mut sets = indexmap::IndexMap::<K, BTreeSet<V>>::new();
    for (key, value) in pairs {
        sets.entry(key).or_default().insert(value);
    }
    sets
}

/// Whether the values that can occur differ from key to key.
pub fn follows<K: Hash + Eq, V: Ord>(pairs: impl IntoIterator<Item = (K, V)>) -> bool {
    let sets = value_sets(pairs);
    sets.values().any(|set| *set != sets[0])
}
