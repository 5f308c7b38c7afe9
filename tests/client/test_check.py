"""For each error that `skill check` reports, the real client misbehaves on the bad input and behaves on the fixed one."""

import json
import shutil

from support import ClientTest

PAGE = "skills/x/SKILL.md"
SCRIPT = "skills/x/scripts/a.sh"
RUN = '"${CLAUDE_SKILL_DIR}/scripts/a.sh"'


def page(body="BODY", *keys):
    return "\n".join(["---", "description: Described", *keys, "---", body, ""])


def runs(report):
    return "BODY" in (report["prompts"][0]["expanded"] or "")


def is_manual(report):
    return runs(report) and "- x" not in report["listing"]


def injects(report):
    return "RAN" in (report["prompts"][0]["expanded"] or "")


def injection(command):
    return {PAGE: page(f"!`{command}`", "allowed-tools: Bash"), SCRIPT: "#!/bin/sh\necho RAN\n"}


class Errors(ClientTest):
    def errors(self):
        run = self.skill("check", "--format=json", status=None)
        return {finding["code"] for finding in json.loads(run.stdout)["findings"] if finding["severity"] == "error"}

    def lay(self, files):
        shutil.rmtree(self.project / ".claude", ignore_errors=True)
        for path, content in files.items():
            self.write(f".claude/{path}", content)

    def assert_rule(self, rule, bad, behaves, good=None, prompt="/x", calls=(), prepare=lambda: None):
        """Without `good`, the fix is the product's own."""
        with self.subTest(rule):
            self.lay(bad)
            prepare()
            self.assertEqual(self.errors(), {rule})
            self.assertFalse(behaves(self.probe(prompt, calls=calls, shell=True)))
            if good:
                self.lay(good)
            else:
                self.skill("check", "--fix", "--unsafe")
            self.assertEqual(self.errors(), set())
            self.assertTrue(behaves(self.probe(prompt, calls=calls, shell=True)))

    def test_loading(self):
        good = {PAGE: page()}
        self.assert_rule("flat-file", {"skills/x.md": page()}, runs)
        self.assert_rule("page-name", {"skills/x/skill.md": page()}, runs)
        self.assert_rule("nested-skill", {"skills/group/x/SKILL.md": page()}, runs)
        self.assert_rule("reserved-name", {"skills/synced/SKILL.md": page("BODY", "name: x")}, runs, good)
        self.assert_rule("too-large", {PAGE: page("BODY" + " " * 1_000_000)}, runs, good)
        self.assert_rule("encoding", {PAGE: page().encode("utf-16")}, runs)
        self.assert_rule("unreadable", {f"{PAGE}/inner.txt": page()}, runs, good)
        link = self.project / ".claude/skills/x"
        self.assert_rule("dangling-link", {"skills/README.md": ""}, runs, good, prepare=lambda: link.symlink_to("gone"))

    def test_frontmatter(self):
        manual = "disable-model-invocation: true"
        self.assert_rule("broken-frontmatter", {PAGE: page("BODY", manual, 'license: "a" b')}, is_manual)
        self.assert_rule("broken-frontmatter", {PAGE: "\n" + page("BODY", manual)}, is_manual)
        self.assert_rule("cut-value", {PAGE: page("BODY", "license: a --- b", manual)}, is_manual)
        self.assert_rule("cut-value", {PAGE: page("BODY", "when_to_use: On #12")}, lambda it: "On #12" in it["listing"])
        self.assert_rule("misspelt-key", {PAGE: page("BODY", "disable_model_invocation: true")}, is_manual)
        self.assert_rule("invalid-value", {PAGE: page("BODY", "disable-model-invocation: ture")}, is_manual)
        self.assert_rule("uninvocable", {PAGE: page("BODY", manual, "user-invocable: false")},
                         lambda it: runs(it) or "- x" in (it["listing"] or ""), {PAGE: page("BODY", manual)})
        self.assert_rule("duplicate-name", {PAGE: page("Other"), "commands/x.md": page()}, runs, {"commands/x.md": page()})

    def test_scripts(self):
        self.assert_rule("misspelt-variable", injection('sh "$CLAUDE_SKILL_DIR/scripts/a.sh"'), injects)
        self.assert_rule("missing-script", injection(f"sh {RUN.replace('a.sh', 'b.sh')}"), injects, injection(f"sh {RUN}"))
        self.assert_rule("relative-script", injection("sh scripts/a.sh"), injects)
        self.assert_rule("not-executable", injection(RUN), injects)
        script = self.project / ".claude" / SCRIPT
        self.assert_rule("crlf-shebang", injection(RUN) | {SCRIPT: "#!/bin/sh\r\necho RAN\r\n"}, injects,
                         prepare=lambda: script.chmod(0o755))

    def test_files(self):
        def result_has(text):
            return lambda report: text in report["prompts"][0]["tool_results"][0]

        linked = {PAGE: page("[a](references/a.md)")}
        read = ("Read", {"file_path": str(self.project / ".claude/skills/x/references/a.md")})
        self.assert_rule("dead-link", linked, result_has("FOUND"), linked | {"skills/x/references/a.md": "FOUND"}, calls=(read,))

        def hooked(folder):
            hook = f"hooks:\n  PreToolUse:\n    - hooks:\n        - type: command\n          command: sh \"{folder}/scripts/a.sh\""
            return {PAGE: page("BODY", hook), SCRIPT: "echo GUARDED >&2; exit 2\n"}

        self.assert_rule("inert-variable", hooked("${CLAUDE_SKILL_DIR}"), result_has("GUARDED"),
                         hooked("${CLAUDE_PROJECT_DIR}/.claude/skills/x"), calls=(("Bash", {"command": "ls"}),))
