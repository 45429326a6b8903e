//! The signs by which a text is known for a log.

use super::templates::Groups;
use crate::preview::pattern::pattern;
use crate::preview::sample::Sample;
use crate::preview::spelling::is_passing;

pattern! {
    /// A time or a level near the start of a line.
    TIME_OR_LEVEL = r#"(?x) ^[\x20-~\t]{0,56}?(?: [0-2][0-9]:[0-5][0-9]:[0-6][0-9] | (?-u:\b)level=[a-z] | "level":
            | (?:^|[\[\x20\t|:])(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL)(?:[\]|:\t]|\x20+[^=\x20])
            | \[(?:trace|debug|info|notice|warn|warning|error)\] )
        | ^\[\x20*[0-9]+\.[0-9]{3,}\] | ^\#\#\["#
}
pattern! {
    /// How a test runner, a compiler or a build tool sums up.
    VERDICT = r"(?x-u) ^(?: test\ result: | Tests?(?:\ Suites|\ run)?:\ +[0-9] | =*\ ?[0-9]+\ (?:failed|passed|errors?)\b
        | \ {0,2}[0-9]+\ (?:failing|passing|examples?,|errors?\ generated) | Ran\ [0-9]+\ tests? | FAIL(?:ED)?(?:$|\t|\ [\w(./])
        | error(?:\[\w+\])?:\  | make[\[\]0-9]*:\ \*\*\* | npm\ (?:ERR!|error) | Found\ [0-9]+\ errors? | BUILD\ (?:FAIL|SUCCE)
        | \#\ (?:fail|pass)\ [0-9] | (?:\w+\.)*\w+(?:Error|Exception):\  | (?i:exit(?:ed\ with)?\ (?:code|status)):?\ [1-9]
        | ninja:\ build\ stopped | \ {0,4}Finished\ (?:`|dev|release) )"
}
pattern!(DIAGNOSTIC = r"(?-u):[0-9]+:(?:[0-9]+:)? (?:fatal error|error|warning|note|[A-Z]{1,4}[0-9]{3,4})\b");

pattern! {
    /// A statement of SQL, a line of `ls -l`, or one of a hex dump.
    LISTING = r"(?x-u) ^(?: (?i:insert\x20into|replace\x20into|update|delete\x20from)\x20 | \([0-9'] | [-dlcbps][-rwxsStT]{9}
        | [0-9a-f]{6,16}:?\x20+(?:[0-9a-f]{2,8}\x20+){4} )"
}
pattern!(CUE = r"^[0-9:,.]+ --> [0-9]");
pattern! {
    /// A time, a speaker's name, and words without numbers.
    SPEECH = r"^[\[(]?[0-9][-0-9:/.,TZ ]+[\])]? (?:- )?(?:<[^>]+>|[A-Z][a-z]+(?: [A-Z][a-z]+)?:) [^0-9]*$"
}

/// The frames of a stack trace are indented, and have neither.
pub(in crate::preview) fn has_times_or_levels(sample: &Sample) -> bool {
    let is_outer = |line: &str| !line.starts_with("  ") && !line.starts_with('\t');
    let marked = sample.share(|line| is_outer(line) && TIME_OR_LEVEL.is_match(line));
    marked >= 0.04 && marked >= 0.4 * sample.share(is_outer)
}

/// Whether it is what a build or a test run wrote to a terminal.
pub(in crate::preview) fn is_run(sample: &Sample) -> bool {
    sample.redrawn * 50 > sample.spread.len()
        || sample.coloured * 10 > sample.spread.len()
        || sample.end.iter().any(|line| VERDICT.is_match(line))
        || sample.reaches(0.25, is_passing)
}

/// A compiler's messages start as search results do.
pub(in crate::preview) fn is_diagnostics(sample: &Sample) -> bool {
    sample.reaches(0.4, |line| DIAGNOSTIC.is_match(line))
}

/// Whether its times or its repeated lines are those of text that is read from the top: statements, subtitles, a
/// folder's files, a dump of bytes, or people talking.
pub(in crate::preview) fn is_look_alike(sample: &Sample) -> bool {
    sample.reaches(0.7, |line| LISTING.is_match(line))
        || sample.reaches(0.15, |line| CUE.is_match(line))
        || sample.reaches(0.7, |line| SPEECH.is_match(line)) && !is_repetitive(sample)
}

/// Whether most lines have one of a few templates.
pub(in crate::preview) fn is_repetitive(sample: &Sample) -> bool {
    let groups = Groups::of(&sample.spread.join("\n"));
    let repeated = groups.templates.iter().map(|template| template.lines).filter(|&lines| lines >= 8);
    repeated.sum::<usize>() * 2 > groups.lines
}
