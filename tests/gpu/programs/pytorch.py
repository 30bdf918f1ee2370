"""PyTorch programs as people write them: `pytorch.py CASE`. Each prints hashes of its results."""

import collections
import functools
import hashlib
import multiprocessing
import os
import signal
import sys
import time
from pathlib import Path

import torch
from torch import nn

WIDTH, HEADS, LENGTH, BATCH = 1024, 8, 512, 16


def print_hash(*tensors):
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy())
    os.write(1, f"hash {sys.argv[1]} {digest.hexdigest()[:16]}\n".encode())


def random(*shape):
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


class Block(nn.Module):
    """Its attention is spelled out, since the fused ones' gradients differ from run to run."""

    def __init__(self):
        super().__init__()
        self.before, self.between = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.split, self.join = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x):
        heads = self.split(self.before(x)).view(len(x), LENGTH, 3, HEADS, -1)
        q, k, v = heads.permute(2, 0, 3, 1, 4)
        mixed = (q @ k.mT * q.shape[-1] ** -0.5).softmax(-1) @ v
        x = x + self.join(mixed.transpose(1, 2).flatten(2))
        return x + self.down(nn.functional.gelu(self.up(self.between(x))))


def training_step(layers, compiled=False, batch=BATCH):
    with torch.device("cuda"):
        model = nn.Sequential(*(Block() for _ in range(layers))).bfloat16()
    weights, inputs = list(model.parameters()), random(batch, LENGTH, WIDTH)
    if compiled:
        torch._inductor.config.deterministic = True
        model = torch.compile(model, mode="reduce-overhead")

    def step():
        gradients = torch.autograd.grad(model(inputs).float().square().mean(), weights)
        with torch.no_grad():
            torch._foreach_add_(weights, gradients, alpha=-0.01)

    return step, weights


def train(compiled=False):
    step, weights = training_step(1 if compiled else 2, compiled)
    for index in range(25):
        with torch.cuda.nvtx.range(f"step {index}"):
            step()
        torch.cuda.synchronize()
    print_hash(*weights)


def train_compiled():
    import torch._inductor.config  # noqa: F401

    train(compiled=True)


def train_profiled():
    """Prints each kernel's time in all, the largest first."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as recording:
        train()
    times = collections.Counter()
    for event in recording.events():
        is_kernel = not event.name.startswith(("Memcpy", "Memset"))
        if is_kernel and event.device_type == torch.autograd.DeviceType.CUDA:
            times[event.name] += round(1000 * event.device_time)
    print("measured train_profiled 0", *sorted(times.values(), reverse=True))


def graph_of_small_kernels():
    inputs = x, weight = random(8, WIDTH), random(WIDTH, WIDTH) / WIDTH**0.5
    torch.mm(x, weight).tanh()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(100):
            x = torch.mm(x, weight).tanh()
    return lambda kept=inputs: graph.replay()


def step_on_request():
    """For each line "WORK STEPS" of input, prints the seconds that those steps take. WORK is a
    training step's batch, "graph", or "do_bench", for which a step is the time that it reports."""
    from triton.testing import do_bench

    @functools.cache
    def prepared(work):
        return graph_of_small_kernels() if work == "graph" else training_step(2, batch=int(work))[0]

    a = random(4096, 4096)
    for work, steps in map(str.split, sys.stdin):
        if work == "do_bench":
            print(do_bench(lambda: a @ a) / 1000 * int(steps), flush=True)
            continue
        step = prepared(work)
        start = time.perf_counter()
        for _ in range(int(steps)):
            step()
        torch.cuda.synchronize()
        print(time.perf_counter() - start, flush=True)


def decode():
    """Against a cache that grows, and then from a graph."""
    weight, x, cache = random(4096, 4096), random(8, 4096), random(8, 8, 2048, 128)
    for _ in range(30):
        cache = torch.cat([cache, (x @ weight).view(8, 8, 4, 128)[:, :, :1]], dim=2)
        torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = (x @ weight).sin()
    for _ in range(30):
        graph.replay()
    print_hash(cache, replayed)


def nccl():
    """One rank, with a reduction that runs a kernel even so."""
    store = torch.distributed.HashStore()
    torch.distributed.init_process_group("nccl", store=store, rank=0, world_size=1)
    a = random(2048, 2048)
    for _ in range(10):
        product = a @ a
        torch.distributed.all_reduce(product, torch.distributed.ReduceOp.AVG)
    print_hash(product)
    torch.distributed.destroy_process_group()


def special_matmuls():
    a, b = (random(1024, 1024).to(torch.float8_e4m3fn) for _ in range(2))
    scales = torch.ones(1024, 1, device="cuda")
    ends = torch.tensor([256, 384, 768, 1024], device="cuda", dtype=torch.int32)
    rows, experts = random(1024, 1024), random(4, 1024, 1024)
    for _ in range(4):
        print_hash(
            torch._scaled_mm(a, b.T, scales, scales.T, out_dtype=torch.bfloat16),
            torch._grouped_mm(rows, experts.mT, ends),
        )


def attention_backward():
    q, k, v = (random(2, 8, 1024, 128).requires_grad_() for _ in range(3))
    for _ in range(4):
        with nn.attention.sdpa_kernel(nn.attention.SDPBackend.CUDNN_ATTENTION):
            out = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        print_hash(out, *torch.autograd.grad(out.sum(), (k, v)))


def autotune():
    """Three configurations of one kernel. They add in the same order, so any may win."""
    import triton
    from triton.tools.tensor_descriptor import TensorDescriptor

    sys.path.append(str(Path(__file__).parents[1] / "libraries"))
    import triton_kernels as kernels

    def tuned(kernel, stages):
        configs = [triton.Config({}, num_warps=8, num_stages=count) for count in stages]
        return triton.autotune(configs, key=[])(kernel)

    def described(boxes):
        tensors = [random(2048, 2048 if len(boxes) == 3 else 128) for _ in boxes]
        return tensors[-1], list(map(TensorDescriptor.from_tensor, tensors, boxes))

    out, operands = described([[128, 64], [256, 64], [128, 256]])
    tuned(kernels.tma_matmul, (2, 3, 4))[(128,)](*operands, *[2048] * 3, **kernels.MATMUL_TILE)
    print_hash(out)
    out, operands = described([[128, 128]] * 4)
    tuned(kernels.attention, (2, 3))[(8, 2)](*operands, 1024, **kernels.ATTENTION_TILE)
    print_hash(out)


def multiply(count=4):
    torch.manual_seed(0)
    a = random(2048, 2048)
    for _ in range(count):
        product = a @ a
    return product.cpu()


def profile(count):
    """Prints how many matmuls the profile has, and their mean time."""
    with torch.profiler.profile() as recording:
        multiply(count)
    kernels = [e for e in recording.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    times = [e.device_time for e in kernels if "nvjet" in e.name or "gemm" in e.name]
    print("printed", sys.argv[1], len(times))
    print("measured", sys.argv[1], count, round(1000 * sum(times) / max(len(times), 1)))


def profile_first():
    profile(5)
    print_hash(multiply(10))


def profile_later():
    multiply(2)
    profile(5)
    multiply(2)
    profile(6)
    print_hash(multiply(20))


def work(killed):
    print_hash(multiply())
    if killed:
        time.sleep(2)
        os.kill(os.getpid(), signal.SIGKILL)


def launcher():
    """Uses no CUDA itself."""
    ways = ("fork", False), ("spawn", False), ("spawn", True)
    workers = [multiprocessing.get_context(way).Process(target=work, args=(k,)) for way, k in ways]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        print("printed launcher", worker.exitcode)
    print("measured launcher 0", *(worker.pid for worker in workers))


def rank():
    product = multiply().float()
    if "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
        torch.distributed.all_reduce(product)
        torch.distributed.destroy_process_group()
    print_hash(product)


if __name__ == "__main__":
    torch.set_num_threads(1)
    if sys.argv[1] != "launcher":
        torch.manual_seed(0)
    globals()[sys.argv[1]]()
