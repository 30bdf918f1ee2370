"""The half that is scored once, after the diagnosis is frozen, and published."""

from terms import ATTENTION, MULTICAST, POINTERS, TMA, TOO_FEW_STAGES, VARIANTS, kernel, tile


def shape(m: int, n: int, k: int) -> dict[str, int]:
    return {"m": m, "n": n, "k": k}


LADDER = [
    kernel("ladder_no_overlap_waves", "no_overlap", "ladder no_overlap", shape(2816, 3072, 3072))
    .change("specialized", "no_overlap", "specialized"),
    kernel("ladder_persistent_one_stage", "no_overlap", "ladder persistent",
           shape(2048, 2048, 3072), stages=1)
    .stages(3),
    kernel("ladder_fp8_two_stages", "shallow_ring", "ladder fp8", shape(2048, 2048, 8192), stages=2)
    .stages(4),
    kernel("ladder_ring_square", "issue_gap", "ladder ring", shape(2048, 2048, 14336), stages=4)
    .change("specialized", "issue_gap", "specialized"),
    kernel("ladder_direct_store_wide", "exposed_epilogue", "ladder multicast",
           shape(2048, 6144, 768))
    .change("tma_store", "exposed_epilogue", "async_epilogue"),
    kernel("ladder_unaligned_waves", "memory_bound", "ladder persistent", shape(2816, 3072, 3080))
    .change("multicast", MULTICAST, "multicast")
    .change("aligned", "memory_bound", k=3072),
    kernel("ladder_90_tiles", "idle_sms", "ladder async_epilogue", shape(1280, 2304, 6144))
    .change("stream_k", "idle_sms", "stream_k"),
    kernel("ladder_six_steps", "exposed_epilogue", "ladder async_epilogue", shape(6144, 5632, 384))
    .change("ping_pong", "exposed_epilogue", "ping_pong")
    .change("deferred_store", "exposed_epilogue", "deferred_store"),
    kernel("ladder_square", "tensor_bound", "ladder async_epilogue", shape(2048, 2048, 10240),
           stages=4)
    .change("ping_pong", "exposed_epilogue", "ping_pong")
    .stages(2),
]  # fmt: skip

CUTLASS = [
    kernel("cutlass_two_stages_waves", "shallow_ring", f"{VARIANTS} two_stages",
           shape(4096, 3072, 2048))
    .deeper(1, "three_stages"),
    kernel("cutlass_two_waves", "tensor_bound", "cutlass cooperative", shape(2816, 3072, 6144))
    .deeper(-2, "two_stages", VARIANTS)
    .change("stream_k", "tail", "stream_k", VARIANTS),
    kernel("cutlass_unaligned_square", "memory_bound", f"{VARIANTS} no_cluster",
           shape(2048, 2048, 3080))
    .change("cluster", MULTICAST, "cooperative", "cutlass"),
    kernel("cutlass_small_tile_wide", "memory_bound", f"{VARIANTS} pingpong_no_cluster",
           shape(2048, 4096, 3072))
    .change("cluster", MULTICAST, "pingpong", "cutlass")
    .change("large_tile", "memory_bound", "cooperative", "cutlass"),
    kernel("cutlass_direct_store_square", "exposed_epilogue", f"{VARIANTS} direct_store",
           shape(4096, 4096, 1024))
    .change("tma_store", "exposed_epilogue", "cooperative", "cutlass"),
    kernel("cutlass_third_wave", "tail", "cutlass cooperative", shape(3072, 3072, 3072))
    .change("stream_k", "tail", "stream_k", VARIANTS),
    kernel("cutlass_60_tiles", "idle_sms", "cutlass cooperative", shape(768, 2560, 6144))
    .change("half_tile", "idle_sms", "half_tile", VARIANTS),
    kernel("cutlass_asserting_square", "serialized_wgmma", "cutlass-asserting pingpong",
           shape(2048, 2048, 3072))
    .change("ndebug", "serialized_wgmma", "pingpong", "cutlass"),
    kernel("cutlass_spills_short", "register_spills", f"{VARIANTS} pingpong_large_tile",
           shape(4096, 2048, 768))
    .change("cooperative", "register_spills", "cooperative", "cutlass"),
]  # fmt: skip

TALL = tile(256, 128, 64, 8)
WEIGHTS = shape(32, 14336, 4096)  # 117 MB
HEADS = {"heads": 16, "length": 2048}
TRITON = [
    kernel("tma_tall_one_stage", "no_overlap", TMA, shape(2048, 2048, 3072), TALL, stages=1)
    .stages(3),
    kernel("tma_thick_steps", TOO_FEW_STAGES, TMA, shape(4096, 2048, 2048), tile(128, 128, 128, 8),
           stages=2)
    .stages(1, 3),
    kernel("tma_tall_serialized", "serialized_wgmma", "torch triton_matmul",
           shape(2048, 2048, 6144), TALL, stages=4)
    .change("constant_k", "serialized_wgmma", "triton_constant"),
    kernel("tma_flat_tile", "memory_bound", TMA, shape(2048, 2048, 3072), tile(64, 128, 64, 4),
           stages=4)
    .change("large_tile", "memory_bound", **TALL),
    kernel("tma_thin_ctas", "", TMA, shape(3072, 4096, 1024), tile(128, 128, 32, 4), stages=4)
    .stages(8),
    kernel("tma_tall_ragged", "tail", TMA, shape(2560, 2048, 3072), TALL, stages=4)
    .change("half_tile", "tail", bm=128, warps=4),
    kernel("tma_weights", "bandwidth_bound", TMA, WEIGHTS, tile(64, 128, 64, 4), stages=7)
    .stages(5, 9),
    kernel("tma_weights_shallow", TOO_FEW_STAGES, TMA, WEIGHTS, tile(64, 128, 64, 4), stages=2)
    .stages(4),
    kernel("persistent_tall_two_stages", TOO_FEW_STAGES, "torch triton_persistent",
           shape(4096, 4096, 1536), TALL, stages=2)
    .stages(3),
    kernel("pointers_tall_one_stage", "no_overlap", POINTERS, shape(2048, 2048, 2048), TALL,
           stages=1)
    .stages(4),
    kernel("pointers_thin_steps", TOO_FEW_STAGES, POINTERS, shape(2048, 2048, 2048),
           tile(128, 256, 32, 8), stages=2)
    .stages(3, 5),
    kernel("pointers_eight_warps", "", POINTERS, shape(4096, 3072, 1024), tile(128, 128, 64, 8),
           stages=3)
    .stages(5),
    kernel("pointers_four_warps", "register_spills", POINTERS, shape(2048, 2048, 1024), TALL,
           warps=4, stages=3)
    .change("eight_warps", "register_spills", warps=8),
    kernel("attention_narrow", "exposed_compute", ATTENTION, HEADS, bm=128, bn=32, warps=8,
           stages=4)
    .stages(2),
    kernel("attention_one_group", "exposed_compute", ATTENTION, HEADS, bm=64, bn=128, warps=4,
           stages=3)
    .stages(2)
    .change("two_ctas", "exposed_compute", bn=64),
]  # fmt: skip

TRIANGLE = shape(3072, 2816, 4096) | {"triangular": 1}
PATTERNS = [
    kernel("boxes_8_waves", "slow_producer", "patterns boxes_8", shape(4096, 2048, 1024))
    .change("two_boxes", "slow_producer", "sound"),
    kernel("width_32_waves", "operand_bound", "patterns width_32", shape(4096, 2048, 1536))
    .change("width_256", "operand_bound", "sound"),
    kernel("sliced", "bandwidth_bound", "patterns sliced", shape(16, 8448, 8192), stages=3)
    .stages(2),
    kernel("one_barrier", "shallow_ring", "patterns one_barrier", shape(1536, 2816, 4096))
    .change("own_barriers", "shallow_ring", "own_barriers"),
    kernel("copies_2", "shallow_ring", "patterns copies_2", shape(1536, 2816, 4096))
    .deeper(2, "copies_4"),
    kernel("lockstep", "exposed_compute", "patterns lockstep", shape(1536, 2816, 2048))
    .change("turns", "exposed_compute", "turns"),
    kernel("triangle", "tail", "patterns sound", TRIANGLE)
    .change("balanced", "tail", balanced=1),
    kernel("triangle_turns", "tail", "patterns turns", TRIANGLE, n=1408)
    .change("balanced", "tail", balanced=1),
]  # fmt: skip

KERNELS = [*LADDER, *CUTLASS, *TRITON, *PATTERNS]
