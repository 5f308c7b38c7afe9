#!/usr/bin/env python3
"""Map a folder as a collapsible HTML tree, and print a summary. Files that git ignores are left out."""

from __future__ import annotations

import argparse
import html
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 15px/1.7 system-ui, sans-serif }}
body {{ max-width: 60rem; margin: 2rem auto; padding: 0 1rem }}
details > details, details > div {{ margin-left: 1.25rem }}
div {{ padding-left: 1rem }}
summary {{ cursor: pointer; font-weight: 600 }}
summary:hover, div:hover {{ background: #8882 }}
small {{ float: right; font-weight: 400; opacity: .75 }}
</style>
{tree}
</html>
"""


@dataclass
class Entry:
    """A file, or a folder with the totals of all that it holds."""

    size: int = 0
    files: int = 0
    children: dict[str, Entry] = field(default_factory=dict)

    def largest_first(self) -> list[tuple[str, Entry]]:
        return sorted(self.children.items(), key=lambda child: (-child[1].size, child[0]))

    def label(self, name: str) -> str:
        return printable(name) + ("/" if self.children else "")

    def totals(self) -> str:
        count = f"{self.files:,} file{'' if self.files == 1 else 's'}, " if self.children else ""
        return count + human_size(self.size)


def human_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.95 or unit == "GB":
            break
        size /= 1000
    return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"


def printable(name: str) -> str:
    """A name on one line, whatever bytes it holds."""
    return "".join(c if c.isprintable() else "?" for c in name)


def list_files(root: Path) -> set[Path]:
    """The files below `root` that git tracks or would track. Where git knows of none, all of them."""
    if shutil.which("git"):
        # A repository's configuration can name a program as its file monitor.
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        git = subprocess.run(command, cwd=root, capture_output=True, check=False)
        if git.returncode == 0 and git.stdout:
            return {Path(os.fsdecode(name)) for name in git.stdout.split(b"\0") if name}
    found: set[Path] = set()
    for folder, folders, files in os.walk(root, onerror=lambda error: print(f"skipped: {error}", file=sys.stderr)):
        folders[:] = [name for name in folders if name != ".git"]
        links = [name for name in folders if Path(folder, name).is_symlink()]
        found.update(Path(folder, name).relative_to(root) for name in files + links)
    return found


def measure(root: Path) -> dict[Path, int]:
    sizes = {}
    for path in list_files(root):
        try:
            status = (root / path).lstat()
        except (FileNotFoundError, NotADirectoryError):
            continue  # Deleted, and git has not been told yet.
        sizes[path] = 0 if stat.S_ISDIR(status.st_mode) else status.st_size
    return sizes


def build_tree(sizes: dict[Path, int]) -> Entry:
    top = Entry()
    for path, size in sizes.items():
        chain = [top]
        for part in path.parts:
            chain.append(chain[-1].children.setdefault(part, Entry()))
        for entry in chain:
            entry.size += size
            entry.files += 1
    return top


def to_html(name: str, entry: Entry, is_open: bool = False) -> str:
    row = f"{html.escape(entry.label(name))} <small>{entry.totals()}</small>"
    if not entry.children:
        return f"<div>{row}</div>"
    rows = "\n".join(to_html(*child) for child in entry.largest_first())
    return f"<details{' open' if is_open else ''}><summary>{row}</summary>\n{rows}\n</details>"


def summarize(name: str, top: Entry, sizes: dict[Path, int]) -> str:
    parts = top.largest_first()
    lines = [f"{top.label(name)}: {top.totals()}", "Largest at the top level:"]
    lines += [f"  {entry.label(part)}: {entry.totals()}" for part, entry in parts[:20]]
    if parts[20:]:
        lines.append(f"  and {len(parts) - 20} more")
    lines.append("Largest files:")
    largest = sorted(sizes, key=lambda path: (-sizes[path], path))[:5]
    lines += [f"  {printable(path.as_posix())}: {human_size(sizes[path])}" for path in largest]
    return "\n".join(lines)


def write_page(page: str, output: Path | None) -> Path:
    output = output or Path(tempfile.mkdtemp(prefix="repo-map-"), "map.html")
    # The skill runs this script without a prompt, so it must never replace a file.
    with output.open("x", encoding="utf-8") as file:
        file.write(page)
    return output.resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: the current folder")
    parser.add_argument("--output", type=Path, metavar="FILE", help="a new .html file (default: a temporary one)")
    arguments = parser.parse_args()
    if arguments.output and arguments.output.suffix != ".html":
        parser.error("--output must end in .html")
    root = arguments.folder.resolve()
    if not root.is_dir():
        sys.exit(f"{parser.prog}: {arguments.folder}: not a folder")
    try:
        sizes = measure(root)
        if not sizes:
            sys.exit(f"{parser.prog}: {arguments.folder}: no files to map")
        top = build_tree(sizes)
        page = PAGE.format(title=html.escape(printable(root.name)), tree=to_html(root.name, top, is_open=True))
        output = write_page(page, arguments.output)
    except OSError as error:
        sys.exit(f"{parser.prog}: {error.filename}: {error.strerror}")
    sys.stdout.buffer.write(f"{summarize(root.name, top, sizes)}\nPage: {printable(str(output))}\n".encode())


if __name__ == "__main__":
    main()
