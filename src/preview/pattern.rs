//! Constant regular expressions.

/// Declares a regular expression that is compiled on first use, and a test that it compiles.
macro_rules! pattern {
    ($(#[$doc:meta])* $visibility:vis $name:ident = $source:expr) => {
        $(#[$doc])*
        #[allow(clippy::expect_used, reason = "the test below compiles it")]
        $visibility static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a constant pattern"));

        #[cfg(test)]
        #[allow(non_snake_case)]
        mod $name {
            #[test]
            fn compiles() {
                assert!(!super::$name.as_str().is_empty());
            }
        }
    };
}

pub(super) use pattern;
