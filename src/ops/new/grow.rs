//! Adds what each level brings to a skill: new files, the lines in SKILL.md that point to those
//! files ("pointers"), and an `allowed-tools` rule for each script.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::{Value, json};

use super::skeleton::{EXAMPLE, STYLE_GUIDE, ScriptLanguage, Skeleton};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, text};
use crate::files::Node;
use crate::plan::Plan;
use crate::skill::editor;
use crate::skill::editor::{Moment, Pointer};
use crate::skill::language::ProseLanguage;
use crate::skill::level::Level;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::links;
use crate::template::builtin;

/// A `--when` text that starts or ends with one of these words already reads as a condition, so the
/// sentence built from it is not prefixed with "When".
const CLAUSE_STARTS: [&str; 9] =
    ["when ", "whenever ", "if ", "before ", "after ", "once ", "while ", "如果", "一旦"];
const CLAUSE_ENDS: [&str; 9] = ["时", "時", "前", "后", "後", "とき", "ときは", "場合", "たら"];

/// Raises a skill from one level to a higher level.
pub struct Growth<'a> {
    pub slash_name: &'a str,
    pub from: Level,
    pub to: Level,
    pub lang: ScriptLanguage,
    pub language: ProseLanguage,
    pub placement: &'a Placement,
}

/// The user's choice for the lines in SKILL.md that point to the new files: which step they go in
/// (`--step`), and when they tell the model to use the file (`--when`).
#[derive(Clone, Default)]
pub struct Placement {
    pub step: Option<usize>,
    pub when: Option<String>,
}

pub struct Grown {
    /// The new text of SKILL.md. The caller must add this text to the plan.
    pub skill_md: String,
    /// The skeleton (placeholder) files that were added to the plan.
    pub files: Vec<PathBuf>,
    /// The permission rules that were added to `allowed-tools`.
    pub rules: Vec<String>,
}

/// Files that the user supplied, which are used instead of skeleton (placeholder) files. Paths are
/// relative to the skill's folder.
#[derive(Default)]
pub struct OwnFiles {
    pub examples: Vec<String>,
    pub references: Vec<String>,
    /// Each script's path, and the interpreter that runs the script.
    pub scripts: Vec<(String, String)>,
}

impl Growth<'_> {
    fn reaches(&self, level: Level) -> bool {
        self.from < level && level <= self.to
    }

    /// Adds skeleton (placeholder) files to `plan`. Returns `skill_md` with a line that points to
    /// each new file, and a permission rule for each script. `path` is the path of the SKILL.md.
    /// The caller must add the `own` files to the plan.
    pub fn plan(
        &self,
        plan: &mut Plan,
        path: &Path,
        skill_md: &str,
        own: &OwnFiles,
    ) -> Result<Grown> {
        if let Some(step) = self.placement.step.filter(|step| !editor::has_step(skill_md, *step)) {
            let error = Diagnostic::error(format!("the skill has no step {step}")).file(path);
            return Err(Error::refused(
                error.help("steps are a numbered list, or headings such as \"Step 1\""),
            ));
        }
        let frontmatter = Frontmatter::parse(skill_md);
        let (skeleton, body) =
            (Skeleton::new(self.slash_name, &frontmatter), &skill_md[frontmatter.body_start..]);
        let mut grown = Grown { skill_md: skill_md.to_owned(), files: vec![], rules: vec![] };
        let mut add = |file: &str, node: fn(String) -> Node| {
            let target = paths::join(paths::parent(path), file);
            grown.files.push(target.clone());
            plan.create(&target, node(skeleton.render(file, self.language)?))
        };
        let (mut pointers, unplaced) = (vec![], Placement::default());
        let has_material = !own.examples.is_empty() || !own.references.is_empty();
        let adds_script = self.reaches(Level::Three) && own.scripts.is_empty();
        for (file, wording, moment) in
            [(EXAMPLE, "example", Moment::Start), (STYLE_GUIDE, "style-guide", Moment::End)]
        {
            let takes_placement =
                file == EXAMPLE && !has_material && !adds_script && own.scripts.is_empty();
            let placement = if takes_placement { self.placement } else { &unplaced };
            let pointer =
                self.pointer(wording, link_data(file), moment, placement, &frontmatter)?;
            let is_added = self.reaches(Level::Two) && !has_material;
            // If an earlier upgrade already wrote the line that points to this file, list it
            // anyway. `add_pointers` then places the new lines next to it.
            if is_added || body.contains(&pointer.text) {
                pointers.push(pointer);
            }
            if is_added {
                add(file, Node::text)?;
            }
        }
        pointers.extend(self.pointers_to_own_files(own, body, &frontmatter)?);

        let mut scripts = Vec::from_iter(
            own.scripts.iter().map(|(file, runner)| (&**file, &**runner, "own-script")),
        );
        if adds_script {
            let (file, interpreter) = self.lang.script();
            add(file, Node::script)?;
            scripts.push((file, interpreter, "script"));
        }
        for (file, interpreter, wording) in scripts {
            let (command, rule) = command_and_grant(file, interpreter)?;
            if self.placement.is_given() || !body.contains(&command) {
                let data =
                    json!({"command": command, "call": format!("{command} {}", skeleton.usage())});
                pointers.push(self.pointer(
                    wording,
                    data,
                    Moment::Start,
                    self.placement,
                    &frontmatter,
                )?);
            }
            let granted = editor::grant(path, &grown.skill_md, &rule)?;
            grown.rules.extend((granted != grown.skill_md).then_some(rule));
            grown.skill_md = granted;
        }
        let heading = builtin::line(self.language, "pointers/heading.md", &json!({}))?;
        grown.skill_md = editor::add_pointers(&grown.skill_md, &pointers, &heading);
        Ok(grown)
    }

    /// The lines to add to SKILL.md that point to the user's own examples and references. A file
    /// that `body` already links to gets a new line only if the user passed `--step` or `--when`.
    fn pointers_to_own_files(
        &self,
        own: &OwnFiles,
        body: &str,
        frontmatter: &Frontmatter,
    ) -> Result<Vec<Pointer>> {
        let mut pointers = vec![];
        let linked = links::links(body);
        let is_unlinked =
            |file: &&String| !linked.iter().any(|link| link.path.trim_start_matches("./") == *file);
        for (files, wording) in [(&own.examples, "example"), (&own.references, "reference")] {
            for file in files.iter().filter(|file| self.placement.is_given() || is_unlinked(file)) {
                let (wording, moment) = if file == STYLE_GUIDE {
                    ("style-guide", Moment::End)
                } else {
                    (wording, Moment::Start)
                };
                pointers.push(self.pointer(
                    wording,
                    link_data(file),
                    moment,
                    self.placement,
                    frontmatter,
                )?);
            }
        }
        Ok(pointers)
    }

    fn pointer(
        &self,
        wording: &str,
        mut data: Value,
        usual: Moment,
        placement: &Placement,
        frontmatter: &Frontmatter,
    ) -> Result<Pointer> {
        let when = placement.clause(self.language, frontmatter)?;
        (data["when"], data["is_at_step"]) = (json!(when), json!(placement.step.is_some()));
        let text = builtin::line(self.language, &format!("pointers/{wording}.md"), &data)?;
        Ok(Pointer { text, moment: placement.step.map_or(usual, Moment::Step) })
    }
}

impl Placement {
    pub fn is_given(&self) -> bool {
        self.step.is_some() || self.when.is_some()
    }

    /// Turns the `--when` text into the start of a sentence: "the rollout fails" gives "When the
    /// rollout fails".
    pub fn clause(
        &self,
        language: ProseLanguage,
        frontmatter: &Frontmatter,
    ) -> Result<Option<String>> {
        let Some(typed) = &self.when else { return Ok(None) };
        let mut when = Vec::from_iter(typed.split_whitespace())
            .join(" ")
            .trim_end_matches(['.', ',', '。', '，'])
            .to_owned();
        let starts_clause =
            CLAUSE_STARTS.iter().any(|start| when.to_ascii_lowercase().starts_with(start));
        if starts_clause && let Some(initial) = when.get_mut(..1) {
            initial.make_ascii_uppercase();
        }
        let is_clause = starts_clause || CLAUSE_ENDS.iter().any(|end| when.ends_with(end));
        let data =
            json!({"when": when, "is_clause": is_clause, "arguments": frontmatter.arguments()});
        builtin::line(language, "pointers/when.md", &data).map(Some)
    }
}

/// Removes skeleton (placeholder) files from a skill. A skeleton is removed only if the author has
/// edited neither the file nor the lines in SKILL.md that point to the file.
pub struct SkeletonRemover<'a> {
    pub plan: &'a mut Plan,
    /// The path of SKILL.md.
    pub path: &'a Path,
    pub slash_name: &'a str,
    /// The text of SKILL.md. The lines that point to a removed file are deleted from this text.
    pub skill_md: String,
    pub removed: Vec<PathBuf>,
    /// The new `allowed-tools` rules for the user's scripts, which replace the rules for the
    /// removed placeholder scripts.
    pub rules: Vec<String>,
}

impl SkeletonRemover<'_> {
    /// Removes the skeleton `file`, a path relative to the skill's folder, if it is unedited.
    /// Returns whether the file was removed.
    pub fn remove(&mut self, file: &str) -> Result<bool> {
        let target = paths::join(paths::parent(self.path), file);
        let Ok(content) = self.plan.tree().text(&target, limits::PROMPT_BYTES) else {
            return Ok(false);
        };
        let is_untouched = Skeleton::new(self.slash_name, &Frontmatter::parse(&self.skill_md))
            .is_untouched(file, &content.text);
        if !is_untouched || self.plan.tree().is_symlink(&target) || !self.remove_pointers(file) {
            return Ok(false);
        }
        self.plan.remove(&target, self.plan.current(&target)?)?;
        self.removed.push(target);
        Ok(true)
    }

    /// Removes the lines of SKILL.md that refer to `file`. If the author has reworded any of those
    /// lines, removes nothing and returns `false`.
    pub fn remove_pointers(&mut self, file: &str) -> bool {
        let mut data = link_data(file);
        (data["when"], data["is_at_step"]) = (Value::Null, json!(false));
        let wordings =
            ["example", "style-guide", "reference"].map(|name| format!("pointers/{name}.md"));
        let stock = ProseLanguage::all()
            .flat_map(|language| wordings.iter().map(move |name| (language, name)));
        let stock = Vec::from_iter(
            stock.filter_map(|(language, name)| builtin::line(language, name, &data).ok()),
        );
        let is_stock = |line: &str| match file.starts_with("scripts/") {
            true => line.contains("TODO: ") && !line.trim_start().starts_with(char::is_numeric),
            false => stock.iter().any(|pointer| pointer == line.trim().trim_start_matches("- ")),
        };
        let body_start = Frontmatter::parse(&self.skill_md).body_start;
        let lines =
            text::lines(&self.skill_md[body_start..]).filter(|(_, line)| line.contains(file));
        let starts = lines.map(|(offset, line)| is_stock(line).then_some(body_start + offset));
        let Some(starts) = starts.collect::<Option<Vec<_>>>() else { return false };
        starts.into_iter().rev().for_each(|start| remove_line(&mut self.skill_md, start));
        true
    }

    /// Removes any unedited skeleton script, and rewrites that script's `allowed-tools` rule to
    /// allow running `file` with `interpreter`.
    pub fn replace_script(&mut self, file: &str, interpreter: &str) -> Result<()> {
        for (old_file, old_interpreter) in
            ScriptLanguage::value_variants().iter().map(|language| language.script())
        {
            if !self.remove(old_file)? {
                continue;
            }
            // Replace the rule's file and interpreter separately. A search for the whole rule could
            // fail, because YAML may have escaped the quote marks between the two.
            let head = &self.skill_md[..Frontmatter::parse(&self.skill_md).body_start];
            let old_start = format!("Bash({old_interpreter} ");
            let at_file = head.find(old_file);
            if let Some((at_file, at_start)) =
                at_file.and_then(|at| Some((at, head[..at].rfind(&old_start)?)))
            {
                self.rules.push(command_and_grant(file, interpreter)?.1);
                self.skill_md.replace_range(at_file..at_file + old_file.len(), file);
                self.skill_md.replace_range(
                    at_start..at_start + old_start.len(),
                    &format!("Bash({interpreter} "),
                );
            }
        }
        Ok(())
    }
}

/// Removes the line that begins at byte `start`, and the blank line that was inserted above that
/// line.
fn remove_line(skill_md: &mut String, start: usize) {
    let end = text::next_line(skill_md, start);
    let above = start.checked_sub(1).map(|before| text::line_at(skill_md, before).start);
    let is_blank = |at: usize| skill_md[text::line_at(skill_md, at)].trim().is_empty();
    let is_own_paragraph = !skill_md[start..end].trim_start().starts_with("- ") || is_blank(end);
    skill_md.replace_range(
        above.filter(|above| is_blank(*above) && is_own_paragraph).unwrap_or(start)..end,
        "",
    );
}

fn link_data(file: &str) -> Value {
    json!({"path": file, "link": links::encode(file)})
}

/// The shell command with which the skill runs a script, and the permission rule that lets the
/// command run without a prompt.
fn command_and_grant(file: &str, interpreter: &str) -> Result<(String, String)> {
    let line = |name, data| builtin::line(ProseLanguage::default(), name, &data);
    let command = line("pointers/command", json!({"path": file, "interpreter": interpreter}))?;
    let grant = line("pointers/grant", json!({"command": command}))?;
    Ok((command, grant))
}
