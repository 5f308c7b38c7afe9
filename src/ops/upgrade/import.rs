//! Bringing the user's own examples, references and scripts into a skill.

use std::path::{Path, PathBuf};

use super::{RunExample, UpgradeOptions, refusal};
use crate::base::error::Result;
use crate::base::{limits, paths, platform, text};
use crate::files::{Node, Tree};
use crate::ops::new::OwnFiles;
use crate::ops::new::skeleton::EXAMPLE;
use crate::plan::Plan;
use crate::skill::name;

/// For a script with no `#!` line: the program, and the endings that it runs.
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

/// A file from outside the skill.
struct ImportedFile {
    /// `None` for a past run.
    source: Option<PathBuf>,
    path: PathBuf,
    bytes: Vec<u8>,
    is_executable: bool,
}

impl Imports {
    /// Reads the files that `options` name, for the skill in `folder`. One that is in there already stays where it is.
    pub fn read(tree: Tree, folder: &Path, options: &UpgradeOptions) -> Result<Self> {
        let mut imports = Self::default();
        imports.own.examples = imports.read_references(tree, folder, &options.examples)?;
        imports.own.references = imports.read_references(tree, folder, &options.references)?;
        for source in &options.scripts {
            let file =
                tree.text(source, limits::FILE_BYTES).map_err(|cause| cause.refusal(source))?;
            let interpreter = interpreter(source, &file.text)?;
            // A shell takes a byte-order mark or a carriage return for a part of a command.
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

    /// Gives their paths within the skill.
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
            // Claude Code cannot read UTF-16.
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

    /// Each run gets the first name that is free, unless the skill has that run already.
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

    /// Whether a file of the skill is one that the user has named.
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

    /// The path within the skill that `source` will have.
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
                "a skill cannot hold another file of this name",
                "rename it, and run this again",
            ));
        }
        // Anything else could mean something to a shell, a permission rule, a link or the client.
        if let Some(odd) = path
            .chars()
            .find(|c| c.is_ascii() && !c.is_ascii_alphanumeric() && !"/._-+ ".contains(*c))
        {
            let message = format!("SKILL.md cannot safely name a file with {odd:?} in its path");
            return Err(refusal(source, &message, "rename it, and run this again"));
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

    /// Adds the copies that the skill lacks to `plan`, and gives their paths.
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
                    let message =
                        "the skill has a different file of this name, and nothing is overwritten";
                    return Err(refusal(
                        path,
                        message,
                        "rename yours, or delete this one, and run this again",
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

/// Git may have given the earlier copy other line endings.
fn is_same(earlier: &[u8], bytes: &[u8]) -> bool {
    earlier.iter().filter(|byte| **byte != b'\r').eq(bytes.iter().filter(|byte| **byte != b'\r'))
}

/// The command that runs a script: that of its `#!` line without the folder, or else the usual one for its ending.
fn interpreter(path: &Path, script: &str) -> Result<String> {
    let command = declared_interpreter(path, script);
    // Python itself would not install the dependencies of a PEP 723 block.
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
            .find(|(_, endings)| endings.iter().any(|it| ending.eq_ignore_ascii_case(it)));
        let help = "give it a first line such as `#!/usr/bin/env python3`";
        return known
            .map(|it| it.0.to_owned())
            .ok_or_else(|| refusal(path, "nothing says which program runs this script", help));
    };
    let mut words =
        line.split_whitespace().skip_while(|word| word.ends_with("/env") || *word == "-S");
    let program = words.next().and_then(|word| word.rsplit('/').next()).unwrap_or_default();
    let command = words.fold(program.to_owned(), |command, word| format!("{command} {word}"));
    let is_plain = command.chars().all(|c| c.is_ascii_alphanumeric() || " ._-=".contains(c));
    if !is_plain || !program.starts_with(|c: char| c.is_ascii_alphabetic()) || program.contains('=')
    {
        let help = "keep it to a program and plain options, as in `#!/usr/bin/env -S uv run`";
        return Err(refusal(
            path,
            "this script's `#!` line cannot be written as a permission rule",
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
