//! The small vocabularies of a set-up: precisions, recompute modes, stacks and months.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident $word:literal $(| $alias:literal)*,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name { $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text.to_ascii_lowercase().as_str() {
                    $($word $(| $alias)* => Ok(Self::$variant),)*
                    _ => {
                        let words: Vec<_> = Self::ALL.iter().map(|word| word.name()).collect();
                        Err(format!("expected one of {}", words.join(", ")))
                    }
                }
            }
        }
    };
}

vocabulary! {
    /// The lowest number format of the linear layers.
    Precision {
        Fp16 "fp16",
        Bf16 "bf16",
        Fp8 "fp8",
        Mxfp8 "mxfp8",
        Fp4 "fp4" | "nvfp4",
        Int8 "int8",
    }
}

impl Precision {
    pub fn bytes(self) -> f64 {
        match self {
            Self::Fp16 | Self::Bf16 => 2.0,
            Self::Fp8 | Self::Mxfp8 | Self::Int8 => 1.0,
            Self::Fp4 => 0.5,
        }
    }

    /// The format that stands for all that run at the same speed.
    pub fn alike(self) -> Self {
        if self == Self::Fp16 { Self::Bf16 } else { self }
    }

    pub fn is_quantised(self) -> bool {
        !matches!(self, Self::Fp16 | Self::Bf16)
    }
}

vocabulary! {
    /// Which activations the backward pass computes again instead of keeping.
    Recompute {
        None "none",
        /// Attention scores, norms and activation functions.
        Selective "selective",
        /// Everything but each layer's input.
        Full "full",
    }
}

vocabulary! {
    /// How much tuning the software has had.
    Stack {
        /// A framework's defaults: communication does not overlap arithmetic.
        Stock "stock",
        /// A vendor's performance recipe.
        Tuned "tuned",
        /// A recipe with graph capture and FP8 attention besides.
        Mlperf "mlperf",
    }
}

vocabulary! {
    /// What sets a model apart for the kernels that run it.
    ModelKind {
        Dense "dense",
        Experts "mixture-of-experts",
        Lora "lora",
    }
}

/// A year and month, such as the date of a software stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Month {
    year: u16,
    month: u8,
}

impl Month {
    pub const fn january(year: u16) -> Self {
        Self { year, month: 1 }
    }

    /// The software of a round is frozen the month before its last runs.
    pub fn before(last_runs: crate::catalog::Month) -> Self {
        match last_runs {
            crate::catalog::Month(year, 1) => Self { year: year.saturating_sub(1) as u16, month: 12 },
            crate::catalog::Month(year, month) => Self { year: year as u16, month: month as u8 - 1 },
        }
    }

    /// Negative if `earlier` is in fact later.
    pub fn years_since(self, earlier: Self) -> f64 {
        f64::from(self.year) - f64::from(earlier.year) + (f64::from(self.month) - f64::from(earlier.month)) / 12.0
    }
}

impl FromStr for Month {
    type Err = String;

    /// Reads `2025-09`, a container tag such as `25.09`, or the `2025-09-01` that a spreadsheet makes of a month.
    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Option<Vec<u16>> = text.split(['-', '.', '/']).map(|part| part.parse().ok()).collect();
        let is_tag = text.len() == 5 && text.as_bytes()[2] == b'.';
        match parts.as_deref() {
            Some(&[year @ 2000..=2099, month @ 1..=12] | &[year @ 2000..=2099, month @ 1..=12, 1..=31]) => {
                Ok(Self { year, month: month as u8 })
            }
            Some(&[year, month @ 1..=12]) if is_tag => Ok(Self { year: 2000 + year, month: month as u8 }),
            _ => Err("expected a year and month such as 2025-09".to_owned()),
        }
    }
}

impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:02}", self.year, self.month)
    }
}

impl TryFrom<String> for Month {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Month> for String {
    fn from(month: Month) -> Self {
        month.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_is_read_in_its_usual_spellings() {
        for text in ["2025-09", "25.09", "2025/9", "2025-09-01"] {
            assert_eq!(text.parse::<Month>().unwrap().to_string(), "2025-09");
        }
        // `25.1` is what a spreadsheet leaves of `25.10`, so January would be a guess.
        for text in ["2025", "2025-13", "09/2025", "25.1", "", "é5.09"] {
            assert!(text.parse::<Month>().is_err(), "{text}");
        }
    }
}
