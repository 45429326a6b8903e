//! What the tests share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use proptest::test_runner::{Config, RngSeed};
use schemacap::{Catalog, Checked, Count, Limits, RewriteOptions};
use serde_json::{Value, json};

pub const EXAMPLE: &str = include_str!("../../schemas/catalog.json");

pub fn limits(max_depth: usize, count: Count) -> Limits {
    let mut limits = Limits::default();
    (limits.max_depth, limits.count) = (Some(max_depth), count);
    limits
}

pub fn catalog_of(schema: &Value) -> Catalog {
    Catalog::parse("test", json!({"name": "t", "inputSchema": schema}).to_string()).unwrap()
}

pub fn checked(schema: &Value, limits: &Limits) -> Checked {
    schemacap::check(&catalog_of(schema), limits)
}

pub fn rules(schema: &Value, limits: &Limits) -> Vec<&'static str> {
    checked(schema, limits).findings.iter().map(|finding| finding.rule).collect()
}

pub fn rewritten(schema: &Value, limits: &Limits, options: &RewriteOptions) -> Value {
    let outcome = schemacap::rewrite(&catalog_of(schema), limits, options);
    // The fallback would hide the very defects that these tests look for.
    assert_eq!(outcome.tools[0].warning, None, "{schema}");
    let output = outcome.into_bytes();
    serde_json::from_slice::<Value>(&output).unwrap()["inputSchema"].take()
}

pub fn validator(schema: &Value) -> jsonschema::Validator {
    let built = jsonschema::options().should_validate_formats(false).build(schema);
    built.unwrap_or_else(|error| panic!("{error}: {schema}"))
}

pub fn accepts(schema: &Value, call: &Value) -> bool {
    validator(schema).is_valid(call)
}

/// `leaf` under `count` objects, each with the one property `a`.
pub fn nested(count: usize, leaf: Value) -> Value {
    (0..count).fold(leaf, |inner, _| json!({"type": "object", "properties": {"a": inner}}))
}

/// A value for `nested`.
pub fn wrapped(count: usize, leaf: Value) -> Value {
    (0..count).fold(leaf, |inner, _| json!({"a": inner}))
}

/// The same cases on every run. `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A scratch folder in which the binary runs, with its own cache folder.
pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_schemacap"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("XDG_CACHE_HOME", self.path(".cache")).env("LOCALAPPDATA", self.path(".cache"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).replace(self.0.path().to_str().unwrap(), ".");
        Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn snapshot(&self, name: &str) {
        let text = format!("exit {}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr);
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots");
        insta::with_settings!({snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, text);
        });
    }

    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        assert_eq!(self.code, 2, "{}", self.stderr);
        words.iter().for_each(|word| assert!(self.stderr.contains(word), "no {word:?} in {:?}", self.stderr));
    }
}

/// 1,800 lines of passing tests, with `failure` as line 1,138.
pub fn test_log(failure: &str) -> String {
    let line = |n: usize| if n == 1138 { format!("{failure}\n") } else { format!("PASS case {n} ({} ms)\n", n % 70) };
    (1..=1800).map(line).collect()
}

pub fn text_result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

pub fn reference_in(text: &str) -> &str {
    let start = text.find("offload://").unwrap_or_else(|| panic!("no reference in {text}"));
    &text[start..start + 26]
}

pub fn without_hints() -> RewriteOptions {
    let mut options = keeping();
    options.hint_bytes = 0;
    options
}

pub fn verified(old: &Value, new: &Value) -> schemacap::Verified {
    schemacap::verify(&catalog_of(old), &catalog_of(new)).remove(0)
}

pub fn profiles(names: &str) -> Limits {
    let mut limits = Limits::default();
    limits.profiles = names.split(' ').map(|name| schemacap::Profile::builtin(name).unwrap()).collect();
    limits
}

/// The cut that keeps every keyword that fits.
pub fn keeping() -> RewriteOptions {
    let mut options = RewriteOptions::default();
    options.cut = schemacap::Cut::Keep;
    options
}
