//! The Agent Skills standard, as its validator reads it, and what an upload to claude.ai adds.

use unicode_normalization::UnicodeNormalization;

use super::prelude::*;
use crate::agents::standard;
use crate::base::program;
use crate::check::Profile;
use crate::skill::editor;
use crate::syntax::yaml;

define_rules! {
    checks: [Folder(check)];

    /// Error. Safe fix, for loose YAML, a repeated key and a byte-order mark.
    ///
    /// The frontmatter is missing, or is not the plain YAML that the standard's validator reads. That takes no `[…]`, `{…}`,
    /// anchors or tags.
    StandardFrontmatter = "standard-frontmatter", Error, Standard;

    /// Error.
    ///
    /// A key is none of `name`, `description`, `license`, `compatibility`, `metadata` and `allowed-tools`.
    StandardKey = "standard-key", Error, Standard;

    /// Error.
    ///
    /// `name` is missing, differs from the folder, or is not 1 to 64 lower-case letters, digits and single inner hyphens.
    StandardName = "standard-name", Error, Standard;

    /// Error.
    ///
    /// `description` is missing or has more than 1,024 characters, or `compatibility` has more than 500.
    StandardDescription = "standard-description", Error, Standard;

    /// Error, under `--profile upload` only.
    ///
    /// The skill breaks a rule of claude.ai and the API. The name must be ASCII, without "claude" or "anthropic"; the description
    /// may not have `<` or `>`; and the files must be at most 200, under 30 MB, with one SKILL.md.
    Upload = "upload", Error, Standard;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    if page.options.profile == Profile::Claude {
        return;
    }
    if let Some(finding) = frontmatter(page) {
        return findings.push(finding);
    }
    for field in page
        .frontmatter
        .fields
        .iter()
        .filter(|field| !standard::KEYS.contains(&field.key.as_str()))
        .take(40)
    {
        let finding = page.at(
            Rule::StandardKey,
            field.key_span.clone(),
            format!("the standard has no key `{}`", field.key),
        );
        findings.push(finding.help(format!("its keys are {}", quoted_list(standard::KEYS))));
    }
    // Its validator reads every scalar as the text that was typed.
    let typed = |key: &str| {
        let field = page.frontmatter.field(key)?;
        match &field.value {
            Value::Text(text) => Some(text.as_str()),
            Value::List(_) | Value::Map(_) => None,
            _ => Some(&page.text[field.value_span.clone()]),
        }
    };
    let declared = typed("name").map(str::trim).filter(|name| !name.is_empty());
    let problem = declared.map_or(Some("is missing".into()), |declared| {
        let differs = !declared.nfkc().eq(page.target.name.nfkc());
        name::nonstandard(declared)
            .or_else(|| differs.then(|| format!("differs from its folder, `{}`", page.target.name)))
    });
    if let Some(problem) = problem {
        let help = format!(
            "make the folder and `name:` both `{}`; `{} rename` carries its uses along",
            name::standardized(page.target.name),
            program::name()
        );
        findings.push(
            page.at_value(Rule::StandardName, "name", format!("the name {problem}")).help(help),
        );
    }
    let description = typed("description").unwrap_or_default();
    if description.trim().is_empty() {
        findings.push(page.at_value(
            Rule::StandardDescription,
            "description",
            "the standard needs a description, as text",
        ));
    }
    for (key, limit) in
        [("description", standard::DESCRIPTION), ("compatibility", standard::COMPATIBILITY)]
    {
        let length = typed(key).map(|text| text.chars().count());
        if length.is_some_and(|length| length > limit)
            || key != "description" && length.is_none() && page.frontmatter.get(key).is_some()
        {
            findings.push(page.at_value(
                Rule::StandardDescription,
                key,
                format!("`{key}` must be text of at most {limit} characters"),
            ));
        }
    }
    if page.options.profile == Profile::Upload {
        upload(page, declared.unwrap_or_default(), description, findings);
    }
}

fn frontmatter(page: &CheckedFile) -> Option<Finding> {
    let CheckedFile { text, frontmatter, .. } = page;
    let at = |span, message: &str| page.at(Rule::StandardFrontmatter, span, message);
    if page.file.saved_as.has_mark() {
        return Some(
            at(0..0, "a byte-order mark stands before the frontmatter").fix(Fix::reencode()),
        );
    }
    if let Some(damage) = &page.damage {
        return Some(at(damage.span.clone(), "the frontmatter cannot be read").note(&damage.cause));
    }
    let Some(block) = frontmatter.block.clone() else {
        return Some(at(0..0, "the standard needs frontmatter"));
    };
    let to_strict = || editor::strict(text).map(|strict| Fix::rewrite(text, &strict));
    if let Reading::SecondTry(flaw) = &frontmatter.reading {
        return Some(
            at(flaw.offset..flaw.offset, "this is not valid YAML")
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
        at(offset..offset + 1, "the standard's validator takes no `[…]`, `{…}`, anchors or tags")
            .help("write a list with `- `, and quote text"),
    )
}

fn upload(page: &CheckedFile, name: &str, description: &str, findings: &mut Vec<Finding>) {
    findings.extend(
        standard::upload_name_problem(name)
            .map(|problem| page.at_value(Rule::Upload, "name", problem)),
    );
    if description.contains(['<', '>']) {
        findings.push(page.at_value(
            Rule::Upload,
            "description",
            "an uploaded skill's description may not have `<` or `>`",
        ));
    }
    let packed = page.files().iter().filter(|file| standard::why_left_out(&file.name).is_none());
    let sizes = packed.map(|file| (file.name.as_str(), page.tree.size(&file.path).unwrap_or(0)));
    findings.extend(
        standard::upload_files_problem(sizes).map(|problem| page.finding(Rule::Upload, problem)),
    );
}
