"""Writes seeded random CUDA programs, whose outcomes `warpproof run` compares with the model's.

    python3 tests/random_gpu_programs.py FOLDER COUNT

They have no data races, so any outcome that the model does not list contradicts it.
"""

import random
import sys
from pathlib import Path

HEADER = """__device__ unsigned word[2], seen[4][2];
__device__ unsigned char bytes[4];

__global__ void test() {
  __shared__ unsigned near;
  if (threadIdx.x == 0) near = 0;
  __syncthreads();
  const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned a = 0, b = 0;
"""


def statement(rng: random.Random, scopes: list[str]) -> str:
    scope, register = rng.choice(scopes), rng.choice("ab")
    cell = rng.choice(["&word[0]", "&word[0]", "&word[1]", "&word[1]", "&word[a & 1]", "&near"])
    value = rng.choice(["1u", "2u", "me + 1", "a + 1", "b ^ 3"])
    byte = f"((volatile unsigned char*)bytes)[{rng.randrange(2)}]"

    def assembly(opcode: str, orders: str, operands: str) -> str:
        order = rng.choice(orders.split())
        bindings = f'"+r"({register}) : "l"({cell}), "r"({value}) : "memory"'
        return f'asm volatile("{opcode.format(f"{order}.{scope}")} {operands};" : {bindings});'

    load = assembly("ld.{}.u32", "relaxed relaxed acquire", "%0, [%1]")
    store = assembly("st.{}.u32", "relaxed relaxed release", "[%1], %2")
    update = rng.choice(["add.u32", "exch.b32", "max.u32", "xor.b32", "inc.u32"])
    choices = [
        assembly("atom.{}." + update, "relaxed acquire release acq_rel", "%0, [%1], %2"),
        assembly("red.{}.add.u32", "relaxed release", "[%1], %2"),
        f'asm volatile("fence.{rng.choice(["sc", "acq_rel"])}.{rng.choice(["cta", "gpu"])};" ::: "memory");',
        f"{register} = atomicCAS({cell}, {rng.randrange(2)}, {value});",
        f"for (unsigned *p = {cell}, old = 0, now; (now = atomicCAS(p, old, old + 2)) != old;) old = now;",
        f"if ({rng.choice('ab')} == {rng.randrange(2)}) {store}",
        f"{byte} = {value};",
        f"{register} = {byte};",
    ]
    return rng.choice([*choices, *[load, store] * 3])


def program(seed: int) -> str:
    rng = random.Random(seed)
    blocks, threads = rng.choice([(2, 1), (2, 1), (3, 1), (1, 2), (1, 3), (2, 2)])
    scopes = ["gpu", "sys"] + ["cta"] * (blocks == 1)
    stages = []
    for _ in range(rng.choice([1, 1, 2])):
        most = 3 if blocks * threads == 2 else 2
        roles = [[statement(rng, scopes) for _ in range(rng.randint(1, most))] for _ in range(blocks * threads)]
        stages.append("".join(f"  if (me == {me}) {{ {' '.join(role)} }}\n" for me, role in enumerate(roles)))
    ending = f"  seen[me][0] = a, seen[me][1] = b;\n}}\n\nint main() {{ test<<<{blocks}, {threads}>>>(); }}\n"
    return HEADER + "  __syncthreads();\n".join(stages) + ending


def write_programs(folder: Path, count: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(count):
        (folder / f"random_{seed}.cu").write_text(program(seed))


if __name__ == "__main__":
    write_programs(Path(sys.argv[1]), int(sys.argv[2]))
