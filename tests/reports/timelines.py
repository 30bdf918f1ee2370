"""Synthetic programs: a host that launches work and a GPU that runs it, written as a trace."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

from reporting import BUILD

KERNEL, COPY, RANGE = 0, 1, 4
STALL, WINDOW = 0, 1
HAS_PIPELINE = 1
US, MS = 1000, 1_000_000
DRAM_BYTES_PER_NS = 3200


def shape_id(number: int) -> int:
    """As long as a real one, which is a hash."""
    return (number + 1) * 0x9E3779B97F4A7C16 % 2**64


class Program:
    """With `first_release`, it records no shapes, and ranges do not know their launches."""

    def __init__(self, launch_ns: int = US, rank: int = -1, first_release: bool = False) -> None:
        self.launch_ns, self.rank, self.first_release = launch_ns, rank, first_release
        self.host = 10**9
        self.streams: dict[int, int] = {}
        self.launches = self.depth = 0
        self.lines: list[tuple] = []
        self.shapes: dict[tuple, dict] = {}
        self.is_sampled, self.is_timed = False, True

    def _run(self, kind: int, name: str, ns: int, stream: int, size_or_shape: int) -> None:
        self.launches += 1
        self.host += self.launch_ns
        start = max(self.host, self.streams.get(stream, 0))
        self.streams[stream] = start + ns
        if self.is_timed:
            self.lines.append(
                ("", kind, name, start, start + ns, self.launches, stream, size_or_shape)
            )

    def launch(
        self, name: str, ns: int, grid: int = 1056, stream: int = 7, **facts: object
    ) -> None:
        """`facts`: flags, library, dropped, not_traced, line, package_line, configuration and
        counters."""
        key = (name, grid, facts.get("configuration"))
        shape = self.shapes.setdefault(key, {"id": shape_id(len(self.shapes)), "launches": 0})
        shape.update(facts, launches=shape["launches"] + 1, last=self.launches + 1)
        self._run(KERNEL, name, ns, stream, 0 if self.first_release else shape["id"])

    def copy(self, direction: str, ns: int, size: int) -> None:
        self._run(COPY, direction, ns, 7, size)

    def synchronize(self) -> None:
        self.host = max([self.host, *self.streams.values()])

    def stall(self, ns: int) -> None:
        self.lines.append(("period", STALL, self.host, self.host + ns))
        self.host += ns

    @contextlib.contextmanager
    def range(self, name: str) -> Iterator[None]:
        start, before = self.host, self.launches
        self.depth += 1
        yield
        self.depth -= 1
        first, last = (0, 0) if self.first_release else (before, self.launches)
        self.host += 1
        self.lines.append(("", RANGE, name, start, self.host, first, 1, last, self.depth))

    @contextlib.contextmanager
    def window(self) -> Iterator[None]:
        start, self.is_sampled, self.is_timed = self.host, True, True
        yield
        self.is_timed = False
        self.lines.append(("period", WINDOW, start, self.host))

    def repeat(self, times: int) -> None:
        """All that it has done so far."""
        self.synchronize()
        self.lines.append(("repeat", times, self.host - 10**9, self.launches))

    def _records(self) -> Iterator[tuple]:
        for (name, grid, configuration), shape in self.shapes.items():
            counters = shape.get("counters", {})
            yield (
                *(
                    "shape",
                    shape["id"],
                    name,
                    shape.get("flags", 0),
                    grid,
                    shape.get("library", ""),
                ),
                *(shape["launches"], shape.get("dropped", 0), shape.get("not_traced", "")),
                *(shape.get("line", 0), configuration or "", shape["last"] if counters else 0),
                shape.get("package_line", 0),
            )
            yield from (("metric", shape["last"], *counter) for counter in counters.items())

    def write(self, path: Path) -> Path:
        lines = [*self.lines, *(() if self.first_release else self._records())]
        script = "".join("\t".join(map(str, line)) + "\n" for line in lines)
        arguments = [path, 100 + self.rank, self.rank, int(self.is_sampled)]
        command = [BUILD / "tests" / "ht-write-timeline", *map(str, arguments)]
        subprocess.run(command, input=script, text=True, check=True)
        return path


def model_step(program: Program, scale: float = 1, layers: int = 4) -> None:
    """In microseconds: 10 + layers x (100 + 40 + 10) + 90, which is 700."""
    program.launch("embed", 10 * US)
    for _ in range(layers):
        program.launch("gemm", int(100 * US * scale), line=18)
        program.launch("attention", 40 * US, line=15)
        program.launch("norm", 10 * US)
    program.launch("gemm", 60 * US, grid=264, line=22)
    program.launch("sample", 30 * US)
