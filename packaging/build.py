"""Packs a binary that was built on this machine as a wheel, two npm tarballs and a plain archive.

    build.py BINARY OUT

Names and versions come from Cargo.toml. The same binary always gives the same bytes.
"""

from __future__ import annotations

import base64
import gzip
import hashlib
import io
import json
import platform
import re
import stat
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
NAME, VERSION = CRATE["name"], CRATE["version"]
COMMANDS = ("skill", "skill-scaffold")
SUFFIX = ".exe" if sys.platform == "win32" else ""
# Each platform as Node names it, with its wheel's tag. The macOS versions are the oldest that Rust builds for.
WHEEL_TAGS = {
    ("linux", "x64"): "manylinux_2_{glibc}_x86_64",
    ("linux", "arm64"): "manylinux_2_{glibc}_aarch64",
    ("darwin", "x64"): "macosx_10_12_x86_64",
    ("darwin", "arm64"): "macosx_11_0_arm64",
    ("win32", "x64"): "win_amd64",
    ("win32", "arm64"): "win_arm64",
}
PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}


class Member(NamedTuple):
    path: str
    content: bytes
    mode: int = 0o644


def write_zip(path: Path, members: list[Member]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for member in members:
            info = zipfile.ZipInfo(member.path)
            # pip keeps the run bit only of what is marked as a regular file from Unix.
            info.create_system, info.external_attr = 3, (stat.S_IFREG | member.mode) << 16
            archive.writestr(info, member.content, zipfile.ZIP_DEFLATED)
    return path


def write_tar(path: Path, members: list[Member]) -> Path:
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        for member in members:
            info = tarfile.TarInfo(member.path)
            info.size, info.mode = len(member.content), member.mode
            archive.addfile(info, io.BytesIO(member.content))
    return path


def documents(folder: str, pattern: str = "LICENSE-*") -> list[Member]:
    return [Member(f"{folder}/{file.name}", file.read_bytes()) for file in sorted(ROOT.glob(pattern))]


def commands(folder: str, binary: bytes) -> list[Member]:
    """A copy under each name, since wheels and zips hold no links."""
    return [Member(f"{folder}/{command}{SUFFIX}", binary, 0o755) for command in COMMANDS]


def wheel(out: Path, binary: bytes, system: str, processor: str) -> Path:
    glibc = max(map(int, re.findall(rb"GLIBC_2\.(\d+)", binary)), default=17)
    tag = "py3-none-" + WHEEL_TAGS[system, processor].format(glibc=glibc)
    stem = f"{NAME.replace('-', '_')}-{VERSION}"
    info = f"{stem}.dist-info"
    metadata = (
        f"Metadata-Version: 2.4\nName: {NAME}\nVersion: {VERSION}\nSummary: {CRATE['description']}\n"
        f"License-Expression: {CRATE['license']}\nDescription-Content-Type: text/markdown\n\n"
    )
    members = [
        *commands(f"{stem}.data/scripts", binary),
        *documents(f"{info}/licenses"),
        Member(f"{info}/METADATA", metadata.encode() + (ROOT / "README.md").read_bytes()),
        Member(f"{info}/WHEEL", f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()),
    ]
    record = ""
    for path, content, _ in members:
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        record += f"{path},sha256={digest},{len(content)}\n"
    return write_zip(out / f"{stem}-{tag}.whl", [*members, Member(f"{info}/RECORD", f"{record}{info}/RECORD,,\n".encode())])


def npm_tarball(out: Path, name: str, fields: dict[str, object], members: list[Member]) -> Path:
    manifest = {"name": name, "version": VERSION, "description": CRATE["description"], "license": CRATE["license"]}
    listed = Member("package/package.json", json.dumps(manifest | fields, indent=2).encode() + b"\n")
    return write_tar(out / f"{name}-{VERSION}.tgz", [listed, *members, *documents("package")])


def npm_launcher(out: Path) -> Path:
    """The package that users name. It is the same on every platform."""
    script = "bin/skill-scaffold.js"
    fields: dict[str, object] = {
        "bin": dict.fromkeys(COMMANDS, script),
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"{NAME}-{system}-{processor}": VERSION for system, processor in WHEEL_TAGS},
    }
    launcher = Member(f"package/{script}", (ROOT / "packaging/npm/skill-scaffold.js").read_bytes(), 0o755)
    return npm_tarball(out, NAME, fields, [launcher, *documents("package", "README.md")])


def npm_binary(out: Path, binary: bytes, system: str, processor: str) -> Path:
    fields: dict[str, object] = {"os": [system], "cpu": [processor], "preferUnplugged": True}
    if system == "linux":
        fields["libc"] = ["glibc"]
    return npm_tarball(out, f"{NAME}-{system}-{processor}", fields, [Member(f"package/bin/skill{SUFFIX}", binary, 0o755)])


def plain_archive(out: Path, binary: bytes, system: str, processor: str) -> Path:
    stem = f"{NAME}-{VERSION}-{system}-{processor}"
    members = [*commands(stem, binary), *documents(stem), *documents(stem, "README.md")]
    return write_zip(out / f"{stem}.zip", members) if system == "win32" else write_tar(out / f"{stem}.tar.gz", members)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    system, processor = sys.platform, PROCESSORS.get(platform.machine().lower(), platform.machine())
    if (system, processor) not in WHEEL_TAGS or (system == "linux" and platform.libc_ver()[0] != "glibc"):
        sys.exit(f"error: there are no packages for {platform.platform()}; use `cargo install`")
    binary, out = Path(sys.argv[1].removesuffix(SUFFIX) + SUFFIX).read_bytes(), Path(sys.argv[2])
    out.mkdir(parents=True, exist_ok=True)
    print(npm_launcher(out))
    for pack in npm_binary, wheel, plain_archive:
        print(pack(out, binary, system, processor))


if __name__ == "__main__":
    main()
