//! Catalogs in the forms in which people have them.

use schemacap::{Catalog, Count, Limits, RewriteOptions, check, rewrite};
use serde_json::json;

use crate::support::{EXAMPLE, Sandbox, limits, nested};

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

fn capped(bytes: &[u8], limits: &Limits) -> Vec<u8> {
    rewrite(&Catalog::parse("test", bytes).unwrap(), limits, &RewriteOptions::default()).into_bytes()
}

#[test]
fn every_form_is_read_and_answered_in_kind() {
    let forms = [
        r#"{"tools":[{"name":"t","inputSchema":@}]}"#,
        r#"{"jsonrpc":"2.0","id":1,"result":{"tools":[{"inputSchema":@,"name":"t"}]}}"#,
        r#"[{"name":"t","input_schema":@}]"#,
        r#"{"name":"t","inputSchema":@}"#,
        "@",
        r#"{"tools":[{"type":"web_search"},{"type":"function","function":{"name":"t","parameters":@}}]}"#,
        r#"{"tools":[{"type":"function","name":"t","parameters":@}]}"#,
        r#"{"tools":[{"function_declarations":[{"name":"none"},{"name":"t","parameters":@}]}]}"#,
        r#"{"Tools":{"Name":"t","InputSchema":@}}"#,
        "{\"result\":{\"capabilities\":{\"tools\":{}}}}\n{\"result\":{\"tools\":[]}}\r\n\n{\"result\":{\"tools\":[{\"name\":\"t\",\"inputSchema\":@}]}}\n",
        ": hello\nevent: endpoint\ndata: /x?y\n\nid: 4\ndata: {\"result\":\ndata: {\"tools\":[{\"name\":\"t\",\"inputSchema\":@}]}}\n\ndata: [DONE]\n",
        "// Saved by hand.\n{\"tools\":[{\"name\":\"t\",\"inputSchema\":@,},]}",
    ];
    let schema = nested(3, json!({"type": "string", "title": "größe 🙂"})).to_string();
    let limits = limits(4, Count::Json);
    let new_schema = String::from_utf8(capped(schema.as_bytes(), &limits)).unwrap();
    assert_ne!(new_schema, schema);
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| utf16(&format!("\u{FEFF}{text}"), u16::to_le_bytes),
        |text| utf16(&format!("\u{FEFF}{text}"), u16::to_be_bytes),
    ];
    for (form, encode) in forms.iter().flat_map(|form| encodings.map(|encode| (form, encode))) {
        let bytes = encode(&form.replace('@', &schema));
        let checked = check(&Catalog::parse("test", bytes.clone()).unwrap(), &limits);
        assert_eq!(checked.tools.iter().map(|tool| tool.depth).collect::<Vec<_>>(), [Some(6)], "{form}");
        assert_eq!(capped(&bytes, &limits), encode(&form.replace('@', &new_schema)), "{form}");
        assert_eq!(capped(&bytes, &Limits::default()), bytes, "{form}");
    }
}

#[test]
fn utf16_without_a_mark_is_refused_even_in_a_folder() {
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        let sandbox = Sandbox::new();
        sandbox.write("tools/other.json", utf16("{}", bytes_of)).write("tools/a.json", EXAMPLE);
        assert_eq!(sandbox.run("check tools --format json").json()["skipped"], 1);
        sandbox.write("tools/a.json", utf16(EXAMPLE, bytes_of));
        for command in ["check tools/a.json", "check tools", "rewrite --in-place tools", "cap tools/a.json"] {
            sandbox.run(command).assert_refused(&["a.json", "UTF-16 without a byte order mark"]);
        }
    }
}

#[test]
fn malformed_text_is_refused_with_its_cause() {
    for (bytes, cause) in [
        (&b"{\n\"gr\xF6\xDFe\":1}"[..], "(line 2)"),
        (b"\xEF\xBB\xBF{\n\n\"\xF6\":1}", "(line 3)"),
        (b"\xFF\xFE{\0}", "broken UTF-16"),
        (b"\xFE\xFF\0{\xD8\0\0}", "broken UTF-16"),
    ] {
        let error = Catalog::parse("test", bytes).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
}

#[test]
fn only_a_mark_makes_a_log_utf16() {
    let sandbox = Sandbox::new();
    let log: String = (0..900).map(|n| format!("line {n} größe\n")).collect();
    sandbox.write("zeros.log", format!("a\0b\0\n{log}"));
    sandbox.write("marked.log", utf16(&format!("\u{FEFF}{log}"), u16::to_le_bytes));
    for name in ["zeros.log", "marked.log"] {
        let capped = sandbox.run(&format!("cap --text --max-result-bytes 2000 {name}")).stdout;
        assert!(capped.len() <= 2000 && capped.contains("line 899 größe"), "{capped}");
    }
}

#[test]
fn the_deepest_schemas_are_rewritten_in_a_large_catalog() {
    let tall = r#"{"type":"object","properties":{"a":"#.repeat(495) + "{}" + &"}}".repeat(495);
    let tool = |n| format!(r#"{{"name":"t{n}","title":"{}","inputSchema":{tall}}}"#, "x".repeat(150_000));
    let output = capped((0..3).map(tool).collect::<String>().as_bytes(), &Limits::default());
    let checked = check(&Catalog::parse("test", output).unwrap(), &Limits::default());
    assert_eq!((checked.tools.len(), checked.has_errors()), (3, false));
}

#[test]
fn indentation_and_line_ends_are_kept() {
    let respell = |text: &str| text.replace("  ", "\t").replace('\n', "\r\n");
    let plain = String::from_utf8(capped(EXAMPLE.as_bytes(), &Limits::default())).unwrap();
    let value: serde_json::Value = serde_json::from_str(&plain).unwrap();
    assert_eq!(plain, format!("{value:#}\n"));
    assert_eq!(capped(respell(EXAMPLE).as_bytes(), &Limits::default()), respell(&plain).as_bytes());
}

#[test]
fn kept_numbers_and_strings_keep_their_spelling() {
    let kept = r#""maximum":1.50E+2,"minimum":-123456789012345678901234567890,"title":"\u00e9\/\ud800""#;
    let text = format!(r#"{{"type":"object",{kept},"not":{{"not":{{"const":[]}}}}}}"#);
    assert_eq!(capped(text.as_bytes(), &limits(1, Count::Json)), format!(r#"{{"type":"object",{kept}}}"#).as_bytes());
}

#[test]
fn the_deepest_allowed_input_is_rewritten() {
    let tall = |count: usize| r#"{"type":"object","properties":{"a":"#.repeat(count) + "{}" + &"}}".repeat(count);
    for count in [Count::Json, Count::Written, Count::Containers] {
        let limits = limits(10, count);
        let output = Catalog::parse("test", capped(tall(499).as_bytes(), &limits)).unwrap();
        assert!(check(&output, &limits).findings.is_empty());
    }
    assert!(Catalog::parse("test", tall(500)).unwrap_err().cause.contains("1,000 levels"));
}

#[test]
fn gemini_spellings_are_valid_in_a_gemini_request() {
    let text = r#"{"tools":[{"functionDeclarations":[{"name":"t","parameters":
        {"type":"OBJECT","properties":{"a":{"type":"STRING","maxLength":"5"}}}}]}]}"#;
    assert!(check(&Catalog::parse("test", text).unwrap(), &Limits::default()).findings.is_empty());
}

#[test]
fn other_json_is_unrelated_and_a_damaged_catalog_is_not() {
    let others = [
        r#"{"name":"app","type":"module"}"#,
        r#"{"tools":["lint"]}"#,
        r#"{"tools":[{"name":"lint"}]}"#,
        r#"{"name":"stack","parameters":{"region":{"type":"string"}}}"#,
        r#"{"$schema":"https://example.com/config.json"}"#,
        "{broken",
    ];
    for text in others {
        assert!(Catalog::parse("test", text).unwrap_err().unrelated, "{text}");
    }
    assert!(!Catalog::parse("test", &EXAMPLE[..400]).unwrap_err().unrelated);
}
