"""`skill list` agrees with the real client on who wins each name."""

import json
import os
import random
import subprocess
import sys

from support import TOOLS, ClientTest

SEED = int(os.environ.get("SEED", "1"))
# Each group is a small world of its own names, so one run of the client settles many.
GROUPS = 40


class Winners(ClientTest):
    def generate(self, chance, group):
        """Writes commands and skills that compete for three names, and returns every name that could be asked for."""
        names = [f"g{group}a", f"g{group}b", f"g{group}:c"]
        places = [(self.home, ".claude"), (self.project, ".claude"), (self.project, "sub/.claude"), (self.project, "sub")]
        for number in range(chance.randint(3, 7)):
            (root, folder), name = chance.choice(places), chance.choice(names)
            is_skill = chance.random() < 0.6
            path = f"skills/{name.replace(':', '-')}/SKILL.md" if is_skill else f"commands/{name.replace(':', '/')}.md"
            declared = f"name: {chance.choice(names)}\n" if chance.random() < 0.5 else ""
            file = root / folder / path
            self.write(f"{folder}/{path}", f"---\n{declared}description: d{number}\n---\n<{file}>", root)
        names.append(f"g{group}-c")
        return names + [f"p:{name}" for name in names]

    def test_every_winner(self):
        chance = random.Random(SEED)
        self.write("sub/.claude-plugin/plugin.json", '{"name": "p"}')
        names = [name for group in range(GROUPS) for name in self.generate(chance, group)]
        start = self.project / "sub"
        entries = json.loads(self.skill("list", "--format", "json", "-C", "sub").stdout)["entries"]
        ours = {name: entry["path"] for entry in entries for name in entry["answers_to"]}

        prompts = [f"/{name}" for name in names]
        options = [f"--home={self.home}", f"--plugin={start}", "--timeout=900"]
        report = json.loads(subprocess.check_output([sys.executable, TOOLS / "claude-probe", start, *prompts, *options]))
        theirs = {}
        for name, run in zip(names, report["prompts"], strict=True):
            if run["expanded"]:
                path = run["expanded"].rsplit("<", 1)[1].split(">")[0]
                theirs[name] = path.replace(str(self.home), "~").replace(f"{self.project}/", "")
        self.assertGreater(len(theirs), GROUPS * 2)
        differences = {name: (ours.get(name), theirs.get(name)) for name in names if ours.get(name) != theirs.get(name)}
        self.assertEqual(differences, {}, "name: (skill list, the client)")
