"""Real file systems that get in the way. Each test mounts its own, in a mount namespace that ends with it."""

import subprocess

from support import BINARY, ClientTest

PRELUDE = """
set -eu
state() { find . -name .skill-journal -prune -o -printf '%p %m %l\\n' -type f -exec cksum {} + | sort; }
commands() {
    mkdir -p .git .claude/commands
    for n in $(seq 10); do head -c 6000 /dev/zero | tr '\\0' x > .claude/commands/c$n.md; done
    echo .claude/commands/c1.md > README.md
}
"""


class FileSystems(ClientTest):
    def shell(self, script):
        command = ["unshare", "--mount", "--map-root-user", "bash", "-c", PRELUDE + script, BINARY]
        run = subprocess.run(command, cwd=self.project, env={"HOME": str(self.home), "PATH": "/usr/bin:/bin"},
                             stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        return run

    def test_a_disk_that_fills_at_any_point(self):
        """The room grows a page, or an inode, at a time, until the migration and then its undo fit."""
        for option, first, unit in [("size", 21, 4096), ("nr_inodes", 15, 1)]:
            run = self.shell(f"""
                mkdir -p disk; mount -t tmpfs none disk; cd disk; commands
                for command in migrate undo; do
                    before=$(state)
                    for room in $(seq {first} 200); do
                        mount -o remount,{option}=$((room * {unit})) . 2>/dev/null || continue
                        "$0" $command -q && break
                        [ "$(state)" = "$before" ]; echo "$command failed whole"
                    done
                    [ "$(state)" != "$before" ]
                done
                ls .claude/commands | wc -l""")
            self.assertGreater(run.stdout.count("migrate failed whole"), 20, option)
            self.assertGreater(run.stdout.count("undo failed whole"), 5, option)
            self.assertTrue(run.stdout.endswith("\n10\n"))
            self.assertIn("No space left on device", run.stderr)

    def test_a_read_only_folder(self):
        for folder in [".claude/commands", ".claude/skills", "docs"]:
            run = self.shell(f"""
                commands; mkdir -p docs .claude/skills; cp README.md docs/
                mount --bind -o ro {folder} {folder}
                before=$(state); "$0" migrate || echo "exit $?"; [ "$(state)" = "$before" ]""")
            self.assertEqual(run.stdout, "exit 2\n", folder)
            self.assertIn("nothing was changed", run.stderr)

    def test_folders_on_other_devices(self):
        run = self.shell("""
            mkdir -p .claude/commands .claude/skills
            mount -t tmpfs none .claude/commands; mount --bind .claude/skills .claude/skills; commands
            before=$(state); "$0" migrate -q; ls .claude/skills | wc -l; "$0" undo -q; [ "$(state)" = "$before" ]""")
        self.assertEqual(run.stdout, "10\n")

    def test_a_rename_that_crosses_a_bind_mount(self):
        run = self.shell("""
            commands; mount --bind .claude/commands .claude/commands
            before=$(state); "$0" migrate -q; ls .claude/skills | wc -l; "$0" undo -q; [ "$(state)" = "$before" ]""")
        self.assertEqual(run.stdout, "10\n")
