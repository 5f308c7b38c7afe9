//! Generated repositories and operations, with real git as the judge.
//!
//! Each text carries a marker, so it can be found wherever it goes. `SKILL_WORLDS` sets how many repositories are
//! tried, and `SKILL_SEED` the seed of the first.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use rayon::prelude::*;

use crate::git::{described, long_section};
use crate::support::{Sandbox, Snapshot};

const NAMES: &[&str] = &["build", "deploy", "my-notes", "crm", "prod-local", "tmp", "data", "my-log", "secret-ops"];

/// What a skill holds, or comes to hold.
const SKILL_FILES: &[&str] = &["notes.md", "data/rows.csv", ".env", "references/my api [v1].md", "run.log"];
const LATER_IN_SKILL: &[&str] = &["later.md", "data/later.csv", "sub/.env", "later.log", "references/later.local.md"];
const LATER_BESIDE: &[&str] = &[
    ".claude/settings.local.json",
    ".claude/skills/another/SKILL.md",
    ".claude/commands/later.md",
    ".claude/agents/later.md",
    ".agents/skills/another/SKILL.md",
    ".agents/later.md",
];

/// Patterns by the folder that they start from. `@` stands for a name.
const PATTERNS: &[(&str, &str)] = &[
    ("", ".claude .claude/ .claude/* .claude/** .claude/skills/ .claude/skills/* .claude/commands/ .claude/commands/*"),
    ("", ".claude/skills/@/ .claude/skills/@/* .claude/skills/@/** .claude/commands/@.md .claude/skills/@/data/"),
    ("", ".claude/skills/my-*/ .claude/skills/my-*/*.log **/@/*.md .claude/skills/@/.env .claude/skills/*/data/"),
    (
        "",
        "@ @/ @.md @* Build/ DEPLOY* *-local* *.local.* *.md *.log .env SKILL.md references/ .agents .cursor/ .* [a-c]*",
    ),
    (".claude/", "* /* skills/ skills/* commands/ commands/@.md skills/@/ skills/@/notes.md @* *.json **/data/"),
    (".claude/skills/", "* /* @/ /@ @/* my-* */references/ @/data/ *.md"),
    (".claude/commands/", "* @.md my-* *.md"),
];
const ALLOW_LISTS: &[&str] = &[
    ".claude/*\n!.claude/commands/\n",
    ".claude/**\n!.claude/commands/\n!.claude/commands/**\n",
    ".claude/skills/*\n!.claude/skills/@/\n",
    "*\n!*/\n!*.md\n!.gitignore\n",
];
const FILTERED: &[&str] = &["@.md", "secret-*", "**/@/**", "**/commands/*", "**/skills/@/data/*", "*.csv", "SKILL.md"];

/// SplitMix64, so that a seed means the same world on every platform and with every version of a crate.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % limit as u64) as usize
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())].clone()
    }

    fn named(&mut self, pattern: &str) -> String {
        pattern.replace('@', self.pick(NAMES))
    }
}

struct World {
    sandbox: Sandbox,
    dice: Dice,
    /// The files that hold a marker at the start.
    files: Vec<String>,
    free_names: Vec<&'static str>,
    submodule: Option<String>,
    /// How it was made and what was done, for the report of a failure.
    story: String,
}

/// What git makes of a world.
struct Verdict {
    /// By marker and file: `private`, `plain`, or the name of the filter.
    texts: BTreeMap<String, BTreeMap<String, String>>,
    committed: BTreeSet<String>,
    snapshot: Snapshot,
}

/// A marker is `MARK:name:plain`. A filter puts its own name in place of `plain`.
fn marker(name: &str) -> String {
    format!("MARK:{name}:plain")
}

fn markers(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = text.split("MARK:").skip(1).filter_map(|rest| rest.split_once(':'));
    parts.map(|(name, rest)| (name, rest.split(|c: char| !c.is_ascii_lowercase()).next().unwrap()))
}

fn project_files(snapshot: &Snapshot) -> impl Iterator<Item = (&str, &String)> {
    snapshot.iter().filter_map(|(path, content)| Some((path.strip_prefix("project").ok()?.to_str()?, content)))
}

impl World {
    fn new(seed: u64) -> Self {
        let (sandbox, free_names) = (Sandbox::repository(&[]), NAMES.to_vec());
        let mut world =
            Self { sandbox, dice: Dice(seed), files: vec![], free_names, submodule: None, story: "".into() };
        world.add_texts();
        world.add_ignore_rules();
        world.add_filters();
        world.fill_index();
        world
    }

    fn name(&mut self) -> &'static str {
        self.free_names.swap_remove(self.dice.below(self.free_names.len()))
    }

    fn append(&mut self, path: &str, lines: &str) {
        self.story += &format!("{path} += {lines:?}\n");
        self.sandbox.write(path, fs::read_to_string(self.sandbox.path(path)).unwrap_or_default() + lines);
    }

    fn git(&mut self, line: &str) {
        self.story += &format!("git {line}\n");
        self.sandbox.git(line);
    }

    fn add_page(&mut self, path: String) {
        let [top, section] = ["page", "section"].map(|part| marker(&format!("{part}{}", self.files.len())));
        self.sandbox.write(&path, described(&format!("{top}\n\n{}", long_section(&section))));
        self.files.push(path);
    }

    fn add_texts(&mut self) {
        for place in [".claude/commands/@.md", ".claude/commands/@.md", ".cursor/commands/@.md"] {
            let name = self.name();
            self.add_page(place.replace('@', name));
        }
        for _ in 0..=self.dice.below(2) {
            let folder = format!(".claude/skills/{}", self.name());
            self.add_page(format!("{folder}/SKILL.md"));
            for file in SKILL_FILES {
                if self.dice.chance(30) {
                    self.sandbox.write(&format!("{folder}/{file}"), marker(&format!("file{}", self.files.len())));
                    self.files.push(format!("{folder}/{file}"));
                }
            }
            if self.dice.chance(10) {
                let rules = self.dice.pick(&["*\n", "data/\n", "*.md\n!SKILL.md\n", "!*.log\n"]);
                self.append(&format!("{folder}/.gitignore"), rules);
            }
        }
        if self.dice.chance(40) {
            let place = self.dice.pick(&["@.md", "@/skill.md", "group/@/SKILL.md"]).replace('@', self.name());
            self.add_page(format!(".claude/skills/{place}"));
        }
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
            let rules = self.dice.named(rules);
            self.append(".gitignore", &rules);
        }
        for _ in 0..=self.dice.below(6) {
            let (folder, patterns) = self.dice.pick(PATTERNS);
            let pattern = self.dice.pick(&Vec::from_iter(patterns.split(' ')));
            let (sign, ending) = (self.dice.pick(&["", "", "", "!"]), self.dice.pick(&["\n", "\n", "\n", "\r\n"]));
            let file = match folder {
                "" => self.dice.pick(&[".gitignore", ".gitignore", ".git/info/exclude", own_file]).to_owned(),
                _ => format!("{folder}.gitignore"),
            };
            let line = format!("{sign}{}{ending}", self.dice.named(pattern));
            self.append(&file, &line);
        }
    }

    fn add_filters(&mut self) {
        for name in ["crypt", "other"] {
            if self.dice.chance(15) {
                self.append(".git/config", &format!("[filter \"{name}\"]\nclean = sed s/:plain/:{name}/\n"));
                let files = [".gitattributes", ".gitattributes", ".claude/.gitattributes", ".git/info/attributes"];
                let (file, pattern) = (self.dice.pick(&files), self.dice.pick(FILTERED));
                let line = format!("{} filter={name}\n", self.dice.named(pattern));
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
        self.files.retain(|file| !file.contains(' '));
        for percent in [25, 10] {
            let file = self.dice.pick(&self.files);
            if self.dice.chance(percent) {
                self.git(&format!("add -f {file}"));
            }
        }
        if self.dice.chance(5) {
            let (file, flag) = (self.dice.pick(&self.files), self.dice.pick(&["skip-worktree", "assume-unchanged"]));
            self.git(&format!("add -f {file}"));
            self.git(&format!("update-index --{flag} {file}"));
            self.sandbox.write(&file, self.sandbox.read(&file).replace("MARK:", "MARK:edited-"));
        } else if self.submodule.is_none() && self.dice.chance(5) {
            let folders = self.dice.pick(&[".claude .agents", ".claude .cursor", ".claude/commands .cursor"]);
            self.git("commit -qm work --allow-empty");
            self.git(&format!("sparse-checkout set {folders}"));
        }
    }

    /// Asks git, with files in place that a user might make later.
    fn judge(&self) -> Verdict {
        let snapshot = self.sandbox.snapshot();
        let mut texts: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
        let mut later = Vec::from_iter(LATER_BESIDE.iter().map(|path| (path.to_string(), format!("later {path}"))));
        for (path, content) in project_files(&snapshot) {
            for (name, _) in markers(content) {
                texts.entry(name.into()).or_default().insert(path.into(), "private".into());
            }
            if let (Some(folder), Some((page, _))) = (path.strip_suffix("SKILL.md"), markers(content).next()) {
                later.extend(LATER_IN_SKILL.iter().map(|it| (format!("{folder}{it}"), format!("later {page} {it}"))));
            }
        }
        for (path, name) in &later {
            self.sandbox.write(path, marker(name));
            texts.entry(name.clone()).or_default().insert(path.clone(), "private".into());
        }
        let mut lines = self.sandbox.staged_lines(".");
        for top in self.submodule.iter() {
            lines
                .extend(self.sandbox.staged_lines(top).into_iter().map(|(path, line)| (format!("{top}/{path}"), line)));
        }
        for (path, line) in &lines {
            for (name, filter) in markers(line) {
                texts.entry(name.into()).or_default().insert(path.clone(), filter.into());
            }
        }
        for (path, _) in &later {
            fs::remove_file(self.sandbox.path(path)).unwrap();
            let folders = Path::new(path).ancestors().skip(1);
            for folder in folders.take_while(|it| !snapshot.contains_key(&Path::new("project").join(it))) {
                fs::remove_dir(self.sandbox.project.join(folder)).ok();
            }
        }
        Verdict { texts, committed: lines.into_iter().map(|(path, _)| path).collect(), snapshot }
    }

    /// An operation that has something to do.
    fn operation(&mut self, now: &Snapshot) -> String {
        let (mut all, new) = (vec![], self.name());
        let has_skill = |name: &str| self.sandbox.has(&format!(".claude/skills/{name}/SKILL.md"));
        for (path, content) in project_files(now).filter(|(_, content)| content.contains("MARK:")) {
            match *Vec::from_iter(path.trim_end_matches(".md").split('/')) {
                [".claude", "commands", name] if !has_skill(name) => {
                    all.extend(["migrate".into(), format!("migrate {name} --keep"), format!("rename {name} {new}")]);
                }
                [".cursor", "commands", name] if !has_skill(name) => all.push("migrate --from cursor".into()),
                [".claude", "skills", name, "SKILL"] if !self.sandbox.has(&format!(".claude/commands/{name}.md")) => {
                    all.extend([format!("rename {name} {new}"), format!("rename {name} {new}")]);
                    if !self.sandbox.has(&format!(".claude/skills/{name}/references")) {
                        all.push(format!("upgrade {name} --level 2"));
                    }
                    if content.contains("MARK:section") {
                        all.push(format!("upgrade {name} --split"));
                    }
                    if !self.sandbox.has(&format!(".agents/skills/{name}")) {
                        all.push(format!("share {name} --agent codex{}", self.dice.pick(&["", " --copy"])));
                    }
                }
                [".claude", "skills", _] | [".claude", "skills", _, "skill"] | [.., "group", _, "SKILL"] => {
                    all.extend(["check --fix --unsafe".into(), "check --fix --unsafe".into()]);
                }
                _ => {}
            }
        }
        if all.is_empty() { "migrate".into() } else { self.dice.pick(&all) }
    }

    /// For each operation, whether it went through.
    fn play(&mut self) -> Result<Vec<bool>, String> {
        let (mut before, mut history, mut outcomes) = (self.judge(), vec![], vec![]);
        for _ in 0..=self.dice.below(2) {
            let line = self.operation(&before.snapshot);
            let run = self.sandbox.skill(&line);
            self.story += &format!("skill {line}\n{}", run.stderr);
            if !matches!(run.code, 0 | 1) {
                return Err(format!("it ended with {}", run.code));
            }
            let after = self.judge();
            after.agrees_with(&before, &line)?;
            let has_changed = after.snapshot != before.snapshot;
            outcomes.push(has_changed && (run.code == 0 || line.starts_with("check")));
            history.extend(has_changed.then_some(before.snapshot));
            before = after;
        }
        for earlier in history.into_iter().rev() {
            self.story += &format!("skill undo\n{}", self.sandbox.skill("undo").stderr);
            if self.sandbox.snapshot() != earlier {
                return Err("undo did not restore the bytes".into());
            }
        }
        Ok(outcomes)
    }
}

impl Verdict {
    fn agrees_with(&self, before: &Self, operation: &str) -> Result<(), String> {
        let nowhere = BTreeMap::new();
        for (name, old) in &before.texts {
            let new = self.texts.get(name).unwrap_or(&nowhere);
            // Git may ignore a copy for another agent, and nothing says what that copy will come to hold.
            let is_free = |path: &str, state: &str| {
                path.starts_with(".agents/") && (state == "private" || name.starts_with("later page"))
            };
            let states = |places: &BTreeMap<String, String>| {
                BTreeSet::from_iter(places.iter().filter(|(path, state)| !is_free(path, state)).map(|it| it.1.clone()))
            };
            let has_flipped = old.iter().any(|(path, state)| new.get(path).is_some_and(|now| now != state));
            if has_flipped || states(old) != states(new) {
                return Err(format!("`{name}` was {old:?} and is {new:?}"));
            }
        }
        let is_new = |path: &str| !before.snapshot.contains_key(&Path::new("project").join(path));
        for (path, _) in project_files(&self.snapshot).filter(|_| operation.ends_with("--level 2")) {
            let Some((folder, _)) = path.split_once("/references/").filter(|_| is_new(path)) else { continue };
            if self.committed.contains(path) != self.committed.contains(&format!("{folder}/SKILL.md")) {
                return Err(format!("`{path}` is not as private as its page"));
            }
        }
        Ok(())
    }
}

#[test]
#[allow(clippy::disallowed_macros)]
fn git_commits_the_same_texts_after_any_operation() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse::<u64>().unwrap());
    let (first, worlds) = (setting("SKILL_SEED", 1), setting("SKILL_WORLDS", 40));
    let play = |seed| {
        let mut world = World::new(seed);
        world.play().map_err(|fault| format!("SKILL_SEED={seed}: {fault}\n{}", world.story))
    };
    // Rare shapes: exceptions below a folder that is opened, and an undo outside a sparse checkout.
    let seeds = Vec::from_iter(
        (first..first + worlds).chain([10030, 11751, 11785, 12158, 12562, 12946, 13842, 14862, 20343, 21702, 34205]),
    );
    let results: Vec<_> = seeds.into_par_iter().map(play).collect();
    let faults = Vec::from_iter(results.iter().filter_map(|it| it.clone().err()));
    let outcomes = Vec::from_iter(results.iter().flatten().flatten());
    let through = outcomes.iter().filter(|it| ***it).count();
    println!(
        "{} repositories, {} wrong; {through} of {} operations went through",
        results.len(),
        faults.len(),
        outcomes.len()
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(through * 10 >= outcomes.len() * 9, "too many operations were held");
}
