//! The arguments of one tool as a tree of [`Row`]s, each with its level, its tokens and its [`Fate`] in a rewrite.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::trial::Trial;
use crate::catalog::Tool;
use crate::json::{Json, recurse};
use crate::rewrite::checks_nothing;
use crate::schema::applied::Applied;
use crate::schema::depth::DepthMeter;
use crate::schema::path::{Link, Segment, Way, is_null};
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
    pub rows: Vec<Row>,
}

pub(crate) struct Row {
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
    Rows(Vec<Row>),
    /// The same subschema is drawn further up.
    Repeat,
    /// The row lies inside the subschema that it refers to.
    Recursion,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Fate {
    Kept,
    /// It stays, without these keywords.
    Loosened(Vec<String>),
    /// Nothing checks it, but a description tells the model of it.
    Sketched,
    Lost,
}

/// One value of a call, and what the rewrite says of it.
#[derive(Clone)]
struct Position<'s, 'a> {
    path: String,
    /// `None` below the last value that the rewrite names.
    after: Option<Rc<Applied<'s, 'a>>>,
    /// The descriptions in the rewrite that may speak of it: its parent's and its own.
    prose: [Rc<str>; 2],
    /// The properties on the way here from the last value that the rewrite names.
    unnamed: usize,
    fate: Fate,
}

struct Drawer<'s, 'a> {
    schema: &'s Schema<'a>,
    meter: DepthMeter<'s, 'a>,
    limit: (usize, Count),
    lost: FxHashMap<&'s str, &'s Loss>,
    /// By the text of a subschema, the levels on which it was drawn. All on which it fits count as 0.
    drawn: FxHashMap<String, Vec<usize>>,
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
            meter: DepthMeter::new(&schema, count),
            limit: limit.unwrap_or((usize::MAX, count)),
            lost: tried.iter().flat_map(|(outcome, _)| &outcome.lost).map(|loss| (loss.path.as_str(), loss)).collect(),
            drawn: FxHashMap::default(),
            above: FxHashSet::default(),
        };
        let root = drawer.position(String::new(), Some(Applied::root(&after)), "".into(), false);
        let mut rows = Vec::new();
        drawer.add_rows(&schema.root, 0, &root, &mut rows);
        Self {
            depth: schema.depth(count),
            tokens: Tokenizer::default().count(&schema.source.compact()),
            limit: limit.map(|(levels, _)| levels),
            fate: root.fate,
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
    fn position(
        &self,
        path: String,
        after: Option<Applied<'s, 'a>>,
        outer: Rc<str>,
        is_sketched: bool,
    ) -> Position<'s, 'a> {
        let own: Vec<&str> =
            after.iter().flat_map(|it| &it.nodes).filter_map(|node| node.get_str("description")).collect();
        let own = own.join(" ");
        let is_told = is_sketched || has_sketch(&own);
        let fate = match (&after, self.lost.get(path.as_str())) {
            (Some(_), None) => Fate::Kept,
            (Some(after), Some(loss)) if !checks_nothing(after) => Fate::Loosened(loss.keywords.clone()),
            _ if is_told => Fate::Sketched,
            _ => Fate::Lost,
        };
        Position { path, after: after.map(Rc::new), prose: [outer, own.into()], unnamed: 0, fate }
    }

    /// The position at `segment` inside `outer`. `starts` are the subschemas that the rewrite has for it.
    fn inner_position(
        &self,
        outer: &Position<'s, 'a>,
        segment: Segment<'_>,
        starts: Option<&Vec<&'s Json<'a>>>,
    ) -> Position<'s, 'a> {
        let after = outer.after.as_ref().zip(starts).map(|(after, starts)| Applied::new(after.schema, starts.clone()));
        let is_inside_sketch = outer.fate == Fate::Sketched || outer.after.is_none();
        let prose: Rc<str> = if is_inside_sketch { outer.prose.concat().into() } else { outer.prose[1].clone() };
        let is_property = matches!(segment, Segment::Property(_));
        let unnamed = if after.is_some() { 0 } else { outer.unnamed + usize::from(is_property) };
        let sketched = match segment {
            Segment::Property(name) => {
                outer.fate != Fate::Lost && mentions(&prose, name, unnamed) && has_sketch(&prose)
            }
            _ => outer.fate != Fate::Lost && has_sketch(&prose),
        };
        let mut position = self.position(segment.after(&outer.path), after, prose, sketched);
        position.unnamed = unnamed;
        // A subschema that is gone without any loss above it was respelled, or checked nothing.
        if position.after.is_none() && outer.fate == Fate::Kept {
            position.fate = Fate::Kept;
        }
        position
    }

    /// Adds a row for each property, item, value and branch of `node`, which stands on `level`.
    fn add_rows(&mut self, node: &'s Json<'a>, level: usize, position: &Position<'s, 'a>, rows: &mut Vec<Row>) {
        if !node.is_object() || !self.above.insert(node.id()) {
            return;
        }
        let (mut links, inside) = (Vec::new(), position.after.as_ref().map(|after| after.inside()).unwrap_or_default());
        Link::each(self.schema, node, |link| links.push(link));
        let required: FxHashSet<&str> = node.get_items("required").iter().filter_map(Json::as_str).collect();
        for link in links {
            let level = level + self.limit.1.levels_of(link);
            let row = match (link.segment(), link.branch_name(self.schema)) {
                (Some(Segment::Items | Segment::Values), _) if link.to.members().is_empty() => None,
                (Some(segment), _) => {
                    let label = match segment {
                        Segment::Property(name) if required.contains(name) => name.to_owned(),
                        Segment::Property(name) => format!("{name}?"),
                        _ => segment.after(""),
                    };
                    let inner = self.inner_position(position, segment, inside.get(&segment));
                    Some(recurse(|| self.row(label, link.to, level, &inner)))
                }
                // A branch without rows of its own is told by the types of the union.
                (None, Some(name)) if !is_null(link.to) && self.has_rows(link.to) => {
                    let row = recurse(|| self.row(format!("({name})"), link.to, level, position));
                    Some(Row {
                        fate: if matches!(row.fate, Fate::Loosened(_)) { Fate::Kept } else { row.fate.clone() },
                        ..row
                    })
                }
                (None, Some(_)) => None,
                (None, None) if matches!(link.way, Way::Down(step) if matches!(step.keyword, "not" | "if" | "propertyNames")) => {
                    None
                }
                (None, None) => {
                    recurse(|| self.add_rows(link.to, level, position, rows));
                    None
                }
            };
            rows.extend(row);
        }
        self.above.remove(&node.id());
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
            Link::each(self.schema, node, |link| links.extend((!is_null(link.to)).then_some(link)));
            match links.as_slice() {
                [only] if only.segment().is_none() => node = only.to,
                _ => break,
            }
        }
        node
    }

    fn row(&mut self, label: String, node: &'s Json<'a>, level: usize, position: &Position<'s, 'a>) -> Row {
        let (model, deepest) = (self.unwrapped(node), level.saturating_add(self.meter.of(node)));
        let (text, has_rows) = (model.compact(), self.has_rows(node));
        let is_defined_elsewhere = !model.is(node) && node.compact().len() < text.len();
        let tokens = Tokenizer::default().count(&if is_defined_elsewhere { text.clone() } else { node.compact() });
        let below = if !has_rows {
            Below::Rows(Vec::new())
        } else if self.above.contains(&model.id()) {
            Below::Recursion
        } else {
            let own = if deepest <= self.limit.0 { 0 } else { level.min(self.limit.0) };
            let levels = self.drawn.entry(text).or_default();
            if levels.contains(&own) || levels.len() >= MAX_DRAWINGS {
                Below::Repeat
            } else {
                levels.push(own);
                let mut rows = Vec::new();
                self.add_rows(node, level, position, &mut rows);
                Below::Rows(rows)
            }
        };
        let level = if has_rows || deepest == usize::MAX { level } else { deepest };
        Row { label, types: self.types(node), level, tokens, fate: position.fate.clone(), below }
    }

    fn types(&self, node: &'s Json<'a>) -> String {
        let types = Types::possible(self.schema, node);
        let names: Vec<&str> = types.each().map(|(name, _)| name).collect();
        match (listed_values(self.unwrapped(node), self.schema.dialect), types) {
            _ if *node == Json::Bool(false) => "never".to_owned(),
            (Some(values @ ([_] | [_, _] | [_, _, _])), _) => {
                values.iter().map(Json::compact).collect::<Vec<_>>().join("|")
            }
            (Some(values), _) => format!("one of {}", values.len()),
            (None, Types::ALL) => "any".to_owned(),
            (None, _) => names.join("|"),
        }
    }
}
