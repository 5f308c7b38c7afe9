//! Judges whether a skill's description tells the model enough to choose the skill. Also finds
//! steps with side effects, which suggest that only the user should invoke the skill.

use super::directives::Directives;
use crate::syntax::frontmatter::{self, Frontmatter};

/// A description of at most this many words is treated as just a title, too short to tell the model
/// when to use the skill. The limit is doubled for a description in Title Case.
const TITLE_WORDS: usize = 4;
/// The average number of characters per word in Chinese and Japanese, which have no spaces.
const CHARACTERS_PER_WORD: usize = 2;

/// Shell commands that affect other people, or that cannot be undone.
pub const SIDE_EFFECTS: [&str; 13] = [
    "npm publish",
    "cargo publish",
    "twine upload",
    "docker push",
    "kubectl apply",
    "kubectl delete",
    "terraform apply",
    "terraform destroy",
    "helm upgrade",
    "gh pr merge",
    "gh release create",
    "git push",
    "rm -rf",
];
const SIDE_EFFECT_VERBS: [&str; 5] = ["push", "deploy", "publish", "delete", "drop"];
const CHINESE_VERBS: [&str; 6] = ["推送", "部署", "发布", "發布", "删除", "刪除"];

/// Whether the description is missing, or just repeats the first line of the body. Claude Code uses
/// that line by default, so such a description adds nothing.
pub fn is_derived(source: &str, frontmatter: &Frontmatter) -> bool {
    let written = frontmatter.text("description");
    written.is_none()
        || written == frontmatter::derived_description(&source[frontmatter.body_start..])
}

/// Whether the model is allowed to invoke the skill, but is not told when to do so. That is the
/// case if there is no `when_to_use`, and the description is just a title or the first line of the
/// body.
pub fn is_weak(source: &str, frontmatter: &Frontmatter) -> bool {
    let says_little = || {
        is_derived(source, frontmatter)
            || frontmatter.text("description").is_some_and(|text| is_title(&text))
    };
    frontmatter.model_can_invoke() && frontmatter.text("when_to_use").is_none() && says_little()
}

fn is_title(description: &str) -> bool {
    let unspaced = description.chars().filter(|c| ('\u{3040}'..='\u{9fff}').contains(c)).count();
    let words = Vec::from_iter(description.split_whitespace().filter(|word| {
        word.contains(|c: char| c.is_alphabetic() && c < '\u{3040}' || c > '\u{9fff}')
    }));
    let has_capitals = unspaced == 0
        && words.iter().all(|word| word.len() <= 3 || word.starts_with(char::is_uppercase));
    let says_when =
        description.to_lowercase().contains("use ") || description.contains(['时', '時']);
    let length = words.len() + unspaced.div_ceil(CHARACTERS_PER_WORD);
    !says_when && (length <= TITLE_WORDS || has_capitals && length <= 2 * TITLE_WORDS)
}

/// Returns the first shell command or instruction verb in `steps` that pushes, deploys or deletes.
/// Lines that forbid something, such as "Never push", are skipped.
pub fn side_effect(steps: &str) -> Option<&'static str> {
    steps.lines().filter(|line| !Directives::Prohibitions.are_in(line)).find_map(|line| {
        let lower = line.to_lowercase();
        let clauses = lower
            .split([',', ';', '.', ':'])
            .flat_map(|clause| clause.split(" and "))
            .flat_map(|clause| clause.split(" then "));
        let mut verbs = clauses.filter_map(|clause| {
            clause.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())
        });
        let order =
            verbs.find_map(|verb| SIDE_EFFECT_VERBS.into_iter().find(|known| *known == verb));
        SIDE_EFFECTS
            .into_iter()
            .chain(CHINESE_VERBS)
            .find(|effect| lower.contains(effect))
            .or(order)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_are_told_from_descriptions() {
        for title in [
            "Release Command",
            "Create Pull Request for the Current Branch",
            "发布命令",
            "Fix a bug",
        ] {
            assert!(is_title(title), "{title}");
        }
        for description in
            ["Bumps the version with changesets.", "Use for releases", "把本周的提交整理成一份周报"]
        {
            assert!(!is_title(description), "{description}");
        }
    }

    #[test]
    fn an_order_has_a_side_effect_and_a_mention_has_none() {
        let steps = [
            "1. Tag it, and push the tag.",
            "Run `npm publish`",
            "Read the deploy log.",
            "Never push.",
            "部署到生产环境",
        ];
        assert_eq!(
            steps.map(side_effect),
            [Some("push"), Some("npm publish"), None, None, Some("部署")]
        );
    }
}
