//! Why a command stays, and the ways forward.

use crate::base::diagnostic::Diagnostic;

#[derive(Clone, Debug)]
pub struct Hold {
    /// Its message completes "left `/name` where it is: ".
    pub diagnostic: Diagnostic,
    /// What would settle it, the most sensible first, each with what it is for.
    pub choices: Vec<(Choice, &'static str)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Rename(String),
    Repair,
    Keep,
    /// Accept the change that was reported.
    Force,
}

impl Hold {
    pub fn new(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, choices: vec![] }
    }

    /// `purpose` completes "to …, run".
    pub fn or(mut self, choice: Choice, purpose: &'static str) -> Self {
        self.choices.push((choice, purpose));
        self
    }

    pub fn or_keep(self) -> Self {
        self.or(Choice::Keep, "make the skill and keep the command")
    }

    pub fn or_force(self) -> Self {
        self.or(Choice::Force, "accept that")
    }

    pub fn offers(&self, choice: &Choice) -> bool {
        self.choices.iter().any(|(offered, _)| offered == choice)
    }
}

impl Choice {
    /// The flags that make this choice for the command `name`.
    pub fn flags(&self, name: &str) -> Vec<String> {
        match self {
            Self::Rename(new) => vec!["--rename".into(), format!("{name}={new}")],
            Self::Repair => vec!["--repair".into()],
            Self::Keep => vec!["--keep".into()],
            Self::Force => vec!["--force".into()],
        }
    }

    pub fn is_same_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}
