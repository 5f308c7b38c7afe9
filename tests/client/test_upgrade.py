"""What the real client makes of a skill after `skill upgrade`."""

from support import ClientTest

BODY = "## Steps\n\n1. Look at $ARGUMENTS.\n2. Report.\n"
FORMS = {
    "absent": "",
    "empty": "allowed-tools:\n",
    "commas": "allowed-tools: Read, Bash(touch made *)\n",
    "spaces": "allowed-tools: Read Bash(touch made *)\n",
    "single-quoted": "allowed-tools: 'Read, Bash(touch made *)'\n",
    "double-quoted": 'allowed-tools: "Read, Bash(touch made *)"\n',
    "folded": "allowed-tools: >\n  Read,\n  Bash(touch made *)\n",
    "flow": "allowed-tools: [Read, Bash(touch made *)]\n",
    "block": "allowed-tools:\n- Read\n- Bash(touch made *)\n",
    "loose-string": "argument-hint: [a] [b]\nallowed-tools: Read, Bash(touch made *)\n",
    "loose-flow": "argument-hint: [a] [b]\nallowed-tools: [Read, Bash(touch made *)]\n",
}


class UpgradeTest(ClientTest):
    def test_each_form_of_allowed_tools_gains_the_script_and_keeps_its_rules(self) -> None:
        for name, lines in FORMS.items():
            with self.subTest(form=name):
                self.write(f".claude/skills/{name}/SKILL.md", f"---\ndescription: Look\n{lines}---\n{BODY}")
                self.skill("upgrade", name, "--level", "3")
                self.assert_script_runs(name)
                self.probe(f"/{name}", calls=(("Bash", {"command": f"touch made {name}"}),))
                self.assertEqual((self.project / name).exists(), "touch" in lines)

    def test_a_windows_file_without_frontmatter_keeps_its_description(self) -> None:
        self.write(".claude/skills/bare/SKILL.md", f"\ufeff# Look closely\n\n{BODY}".replace("\n", "\r\n"))
        before = self.probe()["commands"]
        self.skill("upgrade", "--level", "3", "--lang", "python")
        self.assertEqual(self.probe()["commands"], before)
        self.assert_script_runs("bare")

    def test_a_command_keeps_its_name_and_its_lines(self) -> None:
        self.write(".claude/commands/git/look.md", BODY)
        before = self.expand("/git:look here")
        self.skill("upgrade", "git:look", "--level", "3", "--lang", "node")
        kept = [line for line in self.expand("/git:look here").splitlines() if not line.startswith("   - ")]
        self.assertEqual(kept, before.splitlines())
        self.assert_script_runs("git:look")
