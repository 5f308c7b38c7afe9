//! What should not be shared, hidden, or started without asking.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::base::diagnostic::Diagnostic;
use crate::base::text;
use crate::check::page::{Inspection, MOST};
use crate::check::{Finding, Fix, Rule};
use crate::syntax::{secrets, shell};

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

static HOME_STARTS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| text::finder(HOMES));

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
    findings.extend(secrets::find(source).take(MOST).map(|(span, what)| {
        let finding = at(Rule::Secret, span, format!("this looks like {what}"));
        finding.note("a skill is shared, and sent to the model").help("revoke it, and read it from the environment")
    }));
    let mut homes = HOME_STARTS.iter().flat_map(|starts| starts.find_iter(source));
    findings.extend(homes.find_map(|start| home(source, start.range())).map(|span| {
        let finding = at(Rule::HomePath, span, "this path exists only on its author's machine".into());
        finding.help("start it from `~`, the project or `${CLAUDE_SKILL_DIR}`")
    }));
}

fn home(source: &str, start: Range<usize>) -> Option<Range<usize>> {
    let end = text::run_end(source, start.end, |c| c.is_alphanumeric() || "._-".contains(c));
    let user = source[start.end..end].to_lowercase();
    let is_rooted = source[start.clone()].starts_with(':')
        || !source[..start.start].ends_with(|c: char| c.is_alphanumeric() || "./*}".contains(c));
    let is_someone =
        user.len() > 1 && user.starts_with(char::is_alphabetic) && !ANYONE.split(' ').any(|anyone| anyone == user);
    (is_rooted && is_someone && source[end..].starts_with(['/', '\\'])).then_some(start.start..end)
}

/// Takes every secret out of the findings, whichever rule they come from.
pub fn redact(findings: &mut [Finding]) {
    let place = |it: &Finding| Some((it.diagnostic.path.clone(), it.diagnostic.excerpt.as_ref()?.line));
    let lines: HashSet<_> = findings.iter().filter(|it| it.rule == Rule::Secret).filter_map(place).collect();
    for finding in findings {
        // An excerpt may hold only the middle of a secret, so nothing of its line is shown.
        let is_on_secret_line = place(finding).is_some_and(|place| lines.contains(&place));
        let Diagnostic { excerpt, message, notes, helps, .. } = &mut finding.diagnostic;
        excerpt.iter_mut().filter(|_| is_on_secret_line).for_each(|it| (it.text, it.span) = (String::new(), 0..0));
        [message].into_iter().chain(notes).chain(helps).for_each(|text| *text = secrets::masked(text));
    }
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
            format!("this page has {}", crate::base::diagnostic::count(found.len(), "invisible character")),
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
