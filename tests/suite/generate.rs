//! Random schemas and values over so few names that the values often match.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Map, Value, json};

fn name() -> impl Strategy<Value = String> {
    select(&["a", "b", "not"][..]).prop_map(str::to_owned)
}

fn map_of(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::vec((name(), values), 0..3).prop_map(|members| Value::Object(members.into_iter().collect()))
}

pub fn value() -> impl Strategy<Value = Value> {
    let scalar = select(vec![json!(null), json!(true), json!(0), json!(2), json!(1.5), json!("a"), json!("b.")]);
    scalar.prop_recursive(4, 12, 2, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            map_of(inner.clone()),
            map_of(inner)
        ]
    })
}

fn keyword(names: &'static [&'static str], value: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    (select(names), value).prop_map(|(name, value)| json!({name: value}))
}

fn merged(parts: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let members = |part: Value| part.as_object().cloned().unwrap_or_default();
    prop::collection::vec(parts, 1..4)
        .prop_map(move |parts| parts.into_iter().flat_map(members).collect::<Map<_, _>>().into())
}

fn assertion() -> impl Strategy<Value = Value> {
    let plain = json!([
        {"type": "object"}, {"type": "object"}, {"type": "array"}, {"type": "string"}, {"type": "integer"},
        {"type": "null"}, {"type": ["object", "null"]}, {"type": ["array", "number"]}, {"required": ["a"]},
        {"required": ["b", "not"]}, {"minimum": 1}, {"exclusiveMaximum": 2}, {"minItems": 1}, {"maxProperties": 1},
        {"minContains": 0}, {"maxContains": 1}, {"pattern": "^(?!b)"}, {"enum": ["a", "b."]}, {"enum": [0, 2]},
        {"additionalProperties": false}, {"unevaluatedProperties": false}, {"unevaluatedItems": false},
        {"dependentRequired": {"a": ["b"]}}, {"dependencies": {"b": ["a"]}}, {"description": "Words."},
    ]);
    prop_oneof![
        8 => select(plain.as_array().unwrap().clone()),
        1 => keyword(&["const", "default"], value()),
        2 => (0..1000).prop_map(|choice| json!({"$ref": choice})),
    ]
}

fn subschema() -> impl Strategy<Value = Value> {
    const ONE: &[&str] = &[
        "items",
        "items",
        "additionalProperties",
        "contains",
        "not",
        "if",
        "then",
        "else",
        "propertyNames",
        "additionalItems",
        "unevaluatedProperties",
        "unevaluatedItems",
    ];
    let leaf = prop_oneof![12 => merged(assertion()), 1 => any::<bool>().prop_map(Value::from)];
    leaf.prop_recursive(5, 40, 3, |inner| {
        let list = |items: BoxedStrategy<Value>| prop::collection::vec(items, 1..4).prop_map(Value::from);
        let object = (map_of(inner.clone()), any::<bool>())
            .prop_map(|(map, open)| json!({"type": "object", "properties": map, "additionalProperties": open}));
        merged(prop_oneof![
            3 => assertion(),
            3 => keyword(ONE, inner.clone()),
            3 => keyword(&["allOf", "anyOf", "anyOf", "oneOf", "prefixItems"], list(inner.clone())),
            1 => keyword(&["anyOf", "oneOf"], list(object.boxed())),
            2 => keyword(&["properties"], map_of(inner.clone())),
            1 => keyword(&["patternProperties", "dependentSchemas", "dependencies", "$defs"], map_of(inner)),
        ])
    })
}

/// A valid schema of draft 4, 7, 2019-09 or 2020-12, with references to anywhere in it, by pointer, anchor or `$id`.
pub fn schema() -> impl Strategy<Value = Value> {
    let dialects = select(vec![
        "http://json-schema.org/draft-04/schema#",
        "http://json-schema.org/draft-07/schema#",
        "https://json-schema.org/draft/2019-09/schema",
        "https://json-schema.org/draft/2020-12/schema",
    ]);
    (dialects, merged(subschema()), map_of(subschema()), 0..3_usize).prop_map(
        |(dialect, mut root, definitions, naming)| {
            root["$schema"] = dialect.into();
            root["$defs"] = definitions;
            if !dialect.contains("2020") {
                root = serde_json::from_str(&root.to_string().replace("prefixItems", "items")).unwrap();
            }
            if dialect.contains("04") {
                into_draft_4(&mut root, "");
            }
            aim_references(&mut root);
            if naming > 0 {
                name_targets(&mut root, dialect, naming == 2);
            }
            root
        },
    )
}

/// Draft 4 has no boolean schemas, and its exclusive bounds are flags. It ignores the keywords that it lacks.
fn into_draft_4(root: &mut Value, at: &str) {
    let as_object = |value: &mut Value| match value {
        Value::Bool(true) => *value = json!({}),
        Value::Bool(false) => *value = json!({"not": {}}),
        _ => {}
    };
    let node = root.pointer_mut(at).unwrap().as_object_mut().unwrap();
    if let Some(bound) = node.shift_remove("exclusiveMaximum") {
        node.extend([("maximum".into(), bound), ("exclusiveMaximum".into(), true.into())]);
    }
    for (keyword, value) in node.iter_mut() {
        match (keyword.as_str(), value) {
            ("allOf" | "anyOf" | "oneOf" | "items", Value::Array(items)) => items.iter_mut().for_each(as_object),
            ("properties" | "patternProperties" | "dependencies", Value::Object(map)) => {
                map.values_mut().for_each(as_object);
            }
            ("items" | "not", value) => as_object(value),
            _ => {}
        }
    }
    subschemas(root, at, false).iter().for_each(|inner| into_draft_4(root, inner));
}

/// Gives targets an anchor or an `$id` of their own, and refers to them by it.
fn name_targets(root: &mut Value, dialect: &str, by_id: bool) {
    const BASE: &str = "https://example.com/root";
    let (is_old, id) = (dialect.contains("draft-0"), if dialect.contains("04") { "id" } else { "$id" });
    // Up to draft 7 a reference hides an identifier beside it, and keywords of later drafts hold no schemas.
    let can_be_named = |root: &Value, at: &str| {
        let is_everywhere = |token: &str| {
            ["properties", "items", "allOf", "anyOf", "oneOf", "not", "a", "b", "0", "1", "2"].contains(&token)
        };
        let mut holders = at.match_indices('/').map(|(end, _)| &at[..end]).chain([at]);
        !at.is_empty()
            && (!is_old || holders.all(|holder| root.pointer(holder).unwrap().get("$ref").is_none()))
            && at.split('/').skip(1).all(|token| is_everywhere(token) || (!is_old && token == "$defs"))
    };
    if is_old && root.get("$ref").is_some() {
        return;
    }
    root[id] = BASE.into();
    let all = all_subschemas(root);
    for at in &all {
        let Some(target) = root.pointer(at).unwrap()["$ref"].as_str().map(|text| text[1..].to_owned()) else {
            continue;
        };
        let name = format!("n{}", all.iter().position(|other| *other == target).unwrap());
        let reference = if !can_be_named(root, &target) {
            format!("{BASE}#{target}")
        } else if by_id {
            root.pointer_mut(&target).unwrap()[id] = name.clone().into();
            name
        } else {
            let (keyword, anchor) = if is_old { (id, format!("#{name}")) } else { ("$anchor", name.clone()) };
            root.pointer_mut(&target).unwrap()[keyword] = anchor.into();
            format!("#{name}")
        };
        root.pointer_mut(at).unwrap()["$ref"] = reference.into();
    }
}

fn all_subschemas(root: &Value) -> Vec<String> {
    let mut all = vec![String::new()];
    let mut next = 0;
    while next < all.len() {
        all.extend(subschemas(root, &all[next], false));
        next += 1;
    }
    all
}

const IN_PLACE: &[&str] = &["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];

fn subschemas(root: &Value, at: &str, in_place_only: bool) -> Vec<String> {
    let mut found = Vec::new();
    for (keyword, value) in root.pointer(at).unwrap().as_object().into_iter().flatten() {
        let is_map =
            ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs"].contains(&&**keyword);
        let entries: Vec<String> = match value {
            _ if ["const", "default", "dependentRequired"].contains(&&**keyword) => continue,
            _ if in_place_only && !IN_PLACE.contains(&&**keyword) => continue,
            Value::Array(items) => (0..items.len()).map(|index| format!("/{index}")).collect(),
            Value::Object(members) if is_map => members.keys().map(|name| format!("/{name}")).collect(),
            _ => vec![String::new()],
        };
        let pointers = entries.iter().map(|entry| format!("{at}/{keyword}{entry}"));
        found.extend(pointers.filter(|pointer| root.pointer(pointer).unwrap().is_object()));
    }
    found
}

/// Turns each number under `$ref` into a pointer, unless that would loop without consuming a value.
fn aim_references(root: &mut Value) {
    fn reaches(root: &Value, from: &str, goal: &str) -> bool {
        let target = root.pointer(from).unwrap()["$ref"].as_str().map(|reference| reference[1..].to_owned());
        from == goal || subschemas(root, from, true).into_iter().chain(target).any(|next| reaches(root, &next, goal))
    }
    let all = all_subschemas(root);
    for at in &all {
        let Some(choice) = root.pointer(at).unwrap()["$ref"].as_u64() else { continue };
        let target = &all[choice as usize % all.len()];
        let loops = reaches(root, target, at);
        let node = root.pointer_mut(at).unwrap().as_object_mut().unwrap();
        if loops {
            node.shift_remove("$ref")
        } else {
            node.insert("$ref".into(), format!("#{target}").into())
        };
    }
}
