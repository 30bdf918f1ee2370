"""The WGMMAs of a generated kernel."""

from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Types:
    names: str  # as PTX spells them: the sum's, A's and B's
    k: int
    can_scale: bool = True
    can_transpose: bool = False
    can_be_sparse: bool = True


TYPES = [
    Types("f32.bf16.bf16", 16, can_transpose=True),
    Types("f32.f16.f16", 16, can_transpose=True),
    Types("f16.f16.f16", 16, can_transpose=True),
    Types("f32.tf32.tf32", 8),
    Types("f32.e4m3.e5m2", 32),
    Types("f16.e4m3.e4m3", 32),
    Types("s32.s8.s8", 32, can_scale=False),
    Types("s32.u8.s8.satfinite", 32, can_scale=False),
    Types("s32.b1.b1.and.popc", 256, can_scale=False, can_be_sparse=False),
]
WIDTHS = [8, 16, 24, 32, 48, 64, 64, 96, 128, 128, 192, 256]
WIDEST_SPARSE = 128


@dataclass(frozen=True)
class Product:
    types: Types
    n: int
    is_sparse: bool
    a_in_registers: bool

    @staticmethod
    def choose(dice: Random, widest: int) -> "Product":
        types = dice.choice(TYPES)
        is_sparse = types.can_be_sparse and dice.random() < 0.15
        widest = min(widest, WIDEST_SPARSE) if is_sparse else widest
        n = dice.choice([width for width in WIDTHS if width <= widest])
        return Product(types, n, is_sparse, a_in_registers=dice.random() < 0.4)

    @property
    def has_floats(self) -> bool:
        return self.types.names.startswith("f32")

    @property
    def registers(self) -> int:
        return self.n // (4 if self.types.names.startswith("f16") else 2)

    def statement(self, part: int) -> str:
        """Adds to `sums`. A is `a`, or that part of the stage's first half."""
        sums = [f'"+{"f" if self.has_floats else "r"}"(sums[{i}])' for i in range(self.registers)]
        inputs = []

        def operand(constraint: str, value: str) -> str:
            inputs.append(f'"{constraint}"({value})')
            return f"%{len(sums) + len(inputs) - 1}"

        operands = ["{" + ", ".join(f"%{i}" for i in range(len(sums))) + "}"]
        if self.a_in_registers:
            operands.append("{" + ", ".join(operand("r", f"a[{i}]") for i in range(4)) + "}")
        else:
            operands.append(operand("l", f"operand_at(stage + {part % 4 * 512}, 256)"))
        operands.append(operand("l", f"operand_at(stage + 2048, {256 << self.is_sparse})"))
        if self.is_sparse:
            operands += [operand("r", "0x44444444"), "0"]
        operands += ["1"] * (3 if self.types.can_scale else 1)
        if self.types.can_transpose:
            operands += ["0"] * (1 if self.a_in_registers else 2)
        shape = f"m64n{self.n}k{self.types.k << self.is_sparse}"
        name = f"wgmma.mma_async{'.sp' * self.is_sparse}.sync.aligned.{shape}.{self.types.names}"
        text = f"{name} {', '.join(operands)};"
        return f'asm volatile("{text}" : {", ".join(sums)} : {", ".join(inputs)} : "memory");'
