//! Each snippet of the page on the Rust library is compiled: it stands in an example, or in this file.

#[test]
fn every_snippet_is_compiled() {
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let sources = [
        include_str!("../../../examples/agent_loop.rs"),
        include_str!("../../../examples/rmcp_server.rs"),
        include_str!("rust_page.rs"),
    ];
    let blocks = include_str!("../../../docs/rust.md").split("```").filter_map(|block| block.strip_prefix("rust\n"));
    for snippet in blocks.map(unindented) {
        assert!(sources.iter().any(|source| unindented(source).contains(&snippet)), "{snippet}");
    }
}

#[test]
fn the_snippet_on_schemas_runs() -> Result<(), Box<dyn std::error::Error>> {
    use schemacap::{Catalog, Limits, Profile, RewriteOptions, check, rewrite};

    let catalog = Catalog::parse("catalog.json", std::fs::read("schemas/catalog.json")?)?;
    let limits = Limits::default().with_profile(Profile::builtin("meta").ok_or("no such profile")?);
    assert!(check(&catalog, &limits).has_errors());
    let capped = rewrite(&catalog, &limits, &RewriteOptions::default()).into_bytes();
    assert!(!check(&Catalog::parse("capped.json", capped)?, &limits).has_errors());
    Ok(())
}
