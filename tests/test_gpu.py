"""`run` on a real GPU. Skipped where there is none."""

import unittest

from random_gpu_programs import write_programs
from tool import ROOT, InFolder, call, result, results

CASES, ALGORITHMS, CLASSIC = (
    ROOT / "tests" / "cases" / "gpu",
    ROOT / "litmus" / "algorithms",
    ROOT / "litmus" / "classic",
)


@unittest.skipUnless(call("doctor").returncode == 0, "there is no GPU")
class OnGpu(InFolder):
    def ran(self, *arguments):
        found = result("run", *arguments, "--seconds", 0.3, "--timeout", 5, "--seed", 1)
        hardware = found["hardware"]
        self.assertTrue(hardware["runs"] and hardware["finished"] and not hardware["contradicts_model"], found)
        return found, hardware

    def test_weak_outcomes_appear_only_where_they_are_allowed(self):
        files = [CLASSIC / f"{name}.litmus" for name in ("MP", "SB", "MP+rel-acq", "SB+fence-sc")]
        for found in results("run", *files, "--seconds", 1):
            self.assertEqual(found["hardware"]["hits"] > 0, found["condition"], found["file"])

    def test_loops_barriers_and_pointers_give_every_allowed_outcome(self):
        for file in CASES.glob("*.litmus"):
            found, _ = self.ran(file)
            self.assertTrue(all(outcome["seen"] for outcome in found["outcomes"]), found)

    def test_correct_programs_never_fail(self):
        for file in (ALGORITHMS / "exchange_sum.cu", CASES / "features.cu", CASES / "claims.cu"):
            found, hardware = self.ran(file)
            self.assertEqual(hardware["hits"] + hardware["abandoned"], 0, found)
            self.assertGreater(hardware["runs"], hardware["discarded"] + hardware["unlisted"])

    def test_random_programs_do_only_what_the_model_allows(self):
        write_programs(self.folder, 12)
        for found in results("run", self.folder, "--seconds", 1, "--timeout", 5):
            self.assertTrue(found["hardware"]["runs"] and not found["hardware"]["contradicts_model"], found)

    def test_a_counterexample_is_replayed(self):
        found, hardware = self.ran(ALGORITHMS / "cas_max_no_recheck.cu")
        steered = sum(outcome.get("steered", 0) for outcome in found["outcomes"] if outcome["hit"])
        self.assertGreater(steered, hardware["schedules"]["steered"]["runs"] / 4)

    def test_a_broken_claim_is_shown_with_its_inputs(self):
        _, hardware = self.ran(CASES / "claims.cu", "-DSIGN=1")
        self.assertRegex(hardware["failure"], r"^best is not .* any\(\) giving .*-\d")

    def test_an_endless_loop_is_abandoned_and_is_no_hit(self):
        _, hardware = self.ran(CASES / "endless.cu")
        self.assertEqual((hardware["abandoned"], hardware["hits"]), (hardware["runs"], 0))

    def test_a_stray_access_fails_its_own_run(self):
        _, hardware = self.ran(CASES / "stray.cu")
        self.assertEqual(hardware["hits"], hardware["runs"])
        self.assertIn("out of bounds", hardware["failure"])
