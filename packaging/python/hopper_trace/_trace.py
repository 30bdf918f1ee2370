"""A trace, as `hopper-trace report` gives it."""

from __future__ import annotations

import functools
import html
import json
import os
from pathlib import Path
from typing import Any

from ._programs import Error, flags, run


class Trace:
    """Prints as the text report, and shows as the page in a notebook. The JSON report's fields are
    its attributes: `trace.summary`, `trace.launches`."""

    def __init__(self, *paths: Path) -> None:
        self._paths = paths

    @property
    def paths(self) -> tuple[Path, ...]:
        if not self._paths:
            raise Error("the trace is ready only after its `with` block")
        return self._paths

    @property
    def path(self) -> Path:
        """The file. Without record's `output`, it lasts only as long as this object."""
        return self.paths[0]

    def report(self, **options: object) -> str:
        """Takes the options of `hopper-trace report`: `launch=3`, `output="step.html"`."""
        return run("report", *flags(options), "--", *map(str, self.paths))

    @functools.cached_property
    def json(self) -> dict[str, Any]:
        return dict(json.loads(self.report(format="json")))

    def __getitem__(self, field: str) -> Any:  # noqa: ANN401
        return self.json[field]

    def __getattr__(self, field: str) -> Any:  # noqa: ANN401
        if field.startswith("_") or field not in self.json:
            raise AttributeError(f"the report has no field {field!r}")
        return self.json[field]

    def __str__(self) -> str:
        return self.report().rstrip("\n")

    def __repr__(self) -> str:
        return self.report(brief=True).rstrip("\n") if self._paths else "<a trace being recorded>"

    def _repr_html_(self) -> str:
        page = html.escape(self.report(format="html"))
        frame = 'title="hopper-trace" sandbox="allow-scripts allow-downloads"'
        size = "width: 100%; height: 760px; border: 0"
        return f'<iframe {frame} style="{size}" srcdoc="{page}"></iframe>'


def load(path: str | os.PathLike[str], *more: str | os.PathLike[str]) -> Trace:
    """Opens a trace, or several as one. Needs no GPU."""
    trace = Trace(*(Path(each).expanduser().absolute() for each in (path, *more)))
    _ = trace.json  # a bad file is an error here, not at some later use
    return trace
