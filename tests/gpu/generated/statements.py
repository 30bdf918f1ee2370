"""Random statements on a kernel's State (see pipeline.cuh). They keep every unit busy, and the
registers, predicates and scoreboards crowded, around the sites."""

from random import Random

# {a}, {b} and {c} are values, {n} is a small number, and {if_} is a condition.
ANYWHERE = [
    "{a} = {a} * 0x{odd:x}U + ({b} >> {n});",
    "{a} = __byte_perm({a}, {b}, 0x5140) + __popc({c});",
    "{a} += fold(uint64_t({b}) * {c} + (uint64_t({a}) << {n}));",
    "{a} += {b} / ({c} | 1);",
    "{a} ^= bits_of(as_float({b}) * as_float({c}) + 1);",
    "{a} += bits_of(__expf(as_float({b})) * __frsqrt_rn(fabsf(as_float({c}))));",
    "{a} += pack_bf16(as_float({b}), as_float({c}));",
    "{a} += fold(__double_as_longlong(double(as_float({b})) * as_float({c}) + {a}));",
    "{a} += fold(__float2ll_rz(as_float({b}) * 1e12f));",
    "{a} += {if_} ? {b} : 3 * {c};",
    "{flag} = {b} > {c};",
    "{a} += s.given.input[{b} % INPUT_WORDS];",
    "{a} += constant_table[{n} % TABLE_WORDS] * device_table[{b} % TABLE_WORDS];",
    "{a} += constant_table[{b} % TABLE_WORDS];",
    "{a} += (s.given.other_table ? s.given.other_table : constant_table)[{b} % TABLE_WORDS];",
    "if (s.given.salt == 0 && {if_}) leave();",  # The salt is never 0.
]
WITH_A_FRAME = ["{a} ^= through_local_array({b}, {c});"]
CALLS = [
    "{a} += called_loop({b}, {c});",
    "{a} += called_with_frame({b}, {c});",
    "{a} += called_with_table({if_} ? constant_table : device_table, {b});",
    "{a} += bits_of(as_float({b}) / as_float({c}));",
    "{a} += bits_of(sinf(float({b})));",
]
COPY = "{a} += copy_async(s.shared.scratch[threadIdx.x], s.given.input[{b} % INPUT_WORDS]);"
WHOLE_WARP = [
    "{a} += __shfl_xor_sync(~0U, {b}, {n});",
    "{a} += __ballot_sync(~0U, {if_}) + __reduce_add_sync(~0U, {b});",
    "{a} += __match_any_sync(~0U, {b} % 4);",
    "{a} += small_mma({b}, {c});",
    COPY,
]
MOST_NESTING = 2


class Statements:
    def __init__(self, dice: Random, values: int, flags: int, has_frame: bool, calls: bool):
        self.dice, self.values, self.flags = dice, values, flags
        self.simple = ANYWHERE + WITH_A_FRAME * has_frame + CALLS * calls

    def value(self) -> str:
        return f"s.v[{self.dice.randrange(self.values)}]"

    def flag(self) -> str:
        return f"s.flag[{self.dice.randrange(self.flags)}]"

    def condition(self) -> str:
        by_lane = [f"({self.value()} >> {self.dice.randrange(12)} & 1)", self.flag(), self.flag()]
        by_warp = ["(s.warp & 1)", f"(s.given.salt >> {self.dice.randrange(4)} & 1)"]
        return self.dice.choice([*by_lane, *by_warp, f"(s.lane < {self.dice.randint(1, 31)})"])

    def fill(self, template: str) -> str:
        return template.format(
            a=self.value(),
            b=self.value(),
            c=self.value(),
            flag=self.flag(),
            if_=self.condition(),
            n=self.dice.randint(1, 31),
            odd=self.dice.getrandbits(32) | 1,
        )

    def in_any_lanes(self, depth: int = 0) -> str:
        def inner() -> str:
            return self.in_any_lanes(depth + 1)

        shape = self.dice.randrange(16 if depth < MOST_NESTING else 1)
        if shape in (1, 2):
            return f"if ({self.condition()}) {{ {inner()} {inner()} }} else {{ {inner()} }}"
        if shape == 3:
            return f"for (int left = {self.value()} % 4; left > 0; left--) {{ {inner()} }}"
        if shape == 4 and depth == 0:
            cases = " ".join(
                f"case {i}: {self.in_any_lanes(MOST_NESTING)} break;" for i in range(7)
            )
            return f"switch ({self.value()} % 7) {{ {cases} }}"
        return self.fill(self.dice.choice(self.simple))

    def in_whole_warp(self, most: int) -> list[str]:
        """They start and end with the warp's lanes together."""
        lines = []
        for _ in range(self.dice.randint(0, most)):
            if self.dice.random() < 0.2:
                lines.append(self.fill(self.dice.choice(WHOLE_WARP)))
            else:
                lines += [self.in_any_lanes(), "__syncwarp();"]
        return lines
