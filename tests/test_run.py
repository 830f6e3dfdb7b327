"""`run`, `report` and `doctor` with no GPU, and with a stand-in for the driver."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from tool import BINARY, ROOT, InFolder, call, result, results

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
CLASSIC = ROOT / "litmus" / "classic"
MP, SB = CLASSIC / "MP.litmus", CLASSIC / "SB.litmus"
CASES = ROOT / "tests" / "cases" / "gpu"


def two_threads(first, second, places="P0@cta 0,gpu 0 | P1@cta 0,gpu 0", condition="exists (x == 0)"):
    rows = "".join(f"{a} | {b};\n" for a, b in zip(first, second, strict=True))
    return f"PTX t\n{{ x=0; }}\n{places};\n{rows}{condition}\n"


class WithoutGpu(InFolder):
    def emitted(self, *files):
        return results("run", *files, "--emit", self.folder, "--timeout", 2, env=NO_GPU)

    def test_the_model_half_is_given_and_the_rest_is_said_to_be_skipped(self):
        done = call("run", MP, env=NO_GPU)
        self.assertEqual(done.returncode, 0)
        self.assertIn("the hardware half was skipped", done.stdout)
        self.assertIn("1:r0=1; 1:r1=0;", done.stdout)

    def test_asking_for_a_gpu_is_an_error(self):
        done = call("run", MP, "--gpu", "0", env=NO_GPU)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("warpproof doctor", done.stderr)

    def test_doctor_names_what_is_missing(self):
        done = call("doctor", env=NO_GPU)
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stdout, "ok +compiler: NVRTC.*\nmissing +driver")

    def test_bad_settings_are_refused(self):
        for settings, cause in (("warps=99", "from 1 to 32"), ("speed=1", "no setting speed")):
            done = call("run", MP, "--settings", settings)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)

    def test_litmus_kernels_assemble_and_keep_their_instructions(self):
        files = [*CLASSIC.glob("*.litmus"), *CASES.glob("*.litmus")]
        self.emitted(*files)
        self.assertEqual(len(list(self.folder.glob("*.cubin"))), len(files))
        (source,) = self.folder.glob("*MP+rel-acq.litmus.cu")
        self.assertRegex(
            source.read_text(), r"(?s)st\.relaxed\.gpu.*st\.release\.gpu.*ld\.acquire\.gpu.*ld\.relaxed\.gpu"
        )

    @unittest.skipUnless(shutil.which("ptxas"), "ptxas is not installed")
    def test_rewritten_programs_assemble(self):
        files = [ROOT / "litmus" / "algorithms" / "exchange_sum.cu", *CASES.glob("*.cu")]
        self.emitted(*files)
        for file in files:
            self.assertTrue(list(self.folder.glob(f"*{file.name}.0.natural.ptx")), file)
        for module in self.folder.glob("*.ptx"):
            subprocess.run(["ptxas", "-O0", "-arch=sm_90", module, "-o", os.devnull], check=True)

    def test_a_natural_kernel_gains_no_fence_and_its_loop_has_a_budget(self):
        self.emitted(CASES / "endless.cu")
        (module,) = self.folder.glob("*.natural.ptx")
        kernel = module.read_text().split(".entry ")[-1]
        self.assertNotRegex(kernel, "membar|fence|acquire|release|__warpproof_before")
        self.assertIn("__warpproof_check_budget", kernel)

    def test_what_cannot_be_run_says_why(self):
        store, wait = ["st.weak x, 1"], ["bar.cta.sync 1", "bar.cta.sync 2"]
        tests = {
            "two GPUs": two_threads(store, store, "P0@cta 0,gpu 0 | P1@cta 0,gpu 1"),
            "`red`": two_threads(["red.acq_rel.gpu.add x, 1"], store),
            "hang the GPU": two_threads(wait, wait[::-1]),
            "x86": "X86 t\n{ x=0; }\nP0;\nMOV [x],$1;\nexists (x=1)\n",
        }
        for reason, text in tests.items():
            (found,) = self.emitted(self.write("t.litmus", text))
            self.assertIn(reason, found["hardware"]["skipped"])

    def test_the_example_results_can_be_shown(self):
        done = call("report", *(ROOT / "examples" / "results").glob("*.jsonl"), "-v", env=NO_GPU)
        self.assertIn("on NVIDIA H", done.stdout)
        self.assertIn("tests with a forbidden outcome seen: 0", done.stdout)


class WithFakeDriver(InFolder):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        library, source = Path(folder.name) / "libcuda.so.1", ROOT / "tests" / "fake_driver.cc"
        subprocess.run(["g++", "-std=c++20", "-shared", "-fPIC", f"-I{ROOT}", source, "-o", library], check=True)
        cls.env = {"LD_LIBRARY_PATH": f"{folder.name}:{os.environ.get('LD_LIBRARY_PATH', '')}"}

    def runs(self, *arguments):
        found = results("run", *arguments, "--seconds", 0.03, env=self.env)
        return {Path(each["file"]).name: each["hardware"] for each in found}

    def test_a_trap_or_a_hang_costs_one_test(self):
        found = self.runs(CLASSIC / "WRC.litmus", MP, CLASSIC / "IRIW.litmus", SB, "-j1")
        self.assertIn("a trap", found["WRC.litmus"]["fault"])
        self.assertIn("did not answer", found["IRIW.litmus"]["fault"])
        self.assertTrue(found["MP.litmus"]["runs"] and found["SB.litmus"]["hits"])

    def test_tests_are_shared_among_all_gpus(self):
        found = self.runs(MP, SB, "--gpu", "all")
        self.assertEqual({each["device"] for each in found.values()}, {"Fake 0 (sm_90)", "Fake 1 (sm_90)"})
        self.assertIn("no GPU 2", call("run", MP, "--gpu", "1,2", env=self.env).stderr)

    def test_a_driver_that_stops_at_cuda_12_gets_code_that_it_knows(self):
        hardware = result("run", SB, "--seconds", 0.01, env={**self.env, "FAKE_CUDA_12": "1"})["hardware"]
        self.assertEqual((hardware["driver"], hardware.get("fault")), ("driver for CUDA 12.0", None))
        self.assertGreater(hardware["runs"], 0)

    def test_the_models_half_stands_if_nvrtc_is_missing_or_does_not_know_the_gpu(self):
        for change, advice in (
            ({"FAKE_FUTURE": "1"}, "does not know the GPU"),
            ({"WARPPROOF_NVRTC": "none"}, "not found"),
        ):
            found = result("run", MP, env={**self.env, **change})
            self.assertEqual(found["verdict"], "verified")
            self.assertIn(advice, found["hardware"]["skipped"])

    def test_a_signal_keeps_the_runs_so_far_while_the_gpu_hangs(self):
        command = [BINARY, "run", "-j1", "--json", "--seconds", "1", MP, CLASSIC / "IRIW.litmus"]
        environment = {**os.environ, **self.env, "FAKE_HANG": str(self.folder / "hanging")}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as running:
            while not (self.folder / "hanging").exists():
                time.sleep(0.02)
            running.send_signal(signal.SIGINT)
            first, second = map(json.loads, running.stdout)
        self.assertEqual((first["verdict"], second["verdict"]), ("verified", "verified"))
        self.assertTrue(first["hardware"]["runs"] and not first["hardware"]["finished"])
        self.assertEqual(second["hardware"]["skipped"], "interrupted")

    def test_a_forbidden_outcome_exits_4(self):
        done = call("run", SB, "--model", "sc", "--seconds", 0.01, env=self.env)
        self.assertEqual(done.returncode, 4)
        self.assertIn("FORBIDDEN", done.stdout)

    def test_a_killed_campaign_resumes_and_a_finished_one_is_kept(self):
        saved = self.write("saved.jsonl", "")
        command = [BINARY, "run", MP, "--seconds", "0.5", "--save", saved]
        with subprocess.Popen(command, env={**os.environ, **self.env}, stdout=subprocess.DEVNULL) as running:
            while b"\n" not in saved.read_bytes() and running.poll() is None:
                pass
            running.send_signal(signal.SIGKILL)
        first = saved.read_text().splitlines()[0]
        saved.write_text(f"{first}\n{first[:200]}")
        before, resumed = json.loads(first)["hardware"], self.runs(MP, "--save", saved)["MP.litmus"]
        self.assertEqual((before["finished"], resumed["finished"]), (False, True))
        self.assertEqual(resumed["campaign"], before["campaign"])
        self.assertGreater(resumed["runs"], before["runs"])
        self.assertEqual(self.runs(MP, "--save", saved)["MP.litmus"], resumed)
        self.assertEqual(result("report", saved)["hardware"], resumed)

    def test_campaigns_add_up_once_each(self):
        a, b = self.folder / "a.jsonl", self.folder / "b.jsonl"
        total = sum(self.runs(SB, "--save", file)["SB.litmus"]["hits"] for file in (a, b))
        self.assertEqual(result("report", a, b, a)["hardware"]["hits"], total)

    def test_saved_runs_are_compared_with_another_model_and_another_gpu(self):
        saved = self.folder / "saved.jsonl"
        self.runs(SB, "--save", saved)
        self.assertEqual(call("report", saved).returncode, 0)
        self.assertEqual(call("report", saved, "--model", "sc").returncode, 4)
        other = result("report", saved)
        other["hardware"]["device"] = "Other"
        other["outcomes"][1]["natural"] = 7
        shown = call("report", saved, self.write("other.jsonl", json.dumps(other))).stdout
        self.assertIn("outcomes that only some showed: 1", shown)
        self.assertRegex(shown, r"never in \S+ runs on Fake 0 .*\n +7 in \S+ runs on Other")

    def test_a_file_that_holds_something_else_is_left_alone(self):
        for content in ("my notes\n", '{"format": 99}\n', "[" * 100_000):
            notes = self.write("notes.txt", content)
            for command in (("run", MP, "--save", notes), ("report", notes)):
                done = call(*command, env=self.env)
                self.assertEqual(done.returncode, 2)
                self.assertIn("notes.txt:1: ", done.stderr)
            self.assertEqual(notes.read_text(), content)
