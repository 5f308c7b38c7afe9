//! What should not be shared, hidden, or started without asking.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::check::page::{Inspection, MOST};
use crate::check::{Finding, Fix, Rule};
use crate::diagnostic::Diagnostic;
use crate::syntax::{shell, text};

/// How each kind of secret starts, and how many characters at least follow.
const SECRETS: [(&str, usize, &str); 14] = [
    ("sk-ant-", 30, "an Anthropic key"),
    ("sk-proj-", 30, "an OpenAI key"),
    ("ghp_", 36, "a GitHub token"),
    ("gho_", 36, "a GitHub token"),
    ("ghs_", 36, "a GitHub token"),
    ("github_pat_", 50, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("AKIA", 16, "an AWS key"),
    ("AIza", 35, "a Google key"),
    ("xoxb-", 30, "a Slack token"),
    ("xoxp-", 30, "a Slack token"),
    ("sk_live_", 24, "a Stripe key"),
    ("npm_", 36, "an npm token"),
    ("PRIVATE KEY-----", 60, "a private key"),
];
const HOMES: [&str; 3] = ["/Users/", "/home/", ":\\Users\\"];
/// Folder names that stand for anyone.
const ANYONE: &str = "user users username you yourname your-name your_name me name example foo john jane alice bob dev developer \
                      runner node app ubuntu vscode linuxbrew shared public claude test someone myuser";
const SIDE_EFFECTS: [&str; 13] = [
    "git push",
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
    "rm -rf",
];

static STARTS: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| AhoCorasick::new(SECRETS.iter().map(|it| it.0).chain(HOMES)).ok());

pub fn check(page: &Inspection, findings: &mut Vec<Finding>) {
    check_text(page.subject.path, page.text, findings);
    invisible(page, findings);
    let is_unrestricted = |rule: &&String| ["Bash", "Bash(*)", "Bash(:*)", "Bash(*:*)", "*"].contains(&rule.as_str());
    if let Some(rule) = page.grants.iter().find(is_unrestricted) {
        let finding = page.at_value(
            Rule::UnrestrictedBash,
            "allowed-tools",
            format!("`{rule}` lets any command run without a prompt"),
        );
        findings.push(finding.help("name the commands, as in `Bash(git diff *)`"));
    }
    if page.frontmatter.model_can_invoke() {
        findings.extend(side_effects(page));
    }
}

/// The rules that hold for any file of a skill.
pub fn check_text(path: &Path, source: &str, findings: &mut Vec<Finding>) {
    let at = |rule, span, message: String| {
        let finding = Finding::new(rule, message);
        Finding { diagnostic: finding.diagnostic.at(path, source, span), ..finding }
    };
    let mut has_home = false;
    let found = STARTS.iter().flat_map(|starts| starts.find_iter(source)).filter_map(|start| {
        match SECRETS.get(start.pattern().as_usize()) {
            Some((.., what)) => {
                let finding = at(
                    Rule::Secret,
                    secret(source, start.range(), start.pattern().as_usize())?,
                    format!("this looks like {what}"),
                );
                Some(
                    finding
                        .note("a skill is shared, and sent to the model")
                        .help("revoke it, and read it from the environment"),
                )
            }
            None => {
                let span = home(source, start.range()).filter(|_| !std::mem::replace(&mut has_home, true))?;
                Some(
                    at(Rule::HomePath, span, "this path exists only on its author's machine".into())
                        .help("start it from `~`, the project or `${CLAUDE_SKILL_DIR}`"),
                )
            }
        }
    });
    findings.extend(found.take(MOST));
}

fn is_token(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_+/".contains(c)
}

/// What follows the telltale `start`, if it is long and varied enough to be no placeholder.
fn secret(source: &str, start: Range<usize>, kind: usize) -> Option<Range<usize>> {
    let from = text::run_end(source, start.end, |c| kind == SECRETS.len() - 1 && c.is_whitespace());
    let token = &source[from..text::run_end(&source[..text::floor_boundary(source, from + 300)], from, is_token)];
    let variety = token.bytes().collect::<std::collections::HashSet<_>>().len();
    let is_placeholder = ["example", "xxxx", "your", "1234567", "abcdef", "placeholder"]
        .iter()
        .any(|it| token.to_lowercase().contains(it));
    let is_random = token.contains(|c: char| c.is_ascii_digit())
        && token.contains(|c: char| c.is_ascii_uppercase())
        && variety >= 10;
    (token.len() >= SECRETS[kind].1
        && is_random
        && !is_placeholder
        && !source[..start.start].ends_with(|c: char| c.is_ascii_alphanumeric()))
    .then_some(from..from + token.len())
}

fn home(source: &str, start: Range<usize>) -> Option<Range<usize>> {
    let end = text::run_end(source, start.end, |c| c.is_alphanumeric() || "._-".contains(c));
    let user = source[start.end..end].to_lowercase();
    let is_rooted = source[start.clone()].starts_with(':')
        || !source[..start.start].ends_with(|c: char| c.is_alphanumeric() || "./*}".contains(c));
    let is_someone = user.len() > 1 && !user.starts_with('.') && !ANYONE.split(' ').any(|anyone| anyone == user);
    (is_rooted && is_someone && source[end..].starts_with(['/', '\\'])).then_some(start.start..end)
}

/// Takes every secret out of a finding, whichever rule it comes from.
pub fn redact(diagnostic: &mut Diagnostic) {
    let hide = |shown: &mut String| {
        let starts = STARTS
            .iter()
            .flat_map(|starts| starts.find_iter(shown.as_str()))
            .filter(|it| it.pattern().as_usize() < SECRETS.len());
        // An excerpt may end within the secret, so the start alone decides.
        let spans: Vec<_> =
            starts.map(|it| it.end()..text::run_end(shown, it.end(), is_token)).filter(|it| it.len() >= 16).collect();
        spans.into_iter().for_each(|span| shown.replace_range(span.clone(), &"*".repeat(span.len())));
    };
    if let Some(excerpt) = &mut diagnostic.excerpt {
        if diagnostic.code == Some(Rule::Secret.name()) {
            excerpt.text = "*".repeat(excerpt.span.len().min(12));
            excerpt.span = 0..excerpt.text.len();
        }
        hide(&mut excerpt.text);
    }
    [&mut diagnostic.message].into_iter().chain(&mut diagnostic.notes).chain(&mut diagnostic.helps).for_each(hide);
}

fn invisible(page: &Inspection, findings: &mut Vec<Finding>) {
    let source = page.text;
    // Every such character starts with one of these bytes.
    let starts = memchr::memchr3_iter(0xE2, 0xEF, 0xF3, source.as_bytes())
        .filter_map(|at| Some((at, source[at..].chars().next()?)));
    // The flags of England, Scotland and Wales are spelt with tag characters.
    let is_flag = |at: usize| source[text::floor_boundary(source, at.saturating_sub(28))..at].contains('\u{1f3f4}');
    let found: Vec<_> =
        starts.filter(|(at, c)| text::is_invisible(*c) && !is_flag(*at)).map(|(at, c)| at..at + c.len_utf8()).collect();
    if let Some(first) = found.first() {
        let finding = page.at(
            Rule::InvisibleCharacter,
            first.clone(),
            format!("this page has {}", crate::diagnostic::count(found.len(), "invisible character")),
        );
        let fix = Fix::edits(found.into_iter().map(|span| (span, String::new())).collect())
            .changing("the model no longer reads them");
        findings.push(finding.note("the model reads what a reviewer does not see").help("remove them").fix(fix));
    }
}

/// The page does such a thing by itself, or grants it and tells the model to.
fn side_effects(page: &Inspection) -> Option<Finding> {
    let (effect, at) = SIDE_EFFECTS.iter().find_map(|effect| {
        let is_granted = page
            .grants
            .iter()
            .any(|rule| rule.contains('(') && (shell::is_granted(rule, effect) || rule.contains(effect)));
        let is_about_it = ["deploy", "release", "publish", "ship"]
            .iter()
            .any(|word| page.subject.name.split([':', '-', '_']).next_back() == Some(word));
        if !is_granted && !is_about_it && page.injections.is_empty() {
            return None;
        }
        let is_forbidden = |at: usize| {
            ["never", "don't", "do not", "not ", "禁止", "不要"]
                .iter()
                .any(|it| page.line(at).to_lowercase().contains(it))
        };
        let is_done = |at: &usize| {
            page.is_injected(*at) || (is_granted || is_about_it) && !is_forbidden(*at) && !page.is_example(*at)
        };
        let in_grants = || {
            page.frontmatter
                .field("allowed-tools")
                .and_then(|it| Some(it.value_span.start + page.text[it.value_span.clone()].find(effect)?))
        };
        Some((effect, page.find(effect).take(MOST).find(is_done).or_else(in_grants)?))
    })?;
    let finding = page.at(
        Rule::SideEffects,
        at..at + effect.len(),
        format!("the model can start this by itself, and it runs `{effect}`"),
    );
    Some(finding.help("add `disable-model-invocation: true`"))
}
