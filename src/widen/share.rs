//! The pass that defines each repeated subschema once.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::pass::Pass;
use crate::json::{Json, recurse};
use crate::schema::{Schema, walk};

/// About what a reference takes, and what a definition takes beyond its schema.
const REFERENCE_BYTES: usize = 36;
const DEFINITION_BYTES: usize = 28;

#[derive(Default)]
pub(crate) struct ShareRepeats<'a> {
    digests: FxHashMap<usize, u64>,
    /// By digest, the first subschema that has it and how often it occurs outside other repeats.
    seen: FxHashMap<u64, (Json<'a>, usize)>,
}

impl<'a> ShareRepeats<'a> {
    pub fn new(schema: &Schema<'a>) -> Self {
        let mut share = Self::default();
        share.digest(&schema.root);
        share.count(&schema.root);
        share
    }

    fn digest(&mut self, value: &Json<'a>) -> u64 {
        let mut hasher = FxHasher::default();
        (value.bytes(), value.as_str(), value.as_f64().map(f64::to_bits)).hash(&mut hasher);
        value.keys().for_each(|key| key.hash(&mut hasher));
        value.children().for_each(|child| recurse(|| self.digest(child)).hash(&mut hasher));
        if value.is_object() {
            self.digests.insert(value.id(), hasher.finish());
        }
        hasher.finish()
    }

    fn count(&mut self, node: &Json<'a>) {
        walk::subschemas(node, |_, child| {
            let Some(&digest) = self.digests.get(&child.id()) else { return };
            let (_, count) = self.seen.entry(digest).or_insert((child.clone(), 0));
            *count += 1;
            if *count == 1 {
                recurse(|| self.count(child));
            }
        });
    }
}

impl<'a> Pass<'a> for ShareRepeats<'a> {
    fn hoists(&mut self, node: &Json<'a>, _levels_left: usize) -> Option<Json<'a>> {
        let (first, count) = self.seen.get(self.digests.get(&node.id())?)?;
        let saves = (count - 1) * node.bytes() > count * REFERENCE_BYTES + DEFINITION_BYTES;
        (saves && first == node).then(|| first.clone())
    }

    fn keeps_idle_definitions(&self) -> bool {
        false
    }
}
