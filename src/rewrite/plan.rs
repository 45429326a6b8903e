//! The passes that one schema goes through.

use super::depth::DepthPass;
use super::draft::Note;
use super::engine::{self, Tidy};
use super::{Presentation, RewriteOptions};
use crate::json::Json;
use crate::limits::Limits;
use crate::schema::Schema;

pub(super) struct Widened<'a> {
    pub schema: Schema<'a>,
    pub notes: Vec<Note<'a>>,
    pub presentation: Presentation,
}

impl<'a> Widened<'a> {
    fn apply(&mut self, pass: impl FnOnce(&Schema<'a>) -> (Json<'a>, Vec<Note<'a>>)) {
        let (root, notes) = pass(&self.schema);
        self.schema = Schema::new(root);
        self.notes.extend(notes);
    }
}

/// `None` if nothing changed.
pub(super) fn widen<'a>(original: &Schema<'a>, limits: &Limits, options: &RewriteOptions) -> Option<Widened<'a>> {
    if !original.root.is_object() {
        return None;
    }
    let mut widened = Widened { schema: original.clone(), notes: Vec::new(), presentation: Presentation::Capped };
    if original.irregular {
        widened.apply(|schema| engine::run(schema, &mut Tidy));
    }
    widened.apply(|schema| engine::run(schema, &mut DepthPass::new(schema, limits.depth(), options.cut)));
    (widened.schema.source != original.source).then_some(widened)
}
