//! Copies the user's own examples, references and scripts into a skill.

use std::path::{Path, PathBuf};

use super::{RunExample, UpgradeOptions, refusal};
use crate::base::error::Result;
use crate::base::{limits, paths, platform, text};
use crate::files::{Node, Tree};
use crate::ops::new::OwnFiles;
use crate::ops::new::skeleton::EXAMPLE;
use crate::plan::Plan;
use crate::skill::name;

/// The interpreter for each file extension, used for a script that has no `#!` line.
const INTERPRETERS: [(&str, &[&str]); 8] = [
    ("python3", &["py"]),
    ("bash", &["sh", "bash"]),
    ("zsh", &["zsh"]),
    ("node", &["js", "mjs", "cjs"]),
    ("ruby", &["rb"]),
    ("perl", &["pl"]),
    ("php", &["php"]),
    ("pwsh", &["ps1"]),
];

#[derive(Default)]
pub struct Imports {
    pub own: OwnFiles,
    copies: Vec<ImportedFile>,
}

/// A file to copy into the skill.
struct ImportedFile {
    /// The file's original path. `None` for an example that is generated from a past run of the
    /// skill.
    source: Option<PathBuf>,
    path: PathBuf,
    bytes: Vec<u8>,
    is_executable: bool,
}

impl Imports {
    /// Reads the files that `options` lists, to add them to the skill in `folder`. A file that is
    /// already inside the skill is not copied.
    pub fn read(tree: Tree, folder: &Path, options: &UpgradeOptions) -> Result<Self> {
        let mut imports = Self::default();
        imports.own.examples = imports.read_references(tree, folder, &options.examples)?;
        imports.own.references = imports.read_references(tree, folder, &options.references)?;
        for source in &options.scripts {
            let file =
                tree.text(source, limits::FILE_BYTES).map_err(|cause| cause.refusal(source))?;
            let interpreter = interpreter(source, &file.text)?;
            // Save the script with no byte-order mark and no carriage returns, which a shell would
            // read as part of a command.
            let path = imports.place(
                tree,
                folder,
                "scripts",
                source,
                file.text.replace("\r\n", "\n").into(),
            )?;
            if imports.own.scripts.iter().all(|(other, _)| *other != path) {
                imports.own.scripts.push((path, interpreter));
            }
        }
        Ok(imports)
    }

    /// Reads `sources` for copying into `references/`. Returns their paths relative to the skill's
    /// folder.
    fn read_references(
        &mut self,
        tree: Tree,
        folder: &Path,
        sources: &[PathBuf],
    ) -> Result<Vec<String>> {
        let mut paths = vec![];
        for source in sources {
            let (bytes, _) =
                tree.read(source, limits::FILE_BYTES).map_err(|cause| cause.refusal(source))?;
            // Convert UTF-16 to UTF-8, because Claude Code cannot read UTF-16.
            let recoded = text::decode(&bytes).filter(|(_, saved_as)| saved_as.is_utf16());
            let path = self.place(
                tree,
                folder,
                "references",
                source,
                recoded.map_or(bytes, |(text, _)| text.into()),
            )?;
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// Adds each past run of the skill as an example file, under the first unused name:
    /// `example.md`, `example-2.md` and so on. A run that the skill already contains is not added
    /// again.
    pub fn add_runs(&mut self, tree: Tree, folder: &Path, runs: &[RunExample]) {
        for run in runs {
            let names = [EXAMPLE.to_owned()]
                .into_iter()
                .chain((2..).map(|number| format!("references/example-{number}.md")));
            let is_usable = |name: &String| {
                let path = paths::join(folder, name);
                match self.copies.iter().find(|copy| copy.path == path) {
                    Some(copy) => copy.bytes == run.text.as_bytes(),
                    None if !tree.is_occupied(&path) => true,
                    None => tree
                        .read(&path, limits::FILE_BYTES)
                        .is_ok_and(|(bytes, _)| is_same(&bytes, run.text.as_bytes())),
                }
            };
            let Some(name) =
                names.into_iter().find(is_usable).filter(|name| !self.own.examples.contains(name))
            else {
                continue;
            };
            let (path, bytes) = (paths::join(folder, &name), run.text.clone().into());
            self.copies.push(ImportedFile { source: None, path, bytes, is_executable: false });
            self.own.examples.push(name);
        }
    }

    /// Whether the user passed `file`, a file that is already inside the skill, as an example,
    /// reference or script.
    pub fn points_at(&self, folder: &Path, file: &str) -> bool {
        let scripts = self.own.scripts.iter().map(|(script, _)| script);
        let is_named = self
            .own
            .examples
            .iter()
            .chain(&self.own.references)
            .chain(scripts)
            .any(|own| own == file);
        is_named && self.copies.iter().all(|copy| copy.path != paths::join(folder, file))
    }

    /// Chooses the path of `source` inside the skill, and schedules a copy if `source` is outside
    /// the skill. Returns the path relative to the skill's folder.
    fn place(
        &mut self,
        tree: Tree,
        folder: &Path,
        subfolder: &str,
        source: &Path,
        bytes: Vec<u8>,
    ) -> Result<String> {
        let real = tree.real_place(source);
        let inside = real.strip_prefix(tree.real(folder)).ok().map(paths::slashed);
        let path =
            inside.clone().unwrap_or_else(|| format!("{subfolder}/{}", paths::file_name(source)));
        let name = paths::file_name(source);
        if name.eq_ignore_ascii_case("SKILL.md") || name::is_windows_device(name) || name.is_empty()
        {
            return Err(refusal(
                source,
                "this file cannot be added to a skill, because its name is empty, is `SKILL.md`, or is reserved on Windows",
                "rename the file, and run the command again",
            ));
        }
        // Refuse a path with ASCII punctuation other than `/._-+`, because such a character could
        // have a special meaning in a shell command, a permission rule, a Markdown link or Claude
        // Code's placeholders.
        if let Some(odd) = path
            .chars()
            .find(|c| c.is_ascii() && !c.is_ascii_alphanumeric() && !"/._-+ ".contains(*c))
        {
            let message =
                format!("SKILL.md cannot safely refer to a file with {odd:?} in its path");
            return Err(refusal(source, &message, "rename the file, and run the command again"));
        }
        if inside.is_none() {
            let (source, is_executable) = (Some(real), subfolder == "scripts");
            self.copies.push(ImportedFile {
                source,
                path: paths::join(folder, &path),
                bytes,
                is_executable,
            });
        }
        Ok(path)
    }

    /// Adds to `plan` each copy that the skill does not already have. Returns the new files' paths.
    pub fn plan(&self, plan: &mut Plan) -> Result<Vec<PathBuf>> {
        let mut created = vec![];
        for ImportedFile { source, path, bytes, is_executable } in &self.copies {
            let node = Node::File {
                bytes: bytes.clone().into(),
                mode: platform::default_mode(*is_executable),
            };
            match (plan.tree().read(path, limits::FILE_BYTES), source) {
                (Ok((present, _)), _) if is_same(&present, bytes) => continue,
                (Ok(_), _) => {
                    let message = "the skill already has a different file with this name, which will not be overwritten";
                    return Err(refusal(
                        path,
                        message,
                        "rename your file, or delete the skill's file, and run the command again",
                    ));
                }
                (Err(_), Some(source)) => plan.create_from(source, path, node)?,
                (Err(_), None) => plan.create(path, node)?,
            }
            created.push(path.clone());
        }
        Ok(created)
    }
}

/// Compares two files' bytes and ignores carriage returns, because git may have changed the line
/// endings of the earlier copy.
fn is_same(earlier: &[u8], bytes: &[u8]) -> bool {
    earlier.iter().filter(|byte| **byte != b'\r').eq(bytes.iter().filter(|byte| **byte != b'\r'))
}

/// The command that runs a script. This is the `#!` line without the interpreter's folder, or else
/// the usual interpreter for the file extension.
fn interpreter(path: &Path, script: &str) -> Result<String> {
    let command = declared_interpreter(path, script);
    // Use `uv run` for a script with inline dependencies (PEP 723), because `python3` would not
    // install them.
    let has_inline_dependencies = script.lines().any(|line| line.trim_end() == "# /// script");
    match command {
        Ok(command) if !has_inline_dependencies || !command.starts_with("python") => Ok(command),
        Err(error) if !has_inline_dependencies => Err(error),
        _ if path.extension().is_some_and(|ending| ending == "py") => Ok("uv run".into()),
        _ => Ok("uv run --script".into()),
    }
}

fn declared_interpreter(path: &Path, script: &str) -> Result<String> {
    let Some(line) = script.lines().next().and_then(|line| line.strip_prefix("#!")) else {
        let ending = path.extension().unwrap_or_default();
        let known = INTERPRETERS
            .iter()
            .find(|(_, endings)| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)));
        let help = "give the script a first line such as `#!/usr/bin/env python3`";
        return known
            .map(|(program, _)| (*program).to_owned())
            .ok_or_else(|| refusal(path, "cannot tell which program runs this script", help));
    };
    let mut words =
        line.split_whitespace().skip_while(|word| word.ends_with("/env") || *word == "-S");
    let program = words.next().and_then(|word| word.rsplit('/').next()).unwrap_or_default();
    let command = words.fold(program.to_owned(), |command, word| format!("{command} {word}"));
    let is_plain = command.chars().all(|c| c.is_ascii_alphanumeric() || " ._-=".contains(c));
    if !is_plain || !program.starts_with(|c: char| c.is_ascii_alphabetic()) || program.contains('=')
    {
        let help = "use only a program and its options in the `#!` line, with no variables or special characters, as in `#!/usr/bin/env -S uv run`";
        return Err(refusal(
            path,
            "the command in this script's `#!` line cannot be turned into an `allowed-tools` rule that lets the skill run the script",
            help,
        ));
    }
    Ok(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_names_the_interpreter_or_else_the_ending() {
        for (name, script, expected) in [
            ("a.PY", "print()", Some("python3")),
            ("a.py", "#!/usr/bin/env -S uv run --script\r\n", Some("uv run --script")),
            ("a", "#! /bin/sh -e\n", Some("sh -e")),
            ("a.py", "#!/usr/bin/python3\n# /// script\n# ///\n", Some("uv run")),
            ("a", "# /// script\r\n# ///\r\n", Some("uv run --script")),
            ("a.ts", "", None),
            ("a.sh", "#!\n", None),
            ("a.sh", "#!/usr/bin/env -S A=b bash\n", None),
            ("a.sh", "#!/bin/bash *), Bash(x\n", None),
        ] {
            assert_eq!(interpreter(Path::new(name), script).ok().as_deref(), expected, "{script}");
        }
    }
}
