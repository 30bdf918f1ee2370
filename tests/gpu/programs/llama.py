"""Four layers of Llama-3-8B's sizes, with random weights: `llama.py PHASE [compile] [profile]`.

PHASE is prefill, train, decode-BATCH, or graph-BATCH for decode under a CUDA graph. It prints JSON:
each step's time, and with `profile`, each kernel's time in a few more, from torch.profiler.
"""

import json
import sys
import time
from collections import Counter

import torch
from transformers import AutoModelForCausalLM, DynamicCache, LlamaConfig

STEPS, PROFILED_STEPS, LENGTH, LAYERS, WORDS = 30, 4, 2048, 4, 32000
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


def main():
    phase, *batch = sys.argv[1].split("-")
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(
            CONFIG, dtype=torch.bfloat16, attn_implementation="sdpa"
        )
        tokens = torch.randint(3, WORDS, (32, LENGTH))
    model = torch.compile(model) if "compile" in sys.argv else model
    phases = {"prefill": prefill, "train": train, "decode": decode, "graph": graph}
    step = phases[phase](model, tokens, *map(int, batch))
    steps = [time_step(step, number) for number in range(STEPS)]
    print(json.dumps({"step_ns": steps, "kernels": "profile" in sys.argv and profile(step)}))


if __name__ == "__main__":
    main()
