//! What a rule implements: a check at one of four scopes, and a fix.

use std::fmt::Debug;

use serde::de::DeserializeOwned;

use super::Violation;
use super::parameters::{self, ParameterError, Parameters};
use crate::json::Json;
use crate::schema::cycles::CycleKind;
use crate::schema::{Schema, walk};
use crate::widen::{DepthLimit, Draft, Hints, malformed, respell};

/// A rule with its parameters.
#[derive(Debug)]
pub(crate) enum Lint {
    Node(Box<dyn NodeLint>),
    Schema(Box<dyn SchemaLint>),
    Description(Box<dyn DescriptionLint>),
    Catalog(Box<dyn CatalogLint>),
}

/// Looks at one subschema at a time.
pub(crate) trait NodeLint: Debug + Send + Sync {
    /// The pointer of the violation starts at the subschema.
    fn check(&self, site: Site<'_, '_>) -> Option<Violation>;

    fn fix(&self) -> Fix;

    /// Refuses parameters that contradict each other, or leave nothing to check.
    fn validate(&self) -> Result<(), ParameterError> {
        Ok(())
    }

    /// Edits a subschema before any fix does, whether it breaks the rule or not.
    fn prepare(&self, _draft: &mut Draft<'_>) {}

    /// Whether it refuses this keyword everywhere, so that no fix may write it.
    fn rejects(&self, _keyword: &str) -> bool {
        false
    }
}

/// Looks at a whole schema.
pub(crate) trait SchemaLint: Debug + Send + Sync {
    fn check(&self, subject: Subject<'_, '_>) -> Option<Violation>;

    fn fix(&self) -> Fix;

    /// Refuses parameters that contradict each other.
    fn validate(&self) -> Result<(), ParameterError> {
        Ok(())
    }
}

/// Looks at the description of a tool.
pub(crate) trait DescriptionLint: Debug + Send + Sync {
    fn check(&self, description: &str) -> Option<Violation>;

    /// The description that the tool `name` gets instead.
    fn fix(&self, name: &str, description: &str) -> String;
}

/// Looks at all tools together.
pub(crate) trait CatalogLint: Debug + Send + Sync {
    /// Each violation comes with the index of its tool, or with none for the whole catalog.
    fn check(&self, tools: ToolList<'_>) -> Vec<(Option<usize>, Violation)>;

    fn fix(&self) -> Fix {
        Fix::Manual
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ToolList<'t> {
    pub names: &'t [&'t str],
    /// Counts the tokens that they take in a request.
    pub tokens: &'t dyn Fn() -> usize,
    /// Sums a measure over their input schemas.
    pub sum: &'t dyn Fn(fn(&Schema<'_>) -> usize) -> usize,
}

impl ToolList<'_> {
    pub const EMPTY: Self = ToolList { names: &[], tokens: &|| 0, sum: &|_| 0 };
}

#[derive(Clone, Copy)]
pub(crate) struct Site<'s, 'a> {
    pub node: &'s Json<'a>,
    pub is_root: bool,
    pub is_in_definition: bool,
    /// The schema against which its references are resolved.
    pub schema: &'s Schema<'a>,
}

/// Where in a subschema a violation lies.
#[derive(Clone, Copy)]
pub(crate) struct At<'v> {
    pub keyword: &'v str,
    /// The name or the index under the keyword; empty if the keyword as a whole is meant.
    pub entry: &'v str,
}

#[derive(Clone, Copy)]
pub(crate) struct Subject<'s, 'a> {
    pub schema: &'s Schema<'a>,
    /// It stands in a Gemini request, whose types may be in upper case.
    pub is_gemini: bool,
    /// The tool has no schema at all.
    pub is_missing: bool,
    pub is_output: bool,
}

/// What `rewrite` does about a rule.
#[derive(Clone, Copy)]
pub(crate) enum Fix {
    /// Nothing: no widening can fix it.
    Manual,
    /// Edits the subschema that breaks it.
    Edit(for<'a> fn(&mut Draft<'a>, At<'_>, &Context<'_, 'a>)),
    /// Offers every subschema for an edit.
    EachNode(for<'a> fn(&mut Draft<'a>, &Context<'_, 'a>)),
    /// Moves the target of every reference into `$defs`.
    GatherTargets,
    /// Ends each cycle of this kind.
    EndRecursion(CycleKind),
    Cut(DepthLimit),
    /// Shares repeats, trims prose and then cuts depth, until the rule holds.
    ShrinkBytes(usize),
    /// Drops the longest lists and then cuts depth, until the rule holds.
    ShrinkCounts,
    /// Asks the lint for another description.
    Description,
    /// Shortens the descriptions and schemas of all tools until they have this many tokens.
    FitCatalog(usize),
}

/// What a fix may know beyond its subschema.
pub(crate) struct Context<'c, 'a> {
    pub schema: &'c Schema<'a>,
    pub hints: Hints<'c, 'a>,
    /// Whether the fix must add no level, since a limit on depth undid the ones that did.
    pub stays_shallow: bool,
    /// Whether the schema stands in a Gemini request, whose types may be in upper case.
    pub is_gemini: bool,
    /// All that are being fixed.
    pub lints: Vec<&'c Lint>,
}

impl<'a> Context<'_, 'a> {
    pub fn rejects(&self, keyword: &str) -> bool {
        self.lints.iter().any(|lint| lint.rejects(keyword))
    }

    /// Whether a subschema with only this keyword breaks none of the rules at that keyword.
    pub fn allows(&self, keyword: &'static str, value: Json<'a>) -> bool {
        let node = Json::fields([(keyword, value)]);
        let site = Site { node: &node, is_root: false, is_in_definition: false, schema: self.schema };
        let is_broken = |lint: &dyn NodeLint| lint.check(site).is_some_and(|found| found.pointer.ends_with(keyword));
        !self.lints.iter().any(|lint| matches!(lint, Lint::Node(lint) if is_broken(lint.as_ref())))
    }

    pub fn drop_dangling_reference(&self, draft: &mut Draft<'a>) {
        if self.schema.target(&draft.node).is_none() {
            draft.drop("$ref");
        }
    }
}

/// The plainest fix: the keyword goes, and the description says what it meant.
pub(super) fn describe_instead<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    respell::into_description(draft, keyword, context.hints);
}

/// The fix for a keyword whose value is not valid.
pub(super) fn repair<'a>(draft: &mut Draft<'a>, At { keyword, .. }: At<'_>, context: &Context<'_, 'a>) {
    malformed::repair(draft, keyword, context.hints);
}

/// A lint, and the names of the parameters that its rule does not take.
pub(crate) struct BuiltLint {
    pub lint: Lint,
    pub ignored: Vec<String>,
}

type Built = Result<BuiltLint, ParameterError>;

pub(super) fn node<T: NodeLint + DeserializeOwned + 'static>(given: &Parameters) -> Built {
    let (lint, ignored) = parameters::read::<T>(given)?;
    lint.validate()?;
    Ok(BuiltLint { lint: Lint::Node(Box::new(lint)), ignored })
}

pub(super) fn schema<T: SchemaLint + DeserializeOwned + 'static>(given: &Parameters) -> Built {
    let (lint, ignored) = parameters::read::<T>(given)?;
    lint.validate()?;
    Ok(BuiltLint { lint: Lint::Schema(Box::new(lint)), ignored })
}

pub(super) fn description<T: DescriptionLint + DeserializeOwned + 'static>(given: &Parameters) -> Built {
    parameters::read::<T>(given).map(|(lint, ignored)| BuiltLint { lint: Lint::Description(Box::new(lint)), ignored })
}

pub(super) fn catalog<T: CatalogLint + DeserializeOwned + 'static>(given: &Parameters) -> Built {
    parameters::read::<T>(given).map(|(lint, ignored)| BuiltLint { lint: Lint::Catalog(Box::new(lint)), ignored })
}

impl Lint {
    pub fn fix(&self) -> Fix {
        match self {
            Self::Node(lint) => lint.fix(),
            Self::Schema(lint) => lint.fix(),
            Self::Description(_) => Fix::Description,
            Self::Catalog(lint) => lint.fix(),
        }
    }

    pub fn rejects(&self, keyword: &str) -> bool {
        matches!(self, Self::Node(lint) if lint.rejects(keyword))
    }

    /// The first violation in a schema, with a count of the others.
    pub fn check_schema(&self, subject: Subject<'_, '_>) -> Option<Violation> {
        match self {
            Self::Node(lint) => check_nodes(lint.as_ref(), subject.schema),
            Self::Schema(lint) => lint.check(subject),
            Self::Description(_) | Self::Catalog(_) => None,
        }
    }
}

/// For each lint of single nodes, whether it finds something that it can fix. One walk serves them all.
pub(crate) fn find_fixable(lints: &[&Lint], schema: &Schema<'_>) -> Vec<bool> {
    let mut found = vec![false; lints.len()];
    each_site(schema, |site, _, _| {
        for (lint, found) in lints.iter().zip(&mut found).filter(|(_, found)| !**found) {
            *found = matches!(lint, Lint::Node(lint) if lint.check(site).is_some_and(|found| found.is_fixable()));
        }
    });
    found
}

/// Visits each subschema, with the pointer to where its walk began and the steps from there.
fn each_site<'a>(schema: &Schema<'a>, mut visit: impl FnMut(Site<'_, 'a>, &str, &[walk::Step<'_>])) {
    let in_data = schema.data_targets.iter().map(|target| (&target.node, target.pointer.as_str()));
    for (start, at) in [(&schema.source, "")].into_iter().chain(in_data) {
        walk::descend(start, |path, node| {
            let is_in_definition = path.first().is_some_and(|step| step.keyword == "$defs");
            visit(Site { node, is_root: path.is_empty() && at.is_empty(), is_in_definition, schema }, at, path);
        });
    }
}

fn check_nodes(lint: &dyn NodeLint, schema: &Schema<'_>) -> Option<Violation> {
    let mut first: Option<Violation> = None;
    each_site(schema, |site, at, path| {
        let Some(found) = lint.check(site) else { return };
        if let Some(first) = &mut first {
            first.more += 1;
            first.is_unfixable &= found.is_unfixable;
        } else {
            first = Some(Violation { pointer: format!("{at}{}{}", walk::pointer_of(path), found.pointer), ..found });
        }
    });
    first
}
