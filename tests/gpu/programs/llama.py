"""Four layers of Llama-3-8B's sizes, with random weights: `llama.py PHASE [compile] [profile]`.

PHASE is prefill, train, decode-BATCH, or graph-BATCH for decode under a CUDA graph. It prints JSON:
each step's time, and with `profile`, each kernel's time in a few more, from torch.profiler.
"""

import fcntl
import json
import os
import sys
import time
from collections import Counter

import torch
from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM

STEPS, COMPILING_STEPS, PROFILED_STEPS = 30, 3, 4
LENGTH, LAYERS, WORDS = 2048, 4, 32000
CONFIG = LlamaConfig(
    hidden_size=4096,
    intermediate_size=14336,
    num_hidden_layers=LAYERS,
    num_attention_heads=32,
    num_key_value_heads=8,
    vocab_size=WORDS,
    max_position_embeddings=8192,
)


def prefill(model, tokens):
    return torch.no_grad()(lambda: model(tokens[:1], use_cache=False, logits_to_keep=1))


def train(model, tokens):
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def step():
        model(tokens[:2], labels=tokens[:2], use_cache=False).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def filled_cache(batch):
    cache = DynamicCache(config=CONFIG)
    for layer in range(LAYERS):
        keys, values = torch.randn(2, batch, 8, LENGTH, 128, device="cuda", dtype=torch.bfloat16)
        cache.update(keys, values, layer)
    return cache


def decode(model, tokens, batch, cache=None):
    cache = filled_cache(batch) if cache is None else cache
    return torch.no_grad()(lambda: model(tokens[:batch, :1], past_key_values=cache, use_cache=True))


def graph(model, tokens, batch):
    """Every replay decodes the same position."""
    cache, stream, captured = filled_cache(batch), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    step = decode(model, tokens, batch, cache)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        step()
    torch.cuda.synchronize()
    inputs = [step, *((layer.keys, layer.values) for layer in cache.layers)]
    with torch.cuda.graph(captured, stream=stream):
        step()
    return lambda kept=inputs: captured.replay()


def time_step(step, number):
    start = time.perf_counter_ns()
    with torch.cuda.nvtx.range(f"step {number}"):
        step()
        torch.cuda.synchronize()
    return time.perf_counter_ns() - start


def profile(step):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as recording:
        for _ in range(PROFILED_STEPS):
            step()
            torch.cuda.synchronize()
    times = Counter()
    for event in recording.events():
        if event.device_type == torch.autograd.DeviceType.CUDA and not event.is_user_annotation:
            times[event.name] += event.device_time
    return times


def wait_for_turn():
    """Several of these programs start side by side, and take turns on the GPU until they exit."""
    if path := os.environ.get("GPU_TEST_LOCK"):
        fcntl.flock(os.open(path, os.O_RDONLY), fcntl.LOCK_EX)


def main():
    phase, *batch = sys.argv[1].split("-")
    is_compiled, is_profiled = "compile" in sys.argv, "profile" in sys.argv
    # The plain run compiles before its turn, and so fills the cache for the traced one.
    warms_up = is_compiled and is_profiled
    if not warms_up:
        wait_for_turn()
    torch.manual_seed(0)
    torch.set_default_dtype(torch.bfloat16)
    with torch.device("cuda"):
        model, tokens = LlamaForCausalLM(CONFIG), torch.randint(3, WORDS, (32, LENGTH))
    torch.set_default_dtype(torch.float32)
    model = torch.compile(model) if is_compiled else model
    phases = {"prefill": prefill, "train": train, "decode": decode, "graph": graph}
    step = phases[phase](model, tokens, *map(int, batch))
    steps = []
    for number in range(STEPS):
        if warms_up and number == COMPILING_STEPS:
            wait_for_turn()
        steps.append(time_step(step, number))
    print(json.dumps({"step_ns": steps, "kernels": is_profiled and profile(step)}))


if __name__ == "__main__":
    main()
