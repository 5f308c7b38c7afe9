//! A generated project and home, with ignore rules, filters and an index.

use std::fs;

use super::dice::Dice;
use super::judge::marker;
use crate::git::{described, long_section};
use crate::support::Sandbox;

const NAMES: &[&str] = &[
    "build",
    "deploy",
    "my-notes",
    "crm",
    "prod-local",
    "tmp",
    "data",
    "my-log",
    "secret-ops",
    "api",
    "cache",
    "my-docs",
    "web",
];

/// What a skill holds, or comes to hold.
const SKILL_FILES: &[&str] =
    &["notes.md", "data/rows.csv", ".env", "references/my api [v1].md", "run.log"];

/// Patterns by the folder that they start from. `@` stands for a name.
const PATTERNS: &[(&str, &str)] = &[
    (
        "",
        ".claude .claude/ .claude/* .claude/** .claude/skills/ .claude/skills/* .claude/commands/ .claude/commands/*",
    ),
    (
        "",
        ".claude/skills/@/ .claude/skills/@/* .claude/skills/@/** .claude/commands/@.md .claude/skills/@/data/",
    ),
    (
        "",
        ".claude/skills/my-*/ .claude/skills/my-*/*.log **/@/*.md .claude/skills/@/.env .claude/skills/*/data/ .claude/skills/*/.env plugins/ plugins/**/data/",
    ),
    (
        "",
        "@ @/ @.md @* Build/ DEPLOY* *-local* *.local.* *.md *.log .env SKILL.md references/ .agents .cursor/ .* [a-c]*",
    ),
    (
        ".claude/",
        "* /* skills/ skills/* commands/ commands/@.md skills/@/ skills/@/notes.md @* *.json **/data/",
    ),
    (".claude/skills/", "* /* @/ /@ @/* my-* */references/ @/data/ *.md"),
    (".claude/commands/", "* @.md my-* *.md"),
];
const ALLOW_LISTS: &[&str] = &[
    ".claude/*\n!.claude/commands/\n",
    ".claude/**\n!.claude/commands/\n!.claude/commands/**\n",
    ".claude/skills/*\n!.claude/skills/@/\n",
    "*\n!*/\n!*.md\n!.gitignore\n",
];
const FILTERED: &[&str] = &[
    "@.md",
    "secret-*",
    "**/@/**",
    "**/commands/*",
    "**/skills/@/data/*",
    "*.csv",
    "SKILL.md",
    "plugins/**",
];

pub const FILTERS: [&str; 2] = ["crypt", "other"];

pub struct World {
    pub sandbox: Sandbox,
    pub dice: Dice,
    /// The files that contain a marker at the start.
    files: Vec<String>,
    free_names: Vec<&'static str>,
    pub submodule: Option<String>,
    /// Its top, which ends in `/`.
    pub home_repository: Option<&'static str>,
    /// How it was made and what was done, for the report of a failure.
    pub story: String,
}

pub fn filter_configuration(name: &str) -> String {
    format!("[filter \"{name}\"]\nclean = sed s/:plain/:{name}/\n")
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut world = Self {
            sandbox: Sandbox::repository(&[]),
            dice: Dice(seed),
            files: vec![],
            free_names: NAMES.to_vec(),
            submodule: None,
            home_repository: None,
            story: String::new(),
        };
        world.add_texts();
        world.add_ignore_rules();
        world.add_filters();
        if world.dice.chance(40) {
            world.add_home_repository();
        }
        world.fill_index();
        world
    }

    fn named(&mut self, pattern: &str) -> String {
        pattern.replace('@', self.dice.pick(NAMES))
    }

    pub fn name(&mut self) -> &'static str {
        self.free_names.swap_remove(self.dice.below(self.free_names.len()))
    }

    fn append(&mut self, path: &str, lines: &str) {
        self.story += &format!("{path} += {lines:?}\n");
        self.sandbox
            .write(path, fs::read_to_string(self.sandbox.path(path)).unwrap_or_default() + lines);
    }

    fn git(&mut self, line: &str) {
        self.story += &format!("git {line}\n");
        self.sandbox.git(line);
    }

    fn add_page(&mut self, path: String) {
        let [top, section] =
            ["page", "section"].map(|part| marker(&format!("{part}{}", self.files.len())));
        self.sandbox.write(&path, described(&format!("{top}\n\n{}", long_section(&section))));
        self.files.push(path);
    }

    fn add_skill(&mut self, folder: &str) {
        self.add_page(format!("{folder}/SKILL.md"));
        for file in SKILL_FILES {
            if self.dice.chance(if *file == ".env" { 12 } else { 30 }) {
                self.sandbox.write(
                    &format!("{folder}/{file}"),
                    marker(&format!("file{}", self.files.len())),
                );
                self.files.push(format!("{folder}/{file}"));
            }
        }
        if self.dice.chance(10) {
            let rules =
                self.dice.pick(&["*\n", "data/\n", "*.md\n!SKILL.md\n", "!*.log\n", "!.env\n"]);
            self.append(&format!("{folder}/.gitignore"), rules);
        }
    }

    fn add_texts(&mut self) {
        for place in [
            ".claude/commands/@.md",
            ".claude/commands/@.md",
            ".cursor/commands/@.md",
            "~/.claude/commands/@.md",
        ] {
            let name = self.name();
            self.add_page(place.replace('@', name));
        }
        for (place, percent) in [
            (".claude/skills", 100),
            (".claude/skills", 40),
            (".claude/commands", 30),
            ("~/.claude/skills", 80),
        ] {
            if self.dice.chance(percent) {
                let name = self.name();
                self.add_skill(&format!("{place}/{name}"));
            }
        }
        if self.dice.chance(40) {
            let place = self
                .dice
                .pick(&["@.md", "@/skill.md", "group/@/SKILL.md"])
                .replace('@', self.name());
            self.add_page(format!(".claude/skills/{place}"));
        }
    }

    /// The home folder or the personal scope is a repository of dotfiles, with rules of its own.
    fn add_home_repository(&mut self) {
        let top = self.dice.pick(&["~/", "~/.claude/"]);
        let folder = top.replace('~', "../home");
        self.git(&format!("-C {folder} init -q --template="));
        for _ in 0..self.dice.below(4) {
            let (base, patterns) = self.dice.pick(PATTERNS);
            let pattern = self.dice.pick(&Vec::from_iter(patterns.split(' ')));
            let line = format!("{}{}\n", self.dice.pick(&["", "", "", "!"]), self.named(pattern));
            self.append(
                &format!(
                    "{}.gitignore",
                    if base.is_empty() { top.into() } else { format!("~/{base}") }
                ),
                &line,
            );
        }
        if self.dice.chance(20) {
            let (name, pattern) = (self.dice.pick(&FILTERS), self.dice.pick(FILTERED));
            self.append(&format!("{top}.git/config"), &filter_configuration(name));
            let line = format!("{} filter={name}\n", self.named(pattern));
            self.append(&format!("{top}.gitattributes"), &line);
        }
        if self.dice.chance(50) {
            self.git(&format!("-C {folder} add -A"));
        }
        self.home_repository = Some(top);
    }

    fn add_ignore_rules(&mut self) {
        let (own_file, setting) = self.dice.pick(&[
            ("~/.config/git/ignore", ""),
            ("~/ignore", "[core]\nexcludesFile = ~/ignore\n"),
            ("~/ignore", "[include]\npath = ~/work.gitconfig\n"),
            ("~/ignore", "[includeIf \"gitdir:project/\"]\npath = ~/work.gitconfig\n"),
        ]);
        self.sandbox.write("~/work.gitconfig", "[core]\nexcludesFile = ~/ignore\n");
        let config = self.dice.pick(&[".git/config", "~/.gitconfig"]);
        self.append(config, setting);
        // Where the disk tells cases apart and git does not, git itself loses a file whose name only changes case.
        if self.dice.chance(20) && !self.files.iter().any(|file| file.ends_with("skill.md")) {
            self.append(".git/config", "[core]\nignorecase = true\n");
        }
        if self.dice.chance(20) {
            let rules = self.dice.pick(ALLOW_LISTS);
            let rules = self.named(rules);
            self.append(".gitignore", &rules);
        }
        for _ in 0..=self.dice.below(6) {
            let (folder, patterns) = self.dice.pick(PATTERNS);
            let pattern = self.dice.pick(&Vec::from_iter(patterns.split(' ')));
            let (sign, ending) =
                (self.dice.pick(&["", "", "", "!"]), self.dice.pick(&["\n", "\n", "\n", "\r\n"]));
            let file = match folder {
                "" => self
                    .dice
                    .pick(&[".gitignore", ".gitignore", ".git/info/exclude", own_file])
                    .to_owned(),
                _ => format!("{folder}.gitignore"),
            };
            let line = format!("{sign}{}{ending}", self.named(pattern));
            self.append(&file, &line);
        }
    }

    fn add_filters(&mut self) {
        for name in FILTERS {
            if self.dice.chance(15) {
                let configuration = self.dice.pick(&[".git/config", "~/.gitconfig"]);
                self.append(configuration, &filter_configuration(name));
                let files = [
                    ".gitattributes",
                    ".gitattributes",
                    ".claude/.gitattributes",
                    ".git/info/attributes",
                ];
                let (file, pattern) = (self.dice.pick(&files), self.dice.pick(FILTERED));
                let line = format!("{} filter={name}\n", self.named(pattern));
                self.append(file, &line);
            }
        }
    }

    fn fill_index(&mut self) {
        if self.dice.chance(3) {
            let top = self.dice.pick(&[".claude/commands", ".claude/skills", ".claude", ".cursor"]);
            for line in ["init -q --template=", "add -A", "commit -qm work --allow-empty"] {
                self.git(&format!("-C {top} {line}"));
            }
            self.git(&format!("add -f {top}"));
            self.files.retain(|file| !file.starts_with(top));
            self.submodule = Some(top.into());
        }
        if self.dice.chance(60) {
            self.git("add -A");
        }
        self.files.retain(|file| !file.contains([' ', '~']));
        for percent in [25, 10] {
            let file = self.dice.pick(&self.files);
            if self.dice.chance(percent) {
                self.git(&format!("add -f {file}"));
            }
        }
        if self.dice.chance(5) {
            let (file, flag) = (
                self.dice.pick(&self.files),
                self.dice.pick(&["skip-worktree", "assume-unchanged"]),
            );
            self.git(&format!("add -f {file}"));
            self.git(&format!("update-index --{flag} {file}"));
            self.sandbox.write(&file, self.sandbox.read(&file).replace("MARK:", "MARK:edited-"));
        } else if self.submodule.is_none() && self.dice.chance(5) {
            let folders =
                self.dice.pick(&[".claude .agents", ".claude .cursor", ".claude/commands .cursor"]);
            self.git("commit -qm work --allow-empty");
            self.git(&format!("sparse-checkout set {folders}"));
        }
    }
}
