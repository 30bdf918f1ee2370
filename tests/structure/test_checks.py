"""Each of `make lint`'s checks of structure fails on a breach planted in a small tree."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "scripts/check_structure.py"
LAYERS = "tracer/base\ntracer/format # a comment\nreports/model format\n"


class Checks(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.write("scripts/layers.txt", LAYERS)
        self.write("tracer/base/a.h", "typedef struct ht_a ht_a;\n")
        self.write("tracer/format/b.h", '#include "base/a.h"\nstruct ht_a {\n};\n')
        self.write("reports/model/c.h", '#include <stdio.h>\n#include "format/b.h"\n')

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def breaches(self, *arguments):
        command = [sys.executable, CHECK, *arguments]
        result = subprocess.run(command, cwd=self.root, text=True, capture_output=True)
        self.assertEqual(result.returncode, 1 if result.stderr else 0)
        return result.stderr

    def test_a_sound_tree_passes(self):
        self.assertEqual(self.breaches(), "")

    def test_include_against_the_layers(self):
        for include in ('"model/c.h"', "<model/c.h>", '"../../reports/model/c.h"'):
            self.write("tracer/format/up.c", f"\n#include {include}\n")
            self.assertIn("up.c:2: tracer/format may not include reports/model", self.breaches())

    def test_folder_with_no_row(self):
        self.write("tracer/format/new/d.c", "")
        self.assertIn("tracer/format/new: has no row", self.breaches())

    def test_table_with_a_cycle(self):
        self.write("scripts/layers.txt", LAYERS.replace("# a comment", "model"))
        self.assertIn("not a row above it", self.breaches())

    def test_type_defined_twice(self):
        for definition in (
            "typedef struct ht_a {\n} ht_a;",
            "typedef enum {\n} ht_a;",
            "typedef uint32_t ht_a;",
            "typedef struct other *ht_a;",
            "typedef void ht_a(ht_b *argument);",
            "typedef void (*ht_a)(void);",
        ):
            self.write("reports/model/twice.h", definition + "\n")
            self.assertIn("the type ht_a is defined in", self.breaches(), definition)

    def link(self, used="", unused="", foreign=""):
        """A library of one object, an archive of ours that it needs nothing from, and another's."""
        for name, code in (("used", used + "foreign();"), ("unused", unused), ("foreign", foreign)):
            includes = "#include <assert.h>\n#include <stdlib.h>\nvoid ht_must(void *), foreign();"
            self.write(f"{name}.c", f"{includes}\nvoid {name}() {{ {code} }}\n")
        script = """"$CC" -c -fPIC *.c && ar rc ours.a unused.o && ar rc other.a foreign.o &&
                    "$CC" -shared -o lib.so -Wl,-Map=lib.map used.o ours.a "$PWD/other.a" """
        subprocess.run(
            script, shell=True, cwd=self.root, check=True, env={"CC": "cc", **os.environ}
        )
        return self.breaches("lib.map")

    def test_code_that_can_exit(self):
        self.assertEqual(self.link(), "")
        self.assertIn("used.o: calls ht_must", self.link(used="ht_must(0);"))
        self.assertIn("calls __assert_fail", self.link(used="assert(rand());"))
        self.assertIn("ours.a[unused.o]: calls exit", self.link(unused="exit(1);"))
        self.assertIn("lib.so: calls abort", self.link(foreign="abort();"))


if __name__ == "__main__":
    unittest.main()
