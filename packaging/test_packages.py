"""Each package installs offline, and does the three main jobs with no Rust on the PATH.

    python3 packaging/test_packages.py OUT

OUT is what `.ci/package OUT` wrote.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

from build import COMMANDS, VERSION, platform_of

IS_WINDOWS = sys.platform == "win32"


class PlatformTest(unittest.TestCase):
    def test_a_linux_binary_is_named_for_its_own_processor(self) -> None:
        start = b"\x7fELF".ljust(18, b"\0")
        self.assertEqual(str(platform_of(start + b"\xb7\0")), "linux-arm64-musl")
        self.assertEqual(str(platform_of(start + b"\x3e\0GLIBC_2.17")), "linux-x64")


class PackagesTest(unittest.TestCase):
    packages: Path

    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="skill packages "))).resolve()
        self.project, self.prefix, home = (self.scratch / name for name in ("project", "prefix", "home"))
        home.mkdir()
        self.project.mkdir()
        folders = [it for it in os.get_exec_path() if not any(shutil.which(tool, path=it) for tool in ("cargo", "rustc"))]
        self.env = {key: os.environ[key] for key in ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP") if key in os.environ}
        self.env |= {"HOME": str(home), "USERPROFILE": str(home), "PATH": os.pathsep.join(folders)}
        self.env["npm_config_update_notifier"] = "false"
        self.run_in_project("git", "init", "-q")

    def run_in_project(self, program: str | Path, *arguments: str | Path, status: int = 0) -> str:
        # Windows finds `npm.cmd` and its like only by their full names.
        files = [f"{program}{suffix}" for suffix in ((".exe", ".cmd", "") if IS_WINDOWS else ("",))]
        found = next(filter(None, (shutil.which(file, path=self.env["PATH"]) for file in files)), None)
        assert found, f"{program} is missing, or may not be run"
        run = subprocess.run([found, *arguments], cwd=self.project, env=self.env, stdin=subprocess.DEVNULL,
                             capture_output=True, encoding="utf-8", check=False)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return run.stdout + run.stderr

    def assert_both_commands_work(self, folder: Path, hints: tuple[str, ...] = COMMANDS) -> None:
        for command, hint in zip(COMMANDS, hints, strict=True):
            program, old = folder / command, self.project / f".claude/commands/old-{command}.md"
            old.parent.mkdir(parents=True, exist_ok=True)
            old.write_text("Deploy the branch.\n")
            self.assertEqual(self.run_in_project(program, "--version"), f"skill {VERSION}\n")
            self.assertIn(f"`{hint} undo`", self.run_in_project(program, "new", f"new-{command}", "--yes"))
            self.run_in_project(program, "migrate", "--check", status=1)
            self.run_in_project(program, "migrate", "--yes")
            self.run_in_project(program, "upgrade", old.stem, "--level", "2")
            self.assertFalse(old.exists())
            for made in f"new-{command}/SKILL.md", f"{old.stem}/references/example.md":
                self.assertTrue((self.project / ".claude/skills" / made).is_file(), made)

    def test_the_wheel(self) -> None:
        self.run_in_project(sys.executable, "-m", "venv", self.prefix)
        folder = self.prefix / ("Scripts" if IS_WINDOWS else "bin")
        self.run_in_project(folder / "pip", "install", "--no-index", "--find-links", self.packages, "skill-scaffold")
        self.assert_both_commands_work(folder)

    def test_npm_for_the_user(self) -> None:
        self.run_in_project("npm", "install", "--offline", "--global", "--prefix", self.prefix, *self.packages.glob("*.tgz"))
        if IS_WINDOWS:
            # There npm starts the script by its own name.
            self.assert_both_commands_work(self.prefix, hints=("skill-scaffold",) * 2)
        else:
            self.assert_both_commands_work(self.prefix / "bin")

    def test_npx_never_hints_at_a_plain_skill(self) -> None:
        (self.project / "package.json").write_text("{}")
        self.run_in_project("npm", "install", "--offline", *self.packages.glob("*.tgz"))
        self.assertTrue((self.project / "node_modules/.bin/skill").exists())
        for command in COMMANDS:
            self.assertIn("`skill-scaffold undo`", self.run_in_project("npx", "--offline", command, "new", command, "--yes"))

    def test_npm_ci_accepts_the_lock_file(self) -> None:
        (self.project / "package.json").write_text("{}")
        self.run_in_project("npm", "install", "--offline", "--package-lock-only", *self.packages.glob("*.tgz"))
        self.run_in_project("npm", "ci", "--offline")
        self.assertEqual(self.run_in_project("npx", "--offline", "skill-scaffold", "--version"), f"skill {VERSION}\n")

    def test_npm_runs_no_install_script(self) -> None:
        tarballs = list(self.packages.glob("*.tgz"))
        self.assertEqual(len(tarballs), 2)
        for tarball in tarballs:
            with tarfile.open(tarball) as archive:
                manifest = archive.extractfile("package/package.json")
                assert manifest
                self.assertNotIn("scripts", json.load(manifest))

    def test_the_plain_archive(self) -> None:
        [archive] = self.packages.glob("*.zip" if IS_WINDOWS else "*.tar.gz")
        shutil.unpack_archive(archive, self.prefix)
        [folder] = self.prefix.iterdir()
        self.assert_both_commands_work(folder)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    PackagesTest.packages = Path(sys.argv.pop(1)).resolve()
    unittest.main()
