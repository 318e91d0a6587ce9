//! The values of one parameter, laid out from 0 to 1.
//!
//! A wide range is searched by its logarithm. Numbers have three significant digits, so that a value can be quoted
//! and typed, and so that a platform's last bit of `exp` hardly ever changes one.

use genlab_model::strategy::Domain;

/// A range whose ends differ by this factor is wide.
const WIDE: f64 = 30.0;

#[derive(Clone, Debug, serde::Serialize)]
#[serde(untagged)]
pub(super) enum Scale {
    Words(Vec<String>),
    Numbers { low: f64, high: f64, whole: bool },
}

impl Scale {
    pub fn of(domain: &Domain) -> Option<Scale> {
        Some(match domain {
            Domain::Switch => Scale::Words(vec!["false".to_owned(), "true".to_owned()]),
            Domain::Choice(words) => Scale::Words(words.iter().map(|&word| word.to_owned()).collect()),
            Domain::Integer(range) => {
                Scale::Numbers { low: *range.start() as f64, high: *range.end() as f64, whole: true }
            }
            Domain::Real(range) => Scale::Numbers { low: *range.start(), high: *range.end(), whole: false },
            _ => return None,
        })
    }

    /// The part of it that `LOW..HIGH` or `WORD/WORD` names.
    pub fn narrowed(&self, text: &str) -> Option<Scale> {
        match *self {
            Scale::Words(ref words) => {
                let known = |word: &str| words.iter().find(|known| known.eq_ignore_ascii_case(word.trim())).cloned();
                text.split('/').map(known).collect::<Option<_>>().map(Scale::Words)
            }
            Scale::Numbers { low, high, whole } => {
                let fits = |end: &f64| (low..=high).contains(end) && (!whole || end.fract() == 0.0);
                let end = |text: &str| text.trim().parse().ok().filter(fits);
                let (low, high) = text.split_once("..").and_then(|(low, high)| end(low).zip(end(high)))?;
                (low < high).then_some(Scale::Numbers { low, high, whole })
            }
        }
    }

    pub fn has_choice(&self) -> bool {
        match self {
            Scale::Words(words) => words.len() > 1,
            Scale::Numbers { low, high, .. } => low < high && (high - low).is_finite(),
        }
    }

    /// The value at a position from 0 up to 1.
    pub fn value(&self, position: f64) -> String {
        match *self {
            Scale::Words(ref words) => words[((position * words.len() as f64) as usize).min(words.len() - 1)].clone(),
            Scale::Numbers { low, high, whole } => {
                let number = Axis::new(low, high, whole).number(position);
                let number = if whole { number.floor() } else { number };
                let short =
                    if whole && high - low < 1e4 { number } else { format!("{number:.2e}").parse().unwrap_or(number) };
                short.clamp(low, high).to_string()
            }
        }
    }

    /// Where a value lies. `None` if it is outside.
    pub fn position(&self, value: &str) -> Option<f64> {
        match *self {
            Scale::Words(ref words) => {
                Some((words.iter().position(|word| word == value)? as f64 + 0.5) / words.len() as f64)
            }
            Scale::Numbers { low, high, whole } => {
                let number: f64 = value.parse().ok().filter(|number| (low..=high).contains(number))?;
                let middle = if whole { number + 0.5 } else { number };
                Some(Axis::new(low, high, whole).position(middle).clamp(0.0, 1f64.next_down()))
            }
        }
    }
}

/// A stretch of numbers, in which a whole one owns the unit above it.
struct Axis {
    from: f64,
    to: f64,
    /// What is added before taking logarithms, if they are taken.
    shift: Option<f64>,
}

impl Axis {
    fn new(low: f64, high: f64, whole: bool) -> Axis {
        let (to, shift) = (high + f64::from(u8::from(whole)), f64::from(u8::from(whole && low == 0.0)));
        Axis { from: low, to, shift: Some(shift).filter(|shift| low + shift > 0.0 && to / (low + shift) >= WIDE) }
    }

    fn warp(&self, number: f64) -> f64 {
        self.shift.map_or(number, |shift| (number + shift).ln())
    }

    fn position(&self, number: f64) -> f64 {
        (self.warp(number) - self.warp(self.from)) / (self.warp(self.to) - self.warp(self.from))
    }

    fn number(&self, position: f64) -> f64 {
        let warped = self.warp(self.from) + position * (self.warp(self.to) - self.warp(self.from));
        self.shift.map_or(warped, |shift| warped.exp() - shift)
    }
}

#[cfg(test)]
mod tests {
    use super::Scale;

    #[test]
    fn values_stay_in_range_and_lead_back_to_themselves() {
        let ranges = [(0.0, 8.0, true), (0.0, 64.0, true), (1.0, 1e12, true), (-1.0, 2.0, false), (0.01, 1.0, false)];
        for (low, high, whole) in ranges {
            let scale = Scale::Numbers { low, high, whole };
            let values: Vec<String> = (0..=1000).map(|step| scale.value(f64::from(step) / 1000.0)).collect();
            assert_eq!([&values[0], &values[1000]], [&low.to_string(), &high.to_string()]);
            for value in values.iter().filter(|value| *value != "0") {
                assert_eq!(&scale.value(scale.position(value).unwrap()), value);
            }
        }
    }

    #[test]
    fn a_wide_range_is_searched_by_its_logarithm() {
        assert_eq!(Scale::Numbers { low: 1.0, high: 100.0, whole: false }.value(0.5), "10");
        assert_eq!(Scale::Numbers { low: 0.0, high: 2.0, whole: false }.value(0.5), "1");
    }
}
