"""A skill that worked still works: ways to write a path, places to write it, and every command that moves something.

Each generated skill runs a harmless script in the real Claude Code, before and after. SKILL_NEEDS sets how many skills
each operation gets, and SKILL_SEED which.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import product

from support import TOOLS, ClientTest

SCOPES = {"project": ".claude/skills", "personal": "~/.claude/skills", "plugin": "plugins/kit/skills",
          "commands": ".claude/commands"}
# `inside` is the path from the skill's own folder, `owner` that from the folder of skills.
SPELLINGS = [
    "{scope}/{owner}", "./{scope}/{owner}", '"{scope}/{owner}"', "'{scope}/{owner}'",
    '"$CLAUDE_PROJECT_DIR/{scope}/{owner}"', '"$CLAUDE_PROJECT_DIR"/{scope}/{owner}',
    '"${{CLAUDE_PROJECT_DIR}}/{scope}/{owner}"', '"$PWD/{scope}/{owner}"',
    '"${{CLAUDE_SKILL_DIR}}/{inside}"', '"${{CLAUDE_SKILL_DIR}}"/{inside}', '"${{CLAUDE_PLUGIN_ROOT}}/{inside}"',
    '"${{CLAUDE_PLUGIN_ROOT}}/skills/{owner}"', "~/.claude/skills/{owner}", '"$HOME/.claude/skills/{owner}"',
]
HOOK = "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n"
# The file that is needed, the frontmatter, and the body.
PLACES = {
    "exact grant": ("say.sh", "allowed-tools:\n  - Bash(sh {path})", "Now: !`sh {path}`"),
    "prefix grant": ("say.sh", "allowed-tools: Read, Bash(sh {path}:*)", "```!\nsh {path} loudly\n```"),
    "wide grant": ("say.sh", "allowed-tools: Bash(sh *)", "Now: !`sh {path}`"),
    "folder grant": ("say.sh", "allowed-tools: Bash(sh {folder}*)", "Now: !`sh {path}`"),
    "direct": ("say.sh", "allowed-tools: Bash({path} *)", "Now: !`{path} loudly`"),
    "reader": ("data.md", "allowed-tools: Bash(cat *)", "Now: !`cat {path}`"),
    "include": ("data.md", "model: inherit", "Read @{path} now."),
    "hook": ("guard.sh", HOOK + "          command: {json}", "Go."),
    "script": ("outer.sh", "allowed-tools: Bash(sh *)", "Now: !`sh {path}`"),
}


@dataclass(frozen=True)
class Sample:
    name: str
    spelling: str
    place: str
    owner: str

    @property
    def marker(self):
        return f"WORKS-{self.name.upper()}"


class Needs(ClientTest):
    def add(self, sample, scope):
        root, folder = (self.home, SCOPES[scope][2:]) if scope == "personal" else (self.project, SCOPES[scope])
        file, keys, body = PLACES[sample.place]
        inside = file if sample.owner == sample.name else f"../{sample.owner}/{file}"
        path = sample.spelling.format(scope=folder, owner=f"{sample.owner}/{file}", inside=inside)
        parts = {"path": path, "json": json.dumps(f"sh {path}"), "folder": path[:path.rindex("/") + 1]}
        self.write(f"{folder}/{sample.owner}/SKILL.md", "---\ndescription: Has scripts.\n---\nGo.\n", root)
        text = f"---\ndescription: Needs a file.\n{keys}\n---\n{body}\n".format(**parts)
        self.write(f"{folder}/{sample.name}/SKILL.md", text, root)
        contents = {"say.sh": f"#!/bin/sh\necho {sample.marker}\n", "data.md": f"{sample.marker}\n",
                    "guard.sh": f"echo {sample.marker} >&2; exit 2\n",
                    "outer.sh": f'sh "$(dirname "$0")/../{sample.owner}/say.sh"\n'}
        for name in {file, "say.sh"}:
            self.write(f"{folder}/{sample.owner}/{name}", contents[name], root).chmod(0o755)

    def working(self, names, scope):
        """Of the samples, each under its name, those that work. A personal skill and a plugin run in another project."""
        elsewhere = self.home.with_name("another project")
        elsewhere.mkdir(exist_ok=True)
        start = self.project if scope in ("project", "commands") else elsewhere
        options = [f"--home={self.home}", "--shell", "--raw", "--timeout=900", '--call=Bash={"command": "echo hi"}']
        if scope == "plugin":
            installed = self.home.with_name("installed kit")
            shutil.rmtree(installed, ignore_errors=True)
            options.append(f"--plugin={shutil.copytree(self.project / 'plugins/kit', installed)}")
        prompts = [f"/{'kit:' * (scope == 'plugin')}{name}" for name in names.values()]
        report = json.loads(subprocess.check_output([sys.executable, TOOLS / "claude-probe", start, *prompts, *options]))
        return {sample for sample, run in zip(names, report["prompts"], strict=True) if sample.marker in str(run["sent"])}

    def cross(self, source, target, operation):
        """`operation` gives the arguments that change a sample, and the name that it has afterwards."""
        is_possible = {"personal": ("{inside}", "/.claude/skills"), "plugin": ("{inside}", "ROOT")}.get(source, ("",))
        spellings = [spelling for spelling in SPELLINGS if any(part in spelling for part in is_possible)]
        kinds = list(product(spellings, PLACES, ("own", "sibling")))
        random.Random(f"{os.environ.get('SKILL_SEED', '1')}{self.id()}").shuffle(kinds)
        samples = [Sample(f"s{number}x", spelling, place, f"s{number}x" if owner == "own" else f"lib{number}x")
                   for number, (spelling, place, owner) in enumerate(kinds[:int(os.environ.get("SKILL_NEEDS", "16"))])]
        self.write("plugins/kit/.claude-plugin/plugin.json", '{"name": "kit"}')
        for sample in samples:
            self.add(sample, source)
        worked = sorted(self.working({sample: sample.name for sample in samples}, source), key=samples.index)
        changed, held = {}, []
        for sample in worked:
            arguments, name = operation(sample)
            run = self.skill(*arguments, status=None)
            if run.returncode == 0:
                changed[sample] = name
            else:
                held.append(f"{sample}\n{run.stderr}")
        self.assertTrue(changed)
        self.assertEqual(set(changed) - self.working(changed, target), set())
        print(f"{len(changed)} of {len(worked)} went through ... ", end="", file=sys.stderr)
        self.assertGreaterEqual(len(changed) * 10, len(worked) * 9, "\n".join(held))

    def move(self, source, target):
        place = "plugins/kit" if target == "plugin" else target
        prefix = "kit:" * (source == "plugin")
        self.cross(source, target, lambda sample: (
            ["move", *{prefix + sample.name, prefix + sample.owner}, "--to", place], sample.name))

    def rename(self, scope, *options):
        self.cross(scope, scope, lambda sample: (
            ["rename", sample.owner, f"new-{sample.owner}", *options],
            f"new-{sample.name}" if sample.owner == sample.name else sample.name))

    def test_rename_in_a_project(self):
        self.rename("project")

    def test_rename_in_the_personal_scope(self):
        self.rename("personal", "--global")

    def test_rename_in_a_plugin(self):
        self.rename("plugin", "-C", "plugins/kit")

    def test_migrate(self):
        self.cross("commands", "project", lambda sample: (["migrate", sample.owner], sample.name))

    def test_project_to_personal(self):
        self.move("project", "personal")

    def test_project_to_plugin(self):
        self.move("project", "plugin")

    def test_personal_to_project(self):
        self.move("personal", "project")

    def test_personal_to_plugin(self):
        self.move("personal", "plugin")

    def test_plugin_to_project(self):
        self.move("plugin", "project")

    def test_plugin_to_personal(self):
        self.move("plugin", "personal")
