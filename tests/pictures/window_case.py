"""Drives the real window under Xvfb. Its title tells what is in view, the view saved as SVG tells
what it says and where, and the X server's framebuffer tells what reached the screen."""

import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from harness import VIEW, Case, Svg, environment, run

WIDTH, HEIGHT = 1400, 900
PLOT_LEFT = 194


def wait_for(what, condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


def stop(process):
    process.terminate()
    process.communicate()


class WindowCase(Case):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.framebuffer = Path(directory.name) / "Xvfb_screen0"
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
        command += ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", directory.name]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        cls.addClassCleanup(stop, server)
        cls.display = f":{int(server.stdout.readline())}"

    def open(self, *options, **variables):
        kernels = ["name=gemm", "epilogue=9000", "launches=2", "and", "name=brief", "tiles=1"]
        self.start(self.simulate(*kernels), *(options or ("--view", "launch")), **variables)

    def start(self, *arguments, **variables):
        command = [VIEW, "--size", f"{WIDTH}x{HEIGHT}", *arguments]
        self.viewer = subprocess.Popen(
            command, env=environment(DISPLAY=self.display, **variables), stderr=subprocess.PIPE
        )
        self.addCleanup(self.close)
        self.window = wait_for(
            "the window", lambda: self.x("search", "--name", "launch|Program")
        ).split()[0]
        self.x("windowfocus", "--sync", self.window)
        self.point(700, 20)

    def close(self):
        self.x("key", "ctrl+q")
        try:
            errors = self.viewer.communicate(timeout=60)[1]
        finally:
            self.viewer.kill()
        self.assertEqual((self.viewer.returncode, errors), (0, b""))

    def x(self, *arguments):
        return run("xdotool", *arguments, DISPLAY=self.display).stdout.strip()

    def point(self, x, y):
        self.x("mousemove", "--window", self.window, round(x), round(y))

    def click(self, x, y):
        self.point(x, y)
        self.x("click", 1)

    def drag(self, start, end):
        self.point(*start)
        self.x("mousedown", 1)
        self.point(*end)
        self.x("mouseup", 1)

    def save(self, keys, pattern):
        self.x("key", keys)
        return wait_for(f"a saved {pattern}", lambda: next(self.directory.glob(pattern), None))

    def look(self):
        """The view as SVG, once all earlier input has been handled."""
        path = self.save("ctrl+s", "*.svg")
        svg = Svg(path)
        path.unlink()
        return svg

    def title(self):
        return next(part.text for part in self.look().elements if part.tag.endswith("}title"))

    def range(self):
        found = re.search(r"([\d,]+) to ([\d,]+) cycles", self.title())
        return [int(number.replace(",", "")) for number in found.groups()]

    def wait_for_pixel(self, x, y, color):
        def pixel():
            with self.framebuffer.open("rb") as file:
                header = struct.unpack(">25I", file.read(100))  # of an XWD file
                file.seek(header[0] + 12 * header[19] + round(y) * header[12] + 4 * round(x))
                return "#" + file.read(3)[::-1].hex()

        wait_for(f"{color} at {x}, {y}", lambda: pixel() == color)


def main():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        print("the window's tests need Xvfb and xdotool")
        sys.exit(1 if os.environ.get("CI") else 77)
    unittest.main()
