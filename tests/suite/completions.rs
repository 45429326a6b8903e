//! `schemacap completions`.

use crate::support::Sandbox;

#[test]
fn each_shell_gets_the_commands_and_flags_whatever_the_settings_hold() {
    let sandbox = Sandbox::new();
    sandbox.write("schemacap.toml", "not = [toml");
    for (shell, opening) in [
        ("bash", "_schemacap() {"),
        ("zsh", "#compdef schemacap"),
        ("fish", "complete -c schemacap"),
        ("elvish", "arg-completer[schemacap]"),
        ("PowerShell", "Register-ArgumentCompleter"),
    ] {
        let run = sandbox.run(&format!("completions {shell}"));
        assert_eq!((run.code, run.stderr.as_str()), (0, ""), "{shell}");
        for word in [opening, "rewrite", "max-depth", "max-result-bytes"] {
            assert!(run.stdout.contains(word), "{shell} lacks {word}");
        }
    }
}

#[test]
fn an_unknown_shell_is_refused_with_the_known_ones() {
    Sandbox::new().run("completions csh").assert_refused(&["csh", "bash", "zsh"]);
}
