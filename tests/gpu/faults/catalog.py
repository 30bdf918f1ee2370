"""The planted barrier mistakes, and what must be said about each. The GPU tests make one recording
of each; the tests in tests/faults check the recordings in tests/recordings/faults the same way."""

from dataclasses import dataclass

FULL_WAIT, EMPTY_WAIT = "ring.full[at.stage]", "ring.empty[at.stage]"
RERUN = "--detail full"


@dataclass(frozen=True)
class Planted:
    command: str  # for gpu-faults
    kind: str | None  # None for a kernel with no mistake
    line: str = ""  # in the text of the line that is blamed
    words: tuple[str, ...] = ()  # in the explanation or the advice
    hangs: bool | None = True  # None where that is a matter of timing
    ctas: tuple[int, ...] = (2,)  # one of these is named
    options: str = "--detail full"


def healthy(command):
    return Planted(command, None, hangs=False)


def at_default_detail(command, kind, line, *words, ctas=(2,)):
    return Planted(command, kind, line, words, ctas=ctas, options="")


LONG = "steps=700 bad_step=1234"
SMALL_BUFFER = "--detail full --buffer 200K"
CATALOG = {
    "gemm_healthy": healthy("gemm_healthy"),
    "gemm_primed": healthy("gemm_primed bad_cta=-1"),
    "gemm_six_steps": healthy("gemm_reset_parity steps=6"),
    "pair_healthy": healthy("pair_healthy"),
    "relay_healthy": healthy("relay_healthy"),
    "relay_slow": healthy("relay_healthy step_us=80000 give_up_ms=4000"),
    "solo_healthy": healthy("solo_healthy"),
    "gemm_expect_more": Planted(
        "gemm_expect_more", "missing_bytes", FULL_WAIT, ("49,152 of 49,280 bytes", "128 bytes more")
    ),
    "gemm_expect_less": Planted(
        "gemm_expect_less", "excess_bytes", "barrier_arrive_expect", ("32,768", "49,152"), None
    ),
    "gemm_skip_load": Planted(
        "gemm_skip_load", "missing_bytes", FULL_WAIT, ("32,768 of 49,152 bytes",)
    ),
    "gemm_skip_release": Planted(
        "gemm_skip_release", "missing_arrival", EMPTY_WAIT, ("4 of 8 arrivals", "consumer 1")
    ),
    "gemm_count_high": Planted(
        "gemm_count_high", "missing_arrival", EMPTY_WAIT, ("8 of 12 arrivals",)
    ),
    "gemm_count_low": Planted(
        "gemm_count_low", "excess_arrival", "release<Pair>", ("counts 4",), None
    ),
    "gemm_reset_parity": Planted(
        "gemm_reset_parity", "wrong_parity", "at.stage", ("8th wait",), None
    ),
    "gemm_producer_parity": Planted("gemm_producer_parity", "wrong_parity", EMPTY_WAIT),
    "gemm_consumer_parity": Planted("gemm_consumer_parity", "wrong_parity", FULL_WAIT, (), None),
    "gemm_fewer_steps": Planted("gemm_fewer_steps", "partner_exited", FULL_WAIT, ("12", "13")),
    "gemm_early_release": Planted(
        "gemm_early_release", "early_refill", "release<Pair>", ("WGMMA",), False
    ),
    "gemm_named_count": Planted(
        "gemm_named_count", "named_barrier", "EPILOGUE_BARRIER", ("256 of 384 threads",)
    ),
    "gemm_registers": Planted(
        "gemm_registers", "register_budget", "grow_registers", ("40 + 240 + 240",), ctas=(0,)
    ),
    "gemm_replay": Planted(
        "gemm_expect_more graph=1 launches=200 bad_launch=136 steps=3",
        "missing_bytes",
        FULL_WAIT,
        ("137th replay", "full[1]"),
    ),
    "gemm_wrapped": Planted(
        f"gemm_expect_more {LONG}",
        "missing_bytes",
        FULL_WAIT,
        ("49,152 of 49,280 bytes", "1 of 1 arrivals"),
        options=SMALL_BUFFER,
    ),
    "gemm_wrapped_release": Planted(
        f"gemm_skip_release {LONG}",
        "missing_arrival",
        EMPTY_WAIT,
        ("4 of 8 arrivals",),
        options=SMALL_BUFFER,
    ),
    "pair_local_release": Planted(
        "pair_local_release bad_cta=-1",
        "missing_arrival",
        EMPTY_WAIT,
        ("8 of 16 arrivals, none from the peer",),
        ctas=(0, 1),
    ),
    "pair_fewer_steps": Planted(
        "pair_fewer_steps", "partner_exited", FULL_WAIT, ("CTA 2", "12", "14"), ctas=(3,)
    ),
    "pair_expect_more": Planted(
        "pair_expect_more", "missing_bytes", FULL_WAIT, ("49,152 of 49,280 bytes",)
    ),
    "relay_expect_more": Planted(
        "relay_expect_more ctas=132 bad_cta=77",
        "missing_bytes",
        FULL_WAIT,
        ("4,096 of 4,112 bytes",),
        ctas=(77,),
    ),
    "relay_expect_less": Planted("relay_expect_less", "excess_bytes", "", ("4,048", "4,096"), None),
    "relay_no_arrival": Planted(
        "relay_no_arrival", "missing_arrival", FULL_WAIT, ("bytes match, 0 of 1 arrivals",)
    ),
    "relay_skip_release": Planted(
        "relay_skip_release", "missing_arrival", EMPTY_WAIT, ("127 of 128 arrivals",)
    ),
    "relay_count_high": Planted(
        "relay_count_high", "missing_arrival", EMPTY_WAIT, ("128 of 160 arrivals",)
    ),
    "relay_count_low": Planted("relay_count_low", "excess_arrival", "", ("counts 64",), None),
    "relay_reset_parity": Planted(
        "relay_reset_parity", "wrong_parity", "at.stage", ("8th wait",), None
    ),
    "relay_fewer_steps": Planted("relay_fewer_steps", "partner_exited", FULL_WAIT, ("13", "14")),
    "relay_no_free_wait": Planted("relay_no_free_wait", "early_refill", hangs=None),
    "relay_sync_in_branch": Planted("relay_sync_in_branch", "named_barrier", ""),
    "relay_spin": Planted("relay_spin", "unknown", "", ("global memory",)),
    "solo_expect_more": Planted(
        "solo_expect_more bad_step=11", "missing_bytes", FULL_WAIT, ("4,096 of 4,112 bytes",)
    ),
    "solo_fixed_parity": Planted("solo_fixed_parity", "wrong_parity", FULL_WAIT, (), None),
    "default_bytes": at_default_detail("gemm_expect_more", "unknown", FULL_WAIT, RERUN),
    "default_release": at_default_detail("gemm_skip_release", "unknown", EMPTY_WAIT, RERUN),
    "default_registers": at_default_detail(
        "gemm_registers", "register_budget", "grow_registers", "40 + 240 + 240", ctas=(0,)
    ),
    "default_fewer_steps": at_default_detail("relay_fewer_steps", "partner_exited", FULL_WAIT),
    "default_named": at_default_detail("gemm_named_count", "unknown", "", "barrier follows", RERUN),
    "default_pair": at_default_detail(
        "pair_local_release bad_cta=-1", "unknown", EMPTY_WAIT, RERUN, ctas=(0, 1)
    ),
}
RACES = {
    "store_healthy": healthy("store_healthy"),
    "store_no_fence": Planted(
        "store_no_fence", "missing_fence", "bulk_store", hangs=False, ctas=(0,), options=""
    ),
    "store_no_wait": Planted("store_no_wait", "store_reuse", "bulk_store", ("not waited",), False),
    "store_lax_wait": Planted("store_lax_wait", "store_reuse", "bulk_store", ("2 groups",), False),
    "go_ahead_healthy": healthy("go_ahead_healthy"),
    "go_ahead_missing": Planted(
        "go_ahead_missing", "partner_exited", "wait_until(go", ("warp 0, which has exited",)
    ),
    "peer_stays": healthy("peer_stays"),
    "meet_resident": healthy("meet"),
    "meet_too_many": Planted(
        "meet ctas=140", "not_resident", "load_acquire", ("140 CTAs",), ctas=(0,), options=""
    ),
}
TRAPPED = Planted("trap_skip_load", "missing_bytes", "wait_until(full", ("without the load",))
PEER_LEAVES = Planted("peer_leaves", "peer_exited", words=("races.cu:",), hangs=False, ctas=(0,))
GAVE_UP = Planted("", "missing_bytes", FULL_WAIT, ("4,096 of 4,112 bytes",))


def problems_with(planted, faults):
    """What is wrong with the `faults` of a JSON report."""
    if planted.kind is None or len(faults) != 1:
        wanted = [planted.kind] if planted.kind else []
        found = [f"{fault['kind']}: {fault['explanation']}" for fault in faults]
        return [] if found == wanted else [f"faults {found}, not {wanted}"]
    fault = faults[0]
    said = " ".join(fault[field] for field in ("occasion", "explanation", "advice"))
    checks = [
        (fault["kind"] == planted.kind, f"{fault['kind']}, not {planted.kind}: {said}"),
        (fault["cta"][0] in planted.ctas, f"CTA {fault['cta']}, not one of {planted.ctas}"),
        (planted.line in (fault["source_text"] or ""), f"blames {fault['source_text']}"),
        (planted.hangs in (None, fault["hung"]), f"hung is {fault['hung']}"),
        *((words in said, f"no '{words}' in: {said}") for words in planted.words),
    ]
    return [problem for holds, problem in checks if not holds]
