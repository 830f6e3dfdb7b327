"""One large search gives the same result on any number of cores."""

from tool import InFolder, result

PROGRAM = """#include <cassert>
__managed__ unsigned cell, lock, plain;
__global__ void update() {{
  unsigned value = blockIdx.x + 1;
  {body}
}}
int main() {{
  update<<<{blocks}, 1>>>();
  cudaDeviceSynchronize();
  assert({claim});
}}
"""
MIX = "for (int i = 0; i < 3; ++i) value = atomicExch(&cell, value * 7 + i);"
LOCK = "while (atomicCAS(&lock, 0, 1)) {} __threadfence();"
LOCK += "const bool late = (cell += value) == 61 && value == 1; __threadfence();"


class Cores(InFolder):
    def same_on_any_cores(self, body, blocks, claim):
        file = self.write("large.cu", PROGRAM.format(body=body, blocks=blocks, claim=claim))
        alone, *helped = (result("check", "--engine", "explore", f"-j{cores}", file) for cores in (1, 2, 5))
        self.assertGreater(alone["states"], 5000)
        for found in helped:
            self.assertEqual({**found, "seconds": 0}, {**alone, "seconds": 0})
        return alone

    def test_a_lock_is_verified(self):
        found = self.same_on_any_cores(LOCK + "atomicExch(&lock, 0);", 12, "cell == 78")
        self.assertEqual(found["verdict"], "verified")

    def test_every_outcome_is_listed(self):
        found = self.same_on_any_cores(MIX, 4, "cell != 0")
        self.assertEqual(found["verdict"], "verified")
        self.assertGreater(len(found["outcomes"]), 50)

    def test_a_deep_fault_has_one_trace(self):
        found = self.same_on_any_cores(LOCK + "assert(!late); atomicExch(&lock, 0);", 14, "true")
        self.assertEqual([finding["kind"] for finding in found["findings"]], ["assertion"])

    def test_a_late_livelock_is_found(self):
        found = self.same_on_any_cores(LOCK + "if (!late) atomicExch(&lock, 0);", 14, "true")
        self.assertIs(found["terminates"], False)

    def test_a_race_that_a_helper_meets_first_is_reported(self):
        body = LOCK + "atomicExch(&lock, 0); if (late) plain = cell;"
        file = self.write("late.cu", PROGRAM.format(body=body, blocks=14, claim="true"))
        for cores in (1, 3):
            found = result("check", "--engine", "explore", f"-j{cores}", file)
            self.assertEqual([finding["kind"] for finding in found["findings"]], ["data-race"])

    def test_a_litmus_test_has_the_same_outcomes(self):
        threads = range(13)
        rows = (
            [f"P{i}@cta {i},gpu 0" for i in threads],
            [f"st.relaxed.gpu x{i}, 1" for i in threads],
            [f"ld.relaxed.gpu r0, x{(i + 1) % len(threads)}" for i in threads],
        )
        table = "".join(" | ".join(row) + " ;\n" for row in rows)
        condition = " /\\ ".join(f"P{i}:r0=0" for i in threads)
        file = self.write("ring.litmus", f"PTX ring\n{{ }}\n{table}exists ({condition})\n")
        alone, helped = (result("check", "--model", "sc", f"-j{cores}", file) for cores in (1, 3))
        self.assertEqual(len(alone["outcomes"]), 2 ** len(threads) - 1)
        self.assertEqual(helped["outcomes"], alone["outcomes"])
