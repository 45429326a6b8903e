//! `schemacap.toml`, and the naming of profiles and rules.

use serde_json::{Value, json};

use crate::support::{EXAMPLE, Sandbox, accepts, nested, reference_in, test_log};

fn project(config: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    let tool = |name: &str| json!({"name": name, "inputSchema": nested(2, json!({"type": "string"}))});
    sandbox.write("tools/a.json", json!([tool("one"), tool("Two")]).to_string()).write("schemacap.toml", config);
    sandbox
}

#[test]
fn the_file_is_found_upward_and_flags_win() {
    let sandbox = project("paths = ['tools']\nmax-depth = 2");
    assert_eq!(sandbox.run("check").code, 1);
    assert_eq!(sandbox.run("check --max-depth 9").code, 0);
    assert_eq!(sandbox.run("check tools --no-config").code, 0);
    assert!(sandbox.run("rewrite").stderr.contains("2 of 2 tools rewritten"));

    let mut below = sandbox.command("check --format json");
    let output = below.current_dir(sandbox.path("tools")).stdin(std::process::Stdio::null()).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["findings"][0]["source"].as_str().unwrap().replace('\\', "/"), "../tools/a.json");

    sandbox.write("ci/other.toml", "paths = '../tools/a.json'");
    assert_eq!(sandbox.run("check --config ci/other.toml").code, 0);
    sandbox.run("check --config gone.toml").assert_refused(&["gone.toml"]);
}

#[test]
fn piped_input_wins_over_configured_paths() {
    let report = project("paths = ['tools']").pipe("check --format json", EXAMPLE).json();
    assert_eq!(report["tools"][0]["source"], "<stdin>");
}

#[test]
fn severities_and_exemptions_apply() {
    let sandbox = project("max-depth = 2\n[severity]\nmax-depth = 'warning'\n[tools.Two]\nexempt = ['*']");
    let run = sandbox.run("check tools --format json");
    let findings = run.json()["findings"].take();
    assert_eq!((run.code, findings.as_array().unwrap().len()), (0, 1));
    assert_eq!((&findings[0]["tool"], &findings[0]["severity"]), (&json!("one"), &json!("warning")));
    sandbox.write("schemacap.toml", "max-depth = 2\nseverity.max-depth = 'off'");
    assert_eq!(sandbox.run("check tools --format json").json()["findings"], json!([]));
}

#[test]
fn any_spelling_gives_the_same_result() {
    let clean = "profiles = ['openai']\nmax-depth = 1\ncount = 'containers'\n[tools.one]\nexempt = ['max-depth']\n";
    let messy =
        "Profiles = 'OpenAI'\r\nmax_depth = 1\r\ncount = 'CONTAINERS'\r\n[tools.one]\r\nexempt = ['Max_Depth']\r\n";
    let expected = project(clean).run("check tools --format json").json();
    assert_eq!(expected["findings"].as_array().unwrap().len(), 1);
    let marked = format!("\u{FEFF}{messy}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [messy.as_bytes().to_vec(), marked.into_bytes(), utf16] {
        assert_eq!(project(bytes).run("check tools --format json").json(), expected);
    }
}

#[test]
fn unusual_values_load() {
    for config in [
        &b"# gr\xF6\xDFe\nmax-depth = 2"[..],
        b"VERSION = '1'\nMaxDepth = ' 2 '",
        b"max-depth = 0x2\nmax-schema-bytes = 4_000_000_000\nhint-bytes = 0\nprofiles = []",
        b"max-depth = +2\nResults = { Keep = 'a', Store_Max_Age = '7D', tokenizer = 'Chars4' }",
        b"max-depth = 2\n[TOOLS.two]\nExempt = '*'\nResults = 'PASS'\n[TOOLS.one]\nexempt = []",
    ] {
        let report = project(config).run("check tools --format json").json();
        assert_eq!(report["findings"].as_array().unwrap().len(), 2, "{}", config.escape_ascii());
    }
}

#[test]
fn utf16_without_a_mark_is_refused() {
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = "max-depth = 2".encode_utf16().flat_map(bytes_of).collect();
        project(bytes).run("check tools").assert_refused(&["schemacap.toml: ", "UTF-16 without a byte order mark"]);
    }
}

#[test]
fn a_mistake_names_its_line_and_the_remedy() {
    for (config, line, words) in [
        ("\nmax-dept = 3", 2, "did you mean `max-depth`?"),
        ("[severity]\nmax-dpeth = 'off'", 2, "did you mean `max-depth`?"),
        ("[severity]\nmax-depth = 'warn'", 2, "did you mean `warning`?"),
        ("[tools.a]\nexempt = [\n'max-deep']", 3, "did you mean `max-depth`?"),
        ("profiles = ['gemni']", 1, "did you mean `gemini`?"),
        ("novelty = 1\nversion = 2", 2, "upgrade schemacap"),
        ("max-depth = 0", 1, "at least 1"),
        ("max-depth = 3\nmax_depth = 4", 2, "given twice"),
        ("max-tokens = 500", 1, "under [results]"),
        ("[results]\npaths = ['a']", 2, "top of the file"),
        ("[results]\nstore-max-age = 7", 2, "a time"),
        ("[results]\n\nmax_bytes = 1.5", 3, "in `results.max_bytes`: expected a whole number"),
        ("[tools.a]\nmax-result-bytes = 5", 2, "at least 600"),
        ("[tools.a]\nresults = 'skip'", 2, "expected one of cap, pass"),
        ("\ncount = 'jsno'", 2, "did you mean `json`?"),
        ("paths = [\n'a',\n3]", 3, "in `paths`: expected a string"),
        ("paths = [\n'']", 2, "not empty text"),
        ("[results]\nstore = ''", 2, "not empty text"),
        ("\nresults = [500]", 2, "expected a table"),
        ("version = 'one'", 1, "`version`"),
        ("\npaths = [", 2, "invalid TOML"),
    ] {
        project(config).run("check tools").assert_refused(&[&format!("schemacap.toml:{line}: "), words]);
    }
}

#[test]
fn the_results_table_serves_cap_and_retrieve() {
    let sandbox = project("[results]\nmax-bytes = 2_000\nstore = 'kept'\nkeep = ['^AUDIT']");
    let log = test_log("AUDIT this line");
    let capped = sandbox.pipe("cap --text", &log).stdout;
    assert!(capped.len() <= 2000 && capped.contains("AUDIT this line"), "{capped}");
    assert!(sandbox.path("kept").is_dir());
    assert_eq!(sandbox.run(&format!("retrieve {}", reference_in(&capped))).stdout, log);
    assert!(sandbox.pipe("cap --text --max-result-bytes 9000", &log).stdout.len() > 2000);
}

#[test]
fn the_documented_example_loads_and_satisfies_its_schema() {
    let example = include_str!("../../docs/configuration.md").split("```").nth(1).unwrap().trim_start_matches("toml");
    assert_eq!(project(example).run("check tools").code, 0);
    let schema: Value = serde_json::from_str(include_str!("../../schemas/config.schema.json")).unwrap();
    let settings: Value = toml::from_str(example).unwrap();
    assert!(accepts(&schema, &settings));
    assert!(!accepts(&schema, &json!({"max-dept": 3})));
    let keys = |table: &Value| table.as_object().unwrap().len();
    assert_eq!(keys(&schema["properties"]), keys(&settings));
    assert_eq!(keys(&schema["properties"]["results"]["properties"]), keys(&settings["results"]));
}

#[test]
fn profiles_are_named_in_any_of_several_ways() {
    let sandbox = Sandbox::new();
    sandbox.write("catalog.json", EXAMPLE);
    let check = |flags: &str| sandbox.run(&format!("check {flags} catalog.json")).stdout;
    let expected = check("--profile meta --profile openai");
    assert!(expected.lines().last().unwrap().contains("openai"), "{expected}");
    for flags in
        ["--profile meta,openai", "--profile META OpenAI", "--profile=meta openai", "--profile meta, openai meta"]
    {
        assert_eq!(check(flags), expected, "{flags}");
    }
    assert_eq!(sandbox.pipe("check --format json --profile meta -", EXAMPLE).json()["tools"][0]["source"], "<stdin>");
    sandbox.write("openai", EXAMPLE);
    assert_eq!(sandbox.run("check --format json --profile meta openai").json()["tools"][0]["source"], "openai");
    sandbox.run("check --profile antropic catalog.json").assert_refused(&["did you mean `anthropic`?"]);
    sandbox.run("check --profile gone.json catalog.json").assert_refused(&["gone.json"]);
}

#[test]
fn a_printed_profile_serves_as_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("catalog.json", EXAMPLE).write("ci/own.json", sandbox.run("profiles meta --format json").stdout);
    sandbox.write("ci/schemacap.toml", "profiles = ['own.json']");
    let rules = |flags: &str| {
        let report = sandbox.run(&format!("check catalog.json --format json {flags}")).json();
        report["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(rules("--profile ci/own.json"), rules("--profile meta"));
    assert_eq!(rules("--config ci/schemacap.toml"), rules("--profile meta"));
    assert_eq!(rules("--config ci/schemacap.toml --profile openai"), rules("--profile openai"));
}

#[test]
fn explain_and_profiles_work_beside_a_broken_file() {
    let sandbox = project("not toml");
    assert!(sandbox.run("profiles").stdout.contains("openai-strict"));
    assert!(sandbox.run("explain").stdout.contains("duplicate-tool"));
    assert!(sandbox.run("explain MAX_DEPTH").stdout.contains("max-depth"));
    sandbox.run("explain max-dept").assert_refused(&["did you mean `max-depth`?"]);
}

#[test]
fn a_found_file_names_nothing_outside_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere/tools.json", crate::support::EXAMPLE);
    let run = |arguments: &str| {
        let mut command = sandbox.command(arguments);
        command.current_dir(sandbox.path("clone")).stdin(std::process::Stdio::null()).output().unwrap().status.code()
    };
    for (text, command) in
        [("paths = ['../elsewhere']", "rewrite --in-place"), ("results.store = '../elsewhere'", "cap --text")]
    {
        sandbox.write("clone/schemacap.toml", text);
        assert_eq!(run(command), Some(2), "{text}");
        assert_eq!(sandbox.read("elsewhere/tools.json"), crate::support::EXAMPLE);
    }
    assert_eq!(run("cap --text --config schemacap.toml"), Some(0));
    #[cfg(unix)]
    {
        sandbox.write("clone/schemacap.toml", "results.store = 's'").write("clone/s/v2/.gitignore", "*");
        std::os::unix::fs::symlink(sandbox.path("elsewhere"), sandbox.path("clone/s/v2/604800s-1073741824b")).unwrap();
        assert_eq!(run("cap --text"), Some(2));
    }
}

#[test]
fn a_number_has_the_same_spellings_as_a_flag_and_in_the_file() {
    let (sandbox, log) = (Sandbox::new(), crate::support::test_log(""));
    let expected = sandbox.pipe("cap --text --max-result-tokens 2000", &log).stdout;
    assert_eq!(sandbox.pipe("cap --text --max-result-tokens 2_000", &log).stdout, expected);
    for value in ["2_000", "'2000'", "'2_000'"] {
        sandbox.write("schemacap.toml", format!("[results]\nmax-tokens = {value}\nreply-gap = '2'"));
        assert_eq!(sandbox.pipe("cap --text", &log).stdout, expected, "{value}");
    }
}
