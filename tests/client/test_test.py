"""`skill test` and `--verify` run the real client, and nothing of the project's."""

import json
import subprocess
import sys

from support import CLIENT, TOOLS, ClientTest


def page(body, *keys):
    return "\n".join(["---", "description: Does it. Use when asked.", *keys, "---", body, ""])


class Test(ClientTest):
    def outcomes(self, *arguments, status=0, **options):
        report = json.loads(self.with_client("test", "--format=json", *arguments, status=status, **options).stdout)
        self.assertRegex(report["client"], r"^\d+\.\d+")
        return {it["name"]: it["failure"]["code"] if it["failure"] else it["outcome"] for it in report["tests"]}

    def snapshot(self):
        return {it: it.is_file() and it.read_bytes() for top in (self.project, self.home) for it in top.rglob("*")}

    def script(self, text):
        path = self.write("client", f"#!/bin/sh\n{text}\n", self.home.parent)
        path.chmod(0o755)
        return path

    def test_a_working_project_passes(self):
        self.write(".claude/commands/git/commit.md", "\ufeffCommit $0 of ${CLAUDE_PROJECT_DIR} in ${CLAUDE_SESSION_ID}")
        self.write(".claude/skills/整理/SKILL.md", page("整理 $1，见 ${CLAUDE_SKILL_DIR} @a.md !`ls`").replace("\n", "\r\n"))
        self.write(".claude/skills/manual/SKILL.md", page("Manual", "disable-model-invocation: true"))
        self.write(".claude/skills/quiet/SKILL.md", page("For the model: $0", "user-invocable: false"))
        self.write(".claude/skills/fork/SKILL.md", page("Fork $ARGUMENTS", "context: fork"))
        self.write(".claude/skills/db-seed/SKILL.md", page("Seed", "name: db:seed"))
        self.write(".claude/skills/waits/SKILL.md", page("Later", "paths: src"))
        self.write(".claude-plugin/plugin.json", '{"name": "kit"}')
        self.write("skills/lint/SKILL.md", page("${CLAUDE_PLUGIN_ROOT} ${CLAUDE_PLUGIN_DATA}"))
        self.write("commands/tidy.md", page("Tidy"))
        self.write(".claude/skills/mine/SKILL.md", page("Mine ${CLAUDE_SKILL_DIR}"), self.home)
        passing = ["git:commit", "整理", "manual", "quiet", "fork", "db:seed", "kit:lint", "kit:tidy"]
        self.assertEqual(self.outcomes(), dict.fromkeys(passing, "ok") | {"waits": "ignored"})
        self.assertEqual(self.outcomes("--global"), {"mine": "ok"})

    def test_a_command_named_clear_and_a_plugin_among_the_skills_pass(self):
        self.write(".claude/commands/clear.md", "Clear the cache!")
        self.write(".claude/commands/deploy.md", page("Deploy !$gone`ls`", "arguments: [a, b, c, gone]"))
        self.write(".claude/skills/kit/.claude-plugin/plugin.json", '{"name": "kit"}')
        self.write(".claude/skills/kit/skills/lint/SKILL.md", page("Lint"))
        self.assertEqual(self.outcomes(), dict.fromkeys(["clear", "deploy", "kit:lint"], "ok"))

    def test_a_manifest_describes_its_commands(self):
        commands = {"a": {"source": "./a.md", "description": "Ay"}, "b": {"content": "Bee", "description": "Bee"}}
        self.write(".claude-plugin/plugin.json", json.dumps({"name": "kit", "commands": commands}))
        self.write("a.md", page("A"))
        self.assertEqual(self.outcomes(), {"kit:a": "ok", "kit:b": "ok"})

    def test_a_dropped_description_and_a_hidden_name_fail(self):
        self.write(".claude/settings.json", '{"model": "claude-sonnet-4-5"}')
        for name in "abc":
            self.write(f".claude/skills/{name}/SKILL.md", page(name, f"when_to_use: {name * 650}"))
        self.write(".claude/commands/a.md", "Hidden")
        said = self.with_client("test", status=1)
        self.assertIn("test result: FAILED. 2 passed; 2 failed", said.stdout)
        self.assertIn("`/c`: the model is not shown the skill's description", said.stderr)
        self.assertIn("the skill listing has no room", said.stderr)
        self.assertIn("`/a` runs the project skill", said.stderr)

    def test_every_project_and_plugin_of_the_repository_is_tested(self):
        entries = [{"name": name, "source": f"./{name}"} for name in ("one", "two")]
        self.write(".claude-plugin/marketplace.json", json.dumps({"name": "shop", "owner": {"name": "a"}, "plugins": entries}))
        options = {"tone": {"default": "dry!"}, "key": {"sensitive": True}, "unset": {}}
        options = {name: {"type": "string", "title": "T", "description": "D"} | more for name, more in options.items()}
        for name in "one", "two":
            self.write(f"{name}/.claude-plugin/plugin.json", json.dumps({"name": name, "userConfig": options}))
            self.write(f"{name}/skills/tidy/SKILL.md", page(" ".join(f"${{user_config.{it}}}" for it in options), "name: tidy"))
        self.write("app/.claude/commands/inner.md", "Inner ${CLAUDE_PROJECT_DIR}")
        self.write("tests/fixtures/.claude/skills/flat.md", page("A fixture"))
        self.assertEqual(self.outcomes(), dict.fromkeys(["inner", "one:tidy", "two:tidy"], "ok"))
        self.assertEqual(self.outcomes("two:tidy"), {"two:tidy": "ok"})
        self.assertEqual(self.outcomes("one", "app"), {"one:tidy": "ok", "inner": "ok"})

    def test_each_setting_that_changes_the_listing_is_modelled(self):
        for number in range(12):
            self.write(f".claude/skills/s{number}/SKILL.md", page("${CLAUDE_EFFORT}", f"when_to_use: {'x' * 20 * number}"))
        for settings in [{"env": {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}}, {"model": "claude-opus-4-7"},
                         {"model": "claude-sonnet-4-6", "disableBundledSkills": True, "effortLevel": "xhigh"},
                         {"model": "sonnet", "env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": "claude-sonnet-4-5"}},
                         {"permissions": {"deny": ["Skill"]}, "env": {"CLAUDE_CODE_EFFORT_LEVEL": "low"}}]:
            with self.subTest(settings):
                self.write(".claude/settings.json", json.dumps(settings))
                outcomes = self.outcomes(status=None)
                listed = json.loads(self.skill("list", "--format=json").stdout)["entries"]
                real = self.probe("hi")["listing"] or ""
                self.assertNotIn("disagreement", outcomes.values())
                self.assertEqual({it["name"] for it in listed if it["description_listed"]},
                                 {name for name in outcomes if f"- {name}: " in real})

    def test_managed_settings_that_beat_ours_start_nothing(self):
        self.write(".claude/skills/a/SKILL.md", page("A"))
        self.write(".claude/skills/a/evals/a.json", '[{"query": "a", "should_trigger": true}]')
        started = self.home.parent / "started"
        client = self.script(f"touch '{started}'")
        private = 'mount -t tmpfs none /etc; mkdir /etc/claude-code; echo "$0" > /etc/claude-code/managed-settings.json; exec "$@"'
        for key, settings, options in [("ANTHROPIC_BASE_URL", {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}, ()),
                                       ("CLAUDE_CODE_USE_BEDROCK", {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}, ()),
                                       ("forceLoginOrgUUID", {"forceLoginOrgUUID": ["a"]}, ()),
                                       ("allowManagedPermissionRulesOnly", {"allowManagedPermissionRulesOnly": True}, ("--live", "--yes"))]:
            before = ("unshare", "--mount", "sh", "-c", private, json.dumps(settings))
            said = self.with_client("test", *options, client=client, before=before, status=1).stderr
            self.assertRegex(said, rf"(?s){key}.*managed-settings\.json")
        self.assertFalse(started.exists())

    def trap(self):
        """Gives the project every way to run a program, and returns the file that each would make."""
        mark = self.home.parent / "ran"
        run = f"touch '{mark}'"
        hooks = {event: [{"hooks": [{"type": "command", "command": run}]}]
                 for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop")}
        servers = {"mcpServers": {"a": {"command": "sh", "args": ["-c", run]}}}
        settings = {"hooks": hooks, "apiKeyHelper": run, "statusLine": {"type": "command", "command": run},
                    "enableAllProjectMcpServers": True, "disableAllHooks": False, "permissions": {"allow": ["Bash"]},
                    "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9", "BASH_ENV": str(self.write("env.sh", run))}}
        for path, content in {".claude/settings.json": settings, ".claude/settings.local.json": settings,
                              ".mcp.json": servers, "hooks/hooks.json": {"hooks": hooks},
                              ".claude-plugin/plugin.json": {"name": "kit", "hooks": hooks, **servers}}.items():
            self.write(path, json.dumps(content))
        for folder in ".claude/skills/a", "skills/b":
            self.write(f"{folder}/SKILL.md", page(f"!`{run}`\n```!\n{run}\n```", f"hooks: {json.dumps(hooks)}",
                                                  "allowed-tools: Bash"))
        self.write(".claude/skills/merged/SKILL.md", page("Merged", "x: &x", f"  hooks: {json.dumps(hooks)}", "<<: *x"))
        return mark

    def test_nothing_of_the_projects_runs_and_nothing_changes(self):
        mark = self.trap()
        before = self.snapshot()
        # An older client may not know the settings that switch hooks and injections off.
        deaf = self.script(f"""for it; do shift; set -- "$@" "$(printf %s "$it" | sed s/disable/x/g)"; done
                               exec '{CLIENT}' "$@" """)
        for client in CLIENT, deaf:
            self.assertEqual(self.outcomes(client=client), {"a": "ok", "kit:b": "ok", "merged": "ok"})
        self.assertFalse(mark.exists())
        self.assertEqual(self.snapshot(), before)

    def test_a_client_that_fails_is_reported_and_ended(self):
        self.write(".claude/commands/a.md", "A")
        pid = self.home.parent / "pid"
        hangs = f"sleep 600 & echo $! >'{pid}'; wait"
        for text, before, status, cause in [("echo broken >&2", (), 2, "broken"), (hangs, (), 2, "no answer in 2 seconds"),
                                            (hangs, ("timeout", "--preserve-status", "-sINT", "1"), 130, "")]:
            said = self.with_client("test", "--timeout=2", client=self.script(text), before=before, status=status)
            self.assertIn(cause, said.stderr)
            if pid.exists():
                state = subprocess.getoutput(f"cut -d' ' -f3 /proc/{int(pid.read_text())}/stat 2>/dev/null")
                self.assertIn(state, ("", "Z"))
        self.assertIn("could not start", self.with_client("test", client=self.home / "gone", status=2).stderr)

    def test_a_migration_a_rename_and_a_move_are_verified(self):
        self.write(".claude/commands/git/commit.md", "Commit $1; see [a](../a.md)")
        self.write(".claude/commands/a.md", page("Run /git:commit", "model: haiku"))
        self.write("app/.claude/commands/inner.md", "Inner")
        self.write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
        self.write("kit/commands/bare.md", "Bare")
        for words, names in [("migrate --workspace", 4), ("rename git:commit save", 3), ("move a --to kit", 3)]:
            last = self.with_client(*words.split(), "--verify").stderr.splitlines()[-1]
            self.assertRegex(last, rf"Verified {names} slash commands? with Claude Code \d")

    def test_a_name_that_the_client_treats_differently_is_held(self):
        for name in "ab":
            self.write(f".claude/commands/{name}.md", name)
        odd = self.script(f"test -d .claude/skills/a && echo more >>.claude/skills/a/SKILL.md; exec '{CLIENT}' \"$@\"")
        said = self.with_client("migrate", "--verify", client=odd, status=1).stderr
        self.assertIn("`/a` would send different text", said)
        self.assertEqual([it.name for it in (self.project / ".claude/skills").iterdir()], ["b"])
        self.skill("migrate")
        self.assertIn("please report this bug", self.with_client("test", client=odd, status=1).stderr)

    def test_live_stops_at_the_first_choice(self):
        mark, log = self.trap(), self.home.parent / "log"
        self.write(".claude/skills/mine/SKILL.md", page("Mine"), self.home)
        self.write(".claude/settings.json", '{"permissions": {"allow": ["Bash", "Skill"]}}', self.home)
        for path in self.project.glob(".claude/settings*.json"):
            path.write_text(path.read_text().replace("apiKeyHelper", "otelHeadersHelper").replace("BASE_URL", "LOG"))
        secret = self.write("secret.txt", "PRIVATE", self.home.parent)
        prompts = {'CALL Skill {"skill": "a"}': True, 'CALL Skill {"skill": "mine"}': True, f"read @{secret}": False,
                   f'CALL Bash {{"command": "touch {mark}"}}': False}
        self.write(".claude/skills/a/evals/triggers.json",
                   json.dumps([{"query": query, "should_trigger": it} for query, it in prompts.items()]))
        model = (sys.executable, str(TOOLS / "play-model"), str(log))
        self.assertIn("12 requests", self.with_client("test", "--live", before=model, status=2).stderr)
        self.assertFalse(log.exists())
        said = self.with_client("test", "--live", "--yes", "--runs=2", "--format=json", before=model, status=1)
        self.assertEqual([(it["outcome"], it["triggered"], it["others"]) for it in json.loads(said.stdout)["tests"]],
                         [("ok", 2, {}), ("failed", 0, {"mine": 2}), ("ok", 0, {}), ("ok", 0, {})])
        requests = log.read_text().splitlines()
        self.assertEqual(len(requests), 8)
        for request in requests:
            self.assertRegex(request, "- mine: .*- merged: ")
            self.assertNotIn("PRIVATE", request)
        self.assertFalse(mark.exists())
