#!/usr/bin/env python3
"""Runs each upgrade on a copy of every skill, and every migrated command, in a corpus of real repositories.

    tests/corpus_upgrades.py BINARY CORPUS

CORPUS is a folder of .tar.gz archives. An upgrade must lose no line, leave no new dead link or anchor, and change
nothing when it is run again. Pages are read here by rules that share no code with the product.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import unquote

OWN_FILES = ("--example", "own-example.md", "--script", "own_script.py")
UPGRADES = (("--split",), ("--sections",), OWN_FILES, ("--level", "3", "--split", "--sections"))
LONG_PAGE = 500
TARGET = re.compile(r"(\]\(|^\[[^\]^]+\]: *| href=\"| src=\")([^\s)\"]*)", re.MULTILINE)
FRONTMATTER = re.compile(r"\A---\s*\n.*?\n---[ \t]*\n", re.DOTALL)
GRANT = re.compile(r",? ?'?Bash\(\w+ \\?\"\$\{CLAUDE_SKILL_DIR\}/scripts/(own_script\.py|run\.sh)\\?\" \*\)'?")
Pages = dict[Path, str]


def skill(binary: Path, project: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    environment = {"HOME": str(project.parent / "home"), "PATH": os.defpath}
    return subprocess.run([binary, *arguments], cwd=project, env=environment, stdin=subprocess.DEVNULL,
                          capture_output=True, encoding="utf-8", check=False)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def read(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def pages(files: dict[Path, bytes]) -> Pages:
    return {path: read(data) for path, data in files.items() if path.suffix == ".md"}


def prose(page: str) -> Iterator[str]:
    """The lines of the body that are outside fences, which may be nested."""
    fences: list[str] = []
    for line in FRONTMATTER.sub("", page).split("\n"):
        fence = re.fullmatch(r"\s*(`{3,}|~{3,})\s*([^`]*)", line)
        if fence and fences and not fence[2] and fence[1].startswith(fences[-1]):
            fences.pop()
        elif fence and (not fences or fence[1].startswith(fences[0])):
            fences.append(fence[1])
        elif not fences:
            yield line


def anchors(page: str) -> set[str]:
    titles = (re.sub(r"\]\(.*?\)", "", it[1]) for line in prose(page) if (it := re.match(r" *#+ +(.*\S)", line)))
    slugs = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    numbered = {f"{slug}-{number}" if number else slug for slug, count in slugs.items() for number in range(count)}
    return numbered | set(re.findall(r" (?:id|name)=\"(.*?)\"", page))


def links(path: Path, page: str) -> Iterator[tuple[str, Path, str]]:
    """Each local link as typed, the file that it leads to, and its anchor."""
    for found in TARGET.finditer(re.sub(r"`[^`\n]*`", "", "\n".join(prose(page)))):
        file, _, anchor = unquote(found[2]).partition("#")
        if ":" not in file and not file.startswith("/"):
            yield found[2], Path(os.path.normpath(path.parent / file)) if file else path, anchor


def dead_links(texts: Pages) -> Counter[str]:
    return Counter(typed for path, page in texts.items() for typed, file, anchor in links(path, page)
                   if not os.path.exists(file) or (anchor and file in texts and anchor not in anchors(texts[file])))


def lines(texts: Pages) -> Counter[str]:
    """The lines that are not blank, less what an upgrade may change: the targets of links, and a script's grant."""
    text = GRANT.sub("", TARGET.sub(r"\1", "\n".join(texts.values())))
    return Counter(line for line in text.split("\n") if line.strip())


def size(page: str) -> tuple[int, int]:
    """A page's lines, and the estimated tokens of its body."""
    return len(page.splitlines()), len(FRONTMATTER.sub("", page).encode()) // 4


def copy_into(project: Path, repository: Path, source: Path) -> Path:
    """Copies a skill to its own place in an empty project, with stand-ins for the files that it links to."""
    folder = project / source.relative_to(repository)
    shutil.copytree(source, folder)
    for _, file, _ in links(source / "SKILL.md", read((source / "SKILL.md").read_bytes())):
        if os.path.exists(file) and file.is_relative_to(repository) and not file.is_relative_to(source):
            stand_in = project / file.relative_to(repository)
            (stand_in if file.is_dir() else stand_in.parent).mkdir(parents=True, exist_ok=True)
            stand_in.touch()
    (project / ".git").mkdir()
    (project / "own-example.md").write_text("# An example\n")
    (project / "own_script.py").write_text("print()\n")
    return folder


def check(binary: Path, repository: Path, source: Path) -> tuple[list[str], tuple[int, ...]]:
    """The faults of each upgrade of one skill, and the size of its page before and after `--split`."""
    faults: list[str] = []
    sizes: tuple[int, ...] = ()
    for flags in UPGRADES:
        with tempfile.TemporaryDirectory(prefix="skill-upgrade-") as scratch:
            project = Path(scratch).resolve() / "project"
            folder = copy_into(project, repository, source)
            original = contents(folder)
            before = pages(original)
            dead_before = dead_links(before)
            run = skill(binary, project, "upgrade", str(folder), *flags)
            upgraded = contents(folder)
            after = pages(upgraded)
            found = [f"exit {run.returncode}: {run.stderr}"] * (run.returncode != 0)
            if upgraded != original:
                found += [f"lost {line!r}" for line in lines(before) - lines(after)]
                found += [f"dead link {link}" for link in dead_links(after) - dead_before]
                again = skill(binary, project, "upgrade", str(folder), *flags)
                found += [f"a second run: {again.stderr}"] * (again.returncode != 0 or contents(folder) != upgraded)
            faults += [f"{source.relative_to(repository.parent)} {' '.join(flags)}: {fault}" for fault in found]
            if flags == ("--split",):
                sizes = (*size(before[folder / "SKILL.md"]), *size(after[folder / "SKILL.md"]))
    return faults, sizes


def unpack(binary: Path, archive: Path, repository: Path) -> tuple[set[Path], set[Path]]:
    """The folders of a repository's own skills, and of those that its commands migrate to."""
    with tarfile.open(archive) as tar:
        tar.extractall(repository, filter="tar")
    (repository / ".git").mkdir(exist_ok=True)
    own = {page.parent for page in repository.rglob("SKILL.md")}
    for marker in [*repository.rglob(".claude"), *repository.rglob(".claude-plugin")]:
        is_plugin = marker.name == ".claude-plugin"
        if ((marker.parent if is_plugin else marker) / "commands").is_dir():
            run = skill(binary, repository, "-C", str(marker.parent), "migrate", "--yes")
            if run.returncode > 1:
                sys.exit(f"{marker.parent} did not migrate: {run.stderr}")
    return own, {page.parent for page in repository.rglob("SKILL.md")} - own


def report_savings(kind: str, sizes: list[tuple[int, ...]]) -> None:
    long = [it for it in sizes if it[0] > LONG_PAGE]
    print(f"{len(sizes)} {kind}, {len(long)} of them over {LONG_PAGE} lines")
    if long:
        old_lines, old_tokens, new_lines, new_tokens = map(sum, zip(*long, strict=True))
        print(f"  --split shortens {sum(it[2] < it[0] for it in long)} of those, "
              f"{sum(it[2] <= LONG_PAGE for it in long)} to {LONG_PAGE} lines or fewer: {old_lines} -> {new_lines} "
              f"lines, {old_tokens} -> {new_tokens} estimated tokens ({1 - new_tokens / old_tokens:.0%} less)")


def main(binary: Path, corpus: Path) -> int:
    groups: dict[str, list[tuple[Path, Path]]] = {"skills": [], "migrated commands": []}
    faults: list[str] = []
    with tempfile.TemporaryDirectory(prefix="skill-corpus-") as scratch, ProcessPoolExecutor() as pool:
        for archive in sorted(corpus.glob("*.tar.gz")):
            repository = Path(scratch).resolve() / archive.name.removesuffix(".tar.gz")
            for group, folders in zip(groups.values(), unpack(binary, archive, repository), strict=True):
                group += [(repository, folder) for folder in sorted(folders)]
        for kind, group in groups.items():
            results = list(pool.map(partial(check, binary), [it[0] for it in group], [it[1] for it in group]))
            faults += [fault for found, _ in results for fault in found] if results else [f"no {kind} in {corpus}"]
            report_savings(kind, [sizes for _, sizes in results])
    print(*faults, f"{len(faults)} faults in upgrades", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
