"""The WGMMAs of a generated kernel, or its mma.sync."""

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
WARP_FORMS = {
    "m16n8k16.row.col.f32.bf16.bf16.f32": (4, 4, 2),
    "m16n8k16.row.col.f16.f16.f16.f16": (2, 4, 2),
    "m16n8k8.row.col.f32.tf32.tf32.f32": (4, 4, 2),
    "m16n8k32.row.col.f32.e4m3.e4m3.f32": (4, 4, 2),
    "m16n8k32.row.col.s32.s8.s8.s32": (4, 4, 2),
    "m8n8k16.row.col.s32.u8.s8.s32": (2, 1, 1),
    "m16n8k256.row.col.s32.b1.b1.s32.and.popc": (4, 4, 2),
}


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


@dataclass(frozen=True)
class WarpProduct:
    """mma.sync, on as many fragments as fill `registers`."""

    form: str
    sizes: tuple[int, int, int]  # in registers: of a fragment of the sum, of A and of B
    registers: int
    a_in_registers = True

    @staticmethod
    def choose(dice: Random, widest: int) -> "WarpProduct":
        form, sizes = dice.choice(list(WARP_FORMS.items()))
        return WarpProduct(
            form, sizes, dice.choice([w for w in (4, 16, 32, 96) if w <= widest // 2])
        )

    @property
    def has_floats(self) -> bool:
        return ".col.f32" in self.form

    def statement(self, part: int) -> str:
        """Adds to all of `sums`. A and B are `a`, from that part on."""
        width, a, b = self.sizes
        places = iter(range(width + a + b))
        sum_, *factors = (", ".join(f"%{next(places)}" for _ in range(n)) for n in self.sizes)
        operands = ", ".join(f"{{{group}}}" for group in (sum_, *factors, sum_))
        sums = (f'"+{"f" if self.has_floats else "r"}"(sums[i + {i}])' for i in range(width))
        inputs = (f'"r"(a[{(part + i) % 4}])' for i in range(a + b))
        return (
            f'_Pragma("unroll") for (int i = 0; i < sum_count; i += {width}) asm volatile('
            f'"mma.sync.aligned.{self.form} {operands};"'
            f" : {', '.join(sums)} : {', '.join(inputs)});"
        )
