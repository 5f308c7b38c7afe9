//! The six standard sections of a SKILL.md, and how to recognise them by their headings.

use std::collections::BTreeSet;

use crate::skill::language::ProseLanguage;
use crate::syntax::outline::Outline;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Overview,
    WhenToUse,
    Process,
    Rationalizations,
    RedFlags,
    Verification,
}

/// The headings that identify each section. The standard heading comes first. The alternatives
/// follow in lower case, most common first.
#[rustfmt::skip]
const TITLES: [(Section, &[&str]); 6] = [
    (Section::Overview, &[
        "Overview", "purpose", "introduction", "about", "goal", "goals", "objective", "what this skill does",
        "what it does", "what this does", "概述", "简介", "簡介", "概要", "概览", "目的", "目标", "개요", "목적",
        "descripción general", "propósito", "objetivo", "aperçu", "vue d'ensemble", "objectif", "überblick", "übersicht",
        "zweck", "visão geral", "обзор", "назначение",
    ]),
    (Section::WhenToUse, &[
        "When to Use", "triggers", "when to apply", "when to invoke", "when to activate", "when this skill applies",
        "use when", "use cases", "何时使用", "何時使用", "使用场景", "使用場景", "适用场景", "使用时机", "触发条件",
        "使用場面", "使用タイミング", "いつ使うか", "사용 시점", "사용 시기", "cuándo usar", "cuándo usarlo",
        "quand l'utiliser", "quand utiliser", "wann verwenden", "anwendungsfälle", "quando usar", "когда использовать",
    ]),
    (Section::Process, &[
        "Process", "workflow", "steps", "procedure", "instructions", "core instructions", "detailed instructions",
        "your task", "task", "step by step", "step-by-step", "phases",
        "流程", "工作流程", "工作流", "步骤", "执行步骤", "操作步骤", "步驟", "手順", "ワークフロー", "절차", "워크플로",
        "proceso", "pasos", "flujo de trabajo", "instrucciones", "processus", "étapes", "procédure", "ablauf", "schritte",
        "vorgehen", "processo", "passos", "шаги", "процесс", "порядок действий",
    ]),
    (Section::Rationalizations, &[
        "Common Rationalizations", "rationalizations", "common rationalisations", "rationalisations",
        "rationalization prevention", "common excuses", "excuses", "常见借口", "常見藉口", "よくある言い訳", "흔한 변명",
        "excusas comunes", "excuses courantes", "häufige ausreden", "desculpas comuns", "частые отговорки",
    ]),
    (Section::RedFlags, &[
        "Red Flags", "warning signs", "guardrails", "危险信号", "危險信號", "红线", "禁止事项", "危険信号", "禁止事項",
        "위험 신호", "señales de alerta", "signaux d'alerte", "warnsignale", "sinais de alerta", "тревожные признаки",
    ]),
    (Section::Verification, &[
        "Verification", "verify", "success criteria", "acceptance criteria", "exit criteria",
        "definition of done", "done when", "验证", "驗證", "验收标准", "検証", "完了条件", "검증", "verificación",
        "vérification", "überprüfung", "verifizierung", "verificação", "проверка",
    ]),
];

/// Prefixes that identify a section whatever follows them, as in "When to Use This Skill".
const OPENINGS: [(Section, &str); 7] = [
    (Section::WhenToUse, "when to use "),
    (Section::Rationalizations, "common rationalizations "),
    (Section::RedFlags, "red flags "),
    (Section::Verification, "verification "),
    (Section::Verification, "validation checklist"),
    (Section::Verification, "self-verification"),
    (Section::Verification, "final verification"),
];

impl Section {
    pub const ALL: [Self; 6] = [
        Self::Overview,
        Self::WhenToUse,
        Self::Process,
        Self::Rationalizations,
        Self::RedFlags,
        Self::Verification,
    ];

    /// Returns the section that `heading` identifies, and the heading's rank in [`TITLES`]. A lower
    /// rank is a better match.
    pub fn named(heading: &str) -> Option<(Self, usize)> {
        let title = normalized(heading);
        let rank =
            |titles: &[&str]| titles.iter().position(|known| known.eq_ignore_ascii_case(&title));
        let listed = TITLES.iter().find_map(|(section, titles)| Some((*section, rank(titles)?)));
        let is_written = |section: &Self| {
            ProseLanguage::all().any(|language| language.heading(*section).to_lowercase() == title)
        };
        let listed = listed.or_else(|| Some((Self::ALL.into_iter().find(is_written)?, 0)));
        listed.or_else(|| {
            OPENINGS
                .iter()
                .find(|(_, prefix)| title.starts_with(prefix))
                .map(|(section, _)| (*section, usize::MAX))
        })
    }

    /// Returns the section that `heading` starts or belongs to. For example, "Step 2: Build"
    /// belongs to Process.
    pub fn of(heading: &str) -> Option<Self> {
        let is_process = is_step(heading) || is_kind_of_process(heading);
        Self::named(heading).map(|(section, _)| section).or(is_process.then_some(Self::Process))
    }

    /// Returns the section's standard English heading, for use in messages.
    pub fn title(self) -> &'static str {
        TITLES[self as usize].1[0]
    }
}

/// Returns the standard sections that a SKILL.md lacks, in order. A heading of any level counts,
/// and headings such as "Step 1" count as the Process section.
pub fn missing(outline: &Outline) -> Vec<Section> {
    let own = &outline.headings[usize::from(has_title(outline))..];
    // The first heading may be the title of the whole file. Count it as a section only if it
    // matches a known section heading: "Workflow" counts as Process, but "Release Workflow" is just
    // the skill's name.
    let titled = outline
        .headings
        .first()
        .and_then(|heading| Section::named(&heading.title))
        .map(|(section, _)| section);
    let present: BTreeSet<_> =
        own.iter().filter_map(|heading| Section::of(&heading.title)).chain(titled).collect();
    Section::ALL.into_iter().filter(|section| !present.contains(section)).collect()
}

/// Whether the first heading is the title of the whole file, and not the heading of a section.
pub fn has_title(outline: &Outline) -> bool {
    let [first, rest @ ..] = outline.headings.as_slice() else { return false };
    let is_alone = rest.iter().all(|heading| heading.depth > 1);
    first.depth == 1
        && !is_step(&first.title)
        && (is_alone || rest[0].depth > 1 && Section::of(&first.title).is_none())
}

/// Whether `heading` describes some kind of process, such as "The Review Process".
pub fn is_kind_of_process(heading: &str) -> bool {
    let title = normalized(heading);
    let is_the = heading.to_lowercase().starts_with("the ");
    let ends = |endings: &[&str]| endings.iter().any(|ending| title.ends_with(ending));
    (ends(&[" process", " workflow", " procedure", " phases", "流程"])
        || is_the && ends(&[" cycle", " loop"]))
        && !["example", "示例"].iter().any(|word| title.contains(word))
}

/// Whether `heading` starts a numbered step, such as "Step 2: Build" or "第二步".
pub fn is_step(heading: &str) -> bool {
    let title = normalized(heading);
    let is_number = |rest: &str| {
        rest.trim_start().starts_with(|c: char| c.is_numeric() || "一二三四五六七八九".contains(c))
    };
    [
        "step",
        "phase",
        "stage",
        "sprint",
        "fase",
        "etapa",
        "stap",
        "krok",
        "faz",
        "adım",
        "adim",
        "bước",
        "階段",
        "フェーズ",
        "этап",
        "步骤",
        "步驟",
        "阶段",
        "ステップ",
        "단계",
        "paso",
        "passo",
        "étape",
        "schritt",
        "шаг",
    ]
    .iter()
    .any(|word| title.strip_prefix(word).is_some_and(is_number))
        || title.strip_prefix('第').is_some_and(|rest| is_number(rest) && rest.contains('步'))
}

/// Normalises `heading` for comparison: converts it to lower case, and removes its numbering,
/// emoji, leading "the" and subtitle. "2. The Process (in order)" gives "process".
fn normalized(heading: &str) -> String {
    let lower = heading.to_lowercase();
    let unnumbered = lower
        .split_once('、')
        .filter(|(number, _)| number.chars().count() == 1)
        .map_or(&*lower, |(_, rest)| rest);
    let title = unnumbered.trim_start_matches(|c: char| !c.is_alphabetic());
    let title = title
        .split([':', '：', '(', '（', '—'])
        .next()
        .and_then(|start| start.split(" - ").next())
        .unwrap_or(title);
    title.trim_start_matches("the ").trim_end_matches(|c: char| !c.is_alphanumeric()).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_known_through_their_decoration() {
        for heading in [
            "Process",
            "The Process",
            "2. STEPS:",
            "🔧 Workflow (in order)",
            "三、执行步骤",
            "Étapes",
        ] {
            assert_eq!(
                Section::named(heading).map(|(section, _)| section),
                Some(Section::Process),
                "{heading}"
            );
        }
        assert_eq!(
            Section::named("Red Flags - stop and follow the process"),
            Some((Section::RedFlags, 0))
        );
        assert_eq!(Section::named("Next Steps"), None);
    }

    #[test]
    fn missing_sections_are_told_from_the_outline() {
        use Section::*;
        for (source, expected) in [
            (
                "# Release Workflow\n```\n## Overview\n```\n### 验证\n## RED FLAGS",
                &[Overview, WhenToUse, Process, Rationalizations][..],
            ),
            (
                "# Purpose\n## When to use this skill\n## Schritt 1\n## Excuses\n## Проверка",
                &[RedFlags],
            ),
        ] {
            assert_eq!(missing(&Outline::parse(source, 0)), expected);
        }
    }

    #[test]
    fn kinds_of_process_and_steps() {
        assert_eq!(
            ["The Review Process", "Example Workflow", "Processes"].map(is_kind_of_process),
            [true, false, false]
        );
        assert_eq!(
            ["Step 1: Go", "第二步：构建", "Steps", "第三方库"].map(is_step),
            [true, true, false, false]
        );
    }
}
