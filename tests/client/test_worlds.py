"""In generated worlds, the real client refuses afterwards what it refused before, and every name runs the same text.

SKILL_WORLDS is how many worlds to try, and SKILL_FIRST_WORLD the seed of the first.
"""

import os
import sys
import tempfile
import unittest
from pathlib import Path

from worlds import World


class Worlds(unittest.TestCase):
    def test_no_denial_is_lifted_and_no_name_lost(self):
        first, count = int(os.environ.get("SKILL_FIRST_WORLD", "0")), int(os.environ.get("SKILL_WORLDS", "6"))
        operations = passed = refusals = 0
        for seed in range(first, first + count):
            with self.subTest(seed=seed), tempfile.TemporaryDirectory(prefix="skill-world-") as top:
                world = World(seed, Path(top).resolve())
                faults, refused = world.faults()
                operations, passed, refusals = operations + world.operations, passed + world.passed, refusals + refused
                print(f"world {seed} ({world.layout}): {refused} refusals, {world.passed} of {world.operations} "
                      f"operations went through, {len(faults)} faults", *faults, file=sys.stderr, sep="\n  ")
                self.assertFalse(faults, "\n".join(world.log))
        print(f"{refusals} refusals, {passed} of {operations} operations went through", file=sys.stderr)
        self.assertGreaterEqual(refusals, count, "too few denials apply for the worlds to show anything")
        self.assertGreaterEqual(passed, 0.9 * operations, "too many operations are held")
