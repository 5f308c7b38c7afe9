#!/usr/bin/env python3
"""Has the real Codex, Copilot CLI, Gemini CLI and OpenCode list the skills that `skill` makes for them.

    tests/other_agents.py target/debug/skill

The clients are installed from npm, at the versions below, into a cache folder. They call home by default, so each runs
with an empty environment, a scratch home, no input, and a network namespace of its own. Needs Linux, unshare and npm.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("SKILL_AGENTS_CACHE", Path.home() / ".cache/skill-agents"))
PACKAGES = ["@openai/codex@0.177.4", "@github/copilot@1.0.102", "@google/gemini-cli@0.72.0", "opencode-ai@1.19.5"]
LIST_SKILLS = {
    "codex": [".bin/codex", "debug", "prompt-input", "hi"],
    "copilot": [".bin/copilot", "skill", "list", "--json"],
    "gemini": [".bin/gemini", "skills", "list"],
    "opencode": [".bin/opencode", "debug", "skill"],
}
AWKWARD = ["--description", 'Say "x": #1, 说明', "--when", "asked: at once", "--arg", "first", "--arg", "second"]


def run(command: list[str], project: Path, home: Path) -> str:
    path = os.pathsep.join([str(Path(shutil.which("node") or "node").parent), "/usr/bin", "/bin"])
    environment = {"HOME": str(home), "PATH": path, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    isolate = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
    with tempfile.TemporaryFile("w+") as output:  # One client cuts its output short in a pipe.
        subprocess.run(isolate + command, cwd=project, env=environment, stdin=subprocess.DEVNULL, stdout=output,
                       stderr=subprocess.DEVNULL, timeout=180, check=True)
        output.seek(0)
        return output.read()


def main() -> None:
    binary, faults = str(Path(sys.argv[1]).resolve()), 0
    CACHE.mkdir(parents=True, exist_ok=True)
    subprocess.run(["npm", "install", "--silent", "--prefix", CACHE, *PACKAGES], check=True)
    for agent, (program, *arguments) in LIST_SKILLS.items():
        with tempfile.TemporaryDirectory(prefix="skill-agents-") as scratch:
            project, home = Path(scratch, "my project"), Path(scratch, "home")
            home.mkdir()
            subprocess.run(["git", "init", "-q", project], check=True)
            places = {"own": [], "linked": ["--agent=claude"], "personal": ["--agent=claude", "--global"]}
            names = [f"{place}-level-{level}" for place in places for level in "123"]
            for name in names:
                flags = [f"--level={name[-1]}", f"--agent={agent}", *places[name.split("-")[0]], *AWKWARD]
                run([binary, "new", name, *flags], project, home)
            old = project / ".claude/skills/loose-and-shared/SKILL.md"
            old.parent.mkdir()
            old.write_text("\ufeff---\nargument-hint: [a] [b]\nuser-invocable: yes\n---\nDo it.\n", encoding="utf-8")
            run([binary, "share", "loose-and-shared", f"--agent={agent}"], project, home)
            run([binary, "new", "only-by-hand", "--invoke=user", f"--agent={agent}", "--force"], project, home)

            # Each of them drops this one, which shows that a name in the output means that it loaded.
            unfit = project / ".agents/skills/never-made-fit/SKILL.md"
            unfit.parent.mkdir()
            unfit.write_text("---\nargument-hint: [a]\n---\nDo it.\n")

            listing = run([str(CACHE / "node_modules" / program), *arguments], project, home)
            wrong = [f"does not list {name}" for name in [*names, "loose-and-shared"] if name not in listing]
            if "never-made-fit" in listing:
                wrong.append("lists a skill that it was thought to drop")
            # Of the four, only Codex shows here what its model is told.
            if agent == "codex" and "only-by-hand" in listing:
                wrong.append("offers a manual-only skill to its model")
            print(f"{agent}: {'; '.join(wrong) or f'lists all {len(names) + 1} skills'}")
            faults += len(wrong)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
