use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// The page tells the model to call the Skill tool with a skill that has `disable-model-invocation: true`. The call is refused.
    ManualCall = "manual-call", Warning, Body;
}

/// Words of a line that warns against the call.
const AGAINST: [&str; 7] = ["not ", "never", "n't", "cannot", "disable-model", "不", "user to"];

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    let Some(view) = page.context.view else { return };
    let is_call = |at: &usize| {
        ["Skill tool", "Skill(", "Skill` tool", "Skill 工具"].iter().any(|it| page.text[*at..].starts_with(it))
    };
    let mut reported = HashSet::default();
    for at in page.find("Skill").filter(is_call).take(200).filter(|at| !page.is_example(*at)) {
        let line = text::line_near(page.text, at);
        let lower = page.text[line.clone()].to_lowercase();
        if AGAINST.iter().any(|word| lower.contains(word)) {
            continue;
        }
        let is_name = |c: char| c.is_ascii_alphanumeric() || "-_:".contains(c);
        for (offset, mark) in page.text[line.clone()].match_indices(['`', '"', '\'', '/', '(']) {
            let start = line.start + offset + mark.len();
            let span = start..text::run_end(page.text, start, is_name);
            let typed = &page.text[span.clone()];
            let winner =
                view.names().winner(&page.target.scope.slash_name(typed)).or_else(|| view.names().winner(typed));
            let Some(called) = winner.map(|index| &view.entries[index]) else { continue };
            let is_manual = called.frontmatter().is_some_and(|it| !it.model_can_invoke());
            let is_in_path = page.text[..start - 1].ends_with(is_name) && mark == "/";
            if is_manual && !is_in_path && called.path != page.target.path && reported.insert(&called.path) {
                let finding =
                    page.at(Rule::ManualCall, span, format!("the model cannot invoke `{typed}`, which is manual"));
                findings.push(finding.help("remove its `disable-model-invocation`, or have the user type it"));
            }
        }
    }
}
