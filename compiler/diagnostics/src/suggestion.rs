//! The name that a user likely meant.

/// The Jaro-Winkler similarity above which one name passes for a slip of another.
const ALIKE: f64 = 0.8;

/// The question to ask about an unknown name, if one of the known ones is much like it. Letter case does not count.
///
/// ```
/// # use genlab_diagnostics::did_you_mean;
/// assert_eq!(did_you_mean("Presure", &["latency", "pressure"]).unwrap(), "did you mean `pressure`?");
/// assert_eq!(did_you_mean("mesa", &["latency", "pressure"]), None);
/// ```
pub fn did_you_mean(name: &str, known: &[&str]) -> Option<String> {
    let likeness = |other: &&str| strsim::jaro_winkler(&other.to_lowercase(), &name.to_lowercase());
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    (likeness(nearest) > ALIKE).then(|| format!("did you mean `{nearest}`?"))
}
