//! Gives each key the spelling that serde expects, and refuses unknown keys with a hint.

use serde::de::value;
use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::Error;
use super::file::{File, Results, Tool};
use crate::cli::names;
use crate::names::find;

pub(super) fn normalize(root: &mut DeTable<'_>) -> Result<(), Error> {
    let in_results = (fields::<Results>(), "under [results]");
    let at_top = (fields::<File>(), "at the top of the file, above the first table");
    respell(root, "key", fields::<File>(), in_results)?;
    for (key, value) in root.iter_mut() {
        match key.get_ref().as_ref() {
            "severity" => respell(table(key, value)?, "rule", &names::rule_ids(), at_top)?,
            "results" => respell(table(key, value)?, "key", fields::<Results>(), at_top)?,
            "tools" => {
                for (name, tool) in table(key, value)?.iter_mut() {
                    respell(table(name, tool)?, "key", fields::<Tool>(), at_top)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn table<'v, 'i>(
    key: &Spanned<DeString<'_>>,
    value: &'v mut Spanned<DeValue<'i>>,
) -> Result<&'v mut DeTable<'i>, Error> {
    match value.get_mut() {
        DeValue::Table(table) => Ok(table),
        _ => Err(Error::at(key, format!("`{key}` must be a table"))),
    }
}

/// A key among `misplaced` is known, but belongs at `place`.
fn respell(
    table: &mut DeTable<'_>,
    noun: &str,
    known: &[&'static str],
    (misplaced, place): (&[&str], &str),
) -> Result<(), Error> {
    let mut entries: Vec<_> = std::mem::take(table).into_iter().collect();
    // Of two spellings of one key, the later is the mistake.
    entries.sort_by_key(|(key, _)| key.span().start);
    for (key, value) in entries {
        let name = find(noun, key.get_ref(), known).map_err(|unknown| {
            let is_misplaced = find(noun, key.get_ref(), misplaced).is_ok();
            Error::at(&key, if is_misplaced { format!("`{key}` belongs {place}") } else { unknown })
        })?;
        if table.insert(Spanned::new(key.span(), name.into()), value).is_some() {
            return Err(Error::at(&key, format!("`{name}` is set twice")));
        }
    }
    Ok(())
}

type Names = &'static [&'static str];

/// The fields of a struct, as its derived `Deserialize` spells them.
fn fields<T: DeserializeOwned>() -> Names {
    let mut names: Names = &[];
    let _ = T::deserialize(NameRecorder(&mut names));
    names
}

/// Serde tells these names only to a deserializer, so this one notes them and then fails.
struct NameRecorder<'n>(&'n mut Names);

impl<'de> Deserializer<'de> for NameRecorder<'_> {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(value::Error::custom("no value"))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, names: Names, visitor: V) -> Result<V::Value, Self::Error> {
        *self.0 = names;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
