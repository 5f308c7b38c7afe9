//! A short summary of what an edit changes in a file, such as "2 paths, 1 rule".

use std::fmt;

use super::diagnostic::count;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EditSummary {
    /// How many things of each kind were changed, with the noun in the singular: `(2, "path")`.
    counts: Vec<(usize, &'static str)>,
    phrases: Vec<String>,
}

impl EditSummary {
    pub fn counting(counts: impl IntoIterator<Item = (usize, &'static str)>) -> Self {
        let mut summary = Self::default();
        counts.into_iter().for_each(|(number, noun)| summary.add(number, noun));
        summary
    }

    pub fn add(&mut self, number: usize, noun: &'static str) {
        match self.counts.iter_mut().find(|(_, known)| *known == noun) {
            Some((sum, _)) => *sum += number,
            None if number > 0 => self.counts.push((number, noun)),
            None => {}
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.counts.into_iter().for_each(|(number, noun)| self.add(number, noun));
        self.phrases.extend(other.phrases);
    }
}

impl<Phrase: Into<String>> From<Phrase> for EditSummary {
    fn from(phrase: Phrase) -> Self {
        Self { counts: vec![], phrases: vec![phrase.into()] }
    }
}

impl fmt::Display for EditSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.counts.iter().map(|(number, noun)| count(*number, noun));
        f.write_str(&Vec::from_iter(counts.chain(self.phrases.iter().cloned())).join(", "))
    }
}

impl serde::Serialize for EditSummary {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
