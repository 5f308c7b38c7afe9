//! The sections that `upgrade` adds have the wording of a new skill.

use std::path::Path;

use crate::base::error::Result;
use crate::ops::new::SkillOptions;
use crate::skill::editor;
use crate::skill::section::Section;

pub fn add(path: &Path, source: &str) -> Result<(String, Vec<Section>)> {
    editor::add_sections(path, source, &SkillOptions::default().page("")?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::frontmatter::Frontmatter;

    /// The headings, and the author's own lines, which are in lower case.
    fn skeleton(source: &str) -> String {
        let (page, _) = add(Path::new(""), source).unwrap();
        assert_eq!(add(Path::new(""), &page).unwrap(), (page.clone(), vec![]));
        let is_shown = |line: &&str| line.starts_with('#') || !line.is_empty() && line.to_lowercase() == **line;
        let lines = page[Frontmatter::parse(&page).body_start..].lines().filter(is_shown);
        lines.filter(|line| !line.starts_with('|')).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn sections_go_in_order_around_what_is_there() {
        let last = "## Common Rationalizations|## Red Flags|## Verification";
        for (source, expected) in [
            ("", "## Overview|## When to Use|## Process|LAST"),
            ("# t\n\nintro\n\n1. a\n", "# t|## Overview|intro|## When to Use|## Process|1. a|LAST"),
            ("## purpose\n## triggers\n## notes\n", "## purpose|## triggers|## Process|## notes|LAST"),
            ("first\n\n1. a", "first|## Overview|## When to Use|## Process|1. a|LAST"),
            ("---\ndescription: d\n---\ngo\n", "## Overview|## When to Use|## Process|go|LAST"),
            ("## context\nc\n## steps\ns\n", "## context|c|## Overview|## When to Use|## steps|s|LAST"),
            ("# t\n## step 1\n## step 2", "# t|## Overview|## When to Use|## step 1|## step 2|LAST"),
            (
                "# t\n### 概述\n### 步骤\n### 红线\n### notes\n",
                "# t|### 概述|### When to Use|### 步骤|### Common Rationalizations|### 红线|### Verification|### notes",
            ),
        ] {
            assert_eq!(skeleton(source), expected.replace("LAST", last), "{source}");
        }
    }
}
