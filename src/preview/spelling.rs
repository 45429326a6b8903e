//! How programs spell a failure.

use crate::preview::pattern::pattern;

/// How sure it is that a line tells of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    Asked,
    Certain,
    Likely,
}

pattern! {
    /// Every line that might be a failure has one of these. Plain words keep the scan fast.
    pub(crate) CANDIDATE = r"(?xm)
        (?i-u: err|fail|fatal|panic|exception|traceback|assert|abort|crash|critical|severe|denied|refused|killed
            | timed\ out|timeout|segmentation|segfault|core\ dumped|overflow|deadlock|not\ ok|not\ found|no\ such
            | cannot\ |could\ not|unable\ to|undefined|unresolved|unhandled|uncaught|expected|out\ of\ memory
            | exit(?:(?:ed|ing)\ with)?\ (?:code|status) )
        | SIG[A-Z] | ENOENT | EACCES | EPERM | ENOSPC | EADDR | ECONN | ETIMEDOUT | DATA\ RACE | Bail\ out
        | KeyboardInterrupt | Sanitizer: | rspec\ \. | \.go:[0-9] | [✗✘✕✖×❌●] | \*\*\*\x20
        | ^[Ee]: | ^E\x20\x20 | ^[EF][0-9]{4}\x20 | ^\x20{2}[0-9]+\)\x20"
}

pattern! {
    /// What test runners, compilers and runtimes write when something did go wrong.
    CERTAIN = r"(?x)
        (?-u:\b)(?:FAIL(?:ED|URES?)?|FATAL|PANIC|CRITICAL|SIG(?:SEGV|ABRT|BUS|ILL|FPE|KILL)|Segmentation\ fault|core\ dumped
            |not\ ok|panicked|Traceback|DATA\ RACE|OOMKilled|KeyboardInterrupt|Uncaught|Bail\ out)(?-u:\b)
        | (?-u:\b)(?:error|fatal|panic|Error|Fatal|Failure)(?:\[[A-Z0-9]+\]|\ [A-Z]+[0-9]+|\ error|/Error)?:
        | [A-Za-z](?:Error|Exception)(?:[:)]|$|\ \[) | Exception\ in\ thread | [Aa]ssert(?:ion)?.*failed
        | Assertion(?:Failed)?Error | Unhandled(?:Promise|\ [Rr]ejection|\ [Ee]xception) | Sanitizer:
        | [✗✘✕✖❌] | ^[\ \t]*[●×]\  | ^E\ \  | ^[Ee]:\  | ^F[0-9]{4}\  | ^rspec\ \./ | ^[^\ ]+\.go:[0-9]+:[0-9]+:\x20
        | npm\ ERR! | make[\[\]0-9]*:\ \*\*\* | undefined\ reference"
}

pattern! {
    /// Words that healthy logs use too. A match takes in a negation, as in `0 failed` or `errors: 0`.
    LIKELY = r"(?ix-u)
        (?:\b(?:0|no|without)\ )?
        \b(?:err|errors?|errored|errno|fail(?:s|ed|ing|ures?)?|fatal|panic|exceptions?|traceback|abort(?:ed)?|crash(?:ed)?
            |denied|refused|timed\ out|timeout\ [\x20-~]*exceeded|killed|segfault|stack\ overflow|deadlock|unresolved|not\ found
            |no\ such\ file|cannot|could\ not|unable\ to|out\ of\ memory|expected\b[\x20-~]*\b(?:got|received|but|actual|found)
            |exit(?:(?:ed|ing)\ with)?\ (?:code|status):?\ -?[1-9][0-9]*
            |(?-i:SEVERE|ERR(?:OR)?_[A-Z_]+|ENOENT|EACCES|EPERM|ENOSPC|EADDRINUSE|ECONN[A-Z]+|ETIMEDOUT))\b
        (?:\x22?[:=]\ ?(?:0|null|false|none)\b)?
        | (?-i:^E[0-9]{4}\x20) | ^\x20{2}[0-9]+\)\x20"
}

pattern! {
    /// How a passing test is reported. It may have any word in its name.
    PASSING = r"^[ \t]*(?:(?:--- )?PASS(?:ED)?(?:[ :]|$)|ok[ \t]+(?:[0-9]+ -|[^0-9])|ok [0-9]+ [^,]*$|[✓✔√])|\.\.\. ok$|[^0-9] PASSED"
}

/// Whether `line` reports a test that passed.
pub(super) fn is_passing(line: &str) -> bool {
    PASSING.is_match(line)
}

/// Whether `line` is worth judging.
pub(crate) fn is_suspect(line: &str) -> bool {
    CANDIDATE.is_match(line)
}

pub(crate) fn judge(line: &str) -> Option<Strength> {
    let passing = PASSING.find(line);
    if passing.is_some_and(|mark| !(mark.as_str().ends_with(" PASSED") && line.contains("FAILED"))) {
        return None;
    }
    if CERTAIN.is_match(line) {
        return Some(Strength::Certain);
    }
    let is_negated = |words: &str| {
        let words = words.to_ascii_lowercase();
        let is_zero = words
            .rsplit_once([':', '='])
            .is_some_and(|(_, value)| ["0", "null", "false", "none"].contains(&value.trim()));
        is_zero && !words.starts_with("expected")
            || ["0 ", "no ", "without "].iter().any(|none| words.starts_with(none)) && !words.starts_with("no such")
    };
    LIKELY.find_iter(line).any(|found| !is_negated(found.as_str())).then_some(Strength::Likely)
}

/// Whether the value of a field such as `status` names a bad end, in a word that proves nothing in a log.
pub(crate) fn is_bad_status(status: &str) -> bool {
    ["timeout", "timed_out", "timedout", "broken", "unhealthy", "rejected", "critical"]
        .iter()
        .any(|bad| bad.eq_ignore_ascii_case(status))
}
