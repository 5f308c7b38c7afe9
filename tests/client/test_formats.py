"""Each older format's arguments arrive in the right places, and its text stays text."""

import json
import subprocess
import sys

from support import TOOLS, ClientTest


class Formats(ClientTest):
    def test_cursor(self):
        self.write(".cursor/commands/sum.md", "Run awk '{print $1}' on $ARGUMENTS")
        self.write(".cursor/rules/tabs.mdc", "---\ndescription: Indent with tabs\n---\nTabs")
        self.skill("migrate", "--from=cursor")
        self.assertRegex(self.expand("/sum a b"), r"\ARun awk '{print \$1}' on \$ARGUMENTS\s+ARGUMENTS: a b")
        listing = self.probe("hello")["listing"]
        self.assertIn("- tabs: Indent with tabs", listing)
        self.assertNotIn("- sum", listing)

    def test_copilot(self):
        self.write(".github/prompts/form.prompt.md", "${input:name:its name}Form in ${input:dir}, as ${input:name}.")
        self.skill("migrate", "--from=copilot")
        self.assertEqual(self.expand("/form Login 'src/my ui'"), "LoginForm in src/my ui, as Login.")

    def test_gemini(self):
        prompt = """Fix {{args}} for $1: !{echo a b | awk '{print $2}'} (@{my notes.txt})"""
        self.write(".gemini/commands/git/fix.toml", f"prompt = {json.dumps(prompt)}")
        self.write("my notes.txt", "the file's content")
        self.skill("migrate", "--from=gemini")
        probe = [sys.executable, TOOLS / "claude-probe", self.project, "/git:fix x y", "--shell", "--raw"]
        [report] = json.loads(subprocess.check_output(probe))["prompts"]
        self.assertIn("Fix x y for $1: b (", report["expanded"])
        self.assertIn("the file's content", "".join(report["sent"]))

    def test_codex(self):
        self.write(".codex/prompts/pair.md", "$2 after $1 [$3], $$1, of $ARGUMENTS", self.home)
        self.write(".codex/prompts/named.md", "Open $FILE for $TICKET_ID", self.home)
        self.skill("migrate", "--from=codex", "--global")
        self.assertEqual(self.expand("/pair a b"), "b after a [], $1, of a b")
        self.assertEqual(self.expand("/named a.rs 7"), "Open a.rs for 7")

    def test_opencode(self):
        self.write(".opencode/commands/make.md", "Make $1 with $2: !`echo $1`")
        self.write(".opencode/commands/one.md", "Say $1")
        self.skill("migrate", "--from=opencode")
        expanded = self.probe("/make a b c", shell=True)["prompts"][0]["expanded"]
        self.assertRegex(expanded, r"(?s)Make a with b: a\n.*All of them, as typed: a b c")
        self.assertEqual(self.expand("/one a b"), "Say a b")

    def test_antigravity(self):
        self.write(".agent/workflows/ship.md", "---\ndescription: Ship\n---\n// turbo\nPay $5, then !`echo no`")
        self.skill("migrate", "--from=antigravity")
        expanded = self.probe("/ship a b c d e f", shell=True)["prompts"][0]["expanded"]
        self.assertIn("Pay $5, then \\!`echo no`", expanded)
