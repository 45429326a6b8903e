//! A preview says nothing false: each line is in the original at the number given and under its own header, and each
//! count is true.

use proptest::prelude::*;
use proptest::sample::select;

use super::logs::focused;
use crate::support::seeded;

fn phrase() -> impl Strategy<Value = String> {
    let word = select(vec!["rye", "oat", "error", "failed", "crust", "needle", "--", "++", "dough", "é"]);
    prop::collection::vec(word, 2..7).prop_map(|words| words.join(" "))
}

fn phrases(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(phrase(), count)
}

/// The entries after the page, once the page is found to be the start of `text`.
fn entries(text: &str, preview: &str) -> Vec<(usize, String)> {
    let (page, rest) = preview.split_once('\n').unwrap().1.split_once("[... ").unwrap();
    assert!(text.starts_with(page) && !page.is_empty(), "{preview}");
    assert!(rest.starts_with(&format!("lines {}-{} ", page.lines().count() + 1, text.lines().count())), "{preview}");
    let entry =
        |line: &str| line.split_once(": ").map(|(number, text)| (number.parse().unwrap(), text.to_owned())).unwrap();
    rest.lines().skip(1).filter(|line| !line.starts_with("[schemacap")).map(entry).collect()
}

/// Checks a text whose lines belong to headers. `header` gives the true entry for a line that is one.
fn assert_owned(text: &str, preview: &str, header: impl Fn(usize) -> Option<String>) {
    let (lines, mut owner) = (text.lines().collect::<Vec<_>>(), None);
    for (number, shown) in entries(text, preview) {
        if let Some(entry) = header(number - 1) {
            assert_eq!(shown, entry);
            owner = Some(number - 1);
        } else {
            assert_eq!(shown, lines[number - 1]);
            assert_eq!(owner, (0..number).rev().find(|&index| header(index).is_some()), "{preview}");
        }
    }
    assert!(owner.is_some(), "{preview}");
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn of_a_diff(files in prop::collection::vec((phrases(1..9), phrases(1..9)), 30..50), bytes in 1200..4000_usize) {
        let mut text = String::new();
        let mut headers = std::collections::BTreeMap::new();
        for (n, (old, new)) in files.iter().enumerate() {
            headers.insert(text.lines().count(), format!("f{n}.c +{} -{}", new.len(), old.len()));
            text += &format!("diff --git a/f{n}.c b/f{n}.c\n--- a/f{n}.c\n+++ b/f{n}.c\n@@ -1,{} +1,{} @@\n", old.len(), new.len());
            text.extend(old.iter().map(|line| format!("-{line}\n")).chain(new.iter().map(|line| format!("+{line}\n"))));
        }
        assert_owned(&text, &focused(&text, bytes, &["needle rye"]), |index| headers.get(&index).cloned());
    }

    #[test]
    fn of_a_history(commits in prop::collection::vec(phrases(1..5), 60..90), bytes in 1200..4000_usize) {
        let mut text = String::new();
        let mut headers = std::collections::BTreeMap::new();
        for (n, message) in commits.iter().enumerate() {
            headers.insert(text.lines().count(), format!("abcd{n:04} {}", message[0]));
            text += &format!("commit abcd{n:04}ffff\nAuthor: A\nDate:   Mon Mar 2 10:00:00 2031\n\n    {}\n\n", message.join("\n    "));
        }
        assert_owned(&text, &focused(&text, bytes, &["needle rye"]), |index| headers.get(&index).cloned());
    }

    #[test]
    fn of_code(bodies in prop::collection::vec(phrases(1..6), 60..90), end in select(vec!["\n", "\r\n"]), bytes in 1200..4000_usize) {
        let function = |(n, body): (usize, &Vec<String>)| format!("def f{n}(a):\n    log(\"{}\")\n", body.join("\")\n    log(\""));
        let text = bodies.iter().enumerate().map(function).collect::<String>().replace('\n', end);
        let (lines, shown) = (text.lines().collect::<Vec<_>>(), entries(&text, &focused(&text, bytes, &["needle rye"])));
        prop_assert!(shown.len() > 10);
        for (number, entry) in shown {
            let line = lines[number - 1];
            prop_assert!(entry == line || entry.strip_suffix('…').is_some_and(|start| line.starts_with(start)), "{entry}");
        }
    }

    #[test]
    fn of_a_table(
        notes in phrases(200..300),
        between in select(vec![",", ", ", "\t", " | ", "   "]),
        end in select(vec!["\n", "\r\n", "\r"]),
        bytes in 1200..4000_usize,
    ) {
        let row = |(n, note): (usize, &String)| [&format!("2031-01-02 03:{:02}:00", n % 60), &format!("loaf{n}"), note, "5%"].join(between);
        let lines: Vec<_> = [["date", "name", "note", "share"].join(between)].into_iter().chain(notes.iter().enumerate().map(row)).collect();
        let preview = focused(&(lines.join(end) + end), bytes, &["loaf150"]);
        let (mut next, mut rows) = (1, 0);
        for line in preview.lines().skip(1) {
            if let Some(number) = line.strip_prefix("[... resumes at line ") {
                next = number.trim_end_matches(']').parse().unwrap();
            } else if !line.starts_with('[') {
                let (number, row) = line.split_once(": ").map_or((next, line), |(number, row)| (number.parse().unwrap(), row));
                prop_assert_eq!(row, &lines[number - 1]);
                (next, rows) = (number + 1, rows + usize::from(number > 1));
            }
        }
        let count = format!("[{} of {} rows omitted", notes.len() - rows, notes.len());
        prop_assert!(preview.contains("loaf150") && preview.contains(&count), "{preview}");
    }

    #[test]
    fn of_a_log(messages in prop::collection::vec((0..4_usize, phrase(), 0..999_usize), 300..400), bytes in 1200..4000_usize) {
        let line = |(n, (kind, words, number)): (usize, &(usize, String, usize))| {
            let message = [format!("INFO took  {number} loaves"), format!("WARN oven{number} is hot"), format!("ERROR tray {number} fell"), format!("INFO {words}")];
            format!("03:{:02}:{:02} {}", n / 60, n % 60, message[*kind])
        };
        let lines: Vec<_> = messages.iter().enumerate().map(line).collect();
        let preview = focused(&lines.iter().map(|line| format!("2031-01-02 {line}\n")).collect::<String>(), bytes, &[]);
        let mut next = 1;
        for line in preview.lines().skip(1) {
            if let Some((count, pattern)) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')?.split_once(" lines like: ")) {
                let like = regex::Regex::new(&format!("^.{{9}}{}$", regex::escape(pattern).replace(r"<\*>", ".*"))).unwrap();
                prop_assert_eq!(count.parse::<usize>().unwrap(), lines.iter().filter(|line| like.is_match(line)).count());
            } else if let Some(number) = line.strip_prefix("[... resumes at line ") {
                next = number.trim_end_matches(']').parse().unwrap();
            } else if !line.starts_with('[') {
                let (number, text) = line.split_once(": ").map_or((next, line), |(number, text)| (number.parse().unwrap(), text));
                let whole = &lines[number - 1];
                prop_assert!(text == whole || text.strip_suffix("...").is_some_and(|start| whole.starts_with(start)), "{preview}");
                next = number + 1;
            }
        }
        prop_assert!(preview.contains(" lines like: "), "{preview}");
    }
}
