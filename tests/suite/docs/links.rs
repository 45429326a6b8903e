//! Every relative link in the manual leads to a file, and to a heading if it names one.

use std::path::Path;

use regex::Regex;

use super::{files_in, in_project};

/// The text of a page without its blocks of code.
fn prose(page: &Path) -> String {
    std::fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The anchors of a page's headings, as GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn no_link_is_broken() {
    let (link, code) = (Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap(), Regex::new("`[^`\n]*`").unwrap());
    let mut broken = Vec::new();
    for page in files_in("docs").into_iter().chain(["README.md", "CHANGELOG.md"].map(in_project)) {
        for found in link.captures_iter(&code.replace_all(&prose(&page), "")) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_anchor =
                || found.get(2).is_none_or(|anchor| anchors(&target).iter().any(|own| own == anchor.as_str()));
            if !target.exists() || !has_anchor() {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
