"""In the real client, what worked before a migration or a rename works the same after it."""

import json
import subprocess
import sys

from support import TOOLS, ClientTest


class Migration(ClientTest):
    def test_hard_cases(self):
        cases = self.project.parent / "cases"
        subprocess.run([sys.executable, TOOLS / "hard-cases", cases], check=True)
        self.project, self.home = cases / "project", cases / "home"
        self.same_behaviour("--at-least=21", "--undo")
        self.assert_client_agrees()
        self.assert_migration_verifies()

    def test_loose_frontmatter(self):
        values = ["1.50", "true", "no", "2024-01-01", "[a, b]", "{a: b}", '""', '"  pad  "', ">\n  a\n  b", "a\tb",
                  "Fix #1 now", '"q" #1', '"Q" then: more', "a\\b: c", "`tick`", "*a", "@a", "[a] [b]", "[a,b]",
                  "[mode: x]", "[a?]", "\n  - a\n  - b", "说明：提交 #1", "x: y   ", "!a b", "= x"]
        neighbours = ["", "\nowner: [a] [b]", "\nmetadata:\n\ta: b"]
        for number, value in enumerate(values):
            for kind, neighbour in enumerate(neighbours):
                page = f"---\ndescription: {value}\nargument-hint: {value}{neighbour}\n---\nBody $0\n"
                self.write(f".claude/commands/c{number}-{kind}.md", page)
        # Two of them the client cannot read at all: a block scalar does not survive its second try.
        self.same_behaviour(f"--at-least={len(values) * len(neighbours) - 2}")
        self.assert_migration_verifies()

    def test_plugin(self):
        self.write(".claude-plugin/plugin.json", '{"name": "p", "commands": ["./commands", "./extra/c.md"]}')
        self.write("commands/a.md", "---\nname: z\ndescription: A\n---\nA")
        self.write("commands/ns/b.md", "---\ndescription: B\n---\n")
        self.write("commands/unlisted.md", "No description, so not listed.")
        self.write("extra/c.md", "---\ndisable-model-invocation: true\n---\n")
        self.same_behaviour("--plugin=.", "--at-least=3", "--undo")
        self.assert_migration_verifies()
        self.assert_client_agrees()

    def test_a_hook_still_runs(self):
        self.write(".claude/commands/git/commit.md", "Commit.")
        hook = {"matcher": "git:.*", "hooks": [{"type": "command", "command": "touch ran"}]}
        self.write(".claude/settings.json", json.dumps({"hooks": {"UserPromptExpansion": [hook]}}))
        self.skill("migrate")
        self.probe("/git:commit", shell=True)
        self.assertTrue((self.project / "ran").exists())


class Denials(ClientTest):
    def results(self, names):
        calls = tuple(("Skill", {"skill": name}) for name in names)
        return self.probe("go", calls=calls)["prompts"][0]["tool_results"]

    def test_what_was_denied_or_off_stays_so(self):
        rules = ["Skill(git:push)", "Skill(git:push *)", "Skill(git:push:*)", "Skill(/git:push)", "Skill(git:*)"]
        settings = [{"permissions": {"allow": ["Skill"], "deny": [rule]}} for rule in rules]
        settings.append({"permissions": {"allow": ["Skill"]}, "skillOverrides": {"git:push": "off"}})
        changes = [
            (["migrate"], ["git:push", "git-push"]),
            (["migrate --keep"], ["git:push", "git-push"]),
            (["migrate --portable"], ["git-push"]),
            (["migrate --rename git:push=publish"], ["publish"]),
            (["rename git:push publish"], ["publish"]),
            (["migrate", "rename git:push publish"], ["publish"]),
        ]
        self.write(".claude/commands/git/push.md", "Push.")
        self.write(".claude/commands/free.md", "Free.")
        for setting in settings:
            self.write(".claude/settings.json", json.dumps(setting))
            for commands, names in changes:
                with self.subTest(setting=setting, commands=commands):
                    for command in commands:
                        self.skill(*command.split())
                    *refused, allowed = self.results([*names, "free"])
                    self.assertEqual(len(refused), len(names))
                    for result in refused:
                        self.assertRegex(result, r"\A\[tool error\].*(blocked by permission|disabled)")
                    self.assertEqual(allowed, "[tool result] Launching skill: free")
                    for _ in commands:
                        self.skill("undo")
