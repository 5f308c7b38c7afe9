//! The six sections of a skill, and the headings that people give them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Overview,
    WhenToUse,
    Process,
    Rationalizations,
    RedFlags,
    Verification,
}

/// In lower case, with the commonest first.
#[rustfmt::skip]
const TITLES: [(Section, &[&str]); 6] = [
    (Section::Overview, &["overview", "purpose", "概述", "简介", "概要"]),
    (Section::WhenToUse, &["when to use", "triggers", "何时使用", "使用场景", "适用场景"]),
    (Section::Process, &[
        "process", "workflow", "steps", "procedure", "instructions", "core instructions", "your task", "task",
        "流程", "工作流程", "步骤", "执行步骤", "操作步骤", "步驟", "手順", "절차",
        "proceso", "pasos", "processus", "étapes", "ablauf", "schritte", "passos", "шаги",
    ]),
    (Section::Rationalizations, &["common rationalizations", "rationalizations", "常见借口"]),
    (Section::RedFlags, &["red flags", "危险信号", "红线"]),
    (Section::Verification, &["verification", "验证", "検証"]),
];

impl Section {
    /// The section that a heading names, and how far down that section's list of titles it is.
    pub fn named(heading: &str) -> Option<(Self, usize)> {
        let title = bare(heading);
        TITLES.iter().find_map(|(section, titles)| Some((*section, titles.iter().position(|it| *it == title)?)))
    }
}

/// Whether a heading names some kind of process, as "The Review Process" does.
pub fn is_kind_of_process(heading: &str) -> bool {
    let title = bare(heading);
    [" process", " workflow", " procedure", "流程"].iter().any(|ending| title.ends_with(ending))
        && !["example", "示例"].iter().any(|word| title.contains(word))
}

/// Whether a heading is that of a numbered step, as "Step 2: Build" and "第二步" are.
pub fn is_step(heading: &str) -> bool {
    let title = bare(heading);
    let is_number =
        |rest: &str| rest.trim_start().starts_with(|c: char| c.is_numeric() || "一二三四五六七八九".contains(c));
    ["step", "phase", "步骤", "阶段"].iter().any(|word| title.strip_prefix(word).is_some_and(is_number))
        || title.strip_prefix('第').is_some_and(|rest| is_number(rest) && rest.contains('步'))
}

/// A heading in lower case, less its numbering, emoji, article and subtitle.
fn bare(heading: &str) -> String {
    let lower = heading.to_lowercase();
    let unnumbered =
        lower.split_once('、').filter(|(number, _)| number.chars().count() == 1).map_or(&*lower, |it| it.1);
    let title = unnumbered.trim_start_matches(|c: char| !c.is_alphabetic());
    let title = title.split([':', '：', '(', '（', '—']).next().and_then(|it| it.split(" - ").next()).unwrap_or(title);
    title.trim_start_matches("the ").trim_end_matches(|c: char| !c.is_alphanumeric()).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_known_through_their_decoration() {
        for heading in ["Process", "The Process", "2. STEPS:", "🔧 Workflow (in order)", "三、执行步骤", "Étapes"]
        {
            assert_eq!(Section::named(heading).map(|it| it.0), Some(Section::Process), "{heading}");
        }
        assert_eq!(Section::named("Red Flags - stop and follow the process"), Some((Section::RedFlags, 0)));
        assert_eq!(Section::named("Next Steps"), None);
    }

    #[test]
    fn kinds_of_process_and_steps() {
        assert_eq!(
            ["The Review Process", "Example Workflow", "Processes"].map(is_kind_of_process),
            [true, false, false]
        );
        assert_eq!(["Step 1: Go", "第二步：构建", "Steps", "第三方库"].map(is_step), [true, true, false, false]);
    }
}
