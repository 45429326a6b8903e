//! Whether two branches of a union have a spelling in common that they read in different ways.
//!
//! `list[str] | list[dict]` is such a union: both branches are written as a list of strings.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::{LOOKAHEAD, StrictField, StrictShape, StrictShapes};
use crate::json::recurse;
use crate::schema::Types;

/// The comparisons for one union. A union that needs more counts as ambiguous.
const MAX_COMPARISONS: usize = 2_000_000;

/// `unfinished` lists the definitions that are still being written, and so may turn out to be any shape.
pub(super) fn is_ambiguous(shapes: &StrictShapes, union: &StrictShape, unfinished: &[usize]) -> bool {
    let mut comparer = Comparer { shapes, unfinished, compared: FxHashSet::default(), fuel: MAX_COMPARISONS };
    let all = shapes.alternatives(union);
    // Scalars are read as they are written, so two of them never differ.
    let (scalars, others): (Vec<&StrictShape>, Vec<&StrictShape>) =
        all.into_iter().partition(|it| matches!(it, StrictShape::Scalar(..)));
    let takes_null_only = scalars.iter().all(|it| matches!(it, StrictShape::Scalar(Types::NULL, _)));
    let unknown = shapes.definitions_in(union).iter().filter(|index| unfinished.contains(index)).count();
    (unknown > 0 && (unknown > 1 || !others.is_empty() || !takes_null_only))
        || others
            .iter()
            .enumerate()
            .any(|(index, a)| scalars.iter().chain(&others[..index]).any(|b| comparer.plain_differ(a, b)))
}

struct Comparer<'s> {
    shapes: &'s StrictShapes,
    unfinished: &'s [usize],
    /// The pairs of arrays and objects that were met, so that recursion ends.
    compared: FxHashSet<(*const StrictShape, *const StrictShape)>,
    fuel: usize,
}

impl Comparer<'_> {
    /// Whether some spelling fits both shapes, and they read it differently.
    fn differ(&mut self, a: &StrictShape, b: &StrictShape) -> bool {
        if matches!((a, b), (StrictShape::Definition(a), StrictShape::Definition(b)) if a == b) {
            return false;
        }
        let shapes = self.shapes;
        let is_unknown = |shape| shapes.definitions_in(shape).iter().any(|index| self.unfinished.contains(index));
        is_unknown(a) || is_unknown(b) || self.any_pair(a, b, |this, a, b| this.plain_differ(a, b))
    }

    fn any_pair(
        &mut self,
        a: &StrictShape,
        b: &StrictShape,
        mut holds: impl FnMut(&mut Self, &StrictShape, &StrictShape) -> bool,
    ) -> bool {
        let (left, right) = (self.shapes.alternatives(a), self.shapes.alternatives(b));
        left.iter().any(|a| right.iter().any(|b| !self.spend() || recurse(|| holds(self, a, b))))
    }

    fn spend(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
    }

    fn plain_differ(&mut self, a: &StrictShape, b: &StrictShape) -> bool {
        match (a, b) {
            _ if std::ptr::eq(a, b) => false,
            _ if !self.spend() => true,
            (StrictShape::JsonText, StrictShape::Scalar(types, _))
            | (StrictShape::Scalar(types, _), StrictShape::JsonText) => *types == Types::STRING,
            (StrictShape::Array(x), StrictShape::Array(y)) => self.compared.insert((a, b)) && self.differ(x, y),
            (StrictShape::Object(x), StrictShape::Object(y))
                if self.plain_overlap(a, b, LOOKAHEAD) && self.compared.insert((a, b)) =>
            {
                pairs(x, y).into_iter().flatten().any(|(x, y)| {
                    // Null means "absent" in an optional field, and null in a required one.
                    let required = if x.is_optional { y } else { x };
                    (x.is_optional != y.is_optional && self.takes_null(required)) || self.differ(&x.shape, &y.shape)
                })
            }
            _ => false,
        }
    }

    /// Whether a reader that looks so many `levels` into a value may find that it fits both shapes.
    fn plain_overlap(&mut self, a: &StrictShape, b: &StrictShape, levels: usize) -> bool {
        match (a, b) {
            (StrictShape::Scalar(a, left), StrictShape::Scalar(b, right)) => {
                let is_shared =
                    |x: &serde_json::Value| right.iter().any(|y| x == y || (x.is_number() && x.as_f64() == y.as_f64()));
                a.overlaps(*b) && (left.is_empty() || right.is_empty() || left.iter().any(is_shared))
            }
            (StrictShape::JsonText, StrictShape::Scalar(types, _))
            | (StrictShape::Scalar(types, _), StrictShape::JsonText) => *types == Types::STRING,
            (StrictShape::Object(x), StrictShape::Object(y)) => pairs(x, y).is_some_and(|pairs| {
                levels == 0 || pairs.into_iter().all(|(x, y)| self.fields_overlap(x, y, levels - 1))
            }),
            // An empty list fits any two arrays.
            _ => std::mem::discriminant(a) == std::mem::discriminant(b),
        }
    }

    fn fields_overlap(&mut self, a: &StrictField, b: &StrictField, levels: usize) -> bool {
        let is_unknown = |field: &StrictField| {
            self.shapes.definitions_in(&field.shape).iter().any(|index| self.unfinished.contains(index))
        };
        (self.takes_null(a) && self.takes_null(b))
            || is_unknown(a)
            || is_unknown(b)
            || self.any_pair(&a.shape, &b.shape, |this, a, b| this.plain_overlap(a, b, levels))
    }

    fn takes_null(&self, field: &StrictField) -> bool {
        field.is_optional || self.shapes.any(&field.shape, |plain| matches!(plain, StrictShape::Scalar(Types::NULL, _)))
    }
}

/// The fields of two objects, paired by name. `None` if their names differ, since a strict call gives every field.
fn pairs<'f>(a: &'f [StrictField], b: &'f [StrictField]) -> Option<Vec<(&'f StrictField, &'f StrictField)>> {
    if a.len() != b.len() {
        return None;
    }
    if a.iter().zip(b).all(|(a, b)| a.name == b.name) {
        return Some(a.iter().zip(b).collect());
    }
    let by_name: FxHashMap<&str, &StrictField> = b.iter().map(|field| (field.name.as_str(), field)).collect();
    a.iter().map(|field| Some((field, *by_name.get(field.name.as_str())?))).collect()
}
