//! Inserts pointers into the steps of a SKILL.md. A pointer is a line that tells the model to read
//! or run another file of the skill. Existing lines are never changed.

use crate::base::text;
use crate::skill::section;
use crate::skill::section::Section;
use crate::syntax::body;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::outline::{BlockKind, Heading, ListItem, Outline};
use crate::syntax::splice::Splices;

/// Which of a skill's steps should tell the model to read or run a file: the first, the last, or a
/// numbered one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    End,
    /// At the step with this number, counted from 1.
    Step(usize),
}

/// A line that tells the model to read or run one of the skill's files, and the step where the line
/// belongs.
pub struct Pointer {
    pub text: String,
    pub moment: Moment,
}

/// A place in a SKILL.md to insert pointers (lines that tell the model to read or run a file). They
/// go after the line that ends at `offset`, or at the very top if `offset` is 0. Each inserted line
/// starts with `prefix`, such as `- `.
#[derive(PartialEq)]
struct InsertionPoint {
    offset: usize,
    prefix: String,
    /// Text to insert before the first new line, such as a blank line or a new heading.
    lead: String,
    spacing: Spacing,
}

/// Whether a blank line must separate the inserted lines from the text that follows them.
#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    Tight,
    BlankLine,
}

/// Inserts `pointers` (lines that tell the model to read or run a file) into the steps of the
/// SKILL.md text `source`, skipping any that it already has. If the skill has no steps, the lines
/// go in a new section with the heading `title`.
pub fn add_pointers(source: &str, pointers: &[Pointer], title: &str) -> String {
    let body = Frontmatter::parse(source).body_start;
    let outline = Outline::parse(source, body);
    let mut groups: Vec<(InsertionPoint, Vec<&str>)> = vec![];
    for pointer in pointers.iter().filter(|pointer| !source.contains(&pointer.text)) {
        let place = (pointers.iter().filter(|other| other.moment == pointer.moment))
            .find_map(|other| InsertionPoint::beside(source, &other.text))
            .or_else(|| among_steps(source, &outline, pointer.moment))
            .unwrap_or_else(|| InsertionPoint::own_section(source, &outline, title));
        match groups.iter_mut().find(|(other, _)| *other == place) {
            Some((_, lines)) => lines.push(&pointer.text),
            None => groups.push((place, vec![&pointer.text])),
        }
    }
    let mut splices = Splices::default();
    for (InsertionPoint { offset, prefix, lead, spacing }, lines) in groups {
        let lines: String = lines.iter().map(|line| format!("\n{prefix}{line}")).collect();
        let is_crowded =
            source[offset..].lines().nth(1).is_some_and(|next| !next.trim().is_empty());
        let addition = match offset {
            0 => format!(
                "{}{lines}\n{}",
                lead.trim_start(),
                if source.is_empty() { "" } else { "\n" }
            ),
            _ => {
                lead + &lines + if spacing == Spacing::BlankLine && is_crowded { "\n" } else { "" }
            }
        };
        splices.insert(offset, addition.replace('\n', text::newline_at(source, offset)));
    }
    splices.apply(source)
}

/// Whether the SKILL.md text `source` has a step with this `number`, in which a line such as "Read
/// references/api.md" can be inserted.
pub fn has_step(source: &str, number: usize) -> bool {
    let outline = Outline::parse(source, Frontmatter::parse(source).body_start);
    among_steps(source, &outline, Moment::Step(number)).is_some()
}

/// Finds where to insert a new line in the step that `moment` selects. If `moment` is the first or
/// last step and the steps cannot be identified, returns the top of the "Process" section.
fn among_steps(source: &str, outline: &Outline, moment: Moment) -> Option<InsertionPoint> {
    let headings = &outline.headings;
    let list_within = |start: usize, next: Option<&Heading>| {
        let span = start..next.map_or(source.len(), |heading| heading.span.start);
        let mut lists = outline
            .lists
            .iter()
            .filter(|list| list.first().is_some_and(|item| span.contains(&item.span.start)));
        let only = lists.next().filter(|_| lists.next().is_none())?;
        let item = moment.pick(only.iter(), |item| &source[item.span.clone()])?;
        let is_asked_for = matches!(moment, Moment::Step(_));
        InsertionPoint::in_item(source, item)
            .or_else(|| is_asked_for.then(|| InsertionPoint::after_item(source, outline, item)))
    };
    let step_within = |headings: &[Heading]| {
        let is_numbered = |heading: &Heading| {
            matches!(moment, Moment::Step(_)) && heading.title.starts_with(char::is_numeric)
        };
        let steps = headings
            .iter()
            .filter(|heading| section::is_step(&heading.title) || is_numbered(heading));
        let depth = steps.clone().map(|heading| heading.depth).min()?;
        let step = moment
            .pick(steps.filter(|heading| heading.depth == depth), |heading| &heading.title)?;
        Some(InsertionPoint::below(source, step))
    };
    let Some(index) = process(headings) else {
        let only_list = || list_within(0, None).filter(|_| matches!(moment, Moment::Step(_)));
        let above_sections = || list_within(0, headings.iter().find(|heading| heading.depth > 1));
        return step_within(headings).or_else(above_sections).or_else(only_list);
    };
    step_within(outline.subheadings(index))
        .or_else(|| list_within(headings[index].span.end, headings.get(index + 1)))
        .or_else(|| match moment {
            Moment::Step(_) => step_within(headings),
            _ => Some(InsertionPoint::below(source, &headings[index])),
        })
}

/// Returns the index of the heading that best matches the Process section, which contains the
/// skill's steps.
fn process(headings: &[Heading]) -> Option<usize> {
    let rank = |heading: &Heading| match Section::named(&heading.title) {
        Some((Section::Process, rank)) => Some(rank),
        None if heading.depth == 2 && section::is_kind_of_process(&heading.title) => {
            Some(usize::MAX)
        }
        _ => None,
    };
    let ranked = headings
        .iter()
        .enumerate()
        .filter_map(|(index, heading)| Some((heading.depth.max(2), rank(heading)?, index)));
    ranked.min().map(|(.., index)| index)
}

impl Moment {
    /// Picks the first, the last or the numbered one of `steps`, as `self` specifies. `label`
    /// returns a step's text, whose first digits are taken as the step's number. If the numbers do
    /// not increase (1, 1, 1), steps are counted by position instead.
    fn pick<'a, T: Copy>(
        self,
        steps: impl Iterator<Item = T>,
        label: impl Fn(T) -> &'a str,
    ) -> Option<T> {
        let steps = Vec::from_iter(steps);
        let number_of = |step: T| {
            label(step)
                .split(|c: char| !c.is_ascii_digit())
                .find_map(|digits| digits.parse::<usize>().ok())
        };
        let counts_up = steps.windows(2).all(|pair| number_of(pair[0]) < number_of(pair[1]));
        match self {
            Self::Start => steps.first().copied(),
            Self::End => steps.last().copied(),
            Self::Step(number)
                if counts_up && steps.iter().all(|step| number_of(*step).is_some()) =>
            {
                steps.into_iter().find(|step| number_of(*step) == Some(number))
            }
            Self::Step(number) => steps.get(number.checked_sub(1)?).copied(),
        }
    }
}

impl InsertionPoint {
    fn after_line(
        source: &str,
        offset: usize,
        lead: &str,
        prefix: String,
        spacing: Spacing,
    ) -> Self {
        Self { offset: text::line_at(source, offset).end, prefix, lead: lead.into(), spacing }
    }

    /// If the text `pointer` is already a line of its own in `source`, returns the place right
    /// after that line, so that similar lines stay together.
    fn beside(source: &str, pointer: &str) -> Option<Self> {
        let line = text::line_at(source, source.find(pointer)?);
        let prefix = source[line.clone()]
            .strip_suffix(pointer)
            .filter(|prefix| ["", "-"].contains(&prefix.trim()))?;
        Some(Self::after_line(source, line.end, "", prefix.into(), Spacing::Tight))
    }

    /// Returns the place at the end of the list `item`. Returns `None` if the item ends with a
    /// colon or inside a code block, because its content then continues below.
    fn in_item(source: &str, item: &ListItem) -> Option<Self> {
        let indent = " ".repeat(item.indent(source));
        let last_line =
            source[text::line_at(source, item.span.end)].strip_prefix(&format!("{indent}- "));
        let ends_in_pointer = last_line
            .is_some_and(|line| line.contains("](references/") || line.contains(body::SKILL_DIR));
        // Normally the new line is added as a bullet under the step. But if the step already ends
        // in a nested list that the author wrote, add a paragraph, because a bullet would look like
        // part of that list.
        let (lead, prefix) =
            if item.ends_in_text || ends_in_pointer { ("", indent + "- ") } else { ("\n", indent) };
        let place = Self::after_line(source, item.span.end, lead, prefix, Spacing::Tight);
        let leads_on = source[item.span.clone()].trim_end_matches('*').ends_with([':', '：']);
        let is_in_code = source[item.span.clone()].matches("```").count() % 2 == 1;
        (!leads_on && !is_in_code).then_some(place)
    }

    /// Returns the place after the unindented block, such as a code block, that follows the list
    /// `item`. If there is no such block, returns the place at the end of the item.
    fn after_item(source: &str, outline: &Outline, item: &ListItem) -> Self {
        let is_last_in_block = outline.blocks.iter().any(|block| block.span.end == item.span.end);
        let next =
            outline.blocks_in(&(item.span.end..source.len())).first().filter(|_| is_last_in_block);
        match next.filter(|block| block.kind != BlockKind::Heading) {
            Some(block) => {
                Self::after_line(source, block.span.end, "\n", String::new(), Spacing::BlankLine)
            }
            None => Self::after_line(
                source,
                item.span.end,
                "",
                " ".repeat(item.indent(source)) + "- ",
                Spacing::Tight,
            ),
        }
    }

    fn below(source: &str, heading: &Heading) -> Self {
        Self::after_line(source, heading.span.end, "\n", "- ".into(), Spacing::BlankLine)
    }

    /// Returns the place for the new lines in a separate section with the heading `title`. If that
    /// section does not exist yet, it goes before any standard section that normally follows
    /// "Process" (such as "Verification"), or else at the end of the file.
    fn own_section(source: &str, outline: &Outline, title: &str) -> Self {
        if let Some(earlier) = outline.headings.iter().find(|heading| heading.title == title) {
            return Self::below(source, earlier);
        }
        let follows = |heading: &&Heading| {
            Section::named(&heading.title).is_some_and(|(section, _)| section > Section::Process)
        };
        let next = outline.headings.iter().filter(|heading| heading.depth <= 2).find(follows);
        let (before, depth) = match next {
            Some(heading) => (heading.span.start, heading.depth),
            None if outline.ends_open(source) => (outline.last_block, 2),
            None => (source.len(), 2),
        };
        let lead = format!("\n\n{} {title}\n", "#".repeat(depth));
        match text::run_start(source, before, char::is_whitespace) {
            0 => Self { offset: 0, prefix: "- ".into(), lead, spacing: Spacing::BlankLine },
            end => Self::after_line(source, end, &lead, "- ".into(), Spacing::BlankLine),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn pointers() -> [Pointer; 2] {
        [("FIRST", Moment::Start), ("LAST", Moment::End)]
            .map(|(text, moment)| Pointer { text: text.into(), moment })
    }

    #[test]
    fn pointers_go_where_the_steps_are() {
        for (source, expected) in [
            ("## Steps\n1. a\n2. b\n\nEnd", "## Steps\n1. a\n   - FIRST\n2. b\n   - LAST\n\nEnd"),
            (
                "## 步骤\n1. a:\n   - x\n10. b",
                "## 步骤\n1. a:\n   - x\n\n   FIRST\n10. b\n    - LAST",
            ),
            (
                "# T\n\n1. a\n\n## Notes\n1. n\n",
                "# T\n\n1. a\n   - FIRST\n   - LAST\n\n## Notes\n1. n\n",
            ),
            (
                "## Step 1\na\n## Step 2\n\nb\n",
                "## Step 1\n\n- FIRST\n\na\n## Step 2\n\n- LAST\n\nb\n",
            ),
            (
                "## The Build Process\n\nJust go.\n",
                "## The Build Process\n\n- FIRST\n- LAST\n\nJust go.\n",
            ),
            (
                "## Steps\n1. Run:\n```\nx\n```\n2. b\n",
                "## Steps\n\n- FIRST\n\n1. Run:\n```\nx\n```\n2. b\n   - LAST\n",
            ),
            (
                "## Task\nx\n## Process\n1. a\n",
                "## Task\nx\n## Process\n1. a\n   - FIRST\n   - LAST\n",
            ),
            (
                "```\n## Steps\n1. a\n```\n",
                "```\n## Steps\n1. a\n```\n\n## Files\n\n- FIRST\n- LAST\n",
            ),
            ("a\n## Red Flags\n1. x\n", "a\n\n## Files\n\n- FIRST\n- LAST\n\n## Red Flags\n1. x\n"),
            ("a\n\n```\nopen\n", "a\n\n## Files\n\n- FIRST\n- LAST\n\n```\nopen\n"),
            (
                "## Steps\n1. a\n2. b\n   * x\n- FIRST\n",
                "## Steps\n1. a\n2. b\n   * x\n\n   LAST\n- FIRST\n",
            ),
            ("", "## Files\n\n- FIRST\n- LAST\n"),
        ] {
            assert_eq!(add_pointers(source, &pointers(), "Files"), expected);
            if source.contains('\n') {
                let crlf = |text: &str| text.replace('\n', "\r\n");
                assert_eq!(add_pointers(&crlf(source), &pointers(), "Files"), crlf(expected));
            }
        }
    }

    #[test]
    fn lines_keep_their_own_endings_in_a_file_that_mixes_them() {
        let edited = add_pointers("## Steps\r\n1. a\n2. b\r\n", &pointers(), "Files");
        assert_eq!(edited, "## Steps\r\n1. a\n   - FIRST\n2. b\r\n   - LAST\r\n");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..Config::default() })]

        #[test]
        fn lines_are_only_added_and_only_once(lines in prop::collection::vec(prop::sample::select(&[
            "", " ", "---", "a: b", "## Process", "### Step 1", "# 验证", "1. 一", "2.\tb:", "  3)", "   - x", "```",
            "   ```", "    code", "<!--", "> q", "|a|", "|-|", "text\r", "\u{3000}", "[a]: b",
        ][..]), 0..12)) {
            let source = lines.join("\n");
            let edited = add_pointers(&source, &pointers(), "Files");
            let mut kept = edited.lines().map(|line| line.trim_end_matches('\r'));
            prop_assert!(source.lines().all(|line| kept.any(|kept_line| kept_line == line.trim_end_matches('\r'))), "{edited:?}");
            prop_assert_eq!([edited.matches("FIRST").count(), edited.matches("LAST").count()], [1, 1]);
            prop_assert_eq!(add_pointers(&edited, &pointers(), "Files"), edited);
        }
    }
}
