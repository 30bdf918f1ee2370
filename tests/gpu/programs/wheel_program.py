"""The program of check_wheel.py. "blocks" records three of them, and "late" imports too late."""

import contextlib
import hashlib
import json
import sys
import time

import torch
import torch.nn.attention

MODE = sys.argv[1] if sys.argv[1:] else "plain"
if MODE == "late":
    torch.zeros(1, device="cuda")
if MODE != "plain":
    import hopper_trace

hashes, blocks = [], []


@contextlib.contextmanager
def block(**options):
    if MODE == "plain":
        yield
        return
    with hopper_trace.record(metrics=False, **options) as trace:
        yield
    names = sorted({launch["name"][:40] for launch in trace.launches if launch["events"]})
    blocks.append({"launches": len(trace.launches), "kernels": names, "untraced": trace.untraced})
    assert trace.complete and str(trace) and "<iframe" in trace._repr_html_()


def keep(tensor):
    hashes.append(hashlib.sha256(tensor.float().cpu().numpy().tobytes()).hexdigest())


def launch_microseconds():
    """The host's time for a tiny launch, in batches that do not fill the queue."""
    tiny, times = torch.zeros(1, device="cuda"), []
    for _ in range(30):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(100):
            tiny.add_(1)
        times.append((time.perf_counter() - start) * 1e4)
    return round(min(times), 2)


def random(*shape):
    return torch.randn(*shape, device="cuda", dtype=torch.bfloat16)


def attention(q):
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.CUDNN_ATTENTION):
        return torch.nn.functional.scaled_dot_product_attention(q, q, q)


def main():
    torch.manual_seed(1)
    x, weight, q = random(2048, 2048), random(2048, 2048).requires_grad_(), random(2, 8, 1024, 128)
    keep(x @ x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = x @ x
    costs = [launch_microseconds()]
    with block():
        for _ in range(3):
            (x @ weight).float().square().mean().backward()
    keep(weight.grad)
    with block(detail="full", sms=range(4)):
        attended = [attention(q) for _ in range(3)]
    keep(torch.stack(attended))
    with block(launch_count=1):
        graph.replay()
    keep(replayed)
    return {"hashes": hashes, "blocks": blocks, "launch_us": [*costs, launch_microseconds()]}


def late():
    try:
        with hopper_trace.record():
            return {}
    except hopper_trace.Error as error:
        return {"error": str(error)}


print(json.dumps(late() if MODE == "late" else main()))
