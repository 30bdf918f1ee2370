"""Writes the wheel: the installed tree, with the Python package where Python looks for it.

Usage: build_wheel.py BUILD OUTPUT_DIRECTORY, on a finished build. It is also the backend that pip
calls for a checkout, and then builds the programs first, for this machine.
"""

import base64
import hashlib
import os
import platform
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON_PACKAGES = Path("lib/python3/dist-packages")
OLDEST_GLIBC_MINOR = 28


def project(field: str) -> str:
    text = (ROOT / "CMakeLists.txt").read_text()
    return str(re.findall(rf'project\([^)]*{field} ("[^"]*"|\S+)', text)[0]).strip('"')


def platform_tag(files: dict[str, Path]) -> str:
    """Names the glibc that the programs need, so that pip refuses a machine with an older one."""
    contents = (path.read_bytes() for path in files.values())
    programs = b"".join(data for data in contents if data.startswith(b"\x7fELF"))
    minors = map(int, re.findall(rb"\0GLIBC_2\.(\d+)", programs))
    return f"manylinux_2_{max(OLDEST_GLIBC_MINOR, *minors)}_{platform.machine()}"


def place(path: Path, stem: str) -> str:
    """pip puts scripts in the environment's bin and data in its root, which remakes the tree."""
    if PYTHON_PACKAGES in path.parents:
        return str(path.relative_to(PYTHON_PACKAGES))
    if path.parts[0] == "bin":
        return f"{stem}.data/scripts/{path.name}"
    if path.suffix == ".so":  # `pip install --target` drops whatever goes to lib
        return f"{stem}.data/data/libexec/{path.name}"
    return f"{stem}.data/data/{path}"


def metadata() -> str:
    return (
        f"Metadata-Version: 2.1\nName: hopper-trace\nVersion: {project('VERSION')}\n"
        f"Summary: {project('DESCRIPTION')}\nLicense: MIT\nRequires-Python: >=3.9\n"
        f"Description-Content-Type: text/markdown\n\n{(ROOT / 'README.md').read_text('utf-8')}"
    )


def add(wheel: zipfile.ZipFile, name: str, contents: bytes, mode: int = 0o644) -> str:
    """Returns the file's line of RECORD."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFREG | mode) << 16
    wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(contents)}\n"


def pack(build: Path, directory: Path) -> str:
    stem = f"hopper_trace-{project('VERSION')}"
    with tempfile.TemporaryDirectory() as tree:
        install = ["cmake", "--install", str(build), "--strip", "--prefix", tree]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        paths = sorted(path for path in Path(tree).rglob("*") if path.is_file())
        files = {place(path.relative_to(tree), stem): path for path in paths}
        tag = f"py3-none-{platform_tag(files)}"
        about = f"Wheel-Version: 1.0\nGenerator: hopper-trace\nRoot-Is-Purelib: false\nTag: {tag}\n"
        with zipfile.ZipFile(directory / f"{stem}-{tag}.whl", "w") as wheel:
            record = [
                add(wheel, name, path.read_bytes(), stat.S_IMODE(path.stat().st_mode))
                for name, path in files.items()
            ]
            record.append(add(wheel, f"{stem}.dist-info/METADATA", metadata().encode()))
            record.append(add(wheel, f"{stem}.dist-info/WHEEL", about.encode()))
            record.append(f"{stem}.dist-info/RECORD,,\n")
            add(wheel, f"{stem}.dist-info/RECORD", "".join(record).encode())
    return f"{stem}-{tag}.whl"


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    has_conda = any(map(shutil.which, ("micromamba", "mamba", "conda")))
    return [] if has_conda or shutil.which("cmake") else ["cmake>=3.22"]


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    os.environ["PATH"] += f":{ROOT}/.deps/env/bin"
    setup = [f"{ROOT}/scripts/setup.sh", "build", "headers"]
    subprocess.run(setup, check=True, env={**os.environ, "NO_APT": "1"})
    if (ROOT / ".deps/env/bin/cc").exists():  # as in cmake/Portable.cmake
        os.environ["LDFLAGS"] = "-specs=builtin.specs"
    headers = ROOT / ".deps/headers-newest"
    fetched = (headers / "targets").exists()
    cuda = ["-DHT_CUDA=OFF", f"-DHT_CUDA_HEADERS={headers}"] if fetched else []
    with tempfile.TemporaryDirectory() as build:
        subprocess.run(["cmake", "-S", str(ROOT), "-B", build, "-DHT_TESTS=OFF", *cuda], check=True)
        jobs = str(len(os.sched_getaffinity(0)))
        subprocess.run(["cmake", "--build", build, "-j", jobs, "--target", "programs"], check=True)
        # pip would hide a mere warning.
        if not Path(build, "lib/libhopper-trace-inject.so").exists():
            sys.exit(
                "hopper-trace needs the headers of CUDA 12.6 or later, with CUPTI and NVTX. Set "
                "CUDA_HOME, or install micromamba, which fetches them, or use a ready-made wheel."
            )
        return pack(Path(build), Path(wheel_directory))


if __name__ == "__main__":
    print("wrote", Path(sys.argv[2], pack(Path(sys.argv[1]), Path(sys.argv[2]))))
