//! The human languages in which we can write a skill. Each language is a folder in `templates/`
//! that contains a `language.json`.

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

/// The default language, English. Its folder has every template, and is used when another language
/// lacks a template.
const FALLBACK: &str = "en";

/// Rules out a language if the text has more than one letter from a different script (see
/// `LanguageManifest::foreign`) per this many words. For example, Japanese shares characters with
/// Chinese, but its kana keep it from being detected as Chinese.
const WORDS_PER_FOREIGN_LETTER: usize = 5;

/// All the languages: English first, then the others sorted by tag. A folder with an invalid
/// `language.json` is silently skipped. To catch that mistake, a unit test checks that every folder
/// loads.
static FOLDERS: LazyLock<Vec<LanguageFolder>> = LazyLock::new(|| {
    let mut folders: Vec<_> = TEMPLATES.dirs().filter_map(LanguageFolder::read).collect();
    folders.sort_by_key(|folder| (folder.tag != FALLBACK, folder.tag));
    folders
});

/// The human language of a skill's text, as an index into [`FOLDERS`]. The default is English.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProseLanguage(usize);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LanguageManifest {
    name: String,
    headings: [String; 6],
    /// The mark between the items of a list in a sentence, if it is not a semicolon and a space.
    separator: Option<String>,
    /// A regex that matches one word of the language, or one character if the language has no
    /// spaces.
    word: String,
    /// A regex for letters which show that a text is in a different language that shares this one's
    /// script. For Chinese, the regex matches Japanese kana.
    foreign: Option<String>,
    /// Characters that distinguish this language from another one with the same `word` regex, such
    /// as Traditional from Simplified Chinese.
    #[serde(default)]
    marks: Vec<String>,
}

struct LanguageFolder {
    tag: &'static str,
    name: String,
    headings: [String; 6],
    separator: Option<String>,
    word: Regex,
    foreign: Option<Regex>,
    marks: HashSet<char>,
}

impl LanguageFolder {
    fn read(folder: &'static Dir) -> Option<Self> {
        let source = folder.get_file(folder.path().join("language.json"))?.contents();
        let LanguageManifest { name, headings, separator, word, foreign, marks } =
            serde_json::from_slice(source).ok()?;
        Some(Self {
            tag: folder.path().to_str()?,
            name,
            headings,
            separator,
            word: Regex::new(&word).ok()?,
            foreign: foreign.as_deref().map(Regex::new).transpose().ok()?,
            marks: marks.concat().chars().collect(),
        })
    }

    /// Scores how likely `text` is to be in this language. Returns the number of words that match
    /// the language's `word` regex and, as a tie-breaker, the number of characters that are
    /// distinctive of the language (`marks`).
    fn evidence(&self, text: &str) -> (usize, usize) {
        let words = self.word.find_iter(text).count();
        let foreign = self.foreign.as_ref().map_or(0, |foreign| foreign.find_iter(text).count());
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

    /// Detects the language of most of the text in `markdown`, ignoring code. In a tie, the
    /// language that is listed first wins.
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
        Self::all()
            .rev()
            .max_by_key(|language| FOLDERS[language.0].evidence(&prose))
            .unwrap_or_default()
    }

    /// Detects the language of a SKILL.md or command file, from its description and body.
    pub fn of_prompt_file(source: &str) -> Self {
        let frontmatter = Frontmatter::parse(source);
        let description = frontmatter.text("description").unwrap_or_default();
        Self::of_text(&format!("{description}\n\n{}", &source[frontmatter.body_start..]))
    }

    /// Returns the language's tag, such as `zh-Hans`. The tag is the name of its folder in
    /// `templates/`, and the value for `--language`.
    pub fn tag(self) -> &'static str {
        FOLDERS[self.0].tag
    }

    /// Returns the language's name, written in that language.
    pub fn name(self) -> &'static str {
        &FOLDERS[self.0].name
    }

    /// Returns the mark between the items of a list in a sentence.
    pub fn separator(self) -> &'static str {
        FOLDERS[self.0].separator.as_deref().unwrap_or("; ")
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
            ("論文を要約する", "ja"),
            ("個人情報保護方針の確認", "ja"),
            ("把本周的提交整理成一份周报，当用户说まとめ时使用", "zh-Hans"),
            ("Итоги недели", "en"),
        ] {
            assert_eq!(ProseLanguage::of_text(text).tag(), tag, "{text}");
        }
    }
}
