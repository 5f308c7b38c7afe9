//! Skeleton files: the placeholder references and script that Levels 2 and 3 add when the author
//! has no material yet. A skeleton contains no made-up content.

use serde::Serialize;
use serde_json::json;

use crate::base::error::Result;
use crate::skill::language::ProseLanguage;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::quote;
use crate::template::builtin;

pub const EXAMPLE: &str = "references/example.md";
pub const STYLE_GUIDE: &str = "references/style-guide.md";

/// Hashes of the made-up sample files that version 0.2.0 wrote. A file with one of these hashes is
/// an unedited placeholder, and is removed when the user adds a real file of that kind.
const EARLIER_SAMPLES: &str = "5699aca6edbf 56af3b5ac596 d70022faebe2 d89f148f9421 7209d9c243db \
                               9351d7e151c2 e5b3d7603022 1e70a7e5c388 6076fea29a2a";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ScriptLanguage {
    #[default]
    Bash,
    Python,
    Node,
}

impl ScriptLanguage {
    /// The script's path in the skill, and the interpreter that runs the script.
    ///
    /// The script is not named after its skill: for a skill called `json`, a script `json.py` would
    /// shadow Python's own module. The skill calls the interpreter explicitly, because archives and
    /// Windows lose the executable bit.
    pub fn script(self) -> (&'static str, &'static str) {
        match self {
            Self::Bash => ("scripts/run.sh", "bash"),
            Self::Python => ("scripts/run.py", "python3"),
            Self::Node => ("scripts/run.mjs", "node"),
        }
    }
}

/// The facts about a skill that are filled into its skeleton (placeholder) files.
pub struct Skeleton {
    name: String,
    hint: String,
    parameters: Vec<Parameter>,
    /// Whether the skill also takes unnamed arguments.
    takes_more: bool,
}

#[derive(Serialize)]
struct Parameter {
    /// The variable name in the script, which is valid in Bash, Python and JavaScript.
    name: String,
    /// The parameter as the script's `--help` shows it, such as `VERSION`.
    label: String,
    is_required: bool,
    shell_value: String,
}

impl Skeleton {
    pub fn new(slash_name: &str, frontmatter: &Frontmatter) -> Self {
        let declared = frontmatter.arguments();
        let hint = frontmatter.get("argument-hint").map(ToString::to_string);
        let hint = hint.unwrap_or_else(|| {
            Vec::from_iter(declared.iter().map(|name| format!("<{name}>"))).join(" ")
        });
        let (names, takes_more) = match declared.is_empty() {
            true => names_in_hint(&hint),
            false => (declared.into_iter().map(|name| (name, true)).collect(), false),
        };
        let mut parameters: Vec<Parameter> = vec![];
        for (position, (typed, is_required)) in (1..).zip(names) {
            let name = typed.to_lowercase().replace([' ', '-'], "_");
            let is_usable = name.starts_with(|c: char| c.is_ascii_lowercase())
                && name.is_ascii()
                && !["help", "rest"].contains(&&*name)
                && parameters.iter().all(|earlier| earlier.name != name);
            let is_required = is_required && parameters.iter().all(|earlier| earlier.is_required);
            parameters.push(Parameter {
                label: name.to_uppercase(),
                name: if is_usable { name } else { format!("argument_{position}") },
                is_required,
                shell_value: format!("${{{position}{}}}", if is_required { "" } else { "-" }),
            });
        }
        Self { name: slash_name.into(), hint, parameters, takes_more }
    }

    /// The script's arguments, as in `VERSION [NOTES]`.
    pub fn usage(&self) -> String {
        let word = |parameter: &Parameter| match parameter.is_required {
            true => parameter.label.clone(),
            false => format!("[{}]", parameter.label),
        };
        let more = self.takes_more.then(|| "[ARGUMENT...]".to_owned());
        Vec::from_iter(self.parameters.iter().map(word).chain(more)).join(" ")
    }

    /// Renders the skeleton file at `path`, which is relative to the skill's folder.
    pub fn render(&self, path: &str, language: ProseLanguage) -> Result<String> {
        let data = json!({
            "request": quote::code_block(&format!("/{} {}", self.name, self.hint), "text"),
            "is_skeleton": true,
            "files": [],
            // The script has the skill's name inside a comment or a string. Replace any character
            // that could end the comment or string.
            "skill": self.name.replace(|c: char| !c.is_alphanumeric() && !"-_:".contains(c), "-"),
            "usage": self.usage(),
            "parameters": self.parameters,
            "least": self.parameters.iter().filter(|parameter| parameter.is_required).count(),
            "takes_more": self.takes_more,
        });
        builtin::render(language, &format!("skill/{path}"), &data)
    }

    /// Whether `content` is still the unedited skeleton for `path`. Differences in the skill's name
    /// are ignored, because the skill may have been renamed.
    pub fn is_untouched(&self, path: &str, content: &str) -> bool {
        let content = content.replace("\r\n", "\n");
        let is_same_line = |(written, found): (&str, &str)| {
            let around_name =
                written.split_once(&self.name).filter(|(before, _)| before.ends_with(['/', ' ']));
            written == found
                || around_name.is_some_and(|(before, after)| {
                    let name = found.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
                    name.is_some_and(|name| !name.contains(' '))
                })
        };
        let is_same = |written: String| {
            written.lines().count() == content.lines().count()
                && written.lines().zip(content.lines()).all(is_same_line)
        };
        EARLIER_SAMPLES.contains(&blake3::hash(content.as_bytes()).to_hex()[..12])
            || ProseLanguage::all().any(|language| self.render(path, language).is_ok_and(is_same))
    }
}

/// Parses the leading `<required>` and `[optional]` names of an `argument-hint`. Returns each name
/// with whether it is required, and whether the skill may take further arguments.
fn names_in_hint(hint: &str) -> (Vec<(String, bool)>, bool) {
    let (mut names, mut rest) = (vec![], hint.trim());
    while let Some((name, after)) =
        rest.strip_prefix(['<', '[']).and_then(|inside| inside.split_once(['>', ']']))
    {
        let is_plain = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || " -_".contains(c));
        if !is_plain {
            break;
        }
        names.push((name.to_owned(), rest.starts_with('<')));
        rest = after.trim_start();
    }
    let takes_more = names.is_empty() || !rest.is_empty();
    (names, takes_more)
}
