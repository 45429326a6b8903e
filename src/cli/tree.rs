//! `schemacap tree`.

use super::config::Config;
use super::input::InputFlags;
use super::{Failure, Outcome, Status, output};
use crate::advice::Trial;
use crate::advice::tree::ArgumentTree;
use crate::names::UnknownName;
use crate::report::tree::tree_text;
use crate::rule_set::RuleSet;

/// An error lists the known tools only if there are no more than this.
const MAX_LISTED_TOOLS: usize = 30;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputFlags,
    /// The tool to draw [default: each tool whose input schema has a finding]
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
}

pub fn run(arguments: &Arguments, config: &Config) -> Outcome {
    let (limits, options) = (config.settings.limits(), config.settings.rewrite_options());
    let mut inputs = arguments.input.inputs(config)?;
    let (mut names, mut drawn) = (Vec::new(), 0);
    inputs.each_within(&limits, |_, catalog| {
        let findings = crate::check(&catalog, &limits).findings;
        for tool in &catalog.tools {
            names.push(tool.name.clone());
            let own = || findings.iter().filter(|it| it.schema_span.is_some() && it.schema_span == tool.schema_span);
            if arguments.tool.as_ref().map_or_else(|| own().next().is_some(), |name| *name == tool.name) {
                let limit =
                    own().find_map(|finding| finding.depth_limit).or_else(|| RuleSet::new(&limits).depth_limit());
                let tree =
                    ArgumentTree::of(&catalog, tool, limit, limits.count, &Trial::new(&tool.name, &limits, &options));
                output::data(format!("{}{}", if drawn > 0 { "\n" } else { "" }, tree_text(&tool.name, &tree)))?;
                drawn += 1;
            }
        }
        Ok(())
    });
    match &arguments.tool {
        _ if drawn > 0 || inputs.status == Status::Failed => {}
        Some(name) if (1..=MAX_LISTED_TOOLS).contains(&names.len()) => {
            return Err(UnknownName::new("tool", name, &names.iter().map(String::as_str).collect::<Vec<_>>()).into());
        }
        Some(name) => return Err(Failure(format!("unknown tool `{name}`; `schemacap stats` lists the tools"))),
        None => output::say("note", "no input schema has a finding; name a tool with --tool"),
    }
    Ok(inputs.status)
}
