#!/usr/bin/env python3
"""Times whole `skill` processes beside their peers, with hyperfine, on trees that it generates.

    cargo build --release && tests/benchmark.py target/release/skill [check|migrate|new|test|runs|extract|scale]...

The peers are installed by name into a cache folder, and the last release is built there from git's history. They may call home,
so everything runs with no network and a scratch home. It exits 1 if a target is missed. Needs Linux, hyperfine, ripgrep,
unshare, cargo, npm and GNU time. Use an idle machine.
"""

import json
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("SKILL_BENCH_CACHE", Path.home() / ".cache/skill-bench"))
CLIENT = Path.home() / ".cache/claude-probe/2.1.358/node_modules/.bin/claude"
REPOSITORY = Path(__file__).resolve().parent.parent
RELEASE = "776e13af9d3b47c269cad00c7c00839508996ecf"
PEERS = {
    "0.2.0": ("0.2.0/bin/skill", f"cargo install -q --locked --root 0.2.0 --git {REPOSITORY.as_uri()} --rev {RELEASE} skill-scaffold"),
    "agnix": ("venv/bin/agnix", "python3 -m venv venv && venv/bin/pip install -q agnix==0.59.3"),
    "skilo": ("bin/skilo", "cargo install -q --root . skilo@0.11.1"),
    "rulesync": ("node_modules/.bin/rulesync", "npm install --silent --prefix . rulesync@17.0.0"),
}
SENTENCE = "read the diff and run every test before you report what changed in each file with its reason"
WORDS = SENTENCE.split()
SECTIONS = ["Overview", "When to Use", "Process", "Common Rationalizations", "Red Flags", "Verification"]
PAGE_BYTES = 6000
ROUNDS = 7


def peer(name: str) -> str:
    program, install = PEERS[name]
    if not (CACHE / program).exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        subprocess.run(install, shell=True, cwd=CACHE, check=True)
    return shlex.quote(str(CACHE / program))


def page(chance: random.Random, keys: str, mentions: str = "") -> str:
    text = f"---\n{keys}description: Reviews a change. Use when asked for a review.\nallowed-tools: Read Grep\n---\n{mentions}"
    for number, title in enumerate(SECTIONS, 1):
        text += f"\n## {title}\n\n```sh\ngit diff --stat\n```\n\n"
        while len(text) < PAGE_BYTES * number // len(SECTIONS):
            text += f"- {' '.join(chance.choices(WORDS, k=12))}, as `{chance.choice(WORDS)}` shows.\n"
    return text


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def commands(root: Path, count: int, linked: bool = False) -> None:
    chance = random.Random(1)
    (root / ".git").mkdir(parents=True)
    for number in range(count):
        a, b = chance.randrange(count), chance.randrange(count)
        mentions = f"See [this](task-{a}.md) and `.claude/commands/task-{b}.md`.\n" if linked else ""
        write(root / f".claude/commands/task-{number}.md", page(chance, "", mentions))


def skills(root: Path, count: int) -> None:
    chance = random.Random(1)
    (root / ".git").mkdir(parents=True)
    for number in range(count):
        write(root / f".claude/skills/task-{number}/SKILL.md", page(chance, f"name: task-{number}\n"))


class Bench:
    def __init__(self, binary: str, scratch: Path) -> None:
        self.skill, self.scratch, self.missed = shlex.quote(binary), scratch, False

    def run(self, command: list[str]) -> None:
        isolate = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
        environment = {"HOME": str(self.scratch / "home"), "PATH": os.environ["PATH"]}
        subprocess.run(isolate + command, cwd=self.scratch / "work", env=environment, stdin=subprocess.DEVNULL, check=True)

    def median(self, command: str, runs: int, fresh: str | None = None, may_fail: bool = False) -> float:
        """The median, in seconds. With `fresh`, each run starts in a new copy of that tree, which is on the disk."""
        results = self.scratch / "results.json"
        options = ["--shell=none", "--style=none", f"--warmup={1 + runs // 5}", f"--runs={runs}", f"--export-json={results}"]
        if fresh:
            options += ["--prepare", f"sh -c 'find . -mindepth 1 -delete; cp -a ../{fresh}/. .; sync'"]
        self.run(["sh", "-c", 'exec "$@" 2>/dev/null', "sh", "hyperfine", *options, *["--ignore-failure"] * may_fail, command])
        median: float = json.loads(results.read_text())["results"][0]["median"]
        return median

    def time(self, label: str, command: str, runs: int, fresh: str | None = None, may_fail: bool = False) -> float:
        median = self.median(command, runs, fresh, may_fail)
        print(f"{median * 1000:10.1f} ms  {label}")
        return median

    def compare_with_release(self, words: str, runs: int, fresh: str | None = None) -> None:
        """The two versions take turns, because the machine's speed drifts by more than they differ."""
        programs = (self.skill, peer("0.2.0"))
        rounds = [[self.median(f"{program} {words}", runs, fresh) for program in programs] for _ in range(ROUNDS)]
        self.compare("0.2.0's time", statistics.median(ours / theirs for ours, theirs in rounds), 1, 1.25)

    def judge(self, claim: str, holds: bool) -> None:
        print(f"{'ok' if holds else 'MISSED':>13}  {claim}\n")
        self.missed |= not holds

    def compare(self, claim: str, ours: float, theirs: float, most: float) -> None:
        self.judge(f"{ours / theirs:.2f} times {claim} ({most})", ours <= most * theirs)

    def megabytes(self, command: str) -> float:
        """The most memory that `command` uses."""
        self.run(["sh", "-c", f"/usr/bin/time -f %M -o ../memory {command} >/dev/null"])
        return int((self.scratch / "memory").read_text()) * 1024 / 1e6

    def check(self) -> None:
        skills(self.scratch / "work", 1000)
        git = "git -c gc.auto=0 -c user.name=a -c user.email=a@example.com"
        # Git reads a file again on every `git diff` if the file is from the same second as the index.
        self.run(["sh", "-c", f"sleep 1 && git init -q && git add -A && {git} commit -qm skills && sync"])
        ours = self.time("skill check, 1,000 skills", f"{self.skill} check", 30)
        for words in ("check --advice", "list", "show task-5", "check task-5"):
            self.time(f"skill {words}", f"{self.skill} {words}", 30)
        self.time("skilo", f"{peer('skilo')} lint .claude/skills", 30)
        self.compare("agnix's time", ours, self.time("agnix", f"{peer('agnix')} .", 3, may_fail=True), 0.33)
        self.compare_with_release("check", 10)
        self.compare("a plain check", self.time("skill check --since", f"{self.skill} check --since HEAD", 30), ours, 2.5)

    def migrate(self) -> None:
        commands(self.scratch / "commands", 1000)
        self.time("skill migrate, 1,000 commands", f"{self.skill} migrate", 15, "commands")
        shutil.copytree(self.scratch / "work/.claude/skills", self.scratch / "result")
        self.time("cp -r and sync -f", "sh -c 'cp -r ../result skills && sync -f .'", 15, "commands")
        self.time("rulesync", f"{peer('rulesync')} convert --from claudecode --to warp -f commands", 3, "commands")
        self.compare_with_release("migrate", 3, "commands")

    def new(self) -> None:
        (self.scratch / "empty/.git").mkdir(parents=True)
        self.time("skill new", f"{self.skill} new demo", 50, "empty")
        self.time("skilo", f"{peer('skilo')} new demo", 50, "empty")

    def test(self) -> None:
        if not CLIENT.exists():
            subprocess.run([Path(__file__).parent / "tools/claude-probe", self.scratch / "work"], check=True, capture_output=True)
        skills(self.scratch / "work", 200)
        command = f"sh -c 'ip link set lo up && exec \"$@\"' sh {{}} test --client {shlex.quote(str(CLIENT))}"
        ours = self.time("skill test, 200 skills", command.format(self.skill), 2, may_fail=True)
        self.compare("0.2.0's time", ours, self.time("0.2.0", command.format(peer("0.2.0")), 2, may_fail=True), 0.5)

    def runs(self) -> None:
        project = self.scratch / "work"
        skills(project, 1)
        folder = self.scratch / "home/.claude/projects" / re.sub("[^a-zA-Z0-9]", "-", str(project))

        def row(role: str, text: str) -> str:
            message = {"role": role, "content": [{"type": "text", "text": text}]}
            return json.dumps({"type": role, "cwd": str(project), "message": message}, separators=(",", ":")) + "\n"

        chat = (row("user", SENTENCE) + row("assistant", SENTENCE * 40)) * 2500
        for number in range(10**9 // len(chat) + 1):
            write(folder / f"{number}.jsonl", row("user", "<command-name>/task-0</command-name>") + row("assistant", "Done.") + chat)
        command = f"{self.skill} upgrade task-0 --list-runs"
        ours = self.time("skill upgrade --list-runs, 1 GB", command, 5)
        self.compare("ripgrep's time", ours, self.time("ripgrep", f"rg -c task-0 {shlex.quote(str(folder))}", 5), 3)

    def extract(self) -> None:
        times = []
        for count in (100, 1000):
            root = self.scratch / f"memory-{count}"
            (root / ".git").mkdir(parents=True)
            steps = f"1. Run {SENTENCE}.\n2. Never push.\n3. Tag it.\n4. Check {SENTENCE}.\n"
            write(root / "CLAUDE.md", "".join(f"## Task {number}\n\n{steps}\n" for number in range(count)))
            sections = " ".join(f"--section 'Task {number}'" for number in range(count))
            times.append(self.time(f"skill extract, {count:,} sections", f"{self.skill} extract {sections}", 3, root.name))
        self.compare("the time of a tenth", times[1], times[0], 13)

    def scale(self) -> None:
        times = []
        for count in (1000, 10_000):
            root = self.scratch / f"repository-{count}"
            commands(root, count, linked=True)
            for number in range(count * 9):
                write(root / f"src/{number // 100}/{number}.rs", "fn main() {}\n" * 40)
            times.append(self.time(f"{count:,} commands in {count * 10:,} files", f"{self.skill} migrate", 3, root.name))
        self.run(["sh", "-c", f"{self.skill} undo -q"])
        megabytes = self.megabytes(f"{self.skill} migrate -q")
        ratio = times[1] / times[0]
        self.judge(f"{ratio:.1f} times the time of a tenth (13), in {megabytes:.0f} MB (300)", ratio <= 13 and megabytes < 300)


def main() -> None:
    works: dict[str, Callable[[Bench], None]] = {
        work.__name__: work for work in (Bench.check, Bench.migrate, Bench.new, Bench.test, Bench.runs, Bench.extract, Bench.scale)}
    missed = False
    for name in sys.argv[2:] or works:
        with tempfile.TemporaryDirectory(prefix="skill-bench-") as scratch:
            for folder in ("home", "work"):
                Path(scratch, folder).mkdir()
            bench = Bench(str(Path(sys.argv[1]).resolve()), Path(scratch))
            works[name](bench)
            missed |= bench.missed
    sys.exit(missed)


if __name__ == "__main__":
    main()
