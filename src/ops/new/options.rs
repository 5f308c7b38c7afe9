//! What a user can choose about a new skill. Each field is a flag, a question of the wizard and a template's variable.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::Language;
use crate::agents::claude;
use crate::skill::level::Level;
use crate::syntax::tools;
use crate::syntax::yaml::Value;

/// The Agent Skills standard's limit, in characters.
const MAX_DESCRIPTION: usize = 1024;
const MORE: &str = "More options";

/// What is wrong with an answer, as a sentence.
pub type Checked = Result<(), String>;

#[derive(Clone, Debug, Default, Serialize, clap::Args)]
#[group(skip)]
pub struct SkillOptions {
    /// What the skill does, key words first
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub description: Option<String>,

    /// When to use it, in the words that a user would type
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub when: Option<String>,

    /// Who may invoke it [default: both]
    #[arg(long, value_name = "WHO")]
    pub invoke: Option<Invoke>,

    /// 1 is SKILL.md alone, 2 adds references/, 3 adds scripts/ [default: 1]
    #[arg(short, long, value_parser = Level::parser(&["1", "2", "3"]))]
    #[serde(skip)]
    pub level: Option<Level>,

    /// The script's language; implies --level 3 [default: bash]
    #[arg(long)]
    pub lang: Option<Language>,

    /// A named argument, which steps use as $NAME; repeat for more
    #[arg(long = "arg", value_name = "NAME")]
    pub arguments: Vec<String>,

    /// A step of the process; repeat for more
    #[arg(long = "step", value_name = "TEXT", allow_hyphen_values = true)]
    pub steps: Vec<String>,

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

    /// The model to run it with, such as haiku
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

impl Level {
    pub const ALL: [Self; 3] = [Self::One, Self::Two, Self::Three];

    /// Reads a `--level` that is one of `numbers`.
    pub fn parser(numbers: &'static [&'static str]) -> impl TypedValueParser<Value = Self> {
        let level = |number: String| Self::ALL.into_iter().find(|it| it.to_string() == number).ok_or("no such level");
        PossibleValuesParser::new(numbers).try_map(level)
    }
}

impl SkillOptions {
    pub fn level(&self) -> Level {
        self.level.unwrap_or(if self.lang.is_some() { Level::Three } else { Level::One })
    }

    /// Whether any option is given that a template decides for itself. `--template` conflicts with the same ones.
    pub fn rules_out_template(&self) -> bool {
        let lists = [&self.arguments, &self.steps, &self.allow, &self.disallow, &self.paths];
        let has_choice = self.invoke.is_some() || self.level.is_some() || self.lang.is_some();
        has_choice || self.fork || lists.iter().any(|list| !list.is_empty())
    }

    pub fn check(&self) -> Checked {
        let texts = [("description", self.description.as_slice()), ("when", self.when.as_slice())];
        let lists = [("model", self.model.as_slice()), ("step", &self.steps), ("paths", &self.paths)];
        if let Some((flag, _)) = texts.iter().chain(&lists).find(|it| it.1.iter().any(|text| text.trim().is_empty())) {
            return Err(format!("`--{flag}` is empty"));
        }
        check_listing(self.description.as_deref().unwrap_or_default(), self.when.as_deref().unwrap_or_default())?;
        check_arguments(&self.arguments)?;
        self.allow.iter().chain(&self.disallow).try_for_each(|rules| check_rules(rules))?;
        check_language(self.lang, self.level())
    }

    /// The flags that give these options, less those that only repeat a default.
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
        add("invoke", self.invoke.filter(|it| *it != Invoke::Both).map(flag_value).as_slice());
        add("level", Some(self.level()).filter(|it| *it > Level::One).map(|it| it.to_string()).as_slice());
        add("lang", self.lang.map(flag_value).as_slice());
        add("arg", &self.arguments);
        add("step", &self.steps);
        add("allow", &self.allow);
        add("disallow", &self.disallow);
        add("paths", &self.paths);
        add("model", self.model.as_slice());
        add("effort", self.effort.as_slice());
        flags.extend(self.fork.then(|| "--fork".into()));
        flags
    }

    /// The Level 1 page of a skill called `name`.
    pub fn page(&self, name: &str) -> crate::base::error::Result<String> {
        let single = |lists: &[String]| lists.iter().flat_map(|rules| split_rules(rules)).collect();
        let mut data =
            serde_json::json!(Self { allow: single(&self.allow), disallow: single(&self.disallow), ..self.clone() });
        data["name"] = name.into();
        crate::template::builtin::render("skill/SKILL.md", &data)
    }

    /// The frontmatter keys that flags set over a template's own.
    pub(super) fn keys<'a>(&'a self, name: &'a str) -> Vec<(&'a str, &'a str)> {
        let keys = [
            ("description", &self.description),
            ("when_to_use", &self.when),
            ("model", &self.model),
            ("effort", &self.effort),
        ];
        [("name", name)]
            .into_iter()
            .chain(keys.into_iter().filter_map(|(key, it)| Some((key, it.as_deref()?))))
            .collect()
    }
}

/// How a choice is typed after its flag.
pub fn flag_value(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// Checks the two texts that the model is shown in its list of skills.
pub fn check_listing(description: &str, when: &str) -> Checked {
    let length = description.chars().count();
    if length > MAX_DESCRIPTION {
        return Err(format!("the description has {length} characters, and the limit is {MAX_DESCRIPTION}"));
    }
    let (length, limit) = (length + when.chars().count(), claude::LISTED_DESCRIPTION);
    if length > limit {
        return Err(format!("what it does and when to use it have {length} characters, and the model sees {limit}"));
    }
    Ok(())
}

pub fn check_language(language: Option<Language>, level: Level) -> Checked {
    if language.is_some() && level < Level::Three {
        return Err(format!("`--lang` needs `--level 3`: a skill at level {level} has no script"));
    }
    Ok(())
}

pub fn check_arguments(names: &[String]) -> Checked {
    for (index, name) in names.iter().enumerate() {
        if !name.starts_with(char::is_alphabetic) || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            return Err(format!("`{name}` cannot name an argument: use a letter, then letters, digits, `-` or `_`"));
        }
        if name.starts_with("ARGUMENTS") {
            return Err(format!("`{name}` cannot name an argument: `$ARGUMENTS` stands for all of them"));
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
        Some(rule) => {
            Err(format!("`{rule}` is not a rule: write a tool, as `Read`, or a pattern, as `Bash(git diff *)`"))
        }
        None => Ok(()),
    }
}

fn split_rules(rules: &str) -> Vec<String> {
    tools::rules(&Value::Text(rules.into()))
}
