//! Guesses the kind of text under a heading from the heading's words.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::skill::section;
use crate::syntax::outline::Outline;

/// The fewest similar headings, such as "Case 1" and "Case 2", that count as a series.
const SERIES: usize = 3;

/// Words that mark numbered headings as a sequence, as in "Task 2" or "Rule 3". The model needs
/// every part of a sequence, so these headings do not count as a series of references.
const IN_TURN: &str = "step|phase|stage|task|part|layer|tier|round|pass|gate|wave|rule|check|action|fase|etapa|parte|teil|partie|adım|krok|stap|bước|этап|\
                       階段|任务|任務|規則|フェーズ|手順|第";

/// Words that mark a heading as a section of rules. These words take precedence over the other word
/// lists.
const RULES: &str = "rule|rules|principle|principles|law|laws|constraints|guidelines|guardrails|boundaries|policy|must|always|\
                     never|cannot|do not|don t|don ts|donts|not to|critical|important|mandatory|safety|forbidden|prohibited|\
                     restrictions|warning|warnings|dangerous|definition of done|completion criteria|every session|every run|every time|non negotiable|non negotiables|hard gate|red flags|\
                     禁止|원칙|규칙|금지|правила|запрет|reglas|regras|règles|regeln|regole|regels|kurallar|zasady|原则|规则|必须|原則|規則|必須|约束|注意|红线|铁律|完成标准|完成標準|完成条件|完成條件|完了条件|ルール|制約";

/// Words that mark a section as needed on every use of the skill, unless the section is inside a
/// single step.
const EVERY_USE: &str = "requirements|checklist|core|essential|primary|主要|required|security|output|report|reporting format|response format|deliverable|return value|instructions|steps|task|behavior|\
                         behaviors|usage|how to use|using the|using this|quick start|quick reference|cheat sheet|cheatsheet|run|mistakes|pitfalls|anti patterns|best practices|\
                         gotchas|standards|conventions|context|role|prerequisites|input|inputs|arguments|before|first|decision|how it works|\
                         what is|related|see also|when to load|bundled|overview|concepts|file structure|directory structure|\
                         philosophy|preferred|recommended|default|scope|roles|personas|routing|execution|formato de respuesta|formato de resposta|formato de salida|formato de saída|format de sortie|ausgabeformat|\
                         mejores prácticas|bonnes pratiques|melhores práticas|最佳实践|最佳實踐|ベストプラクティス|チェックリスト|アンチパターン|检查清单|檢查清單|反模式|出力形式|\
                         クイックスタート|快速开始|快速開始|快速入门|inicio rápido|要求|输出|輸出|安全";

/// Words that mark a section as a catalogue, of which one use of the skill needs only a part. These
/// words take precedence over [`EVERY_USE`], as in "Core Capabilities".
const CATALOGUES: &str =
    "capabilities|expertise|categories|playbooks|frameworks|workflows|common tasks|operations";

/// Words that often mark what a skill is mainly for, or the groundwork for its other sections. They
/// are weaker signs than [`EVERY_USE`].
const CORE: &str = "core|fundamental|fundamentals|minimal|basic|basics|structure|structures|hierarchy|format|selection|protocol|\
                    scoring|criteria|quality|verification|checks|summary|final|main|key|running|writing|coding|prevention|architecture|\
                    logic|algorithm|calculation|核心|基本|总结|總結|逻辑|邏輯|算法|架构|架構|结构|結構|规范|規範";

/// Words that often mark a topic which only some uses of a skill touch.
const SIDE_TOPICS: &str = "install|installation|installing|scenarios|other|notes|specific|special|custom|\
                           multi|batch|support|tools|testing|mocking|integration|integrations|ci|deployment|production|\
                           monitoring|observability|maintenance|recovery|resume|migration|migrating|upgrading|extending|\
                           comparison|compared|vs|real world|history|future|resources|benefits|attribution|\
                           安装|安裝|集成|部署|监控|監控|迁移|遷移|对比|场景|場景|インストール|連携|移行|比較";

/// Words that could stand over any text.
const GENERIC: &str = "standard|basic|advanced|common|complete|full|simple|pattern|patterns|example|examples|\
                       usage|implementation|template|options|overview|実装|概要|基本|基本操作";

/// Words that announce several things without saying what they are about.
const COLLECTIONS: &str = "features|techniques|topics|scenarios|tasks|operations|capabilities|workflows|notes|reference|\
                           references|appendix|guide|details|detailed|variations|cases|tips|additional|other|more|special|specific|\
                           technical|tooling|tools|helper|helpers|utilities|supported|commands|strategies|types|points|universal|general|key|core|real|world|language|framework|platform|and|\
                           其他|高级功能|高級功能|その他|参考|參考|附录|リファレンス";

const TOPICS: [(Topic, &str); 4] = [
    (Topic::Result, "template|templates|plantilla|模板|テンプレート"),
    (
        Topic::Trouble,
        "troubleshooting|faq|frequently asked questions|common issues|known issues|common errors|known errors|error codes|common problems|\
         debugging|常见问题|故障|トラブル|よくある質問",
    ),
    (
        Topic::Examples,
        "example|examples|samples|recipes|use cases|示例|範例|範本|范例|案例|例子|예시|ejemplo|ejemplos|exemple|exemples|beispiel|beispiele|\
         exemplo|exemplos|esempi|пример|örnek|実践例|使用例|実装例",
    ),
    (
        Topic::Lookup,
        "reference|appendix|glossary|api|schema|fields|options|types|formats|patterns|configuration|view|\
         cheat sheet|changelog|advanced|参考|參考|附录|术语|配置|リファレンス|참조|referencia|référence|referenz|справочник",
    ),
];

/// The kind of text that moves to a reference file. The topic decides when the pointer tells the
/// model to read the file.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Trouble,
    Examples,
    Lookup,
    /// The detailed instructions for one step.
    Step,
    /// A long code block from a step whose instructions stay in SKILL.md.
    Block,
    /// One of several numbered procedures, with all of its steps.
    Workflow,
    /// The worked example of a Level 2 skill.
    Sample,
    /// A sample of what the skill produces.
    Result,
    /// Several templates, of which the model may need one or all.
    Templates,
}

impl Topic {
    pub fn of(heading: &str) -> Option<Self> {
        // The skill's project needs a file such as `src/example.rs`, whatever its name says.
        if is_a_path(heading) {
            return None;
        }
        let (topic, words) = TOPICS.iter().find(|(_, words)| mentions(heading, words))?;
        let is_about_a_subject = match topic {
            // "OAuth (Google example)" is about OAuth.
            Self::Examples => {
                heading.split_once(" (").is_some_and(|(subject, _)| !mentions(subject, words))
            }
            // "Template Syntax" and "Email with Templates" are no templates, but "Template for Bugs"
            // is one.
            Self::Result => {
                let is_noun = |rest: &str| rest.starts_with(char::is_uppercase);
                without_label(heading).strip_prefix("Template ").is_some_and(is_noun)
                    || heading
                        .split_once(" with ")
                        .is_some_and(|(subject, _)| !mentions(subject, words))
            }
            // It is too late to prevent an error when something has gone wrong.
            Self::Trouble => mentions(heading, "prevention|prevented"),
            _ => false,
        };
        Some(if is_about_a_subject { Self::Lookup } else { *topic })
    }

    /// Whether the model must read the file on reaching a certain step. For other topics, the model
    /// reads the file only when needed.
    pub fn is_read_at_a_step(self) -> bool {
        !matches!(self, Self::Trouble | Self::Examples | Self::Lookup)
    }
}

fn is_a_path(heading: &str) -> bool {
    heading.chars().all(|c| c.is_ascii_graphic())
        && heading.rsplit_once('/').is_some_and(|(_, name)| name.contains('.'))
}

pub fn announces_rules(heading: &str) -> bool {
    mentions(heading, RULES)
}

/// Whether the heading says that rules follow, and names no subject of its own.
pub fn announces_only_rules(heading: &str) -> bool {
    mentions(heading, "规则|規則|ルール")
        || mentions(heading, "rules")
            && has_only(heading, &[RULES, GENERIC, "hard|key|general|golden"])
}

/// Whether the heading announces rules that a program follows, as "Alert Rules" does.
pub fn announces_a_programs_rules(heading: &str) -> bool {
    mentions(
        heading,
        "alert rules|alerting rules|recording rules|firewall rules|rewrite rules|routing rules|lint rules|\
         eslint rules|iam policy|bucket policy|network policy|retry policy|error boundaries",
    )
}

/// Whether a bold label introduces rules. Fewer words count than in a heading, because a label such
/// as "Warning" usually concerns only the code beside it.
pub fn labels_rules(label: &str) -> bool {
    mentions(label, "key rules|hard rules|constraints|convention|conventions|规则|規則|ルール")
        || label.rsplit(' ').next().is_some_and(|last| last.eq_ignore_ascii_case("rules"))
}

pub fn announces_output(heading: &str) -> bool {
    mentions(heading, "output format|output template|output structure|输出格式|輸出格式|出力形式")
}

/// Whether the heading says that its section is the heart of the skill.
pub fn is_central(heading: &str) -> bool {
    mentions(heading, "core|main|most used|核心")
}

pub fn announces_a_template(heading: &str) -> bool {
    Topic::of(heading) == Some(Topic::Result)
}

pub fn announces_several_templates(heading: &str) -> bool {
    mentions(heading, "templates|plantillas|模板|テンプレート")
}

pub fn is_catalogue(heading: &str) -> bool {
    let is_a_manual = heading.to_lowercase().ends_with(" reference") && !mentions(heading, "quick");
    mentions(heading, CATALOGUES) || is_a_manual || is_optional(heading)
}

/// Whether the heading says that most uses of the skill can skip its section.
pub fn is_optional(heading: &str) -> bool {
    mentions(
        heading,
        "optional|advanced|alternative|fallback|legacy|only if|appendix|changelog|version history|\
         migration guide|migration notes|migration from|migrating from|case study|case studies|when needed|if needed|on request|what s new|\
         further reading|opcional|optionnel|更新履歴|更新日志|可选|可選|进阶|進階",
    )
}

/// Whether the heading says that every use of the skill needs its section. A heading such as
/// `scripts/` does, because its section tells the model which files the skill has.
pub fn is_for_every_use(heading: &str) -> bool {
    mentions(heading, EVERY_USE)
        || heading.eq_ignore_ascii_case("implementation")
        || heading.trim_end_matches('`').ends_with('/')
}

/// Whether the heading has only words that could stand over any text, as "Standard Pattern" has.
pub fn is_generic(heading: &str) -> bool {
    has_only(heading, &[GENERIC])
}

/// Whether the heading only says that several things follow, as "Advanced Features" does.
pub fn is_a_collection(heading: &str) -> bool {
    has_only(heading, &[GENERIC, COLLECTIONS])
}

fn has_only(heading: &str, lists: &[&str]) -> bool {
    let is_listed =
        |word: String| lists.iter().any(|list| list.split('|').any(|listed| listed == word));
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).all(is_listed)
}

/// Whether the heading says outright that its section is for looking things up.
pub fn announces_reference(heading: &str) -> bool {
    mentions(heading, "reference|glossary|api|参考|參考|附录|术语|リファレンス")
}

/// Whether the heading names something that the model looks at, and does not work on.
pub fn names_material(heading: &str) -> bool {
    let subject = heading.split(" (").next().unwrap_or(heading);
    let last_word = subject.rsplit(' ').next().unwrap_or(subject);
    // In "Uploading with the API", the last word is not what the heading names.
    let is_one_name = !mentions(subject, "the|a|an|your|with|via|for|from|to|in|on|using");
    let is_material = announces_reference(last_word)
        || mentions(
            last_word,
            "history|snippets|toolkit|commands|catalog|codes|resources|references|studies|tips",
        )
        || subject.to_lowercase().starts_with("case study")
        || ["changelog", "version"].iter().any(|word| subject.eq_ignore_ascii_case(word));
    is_one_name && is_material
}

pub fn names_the_core(heading: &str) -> bool {
    mentions(heading, CORE)
}

pub fn names_a_side_topic(heading: &str) -> bool {
    mentions(heading, SIDE_TOPICS)
}

/// Whether the heading says that its section applies only in some cases, as "Deploy (staging only)"
/// does.
pub fn has_a_condition(heading: &str) -> bool {
    mentions(heading, "only|when|if|conditional|のみ|場合|仅|僅")
}

pub fn is_numbered_step(heading: &str) -> bool {
    section::is_step(heading) || heading.starts_with(char::is_numeric)
}

/// The letters and the number of a label such as "A5." or "B-2a" at the start of `heading`. "Q1"
/// is a question and "V1" is a version, so they do not count.
pub fn lettered_label(heading: &str) -> Option<(&str, u8)> {
    let label = heading.split([' ', '.', ':']).next()?.trim_end_matches(char::is_lowercase);
    let (letters, number) = label.split_at(label.find(char::is_numeric)?);
    let is_label = letters.starts_with(|c: char| c.is_ascii_uppercase())
        && letters.chars().all(|c| c.is_ascii_uppercase() || c == '-')
        && !["Q", "V"].contains(&letters);
    Some((letters, number.parse().ok().filter(|_| is_label)?))
}

/// Removes a number such as "2." or "7.1" from the start of `heading`.
pub fn without_number(heading: &str) -> &str {
    let is_number = |word: &str| {
        word.contains('.') && word.split_terminator('.').all(|part| part.parse::<u8>().is_ok())
    };
    heading.split_once(' ').filter(|(word, _)| is_number(word)).map_or(heading, |(_, rest)| rest)
}

/// Removes a label such as "Step 3:" from the start of `heading`.
pub fn without_step(heading: &str) -> &str {
    after_label(heading, section::is_step)
}

/// Removes a number, or a label such as "Part 3:" or "Appendix B —", from the start of `heading`.
pub fn without_label(heading: &str) -> &str {
    let is_counter = |word: &str| word.len() == 1 || word.parse::<u8>().is_ok();
    // In "Python 2: Strings", the number is a part of the subject.
    let kinds = "part|section|chapter|appendix|pattern|case|option|scenario|recipe|method|strategy";
    after_label(without_number(heading), |label| {
        label.split_once(' ').is_some_and(|(kind, last)| mentions(kind, kinds) && is_counter(last))
    })
}

fn after_label(heading: &str, is_label: impl Fn(&str) -> bool) -> &str {
    let splits = [": ", "：", " — ", " – "].into_iter().filter_map(|mark| heading.split_once(mark));
    let mut labelled = splits.filter(|(label, rest)| {
        is_label(label) && label.split(' ').count() <= 2 && !rest.is_empty()
    });
    labelled.next().map_or(heading, |(_, rest)| rest)
}

/// For each heading that is part of a series, the index of the series' first heading. A series is
/// several sibling headings with the same words before a number or a letter, such as "Case 1",
/// "Case 2" and "Case 3". Headings such as "Operation: create" need no number.
pub fn series(outline: &Outline, parents: &[Option<usize>]) -> Vec<Option<usize>> {
    let (mut keys, mut members) = (vec![], BTreeMap::new());
    for (heading, parent) in outline.headings.iter().zip(parents) {
        let stem = series_stem(&heading.title)
            .filter(|stem| stem.contains(char::is_alphabetic) && !mentions(stem, IN_TURN));
        let key = stem.filter(|_| !section::is_step(&heading.title)).map(|stem| (parent, stem));
        members.entry(key).or_insert_with(Vec::new).push(keys.len());
        keys.push(key);
    }
    let is_series = |key: &Option<(_, &str)>| {
        key.is_some_and(|(_, stem)| {
            members[key].len() >= if names_a_workflow(stem) { 2 } else { SERIES }
        })
    };
    keys.iter().map(|key| is_series(key).then(|| members[key][0])).collect()
}

/// The words that `heading` would share with the other headings of a series.
fn series_stem(heading: &str) -> Option<&str> {
    let is_number = |c: char| c.is_numeric() || "一二三四五六七八九十".contains(c);
    let label = heading.split_once(": ").map_or("", |(label, _)| label);
    if !label.contains(' ') && names_a_workflow(label) {
        return Some(label);
    }
    lettered_stem(heading).or_else(|| Some(heading.split_once(is_number)?.0))
}

/// Whether the heading has a letter, as "Workflow B: Restore" has. Authors number the parts of a
/// step, and give letters to the alternatives.
pub fn is_an_alternative(heading: &str) -> bool {
    lettered_stem(heading).is_some()
}

fn lettered_stem(heading: &str) -> Option<&str> {
    let (stem, letter) = heading.split_once(": ")?.0.rsplit_once(' ')?;
    matches!(letter.as_bytes(), [b'A'..=b'Z']).then_some(stem)
}

/// Whether the words before a heading's colon name one of several procedures to choose from.
pub fn names_a_workflow(heading: &str) -> bool {
    mentions(heading.split(':').next().unwrap_or(heading), "workflow|operation|command|mode")
}

/// Whether `heading` contains any of the `|`-separated `words`. An ASCII word must match as a whole
/// word. Other words may match anywhere, because Chinese and Japanese have no spaces.
pub fn mentions(heading: &str, words: &str) -> bool {
    let spaced =
        format!(" {} ", heading.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
    let is_whole = |start: usize, word: &str| {
        spaced[..start].ends_with(' ') && spaced[start + word.len()..].starts_with(' ')
    };
    words.split('|').any(|word| {
        spaced.match_indices(word).any(|(start, _)| !word.is_ascii() || is_whole(start, word))
    })
}
