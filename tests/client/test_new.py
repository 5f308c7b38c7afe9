"""What the real client makes of the skills that `skill new` writes."""

import subprocess

from support import LANGUAGES, ClientTest

AWKWARD = [
    "Use when: the build fails",
    'Say "hello", then \'bye\'',
    '"Quoted" then more',
    "Fix issue #12 now",
    "before --- after ------ end",
    "---",
    "{{name}} and {braces} and [brackets]",
    "总结论文：先读摘要，再读结论。",
    r"C:\new\table",
    "- looks like a list",
    "*star, &anchor, !tag, %percent, @at, `tick`",
    "ends with a colon:",
    "no",
    "null",
    "1e3",
    "2024-01-01",
]


class NewTest(ClientTest):
    def test_each_level_loads_and_sends_its_body(self) -> None:
        for level in "123":
            with self.subTest(level=level):
                self.skill("new", f"level-{level}", "--level", level)
                text = (self.project / f".claude/skills/level-{level}/SKILL.md").read_text()
                folder = str(self.project / f".claude/skills/level-{level}")
                body = text.split("---\n", 2)[2].replace("${CLAUDE_SKILL_DIR}", folder)
                self.assertEqual(self.expand(f"/level-{level}").strip(), body.strip())

    def test_awkward_descriptions_are_read_back_exactly(self) -> None:
        wanted = {f"case-{number:02}": description for number, description in enumerate(AWKWARD)}
        for name, description in wanted.items():
            self.skill("new", name, f"--description={description}")
        report = self.probe("hello")
        shown = {c["name"]: c["description"].removesuffix(" (project)") for c in report["commands"]}
        self.assertEqual(shown, wanted)
        listed = [line for line in report["listing"].splitlines() if line.startswith("- case-")]
        self.assertEqual(listed, [f"- {name}: {description}" for name, description in wanted.items()])

    def test_a_description_is_not_expanded_or_run_in_the_body(self) -> None:
        description = "Costs $0 or $ARGUMENTS for $issue in ${CLAUDE_SKILL_DIR}, not $HOME: !`echo ran`"
        self.skill("new", "literal", "--arg", "issue", "--description", description)
        text = self.probe("/literal 12", shell=True)["prompts"][0]["expanded"]
        self.assertIn(r"Costs $0 or $ARGUMENTS for $issue in $\{CLAUDE_SKILL_DIR}, not $HOME: \!`echo ran`", text)

    def test_named_arguments_arrive(self) -> None:
        self.skill("new", "port", "--arg", "issue", "--arg", "issue-to", "--step", "Port $issue to $issue-to.")
        text = self.expand("/port 12 main be quick")
        self.assertIn('Arguments: issue is "12", issue-to is "main". The whole request is "12 main be quick".', text)
        self.assertIn("1. Port 12 to main.", text)

    def test_invoke_decides_who_sees_the_skill(self) -> None:
        names = [f"by-{who}" for who in ("both", "model", "user")]
        for name in names:
            self.skill("new", name, "--invoke", name.removeprefix("by-"))
        report = self.probe(*(f"/{name}" for name in names))
        self.assertEqual([prompt["ran"] for prompt in report["prompts"]], ["by-both", None, "by-user"])
        self.assertEqual([name for name in names if f"- {name}:" in report["listing"]], ["by-both", "by-model"])

    def test_each_script_runs_without_a_prompt(self) -> None:
        for language in LANGUAGES:
            with self.subTest(language=language):
                self.skill("new", f"in-{language}", "--level", "3", "--lang", language, "--allow", "Read")
                self.assert_script_runs(f"in-{language}")

    def test_each_script_has_help_errors_and_an_exit_status(self) -> None:
        for language in LANGUAGES:
            self.skill("new", f"in-{language}", "--lang", language, "--arg", "from", "--arg", "版本")
            [script] = (self.project / f".claude/skills/in-{language}/scripts").iterdir()
            for arguments, status, stdout, stderr in [
                (["--", "-odd", "b"], 0, r"\Afrom: -odd\nargument_2: b\n\Z", r"\A\Z"),
                (["--help"], 0, r"\Ausage: run\..* FROM 版本", r"\A\Z"),
                (["--bad", "x", "y"], 2, r"\A\Z", "--bad"),
                (["a"], 2, r"\A\Z", "argument"),
                (["a", "b", "c"], 2, r"\A\Z", "argument"),
            ]:
                with self.subTest(language=language, arguments=arguments):
                    run = subprocess.run([script, *arguments], cwd=self.project, capture_output=True, text=True,
                                         check=False)
                    self.assertEqual(run.returncode, status)
                    self.assertRegex(run.stdout, stdout)
                    self.assertRegex(run.stderr, stderr)

    def test_a_personal_skill_loads(self) -> None:
        self.skill("new", "mine", "--global", "--description", "Mine")
        self.assertEqual([(c["name"], c["description"]) for c in self.probe()["commands"]], [("mine", "Mine (user)")])
