//! The options for a new skill. Each field is a command-line flag, a question in the wizard, and a
//! template variable.

use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use regex::Regex;
use serde::Serialize;

use super::ScriptLanguage;
use crate::agents::claude;
use crate::base::error;
use crate::skill::editor::Editor;
use crate::skill::language::ProseLanguage;
use crate::skill::level::Level;
use crate::skill::section::Section;
use crate::syntax::tools;
use crate::syntax::yaml::Value;
use crate::template::builtin;

/// The longest description that the Agent Skills standard allows, in characters.
const MAX_DESCRIPTION: usize = 1024;
const MORE: &str = "More options";

/// The result of validating an option or a wizard answer. The error is the message to show.
pub type Checked = Result<(), String>;

#[derive(Clone, Debug, Default, Serialize, clap::Args)]
#[group(skip)]
pub struct SkillOptions {
    /// What the skill does, with the key words first
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub description: Option<String>,

    /// When to use the skill, in the words that a user would type
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub when: Option<String>,

    /// Who may invoke the skill [default: both]
    #[arg(long, value_name = "WHO")]
    pub invoke: Option<Invoke>,

    /// 1 is SKILL.md alone, 2 adds references/, 3 adds scripts/ [default: 1]
    #[arg(short, long, value_parser = Level::parser(&["1", "2", "3"]))]
    #[serde(skip)]
    pub level: Option<Level>,

    /// The script's language; implies --level 3 [default: bash]
    #[arg(long)]
    pub lang: Option<ScriptLanguage>,

    /// A named argument, which steps use as $NAME; repeat for more
    #[arg(long = "arg", value_name = "NAME")]
    pub arguments: Vec<String>,

    /// A step of the skill's process; repeat for more
    #[arg(long = "step", value_name = "TEXT", allow_hyphen_values = true)]
    pub steps: Vec<String>,

    /// A request that the skill should not be used for; repeat for more
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub not_for: Vec<String>,

    /// An excuse for skipping a step, and your answer; repeat for more
    #[arg(long = "excuse", value_name = "EXCUSE=ANSWER", value_parser = Excuse::parse, allow_hyphen_values = true)]
    pub excuses: Vec<Excuse>,

    /// Something that must never happen; repeat for more
    #[arg(long = "red-flag", value_name = "TEXT", allow_hyphen_values = true)]
    pub red_flags: Vec<String>,

    /// A check that proves the result; repeat for more
    #[arg(long = "verify", value_name = "TEXT", allow_hyphen_values = true)]
    pub checks: Vec<String>,

    /// The language of SKILL.md [default: the language of your answers]
    #[arg(long, ignore_case = true)]
    #[serde(skip)]
    pub language: Option<ProseLanguage>,

    /// Whether SKILL.md has only frontmatter and steps, with no other sections.
    #[arg(skip)]
    pub is_minimal: bool,

    /// Tools that run without a prompt, such as 'Bash(git diff *)'
    #[arg(long, value_name = "RULES", help_heading = MORE)]
    pub allow: Vec<String>,

    /// Tools that the skill may not use
    #[arg(long, value_name = "RULES", help_heading = MORE)]
    pub disallow: Vec<String>,

    /// Run in a subagent, which does not see the conversation
    #[arg(long, help_heading = MORE)]
    pub fork: bool,

    /// Offer the skill only once a matching file is touched; repeat for more
    #[arg(long, value_name = "GLOB", help_heading = MORE)]
    pub paths: Vec<String>,

    /// The model to run the skill with, such as haiku
    #[arg(long, help_heading = MORE)]
    pub model: Option<String>,

    /// How hard the model thinks
    #[arg(long, value_parser = claude::EFFORTS, help_heading = MORE)]
    pub effort: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Invoke {
    Both,
    User,
    Model,
}

impl Invoke {
    pub fn set_in(self, editor: &mut Editor) {
        for (key, is_needed, value) in [
            ("disable-model-invocation", self == Self::User, true),
            ("user-invocable", self == Self::Model, false),
        ] {
            if is_needed { editor.set_boolean(key, value) } else { editor.remove(key) }
        }
    }
}

/// One row of the skill's "Common Rationalizations" table: an excuse for skipping a step, and the
/// answer.
#[derive(Clone, Debug, Serialize)]
pub struct Excuse {
    pub excuse: String,
    pub answer: String,
}

impl Excuse {
    /// Parses `EXCUSE=ANSWER`, splitting at the first equals sign. The full-width `＝` of Chinese
    /// keyboards also counts.
    pub fn parse(typed: &str) -> Result<Self, String> {
        match typed.split_once(['=', '＝']).map(|(excuse, answer)| (excuse.trim(), answer.trim()))
        {
            Some((excuse, answer)) if !excuse.is_empty() && !answer.is_empty() => {
                Ok(Self { excuse: excuse.into(), answer: answer.into() })
            }
            _ => Err(
                "write `EXCUSE=ANSWER`: an excuse that the model might give for skipping a step, \
                 and your answer to that excuse"
                    .into(),
            ),
        }
    }

    /// The excuse as the user types it on the command line: `EXCUSE=ANSWER`.
    pub fn typed(&self) -> String {
        format!("{}={}", self.excuse, self.answer)
    }
}

impl Level {
    pub const ALL: [Self; 3] = [Self::One, Self::Two, Self::Three];

    /// A parser for `--level` that accepts only the given `numbers`.
    pub fn parser(numbers: &'static [&'static str]) -> impl TypedValueParser<Value = Self> {
        let level = |number: String| {
            Self::ALL.into_iter().find(|level| level.to_string() == number).ok_or("no such level")
        };
        PossibleValuesParser::new(numbers).try_map(level)
    }
}

impl SkillOptions {
    pub fn level(&self) -> Level {
        self.level.unwrap_or(if self.lang.is_some() { Level::Three } else { Level::One })
    }

    /// The language to write SKILL.md in. Uses `--language` if given, or else detects the language
    /// from the user's answers. With no answers, detects it from the skill's `name`.
    pub fn language(&self, name: &str) -> ProseLanguage {
        let lists = [
            self.description.as_slice(),
            self.when.as_slice(),
            &self.steps,
            &self.not_for,
            &self.red_flags,
            &self.checks,
        ];
        let answers: Vec<_> =
            lists.concat().into_iter().chain(self.excuses.iter().map(Excuse::typed)).collect();
        let text = if answers.is_empty() { name.to_owned() } else { answers.join("\n\n") };
        self.language.unwrap_or_else(|| ProseLanguage::of_text(&text))
    }

    /// The first flag that the user passed whose text goes in an optional section, such as Red
    /// Flags. A minimal SKILL.md has no such sections.
    pub fn section_flag(&self) -> Option<&'static str> {
        let counts = [
            ("--not-for", self.not_for.len()),
            ("--excuse", self.excuses.len()),
            ("--red-flag", self.red_flags.len()),
            ("--verify", self.checks.len()),
        ];
        counts.into_iter().find(|(_, count)| *count > 0).map(|(flag, _)| flag)
    }

    /// The first flag given that conflicts with using a template, because the template decides that
    /// part of the skill.
    pub fn flag_against_template(&self) -> Option<&'static str> {
        let given = [
            ("--level", self.level.is_some()),
            ("--lang", self.lang.is_some()),
            ("--arg", !self.arguments.is_empty()),
            ("--step", !self.steps.is_empty()),
            ("--allow", !self.allow.is_empty()),
            ("--disallow", !self.disallow.is_empty()),
            ("--fork", self.fork),
            ("--paths", !self.paths.is_empty()),
        ];
        given
            .into_iter()
            .find(|(_, is_given)| *is_given)
            .map(|(flag, _)| flag)
            .or_else(|| self.section_flag())
    }

    pub fn check(&self) -> Checked {
        let texts = [("description", self.description.as_slice()), ("when", self.when.as_slice())];
        let lists = [
            ("model", self.model.as_slice()),
            ("step", &self.steps),
            ("paths", &self.paths),
            ("not-for", &self.not_for),
            ("red-flag", &self.red_flags),
            ("verify", &self.checks),
        ];
        if let Some((flag, _)) = texts
            .iter()
            .chain(&lists)
            .find(|(_, values)| values.iter().any(|text| text.trim().is_empty()))
        {
            return Err(format!("`--{flag}` is empty"));
        }
        let when = when_to_use(None, self.when.as_deref(), &self.not_for, self.language(""))
            .ok()
            .flatten();
        check_listing(self.description.as_deref().unwrap_or_default(), &when.unwrap_or_default())?;
        check_arguments(&self.arguments)?;
        self.allow.iter().chain(&self.disallow).try_for_each(|rules| check_rules(rules))?;
        check_language(self.lang, self.level())
    }

    /// The command-line flags that reproduce these options. Flags with default values are left out.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![];
        let mut add = |flag: &str, values: &[String]| {
            for value in values {
                match value.starts_with('-') {
                    true => flags.push(format!("--{flag}={value}")),
                    false => flags.extend([format!("--{flag}"), value.clone()]),
                }
            }
        };
        add("description", self.description.as_slice());
        add("when", self.when.as_slice());
        add(
            "invoke",
            self.invoke.filter(|invoke| *invoke != Invoke::Both).map(flag_value).as_slice(),
        );
        add(
            "level",
            Some(self.level())
                .filter(|level| *level > Level::One)
                .map(|level| level.to_string())
                .as_slice(),
        );
        add("lang", self.lang.map(flag_value).as_slice());
        add("arg", &self.arguments);
        add("step", &self.steps);
        add("not-for", &self.not_for);
        add("excuse", &self.excuses.iter().map(Excuse::typed).collect::<Vec<_>>());
        add("red-flag", &self.red_flags);
        add("verify", &self.checks);
        add("language", self.language.map(flag_value).as_slice());
        add("allow", &self.allow);
        add("disallow", &self.disallow);
        add("paths", &self.paths);
        add("model", self.model.as_slice());
        add("effort", self.effort.as_slice());
        flags.extend(self.fork.then(|| "--fork".into()));
        flags
    }

    /// Renders the Level 1 SKILL.md for a skill called `name`.
    pub fn skill_md(&self, name: &str) -> crate::base::error::Result<String> {
        let single = |lists: &[String]| lists.iter().flat_map(|rules| split_rules(rules)).collect();
        let mut data = serde_json::json!(Self {
            allow: single(&self.allow),
            disallow: single(&self.disallow),
            ..self.clone()
        });
        data["name"] = name.into();
        let language = self.language(name);
        data["when_to_use"] =
            when_to_use(None, self.when.as_deref(), &self.not_for, language)?.into();
        data["headings"] = Section::ALL.map(|section| language.heading(section)).to_vec().into();
        crate::template::builtin::render(language, "skill/SKILL.md", &data)
    }

    /// Applies `--invoke` to the frontmatter of a SKILL.md that came from a template.
    pub(super) fn with_invoke(&self, skill_md: String) -> String {
        let Some(invoke) = self.invoke else { return skill_md };
        let mut editor = Editor::new(&skill_md);
        invoke.set_in(&mut editor);
        editor.finish().unwrap_or(skill_md)
    }

    /// Finds each `$name` in the steps that no `--arg` declares. Skips likely shell variables:
    /// names in capitals, and names that a step assigns.
    pub fn undeclared_arguments(&self) -> Vec<String> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:^|[^\\$])\$([a-z][a-z0-9_]*)(?-u:\b)").expect("the pattern is valid")
        });
        let steps = self.steps.join("\n");
        let mut names: Vec<String> = vec![];
        for (_, [name]) in NAME.captures_iter(&steps).map(|found| found.extract()) {
            let is_set =
                steps.contains(&format!("{name}=")) || steps.contains(&format!("for {name} in"));
            let is_known = self
                .arguments
                .iter()
                .chain(&names)
                .any(|known| known.split('-').next() == Some(name));
            if !is_set && !is_known {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// The text of `evals/triggers.json`, in skill-creator's format: prompts that should trigger
    /// the skill (from `--when`) and prompts that should not (from `--not-for`). If a flag's value
    /// contains text in quotes, only that text becomes a prompt.
    pub(super) fn evals(&self) -> String {
        let evals = |answers: &[String], should_trigger: bool| {
            let queries = answers.iter().flat_map(|answer| {
                let quoted =
                    Vec::from_iter(answer.split(['"', '“', '”', '「', '」']).skip(1).step_by(2));
                if quoted.is_empty() { answer.split([';', '；']).collect() } else { quoted }
            });
            let queries = queries
                .map(|query| query.trim().trim_start_matches(['/', '!']))
                .filter(|query| !query.is_empty());
            Vec::from_iter(
                queries.map(
                    |query| serde_json::json!({"query": query, "should_trigger": should_trigger}),
                ),
            )
        };
        format!(
            "{:#}\n",
            serde_json::json!(
                [evals(self.when.as_slice(), true), evals(&self.not_for, false)].concat()
            )
        )
    }

    /// The frontmatter keys and values that come from flags. These override the template's values.
    pub(super) fn keys<'a>(&'a self, name: &'a str) -> Vec<(&'a str, &'a str)> {
        let keys = [
            ("description", &self.description),
            ("when_to_use", &self.when),
            ("model", &self.model),
            ("effort", &self.effort),
        ];
        [("name", name)]
            .into_iter()
            .chain(keys.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?))))
            .collect()
    }
}

/// Builds the value of `when_to_use`: the situations to use the skill in, then a sentence on what
/// the skill is not for. Both belong here because the model sees this key before choosing a skill,
/// and sees the body only afterwards.
///
/// `earlier` is the existing value. Its text is kept, except that `when`, if given, replaces the
/// part that says when to use the skill.
pub fn when_to_use(
    earlier: Option<String>,
    when: Option<&str>,
    not_for: &[String],
    language: ProseLanguage,
) -> error::Result<Option<String>> {
    let sentence = |language, requests: &str| {
        builtin::line(language, "pointers/not-for", &serde_json::json!({"requests": requests}))
    };
    let earlier = earlier.unwrap_or_default();
    let mut openings = ProseLanguage::all()
        .filter_map(|language| Some(sentence(language, "\0").ok()?.split('\0').next()?.to_owned()));
    let found = openings.find_map(|opening| Some((earlier.find(&opening)?, opening.len())));
    let (situations, excluded) = found
        .map_or((&*earlier, ""), |(start, length)| (&earlier[..start], &earlier[start + length..]));
    let mut requests: Vec<&str> = vec![];
    for request in excluded
        .split("; ")
        .chain(not_for.iter().map(String::as_str))
        .map(|request| request.trim().trim_end_matches(['.', '。']))
    {
        if !request.is_empty() && !requests.contains(&request) {
            requests.push(request);
        }
    }
    if requests.is_empty() {
        return Ok(Some(when.unwrap_or(situations.trim()).to_owned())
            .filter(|situations| !situations.is_empty()));
    }
    let situations = when.unwrap_or(situations).trim();
    let joint = match situations.chars().next_back() {
        None | Some('。') => "",
        Some('.' | '!' | '?') => " ",
        Some(last) if last.is_ascii() || language == ProseLanguage::default() => ". ",
        Some(_) => "。",
    };
    Ok(Some(format!("{situations}{joint}{}", sentence(language, &requests.join("; "))?)))
}

/// The text that selects `choice` on the command line, such as `python` in `--lang python`.
pub fn flag_value(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// Checks the lengths of `description` and `when_to_use`, the two texts that the model sees in the
/// skill listing.
pub fn check_listing(description: &str, when: &str) -> Checked {
    let length = description.chars().count();
    if length > MAX_DESCRIPTION {
        return Err(format!(
            "the description has {length} characters, and the limit is {MAX_DESCRIPTION}"
        ));
    }
    check_listed_length(description, when)
}

pub fn check_listed_length(description: &str, when: &str) -> Checked {
    let (length, limit) =
        (description.chars().count() + when.chars().count(), claude::LISTED_DESCRIPTION);
    if length > limit {
        return Err(format!(
            "the description and `when_to_use` have {length} characters together, and the model sees only the first {limit}"
        ));
    }
    Ok(())
}

pub fn check_language(language: Option<ScriptLanguage>, level: Level) -> Checked {
    if language.is_some() && level < Level::Three {
        return Err(format!("`--lang` needs `--level 3`: a skill at level {level} has no script"));
    }
    Ok(())
}

pub fn check_arguments(names: &[String]) -> Checked {
    for (index, name) in names.iter().enumerate() {
        if !name.starts_with(char::is_alphabetic)
            || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        {
            return Err(format!(
                "`{name}` is not a valid argument name: use a letter, then letters, digits, `-` or `_`"
            ));
        }
        if name.starts_with("ARGUMENTS") {
            return Err(format!(
                "`{name}` is not a valid argument name: a name cannot start with `ARGUMENTS`, because `$ARGUMENTS` stands for all the arguments"
            ));
        }
        if names[..index].contains(name) {
            return Err(format!("two arguments are named `{name}`"));
        }
    }
    Ok(())
}

pub fn check_rules(rules: &str) -> Checked {
    let is_whole = |rule: &String| match rule.split_once('(') {
        Some((tool, rest)) => !tool.is_empty() && rest.ends_with(')'),
        None => !rule.contains(')'),
    };
    match split_rules(rules).iter().find(|rule| !is_whole(rule)) {
        Some(rule) => Err(format!(
            "`{rule}` is not a permission rule: write a tool, such as `Read`, or a pattern, such as `Bash(git diff *)`"
        )),
        None => Ok(()),
    }
}

fn split_rules(rules: &str) -> Vec<String> {
    tools::rules(&Value::Text(rules.into()))
}
