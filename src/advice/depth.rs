//! Why a schema is too deep, who refuses it, and which changes to its source help.

use std::collections::BTreeMap;
use std::ops::Range;

use super::trial::Trial;
use crate::check::deepest_route;
use crate::json::{Json, pointer};
use crate::rule::lint::Subject;
use crate::schema::path::{Link, LinkKind, Segment, name_of, path_of};
use crate::schema::{Count, Schema};
use crate::{Catalog, Finding, Loss, Profile, ToolRewrite};

/// A change to the source costs a further rewrite, which is tried only up to this size.
const MAX_CHANGED_BYTES: usize = 32 << 10;

pub(crate) struct DepthAdvice {
    /// The subschemas on the route that take levels, from the argument down.
    pub stops: Vec<Stop>,
    /// For each kind of expense on the route, how many there are and the levels that they take in all.
    pub spent: BTreeMap<Expense, (usize, usize)>,
    /// The level of the deepest place; `None` for recursion.
    pub depth: Option<usize>,
    /// The built-in profiles that refuse the schema by their own count.
    pub refused_by: Vec<&'static str>,
    pub changes: Vec<SourceChange>,
}

pub(crate) struct Stop {
    /// Its place in the catalog's text.
    pub span: Range<usize>,
    pub level: usize,
    pub expense: Expense,
    pub branch: Option<String>,
}

/// What levels are spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Expense {
    Property,
    Optional,
    Union,
    List,
    Map,
    /// `allOf`, `not`, a condition and the like.
    Wrapper,
    /// The keywords of the deepest subschema itself, such as its `enum`.
    Last,
}

pub(crate) enum SourceChange {
    /// Without null in the unions at these paths, the schema has so many levels and fits.
    DropNull { paths: Vec<String>, depth: usize },
    /// With these models closed, a rewrite keeps the types at these paths.
    Close { models: Vec<String>, saved: Vec<Loss> },
}

impl Expense {
    fn of(link: Link<'_, '_>) -> Self {
        match link.segment() {
            Some(Segment::Property(_)) => Self::Property,
            Some(Segment::Items) => Self::List,
            Some(Segment::Values) => Self::Map,
            None if link.is_optional() => Self::Optional,
            None if link.branch().is_some() => Self::Union,
            None => Self::Wrapper,
        }
    }
}

impl DepthAdvice {
    /// `None` unless the finding is about depth. `tried` is the rewrite of the schema as it is.
    pub fn on(
        finding: &Finding,
        catalog: &Catalog,
        schema: &Schema<'_>,
        tried: Option<(&Trial<'_>, &ToolRewrite)>,
    ) -> Option<Self> {
        let (limit, count) = finding.depth_limit?;
        let start = finding.schema_span.as_ref()?.start;
        let route = deepest_route(schema, finding.rule, finding.depth_limit, &finding.pointer).unwrap_or_default();
        let (mut stops, mut spent) = (Vec::new(), BTreeMap::<Expense, (usize, usize)>::new());
        // The pointer to the start of each link.
        let (mut starts, mut at, mut level) = (Vec::new(), String::new(), 0);
        for &link in &route {
            starts.push(at.clone());
            link.advance(&mut at);
            let (levels, expense) = (count.levels_of(link), Expense::of(link));
            if levels > 0 {
                level += levels;
                let total = spent.entry(expense).or_default();
                *total = (total.0 + 1, total.1 + levels);
                let inside = pointer::locate(&schema.source, &at, catalog.syntax);
                let span = start + inside.start..start + inside.end;
                stops.push(Stop { span, level, expense, branch: link.branch_name(schema) });
            }
        }
        let depth = schema.depth(count);
        if let Some(rest) = depth.and_then(|depth| depth.checked_sub(level)).filter(|&rest| rest > 0 && level > 0) {
            spent.insert(Expense::Last, (1, rest));
        }
        let closing = tried.filter(|_| schema.source.bytes() <= MAX_CHANGED_BYTES);
        let changes = drop_null(schema, &route, &starts, (limit, count))
            .into_iter()
            .chain(closing.and_then(|(trial, outcome)| close_models(schema, &route, &starts, trial, &outcome.lost)));
        Some(Self { stops, spent, depth, refused_by: refused_by(schema), changes: changes.collect() })
    }
}

fn refused_by(schema: &Schema<'_>) -> Vec<&'static str> {
    let subject = Subject { schema, is_gemini: false, is_missing: false, is_output: false };
    let refusing = Profile::depth_lints().iter().filter(|(_, lints)| {
        lints.iter().any(|lint| lint.check_schema(subject).is_some_and(|found| !found.is_warning))
    });
    refusing.map(|(name, _)| *name).collect()
}

/// Tries the schema with each optional on the route replaced by what it makes optional.
fn drop_null<'a>(
    schema: &Schema<'a>,
    route: &[Link<'_, 'a>],
    starts: &[String],
    (limit, count): (usize, Count),
) -> Option<SourceChange> {
    let has_null =
        |index: &usize| route[*index].is_optional() && route[*index].branch().is_some_and(|it| it.0.len() > 1);
    let optionals: Vec<usize> = (0..route.len()).filter(has_null).collect();
    // The deepest goes first, so that the pointers to the others stay right.
    let changed = optionals.iter().rev().fold(schema.source.clone(), |root, &index| {
        let LinkKind::Down(step) = route[index].kind else { return root };
        let mut branch = String::new();
        step.append_to(&mut branch);
        pointer::edit(&root, &starts[index], &|union| pointer::get(union, &branch).unwrap_or(union).clone())
    });
    let changed = Schema::new(changed);
    let is_sound = !optionals.is_empty() && changed.unresolved.len() == schema.unresolved.len();
    let depth =
        changed.depth(count).filter(|&depth| is_sound && depth <= limit && Some(depth) < schema.depth(count))?;
    Some(SourceChange::DropNull {
        paths: optionals.iter().map(|&index| path_of(schema, &route[..index])).collect(),
        depth,
    })
}

/// A merged union takes any value for a name that one branch leaves open. This tries the schema with such branches closed.
fn close_models<'a>(
    schema: &Schema<'a>,
    route: &[Link<'_, 'a>],
    starts: &[String],
    trial: &Trial<'_>,
    lost: &[Loss],
) -> Option<SourceChange> {
    let mut open: Vec<(String, String)> = Vec::new();
    for (link, start) in route.iter().zip(starts).filter(|(link, _)| !link.is_optional() && link.branch().is_some()) {
        Link::each(schema, link.from, |sibling| {
            let target = schema.target(sibling.to);
            let model = target.map_or(sibling.to, |target| &target.node);
            let stands_alone =
                !["additionalProperties", "allOf", "anyOf", "oneOf", "$ref"].iter().any(|it| model.has(it));
            if let Some(name) = sibling.branch_name(schema).filter(|_| model.has("properties") && stands_alone) {
                let mut at = start.clone();
                sibling.advance(&mut at);
                open.push((name_of(schema, sibling.to).unwrap_or(name), target.map_or(at, |it| it.pointer.clone())));
            }
        });
    }
    open.sort();
    open.dedup();
    let is_typeless = |loss: &&Loss| loss.keywords.iter().any(|name| name == "type");
    if open.is_empty() || !lost.iter().any(|loss| is_typeless(&loss)) {
        return None;
    }
    let close = |model: &Json<'a>| model.with("additionalProperties", Json::Bool(false));
    let closed = open.iter().fold(schema.source.clone(), |root, (_, at)| pointer::edit(&root, at, &close));
    let after = trial.run(&closed)?.0.lost;
    // Whether the value at `path` is untyped, or lies inside one whose properties or items are lost.
    let is_unchecked = |after: &[Loss], path: &str| {
        after.iter().any(|loss| match path.strip_prefix(&loss.path) {
            Some("") => is_typeless(&loss),
            Some(rest) if loss.path.is_empty() || rest.starts_with(['.', '[', '{']) => {
                loss.keywords.iter().any(|name| matches!(name.as_str(), "properties" | "items" | "type"))
            }
            _ => false,
        })
    };
    let saved: Vec<Loss> =
        lost.iter().filter(is_typeless).filter(|it| !is_unchecked(&after, &it.path)).cloned().collect();
    let is_no_worse = after.iter().filter(is_typeless).all(|loss| is_unchecked(lost, &loss.path));
    (is_no_worse && !saved.is_empty())
        .then(|| SourceChange::Close { models: open.into_iter().map(|it| it.0).collect(), saved })
}
