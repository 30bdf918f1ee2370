"""hopper_trace.h leaves what the tracer looks for, and nothing else.

Usage: test_regions.py NVCC NVDISASM LIBNVRTC
"""

import ctypes
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

NVCC, NVDISASM, LIBNVRTC = sys.argv[1:4]
SOURCE = Path(__file__).with_name("regions.cu")
INCLUDE = f"-I{SOURCE.parents[2] / 'tracer' / 'include'}"
NAMES = ["outer", "in a template", "größer", "in a lambda"]
BEGIN, END = 0x8000, 0xC000


def region_id(name):
    value = 2166136261
    for byte in name.encode():
        value = (value ^ byte) * 16777619 % 2**32
    return (value >> 14 ^ value) & 0x3FFF


def marks(instructions):
    """In order, and once each: a scope has an end for each way out of it."""
    masks = [int(line.split()[-1], 16) for line in instructions if "PMTRIG" in line]
    return list(dict.fromkeys(masks))


class Regions(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.output = Path(directory.name) / "output"

    def nvcc(self, *options, source=SOURCE):
        command = [NVCC, "-arch=sm_90", "-Werror=all-warnings", INCLUDE, *options, source]
        subprocess.run([*command, "-o", self.output], check=True)
        return self.output.read_bytes()

    def nvrtc(self, *options):
        library, program, size = (ctypes.CDLL(LIBNVRTC), ctypes.c_void_p(), ctypes.c_size_t())
        words = [word.encode() for word in ("-arch=sm_90", INCLUDE, *options)]
        text = SOURCE.read_bytes()
        library.nvrtcCreateProgram(ctypes.byref(program), text, b"regions.cu", 0, None, None)
        array = (ctypes.c_char_p * len(words))(*words)
        self.assertEqual(library.nvrtcCompileProgram(program, len(words), array), 0)
        library.nvrtcGetCUBINSize(program, ctypes.byref(size))
        cubin = ctypes.create_string_buffer(size.value)
        library.nvrtcGetCUBIN(program, cubin)
        return cubin.raw

    def instructions(self, cubin):
        self.output.write_bytes(cubin)
        listing = subprocess.check_output([NVDISASM, "-c", self.output], text=True)
        return re.findall(r"/\*[0-9a-f]{4}\*/\s+(.*?)\s*;", listing)

    def assert_marked(self, cubin):
        for name in NAMES:
            self.assertIn(f"hopper_trace.region:{name}\0".encode(), cubin)
        instructions = self.instructions(cubin)
        outer, *inner = map(region_id, NAMES)
        nested = [bits | each for each in inner for bits in (BEGIN, END)]
        self.assertEqual(marks(instructions), [BEGIN | outer, *nested, END | outer])
        self.assertFalse([line for line in instructions if "c[0x4]" in line])

    def test_nvcc(self):
        self.assert_marked(self.nvcc("-cubin", "-std=c++20"))

    def test_nvrtc(self):
        # nvcc cannot read every GCC's own headers as C++11, and NVRTC reads none.
        self.assert_marked(self.nvrtc("-std=c++11"))

    def test_host_pass_is_quiet(self):
        self.assertIn(b"marked", self.nvcc("-c", "-Xcompiler=-Wall,-Wextra,-Werror"))

    def test_disabled_is_the_same_as_absent(self):
        disabled = self.nvcc("-cubin", "-DHOPPER_TRACE_DISABLE")
        self.assertNotIn(b"hopper_trace.region", disabled)
        bare = self.output.with_name("bare.cu")
        lines = SOURCE.read_bytes().splitlines()
        bare.write_bytes(b"\n".join(line for line in lines if b"HOPPER_TRACE" not in line))
        absent = self.nvcc("-cubin", source=bare)
        self.assertEqual(self.instructions(disabled), self.instructions(absent))

    def test_markers_take_no_register(self):
        def registers(*options):
            code = " ".join(self.instructions(self.nvcc("-cubin", *options)))
            return len(set(re.findall(r"\bU?R\d+", code)))

        self.assertLessEqual(registers(), registers("-DHOPPER_TRACE_DISABLE"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
