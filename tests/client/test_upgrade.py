"""What the real client makes of a skill after `skill upgrade`."""

import re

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

    def test_a_script_of_ones_own_runs_with_and_without_arguments(self) -> None:
        scripts = {"my tool.py": "print('ran')\n", "tool": "\ufeff#!/bin/sh -e\r\necho ran\r\n"}
        for index, (name, text) in enumerate(scripts.items()):
            with self.subTest(script=name):
                self.write(f".claude/skills/own{index}/SKILL.md", BODY)
                self.skill("upgrade", f"own{index}", "--script", str(self.write(name, text)))
                [command] = re.findall(r"Run `(.*?)`", self.expand(f"/own{index}"))
                calls = ("Bash", {"command": command}), ("Bash", {"command": f"{command} now"})
                results = self.probe(f"/own{index}", calls=calls)["prompts"][0]["tool_results"]
                self.assertEqual(results, ["[tool result] ran"] * 2)

    def test_what_a_split_moves_is_what_the_model_was_sent(self) -> None:
        rows = "row\n" * 60
        texts = ("$0", r"\$1", "$topic", r"\$topic", "${CLAUDE_SKILL_DIR}", "${1} $HOME a@b.c", r"\$HOME")
        sections = "".join(f"\n## Reference {index}\n\n{text}\n{rows}" for index, text in enumerate(texts))
        page = self.write(".claude/skills/long/SKILL.md", f"---\narguments: [topic]\n---\n{BODY}{sections}")
        before = self.expand("/long a b")
        self.skill("upgrade", "long", "--split")
        moved = sorted(page.parent.glob("references/*"))
        self.assertEqual([file.name for file in moved], ["reference-5.md", "reference-6.md"])
        for file in moved:
            self.assertIn(file.read_text().strip(), before)
        self.assertEqual(self.expand("/long a b").split("## Reference 5")[0], before.split("## Reference 5")[0])

    def test_added_sections_keep_a_description_that_comes_from_the_first_line(self) -> None:
        self.write(".claude/skills/bare/SKILL.md", "Look closely.\n\n1. Look.\n")
        before = self.probe()["commands"]
        self.skill("upgrade", "--sections")
        self.assertEqual(self.probe()["commands"], before)

    def test_every_kind_of_use_becomes_an_example(self) -> None:
        self.write(".claude/settings.json", '{"permissions": {"allow": ["Skill", "Write"]}}', self.home)
        self.write(".claude/skills/plain/SKILL.md", BODY)
        self.write(".claude/skills/forked/SKILL.md", f"---\ncontext: fork\n---\n{BODY}")
        write = ("Write", {"file_path": str(self.project / "out.md"), "content": "WRITTEN"})
        for name in "plain", "forked":
            for prompt, calls in (f"/{name} v1", (write,)), ("Please do v2", (("Skill", {"skill": name}),)):
                with self.subTest(name=name, prompt=prompt):
                    (self.project / "out.md").unlink(missing_ok=True)
                    saving = ("--reply", f"Answer to {prompt}", "--transcripts", str(self.home / ".claude/projects"))
                    self.probe(prompt, calls=calls, options=saving)
                    self.skill("upgrade", name, "--from-run", "1")
                    example = (self.project / f".claude/skills/{name}/references/example.md").read_text()
                    self.assertIn(f"```text\n{prompt}\n```", example)
                    self.assertIn(f"```markdown\nAnswer to {prompt}\n```", example)
                    self.assertEqual("WRITTEN" in example, (self.project / "out.md").exists())
                    self.skill("undo")
