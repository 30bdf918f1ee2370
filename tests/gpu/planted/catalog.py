"""The planted recordings. Each is a style of the product in plan.cuh, with options.

A planted cause's control is its fix: it does the same tensor work and differs in that one thing, so
the cycles that the cause adds are known without the tracer. Grids are written for 132 SMs.
"""

TWO_CONSUMERS_TILED = "rounds=4 steps=32"
MANY_TILES = "rounds=24 steps=16 epilogue=3000"
FEWER_TILES = "rounds=16 steps=24 epilogue=5000"

# None of these may raise an alarm.
HEALTHY = {
    "pair": "pair",
    "pair_last": "pair_last",
    "solo": "solo",
    "solo_last": "solo_last",
    "unified": "unified",
    "cluster": "cluster",
    "cluster_last": "cluster_last",
    "ping_pong": f"ping_pong {MANY_TILES}",
    "ping_pong_last": f"ping_pong_last {MANY_TILES}",
    "hidden_compute": "pair_last step=150",
    "hidden_late_release": "pair lag=5",
    "hidden_shallow_ring": "pair stages=2",
    "two_ctas_per_sm": "solo_last_drained ctas_per_sm=2 steps=192",
    "four_sms_spare": "pair ctas=128 rounds=4 steps=64",
}

# With SM counters, for the tensor cycles of each type.
COUNTED = {"counted_bf16": "pair", "counted_fp8": "fp8", "counted_sparse": "sparse"}

OTHER_CONTROLS = {
    "pair_tiled": f"pair {TWO_CONSUMERS_TILED}",
    "pair_long": "pair steps=160",
    "unified_long": "unified steps=160",
    "cluster_even": "cluster stages=4 steps=96 passes=2",
    "cluster_last_even": "cluster_last stages=4 steps=96 passes=2",
    "split_even": "solo_split steps=128",
    "split_last_even": "solo_last_split steps=128",
    "gate_open": "gated",
    "solo_gate_open": "solo_gated",
    "solo_last_long": "solo_last steps=320",
    "ping_pong_fewer": f"ping_pong {FEWER_TILES}",
}

# For each cause, the planted kernels and their controls.
PLANTED = {
    "no_overlap": [("unified_drained stages=1", "unified"), ("pair_last stages=1", "pair_last")],
    "shallow_ring": [("solo stages=2", "solo"), ("solo_last stages=2", "solo_last")],
    "memory_bound": [("pair streaming=1", "pair"), ("solo_last streaming=1", "solo_last")],
    "slow_producer": [
        ("pair before_load=1500", "pair"),
        ("solo_last before_free_wait=800", "solo_last"),
    ],
    "late_release": [("solo lag=5", "solo"), ("solo_last lag=5", "solo_last")],
    "issue_gap": [("solo_drained", "solo"), ("solo_last_drained", "solo_last")],
    "serialized_wgmma": [("solo_with_call", "solo"), ("solo_last_serial", "solo_last")],
    "exposed_compute": [
        ("pair_last step=2000", "pair_last"),
        ("unified_drained step=4000", "unified"),
    ],
    "exposed_epilogue": [
        (f"pair {TWO_CONSUMERS_TILED} epilogue=8000", "pair_tiled"),
        (f"solo_last {MANY_TILES}", "ping_pong_last"),
    ],
    "prologue": [("pair entry=30000", "pair"), ("unified waves=4 steps=32 entry=20000", "unified")],
    "handoff": [
        (f"ping_pong {MANY_TILES} late_handoff=1", "ping_pong"),
        (f"ping_pong_last {MANY_TILES} late_handoff=1", "ping_pong_last"),
    ],
    "slow_peer": [
        ("cluster stages=4 steps=96 passes=1 odd_passes=3", "cluster_even"),
        ("cluster_last stages=4 steps=96 passes=3 odd_passes=1", "cluster_last_even"),
    ],
    "fixup_wait": [
        ("solo_split steps=192 odd_steps=64", "split_even"),
        ("solo_last_split steps=192 odd_steps=64", "split_last_even"),
    ],
    "tail": [("pair tiles=165", "pair_long"), ("unified ctas=165", "unified_long")],
    "idle_sms": [("pair ctas=88 steps=192", "pair"), ("solo_last ctas=66 steps=512", "solo_last")],
    "launch_wait": [("pair parked=40000", "pair"), ("solo_last parked=40000", "solo_last")],
    # The consumers wait once for a warp that has no part in the pipeline.
    "unexplained": [("gated gate=110000", "gate_open")],
}

# Other styles and sizes. No threshold of the diagnosis may be tuned on these.
HELD_OUT = {
    "no_overlap": ("cluster_last stages=1", "cluster_last"),
    "memory_bound": ("unified streaming=1", "unified"),
    "slow_producer": ("pair_last before_load=2200", "pair_last"),
    "prologue": ("cluster entry=15000", "cluster"),
    "handoff": (f"ping_pong {FEWER_TILES} late_handoff=1", "ping_pong_fewer"),
    "slow_peer": ("cluster stages=4 steps=96 passes=3 odd_passes=1", "cluster_even"),
    "fixup_wait": ("solo_split steps=160 odd_steps=96", "split_even"),
    "tail": ("solo_last tiles=165", "solo_last_long"),
    "idle_sms": ("unified ctas=66 steps=256", "unified"),
    "launch_wait": ("cluster parked=25000", "cluster"),
    "unexplained": ("solo_gated gate=130000", "solo_gate_open"),
}


def planted_causes():
    """Yields (cause, name, arguments, control's name)."""
    for cause, pairs in PLANTED.items():
        for number, (arguments, control) in enumerate(pairs, 1):
            yield cause, f"{cause}_{number}", arguments, control
    for cause, (arguments, control) in HELD_OUT.items():
        yield cause, f"{cause}_held_out", arguments, control


def recordings():
    planted = {name: arguments for _, name, arguments, _ in planted_causes()}
    return HEALTHY | OTHER_CONTROLS | planted | COUNTED
