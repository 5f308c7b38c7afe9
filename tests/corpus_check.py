#!/usr/bin/env python3
"""Runs `skill check` on real repositories.

    tests/corpus_check.py BINARY CORPUS

The errors must be just those below, each of which has been read and is true. Fixes must converge and be undone, and the
standard profile must agree with the standard's own validator, skills-ref. It prints the findings by rule.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from skills_ref import validate

# The archives contain only agent files. So plugins-official lacks twelve plugins that have none, and three files that skills need.
TRUE_ERRORS = {("humanlayer", "broken-frontmatter"): 1, ("plugins-official", "duplicate-name"): 1,
               ("plugins-official", "broken-marketplace"): 12, ("plugins-official", "dead-link"): 2,
               ("plugins-official", "missing-script"): 1}


def main() -> None:
    binary, corpus = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    counts: Counter[tuple[str, str]] = Counter()
    errors: Counter[tuple[str, str]] = Counter()
    faults, skills = [], 0
    for archive in sorted(corpus.glob("*.tar.gz")):
        with tempfile.TemporaryDirectory() as scratch:
            name, root = archive.name.removesuffix(".tar.gz"), Path(scratch, "project")
            with tarfile.open(archive) as files:
                files.extractall(root, filter="tar")
            (root / ".git").mkdir()

            def check(*words: str | Path, root: Path = root, home: str = scratch) -> Any:
                run = subprocess.run([binary, "check", "--format=json", *words], cwd=root, env={"HOME": home},
                                     capture_output=True, check=False)
                return json.loads(run.stdout)

            found = check(".", "--advice")["findings"]
            counts.update((finding["severity"], finding["code"]) for finding in found)
            errors.update((name, finding["code"]) for finding in found if finding["severity"] == "error")
            for page in sorted(root.rglob("SKILL.md")):
                skills += 1
                ours = [it["message"] for it in check(page.parent, "--profile=standard")["findings"] if it["severity"] == "error"]
                if bool(ours) != bool(theirs := validate(page.parent)):
                    faults.append(f"{name}: {page.parent.name}: we say {ours}, skills-ref says {theirs}")
            if check(".", "--fix", "--unsafe")["fixed"]:
                if again := check(".", "--fix", "--unsafe")["fixed"]:
                    faults.append(f"{name}: a second run fixed {again[0]}")
                subprocess.run([binary, "undo", "-q"], cwd=root, env={"HOME": scratch}, check=True)
                if check(".", "--advice")["findings"] != found:
                    faults.append(f"{name}: undo did not bring the findings back")
    if errors != TRUE_ERRORS:
        faults.append(f"the errors are {dict(errors)}")
    for (severity, rule), count in sorted(counts.items()):
        print(f"{count:5} {severity} {rule}")
    print(*faults, f"check: {skills} skills compared with skills-ref, {len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
