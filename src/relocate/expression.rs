//! Reading a path that a program puts together, backwards from its end, in any language's spelling.

use foldhash::HashMap;

use super::parts::{Pattern, pattern};
use crate::base::text;

/// A path such as `join(root, ".claude", name)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PathExpression {
    /// The variable or call that it starts at, in lower case. Empty for a plain path.
    pub start: String,
    /// The names after that, with `*` for each that is computed.
    pub names: Vec<String>,
}

/// Its group is the value.
static ASSIGNMENT: Pattern =
    pattern!(r"(?m)\w+(?:: ?\w+)?[ \t]*[:?]?=[ \t]*([^=>\s].*)|(?-u:\b)for \w+ in ([^;\n]*)");

/// Where each variable of a program gets its first value.
pub struct Variables<'a> {
    source: &'a str,
    assignments: HashMap<&'a str, &'a str>,
}

impl<'a> Variables<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut assignments = HashMap::default();
        // Finding groups is slow, and few of the values are ever asked for.
        for assignment in ASSIGNMENT.find_iter(source).map(|it| it.as_str()) {
            let is_loop = |it: &&str| !it.trim_start().starts_with(['=', ':', '?']);
            let from_name = assignment.strip_prefix("for ").filter(is_loop).unwrap_or(assignment);
            let name = from_name.split([' ', '\t', ':', '?', '=']).next().unwrap_or_default();
            assignments.entry(name).or_insert(assignment);
        }
        Self { source, assignments }
    }

    fn value(&self, variable: &str) -> Option<&'a str> {
        let groups = ASSIGNMENT.captures(self.assignments.get(variable)?)?;
        groups.get(1).or(groups.get(2)).map(|it| it.as_str())
    }

    /// The path that ends at `end`: as it is written, and then with one more variable filled in each time.
    pub fn readings(&self, end: usize) -> Vec<PathExpression> {
        static TWO_VARIABLES: Pattern =
            pattern!(r"^[\w.]*(?:[jJ]oin|resolve|Combine)\((\w+), ?(\w+)\);?\s*$");
        let (mut variable, written) =
            read(&self.source[text::floor_boundary(self.source, end.saturating_sub(300))..end]);
        // A project may be one of many in a folder, as in `join(templates, language)`.
        let is_project = written.names.iter().any(|it| it == ".claude");
        let mut readings = vec![written];
        while let Some(value) =
            self.value(&variable).filter(|it| it.len() < 300 && readings.len() < 5)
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
            reading.names.extend(readings.last().into_iter().flat_map(|it| it.names.clone()));
            readings.push(reading);
            variable = next;
        }
        readings
    }
}

/// The path that `text` ends with, and the name of the variable that it starts at.
fn read(mut text: &str) -> (String, PathExpression) {
    static PIECE: Pattern = pattern!(
        r#"(?:\$\{\{[^{}]*\}\}"?|[$#]?\{[^{}\n"']*\}"?|\$\([^()\n]*\)"?|\$[\w:]+"?|[\w./\\*~%-])*$"#
    );
    // What joins a quoted piece to the one before: an operator, a comma in a call, or a method.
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
        let piece = PIECE.find(text).map_or("", |it| it.as_str());
        pieces.push(piece);
        text = &text[..text.len() - piece.len()];
        if let Some(variable) = JOIN_PATH.captures(text).and_then(|it| it.get(1)) {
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
        let operand = OPERAND.find(&whole).map_or(text.len(), |it| it.start().min(text.len()));
        start = &text[operand..];
        // One project of many, as in `join(examples, name, ".claude")`.
        if let Some(first) = FIRST_OF_TWO.captures(&text[..operand]).and_then(|it| it.get(1))
            && piece.starts_with(".claude")
        {
            (start, second) = (first.as_str(), start);
            pieces.push("*");
            break;
        }
        // A variable in the middle, as in `join(root, "plugins", name, "commands")`.
        let earlier = text[..operand].trim_end().strip_suffix([',', '/']).map(str::trim_end);
        let Some(earlier) = earlier.and_then(|it| it.strip_suffix(['"', '\''])) else { break };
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
