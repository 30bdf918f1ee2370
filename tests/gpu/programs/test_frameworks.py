"""PyTorch, Triton and JAX programs, their launchers and their own profiler."""

import importlib.util
import re
import shutil
import sys
from pathlib import Path

from workspace import COUNTERS, Unavailable

from .recording import HAS_PIPELINE, IN_GRAPH, record_healthy

HERE = Path(__file__).resolve().parent
NO_COUNTERS = ["--no-metrics"]


def script(package, name, *words):
    if not importlib.util.find_spec(package):
        raise Unavailable(f"{package} is not installed")
    return [sys.executable, "-B", HERE / name, *words]


def pytorch(case):
    return script("torch", "pytorch.py", case)


def all_traced(test, command, least, options=NO_COUNTERS, environment=None):
    recording = record_healthy(test, command, options, environment)
    kernels = {launch["kernel"] for launch in recording.launches}
    compared = {launch["kernel"] for launch in recording.launches if launch["untraced"]}
    test.equal("untraced", [note["text"] for note in recording.notes("untraced")], [])
    test.check(len(kernels) >= least, f"only {len(kernels)} kernels were traced")
    test.equal("kernels with no untraced time", sorted(kernels - compared), [])
    wrapped = sum(launch["lost"] > 0 for launch in recording.launches)
    test.remarks.append(
        f"{len(kernels)} kernels, {len(recording.launches)} launches, {wrapped} wrapped"
    )
    return recording


def users_functions(shape):
    return [frame["function"] for frame in shape["python"] if frame["users"]]


def train(test):
    with COUNTERS:
        recording = all_traced(test, pytorch("train"), 3, options=[])
    steps = [item for item in recording.activities("range") if item["name"].startswith("step")]
    test.equal("ranges", len(steps), 25)
    hot = [shape for shape, share in recording.shares() if share > 0.01]
    patched = [shape for shape in hot if shape["flags"] & HAS_PIPELINE]
    test.equal("hot and untraced", [x["not_traced"] for x in patched if not x["traced"]], [])
    test.check(any(shape["maps"] for shape in patched), "no GEMM has its tensors' shapes")
    for shape in hot:
        test.check("step" in users_functions(shape), f"{shape['kernel'][:40]} has no line")
        test.check(str(shape["nvtx"]).startswith("step"), f"{shape['kernel'][:40]} has no range")
    counted = sum(bool(shape["metrics"]) for shape in hot if shape not in patched)
    test.check(counted or recording.notes("metrics"), "no unpatched kernel has counters")
    test.remarks.append(f"{test.space.trace(test.name).stat().st_size / 1e6:.0f} MB")
    test.remarks.append(f"stalls of {sum(recording.parts[0]['stalls']) / 1e9:.1f} s")
    test.remarks.append(f"{counted} of {len(hot) - len(patched)} hot unpatched shapes counted")
    summary = test.space.report(test.name)["summary"]
    test.equal("where the steps are from", summary["steps_from"], "nvtx")
    for row in summary["kernels"]:
        if row["share_pct"] > 1:
            test.check(row["verdict"] or row["not_diagnosed"], f"{row['name']} has no reason")
            test.check(row["step_calls"] % 1 == 0, f"steps differ in their {row['name']}")
    test.remarks.append(summary["headline"])


def decode(test):
    recording = all_traced(test, pytorch("decode"), 1)
    copies = [shape["launches"] for shape in recording.shapes("CatArray")]
    test.check(sum(copies) == 30 and len(copies) <= 3, f"the cache's copies are {copies}")
    nodes = [shape for shape in recording.shapes() if shape["flags"] & IN_GRAPH]
    test.check(len(nodes) >= 2, "the graph's nodes have no shapes")
    source = (HERE / "pytorch.py").read_text().splitlines()
    for shape in nodes:
        line = next(frame["line"] for frame in shape["python"] if frame["users"])
        test.equal("a node's line", source[line - 1].strip(), "replayed = (x @ weight).sin()")


def nccl(test):
    with COUNTERS:
        recording = all_traced(test, pytorch("nccl"), 1, [], {"NCCL_SOCKET_IFNAME": "lo"})
    reductions = [shape for shape in recording.shapes() if "nccl" in str(shape["library"])]
    test.equal("launches by NCCL", sum(shape["launches"] for shape in reductions), 10)
    rows = test.space.report(test.name)["summary"]["kernels"]
    test.equal("collectives", [row["calls"] for row in rows if row["class"] == "collective"], [10])


def train_compiled(test):
    recording = all_traced(test, pytorch("train_compiled"), 3)
    test.check(any(launch["node"] for launch in recording.launches), "no replay was traced")


def special_matmuls(test):
    all_traced(test, pytorch("special_matmuls"), 2)


def attention_backward(test):
    all_traced(test, pytorch("attention_backward"), 2)


def autotune(test):
    recording = all_traced(test, pytorch("autotune"), 2)
    test.equal("matmul configurations", recording.ordinals("tma_matmul").count(0), 3)
    test.equal("attention configurations", recording.ordinals("attention").count(0), 2)
    stages = re.findall(r"num_stages=(\d)", str(recording.shapes("tma_matmul")))
    test.equal("the configurations' stages", sorted(set(stages)), ["2", "3", "4"])


def pallas(test):
    test.check(len(all_traced(test, script("jax", "pallas.py"), 1).launches) >= 4, "few launches")


def pallas_profiled(test):
    recording = record_healthy(test, script("jax", "pallas.py", "profiled"), NO_COUNTERS)
    test.equal("timed", recording.run.lines("printed", "pallas"), [["True"]] * 2)
    test.check(recording.says("gap", "own profiler"), "the trace does not say what it missed")


def nvrtc(test):
    all_traced(test, script("cupy", "nvrtc.py"), 1)


def profiled(case, test):
    recording = record_healthy(test, pytorch(case), NO_COUNTERS)
    plain = recording.untraced.measured(case)
    for count, (mean,) in recording.run.measured(case).items():
        test.close(f"the profile's mean of {count}", mean, plain[count][0], percent=50)
    test.check(recording.says("gap", "own profiler"), "the trace does not say what it missed")
    last = recording.launches[-1]
    test.close("a later kernel's time", last["duration"], plain[5][0], percent=50)
    test.check(-1e6 < last["start"] - last["host"] < 5e9, "the clock is off after the profile")


def profile_first(test):
    profiled("profile_first", test)


def profile_later(test):
    profiled("profile_later", test)


def launcher(test):
    recording = record_healthy(test, pytorch("launcher"), NO_COUNTERS)
    workers = recording.run.measured("launcher")[0]
    test.equal("workers", {launch["pid"] for launch in recording.launches}, set(workers))
    complete = {part["pid"]: part["complete"] for part in recording.parts}
    test.check(complete[workers[1]] and not complete[workers[2]], f"complete: {complete}")


def two_ranks(test, command):
    recording = record_healthy(test, command, NO_COUNTERS, {"GLOO_SOCKET_IFNAME": "lo"})
    traced = {launch["pid"] for launch in recording.launches}
    test.equal("ranks", sorted(x["rank"] for x in recording.parts if x["pid"] in traced), [0, 1])


def torchrun(test):
    python, _, *program = pytorch("rank")
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    two_ranks(test, [python, "-m", "torch.distributed.run", *local, "--nproc-per-node=2", *program])


def mpirun(test):
    if not shutil.which("mpirun"):
        raise Unavailable("mpirun is not installed")
    program = [*test.space.program("programs"), "repeated"]
    two_ranks(test, ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", *program])


def wheel(test):
    wheels = sorted(test.space.build.glob("*.whl"))
    if not wheels:
        raise Unavailable("there is no wheel; `make package` writes it")
    with COUNTERS:
        run = test.space.run(script("torch", "check_wheel.py", wheels[-1]), test.name)
    test.equal("failures", [line for line in run.stdout.splitlines() if "FAIL" in line], [])
    run.succeeded()


def tests():
    slow = train_compiled, pallas, pallas_profiled, autotune, launcher, torchrun, train, wheel, nccl
    rest = profile_first, profile_later, special_matmuls, attention_backward, nvrtc, mpirun, decode
    for function in *slow, *rest:
        yield f"framework_{function.__name__}", function
