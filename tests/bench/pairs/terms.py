"""The terms in which a half states its kernels and their changes."""

from dataclasses import dataclass, replace

MULTICAST = "multicast"  # has a prediction of its own


@dataclass(frozen=True)
class Side:
    """One case of a GPU test program, with its options."""

    program: str
    case: str
    options: tuple[tuple[str, int], ...] = ()

    def but(self, case: str = "", program: str = "", /, **options: int) -> "Side":
        merged = tuple(sorted((dict(self.options) | options).items()))
        return Side(program or self.program, case or self.case, merged)

    @property
    def words(self) -> list[str]:
        return [self.case, *(f"{name}={value}" for name, value in self.options)]

    def __str__(self) -> str:
        return " ".join([self.program, *self.words])


@dataclass(frozen=True)
class Change:
    name: str
    after: Side
    aims_at: str = ""  # the cause whose predicted speed-up is judged, or MULTICAST
    added_stages: int = 0  # or else the prediction for a ring this much deeper


@dataclass(frozen=True)
class Kernel:
    """A "before". Any of its verdicts is right; with none, its construction does not tell."""

    name: str
    before: Side
    verdicts: tuple[str, ...]
    changes: tuple[Change, ...] = ()

    def plus(self, change: Change) -> "Kernel":
        return replace(self, changes=(*self.changes, change))

    def change(
        self, name: str, aims_at: str, case: str = "", program: str = "", /, **options: int
    ) -> "Kernel":
        return self.plus(Change(name, self.before.but(case, program, **options), aims_at))

    def stages(self, *depths: int) -> "Kernel":
        """For a ring whose depth is an option."""
        kernel, now = self, dict(self.before.options)["stages"]
        for depth in depths:
            after = self.before.but(stages=depth)
            kernel = kernel.plus(Change(f"stages_{depth}", after, added_stages=depth - now))
        return kernel

    def deeper(self, added: int, case: str, program: str = "", /, **options: int) -> "Kernel":
        """For a ring whose depth is compiled in."""
        after = self.before.but(case, program, **options)
        return self.plus(Change(f"stages_{added:+}", after, added_stages=added))


def kernel(name: str, verdicts: str, side: str, *settings: dict[str, int], **more: int) -> Kernel:
    options = {key: value for setting in (*settings, more) for key, value in setting.items()}
    program, case = side.split()
    return Kernel(name, Side(program, case).but(**options), tuple(verdicts.split()))


def tile(bm: int, bn: int, bk: int, warps: int) -> dict[str, int]:
    return {"bm": bm, "bn": bn, "bk": bk, "warps": warps}


VARIANTS = "cutlass-variants"
TMA, POINTERS = "torch triton_constant", "torch triton_pointers"
ATTENTION = "torch triton_attention"
# Triton refills one of two buffers only once the math on it has ended, so both names fit.
TOO_FEW_STAGES = "shallow_ring no_overlap"
