//! `Trial`: a rewrite of one schema, to see what it would lose.

use crate::json::Json;
use crate::{Catalog, Limits, RewriteOptions, ToolRewrite};

pub(crate) struct Trial<'t> {
    name: &'t str,
    limits: Limits,
    options: RewriteOptions,
}

impl<'t> Trial<'t> {
    /// For the tool `name`. A budget for the catalog is left out, since that depends on the other tools.
    pub fn new(name: &'t str, limits: &Limits, options: &RewriteOptions) -> Self {
        let limits = Limits { max_catalog_tokens: None, only: Vec::new(), hide: Vec::new(), ..limits.clone() };
        Self { name, limits, options: options.clone().with_losses(true) }
    }

    /// What becomes of the tool if it has this `schema`, and the catalog of that one tool afterwards.
    pub fn run(&self, schema: &Json<'_>) -> Option<(ToolRewrite, Catalog)> {
        let tool = Json::fields([("name", Json::string(self.name)), ("inputSchema", schema.clone())]);
        let catalog = Catalog::parse("", tool.compact()).ok()?;
        let mut rewritten = crate::rewrite(&catalog, &self.limits, &self.options);
        Some((rewritten.tools.pop()?, catalog.with_text(rewritten.text().to_owned())))
    }
}
