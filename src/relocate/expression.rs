//! Works out a path that a program builds from pieces, without parsing the program's language.
//!
//! The caller has already found a folder name such as `commands`. From there, this module reads
//! backwards over quotes, commas, `/` and `+` to collect the earlier pieces, until it reaches a
//! variable. It then looks up that variable's value and repeats. For example:
//!
//! ```text
//! base = root / ".claude"
//! os.listdir(base / "commands")
//!
//! first reading    start: base    names: commands
//! second reading   start: root    names: .claude, commands
//! ```

use foldhash::HashMap;

use super::parts::{Pattern, pattern};
use crate::base::text;

/// A path that a program builds from pieces, such as `join(root, ".claude", name)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PathExpression {
    /// The variable or function call at the start of the path, in lower case, such as `root`. Empty
    /// for a literal path.
    pub start: String,
    /// The path components after `start`. A component that is computed at run time is stored as
    /// `*`.
    pub names: Vec<String>,
}

/// Matches an assignment such as `x = value`, or a loop such as `for x in value`. The capture group
/// is the value.
static ASSIGNMENT: Pattern =
    pattern!(r"(?m)\w+(?:: ?\w+)?[ \t]*[:?]?=[ \t]*([^=>\s].*)|(?-u:\b)for \w+ in ([^;\n]*)");

/// The first assignment to each variable in a program's source.
pub struct Variables<'a> {
    source: &'a str,
    assignments: HashMap<&'a str, &'a str>,
}

impl<'a> Variables<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut assignments = HashMap::default();
        // Store the whole assignment, and extract the value only when it is needed. Regex capture
        // groups are slow, and few values are ever looked up.
        for assignment in ASSIGNMENT.find_iter(source).map(|found| found.as_str()) {
            let is_loop = |rest: &&str| !rest.trim_start().starts_with(['=', ':', '?']);
            let from_name = assignment.strip_prefix("for ").filter(is_loop).unwrap_or(assignment);
            let name = from_name.split([' ', '\t', ':', '?', '=']).next().unwrap_or_default();
            assignments.entry(name).or_insert(assignment);
        }
        Self { source, assignments }
    }

    fn value(&self, variable: &str) -> Option<&'a str> {
        let groups = ASSIGNMENT.captures(self.assignments.get(variable)?)?;
        groups.get(1).or(groups.get(2)).map(|group| group.as_str())
    }

    /// Returns the possible readings (interpretations) of the path expression that ends at byte
    /// offset `end`. The first reading is the path as written. Each later reading replaces one more
    /// variable with its value.
    pub fn readings(&self, end: usize) -> Vec<PathExpression> {
        static TWO_VARIABLES: Pattern =
            pattern!(r"^[\w.]*(?:[jJ]oin|resolve|Combine)\((\w+), ?(\w+)\);?\s*$");
        let (mut variable, written) =
            read(&self.source[text::floor_boundary(self.source, end.saturating_sub(300))..end]);
        // If the path contains `.claude`, the variable before `.claude` is a project folder. For
        // such a variable, the loop below also accepts a value that is built from two other
        // variables, as in `join(templates, language)`.
        let is_project = written.names.iter().any(|name| name == ".claude");
        let mut readings = vec![written];
        while let Some(value) =
            self.value(&variable).filter(|value| value.len() < 300 && readings.len() < 5)
        {
            let bare =
                value.trim_end_matches(|c: char| c.is_whitespace() || ";,)\"'`/".contains(c));
            let is_text =
                value[bare.len()..].contains(['"', '\'', '`']) || !bare.contains(['(', ' ', '[']);
            let (next, mut reading) =
                if let Some(join) = TWO_VARIABLES.captures(value).filter(|_| is_project) {
                    let start = format!("{} {}", &join[1], &join[2]).to_lowercase();
                    (join[1].to_owned(), PathExpression { start, names: vec!["*".into()] })
                } else if is_text && !value.contains("$(cd") && !value.contains("$(dirname") {
                    read(bare)
                } else {
                    (String::new(), PathExpression { start: value.to_lowercase(), names: vec![] })
                };
            reading.names.extend(readings.last().into_iter().flat_map(|last| last.names.clone()));
            readings.push(reading);
            variable = next;
        }
        readings
    }
}

/// Parses the path expression at the end of `text`, reading backwards. Returns the name of the
/// variable that the path starts with, and the path.
fn read(mut text: &str) -> (String, PathExpression) {
    static PIECE: Pattern = pattern!(
        r#"(?:\$\{\{[^{}]*\}\}"?|[$#]?\{[^{}\n"']*\}"?|\$\([^()\n]*\)"?|\$[\w:]+"?|[\w./\\*~%-])*$"#
    );
    // Matches the code that joins a quoted piece to the previous piece: `/` or `+`, a comma between
    // arguments, or a method such as `.join(`.
    static JOINT: Pattern = pattern!(
        r#"(?:\)?\s*[/+]\s*|,\s*|\)?\s*\.(?:join|joinpath|resolve|glob|rglob)\(|\s\.\s)[rf@]?["'`]$"#
    );
    static IN_JOIN: Pattern = pattern!(
        r"(?:[jJ]oin\w*|resolve|Path|Paths\.get|Path\.of|Combine|File|concat!)\((?:[^()\[\]]|\([^()]*\)|\((?:[^()]|\([^()]*\))*\))*$"
    );
    static OPERAND: Pattern = pattern!(r"(?:[\w.$:!]|\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])+$");
    static JOIN_PATH: Pattern = pattern!(r#"Join-Path\s+(\$[\w:]+)\s+["']?$"#);
    static FIRST_OF_TWO: Pattern = pattern!(r"\((\w+),\s*$");
    let (mut pieces, mut start, mut second) = (vec![], "", "");
    loop {
        let piece = PIECE.find(text).map_or("", |found| found.as_str());
        pieces.push(piece);
        text = &text[..text.len() - piece.len()];
        if let Some(variable) = JOIN_PATH.captures(text).and_then(|groups| groups.get(1)) {
            start = variable.as_str();
        }
        let Some(joint) = JOINT.find(text) else { break };
        text = &text[..joint.start()];
        if joint.as_str().starts_with(',') && !IN_JOIN.is_match(text) {
            break;
        }
        if let Some(earlier) = text.strip_suffix(['"', '\'', '`']) {
            text = earlier;
            continue;
        }
        let whole =
            if joint.as_str().starts_with(')') { format!("{text})") } else { text.to_owned() };
        let operand =
            OPERAND.find(&whole).map_or(text.len(), |found| found.start().min(text.len()));
        start = &text[operand..];
        // Two variables before `.claude`, as in `join(examples, name, ".claude")`, usually mean
        // each project inside the first variable's folder. Treat the second variable as the
        // wildcard `*`.
        if let Some(first) =
            FIRST_OF_TWO.captures(&text[..operand]).and_then(|groups| groups.get(1))
            && piece.starts_with(".claude")
        {
            (start, second) = (first.as_str(), start);
            pieces.push("*");
            break;
        }
        // Treat a variable between two quoted pieces as `*`, as with `name` in
        // `join(root, "plugins", name, "commands")`.
        let earlier = text[..operand].trim_end().strip_suffix([',', '/']).map(str::trim_end);
        let Some(earlier) = earlier.and_then(|text| text.strip_suffix(['"', '\''])) else { break };
        (text, start) = (earlier, "");
        pieces.push("*");
    }
    let mut names: Vec<&str> =
        pieces.iter().rev().flat_map(|piece| piece.split(['/', '\\'])).collect();
    names.retain(|name| !["", "."].contains(name));
    let is_computed = |name: &str| name.contains(['$', '{', '%']) || name == "~";
    if start.is_empty() && names.first().is_some_and(|name| is_computed(name)) {
        start = names.remove(0);
    }
    let names =
        names.iter().map(|name| if is_computed(name) { "*" } else { name }.to_owned()).collect();
    let variable = start
        .trim_start_matches("this.")
        .trim_start_matches("self.")
        .trim_matches(|c: char| !c.is_alphanumeric() && c != '_')
        .to_owned();
    (
        variable,
        PathExpression { start: format!("{start} {second}").trim_end().to_lowercase(), names },
    )
}
