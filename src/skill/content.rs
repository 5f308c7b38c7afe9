//! Classifies each section of an instruction file, such as CLAUDE.md, by its kind of content.
//!
//! A procedure is a series of steps that the reader carries out in order. A numbered list is not
//! always a procedure: authors also number principles ("1. Keep it simple") and the stages of a
//! program ("1. The browser sends a token"). So we require most steps to start with an action verb.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::directives::Directives;
use crate::syntax::outline::{Block, BlockKind, Outline};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ContentKind {
    /// Steps for one task, which only some conversations need.
    Procedure,
    /// Material to look things up in, such as tables, commands and code samples.
    Reference,
    /// Instructions on what to do or avoid, which apply in every conversation.
    Rules,
    /// A description of what the project is and how it works.
    Facts,
}

/// A section counts as a procedure only if its steps make up at least this fraction of its text.
const LEAST_STEP_SHARE: f32 = 0.3;

macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {
        LazyLock::new(|| Regex::new(concat!($($part),+)).expect("the pattern is valid"))
    };
}

/// Matches a step that starts with an action verb, such as "Run the tests". A condition such as "If
/// it fails," may come before the verb.
static ACTION: LazyLock<Regex> = pattern!(
    r"(?i)^(?:(?:if|when|once|after|before|in|for|on|from)\s[^,]{1,80},\s)?(?:(?:first|then|next|finally|optionally),?\s)?",
    r"(?:re-?)?(?-u:(?:add|analy[sz]e|append|apply|ask|branch|build|bump|call|cd|change|check|checkout|choose|clean|clear|",
    r"click|clone|close|collect|commit|compare|compile|configure|confirm|connect|copy|create|decide|declare|define|delete|",
    r"deploy|determine|document|download|draft|drop|edit|enable|execute|export|expose|extend|extract|fetch|file|fill|find|",
    r"fix|fork|format|generate|get|go|grep|identify|implement|import|include|inspect|install|investigate|launch|link|lint|",
    r"list|locate|log|look|make|mark|merge|modify|monitor|move|navigate|open|pick|place|plan|prepare|publish|pull|push|put|",
    r"read|rebase|record|refactor|register|release|remove|rename|replace|report|reproduce|resolve|review|run|save|scaffold|",
    r"search|select|set|stage|start|stop|submit|switch|sync|tag|test|trigger|update|upload|validate|verify|visit|wait|",
    r"watch|wire|write|npm|pnpm|yarn|bun|cargo|git|gh|uv|pip|docker))(?:[^a-z0-9_./-]|$)",
    r"|^.{0,30}?(?:运行|運行|执行|執行|创建|創建|建立|新建|新增|添加|编写|編寫|撰写|修改|更新|提交|推送|检查|檢查|确认|確認|打开|",
    r"安装|安裝|复制|複製|删除|刪除|注册|註冊|实现|實作|實現|构建|建置|部署|发布|發布|验证|驗證|重启|重啟|启动|啟動|合并|合併|",
    r"定义|定義|编辑|編輯|切换|阅读|查看|拉取|导出|导入|补充)",
);
/// Matches a line that states a general guideline, such as "Prefer tabs" or "Keep it simple".
static ADVICE: LazyLock<Regex> = pattern!(
    r"(?i)^(?-u:(?:use|prefer|keep|avoid|follow|always|no|only|ensure|be|favou?r|stick|match|treat|all|every)\b)",
    r"|(?-u:\b(?:must|should)\b)|使用|优先|優先|避免|保持|遵循|应该|應該|应当",
);
/// Matches a heading such as "Guidelines", whose list items are rules and not ordered steps.
static RULES_HEADING: LazyLock<Regex> = pattern!(
    r"(?i)(?-u:\b(?:rules?|principles?|guidelines?|guardrails|conventions?|standards|practices|style|polic(?:y|ies)|",
    r"constraints|philosophy|requirements|don'?ts?|never|always|reminders?|tips|notes|pitfalls|mistakes|gotchas|",
    r"considerations|priorities|anti-patterns)\b)|规则|規則|原则|原則|规范|規範|约定|約定|约束|禁止|注意|要求|最佳",
);
/// Matches a heading such as "Architecture" or "Roadmap", whose section describes the project and
/// gives no instructions.
static FACTS_HEADING: LazyLock<Regex> = pattern!(
    r"(?i)(?-u:\b(?:architecture|overview|features|structure|lifecycle|pipeline|algorithm|roadmap|todo|next steps|future|",
    r"examples?|decisions|goals|responsibilities|works)\b|\b(?:data|request|execution|control|auth\w*|message|core) flow\b)",
    r"|架构|架構|概述|结构|結構|数据流|資料流|原理|特性",
);
/// Matches a heading that introduces a task, such as "How to deploy" or "Release process".
static TASK_HEADING: LazyLock<Regex> = pattern!(
    r"(?i)(?-u:^(?:how to|to|adding|add|creating|cutting|releasing|publishing|deploying|upgrading|updating|setting up)\b",
    r"|\b(?:process|procedure|steps|workflow|runbook|setup)\b)|如何|步骤|步驟|流程|添加|新增",
);
/// Matches the number at the start of a step, such as "Step 2: ", "2. " or "第二步".
static STEP_NUMBER: LazyLock<Regex> = pattern!(
    r"(?i)^[^\w]*(?:(?<word>(?:step|phase|步骤|步驟|阶段|階段)\s*[0-9一二三四五六七八九]+|第.{1,2}步)|[0-9]+[.)、])[\s:.：、—–-]*",
);

impl ContentKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Procedure => "procedure",
            Self::Reference => "reference",
            Self::Rules => "rules",
            Self::Facts => "facts",
        }
    }

    /// Classifies the section under each heading. The results are in the order of the headings.
    ///
    /// Steps in a subsection count only for that subsection, and not for the section above it. For
    /// example, a "Common tasks" section with five step-by-step subsections is not classified as
    /// one procedure. Each of the five is, and can become its own skill.
    pub fn of_sections(source: &str, outline: &Outline) -> Vec<Self> {
        let parents = outline.parents();
        let kind_of = |index: usize| {
            let section = Section { source, outline, index };
            let title = &outline.headings[index].title;
            let is_described =
                |index: usize| FACTS_HEADING.is_match(&outline.headings[index].title);
            let describes = (is_described(index) || parents[index].is_some_and(is_described))
                && !is_task(title);
            if !describes
                && (!RULES_HEADING.is_match(title) || is_task(title))
                && section.has_steps()
            {
                Self::Procedure
            } else {
                section.other_kind()
            }
        };
        (0..outline.headings.len()).map(kind_of).collect()
    }
}

/// Returns the first line of each step in the section whose heading is at `index`, without Markdown
/// formatting or the step's number.
pub fn step_titles(source: &str, outline: &Outline, index: usize) -> Vec<String> {
    let section = Section { source, outline, index };
    let mut ways =
        [section.step_headings(), section.numbered_items(), section.numbered_lines()].into_iter();
    ways.find(|steps| !steps.is_empty())
        .unwrap_or_default()
        .into_iter()
        .map(|step| step.title)
        .collect()
}

/// Reduces one line of Markdown to plain text, by removing its list marker, step number, emphasis
/// and link targets.
pub fn plain(line: &str) -> String {
    static MARKUP: LazyLock<Regex> =
        pattern!(r"^\s*(?:[-*+#]+\s+)?(?:\[[ x]\]\s+)?|\*\*|`|\]\([^)]*\)|\[");
    let line = MARKUP.replace_all(line, "");
    STEP_NUMBER
        .replace(&line, "")
        .trim_start_matches(|c: char| !c.is_alphanumeric())
        .trim_end()
        .to_owned()
}

fn is_task(title: &str) -> bool {
    TASK_HEADING.is_match(&plain(title))
}

struct Step {
    title: String,
    bytes: usize,
    is_action: bool,
}

impl Step {
    fn new(text: &str) -> Self {
        let title = plain(text.lines().next().unwrap_or_default());
        // Also look for the verb after a label, as in "Schema: add the column".
        let after_label = title
            .split_once([':', '：'])
            .or_else(|| title.split_once(" - "))
            .map(|(_, rest)| rest.trim());
        let starts_with_verb =
            ACTION.is_match(&title) || after_label.is_some_and(|rest| ACTION.is_match(rest));
        Self {
            is_action: starts_with_verb && !Directives::Prohibitions.are_in(&title),
            title,
            bytes: text.len(),
        }
    }
}

struct Section<'a> {
    source: &'a str,
    outline: &'a Outline,
    index: usize,
}

impl Section<'_> {
    fn title(&self) -> &str {
        &self.outline.headings[self.index].title
    }

    fn span(&self) -> Range<usize> {
        self.outline.headings[self.index].span.end
            ..self.outline.section(self.source, self.index).end
    }

    /// Returns the range of the section's own text, between its heading and its first subheading.
    fn own_span(&self) -> Range<usize> {
        let first = self.outline.subheadings(self.index).first();
        self.span().start..first.map_or(self.span().end, |heading| heading.line_start(self.source))
    }

    fn has_steps(&self) -> bool {
        let least_steps = if is_task(self.title()) { 2 } else { 3 };
        let ways = [
            self.step_headings(),
            self.numbered_items(),
            self.numbered_lines(),
            self.ordered_prose(),
        ];
        ways.iter().any(|steps| {
            let actions = steps.iter().filter(|step| step.is_action).count();
            let bytes: usize = steps.iter().map(|step| step.bytes).sum();
            steps.len() >= least_steps
                && actions * 2 >= steps.len() + usize::from(!is_task(self.title()))
                && bytes as f32 >= LEAST_STEP_SHARE * self.span().len() as f32
        })
    }

    /// Returns the steps that are written as subheadings, such as "Step 1: Build".
    fn step_headings(&self) -> Vec<Step> {
        let subheadings = self.outline.subheadings(self.index);
        let depth = subheadings.first().map(|heading| heading.depth);
        let mut steps = vec![];
        for (index, heading) in
            (self.index + 1..).zip(subheadings).filter(|(_, heading)| Some(heading.depth) == depth)
        {
            let Some(number) = STEP_NUMBER.captures(&heading.title) else { continue };
            let step = Step::new(&heading.title);
            let is_action =
                step.is_action || number.name("word").is_some() && is_task(self.title());
            steps.push(Step {
                bytes: self.outline.section(self.source, index).len(),
                is_action,
                ..step
            });
        }
        steps
    }

    /// Returns the steps that are written as numbered list items. Each step extends to the next
    /// item, because authors often do not indent the code block that belongs to a step.
    fn numbered_items(&self) -> Vec<Step> {
        let span = self.own_span();
        let first = self
            .outline
            .lists
            .partition_point(|list| list.first().is_none_or(|item| item.span.start < span.start));
        let mut steps = vec![];
        for list in
            self.outline.lists[first..].iter().take_while(|list| list[0].span.start < span.end)
        {
            let ends = list
                .iter()
                .skip(1)
                .map(|next| next.span.start)
                .chain(list.last().map(|last| last.span.end));
            steps.extend(
                list.iter()
                    .zip(ends)
                    .map(|(item, end)| Step::new(&self.source[item.span.start..end])),
            );
        }
        steps
    }

    /// Returns the steps that are written as a shell comment (`# 1. Build`) or as a bold line
    /// (`**Step 1: Build**`).
    fn numbered_lines(&self) -> Vec<Step> {
        let text = &self.source[self.own_span()];
        let is_step = |line: &&str| line.starts_with(['#', '*']) && STEP_NUMBER.is_match(line);
        let lines = Vec::from_iter(text.lines().filter(is_step));
        lines
            .iter()
            .map(|line| Step { bytes: text.len() / lines.len(), ..Step::new(line) })
            .collect()
    }

    /// Returns the steps that are written as prose, such as "Run the tests, then tag the commit".
    /// Such prose counts only under a heading that introduces a task.
    fn ordered_prose(&self) -> Vec<Step> {
        static SEQUENCE: LazyLock<Regex> =
            pattern!(r"(?i)(?-u:\b(?:then|finally)\b)|然后|然後|最后|最後|接着");
        static CLAUSE_END: LazyLock<Regex> = pattern!(r"[.;:]\s+|,\s+(?:and\s+)?then\s+|[。；，]");
        let paragraphs =
            self.blocks(&self.own_span()).iter().filter(|block| block.kind == BlockKind::Paragraph);
        let text =
            Vec::from_iter(paragraphs.map(|block| &self.source[block.span.clone()])).join(" ");
        if !is_task(self.title()) || !SEQUENCE.is_match(&text) {
            return vec![];
        }
        let clauses =
            Vec::from_iter(CLAUSE_END.split(&text).filter(|clause| !clause.trim().is_empty()));
        let bytes = self.own_span().len() / clauses.len().max(1);
        clauses.into_iter().map(|clause| Step { bytes, ..Step::new(clause) }).collect()
    }

    fn blocks(&self, span: &Range<usize>) -> &[Block] {
        self.outline.blocks_in(span)
    }

    fn other_kind(&self) -> ContentKind {
        let (mut lookup_bytes, mut lines, mut rule_lines) = (0, 0, 0);
        for block in self.blocks(&self.span()) {
            let text = &self.source[block.span.clone()];
            match block.kind {
                BlockKind::Code | BlockKind::Table => lookup_bytes += text.len(),
                BlockKind::List | BlockKind::Paragraph => {
                    for line in
                        text.lines().filter(|line| !line.starts_with(' ') && !line.is_empty())
                    {
                        let is_command = line.trim_start_matches(['-', '*', ' ']).starts_with('`');
                        lookup_bytes += if is_command && block.kind == BlockKind::List {
                            line.len()
                        } else {
                            0
                        };
                        lines += 1;
                        rule_lines += usize::from(
                            Directives::All.are_in(line) || ADVICE.is_match(&plain(line)),
                        );
                    }
                }
                _ => {}
            }
        }
        let is_lookup = lookup_bytes * 2 > self.span().len();
        if RULES_HEADING.is_match(self.title())
            || !is_lookup && rule_lines > 0 && rule_lines * 3 >= lines
        {
            ContentKind::Rules
        } else if is_lookup {
            ContentKind::Reference
        } else {
            ContentKind::Facts
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ContentKind::{Facts, Procedure, Reference, Rules};
    use super::*;

    #[test]
    fn a_section_is_judged_by_what_it_says() {
        let samples = [
            (
                Procedure,
                "## Hotfixes\n1. Branch from the tag.\n2. **Code**: fix it.\n3. If it passes, push it.\n",
            ),
            (Procedure, "## Release\n### 1. Bump it\nx\n### 2. Tag it\nx\n### 3. Push it\nx\n"),
            (Procedure, "## Setup\n```sh\n# 1. Install\nnpm i\n# 2. Start it\nnpm start\n```\n"),
            (
                Procedure,
                "## How to ship\nRun the tests, then tag the commit. Finally, push the tag.\n",
            ),
            (Procedure, "## 上线\n1. 运行测试\n2. 在 `a.ts` 中更新版本号\n3. 推送标签\n"),
            (Rules, "## Principles\n1. Write tests.\n2. Document it.\n3. Commit often.\n"),
            (Rules, "## Code\n1. Keep it simple.\n2. Use tabs.\n3. Never push.\n"),
            (
                Facts,
                "## Login\n1. The client sends a token.\n2. The server checks it.\n3. A session starts.\n",
            ),
            (Reference, "## Commands\n```sh\nnpm test\nnpm run build\n```\n"),
        ];
        for (kind, source) in samples {
            assert_eq!(
                ContentKind::of_sections(source, &Outline::parse(source, 0))[0],
                kind,
                "{source}"
            );
        }
    }
}
