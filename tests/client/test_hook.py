"""With the book's settings, the real client hands a finding of `check --hook` to the model."""

import json
import re

from support import BINARY, REPOSITORY, ClientTest


class HookTest(ClientTest):
    def setUp(self) -> None:
        super().setUp()
        tools = self.home.parent / "bin"
        tools.mkdir()
        (tools / "skill-scaffold").symlink_to(BINARY)
        [settings] = re.findall(r"```json\n(.*?)```", (REPOSITORY / "book/src/hook.md").read_text(), re.DOTALL)
        extra = {"env": {"PATH": f"{tools}:/usr/bin:/bin"}, "permissions": {"allow": ["Write", "Edit"]}}
        self.write(".claude/settings.json", json.dumps(json.loads(settings) | extra))

    def sent_after_writing(self, path: str, content: str) -> str:
        call = "Write", {"file_path": str(self.project / path), "content": content}
        [report] = self.probe("go", "--raw", calls=(call,), shell=True)["prompts"]
        self.assertEqual((self.project / path).read_text(), content)
        return "\n".join(report["sent"])

    def test_a_finding_reaches_the_model(self) -> None:
        sent = self.sent_after_writing("skills/triage/SKILL.md", "---\ndescription: Fix issue #12\n---\nDo it.\n")
        self.assertRegex(sent, r"(?s)PostToolUse.*\[cut-value\].*skills/triage/SKILL\.md:2:")

    def test_another_file_adds_nothing(self) -> None:
        self.assertNotIn("PostToolUse", self.sent_after_writing("notes.md", "---\ndescription: Fix issue #12\n---\n"))

    def test_the_starter_may_check_without_a_prompt_and_not_remove(self) -> None:
        self.skill("new", "write-skill", "--template", "write-skill")
        commands = "skill-scaffold check write-skill --strict", "skill-scaffold remove write-skill"
        calls = tuple(("Bash", {"command": command}) for command in commands)
        checked, removed = self.probe("/write-skill", calls=calls)["prompts"][0]["tool_results"]
        self.assertIn("1 skill: no findings", checked)
        self.assertIn("denied", removed)
