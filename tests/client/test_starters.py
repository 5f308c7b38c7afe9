"""What the real client makes of each starter."""

import json
import re
import subprocess

from support import ClientTest, Json


class StartersTest(ClientTest):
    def start(self, template: str, *flags: str) -> None:
        self.skill("new", template, "--template", template, *flags)

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.project, check=True, capture_output=True)

    def sent(self, prompt: str) -> tuple[str, Json]:
        """All the text of the last request, which for a forked skill is the subagent's."""
        [report] = self.probe(prompt, "--raw", shell=True)["prompts"]
        return "\n".join(report["sent"]), report

    def test_the_model_is_offered_those_that_it_may_start(self) -> None:
        for starter in json.loads(self.skill("templates", "--format", "json").stdout)["templates"]:
            self.start(starter["name"])
        report = self.probe("hello")
        offered = ["commit-message", "paper-summary", "pr-summary", "repo-map", "research", "write-skill"]
        self.assertEqual(sorted(c["name"] for c in report["commands"]), sorted([*offered, "fix-bug"]))
        listed = re.findall(r"^- ([\w-]+):", report["listing"], re.MULTILINE)
        ours = [name for name in listed if (self.project / ".claude/skills" / name).exists()]
        self.assertEqual(sorted(ours), offered)

    def test_fix_bug_runs_the_tests_and_cannot_commit(self) -> None:
        self.write("check.py", "print('passed')\n")
        self.write(".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash(git commit *)"]}}))
        self.start("fix-bug", "--set", "test_command=python3 check.py @acme/web")
        [command] = re.findall(r"baseline.\*\* Run `(.*?)`", self.expand("/fix-bug"))
        commands = command, f"{command} one", "python3 other.py", "git commit -m x"
        calls = tuple(("Bash", {"command": command}) for command in commands)
        [report] = self.probe("/fix-bug it hangs", calls=calls)["prompts"]
        self.assertIn("The report: it hangs\n", report["expanded"])
        self.assertEqual(report["tool_results"][:2], ["[tool result] passed"] * 2)
        self.assertEqual(["denied" in result for result in report["tool_results"][2:]], [True, True])

    def test_commit_message_is_given_the_staged_diff_with_or_without_commits(self) -> None:
        self.start("commit-message")
        self.assertIn("## Process", self.sent("/commit-message")[0])
        self.write("a.txt", "first\n")
        self.git("add", "a.txt")
        self.assertIn("\n+first", self.sent("/commit-message")[0])
        self.git("commit", "-m", "An earlier subject")
        self.write("a.txt", "staged\n")
        self.git("add", "a.txt")
        self.write("a.txt", "not yet added\n")
        text, _ = self.sent("/commit-message for speed")
        self.assertIn("commits:\nAn earlier subject\n", text)
        self.assertIn("\n-first\n+staged", text)
        self.assertIn('"for speed"', text)
        self.assertNotIn("not yet added", text)

    def test_pr_summary_may_run_gh_in_a_subagent_and_cannot_write(self) -> None:
        mock = self.write("bin/gh", '#!/bin/sh\necho "gh $2 of <$3>"\n')
        mock.chmod(0o755)
        settings = {"env": {"PATH": f"{mock.parent}:/usr/bin:/bin"}, "permissions": {"allow": ["Write"]}}
        self.write(".claude/settings.json", json.dumps(settings))
        self.start("pr-summary")
        for argument in "214", "#214", "it's":
            with self.subTest(argument=argument):
                text, report = self.sent(f"/pr-summary {argument}".strip())
                self.assertIn(f"The pull request: {argument}\n", text)
                self.assertIsNone(report["ran"])
        calls = ("Bash", {"command": "gh pr diff 214"}), ("Write", {"file_path": str(self.project / "a"), "content": "x"})
        [report] = self.probe("/pr-summary 214", calls=calls, shell=True)["prompts"]
        self.assertEqual(report["tool_results"],
                         ["[tool result] gh diff of <214>", "[tool error] Permission to use Write has been denied."])

    def test_research_gives_the_question_to_an_agent_that_cannot_edit(self) -> None:
        self.start("research")
        text, report = self.sent("/research how does login work?")
        self.assertIn("The question: how does login work?\n", text)
        self.assertEqual({"Read", "Edit", "Write"} & set(report["tools"]), {"Read"})

    def test_conventions_loads_once_a_matching_file_is_read(self) -> None:
        self.start("conventions", "--set", "files=lib/**/*.{py,pyi}")
        for path, loads in ("docs/a.py", False), ("lib/x/a.py", True):
            calls = ("Read", {"file_path": str(self.write(path, "pass\n"))}), ("Skill", {"skill": "conventions"})
            [report] = self.probe("go", "--raw", calls=calls)["prompts"]
            self.assertEqual("New code in `lib/**/*.{py,pyi}`" in "\n".join(report["sent"]), loads, path)

    def test_paper_summary_points_at_each_of_its_references(self) -> None:
        self.start("paper-summary", "--set", "language=简体中文")
        text = self.expand("/paper-summary a.pdf")
        self.assertIn("conversation: a.pdf\n", text)
        self.assertIn("**Write the summary** in 简体中文.", text)
        files = (self.project / ".claude/skills/paper-summary/references").iterdir()
        self.assertCountEqual(re.findall(r"\]\(references/(.*?)\)", text), [file.name for file in files])

    def test_repo_map_runs_its_script_and_no_other_without_a_prompt(self) -> None:
        self.start("repo-map")
        self.write("src/a.txt", "12345")
        [command] = re.findall(r"`(python3 .*?) FOLDER`", self.expand("/repo-map"))
        commands = f"{command} src --output map.html", command.replace("repo_map.py", "other.py")
        calls = tuple(("Bash", {"command": command}) for command in commands)
        ran, refused = self.probe("/repo-map", calls=calls)["prompts"][0]["tool_results"]
        self.assertTrue(ran.startswith("[tool result] src/: 1 file, 5 B\n"), ran)
        self.assertIn("a.txt", (self.project / "map.html").read_text())
        self.assertIn("denied", refused)
