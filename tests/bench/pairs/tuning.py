"""The half whose results are in view while the diagnosis is changed."""

from terms import ATTENTION, MULTICAST, POINTERS, TMA, TOO_FEW_STAGES, VARIANTS, kernel, tile


# Shapes, in tiles of 128x256 on 132 SMs.
def waves(count: int, k: int) -> dict[str, int]:
    m, n = {1: (1536, 2816), 2: (3072, 2816), 4: (3072, 5632)}[count]
    return {"m": m, "n": n, "k": k}


RAGGED = {"m": 2304, "n": 2304, "k": 4096}  # 162 tiles
FEW_TILES = {"m": 1024, "n": 2048, "k": 8192}  # 64
UNALIGNED = waves(1, 4104)  # rows do not start on L2's lines
DECODE = {"m": 16, "n": 8448, "k": 8192}  # 138 MB of weights

LARGE, SQUARE, SMALL = tile(128, 256, 64, 8), tile(128, 128, 64, 4), tile(64, 64, 64, 4)
HEADS = {"heads": 33, "length": 1024}

LADDER = [
    kernel("ladder_no_overlap", "no_overlap", "ladder no_overlap", waves(1, 4096))
    .change("ring", "no_overlap", "ring")
    .change("specialized", "no_overlap", "specialized"),
    kernel("ladder_one_stage", "no_overlap", "ladder specialized", waves(1, 4096), stages=1)
    .stages(2, 4),
    kernel("ladder_two_stages", "shallow_ring", "ladder async_epilogue", waves(1, 4096), stages=2)
    .stages(1, 3, 4),
    kernel("ladder_ring", "issue_gap", "ladder ring", waves(1, 12288), stages=4)
    .change("specialized", "issue_gap", "specialized")
    .stages(2),
    kernel("ladder_direct_store", "exposed_epilogue", "ladder multicast", waves(4, 512))
    .change("tma_store", "exposed_epilogue", "async_epilogue"),
    kernel("ladder_persistent", "exposed_epilogue", "ladder persistent", waves(4, 1024))
    .change("multicast", MULTICAST, "multicast")
    .change("tma_store", "exposed_epilogue", "async_epilogue"),
    kernel("ladder_unaligned", "memory_bound", "ladder persistent", UNALIGNED)
    .change("multicast", MULTICAST, "multicast")
    .change("aligned", "memory_bound", k=4096),
    kernel("ladder_ragged", "idle_sms", "ladder async_epilogue", RAGGED)
    .change("stream_k", "idle_sms", "stream_k"),
    kernel("ladder_few_tiles", "idle_sms", "ladder async_epilogue", FEW_TILES)
    .change("stream_k", "idle_sms", "stream_k"),
    kernel("ladder_short_k", "exposed_epilogue", "ladder async_epilogue", m=3072, n=8448, k=512)
    .change("ping_pong", "exposed_epilogue", "ping_pong")
    .change("deferred_store", "exposed_epilogue", "deferred_store"),
    kernel("ladder_long_k", "tensor_bound", "ladder async_epilogue", waves(1, 8192), stages=4)
    .change("stream_k", "tail", "stream_k")
    .change("ping_pong", "exposed_epilogue", "ping_pong")
    .stages(3),
]  # fmt: skip

CUTLASS = [
    kernel("cutlass_two_stages", "shallow_ring", f"{VARIANTS} two_stages", waves(1, 4096))
    .deeper(1, "three_stages")
    .deeper(2, "cooperative", "cutlass"),
    kernel("cutlass_long_k", "tensor_bound", "cutlass cooperative", waves(1, 8192))
    .deeper(-1, "three_stages", VARIANTS)
    .deeper(-2, "two_stages", VARIANTS)
    .change("ping_pong", "exposed_epilogue", "pingpong")
    .change("stream_k", "tail", "stream_k", VARIANTS),
    kernel("cutlass_unaligned", "memory_bound", f"{VARIANTS} no_cluster", UNALIGNED)
    .change("cluster", MULTICAST, "cooperative", "cutlass")
    .change("aligned", "memory_bound", k=4096),
    kernel("cutlass_direct_store", "exposed_epilogue", f"{VARIANTS} direct_store", waves(4, 512))
    .change("tma_store", "exposed_epilogue", "cooperative", "cutlass"),
    kernel("cutlass_short_k", "exposed_epilogue", "cutlass cooperative", waves(4, 512))
    .change("ping_pong", "exposed_epilogue", "pingpong"),
    kernel("cutlass_ragged", "tail", "cutlass cooperative", RAGGED)
    .change("stream_k", "tail", "stream_k", VARIANTS)
    .change("half_tile", "tail", "half_tile", VARIANTS),
    kernel("cutlass_few_tiles", "idle_sms", "cutlass cooperative", FEW_TILES)
    .change("stream_k", "idle_sms", "stream_k", VARIANTS)
    .change("half_tile", "idle_sms", "half_tile", VARIANTS),
    kernel("cutlass_asserting", "serialized_wgmma", "cutlass-asserting pingpong", waves(1, 4096))
    .change("ndebug", "serialized_wgmma", "pingpong", "cutlass"),
    kernel("cutlass_spills", "register_spills", f"{VARIANTS} pingpong_large_tile", waves(2, 1024))
    .change("cooperative", "register_spills", "cooperative", "cutlass"),
    kernel("cutlass_small_tile", "memory_bound", f"{VARIANTS} pingpong_no_cluster", waves(2, 2048))
    .change("cluster", MULTICAST, "pingpong", "cutlass")
    .change("large_tile", "memory_bound", "cooperative", "cutlass"),
    kernel("cutlass_decode", "bandwidth_bound", f"{VARIANTS} pingpong_no_cluster",
           m=16, n=33792, k=2048)
    .change("large_tile", "memory_bound", "no_cluster"),
]  # fmt: skip

TRITON = [
    kernel("tma_one_stage", "no_overlap", TMA, waves(1, 4096), LARGE, stages=1).stages(2, 3, 4),
    kernel("tma_two_stages", TOO_FEW_STAGES, TMA, waves(1, 4096), LARGE, stages=2).stages(1, 3, 4),
    kernel("tma_four_stages", "", TMA, waves(1, 4096), LARGE, stages=4)
    .stages(2, 3)
    .change("persistent", "prologue", "triton_persistent", stages=3),
    kernel("tma_serialized", "serialized_wgmma", "torch triton_matmul", waves(1, 4096), LARGE,
           stages=4)
    .change("constant_k", "serialized_wgmma", "triton_constant")
    .stages(3),
    kernel("tma_four_warps", "register_spills", TMA, waves(1, 1024), LARGE, warps=4, stages=3)
    .change("eight_warps", "register_spills", warps=8)
    .stages(4),
    kernel("tma_small_tile", "memory_bound", TMA, waves(1, 2048), SMALL, stages=4)
    .change("large_tile", "memory_bound", **LARGE),
    kernel("tma_two_ctas", "", TMA, waves(2, 2048), SQUARE, stages=3).stages(4, 5),
    kernel("tma_thin_steps", "shallow_ring", TMA, waves(1, 2048), LARGE, bk=32, stages=3)
    .stages(5),
    kernel("tma_short_k", "prologue exposed_epilogue", TMA, waves(4, 256), LARGE, stages=3)
    .change("persistent", "prologue", "triton_persistent"),
    kernel("tma_ragged", "tail", TMA, RAGGED, LARGE, stages=4)
    .change("half_tile", "tail", **SQUARE),
    kernel("tma_decode", "bandwidth_bound", TMA, DECODE, SMALL, bk=128, stages=5)
    .stages(6)
    .change("large_tile", "memory_bound", bn=128, stages=4),
    kernel("tma_decode_shallow", TOO_FEW_STAGES, TMA, DECODE, SMALL, bk=128, stages=2).stages(3, 5),
    kernel("tma_decode_wide", "idle_sms", TMA, DECODE, SMALL, bn=256, stages=5)
    .change("narrow_tile", "idle_sms", bn=64, bk=128),
    kernel("tma_batch_128", "bandwidth_bound", TMA, SQUARE, m=128, n=16896, k=4096, stages=5)
    .stages(6),
    kernel("persistent_two_stages", TOO_FEW_STAGES, "torch triton_persistent", waves(4, 1024),
           LARGE, stages=2)
    .stages(3),
    kernel("pointers_one_stage", "no_overlap", POINTERS, waves(1, 4096), LARGE, stages=1).stages(3),
    kernel("pointers_two_stages", TOO_FEW_STAGES, POINTERS, waves(1, 4096), LARGE, stages=2)
    .stages(3, 4),
    kernel("pointers_four_stages", "", POINTERS, waves(1, 4096), LARGE, stages=4).stages(2, 3),
    kernel("pointers_two_ctas", "", POINTERS, waves(2, 2048), SQUARE, stages=3).stages(4),
    kernel("pointers_huge_tile", "register_spills", POINTERS, waves(2, 1024), LARGE, bm=256,
           stages=3)
    .change("half_tile", "register_spills", bm=128),
    kernel("attention_one_stage", "", ATTENTION, HEADS, bm=128, bn=64, warps=8, stages=1)
    .stages(2, 3),
    kernel("attention_two_stages", "exposed_compute", ATTENTION, HEADS, bm=128, bn=64, warps=8,
           stages=2)
    .stages(1, 3),
    kernel("attention_wide", "exposed_compute", ATTENTION, HEADS, bm=128, bn=128, warps=8, stages=3)
    .stages(2)
    .change("two_ctas", "exposed_compute", bm=64, bn=64, warps=4),
    kernel("attention_four_warps", "register_spills", ATTENTION, HEADS, bm=128, bn=128, warps=4,
           stages=3)
    .change("eight_warps", "register_spills", warps=8),
]  # fmt: skip

PATTERNS = [
    kernel("cramped", "register_spills", "patterns cramped", m=3072, n=2112, k=2048)
    .change("more_registers", "register_spills", "roomy"),
    kernel("asserting", "serialized_wgmma", "patterns asserting", waves(1, 4096))
    .change("no_assert", "serialized_wgmma", "solo"),
    kernel("boxes_8", "slow_producer", "patterns boxes_8", waves(1, 2048))
    .change("two_boxes", "slow_producer", "sound"),
    kernel("boxes_16", "slow_producer", "patterns boxes_16", waves(1, 2048))
    .change("two_boxes", "slow_producer", "sound"),
    kernel("width_16", "operand_bound", "patterns width_16", waves(1, 4096))
    .change("width_256", "operand_bound", "sound"),
    kernel("width_32", "operand_bound", "patterns width_32", waves(1, 4096))
    .change("width_256", "operand_bound", "sound"),
    kernel("padded", "bandwidth_bound", "patterns padded", DECODE, stages=8)
    .change("swapped", "memory_bound", "swapped", m=DECODE["n"], n=DECODE["m"])
    .stages(6),
    kernel("padded_shallow", "shallow_ring", "patterns padded", DECODE, stages=3).stages(4, 6),
    kernel("unrolled", "bandwidth_bound", "patterns unrolled", m=64, n=16896, k=4096, stages=8)
    .stages(6),
]  # fmt: skip

KERNELS = [*LADDER, *CUTLASS, *TRITON, *PATTERNS]
