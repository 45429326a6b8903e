//! The `reduced` presentation: the arguments of a schema, without anything below them.

use crate::json::Json;
use crate::schema::header::has_header;
use crate::schema::{Schema, Types};
use crate::widen::alternatives::Alternatives;
use crate::widen::root::flatten_root;
use crate::widen::{Draft, Hints, portable, prose};

/// How much a reduced schema says besides the names of its arguments.
#[derive(Clone, Copy)]
pub(super) enum Detail {
    /// Types, `required`, and descriptions of up to so many characters.
    Prose(usize),
    /// `required`, without types.
    Required,
    /// Nothing but the names.
    Names,
    /// An open object that names only the required arguments.
    RequiredArguments,
    /// An open object.
    NoArguments,
}

/// The arguments of a schema, without anything below them.
pub(super) struct Reduction<'a> {
    root: Json<'a>,
}

impl<'a> Reduction<'a> {
    pub fn of(schema: &Schema<'a>, hints: Hints<'_, 'a>) -> Self {
        let mut draft = Draft { is_root: true, ..Draft::new(&schema.root, schema.dialect) };
        flatten_root(schema, &mut draft, hints);
        let root =
            draft.node.retain(|name, _| matches!(name, "$schema" | "type" | "description" | "properties" | "required"));
        let root = root.map_children(|name, value| match name {
            Some("properties") => value.map_children(|_, argument| outline(schema, argument, hints)),
            _ => value.clone(),
        });
        Self { root }
    }

    pub fn with(&self, detail: Detail) -> Json<'a> {
        if matches!(detail, Detail::RequiredArguments | Detail::NoArguments) {
            return self.opened(matches!(detail, Detail::RequiredArguments));
        }
        let pruned = |node: &Json<'a>, is_root: bool| {
            let prose = match (detail, node.get_str("description")) {
                (Detail::Prose(max_chars), Some(text)) => prose::worth_keeping(text, max_chars),
                _ => None,
            };
            let kept = node.retain(|name, _| match (name, detail) {
                ("description", _) => prose.is_some(),
                ("properties" | "x-mcp-header", _) | (_, Detail::Prose(_)) => true,
                ("type", _) => is_root || node.has("x-mcp-header"),
                ("required", Detail::Required) => true,
                _ => false,
            });
            prose.map_or(kept.clone(), |prose| kept.with("description", Json::string(&prose)))
        };
        pruned(&self.root, true).map_children(|name, value| match name {
            Some("properties") => value.map_children(|_, argument| pruned(argument, false)),
            _ => value.clone(),
        })
    }

    fn opened(&self, keeps_required: bool) -> Json<'a> {
        let named = self.with(Detail::Prose(0));
        let required = named.get("required").filter(|_| keeps_required);
        let is_required = |name: &str| required.is_some_and(|all| all.items().contains(&Json::string(name)));
        // A client needs the arguments that it copies into headers.
        let kept = named.get("properties").map(|all| all.retain(|name, node| has_header(node) || is_required(name)));
        let fields = [
            ("type", Some(Types::OBJECT.to_json())),
            ("additionalProperties", Some(Json::Bool(true))),
            ("properties", kept.filter(|kept| !kept.members().is_empty())),
            ("required", required.cloned()),
        ];
        Json::fields(fields.into_iter().filter_map(|(name, value)| Some((name, value?))))
    }
}

/// The types and the description of one argument.
fn outline<'a>(schema: &Schema<'a>, argument: &Json<'a>, hints: Hints<'_, 'a>) -> Json<'a> {
    let (joined, _) = Alternatives::of(schema, std::slice::from_ref(argument)).merged();
    let mut draft =
        Draft::new(&joined.retain(|name, _| matches!(name, "type" | "nullable" | "description")), schema.dialect);
    if hints.is_portable {
        if let Some(types) = Types::declared(&joined) {
            draft.node = draft.node.retain(|name, _| name != "type" && (name != "nullable" || types.is_single()));
            portable::state_types(&mut draft, types, Types::NONE);
        }
    } else if Types::declared(&joined).is_some_and(|types| types.contains(Types::ARRAY)) {
        draft.set("items", Json::empty());
    }
    for (name, value) in argument.members() {
        if matches!(name.as_str(), "description" | "x-mcp-header") {
            draft.set(name.as_str(), value.clone());
        }
    }
    hints.add(&mut draft, argument);
    draft.node
}
