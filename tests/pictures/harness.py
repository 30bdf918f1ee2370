"""What the pictures' tests share: the programs, synthetic traces, and a reader for SVG."""

import os
import re
import subprocess
import tempfile
import unittest
import xml.etree.ElementTree as ElementTree
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["HT_BUILD"])
REPORT = BUILD / "bin/hopper-trace-report"
VIEW = BUILD / "bin/hopper-trace-view"
# The libraries' kernels, and some of the many planted ones and rungs.
RECORDINGS = sorted((HERE.parent / "recordings").glob("*.htrace"))
RECORDINGS += sorted((HERE.parent / "recordings").glob("*/*.htrace"))[::8]
FAULTS = HERE.parent / "recordings/faults"

HOSTILE = b"=<script>'\"&]]>\x1b[31m\xff\xef\xbf\xbf\xc3\xa9\xe6\xbc\xa2"
HOSTILE_AS_SHOWN = "=<script>'\"&]]>\\x1b[31m\\xff\ufffdé漢"


def environment(**more):
    """This process's, with no display."""
    left_out = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "GDK_SCALE", "QT_SCALE_FACTOR")
    kept = {name: value for name, value in os.environ.items() if name not in left_out}
    leaks = f"suppressions={HERE / 'leaks.supp'}:print_suppressions=0"
    return {**kept, "LSAN_OPTIONS": leaks, **more}


def run(*command, **variables):
    words = [word if isinstance(word, bytes) else str(word) for word in command]
    return subprocess.run(
        words, capture_output=True, encoding="utf-8", env=environment(**variables), timeout=300
    )


def color_of(key, theme="light"):
    """A paint's or an ink's colour, as "#rrggbb"."""
    source = (HERE.parents[1] / "reports/timeline/palette.c").read_text()
    found = re.search(rf'"{key}",\s*"[^"]*",\s*{{0x(\w+), 0x(\w+)}}', source)
    return "#" + found[1 if theme == "light" else 2]


class Svg:
    def __init__(self, path):
        self.size = path.stat().st_size
        self.elements = list(ElementTree.parse(path).iter())
        self.tags = {element.tag.split("}")[1] for element in self.elements}
        self.labels = [element for element in self.elements if element.tag.endswith("}text")]
        self.texts = [label.text for label in self.labels]
        self.text = "\n".join(self.texts)

    def place_of(self, text):
        """A point on the first label that reads so."""
        label = self.labels[self.texts.index(text)]
        shift = {None: 4, "middle": 0, "end": -4}[label.get("text-anchor")]
        return float(label.get("x")) + shift, float(label.get("y")) - 4

    def uses(self, paint):
        return any(paint in (part.get("fill"), part.get("stroke")) for part in self.elements)

    def after(self, text):
        return self.texts[self.texts.index(text) + 1]


class Case(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def succeed(self, *command):
        result = run(*command)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def simulate(self, *settings, name="synthetic"):
        path = self.directory / f"{name}.htrace"
        self.succeed(BUILD / "tests/ht-simulate", path, *settings)
        return path

    def assert_is_inert(self, svg):
        allowed = {"svg", "title", "defs", "pattern", "clipPath", "g", "rect", "path", "text"}
        self.assertLessEqual(svg.tags, allowed)
        self.assertLess(svg.size, 1_000_000)
        self.assertNotRegex(svg.text, r"(?<![\w:])-?(nan|inf)(?![a-zA-Z])|\(null\)")
