"""Writes seeded CUDA kernels whose results depend on which products the assembler fuses with which sums."""

import random
from dataclasses import dataclass

THREADS = 64
RESULTS = 4  # of each thread, 8 bytes each


@dataclass(frozen=True)
class Type:
    name: str
    ptx: str
    constraint: str  # for inline PTX; empty where the operators already are


TYPES = [
    Type("float", "f32", "f"),
    Type("float", "f32", "f"),
    Type("double", "f64", "d"),
    Type("__half", "f16", ""),
    Type("__half2", "f16x2", ""),
]

PRELUDE = """#include <cuda_fp16.h>
template <class T> __device__ T from(float x) { return T(x); }
template <> __device__ __half2 from<__half2>(float x) { return __floats2half2_rn(x, 0.9f - x); }
template <class T> __device__ void put(double* slot, T x) { *reinterpret_cast<T*>(slot) = x; }
__constant__ float table_float[4] = {0.9371f, 1.7093f, 0.3137f, -0.6113f};
__constant__ double table_double[4] = {0.9371, 1.7093, 0.3137, -0.6113};
__constant__ __half_raw table_half[4] = {{0x3b7f}, {0x3ed6}, {0x3505}, {0xb8e4}};
__constant__ __half2_raw table_half2[4] = {{0x3b7f, 0x3505}, {0x3ed6, 0xb8e4}, {0x3505, 0x3b7f}, {0xb8e4, 0x3ed6}};
__device__ float variable = 0.7713f;
"""
# The compiler's front end fuses much by itself. These leave the choice to the assembler.
PRELUDE += "".join(
    f"__device__ __forceinline__ {t.name} {op}({t.name} a, {t.name} b) "
    f'{{ {t.name} r; asm("{op}.{t.ptx} %0, %1, %2;" : "={t.constraint}"(r) : '
    f'"{t.constraint}"(a), "{t.constraint}"(b)); return r; }}\n'
    for t in dict.fromkeys(TYPES)
    if t.constraint
    for op in ("mul", "add", "sub")
)


def name_of(seed: int) -> str:
    return f"kernel_{seed}"


class Kernel:
    def __init__(self, seed: int) -> None:
        self.name = name_of(seed)
        self.random = random.Random(seed)
        self.type = self.random.choice(TYPES)
        self.uses_constants = self.random.random() < 0.6
        self.inline_share = self.random.choice([0, 0, 0.5, 1]) if self.type.constraint else 0
        self.callees: list[str] = []
        self.variables = [f"v{i}" for i in range(RESULTS)]

    def leaf(self, names: list[str]) -> str:
        kind, t = self.random.random(), self.type.name
        if kind < 0.25 and self.uses_constants:
            return f"{t}(table_{t.strip('_')}[{self.random.randrange(4)}])"
        if kind < 0.35:
            return f"from<{t}>({self.random.choice([2, 0.5, -1, 0.3137, 1.0931, -0.7717])}f)".replace("f)", ")")
        if kind < 0.38:
            return f"from<{t}>(variable)"
        return self.random.choice(names)

    def expression(self, names: list[str], depth: int) -> str:
        kind = self.random.random()
        if depth == 0 or kind < 0.1:
            return self.leaf(names)
        a, b = (self.expression(names, depth - 1) for _ in range(2))
        if kind < 0.14:
            return f"(-{a})"
        if kind < 0.17 and self.type.constraint:
            return self.random.choice([f"fabs({a})", f"({a} / (fabs({b}) + 1))", f"sqrt(fabs({a}))", f"fmin({a}, {b})"])
        op, sign = self.random.choice([("mul", "*"), ("mul", "*"), ("add", "+"), ("sub", "-")])
        return f"{op}({a}, {b})" if self.random.random() < self.inline_share else f"({a} {sign} {b})"

    def call(self, names: list[str]) -> str:
        name, t = f"{self.name}_callee_{len(self.callees)}", self.type.name
        inlining = self.random.choice(["", "__noinline__ "])
        self.callees.append(
            f"__device__ {inlining}{t} {name}({t} a, {t} b) {{ return {self.expression(['a', 'b'], 2)}; }}"
        )
        return f"{name}({self.expression(names, 1)}, {self.leaf(names)})"

    def statement(self, depth: int) -> str:
        names = [*self.variables, "p", "q", "by_thread", "by_block"]
        kind, target = self.random.random(), self.random.choice(self.variables)
        if kind < 0.2 and depth > 0:
            condition = self.random.choice(["threadIdx.x % 3 == 0", "blockIdx.x % 2 == 0", "steps > 2", "i % 5 < 2"])
            otherwise = f" else {self.block(depth - 1)}" if self.random.random() < 0.5 else ""
            return f"if ({condition}) {self.block(depth - 1)}{otherwise}"
        if kind < 0.3 and depth > 0:
            # Halving keeps the values finite: every way of rounding gives the same infinity.
            body = f"{{ {self.block(depth - 1)} {target} = {target} * from<{self.type.name}>(0.4713); }}"
            return f"for (int n = 0; n < steps; ++n) {body}"
        if kind < 0.4:
            return f"{target} = {self.call(names)};"
        if kind < 0.45:
            return f"put(mine + {self.random.randrange(RESULTS)} + {RESULTS}, {target});"
        return f"{target} = {self.expression(names, self.random.randint(1, 3))};"

    def block(self, depth: int) -> str:
        return "{ " + " ".join(self.statement(depth) for _ in range(self.random.randint(1, 2))) + " }"

    def source(self) -> str:
        t = self.type.name
        statements = [self.statement(2) for _ in range(self.random.randint(2, 5))]
        lines = [
            *self.callees,
            f'extern "C" __global__ void {self.name}(const float* in, double* out,',
            "float first, double second, int steps) {",
            "const int i = blockIdx.x * blockDim.x + threadIdx.x;",
            f"double* mine = out + i * {2 * RESULTS};",
            f"const {t} p = from<{t}>(first), q = {'second' if t == 'double' else f'from<{t}>(second)'};",
            f"const {t} by_thread = from<{t}>(threadIdx.x * 0.0173f), by_block = from<{t}>(blockIdx.x * 0.0311f);",
            *(f"{t} {v} = from<{t}>(in[i * {RESULTS} + {n}]);" for n, v in enumerate(self.variables)),
            *statements,
            *(f"put(mine + {n}, {v});" for n, v in enumerate(self.variables)),
            "}",
        ]
        return "\n".join(lines) + "\n"


def source_of(seeds: range) -> str:
    return PRELUDE + "".join(Kernel(seed).source() for seed in seeds)
