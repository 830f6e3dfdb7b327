"""Runs PTX instructions and library functions on a GPU, and prints what they returned.

    python3 tests/record_instructions.py > tests/recorded_instructions.txt

It needs nvcc and an sm_90 GPU. instruction_test.cpp replays the recording against the verifier's
semantics. The first cases of a longer recording (--cases) are those of a shorter one.
"""

import argparse
import random
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

# Each form is (result type, operand types, text). The text reads a, b, c and e, and writes d.
Form = tuple[str, str, str]
INTEGERS = [f"{sign}{width}" for width in (16, 32, 64) for sign in "us"]
ROUNDINGS = ["rn", "rz", "rm", "rp"]
FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}
LIBRARY = "exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh cbrt erf rsqrt"
SPECIAL_WIDTHS = {"count": 32, "bit": 32, "offset": 32, "f16x2": 32, "bf16x2": 32}


def width(kind: str) -> int:
    return SPECIAL_WIDTHS.get(kind) or max(16, int(kind.lstrip("bfsu")))


def form(opcode: str, result: str, *operands: str) -> Form:
    return result, " ".join(operands), f"{opcode} {', '.join('dabce'[: len(operands) + 1])};"


def integer_forms() -> Iterator[Form]:
    for t in INTEGERS:
        yield from (form(f"{op}.{t}", t, t, t) for op in ("add", "sub", "mul.lo", "mul.hi", "div", "rem", "min", "max"))
        yield from (form(f"{op}.{t}", t, t, t, t) for op in ("mad.lo", "mad.hi", "sad"))
        yield form(f"shr.{t}", t, t, "count")
        if t[0] == "s":
            yield from (form(f"{op}.{t}", t, t) for op in ("neg", "abs"))
        if width(t) < 64:
            wide = f"{t[0]}{2 * width(t)}"
            yield from (form(f"mul.wide.{t}", wide, t, t), form(f"mad.wide.{t}", wide, t, t, wide))
        if width(t) > 16:
            yield from (form(f"bfind{how}.{t}", "u32", t) for how in ("", ".shiftamt"))
            yield form(f"bfe.{t}", t, t, "count", "count")
            for op in ("add", "sub"):
                yield t, f"{t} {t} {t}", f"{op}.cc.{t} d, a, b; {op}c.cc.{t} d, d, c; {op}c.{t} d, d, 0;"
            yield t, f"{t} {t} {t}", f"mad.lo.cc.{t} d, a, b, c; madc.hi.{t} d, a, b, 0;"
    for t, half in product(("u32", "s32"), ("lo", "hi")):
        yield from (form(f"mul24.{half}.{t}", t, t, t), form(f"mad24.{half}.{t}", t, t, t, t))
    yield from (form(f"{op}.s32", "s32", "s32", "s32") for op in ("add.sat", "sub.sat", "min.relu", "max.relu"))
    yield form("mad.hi.sat.s32", "s32", "s32", "s32", "s32")
    yield from (form(f"dp4a.{s}.{t}", "u32", "u32", "u32", "u32") for s, t in product(("u32", "s32"), repeat=2))


def bit_forms() -> Iterator[Form]:
    for bits in (16, 32, 64):
        t = f"u{bits}"
        yield from (form(f"{op}.b{bits}", t, t, t) for op in ("and", "or", "xor"))
        yield from (form(f"{op}.b{bits}", t, t) for op in ("not", "cnot"))
        yield form(f"shl.b{bits}", t, t, "count")
        if bits > 16:
            yield from (form(f"{op}.b{bits}", "u32", t) for op in ("popc", "clz"))
            yield from (form(f"brev.b{bits}", t, t), form(f"bfi.b{bits}", t, t, t, "count", "count"))
    for mode in ("clamp", "wrap"):
        yield form(f"bmsk.{mode}.b32", "u32", "count", "count")
        yield from (form(f"shf.{side}.{mode}.b32", "u32", "u32", "u32", "count") for side in "lr")
    yield from (form("prmt.b32", "u32", "u32", "u32", "u32"), form("fns.b32", "u32", "u32", "bit", "offset"))
    yield from (("u32", "u32 u32 u32", f"lop3.b32 d, a, b, c, {table};") for table in (0x1E, 0xCA))


def float_forms() -> Iterator[Form]:
    for t, flags in (("f32", ""), ("f32", ".ftz"), ("f64", "")):
        for rounding in ROUNDINGS:
            yield from (form(f"{op}.{rounding}{flags}.{t}", t, t, t) for op in ("add", "sub", "mul", "div"))
            yield from (form(f"{op}.{rounding}{flags}.{t}", t, t) for op in ("rcp", "sqrt"))
            yield form(f"fma.{rounding}{flags}.{t}", t, t, t, t)
    halves = [(t, "") for t in ("f16", "f16x2", "bf16", "bf16x2")] + [("f16", ".ftz")]
    for t, flags in [*halves, ("f16", ".sat"), ("f32", ".sat")]:
        yield from (form(f"{op}.rn{flags}.{t}", t, t, t) for op in ("add", "sub", "mul"))
        yield form(f"fma.rn{flags}.{t}", t, t, t, t)
    for t, flags in [*halves, ("f32", ""), ("f32", ".ftz"), ("f64", "")]:
        yield from (form(f"{op}{flags}.{t}", t, t) for op in ("neg", "abs"))
        for nan in ("",) if t == "f64" else ("", ".NaN"):
            yield from (form(f"{op}{flags}{nan}.{t}", t, t, t) for op in ("min", "max"))
    yield from (form(f"fma.rn.relu.{t}", t, t, t, t) for t in ("f16", "bf16"))
    yield from (form(f"copysign.{t}", t, t, t) for t in ("f32", "f64"))
    for flags in ("", ".ftz"):
        for op in ("ex2", "lg2", "rcp", "rsqrt", "sqrt", "sin", "cos"):
            yield form(f"{op}.approx{flags}.f32", "f32", "f32")
        yield from (form(f"div.{how}{flags}.f32", "f32", "f32", "f32") for how in ("approx", "full"))
    for t, suffix in (("f32", "f"), ("f64", "")):
        yield from ((t, t, name + suffix) for name in LIBRARY.split())
        yield from ((t, f"{t} {t}", name + suffix) for name in ("pow", "atan2", "hypot", "fmod"))


def comparison_forms() -> Iterator[Form]:
    answer = " selp.u32 d, 1, 0, p;"
    ordered = ["eq", "ne", "lt", "le", "gt", "ge"]
    for t in ("s16", "u32", "s32", "u64", "s64", "f16", "f32", "ftz.f32", "f64"):
        kind = t.split(".")[-1]
        extra = [f"{name}u" for name in ordered] + ["num", "nan"] if t[0] == "f" else ["lo", "ls", "hi", "hs"]
        for name in ordered + ([] if t[0] == "s" else extra):
            yield "u32", f"{kind} {kind}", f"setp.{name}.{t} p, a, b;{answer}"
    for t in ("f32", "f64"):
        for name in ("finite", "infinite", "number", "notanumber", "normal", "subnormal"):
            yield "u32", t, f"testp.{name}.{t} p, a;{answer}"
    yield from (form(f"set.lt.{to}.{t}", to, t, t) for to, t in product(("u32", "f32"), ("s32", "f32")))
    yield from (form(f"slct.u32.{t}", "u32", "u32", "u32", t) for t in ("s32", "f32"))


def conversion_forms() -> Iterator[Form]:
    def limits(t: str) -> tuple[int, int]:
        bits = int(t[1:])
        return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if t[0] == "s" else (0, 2**bits - 1)

    integers = ["u8", "s8", *INTEGERS]
    for to, t in product(integers, repeat=2):
        yield form(f"cvt.{to}.{t}", to, t)
        if limits(t)[0] < limits(to)[0] or limits(t)[1] > limits(to)[1]:
            yield form(f"cvt.sat.{to}.{t}", to, t)
    for real, t in product(("f16", "f32", "f64"), integers):
        for rounding in ROUNDINGS if width(t) > 16 else ["rz"]:
            yield from (form(f"cvt.{rounding}.{real}.{t}", real, t), form(f"cvt.{rounding}i.{t}.{real}", t, real))
    for rounding in ROUNDINGS:
        yield from (form(f"cvt.{rounding}i.{t}.{t}", t, t) for t in ("f16", "f32", "f64"))
        narrowing = (("f32", "f64"), ("f16", "f32"), ("f16", "f64"), ("bf16", "f32"), ("bf16", "f64"))
        yield from (form(f"cvt.{rounding}.{to}.{t}", to, t) for to, t in narrowing)
    widening = (("f64", "f32"), ("f32", "f16"), ("f64", "f16"), ("f32", "bf16"))
    yield from (form(f"cvt.{to}.{t}", to, t) for to, t in widening)
    yield from (form(f"cvt.{flags}.f32.f32", "f32", "f32") for flags in ("sat", "ftz", "rpi.ftz"))
    yield from (form("cvt.rn.ftz.f32.f64", "f32", "f64"), form("cvt.ftz.f64.f32", "f64", "f32"))
    yield from (form(f"cvt.rn.{to}.f32", to, "f32", "f32") for to in ("f16x2", "bf16x2"))


def atomic_forms() -> Iterator[Form]:
    updates = [(f"{op}.b{bits}", f"u{bits}") for op in ("exch", "cas", "and", "or", "xor") for bits in (32, 64)]
    updates += [(f"{op}.{t}", t) for op in ("min", "max") for t in INTEGERS[2:]]
    updates += [(f"add.{t}", t) for t in ("u32", "u64", "f32", "f64")]
    updates += [(f"add.noftz.{t}", t) for t in ("f16", "f16x2", "bf16", "bf16x2")]
    updates += [("inc.u32", "u32"), ("dec.u32", "u32"), ("cas.b16", "u16")]
    for (space, cell), (update, t) in product((("global", "far"), ("shared", "near")), updates):
        operands = "b, c" if update.startswith("cas") else "b"
        plain = f"volatile.{space}.b{width(t)}"
        text = f"st.{plain} [{cell}], a; atom.{space}.{update} d, [{cell}], {operands}; ld.{plain} d, [{cell}];"
        yield t, " ".join([t] * (2 + operands.count(","))), text


def draw_float(kind: str, rng: random.Random) -> int:
    bits, unit = width(kind), 1 << FRACTION_BITS[kind]
    infinity = (1 << bits - 1) - unit
    one = infinity >> 1 & infinity
    edges = [0, 0, 1, unit - 1, unit, one - 1, one, one + 1, infinity - 1, infinity, infinity | unit >> 1, infinity + 1]
    power = min(one + rng.choice([7, 8, 15, 16, 23, 24, 31, 32, 53, 63, 64]) * unit, infinity - unit)
    near_one = one + rng.randrange(-6 * unit, 6 * unit)
    choices = [rng.choice(edges), rng.choice(edges), power + rng.randrange(-1, 2), near_one, near_one & -(unit >> 3)]
    return rng.choice([*choices, rng.randrange(infinity)]) | rng.getrandbits(1) << bits - 1


def draw(kind: str, rng: random.Random) -> int:
    if kind.endswith("x2"):
        return draw(kind[:-2], rng) << 16 | draw(kind[:-2], rng)
    if kind in FRACTION_BITS:
        return draw_float(kind, rng)
    if kind == "count":
        return rng.choice([0, 1, 15, 16, 31, 32, 33, 63, 64, 65, 255, rng.randrange(32), rng.randrange(64)])
    if kind in ("bit", "offset"):
        return (rng.randrange(32) if kind == "bit" else rng.randrange(-6, 7)) % 2**32
    bits = width(kind)
    edge = rng.choice([0, 0, 1 << bits - 1, 1 << rng.randrange(bits)]) + rng.randrange(-2, 3)
    return rng.choice([edge, edge, rng.getrandbits(bits), rng.getrandbits(rng.randrange(1, bits))]) % (1 << bits)


def at_underflow(kinds: list[str], rng: random.Random) -> list[int]:
    """Operands whose product, quotient or conversion is about the least normal number."""
    if kinds == ["f64"]:
        return [(1023 - 126 << 52) - (rng.randrange(8) << 27)]
    unit = 1 << FRACTION_BITS[kinds[0]]
    one = (1 << width(kinds[0]) - 2) - unit
    return [unit + rng.randrange(3), one + rng.randrange(-4, 3), 0][: len(kinds)]


def operand_rows(signature: str, cases: int) -> list[list[int]]:
    rng, kinds = random.Random(signature), signature.split()
    rows = []
    for _ in range(cases):
        row = [draw(kind, rng) for kind in kinds]
        if kinds[1:2] == kinds[:1] and rng.random() < 0.2:
            row[1] = row[0] ^ rng.getrandbits(1) << width(kinds[0]) - 1
        if kinds[0] in FRACTION_BITS and rng.random() < 0.1:
            row = at_underflow(kinds, rng)
        rows.append(row)
    return rows


def device_code(result: str, signature: str, text: str) -> str:
    kinds = signature.split()
    if ";" not in text:
        real, bits = ("float", "uint") if result == "f32" else ("double", "longlong")
        arguments = ", ".join(f"__{bits}_as_{real}(in[{i}])" for i in range(len(kinds)))
        return f"*out = __{real}_as_{bits}({text}({arguments}));"
    setup = "".join(
        f".reg .b{width(kind)} {name}; ld.volatile.b{width(kind)} {name}, [%2+{8 * index}]; "
        for index, (name, kind) in enumerate(zip("abce", kinds, strict=False))
    )
    return (
        f'asm volatile("{{ .shared .b64 near; .reg .pred p; .reg .b64 far; mov.b64 far, %1; .reg .b{width(result)} d; '
        f'{setup}{text} cvt.u64.u{width(result)} %0, d; }}" : "=l"(*out) : "l"(out), "l"(in) : "memory");'
    )
    inputs = ", ".join(f'"l"(in[{i}])' for i in range(len(kinds)))
    return (
        f'asm volatile("{{ .shared .b64 near; .reg .pred p; .reg .b64 far; mov.b64 far, %1; .reg .b{width(result)} d; '
        f'{setup}{text} cvt.u64.u{width(result)} %0, d; }}" : "=l"(*out) : "l"(out), {inputs} : "memory");'
    )


# Reads four operands for each case of each form, and writes the results. A case is a block.
PROGRAM = """#include <cstdio>
using Word = unsigned long long;
%s
int main() {
  void (*kernels[])(const Word*, Word*) = {%s};
  const size_t cases = %d;
  Word *in, *out;
  cudaMallocHost(&in, 32 * cases);
  cudaMalloc(&out, 8 * cases);
  for (auto kernel : kernels) {
    if (fread(in, 32, cases, stdin) != cases) return 1;
    kernel<<<cases, 1>>>(in, out);
    if (cudaMemcpy(in, out, 8 * cases, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
    fwrite(in, 8, cases, stdout);
  }
}
"""


def all_forms() -> list[Form]:
    families = (integer_forms, bit_forms, float_forms, comparison_forms, conversion_forms, atomic_forms)
    return sorted({each for family in families for each in family()}, key=lambda each: each[1:])


def source(forms: list[Form], cases: int) -> str:
    head = "(const Word* in, Word* out) { in += 4 * blockIdx.x; out += blockIdx.x; "
    kernels = "\n".join(f"__global__ void k{i}{head}{device_code(*each)} }}" for i, each in enumerate(forms))
    return PROGRAM % (kernels, ", ".join(f"k{i}" for i in range(len(forms))), cases)


def output_of(*command: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=48, help="sets of operands for each instruction")
    cases: int = parser.parse_args().cases
    forms = all_forms()
    rows = {signature: operand_rows(signature, cases) for signature in {each[1] for each in forms}}
    packed = {key: b"".join(struct.pack("4Q", *row, *[0] * (4 - len(row))) for row in rows[key]) for key in rows}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "record.cu").write_text(source(forms, cases))
        output_of("nvcc", "-arch=sm_90", "--split-compile=0", folder / "record.cu", "-o", folder / "record")
        results = output_of(folder / "record", given=b"".join(packed[each[1]] for each in forms))
    card = output_of("nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader").decode().strip()
    release = output_of("nvcc", "--version").decode().split("release ")[1].split(",")[0]
    print(f"# Format 1. Written by record_instructions.py on an {card} with CUDA {release}.")
    for index, (result, signature, text) in enumerate(forms):
        if index == 0 or forms[index - 1][1] != signature:
            widths = " ".join(str(width(kind)) for kind in signature.split())
            print("operands", widths, " ".join(f"{value:x}" for row in rows[signature] for value in row), sep="\t")
        values = struct.unpack_from(f"{cases}Q", results, 8 * cases * index)
        print(result, text, " ".join(f"{value:x}" for value in values), sep="\t")


if __name__ == "__main__":
    main()
