//! Places in a schema as an author names them: `automation.steps[].action(Webhook).retry`.
//!
//! A *path* joins property names with `.`, and writes `[]` for an array's items and `{}` for a map's values. It leads
//! through references and unions. A route is the list of [`Link`]s behind a path, and [`ShortestRoutes`] finds one for a pointer.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::reference::Schema;
use super::types::{Types, listed_values};
use super::walk::{self, Entry, Step};
use crate::json::{Json, pointer};

const MAX_BRANCH_CHARS: usize = 40;

/// One step from a value to a value inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment<'n> {
    Property(&'n str),
    Items,
    Values,
}

impl<'n> Segment<'n> {
    /// `None` if the subschema at `step` is about the same value as its parent.
    pub fn of(step: Step<'n>) -> Option<Self> {
        match (step.keyword, step.entry) {
            ("properties", Entry::Name(name)) => Some(Self::Property(name)),
            ("items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains", _) => Some(Self::Items),
            ("additionalProperties" | "patternProperties" | "unevaluatedProperties", _) => Some(Self::Values),
            _ => None,
        }
    }

    pub fn after(self, path: &str) -> String {
        match self {
            Self::Property(name) if path.is_empty() => name.to_owned(),
            Self::Property(name) => format!("{path}.{name}"),
            Self::Items => format!("{path}[]"),
            Self::Values => format!("{path}{{}}"),
        }
    }
}

/// One move from a subschema to a subschema of it, or to the target of its reference.
#[derive(Clone, Copy)]
pub(crate) struct Link<'s, 'a> {
    pub from: &'s Json<'a>,
    pub to: &'s Json<'a>,
    pub kind: LinkKind<'s>,
}

#[derive(Clone, Copy)]
pub(crate) enum LinkKind<'s> {
    Down(Step<'s>),
    /// With the pointer to the target.
    Reference(&'s str),
}

impl<'s, 'a> Link<'s, 'a> {
    /// Visits each link that starts at `from`. Definitions are reached only by references.
    pub fn each(schema: &'s Schema<'a>, from: &'s Json<'a>, mut visit: impl FnMut(Self)) {
        walk::subschemas(from, |step, to| {
            if !step.is_definition() {
                visit(Self { from, to, kind: LinkKind::Down(step) });
            }
        });
        for target in schema.targets_of(from) {
            visit(Self { from, to: &target.node, kind: LinkKind::Reference(&target.pointer) });
        }
    }

    /// Turns the pointer to `from` into the pointer to `to`.
    pub fn advance(self, pointer: &mut String) {
        match self.kind {
            LinkKind::Down(step) => step.append_to(pointer),
            LinkKind::Reference(target) => target.clone_into(pointer),
        }
    }

    pub fn segment(self) -> Option<Segment<'s>> {
        if let LinkKind::Down(step) = self.kind { Segment::of(step) } else { None }
    }

    /// The branches of the union that this link enters, and the index of the one that it takes.
    pub fn branch(self) -> Option<(&'s [Json<'a>], usize)> {
        match self.kind {
            LinkKind::Down(Step { keyword: union @ ("anyOf" | "oneOf"), entry: Entry::Index(index) }) => {
                Some((self.from.get_items(union), index))
            }
            _ => None,
        }
    }

    /// Whether it enters a union that only makes one schema optional.
    pub fn is_optional(self) -> bool {
        self.branch().is_some_and(|(branches, _)| branches.iter().filter(|branch| !is_null(branch)).nth(1).is_none())
    }

    /// The name of the branch that it enters, if there is a choice.
    pub fn branch_name(self, schema: &Schema<'a>) -> Option<String> {
        let (_, index) = self.branch().filter(|_| !self.is_optional())?;
        Some(name_of(schema, self.to).unwrap_or_else(|| format!("#{}", index + 1)))
    }
}

pub(crate) fn is_null(node: &Json<'_>) -> bool {
    Types::declared(node) == Some(Types::NULL)
}

/// What an author calls a subschema: its title, its definition, its discriminator, or else its type.
pub(crate) fn name_of<'a>(schema: &Schema<'a>, node: &Json<'a>) -> Option<String> {
    let target = schema.target(node);
    let own = target.map_or(node, |target| &target.node);
    let definition =
        || Some(pointer::tokens(&target.filter(|it| it.pointer.matches('/').count() == 2)?.pointer).last()?.into());
    let tag = |property: &Json<'a>| match listed_values(property, schema.dialect)? {
        [only] => only.as_str().map(str::to_owned),
        _ => None,
    };
    let name = (node.get_str("title").or(own.get_str("title")).map(str::to_owned))
        .or_else(definition)
        .or_else(|| own.get("properties")?.children().find_map(tag))
        .or_else(|| own.get_str("type").filter(|name| *name != "object").map(str::to_owned))?;
    Some(name.chars().filter(|c| !"()".contains(*c)).take(MAX_BRANCH_CHARS).collect())
}

pub(crate) fn path_of<'a>(schema: &Schema<'a>, route: &[Link<'_, 'a>]) -> String {
    route.iter().fold(String::new(), |path, link| match (link.segment(), link.branch_name(schema)) {
        (Some(segment), _) => segment.after(&path),
        (None, Some(name)) => format!("{path}({name})"),
        (None, None) => path,
    })
}

/// The shortest route from the root to each subschema that an argument reaches.
pub(crate) struct ShortestRoutes<'s, 'a> {
    schema: &'s Schema<'a>,
    /// By the id of a subschema, the link that first reached it.
    last_links: FxHashMap<usize, Link<'s, 'a>>,
}

impl<'s, 'a> ShortestRoutes<'s, 'a> {
    pub fn new(schema: &'s Schema<'a>) -> Self {
        let (mut last_links, mut waiting) = (FxHashMap::default(), VecDeque::from([&schema.root]));
        while let Some(node) = waiting.pop_front() {
            Link::each(schema, node, |link| {
                if link.to.is_object() && !link.to.is(&schema.root) && !last_links.contains_key(&link.to.id()) {
                    last_links.insert(link.to.id(), link);
                    waiting.push_back(link.to);
                }
            });
        }
        Self { schema, last_links }
    }

    /// The path of the subschema in which `at` lies. `None` if no argument reaches it.
    pub fn path_to(&self, at: &str) -> Option<String> {
        let tokens: Vec<_> = pointer::tokens(at).collect();
        let (mut node, mut holder, mut rest) = (&self.schema.root, self.schema.root.id(), tokens.as_slice());
        for (index, token) in tokens.iter().enumerate() {
            let Some(inner) = pointer::step(node, token) else { break };
            node = inner;
            if self.last_links.contains_key(&node.id()) {
                (holder, rest) = (node.id(), &tokens[index + 1..]);
            }
        }
        let links = std::iter::successors(self.last_links.get(&holder), |link| self.last_links.get(&link.from.id()));
        let mut route: Vec<_> = links.copied().collect();
        route.reverse();
        let path = path_of(self.schema, &route);
        match rest {
            [table, _, ..] if walk::is_table(table) => None,
            // A property whose schema is no object, such as `true`.
            [keyword, name] if keyword == "properties" => Some(Segment::Property(name).after(&path)),
            _ => Some(path),
        }
    }
}
