"""The benchmark's programs at any size. Each algorithm is written in every language that a tool reads."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Algorithm:
    """Thread i of n folds `value` into `cell`. The bodies are CUDA, C11 and Dartagnan's PTX dialect."""

    value: Callable[[int], int]
    cuda_value: str
    total: Callable[[int], int]
    cuda: str
    c11: str
    ptx: str
    cell_is_atomic: bool = True


ALGORITHMS = {
    "exchange sum": Algorithm(
        lambda i: 1 << i,
        "1u << blockIdx.x",
        lambda n: (1 << n) - 1,
        "while (value != 0) { value += atomicExch(&cell, 0); value = atomicExch(&cell, value); }",
        "while (value != 0) { value += atomic_exchange_explicit(&cell, 0, RLX);"
        " value = atomic_exchange_explicit(&cell, value, RLX); }",
        "LC0:; atom.relaxed.gpu.exch r1, cell, 0; add r0, r0, r1; atom.relaxed.gpu.exch r2, cell, r0;"
        " add r0, r2, 0; beq r0, 0, LC1; goto LC0; LC1:",
    ),
    "CAS maximum": Algorithm(
        lambda i: i + 1,
        "blockIdx.x + 1",
        lambda n: n,
        "unsigned seen = *(volatile unsigned*)&cell; while (seen < value) {"
        " unsigned found = atomicCAS(&cell, seen, value); if (found == seen) break; seen = found; }",
        "unsigned seen = atomic_load_explicit(&cell, RLX);"
        " while (seen < value && !atomic_compare_exchange_strong_explicit(&cell, &seen, value, RLX, RLX)) {}",
        "ld.relaxed.gpu r1, cell; LC0:; bge r1, r0, LC1; atom.relaxed.gpu.cas r2, cell, r1, r0; beq r2, r1, LC1;"
        " add r1, r2, 0; goto LC0; LC1:",
    ),
    "atomic add": Algorithm(
        lambda i: i + 1,
        "blockIdx.x + 1",
        lambda n: n * (n + 1) // 2,
        "atomicAdd(&cell, value);",
        "atomic_fetch_add_explicit(&cell, value, RLX);",
        "atom.relaxed.gpu.add r1, cell, r0",
    ),
    "spin lock": Algorithm(
        lambda i: i + 1,
        "blockIdx.x + 1",
        lambda n: n * (n + 1) // 2,
        "while (atomicCAS(&lock, 0, 1) != 0) {} __threadfence(); cell += value; __threadfence(); atomicExch(&lock, 0);",
        "for (unsigned free = 0; !atomic_compare_exchange_strong_explicit(&lock, &free, 1, ACQ, RLX);) free = 0;"
        " cell += value; atomic_store_explicit(&lock, 0, REL);",
        "LC0:; atom.acquire.gpu.cas r1, lock, 0, 1; beq r1, 0, LC1; goto LC0; LC1:; ld.weak r2, cell; add r2, r2, r0;"
        " st.weak cell, r2; st.release.gpu lock, 0",
        cell_is_atomic=False,
    ),
    "ticket lock": Algorithm(
        lambda i: 1,
        "1",
        lambda n: n,
        "unsigned mine = atomicAdd(&ticket, 1); while (*(volatile unsigned*)&lock != mine) {} __threadfence();"
        " cell += value; __threadfence(); *(volatile unsigned*)&lock = mine + 1;",
        "unsigned mine = atomic_fetch_add_explicit(&ticket, 1, RLX);"
        " while (atomic_load_explicit(&lock, ACQ) != mine) {}"
        " cell += value; atomic_store_explicit(&lock, mine + 1, REL);",
        "atom.relaxed.gpu.add r1, ticket, 1; LC0:; ld.acquire.gpu r2, lock; beq r1, r2, LC1; goto LC0; LC1:;"
        " ld.weak r3, cell; add r3, r3, r0; st.weak cell, r3; add r1, r1, 1; st.release.gpu lock, r1",
        cell_is_atomic=False,
    ),
}

C11_PRELUDE = """#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#define RLX memory_order_relaxed
#define ACQ memory_order_acquire
#define REL memory_order_release
"""


def cuda_program(body: str, blocks: int, claim: str, setup: str = "") -> str:
    return f"""#include <cassert>
{setup}
__device__ unsigned cell, lock, ticket;
__global__ void update() {{
{body}
}}
int main() {{
  update<<<{blocks}, 1>>>();
  unsigned result;
  cudaMemcpyFromSymbol(&result, cell, sizeof result);
  assert({claim});
}}
"""


def c11_program(declarations: str, body: str, arguments: list[int], claim: str) -> str:
    threads = range(len(arguments))
    starts = "".join(f"  pthread_create(&threads[{i}], 0, update, (void*){arguments[i]}L);\n" for i in threads)
    joins = "".join(f"  pthread_join(threads[{i}], 0);\n" for i in threads)
    return f"""{C11_PRELUDE}{declarations}
void* update(void* argument) {{
  unsigned value = (long)argument;
  {body}
  return 0;
}}
int main() {{
  pthread_t threads[{len(arguments)}];
{starts}{joins}  assert({claim});
}}
"""


def in_cuda(algorithm: Algorithm, threads: int) -> str:
    body = f"unsigned value = {algorithm.cuda_value};\n{algorithm.cuda}"
    return cuda_program(body, threads, f"result == {algorithm.total(threads)}")


def in_c11(algorithm: Algorithm, threads: int) -> str:
    declarations = f"atomic_uint lock, ticket;\n{'atomic_uint' if algorithm.cell_is_atomic else 'unsigned'} cell;"
    values = [algorithm.value(i) for i in range(threads)]
    return c11_program(declarations, algorithm.c11, values, f"cell == {algorithm.total(threads)}")


def in_ptx_dialect(algorithm: Algorithm, threads: int) -> str:
    rows = [[f"P{i}@cta {i},gpu 0" for i in range(threads)], [f"ld r0, {algorithm.value(i)}" for i in range(threads)]]
    rows += [[line.strip()] * threads for line in algorithm.ptx.split(";")]
    table = "".join(" | ".join(row) + " ;\n" for row in rows)
    return f"PTX algorithm\n{{ cell=0; lock=0; ticket=0; }}\n{table}forall (cell == {algorithm.total(threads)})\n"


def ring_litmus(threads: int) -> str:
    """Store buffering round a ring: each thread writes its own flag and reads the next one's."""
    functions = "".join(
        f"P{i} (atomic_int* x{i}, atomic_int* x{(i + 1) % threads}) {{\n"
        f"  atomic_store_explicit(x{i}, 1, memory_order_relaxed);\n"
        f"  int r0 = atomic_load_explicit(x{(i + 1) % threads}, memory_order_relaxed);\n}}\n"
        for i in range(threads)
    )
    condition = " /\\ ".join(f"{i}:r0=0" for i in range(threads))
    return f"C ring\n{{ }}\n{functions}exists ({condition})\n"


def ring_c11(threads: int) -> str:
    body = f"atomic_store_explicit(&flags[value], 1, RLX); atomic_load_explicit(&flags[(value + 1) % {threads}], RLX);"
    return c11_program(f"atomic_int flags[{threads}];", body, list(range(threads)), "1")


def long_kernel(lines: int) -> str:
    steps = "".join(f"mixed = mixed * {2 * line + 3}u + (mixed >> {line % 13 + 1});\n" for line in range(lines))
    return cuda_program(f"unsigned mixed = blockIdx.x + 1;\n{steps}atomicOr(&cell, mixed | 1);", 2, "result & 1")


def long_loop(iterations: int) -> str:
    body = f"unsigned sum = 0;\nfor (unsigned i = 0; i < {iterations}; ++i) sum += i & 1;\natomicAdd(&cell, sum);"
    return cuda_program(body, 2, f"result == {iterations // 2 * 2}")


def symbolic_inputs(threads: int) -> str:
    body = "unsigned value = warpproof::any<unsigned>();\n"
    body += "atomicMax(&cell, value | 1);\nassert(atomicOr(&cell, 0) >= value);"
    return cuda_program(body, threads, "result & 1", "#include <warpproof.cuh>")


def with_libcudacxx() -> str:
    body = "cuda::atomic_ref<unsigned, cuda::thread_scope_device>(cell).fetch_add(1, cuda::memory_order_relaxed);"
    return cuda_program(body, 2, "result == 2", "#include <cuda/atomic>")


def claimed_exchange_sum() -> str:
    body = "unsigned value = warpproof::any<unsigned>();\nwarpproof::contributes(&cell, value, warpproof::sum);\n"
    kernel = f"__device__ unsigned cell;\n__global__ void update() {{\n{body}{ALGORITHMS['exchange sum'].cuda}\n}}\n"
    return f"#include <warpproof.cuh>\n{kernel}int main() {{ update<<<2, 1>>>(); }}\n"
