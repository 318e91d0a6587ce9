//! Why a device file is refused.

/// What is wrong with the text of a device file.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    #[error("not a device description: {0}")]
    Syntax(#[from] toml::de::Error),
    #[error("the device file has format version {found}, but this genlab reads up to {latest}; use a newer genlab")]
    Version { found: u32, latest: u32 },
    #[error(
        "`base` is `{0}`, which is not built in; choose from {names}",
        names = super::Device::builtin_names().collect::<Vec<_>>().join(", ")
    )]
    Base(String),
    #[error("`{key}` is {value}, but must be from {least} to {most}")]
    Range { key: String, value: i64, least: i64, most: i64 },
    #[error("`{key}` must be {expected}")]
    Value { key: &'static str, expected: &'static str },
}
