"""litmus/generate.py."""

import subprocess
import sys

from tool import ROOT, InFolder, results


class Generator(InFolder):
    def run_generator(self, name, *options):
        command = [sys.executable, ROOT / "litmus" / "generate.py", self.folder / name, *options]
        return subprocess.run(command, capture_output=True, text=True)

    def generate(self, name, *options):
        self.assertEqual(self.run_generator(name, *options).returncode, 0)
        return {path.stem: path.read_text() for path in (self.folder / name).rglob("*.litmus")}

    def test_every_cycle_is_forbidden_by_sc_and_possible_without_it(self):
        tests = self.generate("all", "--threads", "4", "--orders", "relaxed", "--fences", "none", "--scopes", "gpu")
        self.assertGreater(len(tests), 100)
        for model, allowed in (("sc", False), (self.write("anything.cat", "empty 0"), True)):
            answers = [line["condition"] for line in results("check", "--model", model, self.folder / "all")]
            self.assertEqual(answers, [allowed] * len(tests))

    def test_symmetric_variants_are_written_once(self):
        options = ["--placements", "device", "--scopes", "gpu", "--orders", "relaxed", "--fences", "none", "sc"]
        self.assertEqual(len(self.generate("mp", "--shapes", "MP", *options)), 4)
        self.assertEqual(len(self.generate("sb", "--shapes", "SB", *options)), 3)
        rotations = ["--cycle", "PodWW Rfe PodRR Fre", "--cycle", "PodRR Fre PodWW Rfe"]
        self.assertEqual(self.generate("cycles", *rotations, *options), self.generate("mp", "--shapes", "MP", *options))

    def test_scope_must_cover_the_placement(self):
        places, scopes = ["warp", "block", "cluster", "device", "system"], ["cta", "cluster", "gpu", "sys"]
        options = ["--orders", "acq_rel", "--fences", "none", "--placements", *places, "--scopes", *scopes]
        self.assertEqual(len(self.generate("mp", "--shapes", "MP", *options)), 20)
        for line in results("check", self.folder / "mp"):
            scope, place = line["file"].removesuffix(".litmus").rsplit("+", 1)[1].split("@")
            self.assertEqual(line["condition"], scopes.index(scope) + 1 < places.index(place), line["file"])

    def test_the_output_is_the_same_each_time(self):
        options = ["--threads", "3", "--placements", "mixed", "--limit", "200"]
        first = self.generate("first", *options)
        self.assertEqual(len(first), 200)
        self.assertEqual(first, self.generate("second", *options))

    def test_a_bad_cycle_is_explained(self):
        for cycle, cause in (("Rfe Rfe", "must start at"), ("PodWW Rfe Fre", "come back"), ("Banana", "not an edge")):
            done = self.run_generator("bad", "--cycle", cycle)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)
