//! What the preview of a log or a table keeps.

use proptest::prelude::*;
use proptest::sample::select;
use schemacap::cap::{CapOptions, Capper, Limit};

use crate::support::seeded;

const PARTS: [&str; 7] = ["oven", "mixer", "scale", "proofer", "slicer", "fridge", "till"];

pub(super) fn focused(text: &str, bytes: usize, focus: &[&str]) -> String {
    let mut options = CapOptions::default();
    (options.limit, options.store) = (Limit::bytes(bytes), None);
    options.focus = focus.iter().map(|&term| term.to_owned()).collect();
    let capped = Capper::new(options).unwrap().cap_text(text.as_bytes());
    assert!(capped.bytes.len() <= bytes);
    String::from_utf8(capped.bytes.into()).unwrap()
}

fn preview(text: &str) -> String {
    focused(text, 2000, &[])
}

/// 2,000 lines, of which line 1,000 is `middle`.
fn lines(middle: &str, line: impl Fn(usize) -> String) -> String {
    (1..=2000).map(|n| if n == 1000 { format!("{middle}\n") } else { line(n) + "\n" }).collect()
}

fn log(middle: &str) -> String {
    lines(middle, |n| format!("polled the {} in {} ms, reading {n}", PARTS[n % 7], n % 90 + 10))
}

pub(super) fn base64(length: usize) -> String {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    (0..length).map(|n| char::from(alphabet[(n * 37 + n / 64) % 64])).collect()
}

#[track_caller]
pub(super) fn assert_has(preview: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(preview.contains(part), "no {part:?} in {preview}"));
}

#[test]
fn noise_goes_and_is_named() {
    let noisy =
        |(n, line): (usize, &str)| format!("shop | 2031-01-02T03:04:{:02}.{n}Z \x1b[1m{line}\x1b[0m\r\n", n % 60);
    let kept = preview(&log("copying 5%\rcopying 60%\rcopied all").lines().enumerate().map(noisy).collect::<String>());
    assert_has(
        &kept,
        &[
            "[without the date 2031-01-02, the zone Z, colour codes, redrawn lines, the prefix \"shop |\"]",
            "1000: 03:04:39.999 copied all\n",
        ],
    );
    assert!(!kept.contains(['\x1b', '\r', '%']) && kept.matches("2031").count() == 1, "{kept}");
}

#[test]
fn a_runners_stamps_go_only_to_make_way_for_a_failure() {
    let stamped = |middle: &str| {
        log(middle).lines().map(|line| format!("2031-01-02T03:04:05.1234567Z {line}\n")).collect::<String>()
    };
    assert_has(&preview(&stamped("FAIL the oven")), &["[without timestamps]", "1000: FAIL the oven"]);
    assert_has(&preview(&stamped("the door opened")), &["1000: 03:04:05.123 the door opened"]);
}

#[test]
fn a_prefix_that_one_line_lacks_stays() {
    let kept = preview(&lines("10.0.0.0", |n| format!("DENY: 10.0.{}.{}", n / 250, n % 250)));
    assert_has(&kept, &["DENY: 10.0.0.1\n", "1000: 10.0.0.0\n", "[1999 lines like: DENY: <*>]"]);
}

#[test]
fn a_value_after_a_time_is_no_part_of_it() {
    assert_has(&preview(&lines("", |n| format!("2031-01-02 03:{:02}:00,{n}.25", n % 60))), &["03:01:00,1.25\n"]);
}

#[test]
fn each_kind_of_message_of_a_service_is_shown_with_its_time() {
    let text = lines("", |n| {
        format!("Jan  2 03:{:02}:00 INFO {} {} today", n / 40, PARTS[n / 300], ["was cleaned", "is in use"][n % 2])
    });
    let kept = preview(&text);
    for (place, part) in PARTS.into_iter().enumerate() {
        assert_has(
            &kept,
            &[&format!("03:{:02}:00 INFO {part} was cleaned", place * 300 / 40), &format!("{part} is in use")],
        );
    }
}

#[test]
fn a_timestamp_that_few_lines_have_stays() {
    assert_has(&preview(&log("03:04:05 the door opened")), &["1000: 03:04:05 the door opened"]);
}

#[test]
fn a_rare_line_stays_and_a_common_one_is_counted() {
    let kept = preview(&log("the thermostat was set to manual"));
    assert_has(
        &kept,
        &[
            "1000: the thermostat was set to manual",
            "polled the mixer in 11 ms, reading 1\n[1999 lines like: polled the <*> in <*> ms, reading <*>]",
        ],
    );
    assert_has(&preview(&log("polled the doorbell in 12 ms, reading 1000")), &["1000: polled the doorbell"]);
}

#[test]
fn a_line_with_an_odd_number_stays() {
    let requests = |odd: &str| lines(odd, |n| format!("GET /shelf/{} 200 {}ms", n % 9, n % 80 + 10));
    for odd in ["GET /shelf/3 200 48000ms", "GET /shelf/3 503 12ms"] {
        assert_has(&preview(&requests(odd)), &[&format!("1000: {odd}")]);
    }
}

#[test]
fn a_count_of_zero_does_not_hide_a_failure_of_the_same_shape() {
    let kept = preview(&lines("batch 1000: 3 failed", |n| format!("batch {n}: 0 failed")));
    assert_has(&kept, &["1000: batch 1000: 3 failed"]);
}

#[test]
fn a_traceback_keeps_its_innermost_frame_and_its_message() {
    let frames: String =
        (0..60).map(|n| format!("  File \"/lib/layer{n}.py\", line 8, in call\n    inner()\n")).collect();
    let last = "  File \"/srv/dough.py\", line 41, in weigh\n    grams / loaves\nbakery.Empty: no loaves";
    let kept = preview(&log(&format!("Traceback (most recent call last):\n{frames}{last}")));
    assert_has(&kept, &["dough.py\", line 41, in weigh", "bakery.Empty: no loaves"]);
}

#[test]
fn a_failure_keeps_its_comparison_and_its_location() {
    let same: String = (0..12).map(|n| format!("      shelf{n}: full\n")).collect();
    let test = format!("FAIL counts the rolls\n{same}    Expected: 12\n    Received: 13\n      at rolls.test.js:9:4");
    assert_has(&preview(&log(&test)), &["counts the rolls", "Expected: 12", "Received: 13", "rolls.test.js:9:4"]);
    assert_has(&preview(&log("error[E0425]: no value `yeast`\n --> src/rise.rs:7:5")), &["yeast", "src/rise.rs:7:5"]);
}

#[test]
fn the_end_of_a_failed_step_beats_the_clean_up() {
    let name = |n: usize| n.to_string().bytes().map(|digit| char::from(digit + 55)).collect::<String>();
    let step = "##[group]Run make tidy\n##[endgroup]\nrecipes/rye.md\n##[error]Process completed with exit code 3.";
    let text =
        lines(step, |n| if n < 1000 { format!("got {}", name(n)) } else { format!("error: {} is gone", name(n)) });
    assert_has(&preview(&text), &["Run make tidy", "recipes/rye.md", "exit code 3"]);
}

#[test]
fn focus_goes_first_unless_most_lines_have_it() {
    let text = log("FAIL the oven is cold");
    assert_has(&focused(&text, 2000, &["polled", "READING 1234"]), &["1234: polled", "1000: FAIL the oven"]);
    assert_eq!(focused(&text, 2000, &["polled"]), preview(&text));
    let one_line = text.replace('\n', " ");
    assert_has(&focused(&one_line, 2000, &["reading 1500"]), &["reading 1500", "FAIL the oven is cold"]);
}

#[test]
fn base64_in_prose_goes_whole() {
    let kept = preview(&format!("See {}== and ![a](data:image/gif;base64,{}) too.", base64(5000), base64(80)));
    assert_has(
        &kept,
        &["See [5002 bytes of base64 omitted] and ![a](data:image/gif;base64,[80 bytes of base64 omitted]) too."],
    );
}

#[test]
fn lines_keep_their_numbers_after_wrapped_base64() {
    let wrapped = format!("{}\n", base64(64)).repeat(99) + "QUJD=\n";
    let kept = focused(&(wrapped + &log("FAIL late")), 2000, &["reading 1500"]);
    assert_has(&kept, &["base64 omitted, 100 lines]", "1100: FAIL late", "1600: polled"]);
}

#[test]
fn a_table_keeps_its_header_its_ends_and_its_odd_rows() {
    for separator in [",", "\t", " | ", "   "] {
        let row = |n: usize| {
            let (state, grams) =
                (if n == 700 { "burnt" } else { "baked" }, if n == 1300 { 90_000 } else { 500 + n % 40 });
            [format!("loaf{n}"), state.to_owned(), grams.to_string()].join(separator) + "\n"
        };
        let header = ["name", "state", "grams"].join(separator) + "\n";
        let kept = preview(&(header.clone() + &(1..=2000).map(row).collect::<String>()));
        assert_has(&kept, &[&header, &row(1), &row(700), &row(1300), &row(2000)]);
        let omitted = 2000 - kept.matches("loaf").count();
        assert_has(&kept, &[&format!("[{omitted} of 2000 rows omitted; state: baked x{omitted}]")]);
    }
}

#[test]
fn a_quoted_cell_may_hold_commas_and_lines() {
    let rows: String = (0..900).map(|n| format!("{n},\"flour, water\nand salt\"\n")).collect();
    assert_has(&preview(&format!("id,recipe\n{rows}")), &["of 900 rows omitted"]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_text_gives_the_same_bounded_preview_twice(
        pieces in prop::collection::vec((select(vec![
            "\n", "\r", "\r\n", "\x1b[", "\x1b]", "^[[1", "é深", " ", "  ", "a,b\n", "\"", "1\t2\n", "FAIL ", "error: é",
            "03:04:05 ", "[Jan 1", "##[error]exit code 1\n", "##[group]Run é\n", "##[endgroup]\n", ";base64,", "QUJDxyz09",
            "Traceback (most recent call last):\n", "  File \"a.py\", line 1\n", "x | ", "\u{feff}",
            "diff --git a/é b/é\n", "--- a\n+++ b\n", "@@ -1 +1,9 @@\n", "+é\n", "-\n", "commit abcdef012\nAuthor: é\n", "# é\n\n",
            "<h1>é", "</h1>", "<div>\n", "- button \"é\" [ref=e1]\n", "é/a.c:1:x\n", "b/é/c\n", "def é(:\n  x\n", "é:\n - a\n", "7\t",
        ]), select(vec![1, 1, 1, 2, 30, 400_usize])), 0..40),
        bytes in 600..3000_usize,
    ) {
        let text: String = pieces.iter().map(|(piece, count)| piece.repeat(*count)).collect();
        prop_assert_eq!(focused(&text, bytes, &["深"]), focused(&text, bytes, &["深"]));
    }
}
