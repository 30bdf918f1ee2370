"""JAX's own Hopper matmul and attention, written in Pallas."""

import hashlib
import os
import sys
from functools import partial

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Other tests share the GPU.

import jax  # noqa: E402
import numpy as np  # noqa: E402
from jax.experimental.mosaic.gpu import profiler  # noqa: E402
from jax.experimental.pallas.ops.gpu import attention_mgpu, hopper_matmul_mgpu  # noqa: E402

generator = np.random.default_rng(0)


def run(function, *shapes):
    operands = [jax.device_put(generator.standard_normal(s).astype(np.float16)) for s in shapes]
    compiled = jax.jit(function)
    for turn in range(4):
        if turn == 1 and "profiled" in sys.argv:
            _, milliseconds = profiler.measure(function)(*operands)
            print("printed pallas", milliseconds > 0)
        print("hash pallas", hashlib.sha256(np.asarray(compiled(*operands))).hexdigest()[:16])


tiles = hopper_matmul_mgpu.TuningConfig(tile_m=128, tile_n=128, tile_k=64, max_concurrent_steps=4)
run(lambda a, b: hopper_matmul_mgpu.matmul(a, b, None, tiles), (2048, 2048), (2048, 2048))
blocks = attention_mgpu.TuningConfig(block_q=64, block_kv=64, max_concurrent_steps=2)
run(partial(attention_mgpu.attention, config=blocks), *[(1, 2048, 8, 128)] * 3)
