//! Counts are strings, because most readers of JSON round numbers past 2^53.

use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserializer, Serializer};

pub(crate) fn serialize<S: Serializer>(count: &u128, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(count)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u128, D::Error> {
    deserializer.deserialize_any(Decimal)
}

pub(crate) mod optional {
    use serde::{Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(count: &Option<u128>, serializer: S) -> Result<S::Ok, S::Error> {
        super::serialize(&count.unwrap_or_default(), serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u128>, D::Error> {
        super::deserialize(deserializer).map(Some)
    }
}

struct Decimal;

impl Visitor<'_> for Decimal {
    type Value = u128;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a count as a string of decimal digits")
    }

    fn visit_str<E: Error>(self, digits: &str) -> Result<u128, E> {
        digits.parse().map_err(|_| E::invalid_value(Unexpected::Str(digits), &self))
    }

    fn visit_u64<E: Error>(self, count: u64) -> Result<u128, E> {
        Ok(count.into())
    }
}
