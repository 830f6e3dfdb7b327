"""`prove` on kernels that it has not been shown, its limits, its certificates, and its work for `check`."""

import subprocess

from tool import ROOT, InFolder, call, result

PROVED = ROOT / "litmus" / "algorithms" / "proved"
ADD = "unsigned value = any<unsigned>(); contributes(&cell, value, sum);"
CELL = "unsigned cell, lock;"
LOCK = "while (atomicCAS(&lock, 0, 1)) {}"
UNLOCK = "atomicExch(&lock, 0);"
FENCE = "__threadfence();"
READ = "*(volatile unsigned*)&cell"
FETCH = "decltype(cell) r; cudaMemcpyFromSymbol(&r, cell, sizeof r);"


class ProverTest(InFolder):
    def program(self, variables, body, main="k<<<3, 1>>>();", parameters=""):
        declarations = "".join(f"__device__ {one};\n" for one in variables.split(";") if one.strip())
        head = "#include <cassert>\n#include <warpproof.cuh>\nusing namespace warpproof;\n"
        kernel = f"__global__ void k({parameters}) {{\n" + body.replace("; ", ";\n") + "\n}\n"
        return self.write("kernel.cu", f"{head}{declarations}{kernel}int main() {{ {main} }}\n")

    def expect(self, verdict, text, path, *options, command="prove"):
        report = call(command, *options, path).stdout
        self.assertIn(f"{verdict}: {path}", report)
        self.assertIn(text, " ".join(report.split()))


class Proofs(ProverTest):
    def test_other_members_of_the_families_are_proved(self):
        kernels = {
            "exchange, then drain": (
                CELL,
                ADD + "while ((value = atomicExch(&cell, value))) value += atomicExch(&cell, 0);",
                "Lock-free",
            ),
            "reload on failure": (
                CELL,
                ADD + f"unsigned s; do s = {READ}; while (atomicCAS(&cell, s, s + value) != s);",
                "Lock-free",
            ),
            "no exit on success": (
                CELL,
                f"unsigned v = any<unsigned>(), s; contributes(&cell, v, maximum); "
                f"while ((s = {READ}) < v) atomicCAS(&cell, s, v);",
                "Lock-free",
            ),
            "one at a time": (CELL, ADD + "for (unsigned i = 0; i < value; ++i) atomicAdd(&cell, 1);", "Wait-free"),
            "two cells": (
                "int low, high",
                "int v = any<int>(); contributes(&low, v, minimum); contributes(&high, v, maximum); "
                "atomicMin(&low, v); atomicMax(&high, v);",
                "need not agree",
            ),
            "histogram": (
                "unsigned bins[3]",
                "unsigned b = any<unsigned>() % 3; contributes(&bins[b], 1, sum); atomicAdd(&bins[b], 1);",
                "Wait-free",
            ),
            "index as a float": (
                "float cell",
                "float v = threadIdx.x; contributes(&cell, v, maximum); atomicMax((int*)&cell, __float_as_int(v));",
                "Wait-free",
            ),
            "two counters in step": (
                "unsigned a, b, lock",
                f"{LOCK} {FENCE} assert(a == b); ++a; ++b; {FENCE} {UNLOCK}",
                "rules out",
            ),
            "zero made positive": (
                "float cell = -1",
                """float v = any<float>(); assume(v == v); contributes(&cell, v, maximum); v += 0.0f;
                if (v >= 0) atomicMax((int*)&cell, __float_as_int(v));
                else atomicMin((unsigned*)&cell, __float_as_uint(v));""",
                "Wait-free",
            ),
            "a long hash": (
                CELL,
                "unsigned v = any<unsigned>();"
                + "v = (v ^ 5) + 3; " * 2000
                + "contributes(&cell, v, sum); atomicAdd(&cell, v);",
                "Wait-free",
            ),
            "test, then set": (
                "unsigned inside, lock",
                f"do while (*(volatile unsigned*)&lock) {{}} while (atomicExch(&lock, 1)); {FENCE} "
                f"assert(atomicAdd(&inside, 1) == 0); atomicSub(&inside, 1); {FENCE} {UNLOCK}",
                "at most one thread",
            ),
        }
        for name, (variables, body, text) in kernels.items():
            with self.subTest(name):
                self.expect("verified", text, self.program(variables, body))

    def test_weak_memory_is_part_of_the_proof(self):
        for before, after in ((FENCE, ""), ("", FENCE)):
            self.expect(
                "violated", "data-race", self.program(CELL, f"{ADD} {LOCK} {before} cell += value; {after} {UNLOCK}")
            )
        passing = "if (blockIdx.x == 0) { x = 1; y = 1; } else if (y == 1) assert(x == 1);"
        self.expect("violated", "2 blocks", self.program("volatile int x, y", passing))
        self.expect(
            "violated", "data-race", self.program(CELL, ADD + "atomicAdd_block(&cell, value);", "k<<<1, 4>>>();")
        )

    def test_a_racing_first_read_needs_allow_races(self):
        path = self.program(
            CELL, ADD + "unsigned s = cell, f; while ((f = atomicCAS(&cell, s, s + value)) != s) s = f;"
        )
        self.expect("violated", "data-race", path)
        self.expect("verified", "may return anything", path, "--allow-races")

    def test_a_fault_that_needs_many_threads_is_found_at_the_first_count(self):
        self.expect(
            "violated", "has 41 blocks", self.program(CELL, "assert(atomicAdd(&cell, 1) < 40);"), "--timeout", "20"
        )

    def test_a_float_sum_may_round_but_not_drop_small_values(self):
        body = "float v = any<float>(); contributes(&cell, v, sum); if (!(fabsf(v) < 1e-6f)) atomicAdd(&cell, v);"
        self.expect("violated", "1 block", self.program("float cell", body))

    def test_termination_is_decided_under_ieee_arithmetic(self):
        retries_on_nan = """float v = any<float>(), seen, found = *(volatile float*)&cell; contributes(&cell, v, sum);
            do { seen = found;
            found = __int_as_float(atomicCAS((int*)&cell, __float_as_int(seen), __float_as_int(seen + v))); }
            while (found != seen);"""
        self.expect("violated", "non-termination", self.program("float cell", retries_on_nan))

    def test_what_has_no_general_claim_is_unknown(self):
        counted = self.program(CELL, "atomicAdd(&cell, 1);", f"k<<<3, 1>>>(); {FETCH} assert(r == 3);")
        self.expect("unknown", "assertion `r == 3`", counted)
        self.expect("unknown", "buffer out", self.program("int out[4]", "out[threadIdx.x] = 1;", "k<<<1, 4>>>();"))
        self.expect(
            "unknown",
            "more than once",
            self.program(CELL, ADD + "atomicAdd(&cell, value);", "k<<<2, 1>>>(); k<<<2, 1>>>();"),
        )
        self.expect(
            "unknown", "assume()", self.program(CELL, ADD + "assume(value < 3 && value > 7);"), "--timeout", "10"
        )
        self.expect("unknown", "ptx and sc only", PROVED / "cas_add.cu", "--model", "tso", "--timeout", "5")

    def test_a_host_assertion_that_fails_as_written_is_violated(self):
        self.expect(
            "violated", "r == 4", self.program(CELL, "atomicAdd(&cell, 1);", f"k<<<3, 1>>>(); {FETCH} assert(r == 4);")
        )

    def test_a_litmus_test_is_refused(self):
        self.assertEqual(result("prove", ROOT / "litmus" / "classic" / "MP.litmus")["verdict"], "error")


class Invariants(ProverTest):
    HOLDS = "unsigned cell; Held<unsigned> in"

    def test_counts_and_quantifiers(self):
        mutex = """invariant([] { return count([] { return in != 0; }) <= 1 &&
            (cell != 0 || all([] { return in == 0; })); });"""
        right = mutex + "while (atomicCAS(&cell, 0, 1)) {} in = 1; atomicExch(&cell, 0); in = 0;"
        self.expect("verified", "(as stated)", self.program(self.HOLDS, right))
        self.expect("violated", "2 blocks", self.program(self.HOLDS, right.replace("while", "if")))

    def test_a_stated_invariant_proves_what_the_search_cannot(self):
        body = "atomicAdd(&cell, 2); in = 2; assert(atomicSub(&cell, 2) % 2 == 0); in = 0;"
        stated = "invariant([] { return cell % 2 == 0 && cell == total(in); });"
        self.expect("verified", "(as stated)", self.program(self.HOLDS, stated + body))

    def test_a_true_invariant_that_is_not_inductive_shows_its_step_and_is_checked_when_bounded(self):
        path = self.program(CELL, "invariant([] { return cell != 5; }); atomicAdd(&cell, 6);")
        self.expect("unknown", "cell -1 5", path, "--timeout", "10")
        self.expect("verified", "terminates", path, command="check")

    def test_check_covers_every_input(self):
        path = self.program(CELL, "invariant([] { return cell != 0x12345; }); atomicExch(&cell, any<unsigned>() ^ 77);")
        self.expect("violated", "74565", path, command="check")

    def test_misuse_is_named(self):
        own = self.program(
            CELL, "unsigned v = any<unsigned>(); invariant([=] { return cell != v; }); atomicAdd(&cell, 1);"
        )
        self.expect("unknown", "give that to a Held", own, command="check")
        self.expect("unknown", "only within", self.program(self.HOLDS, "atomicAdd(&cell, in);"), command="check")


class Certificates(InFolder):
    def answer(self, path):
        return subprocess.run(["cvc5", path], capture_output=True, text=True, check=False).stdout.strip()

    def test_another_solver_accepts_every_obligation_and_none_without_its_goal(self):
        stale = self.write("cas_add.001.smt2", "")
        names = ("exchange_sum", "exchange_sum_invariant", "cas_max", "cas_add", "spin_lock")
        self.assertEqual(
            call("prove", "--certificate", self.folder, *(PROVED / f"{n}.cu" for n in names)).returncode, 0
        )
        self.assertTrue(stale.read_text())
        for name in names:
            scripts = sorted(self.folder.glob(f"{name}.*.smt2"))
            self.assertGreater(len(scripts), 1)
            for script in scripts:
                text = script.read_text()
                self.assertEqual(self.answer(script), "unsat", text)
                if "keeps the fold" in text:
                    premises = self.write("premises", text[: text.rindex("(assert")] + "(check-sat)")
                    self.assertEqual(self.answer(premises.rename(premises.with_suffix(".smt2"))), "sat", text)

    def test_no_obligation_outlives_its_proof(self):
        path = self.write("kernel.cu", (PROVED / "cas_add.cu").read_text())
        call("prove", "--certificate", self.folder / "out", path)
        self.assertTrue(list((self.folder / "out").iterdir()))
        self.write("kernel.cu", (PROVED / "cas_add_stale_sum.cu").read_text())
        call("prove", "--certificate", self.folder / "out", path)
        self.assertEqual(list((self.folder / "out").iterdir()), [])


class Fusing(ProverTest):
    def test_a_proof_must_also_hold_with_products_fused_into_sums(self):
        launch = "k<<<2, 1>>>(4097.0f, 4097.0f * 4097.0f);"
        for verdict, text, claim in [
            ("violated", "optimised code", "a * a - b == 0"),
            ("verified", "Wait-free", "__fmul_rn(a, a) - b == 0"),
            ("verified", "Wait-free", "a * a - b < 2"),
        ]:
            self.expect(verdict, text, self.program("", f"assert({claim});", launch, "float a, float b"))


class LargeLaunches(ProverTest):
    EXCHANGES = "while (v != 0) { v += atomicExch(&cell, 0); v = atomicExch(&cell, v); }"

    def launch(self, cell, body, expected):
        return self.program(cell, body, f"k<<<8, 32>>>(); {FETCH} assert(r == {expected});")

    def test_a_proof_gives_the_host_its_final_value(self):
        path = self.launch("float cell", "float v = threadIdx.x + 1;" + self.EXCHANGES, 8 * 32 * 33 // 2)
        self.expect("verified", "engine induction", path, command="check")

    def test_a_proof_settles_neither_a_wrong_value_nor_a_sum_that_rounds(self):
        for first, expected in (("threadIdx.x + 1", 4225), ("threadIdx.x + blockIdx.x ? 1 : 1 << 24", 1 << 24)):
            path = self.launch("float cell", f"float v = {first};" + self.EXCHANGES, expected)
            self.assertNotEqual(result("check", "--timeout", "2", path)["verdict"], "verified")


class Sweeps(InFolder):
    def test_a_bad_range_is_refused(self):
        for flags in (["-DN=4..2"], ["-DN=1..x"], ["-DN=1..100000"], ["-DN=1..2", "-DM=1..2"]):
            done = call("check", *flags, PROVED / "cas_add.cu")
            self.assertEqual(done.returncode, 2, flags)
            self.assertIn("range", done.stdout + done.stderr)

    def test_the_gravest_value_decides(self):
        path = self.write("n.cu", "#include <cassert>\nint main() { assert(N != 0); }\n")
        found = result("check", "-DN=-1..2", path)
        self.assertEqual(found["verdict"], "violated")
        self.assertIn("right at N=-1; wrong at N=0; right at N=1..2", found["notes"][-1])
        self.assertEqual(result("check", "-DN=1..2", path)["verdict"], "verified")
