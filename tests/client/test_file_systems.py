"""Real file systems that get in the way. Each test mounts its own, in a mount namespace that ends with it."""

import os
import subprocess
import tempfile
import unittest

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

    def test_a_command_that_cannot_be_deleted_stops_the_run_before_its_commit(self):
        run = self.shell("""
            commands; mount --bind .claude/commands/c2.md .claude/commands/c2.md
            before=$(state); "$0" migrate || echo "exit $?"; [ "$(state)" = "$before" ]""")
        self.assertEqual(run.stdout, "exit 2\n")
        self.assertIn("nothing was changed", run.stderr)

    @unittest.skipUnless(os.geteuid() == 0, "it needs other users")
    def test_root_without_its_powers_is_stopped_before_the_commit(self):
        script = PRELUDE + """
            commands; mkdir .claude/commands/sub; echo A > .claude/commands/sub/a.md; chown 4321 .claude/commands/sub
            before=$(state); setpriv --bounding-set -all --inh-caps -all "$0" migrate || true; [ "$(state)" = "$before" ]"""
        run = subprocess.run(["bash", "-c", script, BINARY], cwd=self.project, env={"HOME": str(self.home), "PATH": "/usr/bin:/bin"},
                             stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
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

    def test_an_overlay_whose_folders_cannot_be_renamed(self):
        """As in a container image. Each run is killed at every step in turn.

        Without `userxattr`, an overlay in a user namespace cannot even remove a folder and make it again.
        """
        run = self.shell("""
            mkdir -p layers; mount -t tmpfs none layers; cd layers; mkdir -p lower/.git lower/.claude/{commands,skills/tidy/data}
            echo A > lower/.claude/commands/a.md; echo T > lower/.claude/skills/tidy/SKILL.md; mkdir merged
            for line in migrate "rename tidy mop"; do for step in $(seq 100); do
                rm -rf upper work; mkdir upper work
                mount -t overlay o -o lowerdir=lower,upperdir=upper,workdir=work,userxattr merged; cd merged
                perl -e 'exit rename ".claude/commands", "moved"'
                before=$(state); SKILL_FAULT=kill:$step "$0" $line -q && status=0 || status=$?
                "$0" undo -q || true; "$0" undo -q || true; [ "$(state)" = "$before" ]
                cd ..; umount merged; [ $status = 137 ] || break
            done; echo "$status $((step > 15))"; done""")
        self.assertEqual(run.stdout, "0 1\n0 1\n")

    @unittest.skipUnless(os.geteuid() == 0, "it needs other users")
    def test_what_root_makes_is_the_owners_and_threads_are_optional(self):
        with tempfile.TemporaryDirectory() as top:
            script = PRELUDE + """
                chmod 755 .; cp "$0" skill; mkdir project home; cd project; commands
                for n in $(seq 11 100); do echo A > .claude/commands/c$n.md; done
                chown -R 4321:4321 ..; chgrp 1234 .claude/commands/c2.md
                ../skill migrate -q; find . ! -user 4321; stat -c %g .claude/skills/c2/SKILL.md
                owner="setpriv --reuid=4321 --regid=4321 --groups=1234 prlimit --nproc=1 ../skill"
                $owner undo -q; stat -c %g .claude/commands/c2.md; $owner migrate -q; ls .claude/skills | wc -l"""
            run = subprocess.run(["bash", "-c", script, BINARY], cwd=top, env={"HOME": f"{top}/home", "PATH": "/usr/bin:/bin"},
                                 stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        self.assertEqual(run.stdout, "1234\n1234\n100\n", run.stderr)
