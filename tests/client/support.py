"""A scratch project and home, with the built `skill` on one side and the real Claude Code client on the other.

    cargo build && python3 -m unittest discover tests/client

SKILL_BINARY names another binary to test.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = REPOSITORY / "tests/tools"
BINARY = Path(os.environ.get("SKILL_BINARY", REPOSITORY / "target/debug/skill")).resolve()
CLIENT_CACHE = Path(os.environ.get("CLAUDE_PROBE_CACHE", Path.home() / ".cache/claude-probe"))
CLIENT = CLIENT_CACHE / os.environ.get("CLAUDE_PROBE_VERSION", "2.1.358") / "node_modules/.bin/claude"
LANGUAGES = ("bash", "python", "node")
Json = dict[str, Any]


class ClientTest(unittest.TestCase):
    """Each test gets an empty repository and an empty home. Both have a space in their path."""

    maxDiff = None

    def setUp(self) -> None:
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="skill-client-"))).resolve()
        self.project = scratch / "my project"
        self.home = scratch / "my home"
        self.home.mkdir()
        subprocess.run(["git", "init", "-q", self.project], check=True)

    def write(self, path: str, content: str | bytes, root: Path | None = None) -> Path:
        """Writes a file, byte for byte, in the project or under `root`."""
        file = (root or self.project) / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def skill(self, *arguments: str, status: int | None = 0) -> subprocess.CompletedProcess[str]:
        """Runs `skill` in the project, with no terminal, and checks its exit status: `None` is 0 or 1."""
        run = subprocess.run([BINARY, *arguments], cwd=self.project, env={"HOME": str(self.home)},
                             stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)
        self.assertIn(run.returncode, (0, 1) if status is None else (status,), run.stderr)
        return run

    def with_client(self, *arguments: str, status: int | None = 0, client: Path | None = None,
                    before: tuple[str, ...] = ()) -> subprocess.CompletedProcess[str]:
        """Runs `skill` with the probe's copy of the client, where loopback is the only address. `before` wraps it."""
        if not CLIENT.exists():
            self.probe()
        isolate = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid())]
        command = [*isolate, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *before, str(BINARY), *arguments]
        scratch = self.home.with_name("temporary")
        scratch.mkdir(exist_ok=True)
        environment = {"HOME": str(self.home), "PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "TMPDIR": str(scratch)}
        run = subprocess.run([*command, f"--client={client or CLIENT}"], cwd=self.project, env=environment,
                             stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)
        self.assertIn(run.returncode, (0, 1) if status is None else (status,), run.stdout + run.stderr)
        self.assertEqual(list(scratch.glob("skill-test-*")), [], "a scratch folder was left behind")
        return run

    def assert_migration_verifies(self) -> None:
        """Migrates the project with `--verify`, which must find no name that differs."""
        said = self.with_client("migrate", "--verify", status=None).stderr
        self.assertNotIn("client-differs", said)
        self.assertRegex(said, r"Verified [1-9]")

    def probe(self, *prompts: str, calls: tuple[tuple[str, Json], ...] = (), shell: bool = False,
              options: tuple[str, ...] = ()) -> Json:
        """The report of `claude-probe`. After each prompt the stand-in model makes `calls`: (tool, input)."""
        flags = [f"--call={tool}={json.dumps(arguments)}" for tool, arguments in calls] + ["--shell"] * shell
        command = [sys.executable, str(TOOLS / "claude-probe"), str(self.project), *prompts, f"--home={self.home}"]
        report: Json = json.loads(subprocess.check_output([*command, *flags, *options]))
        return report

    def expand(self, prompt: str) -> str:
        """The text that the model is sent for `prompt`, less the line that names a skill's folder."""
        text = self.probe(prompt)["prompts"][0]["expanded"]
        self.assertIsNotNone(text, f"{prompt} did not run")
        return re.sub(r"\ABase directory for this skill: .*\n\n", "", text)

    def assert_client_agrees(self) -> None:
        """`skill test` finds no disagreement. A page may still fail for a cause that the view knows."""
        report = json.loads(self.with_client("test", "--format=json", status=None).stdout)
        self.assertTrue(report["passed"])
        self.assertEqual([it for it in report["tests"] if (it["failure"] or {}).get("code") == "disagreement"], [])

    def same_behaviour(self, *options: str) -> None:
        """Checks with `same-behaviour` that migrating a copy of the project changes nothing for the client."""
        command = [sys.executable, str(TOOLS / "same-behaviour"), str(BINARY), str(self.project), f"--home={self.home}"]
        run = subprocess.run([*command, *options], capture_output=True, encoding="utf-8", check=False)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)

    def assert_script_runs(self, name: str) -> None:
        """The command that `/name` gives the model runs with no prompt, and the grant covers no other script."""
        [command] = re.findall(r"`([^`]*/scripts/run\.\w+\") [^`]*`", self.expand(f"/{name}"))
        other = command.replace("/scripts/run.", "/scripts/other.")
        calls = ("Bash", {"command": f'{command} "two words"'}), ("Bash", {"command": f"{other} x"})
        ran, refused = self.probe(f"/{name}", calls=calls)["prompts"][0]["tool_results"]
        self.assertRegex(ran, r"\A\[tool result] .*two words")
        self.assertRegex(refused, r"\A\[tool error\] Permission to use Bash has been denied")
