"""Finds and runs the hopper-trace command."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path


class Error(RuntimeError):
    """Its message names the cause and the fix."""


@functools.cache
def command() -> Path:
    """The one that was installed with this package, or else the one on PATH."""
    for directory in Path(os.path.abspath(__file__)).parents:
        if (directory / "bin/hopper-trace").is_file():
            return (directory / "bin/hopper-trace").resolve()
    if found := shutil.which("hopper-trace"):
        return Path(found).resolve()
    raise Error("the hopper-trace command was not found; install its wheel, or put it on PATH")


def environment() -> dict[str, str]:
    """Lets the command find the CUPTI and nvdisasm in this Python's wheels."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))}


def failure(messages: bytes) -> Error:
    text = messages.decode(errors="replace").strip().replace("hopper-trace: ", "")
    return Error(text or "hopper-trace failed, and gave no reason")


def run(*arguments: str) -> str:
    done = subprocess.run(
        [command(), *arguments], stdin=subprocess.DEVNULL, capture_output=True, env=environment()
    )
    if done.returncode:
        raise failure(done.stderr)
    return done.stdout.decode(errors="replace")


def flags(options: Mapping[str, object]) -> list[str]:
    """launch_count=3 is --launch-count=3, sms=[0, 1] is --sms=0,1, and all=True is --all."""
    words = []
    for keyword, value in options.items():
        name = keyword.replace("_", "-")
        if isinstance(value, bool) and name == "profile-from-start":
            value = "on" if value else "off"
        if value is False and name in ("metrics", "origins"):
            words.append(f"--no-{name}")
        elif value is True and name != "origins":
            words.append(f"--{name}")
        elif isinstance(value, Iterable) and not isinstance(value, str):
            words.append(f"--{name}={','.join(map(str, value))}")
        elif value is not None and not isinstance(value, bool):
            words.append(f"--{name}={value}")
    return words
