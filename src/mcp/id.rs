//! [`Id`], the id of a request or a progress token, and the one rule for matching a reply to it.

use crate::json::Json;

/// A string or a number, equal to another however it is written: `1` and `1.0`, or `"a"` and `"\u0061"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Id {
    Number(String),
    String(String),
}

impl Id {
    pub fn of(value: &Json<'_>) -> Option<Self> {
        match value {
            Json::String(text) => Some(Self::String(text.as_str().to_owned())),
            // Beyond 15 digits, different numbers can be the same float. Adding zero makes `-0` the same as `0`.
            Json::Number(_) if value.bytes() <= 15 => {
                value.as_f64().map(|number| Self::Number((number + 0.0).to_string()))
            }
            Json::Number(digits) => Some(Self::Number(digits.as_str().to_owned())),
            _ => None,
        }
    }

    /// Looks up the request that a reply with this id answers.
    ///
    /// Some servers send back `7` as `"7"`, and clients take that. So the other type is tried if the exact id fails.
    pub fn find<T>(&self, mut look_up: impl FnMut(&Self) -> Option<T>) -> Option<T> {
        look_up(self).or_else(|| look_up(&self.as_other_type()?))
    }

    /// Whether a reply with this id may answer the request that has `other`.
    pub fn answers(&self, other: &Self) -> bool {
        self.find(|id| (id == other).then_some(())).is_some()
    }

    fn as_other_type(&self) -> Option<Self> {
        match self {
            Self::Number(digits) => Some(Self::String(digits.clone())),
            Self::String(text) => Self::of(&Json::parse(text).ok().filter(|value| value.as_f64().is_some())?),
        }
    }
}

impl From<u64> for Id {
    fn from(number: u64) -> Self {
        Self::Number(number.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_finds_the_exact_id_before_the_other_type() {
        let id = |text: &str| Id::of(&Json::parse(text).unwrap()).unwrap();
        let open = [id("\"7\""), id("7"), id("8")];
        let place = |reply: &str| id(reply).find(|id| open.iter().position(|open| open == id));
        assert_eq!(["7.0", "\"7\"", "\"8\"", "\"x\""].map(place), [Some(1), Some(0), Some(2), None]);
    }
}
