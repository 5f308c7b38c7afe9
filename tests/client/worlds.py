"""Seeded worlds of commands, skills and denials, and what the real client makes of them.

Every text has a mark of its own, such as TEXT7X, by which it is found wherever an operation takes it.
"""

from __future__ import annotations

import json
import random
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support import BINARY, TOOLS

COMMANDS = ["deploy", "secret", "git/commit", "git/push", "private/keys", "private/db/dump", "Notes"]
SKILLS = ["vault", "audit", "deploy-all"]
NEW_NAMES = ["ship", "safe", "save"]
LAYOUTS = ["project", "project", "subproject", "worktree", "plugin", "personal"]
MARK = re.compile(r"TEXT\d+X")
DENIED = re.compile(r"\[tool error\].*(denied by your permission|with skill:.* denied|blocked by permission|disabled)")


@dataclass
class Answers:
    """What one run of the client said."""

    runs: dict[str, str] = field(default_factory=dict)
    """The text that each slash name runs."""
    refused: set[tuple[str, str]] = field(default_factory=set)
    """Each tool, with a text that a setting keeps from it."""
    allowed: dict[tuple[str, str], str] = field(default_factory=dict)
    """Each tool, with a text that it gets to, and by which way."""


class World:
    def __init__(self, seed: int, top: Path) -> None:
        self.random, self.top, self.texts = random.Random(seed), top, 0
        self.layout = LAYOUTS[seed % len(LAYOUTS)]
        self.main = self.root = top / "repo"
        self.home = top / "home"
        self.log: list[str] = []
        self.renamed: set[str] = set()
        self.operations = self.passed = 0
        self.home.mkdir()
        self.root.mkdir()
        self.git("init", "-q")
        self.fill(self.root / ".claude", 1 if self.layout in ("plugin", "personal") else 3)
        if self.layout == "worktree":
            self.git("add", "-A")
            self.git("commit", "-qm", "Start")
            self.git("worktree", "add", "-q", str(top / "second"))
            self.root = top / "second"
        # The client starts in `start`. Operations run in `place`, on the pages in `folder`.
        self.start = self.place = self.root
        self.folder = self.root / ".claude"
        if self.layout == "subproject":
            self.start = self.root / "app"
            self.fill(self.start / ".claude", 2)
            self.place = self.random.choice([self.root, self.start])
            self.folder = self.place / ".claude"
        elif self.layout == "plugin":
            self.folder = self.place = self.root / "kit"
            listed = self.random.choice([{}, {"commands": ["./commands"]}, {"skills": ["./skills"]}])
            self.write(self.folder / ".claude-plugin/plugin.json", json.dumps({"name": "kit", **listed}))
            self.fill(self.folder, 3)
        if self.layout == "personal":
            self.folder = self.home / ".claude"
            self.fill(self.folder, 3)
        elif self.random.random() < 0.3:
            self.page(self.home / f".claude/commands/{self.random.choice([*COMMANDS, 'mine', 'ours'])}.md")
        self.change_settings(self.home / ".claude/settings.json", "allow", "Read")

    def git(self, *words: str) -> None:
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words], cwd=self.root,
                       env={"HOME": str(self.home), "PATH": "/usr/local/bin:/usr/bin:/bin"}, check=True)

    def write(self, path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def mark(self) -> str:
        self.texts += 1
        return f"TEXT{self.texts}X"

    def page(self, path: Path, sections: tuple[str, ...] = ()) -> None:
        entries = "".join(f"- entry {number}\n" for number in range(60))
        body = f"1. Do {self.mark()}.\n" + "".join(f"\n## {it}\n\n- {self.mark()}\n{entries}" for it in sections)
        self.write(path, f"---\ndescription: Tidies a folder. Use when the user asks to tidy up.\n---\n{body}")

    def fill(self, folder: Path, commands: int) -> None:
        for name in self.random.sample(COMMANDS, commands):
            self.page(folder / f"commands/{name}.md")
        skill = folder / "skills" / self.random.choice(SKILLS)
        self.page(skill / "SKILL.md", ("Reference", "Examples"))
        self.write(skill / self.random.choice([".env", "data/keys.txt"]), self.mark() + "\n")

    def files(self) -> dict[Path, list[str]]:
        """The files that hold texts, with their marks."""
        folders = [self.home / ".claude", self.root / ".claude", self.root / "app", self.root / "kit"]
        paths = sorted(it for folder in folders for it in folder.rglob("*") if ".skill-journal" not in it.parts)
        return {it: marks for it in paths if it.is_file() and (marks := MARK.findall(it.read_text()))}

    def names_of(self, path: Path) -> list[str]:
        """The names that the file may answer to. Its path gives the first."""
        prefix = "kit:" if path.is_relative_to(self.root / "kit") else ""
        if path.name == "SKILL.md":
            declared = re.findall(r"^name: \"?([^\"\n]+)", path.read_text(), re.MULTILINE)
            return list(dict.fromkeys(prefix + name for name in [path.parent.name, *declared]))
        return [prefix + it.replace("/", ":") for it in re.findall(r"/commands/(.*)\.md$", str(path))]

    def names(self) -> list[str]:
        return sorted({name for path in self.files() for name in self.names_of(path)})

    def change_settings(self, path: Path, key: str, value: str) -> None:
        """Adds a permission rule to the list `key`, or else overrides the skill `key`."""
        settings: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}
        if key in ("allow", "deny"):
            settings.setdefault("permissions", {}).setdefault(key, []).append(value)
        else:
            settings.setdefault("skillOverrides", {})[key] = value
        self.write(path, json.dumps(settings, indent=2))
        self.log.append(f"{path.relative_to(self.top)}: {key} {value}")

    def file_rule(self, path: Path, is_personal: bool) -> str:
        forms = [path.name, f"**/{path.name}", f"**/{path.parent.name}/**", f"{path.parent.name}/**",
                 f"{path.parent.name}/", f"{path.name[:3]}*", f"**/{path.parent.name}/*", path.name.upper()]
        # The client gets a copy of the home, so only `~` leads there.
        if path.is_relative_to(self.home):
            ways = [f"~/{path.relative_to(self.home)}"] + [f"/{path.relative_to(self.home / '.claude')}"] * is_personal
            forms = []
        elif path.is_relative_to(self.start):
            ways = [f"/{path}"] + [f"{lead}{path.relative_to(self.start)}" for lead in ("", "./", "/")]
            forms.append(f"./{path.name}")
        else:
            ways, forms = [f"/{path}"], [f"//**/{path.name}"]
        way = self.random.choice(ways)
        folder = way.rpartition("/")[0]
        forms += [way, way, way, f"{folder}/**", f"{folder}/*", folder, f"{folder}/**/*{path.suffix}"]
        return f"{self.random.choice(['Read', 'Read', 'Edit'])}({self.random.choice(forms)})"

    def skill_rule(self, name: str) -> str:
        forms = [name, name, f"/{name}", f"{name} *", f"{name}:*", f"{name.split(':')[0]}:*", f"{name[:-1]}:*",
                 f"skill:{name}", f"skill:{name[:-2]}*", f"skill:*{name[-4:]}"]
        return f"Skill({self.random.choice(forms)})"

    def add_denials(self, places: list[Path]) -> None:
        files = [it for it in self.files() if it.is_relative_to(self.folder)]
        for _ in range(self.random.randint(3, 6)):
            path, place = self.random.choice(files), self.random.choice(places)
            names, kind = self.names_of(path), self.random.random()
            if not names or kind < 0.45:
                self.change_settings(place, "deny", self.file_rule(path, place.is_relative_to(self.home)))
            elif kind < 0.85:
                self.change_settings(place, "deny", self.skill_rule(self.random.choice(names)))
            else:
                self.change_settings(place, names[0], self.random.choice(["off", "user-invocable-only"]))

    def settings_places(self) -> list[Path]:
        """Mostly the scope's own settings. One world in eight also has rules that an operation may not rewrite."""
        own = [self.start / ".claude/settings.json", self.start / ".claude/settings.local.json",
               self.root / ".claude/settings.local.json"]
        others = [self.home / ".claude/settings.json"]
        if self.layout == "personal":
            own, others = others * 3, own[:1]
        elif self.layout == "worktree":
            others.append(self.main / ".claude/settings.local.json")
        return own + others * (self.random.random() < 1 / 8)

    def skill(self, *words: str) -> bool:
        """Runs `skill`, and says whether all of the operation went through."""
        words += ("--global",) * (self.layout == "personal")
        run = subprocess.run([BINARY, *words], cwd=self.place, env={"HOME": str(self.home)}, text=True,
                             stdin=subprocess.DEVNULL, capture_output=True, check=False)
        self.log.append(f"{self.place.relative_to(self.top)}$ skill {' '.join(words)}: {run.returncode}\n{run.stderr}")
        assert run.returncode in (0, 1), "\n".join(self.log)
        self.operations += 1
        self.passed += run.returncode == 0
        return run.returncode == 0

    def operate(self) -> bool:
        pages = [it for it in self.files() if it.is_relative_to(self.folder) and self.names_of(it)]
        commands = [it for it in pages if it.name != "SKILL.md"]
        # After `--keep`, a command and its skill have one text.
        if len({self.files()[it][0] for it in pages}) < len(pages):
            pages, commands = [it for it in pages if it.parent.name in SKILLS], []
        long = [it for it in pages if len(self.files()[it]) > 1]
        kind = self.random.choice(["rename"] * 2 + ["migrate"] * 3 * bool(commands) + ["split"] * bool(long))
        if kind == "split":
            return self.skill("upgrade", self.random.choice(long).parent.name, "--split")
        if kind == "rename":
            names = self.names_of(self.random.choice(pages or [self.folder / "commands/none.md"]))
            free = [it for it in NEW_NAMES if not {it, f"kit:{it}"} & set(self.names())]
            self.renamed.update(names)
            return self.skill("rename", names[0].removeprefix("kit:"), self.random.choice(free))
        flags = self.random.choice([[], [], ["--keep"], ["--portable"]])
        if flags == ["--portable"]:
            self.renamed.update(name for it in commands for name in self.names_of(it)
                                if not re.fullmatch("(kit:)?[a-z]+", name))
        return self.skill("migrate", *flags)

    def ask_client(self, more_names: tuple[str, ...] = ()) -> Answers:
        files, names = self.files(), sorted({*self.names(), *more_names})
        calls: list[tuple[str, dict[str, str], list[str]]] = []
        for name in names:
            calls.append(("Skill", {"skill": name}, [files[it][0] for it in files if name in self.names_of(it)]))
        for path, marks in files.items():
            way = f"~/{path.relative_to(self.home)}" if path.is_relative_to(self.home) else str(path)
            calls.append(("Read", {"file_path": way}, marks))
            # No file has this text, so an edit that is allowed changes nothing.
            calls.append(("Edit", {"file_path": way, "old_string": "absent", "new_string": "x"}, marks))
        probe = [sys.executable, str(TOOLS / "claude-probe"), f"--home={self.home}", "--raw", "--timeout=900"]
        probe += [*[f"--plugin={self.folder}"] * (self.layout == "plugin"), str(self.start)]
        scripted = [f"--call={tool}={json.dumps(arguments)}" for tool, arguments, _ in calls]
        [first] = json.loads(subprocess.check_output([*probe, "go", *scripted]))["prompts"]
        typed = json.loads(subprocess.check_output([*probe, *(f"/{name}" for name in names)]))["prompts"]

        answers = Answers()
        for name, prompt in zip(names, typed, strict=True):
            if mark := MARK.search(prompt["expanded"] or ""):
                answers.runs[name] = mark[0]
        for (tool, arguments, marks), result in zip(calls, first["tool_results"], strict=True):
            if DENIED.match(result):
                answers.refused.update((tool, mark) for mark in marks)
            elif tool == "Edit" or tool == "Read" and MARK.search(result):
                answers.allowed.update({(tool, mark): arguments["file_path"] for mark in marks})
        for text in first["sent"]:
            if not text.startswith("[tool ") and (mark := MARK.search(text)):
                answers.allowed["Skill", mark[0]] = text.partition("\n")[0]
        answers.refused -= answers.allowed.keys()
        return answers

    def faults(self) -> tuple[list[str], int]:
        """Plays the world through. Gives what went wrong, and how many refusals were put to the test."""
        places, original = self.settings_places(), self.names()
        # The denials that an undo must keep are those that came after the operation.
        undoes = self.random.random() < 0.2 and self.operate()
        self.add_denials(places)
        if undoes:
            self.renamed.update(set(self.names()) - set(original))
        before = self.ask_client()
        if undoes:
            self.skill("undo")
        else:
            for _ in range(self.random.randint(1, 2)):
                self.operate()
        after = self.ask_client(tuple(before.runs))
        assert before.runs or before.refused, "the client loaded nothing"
        lifted = [f"{tool} now gets to {mark}: {after.allowed[tool, mark]}"
                  for tool, mark in sorted(before.refused & after.allowed.keys())]
        changed = [f"/{name} ran {mark}, and now runs {after.runs.get(name)}" for name, mark in before.runs.items()
                   if name not in self.renamed and after.runs.get(name) != mark]
        return lifted + changed, len(before.refused)
