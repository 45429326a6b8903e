//! Findings as a SARIF 2.1.0 log.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::one_line;
use crate::{Checked, Finding, Rule};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// A colon is among these, since in a relative path it would read as a scheme.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The log of one run. `complete` says whether every input could be read.
pub fn check_sarif(checked: &Checked, complete: bool) -> String {
    let rules: Vec<Value> = Rule::all().iter().map(|rule| descriptor(rule)).collect();
    let mut seen = HashMap::new();
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "schemacap", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": complete}],
            "columnKind": "unicodeCodePoints",
            "results": checked.findings.iter().map(|finding| result(finding, &mut seen)).collect::<Vec<_>>(),
        }],
    });
    format!("{log:#}\n")
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": message(rule.summary),
        "fullDescription": message(rule.summary),
        "help": message(&format!("Run `schemacap explain {}` for the reason and an example.", rule.id)),
    })
}

/// It holds no line, so an alert outlives edits around it. `seen` tells apart findings that are otherwise alike.
fn fingerprint(finding: &Finding, seen: &mut HashMap<String, usize>) -> String {
    let identity = json!([uri(&finding.source), finding.tool, finding.rule, finding.field.name(), finding.pointer]);
    let hash: String = Sha256::digest(identity.to_string()).iter().take(16).map(|byte| format!("{byte:02x}")).collect();
    let count = seen.entry(hash.clone()).or_default();
    *count += 1;
    format!("{hash}:{count}")
}

fn result(finding: &Finding, seen: &mut HashMap<String, usize>) -> Value {
    let start = (finding.line.max(1), finding.column.max(1));
    let end = finding.end.max(start);
    let mut result = json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": message(&one_line(finding)),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri(&finding.source)},
            "region": {"startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1},
        }}],
        "partialFingerprints": {"schemacap/v1": fingerprint(finding, seen)},
        "properties": {"tool": finding.tool, "pointer": finding.pointer, "path": finding.path, "profiles": finding.profiles},
    });
    if let Some(index) = Rule::all().iter().position(|rule| rule.id == finding.rule) {
        result["ruleIndex"] = index.into();
    }
    result
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

fn uri(source: &str) -> String {
    let path = if cfg!(windows) { source.replace('\\', "/") } else { source.to_owned() };
    let encoded = utf8_percent_encode(path.trim_start_matches("./"), ENCODED).to_string();
    match Path::new(source).is_absolute() {
        false => encoded,
        true if encoded.starts_with('/') => format!("file://{encoded}"),
        // A Windows drive keeps its colon.
        true => format!("file:///{}", encoded.replacen("%3A", ":", 1)),
    }
}
