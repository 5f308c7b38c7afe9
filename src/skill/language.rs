//! The languages that a skill can be written in. Each is a folder of `templates/` with a `language.json`.

use std::sync::LazyLock;

use clap::builder::PossibleValue;
use foldhash::HashSet;
use include_dir::{Dir, include_dir};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;
use serde::Deserialize;

use super::section::Section;
use crate::syntax::frontmatter::Frontmatter;

pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// The folder that has every template, and stands in for those that another lacks.
const FALLBACK: &str = "en";

/// A language is ruled out by one foreign letter for this many of its words.
const WORDS_PER_FOREIGN_LETTER: usize = 5;

/// The fallback, then the others by name. A test holds that none is left out for a mistake.
static FOLDERS: LazyLock<Vec<LanguageFolder>> = LazyLock::new(|| {
    let mut folders: Vec<_> = TEMPLATES.dirs().filter_map(LanguageFolder::read).collect();
    folders.sort_by_key(|it| (it.tag != FALLBACK, it.tag));
    folders
});

/// The language of a page's prose. The default is English.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProseLanguage(usize);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LanguageManifest {
    name: String,
    headings: [String; 6],
    /// A pattern for one word, or for one character where words have no spaces.
    word: String,
    /// A pattern for a letter of another language that shares its words, as Japanese does with Chinese.
    foreign: Option<String>,
    /// Characters that tell it from a language with the same `word`.
    #[serde(default)]
    marks: Vec<String>,
}

struct LanguageFolder {
    tag: &'static str,
    name: String,
    headings: [String; 6],
    word: Regex,
    foreign: Option<Regex>,
    marks: HashSet<char>,
}

impl LanguageFolder {
    fn read(folder: &'static Dir) -> Option<Self> {
        let source = folder.get_file(folder.path().join("language.json"))?.contents();
        let LanguageManifest { name, headings, word, foreign, marks } =
            serde_json::from_slice(source).ok()?;
        Some(Self {
            tag: folder.path().to_str()?,
            name,
            headings,
            word: Regex::new(&word).ok()?,
            foreign: foreign.as_deref().map(Regex::new).transpose().ok()?,
            marks: marks.concat().chars().collect(),
        })
    }

    /// How many words of `text` could be in this language, and how many characters must be.
    fn evidence(&self, text: &str) -> (usize, usize) {
        let words = self.word.find_iter(text).count();
        let foreign = self.foreign.as_ref().map_or(0, |it| it.find_iter(text).count());
        match foreign * WORDS_PER_FOREIGN_LETTER > words {
            true => (0, 0),
            false => (words, text.chars().filter(|c| self.marks.contains(c)).count()),
        }
    }
}

impl ProseLanguage {
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        (0..FOLDERS.len()).map(Self)
    }

    /// The language that most of some Markdown is in, leaving out code. Of equals, the first.
    pub fn of_text(markdown: &str) -> Self {
        let (mut prose, mut is_code) = (String::new(), false);
        for event in Parser::new(markdown) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_code = true,
                Event::End(TagEnd::CodeBlock) => is_code = false,
                Event::Text(text) | Event::Html(text) if !is_code => prose.extend([&*text, " "]),
                _ => {}
            }
        }
        Self::all().rev().max_by_key(|it| FOLDERS[it.0].evidence(&prose)).unwrap_or_default()
    }

    /// The language of a page's description and body.
    pub fn of_prompt_file(page: &str) -> Self {
        let frontmatter = Frontmatter::parse(page);
        let description = frontmatter.text("description").unwrap_or_default();
        Self::of_text(&format!("{description}\n\n{}", &page[frontmatter.body_start..]))
    }

    /// The name of its folder, which `--language` takes.
    pub fn tag(self) -> &'static str {
        FOLDERS[self.0].tag
    }

    /// What its speakers call it.
    pub fn name(self) -> &'static str {
        &FOLDERS[self.0].name
    }

    pub fn heading(self, section: Section) -> &'static str {
        &FOLDERS[self.0].headings[section as usize]
    }
}

impl clap::ValueEnum for ProseLanguage {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<ProseLanguage>> = LazyLock::new(|| ProseLanguage::all().collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.tag()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_folder_is_a_language_whose_headings_are_known() {
        assert_eq!(ProseLanguage::all().count(), TEMPLATES.dirs().count());
        for language in ProseLanguage::all() {
            for section in Section::ALL {
                assert_eq!(Section::of(language.heading(section)), Some(section));
            }
        }
    }

    #[test]
    fn a_text_is_in_the_language_of_most_of_its_prose() {
        for (text, tag) in [
            ("", "en"),
            ("Summarize a paper when the user says 总结.", "en"),
            ("用 GitHub Actions 发布", "zh-Hans"),
            ("用 GitHub Actions 發佈", "zh-Hant"),
            ("中文", "zh-Hans"),
            ("執行：\n\n```\ngit log --since one week ago\n```", "zh-Hant"),
            ("論文を要約する", "en"),
            ("Итоги недели", "en"),
        ] {
            assert_eq!(ProseLanguage::of_text(text).tag(), tag, "{text}");
        }
    }
}
