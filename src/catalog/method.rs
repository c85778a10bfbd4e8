//! The two readings of the rules.

use serde::{Deserialize, Serialize};

/// Where the official checker and the rules' text differ, whom to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    /// As the official checker does, which is what decides a submission.
    #[default]
    Official,
    /// As the text of the training rules says.
    Rules,
}

impl Method {
    /// The one that this is not.
    pub fn other(self) -> Self {
        match self {
            Self::Official => Self::Rules,
            Self::Rules => Self::Official,
        }
    }

    /// As reports spell it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
