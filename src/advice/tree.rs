//! The arguments of one tool as a tree of [`TreeRow`]s, each with its level, its tokens and its [`Fate`] in a rewrite.

use std::cell::RefCell;
use std::rc::Rc;

use hashlink::LinkedHashMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::trial::Trial;
use crate::catalog::Tool;
use crate::json::{Json, recurse};
use crate::rewrite::checks_nothing;
use crate::schema::applied::Applied;
use crate::schema::depth::DepthMeter;
use crate::schema::path::{Link, LinkKind, Segment, is_null};
use crate::schema::{Count, Schema, Types, listed_values};
use crate::tokens::Tokenizer;
use crate::{Catalog, Loss};

/// A subschema is drawn again where it meets the limit on another level, but only so often in all.
const MAX_DRAWINGS: usize = 2;

pub(crate) struct ArgumentTree {
    pub depth: Option<usize>,
    pub tokens: usize,
    pub limit: Option<usize>,
    /// What a rewrite does to the root itself.
    pub fate: Fate,
    pub is_rewritten: bool,
    pub rows: Vec<TreeRow>,
}

pub(crate) struct TreeRow {
    /// `name`, `name?` if it is optional, `[]`, `{}`, or a branch in parentheses.
    pub label: String,
    pub types: String,
    /// The level on which it stands. For a row without rows below it, the deepest level in it.
    pub level: usize,
    pub tokens: usize,
    pub fate: Fate,
    pub below: Below,
}

pub(crate) enum Below {
    Rows(Vec<TreeRow>),
    /// The same subschema is drawn further up.
    Repeat,
    /// The row lies inside the subschema that it refers to.
    Recursion,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Fate {
    Kept,
    /// It stays, but something inside it that is not drawn does not.
    LoosenedInside,
    /// It stays, without these keywords.
    Loosened(Vec<String>),
    /// Nothing checks it, but a description tells the model of it.
    Sketched,
    Lost,
}

/// One value of a call, and what the rewrite says of it.
struct CallValue<'s, 'a> {
    path: String,
    /// The rewrite's subschemas for the values inside it. `None` below the last value that the rewrite names.
    after: Option<LinkedHashMap<Segment<'s>, Vec<&'s Json<'a>>>>,
    /// The descriptions in the rewrite that may speak of it: its parent's and its own.
    prose: [Rc<str>; 2],
    /// The properties on the way here from the last value that the rewrite names.
    unnamed: usize,
    fate: Fate,
    /// The values inside it that were asked for. Thousands of branches may ask for the same one.
    inner: RefCell<FxHashMap<Segment<'s>, Rc<Self>>>,
}

/// What is the same in every row for one subschema.
#[derive(Clone)]
struct Model {
    text: Rc<str>,
    tokens: usize,
    has_rows: bool,
}

struct Drawer<'s, 'a> {
    schema: &'s Schema<'a>,
    rewritten: &'s Schema<'a>,
    models: FxHashMap<usize, Model>,
    meter: DepthMeter<'s, 'a>,
    limit: (usize, Count),
    lost: FxHashMap<&'s str, &'s Loss>,
    /// By the text of a subschema, the levels on which it was drawn. All on which it fits count as 0.
    drawn: FxHashMap<Rc<str>, Vec<usize>>,
    /// The ids of the subschemas above the row at hand.
    above: FxHashSet<usize>,
}

impl ArgumentTree {
    pub fn of(catalog: &Catalog, tool: &Tool, limit: Option<(usize, Count)>, count: Count, trial: &Trial<'_>) -> Self {
        let tried = trial.run(&catalog.schema_of(tool));
        let schema = Schema::new(catalog.schema_of(tool));
        let written = tried.as_ref().and_then(|(_, new)| Some(new.schema_of(new.tools.first()?)));
        let after = Schema::new(written.unwrap_or_else(|| schema.source.clone()));
        let count = limit.map_or(count, |(_, count)| count);
        let mut drawer = Drawer {
            schema: &schema,
            rewritten: &after,
            models: FxHashMap::default(),
            meter: DepthMeter::new(&schema, count),
            limit: limit.unwrap_or((usize::MAX, count)),
            lost: tried.iter().flat_map(|(outcome, _)| &outcome.lost).map(|loss| (loss.path.as_str(), loss)).collect(),
            drawn: FxHashMap::default(),
            above: FxHashSet::default(),
        };
        let root = drawer.value(String::new(), Some(Applied::root(&after)), "".into(), false);
        let mut rows = Vec::new();
        drawer.add_rows(&schema.root, 0, &root, &mut FxHashSet::default(), &mut rows);
        Self {
            depth: schema.depth(count),
            tokens: Tokenizer::default().count(&schema.source.compact()),
            limit: limit.map(|(levels, _)| levels),
            fate: root.fate.clone(),
            is_rewritten: tried.as_ref().is_some_and(|(outcome, _)| outcome.step.is_some()),
            rows,
        }
    }
}

fn has_sketch(prose: &str) -> bool {
    crate::widen::has_sketch(&Json::fields([("description", Json::string(prose))]))
}

/// Whether a sketch in `prose` has this name inside so many `braces`. Outside any, it stands as `` `name`: … ``.
fn mentions(prose: &str, name: &str, braces: usize) -> bool {
    prose.match_indices(name).any(|(at, _)| {
        let (before, after) = (&prose[..at], &prose[at + name.len()..]);
        before.ends_with(['{', '`', ' ', '"'])
            && after.starts_with(['?', ':', ',', '}', '`', '"'])
            && before.matches('{').count() == before.matches('}').count() + braces
    })
}

impl<'s, 'a> Drawer<'s, 'a> {
    fn value(
        &self,
        path: String,
        after: Option<Applied<'s, 'a>>,
        outer: Rc<str>,
        is_sketched: bool,
    ) -> CallValue<'s, 'a> {
        let own: Vec<&str> =
            after.iter().flat_map(|it| &it.nodes).filter_map(|node| node.get_str("description")).collect();
        let own = own.join(" ");
        let fate = match (&after, self.lost.get(path.as_str())) {
            (Some(_), None) => Fate::Kept,
            (Some(after), Some(loss)) if !checks_nothing(after) => Fate::Loosened(loss.keywords.clone()),
            _ if is_sketched || has_sketch(&own) => Fate::Sketched,
            _ => Fate::Lost,
        };
        let after = after.map(|after| after.inside());
        CallValue { path, after, prose: [outer, own.into()], unnamed: 0, fate, inner: RefCell::default() }
    }

    fn value_inside(&self, outer: &CallValue<'s, 'a>, segment: Segment<'s>) -> Rc<CallValue<'s, 'a>> {
        let make = || {
            let starts = outer.after.as_ref().and_then(|inside| inside.get(&segment));
            let after = starts.map(|starts| Applied::new(self.rewritten, starts.clone()));
            let is_inside_sketch = outer.fate == Fate::Sketched || outer.after.is_none();
            let prose: Rc<str> = if is_inside_sketch { outer.prose.concat().into() } else { outer.prose[1].clone() };
            let is_property = matches!(segment, Segment::Property(_));
            let unnamed = if after.is_some() { 0 } else { outer.unnamed + usize::from(is_property) };
            let is_named = if let Segment::Property(name) = segment { mentions(&prose, name, unnamed) } else { true };
            let is_sketched = outer.fate != Fate::Lost && is_named && has_sketch(&prose);
            let value = self.value(segment.after(&outer.path), after, prose, is_sketched);
            // A subschema that is gone without any loss above it was respelled, or checked nothing.
            let fate = if value.after.is_none() && outer.fate == Fate::Kept { Fate::Kept } else { value.fate };
            Rc::new(CallValue { unnamed, fate, ..value })
        };
        Rc::clone(outer.inner.borrow_mut().entry(segment).or_insert_with(make))
    }

    /// Adds a row for each property, item, value and branch of `node`, which stands on `level`.
    ///
    /// `joined` has the subschemas whose rows are among `rows` already, through references and `allOf`.
    fn add_rows(
        &mut self,
        node: &'s Json<'a>,
        level: usize,
        value: &CallValue<'s, 'a>,
        joined: &mut FxHashSet<usize>,
        rows: &mut Vec<TreeRow>,
    ) {
        if !node.is_object() || !joined.insert(node.id()) || !self.above.insert(node.id()) {
            return;
        }
        let mut links = Vec::new();
        Link::each(self.schema, node, |link| links.push(link));
        let required: FxHashSet<&str> = node.get_items("required").iter().filter_map(Json::as_str).collect();
        for link in links {
            let level = level + self.limit.1.levels_of(link);
            let is_test =
                matches!(link.kind, LinkKind::Down(step) if matches!(step.keyword, "not" | "if" | "propertyNames"));
            match (link.segment(), link.branch_name(self.schema)) {
                (Some(Segment::Items | Segment::Values), _) if link.to.members().is_empty() => {}
                (Some(segment), _) => {
                    let label = match segment {
                        Segment::Property(name) if required.contains(name) => name.to_owned(),
                        Segment::Property(name) => format!("{name}?"),
                        _ => segment.after(""),
                    };
                    let inner = self.value_inside(value, segment);
                    rows.push(recurse(|| self.row(label, link.to, level, &inner)));
                }
                // A branch without rows of its own is told by the types of the union.
                (None, Some(_)) if !self.model(self.unwrapped(link.to)).has_rows => {}
                (None, Some(name)) => {
                    let row = recurse(|| self.row(format!("({name})"), link.to, level, value));
                    // What the union as a whole has lost stands in the union's own row.
                    rows.push(if matches!(row.fate, Fate::Loosened(_)) {
                        TreeRow { fate: Fate::Kept, ..row }
                    } else {
                        row
                    });
                }
                (None, None) if is_test => {}
                (None, None) => recurse(|| self.add_rows(link.to, level, value, joined, rows)),
            }
        }
        self.above.remove(&node.id());
    }

    fn model(&mut self, node: &'s Json<'a>) -> Model {
        if let Some(known) = self.models.get(&node.id()).filter(|_| node.is_object()) {
            return known.clone();
        }
        let text = node.compact();
        let model =
            Model { tokens: Tokenizer::default().count(&text), text: text.into(), has_rows: self.has_rows(node) };
        self.models.insert(node.id(), model.clone());
        model
    }

    fn has_rows(&self, node: &'s Json<'a>) -> bool {
        let is_shown = |(segment, nodes): (Segment<'_>, Vec<&Json<'_>>)| {
            matches!(segment, Segment::Property(_)) || nodes.iter().any(|node| !node.members().is_empty())
        };
        Applied::new(self.schema, vec![node]).inside().into_iter().any(is_shown)
    }

    /// `node` without the references and optionals around it.
    fn unwrapped(&self, mut node: &'s Json<'a>) -> &'s Json<'a> {
        let mut seen = FxHashSet::default();
        while seen.insert(node.id()) {
            let mut links = Vec::new();
            Link::each(self.schema, node, |link| {
                links.extend((link.segment().is_some() || !is_null(link.to)).then_some(link))
            });
            match links.as_slice() {
                [only] if only.segment().is_none() => node = only.to,
                _ => break,
            }
        }
        node
    }

    fn row(&mut self, label: String, node: &'s Json<'a>, level: usize, value: &CallValue<'s, 'a>) -> TreeRow {
        let (inner, deepest) = (self.unwrapped(node), level.saturating_add(self.meter.of(node)));
        let Model { text, tokens, has_rows } = self.model(inner);
        // A reference costs what its definition does.
        let tokens = if node.bytes() > inner.bytes() { Tokenizer::default().count(&node.compact()) } else { tokens };
        let mut rows = Vec::new();
        let below = if has_rows && self.above.contains(&inner.id()) {
            Below::Recursion
        } else if has_rows && !self.may_draw(text, if deepest <= self.limit.0 { 0 } else { level.min(self.limit.0) }) {
            Below::Repeat
        } else {
            self.add_rows(node, level, value, &mut FxHashSet::default(), &mut rows);
            Below::Rows(rows)
        };
        let level = if has_rows || deepest == usize::MAX { level } else { deepest };
        let is_inside = |path: &&str| path.strip_prefix(&value.path).is_some_and(|it| it.starts_with(['.', '[', '{']));
        let fate = match (&value.fate, &below) {
            (Fate::Kept, Below::Recursion | Below::Repeat) if self.lost.keys().any(is_inside) => Fate::LoosenedInside,
            (fate, _) => fate.clone(),
        };
        TreeRow { label, types: self.types(node), level, tokens, fate, below }
    }

    /// Whether the subschema with this `text` is still to be drawn on `level`. If so, it counts as drawn from now on.
    fn may_draw(&mut self, text: Rc<str>, level: usize) -> bool {
        let levels = self.drawn.entry(text).or_default();
        let is_new = !levels.contains(&level) && levels.len() < MAX_DRAWINGS;
        levels.extend(is_new.then_some(level));
        is_new
    }

    fn types(&self, node: &'s Json<'a>) -> String {
        let types = Types::possible(self.schema, node);
        let names: Vec<&str> = types.each().map(|(name, _)| name).collect();
        let inner = self.unwrapped(node);
        let adds_null = types.contains(Types::NULL) && !Types::possible(self.schema, inner).contains(Types::NULL);
        let or_null = if adds_null { "|null" } else { "" };
        match (listed_values(inner, self.schema.dialect), types) {
            _ if *node == Json::Bool(false) => "never".to_owned(),
            (Some(values @ ([_] | [_, _] | [_, _, _])), _) => {
                values.iter().map(Json::compact).collect::<Vec<_>>().join("|") + or_null
            }
            (Some(values), _) => format!("one of {}{or_null}", values.len()),
            (None, Types::ALL) => "any".to_owned(),
            (None, _) => names.join("|"),
        }
    }
}
