//! A rewrite fits, keeps to its bound on size, is idempotent, passes its own proof, and rejects no call that the original accepts.
#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use schemacap::{Catalog, Count, Cut, Limits, Profile, RewriteOptions, rewrite};
use serde_json::{Map, Value, json};

const NAMES: [&str; 3] = ["a", "b", "not"];

fn value(input: &mut Unstructured<'_>, room: usize) -> Result<Value> {
    let length = input.int_in_range(0..=2)?;
    Ok(match input.int_in_range(0..=if room == 0 { 0 } else { 3 })? {
        0 => input.choose(&[json!(null), json!(true), json!(0), json!(1.5), json!("a"), json!("")])?.clone(),
        1 => (0..length).map(|_| value(input, room - 1)).collect::<Result<Vec<_>>>()?.into(),
        _ => map(input, length, |input| value(input, room - 1))?,
    })
}

fn map(
    input: &mut Unstructured<'_>,
    length: usize,
    make: impl Fn(&mut Unstructured<'_>) -> Result<Value>,
) -> Result<Value> {
    (0..length).map(|_| Ok((*input.choose(&NAMES)?, make(input)?))).collect()
}

/// A reference stands only below a property or an item, since any other cycle has no meaning.
fn schema(input: &mut Unstructured<'_>, room: usize, may_refer: bool) -> Result<Value> {
    let mut node = Map::new();
    for _ in 0..input.int_in_range(0..=3)? {
        let length = input.int_in_range(1..=3)?;
        let inner = |input: &mut Unstructured<'_>, may_refer| schema(input, room.saturating_sub(1), may_refer);
        let (names, made): (&[&str], Value) = match input.int_in_range(0..=if room == 0 { 6 } else { 12 })? {
            0 => (
                &["type"],
                input.choose(&[json!("object"), json!("array"), json!("string"), json!(["object", "null"])])?.clone(),
            ),
            1 => (&["required"], json!([input.choose(&NAMES)?])),
            2 => (&["const", "default"], value(input, 3)?),
            3 => (&["enum"], json!([value(input, 1)?])),
            4 => (
                &["minimum", "maxItems", "minProperties", "minContains", "maxContains", "minLength"],
                json!(length - 1),
            ),
            5 => (&["additionalProperties", "unevaluatedProperties", "unevaluatedItems", "items"], json!(length == 1)),
            6 if may_refer => {
                (&["$ref"], json!(input.choose(&["#", "#/$defs/a", "#/$defs/b", "#/$defs/a/properties/a"])?))
            }
            6 => continue,
            7 => (&["items", "contains", "additionalProperties", "unevaluatedProperties"], inner(input, true)?),
            8 => (&["not", "if", "then", "else"], inner(input, may_refer)?),
            9 | 10 => (
                &["anyOf", "oneOf", "allOf", "prefixItems"],
                (0..length).map(|_| inner(input, may_refer)).collect::<Result<_>>()?,
            ),
            _ => (&["properties", "properties", "patternProperties"], map(input, length, |input| inner(input, true))?),
        };
        node.insert((*input.choose(names)?).to_owned(), made);
    }
    Ok(node.into())
}

fn run(input: &mut Unstructured<'_>) -> Result<()> {
    let (mut limits, mut options) = (Limits::default(), RewriteOptions::default());
    match input.int_in_range(0..=3)? {
        0 => limits.profiles.extend(Profile::builtin(input.choose(&[
            "meta",
            "openai",
            "anthropic",
            "gemini",
            "moonshot",
            "xai",
            "codex",
            "vertex",
        ])?)),
        1 => limits.max_schema_bytes = Some(input.int_in_range(150..=600)?),
        _ => limits.max_depth = Some(input.int_in_range(1..=14)?),
    }
    limits.count = *input.choose(&[Count::Json, Count::Written, Count::Containers])?;
    (options.cut, options.prove) = (*input.choose(&[Cut::Portable, Cut::Portable, Cut::Keep, Cut::Any, Cut::Types])?, true);
    let dialect =
        *input.choose(&["https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema#"])?;
    let mut old = schema(input, 5, false)?;
    (old["$schema"], old["type"]) = (json!(dialect), json!("object"));
    old["$defs"] = json!({"a": schema(input, 3, false)?, "b": schema(input, 3, false)?});
    let Ok(was) = jsonschema::validator_for(&old) else { return Ok(()) };

    let once = rewrite(&Catalog::parse("old", old.to_string()).unwrap(), &limits, &options);
    // The validator does not mind a dangling reference in a keyword that its dialect ignores.
    assert!(
        once.tools[0].warning.is_none() && once.tools[0].errors.iter().all(|error| error.rule == "unresolved-ref"),
        "{old}\n{:?}",
        once.tools[0]
    );
    assert!(once.text().len() <= 3 * old.to_string().len() + 16_000, "{old}");
    assert!(!rewrite(&Catalog::parse("new", once.text()).unwrap(), &limits, &options).is_changed());
    let now = jsonschema::validator_for(&serde_json::from_str(once.text()).unwrap()).unwrap();
    while !input.is_empty() {
        let call = map(input, 2, |input| value(input, 4))?;
        assert!(!was.is_valid(&call) || now.is_valid(&call), "{call}\n{old}\n{}", once.text());
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = run(&mut Unstructured::new(bytes));
});
