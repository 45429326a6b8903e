//! What an author can do about a finding. Nothing is suggested that was not tried on the schema.
//!
//! [`Advice`] says what a rewrite would cost, by a `Trial` of it. For depth, a [`DepthAdvice`] adds the route to the
//! deepest place and the changes to the source that help. [`tree`] lays out all the arguments of a tool.

mod depth;
pub(crate) mod tree;
mod trial;

pub(crate) use depth::{DepthAdvice, Expense, SourceChange};
pub(crate) use trial::Trial;

use crate::schema::Schema;
use crate::{Catalog, Finding, Limits, RewriteOptions, ToolRewrite};

/// A larger schema takes too long to rewrite for the sake of a line of help.
const MAX_TRIED_BYTES: usize = 128 << 10;

#[derive(Default)]
pub(crate) struct Advice {
    /// What `rewrite` makes of the schema, if it was tried.
    pub rewrite: Option<ToolRewrite>,
    pub depth: Option<DepthAdvice>,
}

impl Advice {
    pub fn on(finding: &Finding, catalog: &Catalog, limits: &Limits, options: &RewriteOptions) -> Self {
        let (Some(span), Some(name), true) = (&finding.schema_span, &finding.tool, finding.field.is_input_schema())
        else {
            return Self::default();
        };
        let (schema, trial) = (Schema::new(catalog.value_at(Some(span))), Trial::new(name, limits, options));
        let is_tried = finding.fix.is_some() && schema.source.bytes() <= MAX_TRIED_BYTES;
        let rewrite = is_tried.then(|| trial.run(&schema.source)).flatten().map(|(outcome, _)| outcome);
        let depth = DepthAdvice::on(finding, catalog, &schema, rewrite.as_ref().map(|outcome| (&trial, outcome)));
        Self { rewrite, depth }
    }
}
