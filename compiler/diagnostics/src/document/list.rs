//! Arrays for which one value may stand.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::Read;

/// An array, or one value that stands for an array of it.
pub struct List<T>(pub Spanned<Vec<Spanned<T>>>);

/// What `read` makes of each item. A list that is left out has none.
pub fn each<T, U>(list: &Option<List<T>>, read: impl FnMut(&Spanned<T>) -> Read<U>) -> Read<Vec<U>> {
    list.iter().flat_map(|list| list.0.get_ref()).map(read).collect()
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = Spanned::<Written<T>>::deserialize(deserializer)?;
        let span = written.span();
        let items = match written.into_inner() {
            Written::One(item) => vec![Spanned::new(span.clone(), item)],
            Written::Many(items) => items,
        };
        Ok(List(Spanned::new(span, items)))
    }
}

/// `#[serde(untagged)]` would lose the spans and the errors of the items.
enum Written<T> {
    One(T),
    Many(Vec<Spanned<T>>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany(PhantomData))
    }
}

struct OneOrMany<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMany<T> {
    type Value = Written<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, a whole number, a table or an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Written<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Written::Many)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Written<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table)).map(Written::One)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Written<T>, E> {
        T::deserialize(text.into_deserializer()).map(Written::One)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Written<T>, E> {
        T::deserialize(number.into_deserializer()).map(Written::One)
    }
}
