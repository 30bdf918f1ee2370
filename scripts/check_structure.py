#!/usr/bin/env python3
"""Checks the rules of the code's structure that no compiler does, and prints each breach.

Usage: check_structure.py [INJECT_MAP], in the project's root. INJECT_MAP is the linker's map of the
injected library.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = Path("scripts/layers.txt")
SUFFIXES = {".c", ".h", ".cu", ".cuh"}
INCLUDE_ROOTS = ("tracer", "reports", "viewer", "kernels", "tracer/include")
BASE = Path("tracer/base")

EXITS = {"exit", "_exit", "_Exit", "quick_exit", "abort", "__assert_fail", "pthread_exit"}
EXITS |= {"err", "errx", "verr", "verrx", "error", "ht_must", "ht_arena_grow"}

TYPE_DEFINITION = re.compile(
    r"""^(?:typedef\ )?(?:struct|union|enum)\ (ht_\w+)\ \{     # a tag with a body
      | ^\}\ (ht_\w+);                                         # the name after a body
      | ^typedef\ (?!(?:struct|union)\ (?P<tag>\w+)\ (?P=tag);)  # any other but a forward one
        [^;{(]*?(?:\(\*)?\b(ht_\w+)\)?[(\[;]""",
    re.MULTILINE | re.VERBOSE,
)


def sources() -> list[Path]:
    tops = [top for top in Path().iterdir() if top.name in INCLUDE_ROOTS]
    return sorted(path for top in tops for path in top.rglob("*") if path.suffix in SUFFIXES)


def resolve(name: str, *roots: str | Path) -> Path | None:
    candidates = (Path(os.path.normpath(Path(root, name))) for root in roots)
    return next((path for path in candidates if path.exists()), None)


def read_layers() -> dict[Path, set[Path]]:
    rows = (line.split("#")[0].split() for line in LAYERS.read_text().splitlines())
    return {
        Path(row[0]): {resolve(name, ".", "tracer", "reports") or Path(name) for name in row[1:]}
        for row in rows
        if row
    }


def check_layers() -> Iterator[str]:
    layers = read_layers()
    for index, (folder, allowed) in enumerate(layers.items()):
        for other in sorted(allowed - set(list(layers)[:index])):
            if not other.is_file():
                yield f"{LAYERS}: {folder} names {other}, which is not a row above it"
    for folder in sorted({path.parent for path in sources()} - set(layers)):
        yield f"{folder}: has no row in {LAYERS}"
    for path in (path for path in sources() if path.parent in layers):
        allowed = layers[path.parent] | {path.parent, BASE}
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = re.match(r'\s*#\s*include\s*["<](.+?)[">]', line)
            header = resolve(include[1], path.parent, *INCLUDE_ROOTS) if include else None
            if header and header.is_file() and not allowed & {header, header.parent}:
                yield f"{path}:{number}: {path.parent} may not include {header}; see {LAYERS}"


def check_type_names() -> Iterator[str]:
    first: dict[str, Path] = {}
    for path in sources():
        for match in TYPE_DEFINITION.finditer(path.read_text()):
            name = match[1] or match[2] or match[4]
            if first.setdefault(name, path) != path:
                yield f"{path}: the type {name} is defined in {first[name]} too"


def check_exits(link_map: Path) -> Iterator[str]:
    """Every object of ours that was offered to the linker counts, used or not. Of other people's
    archives, what ended up in the library does."""
    text = link_map.read_text()
    ours = re.findall(r"^LOAD ([^/].*\.[ao])$", text, re.MULTILINE)
    library = re.findall(r"^OUTPUT\((.+) \S+\)$", text, re.MULTILINE)
    if not ours or not library:
        yield f"{link_map}: is not a map from GNU ld"
        return
    # Ninja links from the build's root, and Make from the target's own directory.
    roots = (link_map.parent, link_map.parent / "tracer/inject")
    for name in dict.fromkeys(ours + library):
        command = ["nm", "--undefined-only", "--portability", "-A", resolve(name, *roots) or name]
        for line in subprocess.check_output([str(word) for word in command], text=True).split("\n"):
            place, _, symbol = line.rpartition(": ")
            if (called := re.split("[@ ]", symbol)[0]) in EXITS:
                yield f"{place}: calls {called}, which would end the user's program"


def main(arguments: list[str]) -> int:
    breaches = [*check_layers(), *check_type_names()]
    for link_map in arguments:
        breaches += check_exits(Path(link_map))
    for breach in dict.fromkeys(breaches):
        print(breach, file=sys.stderr)
    return 1 if breaches else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
