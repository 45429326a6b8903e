//! The spellings with which a widened subschema still loads, and can still be filled, behind real clients.

use super::alternatives::is_any;
use super::draft::Draft;
use super::pass::Pass;
use crate::json::{Json, recurse};
use crate::schema::{Schema, Types, keyword, walk};

/// The levels that a union of all types takes: its list, a branch, and the branch's `items`.
pub(crate) const TYPE_UNION_LEVELS: usize = 3;

/// The plainest schema for one type that no client narrows.
fn any_of_type<'a>(only: Types) -> Json<'a> {
    let node = Json::fields([("type", only.to_json())]);
    match only {
        Types::OBJECT => node.with("additionalProperties", Json::Bool(true)),
        Types::ARRAY => node.with("items", Json::empty()),
        _ => node,
    }
}

/// One branch for each of `types`, the `likely` ones first.
pub(crate) fn type_branches<'a>(types: Types, likely: Types) -> Vec<Json<'a>> {
    let mut each: Vec<Types> = types.each().map(|(_, only)| only).collect();
    each.sort_by_key(|only| !only.overlaps(likely));
    each.into_iter().map(any_of_type).collect()
}

/// Says, without a list of types, that the value has one of `types`. The draft has no `type` or `anyOf` yet.
pub(crate) fn state_types(draft: &mut Draft<'_>, types: Types, likely: Types) {
    match type_branches(types, likely).as_slice() {
        [] => {}
        [only] => {
            for (name, value) in only.members() {
                if !draft.has(name.as_str()) {
                    draft.set(name.as_str(), value.clone());
                }
            }
        }
        several => draft.set("anyOf", Json::array(several.iter().cloned())),
    }
    // The branches mark more as evaluated, so an `unevaluated*` rejects less.
    draft.facts.wider = true;
}

/// pydantic-ai and xAI close an object that does not say that it is open.
pub(crate) fn keep_open(draft: &mut Draft<'_>) {
    let is_object = Types::declared(&draft.node).is_some_and(|types| types.contains(Types::OBJECT));
    if is_object && !["additionalProperties", "unevaluatedProperties", "$ref"].iter().any(|name| draft.has(name)) {
        draft.set("additionalProperties", Json::Bool(true));
        draft.facts.wider = true;
    }
}

/// Whether a client can tell how to send a value for `node`. Claude Code sends any other as a string.
pub(crate) fn is_typed(schema: &Schema<'_>, node: &Json<'_>) -> bool {
    fn within(schema: &Schema<'_>, node: &Json<'_>, fuel: &mut usize) -> bool {
        *fuel = fuel.saturating_sub(1);
        let inner = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|name| node.get_items(name));
        let mut inner = schema.target(node).map(|target| &target.node).into_iter().chain(inner);
        node.has("type") || (*fuel > 0 && inner.any(|inner| within(schema, inner, fuel)))
    }
    within(schema, node, &mut 64)
}

/// Whether a grammar engine can tell what `node` stands for. Without this, only `{}` itself is safe.
pub(crate) fn has_shape(node: &Json<'_>) -> bool {
    ["type", "properties", "prefixItems", "anyOf", "oneOf", "allOf", "enum", "const", "$ref"]
        .iter()
        .any(|name| node.has(name))
}

/// Leaves `{}`, and has the parent's description say what this one's did.
pub(crate) fn blank(draft: &mut Draft<'_>) {
    draft.clear();
    draft.pass_description_up();
}

/// Whether pydantic-ai would ask for strict mode. In doubt, it would.
pub(crate) fn looks_strict(schema: &Schema<'_>) -> bool {
    fn is_strict(node: &Json<'_>) -> bool {
        let declared = node.get_str("type");
        let all_required = || {
            let required = node.get("required").map(Json::items);
            let is_required =
                |name: &str| required.is_some_and(|all| all.iter().any(|item| item.as_str() == Some(name)));
            required.is_some() && node.get("properties").into_iter().flat_map(Json::keys).all(is_required)
        };
        let mut strict =
            !["default", "oneOf", "minProperties", "maxProperties", "uniqueItems"].iter().any(|name| node.has(name))
                && match declared {
                    Some("object") => {
                        matches!(node.get("additionalProperties"), None | Some(Json::Bool(false))) && all_required()
                    }
                    Some("array") => node.has("prefixItems") || node.get("items").is_some_and(has_shape),
                    _ => true,
                };
        walk::subschemas(node, |step, child| {
            let is_visited = match step.keyword {
                "properties" => declared == Some("object"),
                "items" => declared == Some("array"),
                "anyOf" => !node.has("type"),
                other => other == "$defs",
            };
            strict = strict && (!is_visited || recurse(|| is_strict(child)));
        });
        strict
    }
    is_strict(&schema.root)
}

/// Whether some subschema has no type, which strict mode refuses.
pub(crate) fn has_blank(schema: &Schema<'_>) -> bool {
    let mut found = false;
    walk::descend(&schema.root, |_, node| {
        found |= node.is_object() && !["type", "anyOf", "$ref"].iter().any(|name| node.has(name))
    });
    found
}

/// Opens the root, which is the one way out of strict mode that every provider takes.
pub(crate) struct LeaveStrictMode;

impl<'a> Pass<'a> for LeaveStrictMode {
    fn edit(&mut self, draft: &mut Draft<'a>, _levels_left: usize) {
        if draft.is_root {
            draft.drop("additionalProperties");
            keep_open(draft);
        }
    }
}

/// Lists the possible types of the arguments that lost theirs.
pub(crate) struct TypeArguments<'s, 'a> {
    pub schema: &'s Schema<'a>,
    /// By the id of each such argument, the types that the original gave it.
    pub untyped: rustc_hash::FxHashMap<usize, Types>,
}

impl<'a> Pass<'a> for TypeArguments<'_, 'a> {
    fn edit(&mut self, draft: &mut Draft<'a>, _levels_left: usize) {
        let Some(&likely) = self.untyped.get(&draft.id) else { return };
        let types = Types::possible(self.schema, &draft.node);
        if !is_any(&draft.node) {
            draft.drop_where(|name, _| keyword::lookup(name).role == keyword::Role::InPlace);
        }
        draft.note("type", "added");
        state_types(draft, types, likely);
    }
}
