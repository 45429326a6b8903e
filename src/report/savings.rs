//! The report of `savings`, as a table with bars or as JSON.

use std::fmt::Write;
use std::time::{Duration, SystemTime};

use super::plain::{grouped, table};
use super::{brief, counted};
use crate::proxy::savings::{Savings, ServerSavings};

const BAR_CELLS: u64 = 24;
/// The cells of a bar that stand for previews, retrievals, and what was saved.
const CELLS: [&str; 3] = ["█", "▒", "·"];

pub(crate) fn savings_json(savings: &Savings) -> String {
    format!("{:#}\n", serde_json::json!({"version": 1, "servers": savings.servers}))
}

/// A row for each server, with a bar if `has_bars`, and a hint for each tool that cutting does not help.
pub(crate) fn savings_text(savings: &Savings, has_bars: bool) -> String {
    let Some(since) = savings.since else {
        return "The proxy has not rewritten a tool or cut a result yet.\n".to_owned();
    };
    let heads = ["server", "tools fixed", "results cut", "original", "previews", "fetched", "saved", ""];
    let mut rows = vec![heads.map(str::to_owned).to_vec()];
    rows.extend(savings.servers.iter().map(|server| row(server, has_bars)));
    // A time beyond the year 9999 cannot be written.
    let day =
        humantime::format_rfc3339(SystemTime::UNIX_EPOCH + Duration::from_secs(since.min(253_402_300_799))).to_string();
    let mut out = format!("Since {day:.10}:\n{}", table(&rows, &[0, 7]));
    if has_bars && savings.servers.iter().any(|server| server.results_cut > 0) {
        let [previews, fetched, saved] = CELLS;
        let _ = writeln!(out, "{previews} previews  {fetched} fetched again  {saved} saved");
    }
    for (server, tool) in
        savings.servers.iter().flat_map(|server| server.fetched_again.iter().map(move |tool| (server, tool)))
    {
        let (name, key) = (brief(&tool.tool, 130), serde_json::Value::from(tool.tool.as_str()).to_string());
        let _ = write!(
            out,
            "\nhelp: the model read on in {} of the {} of `{name}` ({}), so cutting them saves little.\n\
             To let them pass, put this in a file, and start that proxy with --config FILE:\n    [tools.{}]\n    results = \"pass\"\n",
            tool.results_fetched,
            counted(tool.results_cut as usize, "cut result"),
            name_of(server),
            super::printable(&key),
        );
    }
    out
}

fn name_of(server: &ServerSavings) -> String {
    if server.name.is_empty() { "(no --name)".to_owned() } else { brief(&server.name, 40) }
}

fn row(server: &ServerSavings, has_bars: bool) -> Vec<String> {
    let counts = [name_of(server), grouped(server.tools_rewritten), grouped(server.results_cut as usize)];
    let sizes = [server.bytes_before, server.bytes_after, server.bytes_retrieved].map(size);
    let has_cuts = server.bytes_before > 0;
    let share = if has_cuts {
        format!("{}%", server.bytes_saved() * 100 / i128::from(server.bytes_before))
    } else {
        "-".into()
    };
    counts.into_iter().chain(sizes).chain([share]).chain((has_bars && has_cuts).then(|| bar(server))).collect()
}

fn bar(server: &ServerSavings) -> String {
    let cells = |bytes: u64| bytes.saturating_mul(BAR_CELLS).div_ceil(server.bytes_before).min(BAR_CELLS);
    let previews = cells(server.bytes_after);
    let fetched = cells(server.bytes_retrieved).min(BAR_CELLS - previews);
    CELLS
        .iter()
        .zip([previews, fetched, BAR_CELLS - previews - fetched])
        .map(|(cell, count)| cell.repeat(count as usize))
        .collect()
}

fn size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} KB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
