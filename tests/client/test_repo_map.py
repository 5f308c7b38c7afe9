"""The script of the repo-map starter, as `skill new` writes it."""

import os
import shutil
import subprocess
from pathlib import Path

from support import ClientTest


class RepoMapTest(ClientTest):
    def setUp(self) -> None:
        super().setUp()
        self.skill("new", "map", "--template", "repo-map", "--global")

    def run_script(self, *arguments: str, status: int = 0) -> str:
        script = self.home / ".claude/skills/map/scripts/repo_map.py"
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TMPDIR": str(self.home)}
        run = subprocess.run([script, *arguments], cwd=self.project, env=environment, capture_output=True,
                             encoding="utf-8", check=False)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr if status else run.stdout

    def map(self, *arguments: str) -> tuple[str, str]:
        """The summary, and the tree on the page."""
        summary, path = self.run_script(*arguments).split("Page: ")
        page = Path(path.strip()).read_text(encoding="utf-8")
        return summary, page.split("</style>\n")[1].removesuffix("\n</html>\n")

    def test_it_counts_what_git_does_not_ignore(self) -> None:
        self.write(".gitignore", "build\n")
        self.write("build/big", "x" * 9000)
        self.write("src/a", "x" * 1500)
        deleted = self.write("src/deleted", "x")
        subprocess.run(["git", "add", "src"], cwd=self.project, check=True)
        deleted.unlink()
        summary, tree = self.map()
        self.assertEqual(summary.splitlines(), [
            "my project/: 2 files, 1.5 kB",
            "Largest at the top level:", "  src/: 1 file, 1.5 kB", "  .gitignore: 6 B",
            "Largest files:", "  src/a: 1.5 kB", "  .gitignore: 6 B",
        ])
        self.assertEqual(tree.splitlines(), [
            "<details open><summary>my project/ <small>2 files, 1.5 kB</small></summary>",
            "<details><summary>src/ <small>1 file, 1.5 kB</small></summary>",
            "<div>a <small>1.5 kB</small></div>",
            "</details>",
            "<div>.gitignore <small>6 B</small></div>",
            "</details>",
        ])
        self.assertTrue(self.map("build")[0].startswith("build/: 1 file, 9.0 kB\n"))

    def test_names_stay_text(self) -> None:
        for name in "<script>&", "论文", "two\nlines", os.fsdecode(b"bad\xff"):
            self.write(name, "")
        names = "&lt;script&gt;&amp;", "bad?", "two?lines", "论文"
        self.assertEqual(self.map()[1].splitlines()[1:-1], [f"<div>{name} <small>0 B</small></div>" for name in names])

    def test_it_needs_no_repository_and_follows_no_link(self) -> None:
        shutil.rmtree(self.project / ".git")
        self.write("a/b", "123")
        (self.project / "a/up").symlink_to("..")
        self.assertTrue(self.map()[0].startswith("my project/: 2 files, 5 B\n"))

    def test_it_replaces_no_file_and_names_each_cause(self) -> None:
        self.assertEqual(self.run_script(status=1), "repo_map.py: .: no files to map\n")
        self.assertEqual(self.run_script("gone", status=1), "repo_map.py: gone: not a folder\n")
        kept = self.write("index.html", "mine")
        self.assertEqual(self.run_script("--output", "index.html", status=1), "repo_map.py: index.html: File exists\n")
        self.assertEqual(kept.read_text(), "mine")
        self.assertIn("must end in .html", self.run_script("--output", "a.sh", status=2))
