//! The targets that a device file can name.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serializer};

use crate::{GEN8, GEN9, GEN11, Target, XE_HPG, XE_LP, XE2, XE3};

static TARGETS: [&Target; 7] = [&GEN8, &GEN9, &GEN11, &XE_LP, &XE_HPG, &XE2, &XE3];

pub(super) fn default() -> &'static Target {
    &GEN9
}

pub(super) fn is_default(target: &Target) -> bool {
    target == default()
}

pub(super) fn serialize<S: Serializer>(target: &Target, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(target.name)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'static Target, D::Error> {
    let name = String::deserialize(deserializer)?;
    TARGETS.into_iter().find(|target| target.name.eq_ignore_ascii_case(&name)).ok_or_else(|| {
        let names = TARGETS.map(|target| target.name).join(", ");
        D::Error::custom(format!("there is no target `{name}`; choose from {names}"))
    })
}
