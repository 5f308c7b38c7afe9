"""Packs a binary as a wheel, two npm tarballs and a plain archive.

Names and versions come from Cargo.toml. The same binary always gives the same bytes.
"""

from __future__ import annotations

import argparse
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


class Platform(NamedTuple):
    """A system, a processor and on Linux a C library, each as npm names it."""

    system: str
    processor: str
    libc: str | None = None

    def __str__(self) -> str:
        return f"{self.system}-{self.processor}" + ("-musl" if self.libc == "musl" else "")


# The macOS versions are the oldest that Rust builds for.
WHEEL_TAGS = {
    Platform("linux", "x64", "glibc"): "manylinux_2_{glibc}_x86_64",
    Platform("linux", "arm64", "glibc"): "manylinux_2_{glibc}_aarch64",
    Platform("linux", "x64", "musl"): "musllinux_1_1_x86_64",
    Platform("linux", "arm64", "musl"): "musllinux_1_1_aarch64",
    Platform("darwin", "x64"): "macosx_10_12_x86_64",
    Platform("darwin", "arm64"): "macosx_11_0_arm64",
    Platform("win32", "x64"): "win_amd64",
    Platform("win32", "arm64"): "win_arm64",
}
PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}
ELF_PROCESSORS = {62: "x64", 183: "arm64"}


class Member(NamedTuple):
    path: str
    content: bytes
    mode: int = 0o644


def write_zip(path: Path, members: list[Member]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for member in members:
            info = zipfile.ZipInfo(member.path)
            # pip keeps the executable bit only of what is marked as a regular file from Unix.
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
    """A copy under each name, since wheels and zips contain no symlinks."""
    return [Member(f"{folder}/{command}{SUFFIX}", binary, 0o755) for command in COMMANDS]


def glibc_needed(binary: bytes) -> int | None:
    """The newest minor version of glibc 2 among the binary's symbols, or None if it does not use glibc."""
    return max(map(int, re.findall(rb"GLIBC_2\.(\d+)", binary)), default=None)


def platform_of(binary: bytes) -> Platform:
    """A Linux binary states its processor, and may be cross-compiled. Any other must be built for this machine."""
    if binary.startswith(b"\x7fELF"):
        processor = ELF_PROCESSORS.get(int.from_bytes(binary[18:20], "little"), "unknown")
        return Platform("linux", processor, "glibc" if glibc_needed(binary) else "musl")
    return Platform(sys.platform, PROCESSORS.get(platform.machine().lower(), platform.machine()))


def wheel(out: Path, binary: bytes, target: Platform) -> Path:
    tag = "py3-none-" + WHEEL_TAGS[target].format(glibc=glibc_needed(binary))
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


def npm_launcher(out: Path, *, for_registry: bool) -> Path:
    """The package that users name. It is the same on every platform."""
    script = "bin/skill-scaffold.js"
    fields: dict[str, object] = {"bin": dict.fromkeys(COMMANDS, script), "engines": {"node": ">=18"}}
    # npm leaves an optional dependency that it cannot find out of the lock file, and `npm ci` then rejects that file.
    if for_registry:
        fields["optionalDependencies"] = {f"{NAME}-{target}": VERSION for target in WHEEL_TAGS}
    launcher = Member(f"package/{script}", (ROOT / "packaging/npm/skill-scaffold.js").read_bytes(), 0o755)
    return npm_tarball(out, NAME, fields, [launcher, *documents("package", "README.md")])


def npm_binary(out: Path, binary: bytes, target: Platform) -> Path:
    fields: dict[str, object] = {"os": [target.system], "cpu": [target.processor], "preferUnplugged": True}
    if target.libc:
        fields["libc"] = [target.libc]
    return npm_tarball(out, f"{NAME}-{target}", fields, [Member(f"package/bin/skill{SUFFIX}", binary, 0o755)])


def plain_archive(out: Path, binary: bytes, target: Platform) -> Path:
    stem = f"{NAME}-{VERSION}-{target}"
    members = [*commands(stem, binary), *documents(stem), *documents(stem, "README.md")]
    if target.system == "win32":
        return write_zip(out / f"{stem}.zip", members)
    return write_tar(out / f"{stem}.tar.gz", members)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", metavar="BINARY")
    parser.add_argument("out", metavar="OUT", type=Path)
    parser.add_argument("--for-registry", action="store_true", help="make npm download the binary's package itself")
    options = parser.parse_args()
    binary = Path(options.binary.removesuffix(SUFFIX) + SUFFIX).read_bytes()
    target = platform_of(binary)
    if target not in WHEEL_TAGS:
        sys.exit(f"error: there are no packages for {target}; use `cargo install`")
    options.out.mkdir(parents=True, exist_ok=True)
    print(npm_launcher(options.out, for_registry=options.for_registry))
    for pack in npm_binary, wheel, plain_archive:
        print(pack(options.out, binary, target))


if __name__ == "__main__":
    main()
