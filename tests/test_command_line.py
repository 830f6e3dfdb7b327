"""What every command shares: help, shards, reports for CI, files as people save them, limits and interruptions."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

from tool import BINARY, ROOT, InFolder, call, result, results

CLASSIC = ROOT / "litmus" / "classic"
MP = (CLASSIC / "MP.litmus").read_text()
COUNTER = (ROOT / "tests" / "package" / "counter.cu").read_text()
RACY = "#define PLAIN\n" + COUNTER
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
COMMANDS = [["check"], ["prove"], ["explain"], ["run"], ["compare", "--against", "sc"]]
# Far more states than any test waits for.
ENDLESS = """#include <cassert>
__managed__ unsigned long long x;
__global__ void mix() {
  for (int i = 0; i < 50; ++i) atomicExch(&x, atomicAdd(&x, threadIdx.x) * 31 + threadIdx.x);
}
int main() {
  mix<<<1, 16>>>();
  cudaDeviceSynchronize();
  assert(x != 1);
}
"""


# Takes NVRTC hours, and ever more memory.
BOMB = "".join(f"#define A{level + 1} A{level} A{level}\n" for level in range(32))
BOMB += "#define A0 x++;\nint main() { int x = 0; A32 }"
# Takes Z3 minutes to turn into bits.
WIDE = """#include <warpproof.cuh>
__global__ void k() {
  auto x = warpproof::any<unsigned long long>(), y = warpproof::any<unsigned long long>();
  for (int i = 0; i < 400; ++i) x = x * y % (y | 3) + x / (y ^ i | 1), y = y * y + x;
  assert(x != 12345);
}
int main() { k<<<4, 1>>>(); }
"""
# Keeps Z3 in one query.
FACTORING = """#include <warpproof.cuh>
int main() {
  unsigned long long a = warpproof::any<unsigned>(), b = warpproof::any<unsigned>();
  assert(a * b != 18446744073709551557ULL / 4 - 56);
}
"""


class Usage(InFolder):
    def test_help_names_every_command(self):
        for arguments, status in [((), 2), (("--help",), 0), (("lock.cu",), 2)]:
            done = call(*arguments)
            self.assertEqual(done.returncode, status)
            for command in ("check", "prove", "run", "explain", "doctor", "completion"):
                self.assertRegex(done.stdout + done.stderr, rf"\n +{command} ")
        self.assertIn("'lock.cu' is not a command", done.stderr)
        self.assertRegex(call("--version").stdout, r"^warpproof \d+\.\d+\.\d+\n$")

    def test_a_bad_option_is_refused_before_any_work(self):
        test = self.write("MP.litmus", MP)
        for options, cause in [
            (["--shard", "0/2"], "from 1 to N"),
            (["--shard", "3/2"], "from 1 to N"),
            (["--shard", "1/2x"], "from 1 to N"),
            (["--memory", "8"], "with its unit"),
            (["--timeout", "0"], "--timeout"),
            (["--html", self.folder / "absent" / "page.html"], "No such file"),
            (["--junit", self.folder], "Is a directory"),
            (["--sarif", test], "name a file for the report"),
        ]:
            with self.subTest(options):
                done = call("check", *options, test)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(cause, done.stderr)
        self.assertEqual(test.read_text(), MP)

    def test_a_report_whose_name_is_left_out_replaces_no_input(self):
        test, saved = self.write("MP.litmus", MP), self.write("saved", call("check", CLASSIC, "--json").stdout)
        for command, option, file in [
            ("explain", "--svg", test),
            ("explain", "--dot", test),
            ("report", "--html", saved),
        ]:
            before = file.read_text()
            done = call(command, option, file, saved if command == "report" else CLASSIC / "SB.litmus")
            self.assertEqual((done.returncode, file.read_text()), (2, before))

    def test_compare_refuses_the_reports_that_it_cannot_write(self):
        done = call("compare", CLASSIC / "MP.litmus", "--against", "sc", f"--junit={self.folder}/out.xml")
        self.assertEqual(done.returncode, 2)
        self.assertIn("--junit", done.stderr)

    def test_bash_completes_commands_options_and_choices(self):
        script = call("completion", "bash").stdout + 'COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _warpproof\n'
        for words, expected in [
            (["pro"], "prove"),
            (["check", "--eng"], "--engine"),
            (["check", "--engine", ""], "auto z3 explore"),
            (["explain", "--model", "r"], "rc11"),
            (["check", "lo"], ""),
        ]:
            command = ["bash", "-c", script + 'echo "${COMPREPLY[*]}"', "bash", "warpproof", *words]
            self.assertEqual(subprocess.check_output(command, text=True).strip(), expected)

    def test_a_terminal_gets_colour_unless_it_is_refused(self):
        for refusal, coloured in [("", True), ("1", False)]:
            ours, theirs = pty.openpty()
            environment = {**os.environ, "NO_COLOR": refusal}
            subprocess.run([BINARY, "check", CLASSIC / "MP.litmus"], stdout=theirs, env=environment, check=True)
            self.assertEqual(b"\033[" in os.read(ours, 4096), coloured)
            os.close(ours)
            os.close(theirs)

    def test_expect_turns_only_that_verdict_into_success(self):
        files = [self.write("racy.cu", RACY), self.write("MP.litmus", MP), self.write("bad.litmus", "?")]
        self.assertEqual([call("check", "--expect", "violated", file).returncode for file in files], [0, 1, 2])

    def test_results_that_cannot_be_written_are_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([BINARY, "check", CLASSIC], stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot write", done.stderr)


class Shards(InFolder):
    def names(self, *arguments):
        return sorted(os.path.basename(found["file"]) for found in results("check", *arguments))

    def test_shards_hold_every_test_once(self):
        shards = [self.names(CLASSIC, "--shard", f"{shard}/3") for shard in (1, 2, 3)]
        self.assertTrue(all(shards))
        self.assertEqual(sorted(sum(shards, [])), self.names(CLASSIC))

    def test_a_test_keeps_its_shard_whatever_its_folder_and_company(self):
        for name in self.names(CLASSIC, "--shard", "2/3"):
            copy = self.write(name, MP)
            self.assertEqual(self.names("--shard", "2/3", copy), [name])
        self.assertEqual(call("check", copy, "--shard", "1/3").returncode, 0)


class ReportsForCi(InFolder):
    def setUp(self):
        super().setUp()
        self.write('suite/a <&"> é#.cu', RACY)
        self.write("suite/bad.litmus", b"\x01\xff\xe2<]]>")
        self.write("suite/MP.litmus", MP)

    def test_junit_tells_passes_failures_and_errors_apart(self):
        self.assertEqual(call("check", "suite", "--junit", "out.xml", cwd=self.folder).returncode, 2)
        (suite,) = ElementTree.parse(self.folder / "out.xml").getroot()
        self.assertEqual([suite.get(count) for count in ("tests", "failures", "errors")], ["3", "1", "1"])
        cases = {case.get("name"): [child.tag for child in case] for case in suite}
        expected = {"suite/MP.litmus": [], 'suite/a <&"> é#.cu': ["failure"], "suite/bad.litmus": ["error"]}
        self.assertEqual(cases, expected)
        self.assertIn("++total;", suite[1][0].text)

    def test_sarif_points_at_the_faulty_line(self):
        printed = call("check", "suite", "--format", "sarif", "--sarif", "out.sarif", cwd=self.folder).stdout
        self.assertEqual(printed, (self.folder / "out.sarif").read_text())
        (run,) = json.loads(printed)["runs"]
        by_rule = {entry["ruleId"]: entry for entry in run["results"]}
        self.assertEqual(set(by_rule), {rule["id"] for rule in run["tool"]["driver"]["rules"]})
        self.assertEqual([by_rule[rule]["level"] for rule in ("data-race", "error")], ["error", "error"])
        place = by_rule["data-race"]["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], "suite/a%20%3C%26%22%3E%20%C3%A9%23.cu")
        self.assertIn("++total;", RACY.splitlines()[place["region"]["startLine"] - 1])
        self.assertGreater(len(by_rule["data-race"]["codeFlows"][0]["threadFlows"]), 1)

    def test_large_reports_are_whole_and_in_order_even_with_no_temporary_folder(self):
        racy = MP.replace("relaxed.gpu", "weak").replace("exists", "~exists")
        names = [f"large/{'long' * 50}{index:04}.litmus" for index in range(1000)]
        for name in names:
            self.write(name, racy)
        self.write("saved", call("check", *reversed(names), "--json", cwd=self.folder).stdout)
        for folder in (self.folder, self.folder / "absent"):
            options = ["--sarif", "out.sarif", "--junit", "out.xml"]
            call("report", "saved", *options, cwd=self.folder, env={"TMPDIR": str(folder)})
            self.assertGreater((self.folder / "out.xml").stat().st_size, 1 << 20)
            self.assertEqual(
                [case.get("name") for case in ElementTree.parse(self.folder / "out.xml").getroot()[0]], names
            )
            (run,) = json.loads((self.folder / "out.sarif").read_text())["runs"]
            places = [one["locations"][0]["physicalLocation"] for one in run["results"] if one["level"] == "error"]
            self.assertEqual([place["artifactLocation"]["uri"] for place in places], names)
        self.assertEqual(list(self.folder.glob("warpproof*")), [])

    def test_a_report_that_cannot_be_written_costs_no_other(self):
        done = call("check", "suite/MP.litmus", "--sarif", "/dev/full", "--junit", "out.xml", cwd=self.folder)
        self.assertEqual(done.returncode, 2)
        self.assertIn("<testsuites>", (self.folder / "out.xml").read_text())

    def test_a_report_is_written_through_a_link(self):
        (self.folder / "link.xml").symlink_to(self.write("old.xml", "old"))
        call("check", "suite/MP.litmus", "--junit", "link.xml", cwd=self.folder)
        self.assertIn("<testsuites>", (self.folder / "old.xml").read_text())


class SavedFiles(InFolder):
    def gist(self, *arguments):
        found = result("check", *arguments)
        findings = [(one["kind"], [place["line"] for place in one["places"]]) for one in found["findings"]]
        return found["verdict"], findings, found["outcomes"]

    def variants(self, text, comment):
        return {
            "crlf": text.replace("\n", "\r\n"),
            "mark": "\ufeff" + text,
            "tabs": text.replace("  ", "\t"),
            "no newline": text.rstrip(),
            "scripts": text + comment.format("原子 атом ذرة 🚀"),
            "latin-1": (text + comment.format("größe")).encode("latin-1"),
        }

    def test_the_way_a_file_is_saved_changes_nothing(self):
        model = (ROOT / "models" / "sc.cat").read_text()
        main = self.write("main.cu", "#include <racy.cuh>\n")
        for name, text, comment, arguments in [
            ("MP.litmus", MP, "(* {} *)", lambda path: [path]),
            ("racy.cu", RACY, "// {}", lambda path: [path]),
            ("racy.cuh", RACY, "// {}", lambda path: [main, "-I", path.parent]),
            ("own.cat", model, "(* {} *)", lambda path: [CLASSIC / "MP.litmus", "--model", path]),
        ]:
            clean = self.gist(*arguments(self.write(name, text)))
            self.assertNotEqual(clean[0], "error")
            for variant, content in self.variants(text, comment).items():
                with self.subTest(file=name, variant=variant):
                    self.assertEqual(self.gist(*arguments(self.write(f"my файлы/{variant}/{name}", content))), clean)

    def test_what_cannot_be_read_is_named(self):
        for content, cause in [
            (MP.encode("utf-16"), "UTF-16"),
            (MP.replace("\n", "\r"), "CR alone"),
            (MP.replace("\n", "\r", 1), "CR alone"),
            (MP.replace(" | ", "\u00a0| ", 1), "U+00A0"),
            (MP.replace("exists", "exists " + "(" * 5000), "limit of 200"),
        ]:
            with self.subTest(cause):
                found = result("check", self.write("test.litmus", content))
                self.assertEqual(found["verdict"], "error")
                self.assertIn(cause, found["reason"])
        os.truncate(self.write("huge.litmus", MP), 1 << 32)
        self.assertIn("limit of 64 MiB", result("check", self.folder / "huge.litmus")["reason"])

    def test_hidden_files_in_a_folder_are_not_tests(self):
        self.write("MP.litmus", MP)
        self.write("._MP.litmus", b"\0\5\26\7")
        self.assertEqual(result("check", self.folder)["verdict"], "verified")


def children_of(parent):
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"PPid:\t{parent}\n" in status.read_text():
                yield int(status.parent.name)


def is_large(process):
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) > 30_000


class EndingEarly(InFolder):
    def setUp(self):
        super().setUp()
        self.tests = [self.write("a.litmus", MP), self.write("b.cu", ENDLESS), self.write("c.litmus", MP)]

    def test_a_signal_keeps_the_finished_results(self):
        for sent, status in [(signal.SIGINT, 3), (signal.SIGTERM, 143)]:
            command = [BINARY, "check", "-j1", "--json", "--junit", self.folder / "out.xml", *self.tests]
            with self.subTest(sent), subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                first = json.loads(process.stdout.readline())
                process.send_signal(sent)
                rest = [json.loads(line) for line in process.stdout]
                self.assertEqual([one["verdict"] for one in [first, *rest]], ["verified", "unknown", "unknown"])
                self.assertTrue(all("interrupted" in one["reason"] for one in rest))
                self.assertEqual(process.wait(), status)
                self.assertEqual(ElementTree.parse(self.folder / "out.xml").getroot()[0].get("errors"), "2")

    def test_a_signal_that_comes_twice_during_an_endless_compilation_keeps_the_results(self):
        self.write("b.cu", BOMB)
        with subprocess.Popen([BINARY, "check", "-j1", "--json", *self.tests], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            for pause in (0.3, 0.01):
                time.sleep(pause)
                process.send_signal(signal.SIGTERM)
            self.assertEqual([json.loads(line)["reason"] for line in process.stdout], ["interrupted"] * 2)

    def test_a_limit_costs_only_the_test_that_meets_it(self):
        for options, cause in [(["--timeout", "0.5"], "--timeout"), (["--memory", "128MB"], "--memory")]:
            with self.subTest(cause):
                found = sorted(results("check", *self.tests, *options), key=lambda one: one["file"])
                self.assertEqual([one["verdict"] for one in found], ["verified", "unknown", "verified"])
                self.assertIn(cause, found[1]["reason"])

    def test_the_limits_cover_compiling_in_every_command(self):
        files = [self.write("b.cu", BOMB), self.write("c.cu", COUNTER)]
        for command in COMMANDS:
            with self.subTest(command):
                first, second = results(*command, "-j1", *files, "--memory", "128MB", env=NO_GPU)
                self.assertEqual(first.get("verdict", first.get("comparison")), "unknown")
                self.assertEqual(first["reason"], "memory ran out while compiling (see --memory)")
                self.assertNotIn("compiling", second.get("reason", ""))
        found = result("check", files[0], "--timeout", "0.2")
        self.assertEqual(
            (found["verdict"], found["reason"]), ("unknown", "time ran out while compiling (see --timeout)")
        )

    def test_no_command_waits_for_nvrtc_or_z3_after_a_signal(self):
        for command, stuck in [(command, stuck) for command in COMMANDS[-2:] for stuck in (BOMB, FACTORING)]:
            self.write("b.cu", stuck)
            line = [BINARY, *command, "-j1", "--json", "--engine", "z3", "--timeout", "600", *self.tests]
            environment = {**os.environ, **NO_GPU}
            with self.subTest(command), subprocess.Popen(line, stdout=subprocess.PIPE, env=environment) as process:
                self.addCleanup(process.kill)
                self.assertNotIn("reason", json.loads(process.stdout.readline()))
                time.sleep(0.3)
                process.send_signal(signal.SIGINT)
                # The pipe closes only when NVRTC's process has ended too.
                rest = [json.loads(line) for line in process.stdout]
                self.assertEqual(["interrupted" in one["reason"] for one in rest], [True, True])

    def test_a_time_out_that_comes_while_z3_takes_in_a_query_is_not_lost(self):
        command = [BINARY, "prove", self.write("wide.cu", WIDE), "--timeout", "2", "--memory", "2GB"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        self.assertEqual(done.returncode, 3)
        self.assertNotIn("memory ran out", done.stdout)

    def test_a_crash_of_nvrtc_costs_one_test(self):
        files = [self.write("b.cu", BOMB), self.write("c.cu", COUNTER)]
        with subprocess.Popen([BINARY, "check", "-j1", "--json", *files], stdout=subprocess.PIPE) as process:
            while not (workers := [pid for pid in children_of(process.pid) if is_large(pid)]):
                time.sleep(0.02)
            os.kill(workers[0], signal.SIGKILL)
            first, second = map(json.loads, process.stdout)
        self.assertEqual((first["verdict"], first["reason"]), ("unknown", "NVRTC crashed (Killed)"))
        self.assertEqual(second["verdict"], "verified")
