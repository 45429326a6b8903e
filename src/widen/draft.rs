//! One schema node while it is edited, and what must go with each keyword that goes.

use std::ops::BitOrAssign;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::json::{Json, Text};
use crate::schema::keyword::{self, Role};
use crate::schema::{Dialect, Types};

/// The words that open a sketch in a description.
pub(super) const SKETCH_LEAD: &str = "Shape: ";

/// How much of a description is searched for a sentence, so that adding thousands stays quick.
const MAX_SEARCHED_BYTES: usize = 1 << 14;

/// How an edited schema differs from its original.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Facts {
    /// It may accept more.
    pub wider: bool,
    /// It may mark fewer properties or items as evaluated.
    pub lost_annotations: bool,
}

impl Facts {
    pub const ALL: Self = Self { wider: true, lost_annotations: true };
}

impl BitOrAssign for Facts {
    fn bitor_assign(&mut self, other: Self) {
        self.wider |= other.wider;
        self.lost_annotations |= other.lost_annotations;
    }
}

/// One edit, for the report.
#[derive(Clone, Debug)]
pub(crate) struct Note<'a> {
    /// The address of the node's source text.
    pub origin: usize,
    pub keyword: Text<'a>,
    pub action: &'static str,
}

#[derive(Clone)]
pub(crate) struct Draft<'a> {
    pub node: Json<'a>,
    /// The id of the node that it was made from.
    pub id: usize,
    pub dialect: Dialect,
    pub is_root: bool,
    /// The nearest property name above it.
    pub label: Rc<str>,
    pub facts: Facts,
    pub notes: Vec<Note<'a>>,
    /// What the description of the parent must say of this node.
    pub for_parent: Option<String>,
}

impl<'a> Draft<'a> {
    pub fn new(node: &Json<'a>, dialect: Dialect) -> Self {
        Self {
            node: node.clone(),
            id: node.id(),
            dialect,
            is_root: false,
            label: Rc::default(),
            facts: Facts::default(),
            notes: Vec::new(),
            for_parent: None,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.node.has(name)
    }

    /// Whether `$ref` makes the other keywords meaningless.
    pub fn is_only_reference(&self) -> bool {
        self.dialect.ref_hides_siblings() && self.has("$ref")
    }

    pub fn note(&mut self, name: &str, action: &'static str) {
        let written = self.node.members().iter().find(|(key, _)| key.as_str() == name);
        let keyword = written.map_or_else(|| name.into(), |(key, _)| key.clone());
        self.notes.push(Note { origin: self.node.origin().as_ptr().addr(), keyword, action });
    }

    /// The caller answers for the facts.
    pub fn set(&mut self, name: &str, value: Json<'a>) {
        self.node = self.node.with(name, value);
    }

    /// Removes a keyword whose meaning the caller keeps in another way.
    pub fn take(&mut self, name: &str) -> Option<Json<'a>> {
        let value = self.node.get(name)?.clone();
        self.node = self.node.retain(|key, _| key != name);
        Some(value)
    }

    pub fn rename(&mut self, from: &str, to: &'static str) {
        self.note(from, "renamed");
        let member = |(key, value): &(Text<'a>, Json<'a>)| {
            (if key.as_str() == from { Text::Plain(to) } else { key.clone() }, value.clone())
        };
        self.node = self.node.with_members(self.node.members().iter().map(member).collect());
    }

    /// Removes a keyword, and with it each one that would be stricter without it.
    pub fn drop(&mut self, name: &str) {
        if !self.has(name) {
            return;
        }
        if name == "$ref" {
            self.drop_hidden_siblings();
        }
        self.note(name, "dropped");
        self.take(name);
        let keyword = keyword::lookup(name);
        self.facts |= Facts { wider: keyword.asserts(), lost_annotations: keyword.evaluates() };
        let is_flag = |bound| matches!(self.node.get(bound), Some(Json::Bool(_)));
        let companions: &[&str] = match name {
            "properties" | "patternProperties" => &["additionalProperties"],
            "prefixItems" => &["items"],
            "items" => &["additionalItems"],
            "contains" => &["minContains", "maxContains"],
            "minContains" => &["contains"],
            "if" => &["then", "else"],
            "oneOf" | "anyOf" if !self.has("oneOf") => &["discriminator"],
            "type" => &["nullable"],
            "minimum" if is_flag("exclusiveMinimum") => &["exclusiveMinimum"],
            "maximum" if is_flag("exclusiveMaximum") => &["exclusiveMaximum"],
            _ => &[],
        };
        companions.iter().for_each(|companion| self.drop(companion));
    }

    pub fn drop_where(&mut self, unwanted: impl Fn(&str, &Json<'a>) -> bool) {
        let node = self.node.clone();
        for (name, value) in node.members() {
            if unwanted(name.as_str(), value) {
                self.drop(name.as_str());
            }
        }
    }

    /// Up to draft 7 the assertions beside `$ref` mean nothing, and would wake if it went.
    pub fn drop_hidden_siblings(&mut self) {
        if self.is_only_reference() {
            // A call is an object, so this one rejects nothing.
            let keeps_type = self.is_root && Types::declared(&self.node) == Some(Types::OBJECT);
            self.drop_where(|name, _| {
                keyword::lookup(name).asserts() && name != "$ref" && !(keeps_type && name == "type")
            });
        }
    }

    /// Adds a sentence to the description.
    pub fn describe(&mut self, sentence: &str) {
        self.describe_all(&[sentence]);
    }

    /// Adds each sentence that the description lacks.
    pub fn describe_all(&mut self, sentences: &[impl AsRef<str>]) {
        if sentences.is_empty() {
            return;
        }
        let own = self.node.get_str("description").map(str::trim_end);
        let (mut text, mut seen) = (own.unwrap_or_default().to_owned(), FxHashSet::default());
        for sentence in sentences.iter().map(AsRef::as_ref).filter(|sentence| seen.insert(*sentence)) {
            if memchr::memmem::find(&text.as_bytes()[..text.len().min(MAX_SEARCHED_BYTES)], sentence.as_bytes())
                .is_none()
            {
                text.truncate(text.trim_end().len());
                text += match text.chars().next_back() {
                    Some(last) if last.is_alphanumeric() => ". ",
                    Some(_) => " ",
                    None => "",
                };
                text += sentence;
            }
        }
        if text != own.unwrap_or_default() {
            self.set("description", Json::string(&text));
        }
    }

    /// Leaves no description here, and has the parent's say the same.
    pub fn pass_description_up(&mut self) {
        if let Some(text) = self.node.get_str("description").map(str::trim).filter(|text| !text.is_empty()) {
            self.for_parent = Some(text.to_owned());
        }
        self.drop("description");
    }

    /// Adds the prose that one of its subschemas passed up.
    pub fn describe_part(&mut self, keyword: &str, name: Option<&str>, prose: &str) {
        self.describe(&of_part(keyword, name, prose));
    }

    /// Leaves a schema for any value.
    pub fn clear(&mut self) {
        self.drop_where(|name, _| {
            !matches!(name, "description" | "x-mcp-header") && keyword::lookup(name).role != Role::Identity
        });
    }

    /// Acts on what became of the subschemas of one keyword.
    pub fn answer(&mut self, name: &str, below: Facts) {
        self.facts.wider |= below.wider;
        self.facts.lost_annotations |= below.lost_annotations && keyword::lookup(name).role == Role::InPlace;
        match name {
            "not" | "if" if below.wider => self.drop(name),
            "contains" if below.wider => self.drop("maxContains"),
            _ => {}
        }
    }

    /// The last step of every edit.
    pub fn settle(&mut self) {
        if self.facts.lost_annotations {
            self.facts.wider = true;
            self.drop("unevaluatedProperties");
            self.drop("unevaluatedItems");
        }
    }
}

/// The sentence with which a node passes on the prose of one of its subschemas.
pub(super) fn of_part(keyword: &str, name: Option<&str>, prose: &str) -> String {
    // In lower case, it does not pass for a sketch of this node.
    let prose = prose.replace(SKETCH_LEAD, &SKETCH_LEAD.to_lowercase());
    match (keyword, name) {
        ("properties", Some(name)) => format!("`{name}`: {prose}"),
        ("items" | "prefixItems", _) => format!("Items: {prose}"),
        ("additionalProperties" | "patternProperties", _) => format!("Values: {prose}"),
        _ => prose,
    }
}
