//! Tells the model the shape of what was cut, as in `{id: string, tags?: string[]}`.

use rustc_hash::FxHashMap;

use super::draft::{Draft, SKETCH_LEAD as LEAD};
use super::{Cut, outline};
use crate::json::Json;
use crate::schema::{Schema, Types, listed_values};

const CASES_LEAD: &str = "Give at least one of these sets: ";
const MORE: &str = "…";
/// The most levels of objects that a sketch shows, and of references and unions that it opens.
const MAX_LEVELS: usize = 3;
const MAX_NESTING: usize = 16;
const MAX_REMEMBERED_BYTES: usize = 1024;

/// Whether the description of `node` holds a sketch. People write the lead too, but before other words.
pub(crate) fn has_sketch(node: &Json<'_>) -> bool {
    let starts = ["{", "[", "\"", "string", "number", "integer", "boolean", "null", "object", "array", "any"];
    let text = node.get_str("description").unwrap_or_default();
    let is_sketch = |rest: &str| starts.iter().any(|start| rest.trim_start_matches('(').starts_with(start));
    // A member that can have no description has its sketch in that of its holder.
    let is_held = ["`: ", "Items: ", "Values: "].iter().any(|lead| text.contains(lead))
        && text.split(" shape: ").skip(1).any(is_sketch);
    is_held || text.contains(CASES_LEAD) || text.split(LEAD).skip(1).any(is_sketch)
}

#[derive(Clone, Copy)]
pub(crate) struct Hints<'s, 'a> {
    schema: &'s Schema<'a>,
    max_bytes: usize,
    pub is_portable: bool,
}

impl<'s, 'a> Hints<'s, 'a> {
    pub fn new(schema: &'s Schema<'a>, cut: Cut, max_bytes: usize) -> Self {
        Self { schema, max_bytes, is_portable: cut == Cut::Portable }
    }

    /// Adds a sketch of `original` to the description of the draft.
    pub fn add(self, draft: &mut Draft<'a>, original: &Json<'a>) {
        let described = draft.node.get_str("description").is_some_and(|text| text.contains(LEAD));
        if !described
            && let Some(sketch) = self.sketch_of(original)
            && Some(sketch.as_str()) != draft.node.get_str("type")
        {
            draft.describe(&format!("{LEAD}{sketch}"));
        }
    }

    /// Says which properties each branch of a merged union required, if they differ.
    pub fn add_cases(self, draft: &mut Draft<'a>, branches: &[Json<'a>]) {
        let case = |branch: &Json<'a>| {
            let field = |name: &Json<'a>| {
                let name = name.as_str()?;
                let values =
                    branch.get("properties").and_then(|all| listed_values(all.get(name)?, self.schema.dialect));
                Some(if let Some([only]) = values { format!("{name}: {}", only.compact()) } else { name.to_owned() })
            };
            format!(
                "{{{}}}",
                branch
                    .get_items("required")
                    .iter()
                    .take(self.max_bytes)
                    .filter_map(field)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        };
        let mut cases: Vec<String> = branches.iter().take(self.max_bytes).map(case).collect();
        cases.dedup();
        let (all, max_len) = (cases.join("|"), self.max_bytes.saturating_sub(CASES_LEAD.len() + 2));
        let fitting = if all.len() <= max_len { Some(all) } else { shortened(&all, max_len) };
        if let Some(all) = fitting.filter(|_| cases.len() > 1) {
            draft.describe(&format!("{CASES_LEAD}{all}"));
        }
    }

    /// The deepest sketch that fits whole, or else the start of the shallowest.
    pub fn sketch_of(self, node: &Json<'a>) -> Option<String> {
        if node.bytes() > MAX_REMEMBERED_BYTES || !self.schema.has_targets() {
            return self.draw(node);
        }
        // A few references can stand for much, and unrolling meets the same ones at every level.
        let key = format!("{} {} {}", self.max_bytes, self.is_portable, node.compact());
        self.schema.sketches.borrow_mut().entry(key).or_insert_with(|| self.draw(node)).clone()
    }

    fn draw(self, node: &Json<'a>) -> Option<String> {
        // The sketch, its lead, and what joins it to the description all count.
        let max_len = self.max_bytes.checked_sub(LEAD.len() + 2)?;
        let mut pen = Pen { schema: self.schema, max_len, fuel: 0, targets: FxHashMap::default() };
        let mut draw = |levels: usize| {
            pen.fuel = max_len.saturating_mul(4);
            pen.alternatives(node, levels, 0).join("|")
        };
        let shallowest = draw(1);
        if self.is_portable
            && let Some(outline) = outline::instead_of(&shallowest, self.schema, node, max_len)
        {
            return if outline.len() <= max_len { Some(outline) } else { shortened(&outline, max_len) };
        }
        if shallowest.len() > max_len {
            return shortened(&shallowest, max_len);
        }
        let deeper = (2..=MAX_LEVELS).map(draw).take_while(|sketch| sketch.len() <= max_len);
        Some(deeper.last().unwrap_or(shallowest)).filter(|sketch| sketch != "any")
    }
}

/// Ends after a whole field or alternative, and closes what is open.
fn shortened(sketch: &str, max_len: usize) -> Option<String> {
    let (mut open, mut best) = (String::new(), None);
    let (mut quoted, mut escaped) = (false, false);
    for (at, character) in sketch.char_indices() {
        match character {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '"' => quoted = !quoted,
            _ if quoted => {}
            '{' => open.push('}'),
            '[' => open.push(']'),
            '(' => open.push(')'),
            '}' | ']' | ')' => drop(open.pop()),
            ',' | '|' if at + 2 + MORE.len() + open.len() <= max_len => {
                best = Some((at + if character == ',' { 2 } else { 1 }, open.clone()));
            }
            _ => {}
        }
    }
    let (end, open) = best?;
    Some(format!("{}{MORE}{}", sketch.get(..end)?, open.chars().rev().collect::<String>()))
}

/// Distinct spellings, up to the first that passes `max_len`. No later one could be shown.
struct Phrases {
    all: Vec<String>,
    bytes: usize,
    max_len: usize,
}

impl Phrases {
    /// Whether more can be shown.
    fn add(&mut self, spelling: String) -> bool {
        if !self.all.contains(&spelling) {
            self.bytes += spelling.len() + 1;
            self.all.push(spelling);
        }
        self.bytes <= self.max_len + 1
    }
}

struct Pen<'s, 'a> {
    schema: &'s Schema<'a>,
    max_len: usize,
    fuel: usize,
    /// The spellings of each target that has been drawn, by its levels.
    targets: FxHashMap<(usize, usize), Vec<String>>,
}

impl<'a> Pen<'_, 'a> {
    /// The distinct ways to spell what `node` accepts.
    fn alternatives(&mut self, node: &Json<'a>, levels: usize, nesting: usize) -> Vec<String> {
        self.fuel = self.fuel.saturating_sub(1);
        if nesting > MAX_NESTING || self.fuel == 0 {
            return vec![MORE.to_owned()];
        }
        let has_own_shape = node.has("properties") || node.has("items");
        let target = self.schema.target(node).map(|target| &target.node);
        let union =
            [node.get_items("anyOf"), node.get_items("oneOf")].into_iter().find(|branches| !branches.is_empty());
        let mut found = Phrases { all: Vec::new(), bytes: 0, max_len: self.max_len };
        if let Some(values) = listed_values(node, self.schema.dialect) {
            let spell =
                |value: &Json<'a>| if value.bytes() <= self.max_len { value.compact() } else { MORE.to_owned() };
            _ = values.iter().take(self.max_len).map(spell).all(|spelling| found.add(spelling));
        } else if let Some(target) = target.filter(|_| !has_own_shape) {
            return self.of_target(target, levels, nesting);
        } else if let Some(first) = node.get_items("allOf").first().filter(|_| !has_own_shape) {
            return self.alternatives(first, levels, nesting + 1);
        } else if let Some(branches) = union.filter(|_| !has_own_shape) {
            let branches = branches.iter().take(self.max_len);
            _ = branches.flat_map(|branch| self.alternatives(branch, levels, nesting + 1)).all(|it| found.add(it));
        } else {
            let implied = if node.has("properties") { Types::OBJECT } else { Types::ALL };
            match Types::declared(node).unwrap_or(implied) {
                Types::ALL => _ = found.add("any".to_owned()),
                types => {
                    _ = types.each().all(|(name, only)| found.add(self.of_type(node, name, only, levels, nesting)))
                }
            }
        }
        found.all
    }

    fn of_target(&mut self, target: &Json<'a>, levels: usize, nesting: usize) -> Vec<String> {
        if let Some(known) = self.targets.get(&(target.id(), levels)) {
            return known.clone();
        }
        let spellings = self.alternatives(target, levels, nesting + 1);
        self.targets.insert((target.id(), levels), spellings.clone());
        spellings
    }

    fn of_type(&mut self, node: &Json<'a>, name: &str, only: Types, levels: usize, nesting: usize) -> String {
        let (tuple, rest) = self.schema.dialect.items_of(node);
        let other = node.get("additionalProperties").filter(|other| !other.members().is_empty());
        match (only, rest, other) {
            (Types::OBJECT, ..) if levels > 0 && !node.get_members("properties").is_empty() => {
                self.fields(node, levels, nesting)
            }
            (Types::OBJECT, _, Some(other)) if levels > 0 => {
                format!("{{[key]: {}}}", self.alternatives(other, levels - 1, nesting + 1).join("|"))
            }
            (Types::ARRAY, ..) if !tuple.is_empty() => {
                let items =
                    tuple.iter().take(self.max_len).map(|item| self.alternatives(item, levels, nesting + 1).join("|"));
                format!("[{}]", items.collect::<Vec<_>>().join(", "))
            }
            (Types::ARRAY, Some(item), _) => match self.alternatives(item, levels, nesting + 1).as_slice() {
                [only] => format!("{only}[]"),
                several => format!("({})[]", several.join("|")),
            },
            _ => name.to_owned(),
        }
    }

    fn fields(&mut self, node: &Json<'a>, levels: usize, nesting: usize) -> String {
        let required =
            |name: &str| node.get_items("required").iter().take(self.max_len).any(|item| item.as_str() == Some(name));
        let fixed =
            |field: &Json<'a>| listed_values(field, self.schema.dialect).is_some_and(|values| values.len() == 1);
        let mut fields: Vec<_> =
            node.get_members("properties").iter().map(|(name, field)| (name, field, required(name.as_str()))).collect();
        fields.sort_by_cached_key(|&(_, field, required)| (!fixed(field), !required));

        let mut out = String::from("{");
        for (name, field, required) in fields {
            if out.len() > self.max_len {
                break;
            }
            let name = outline::field_name(name);
            let shape = self.alternatives(field, levels - 1, nesting + 1).join("|");
            out +=
                &format!("{}{name}{}: {shape}", if out.len() > 1 { ", " } else { "" }, if required { "" } else { "?" });
        }
        out + "}"
    }
}
