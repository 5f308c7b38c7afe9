//! Lint rules for the Agent Skills standard, as its validator enforces it, and for the extra
//! requirements of an upload to claude.ai.

use unicode_normalization::UnicodeNormalization;

use super::prelude::*;
use crate::agents::standard;
use crate::base::program;
use crate::check::Profile;
use crate::skill::editor;
use crate::syntax::yaml;

define_rules! {
    checks: [Folder(check)];

    /// Error. Safe fix: adds missing quotes, comments out a repeated key, or removes a byte-order
    /// mark. Other causes have no fix.
    ///
    /// The frontmatter is missing, or is not the simple YAML that the validator of the Agent Skills
    /// standard accepts. The validator then rejects the skill. The validator does not accept inline
    /// lists (`[…]`), inline maps (`{…}`), YAML anchors or YAML tags.
    StandardFrontmatter = "standard-frontmatter", Error, Standard;

    /// Error.
    ///
    /// The frontmatter has a key that the Agent Skills standard does not define, so the standard's
    /// validator rejects the skill. The standard's keys are `name`, `description`, `license`,
    /// `compatibility`, `metadata` and `allowed-tools`.
    StandardKey = "standard-key", Error, Standard;

    /// Error.
    ///
    /// `name` is missing or does not follow the Agent Skills standard, so the standard's validator
    /// rejects the skill. The name must equal the folder's name. The name must be 1 to 64
    /// characters long, and contain only lower-case letters, digits and hyphens. It must not start
    /// or end with a hyphen, or have two hyphens in a row.
    StandardName = "standard-name", Error, Standard;

    /// Error.
    ///
    /// `description` is missing or has more than 1,024 characters, or `compatibility` has more than
    /// 500 characters. The validator of the Agent Skills standard then rejects the skill.
    StandardDescription = "standard-description", Error, Standard;

    /// Error, under `--profile upload` only.
    ///
    /// The skill does not meet the requirements for an upload to claude.ai or the Claude API, so
    /// the upload is refused. The name must be ASCII, and may not contain "claude" or "anthropic".
    /// The description may not contain `<` or `>`. The skill may have at most 200 files, and only
    /// one SKILL.md. The files must total less than 30 MB.
    Upload = "upload", Error, Standard;
}

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    if checked_file.options.profile == Profile::Claude {
        return;
    }
    if let Some(finding) = frontmatter(checked_file) {
        return findings.push(finding);
    }
    check_keys(checked_file, findings);
    // The standard's validator reads every scalar as a string, so `name: 123` is the text "123".
    let typed = |key: &str| {
        let field = checked_file.frontmatter.field(key)?;
        match &field.value {
            Value::Text(text) => Some(text.as_str()),
            Value::List(_) | Value::Map(_) => None,
            _ => Some(&checked_file.text[field.value_span.clone()]),
        }
    };
    let declared = typed("name").map(str::trim).filter(|name| !name.is_empty());
    let problem = declared.map_or(Some("is missing".into()), |declared| {
        let differs = !declared.nfkc().eq(checked_file.target.name.nfkc());
        name::nonstandard(declared).or_else(|| {
            differs
                .then(|| format!("differs from the folder's name, `{}`", checked_file.target.name))
        })
    });
    if let Some(problem) = problem {
        let help = format!(
            "make the folder and `name:` both `{}`; `{} rename` also updates references to the skill",
            name::standardized(checked_file.target.name),
            program::name()
        );
        findings.push(
            checked_file
                .at_value(Rule::StandardName, "name", format!("the name {problem}"))
                .help(help),
        );
    }
    let description = typed("description").unwrap_or_default();
    if description.trim().is_empty() {
        findings.push(checked_file.at_value(
            Rule::StandardDescription,
            "description",
            "the standard requires a `description` that is a string",
        ));
    }
    for (key, limit) in
        [("description", standard::DESCRIPTION), ("compatibility", standard::COMPATIBILITY)]
    {
        let length = typed(key).map(|text| text.chars().count());
        if length.is_some_and(|length| length > limit)
            || key != "description"
                && length.is_none()
                && checked_file.frontmatter.get(key).is_some()
        {
            findings.push(checked_file.at_value(
                Rule::StandardDescription,
                key,
                format!("`{key}` must be text of at most {limit} characters"),
            ));
        }
    }
    if checked_file.options.profile == Profile::Upload {
        upload(checked_file, declared.unwrap_or_default(), description, findings);
    }
}

fn check_keys(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for field in checked_file
        .frontmatter
        .fields
        .iter()
        .filter(|field| !standard::KEYS.contains(&field.key.as_str()))
        .take(40)
    {
        let finding = checked_file.at(
            Rule::StandardKey,
            field.key_span.clone(),
            format!("the standard has no key `{}`", field.key),
        );
        findings
            .push(finding.help(format!("the standard's keys are {}", quoted_list(standard::KEYS))));
    }
}

fn frontmatter(checked_file: &CheckedFile) -> Option<Finding> {
    let CheckedFile { text, frontmatter, .. } = checked_file;
    let at = |span, message: &str| checked_file.at(Rule::StandardFrontmatter, span, message);
    if checked_file.file.saved_as.has_mark() {
        return Some(
            at(0..0, "the file has a byte-order mark before the frontmatter").fix(Fix::reencode()),
        );
    }
    if let Some(damage) = &checked_file.damage {
        return Some(at(damage.span.clone(), "the frontmatter cannot be read").note(&damage.cause));
    }
    let Some(block) = frontmatter.block.clone() else {
        return Some(at(0..0, "the standard requires frontmatter, and this file has none"));
    };
    let to_strict = || editor::strict(text).map(|strict| Fix::rewrite(text, &strict));
    if let Reading::SecondTry(flaw) = &frontmatter.reading {
        return Some(
            at(flaw.offset..flaw.offset, "this frontmatter is not valid YAML")
                .note(&flaw.cause)
                .fix(to_strict()),
        );
    }
    let mut keys = HashSet::default();
    if let Some(repeat) = frontmatter.fields.iter().find(|field| !keys.insert(&field.key)) {
        return Some(at(repeat.key_span.clone(), "this key is repeated").fix(to_strict()));
    }
    let offset = block.start + yaml::parse(&text[block]).ok()?.first_shorthand?;
    Some(
        at(
            offset..offset + 1,
            "the standard's validator does not accept `[…]`, `{…}`, YAML anchors or YAML tags",
        )
        .help("write each list item on its own line after `- `, and put text in quotes"),
    )
}

fn upload(checked_file: &CheckedFile, name: &str, description: &str, findings: &mut Vec<Finding>) {
    findings.extend(
        standard::upload_name_problem(name)
            .map(|problem| checked_file.at_value(Rule::Upload, "name", problem)),
    );
    if description.contains(['<', '>']) {
        findings.push(checked_file.at_value(
            Rule::Upload,
            "description",
            "an uploaded skill's description may not have `<` or `>`",
        ));
    }
    let packed =
        checked_file.files().iter().filter(|file| standard::why_left_out(&file.name).is_none());
    let sizes =
        packed.map(|file| (file.name.as_str(), checked_file.tree.size(&file.path).unwrap_or(0)));
    findings.extend(
        standard::upload_files_problem(sizes)
            .map(|problem| checked_file.finding(Rule::Upload, problem)),
    );
}
