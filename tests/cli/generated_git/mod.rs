//! Protection only grows: generated repositories and operations, with real git as the judge.
//!
//! Each text carries a marker, so it can be found wherever it goes. `SKILL_WORLDS` sets how many repositories are
//! tried, and `SKILL_SEED` the seed of the first.

mod dice;
mod judge;
mod world;

use rayon::prelude::*;

use self::world::World;
use crate::support::Snapshot;

impl World {
    /// An operation that has something to do.
    fn operation(&mut self, now: &Snapshot) -> String {
        let (mut all, new) = (vec![], self.name());
        for (path, content) in judge::files(now).filter(|(_, content)| content.contains("MARK:")) {
            let (scope, flag) = if path.starts_with("~/") { ("~/", " --global") } else { ("", "") };
            let has = |path: &str| self.sandbox.has(&format!("{scope}{path}"));
            let has_skill = |name: &str| has(&format!(".claude/skills/{name}/SKILL.md"));
            let mut lines = vec![];
            match *Vec::from_iter(path.trim_start_matches("~/").trim_end_matches(".md").split('/'))
            {
                [".claude", "commands", name] | [".claude", "commands", name, "SKILL"]
                    if !has_skill(name) =>
                {
                    lines.extend([
                        "migrate".into(),
                        format!("migrate {name} --keep"),
                        format!("rename {name} {new}"),
                    ]);
                }
                // With two skills made from one text, the judge could not tell where each came from.
                [".cursor", "commands", name]
                    if !has_skill(name) && !self.story.contains(&format!("--from {path}")) =>
                {
                    lines.extend([
                        "migrate --from cursor".into(),
                        format!("new {new} --from {path}"),
                    ]);
                }
                [".claude", "skills", name, "SKILL"]
                    if !has(&format!(".claude/commands/{name}.md"))
                        && !has(&format!(".claude/commands/{name}")) =>
                {
                    let other_scope = if scope.is_empty() { "personal" } else { "project" };
                    lines.extend(
                        [other_scope, other_scope, "plugins/kit"]
                            .map(|to| format!("move {name} --to {to}")),
                    );
                    lines.extend([format!("rename {name} {new}"), format!("rename {name} {new}")]);
                    if !has(&format!(".claude/skills/{name}/references")) {
                        lines.push(format!("upgrade {name} --level 2"));
                    }
                    if content.contains("MARK:section") {
                        lines.push(format!("upgrade {name} --split"));
                    }
                    if !has(&format!(".agents/skills/{name}")) {
                        lines.extend(
                            ["", " --copy"].map(|copy| format!("share {name} --agent codex{copy}")),
                        );
                    }
                }
                ["plugins", "kit", "skills", name, "SKILL"] => {
                    lines.extend(
                        ["project", "personal"].map(|to| format!("move kit:{name} --to {to}")),
                    );
                }
                [".claude", "skills", _]
                | [".claude", "skills", _, "skill"]
                | [.., "group", _, "SKILL"] => {
                    lines.extend(["check --fix --unsafe".into(), "check --fix --unsafe".into()]);
                }
                _ => {}
            }
            all.extend(lines.into_iter().map(|line| line + flag));
        }
        if all.is_empty() { "migrate".into() } else { self.dice.pick(&all) }
    }

    /// For each operation, whether it went through.
    fn play(&mut self) -> Result<Vec<bool>, String> {
        let (mut verdicts, mut undos, mut outcomes) = (vec![self.judge()], vec![], vec![]);
        for _ in 0..=self.dice.below(3) {
            let before = &verdicts[verdicts.len() - 1].snapshot;
            let line = self.operation(before);
            let run = self.sandbox.skill(&line);
            self.story += &format!("skill {line}\n{}", run.stderr);
            if !matches!(run.code, 0 | 1) {
                return Err(format!("it ended with {}", run.code));
            }
            let has_changed = self.sandbox.snapshot() != *before;
            outcomes.push(has_changed && (run.code == 0 || line.starts_with("check")));
            if has_changed {
                verdicts.push(self.judge());
                undos.push(if line.ends_with("--global") && !line.starts_with("move") {
                    "undo --global"
                } else {
                    "undo"
                });
            }
        }
        for (undo, pair) in undos.into_iter().zip(verdicts.windows(2)).rev() {
            self.story += &format!("skill {undo}\n{}", self.sandbox.skill(undo).stderr);
            if self.sandbox.snapshot() != pair[0].snapshot {
                return Err("undo did not restore the bytes".into());
            }
            self.compare(&pair[0], &pair[1])?;
        }
        Ok(outcomes)
    }
}

#[test]
#[allow(clippy::disallowed_macros)]
fn protection_only_grows_in_any_operation() {
    let setting =
        |name, default| std::env::var(name).map_or(default, |value| value.parse::<u64>().unwrap());
    let (first, worlds) = (setting("SKILL_SEED", 1), setting("SKILL_WORLDS", 40));
    let play = |seed| {
        let mut world = World::new(seed);
        world.play().map_err(|fault| format!("SKILL_SEED={seed}: {fault}\n{}", world.story))
    };
    let results: Vec<_> = (first..first + worlds).into_par_iter().map(play).collect();
    let faults = Vec::from_iter(results.iter().filter_map(|result| result.clone().err()));
    let outcomes = Vec::from_iter(results.iter().flatten().flatten());
    let through = outcomes.iter().filter(|went_through| ***went_through).count();
    println!(
        "{} repositories, {} wrong; {through} of {} operations went through",
        results.len(),
        faults.len(),
        outcomes.len()
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(through * 10 >= outcomes.len() * 9, "too many operations were held");
}
