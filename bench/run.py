#!/usr/bin/env python3
"""Time warpproof beside each peer that is installed, and print the ratios as Markdown.

herd7 and genmc are found on PATH or through HERD7 and GENMC. HERDLIB names herd7's folder of models,
and DAT3M_HOME a built copy of Dartagnan. docs/performance.md describes the method.
"""

import argparse
import csv
import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import workloads
from measure import CAPPED, Command, Cost, measure
from workloads import ALGORITHMS

ROOT = Path(__file__).resolve().parent.parent
PTX_MODEL = ROOT / "models" / "ptx.cat"
DECIDED = r"^(verified|violated)\b"
VERIFIED = r"^verified\b"
# Each peer's largest size within a minute, and for Dartagnan the unrolling that covers the loops.
GENMC_SIZES = {"exchange sum": 4, "CAS maximum": 6, "atomic add": 9, "spin lock": 9}
DARTAGNAN_SIZES = {
    "exchange sum": (3, 3),
    "CAS maximum": (4, 5),
    "atomic add": (8, 1),
    "ticket lock": (7, 1),
    "spin lock": (8, 1),
}


@dataclass(frozen=True)
class Row:
    work: str
    ours: Sequence[Command]
    peer: str = ""
    theirs: Sequence[Command | None] = ()  # None for a peer that is not installed


class Bench:
    def __init__(self, binary: Path, suites: Path | None, folder: Path) -> None:
        self.binary, self.suites, self.folder = binary, suites, folder

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name.replace(" ", "_")
        path.write_text(text)
        return path

    def warpproof(self, *words: object, expect: str = VERIFIED, times: int = 1) -> Command:
        # The cap on CPU time does the limiting, so that a busy machine does not fail a row.
        return Command([self.binary, *words, "-j1", "--timeout", 3600], expect, times, {"WARPPROOF_CACHE": "off"})

    def herd(self, model: str, files: Sequence[Path]) -> Command | None:
        program = shutil.which(os.environ.get("HERD7", "herd7"))
        library = ["-set-libdir", os.environ["HERDLIB"]] if "HERDLIB" in os.environ else []
        # herd7 skips a test that has the name of an earlier one.
        names = {file.read_text().split()[1] for file in files}
        return Command([program, *library, "-model", model, *files], "^Observation", len(names)) if program else None

    def genmc(self, file: Path, *options: str) -> Command | None:
        program = shutil.which(os.environ.get("GENMC", "genmc"))
        words = [program, "-rc11", "-disable-estimation", "-nthreads=1", *options, file]
        return Command(words, "No errors were detected") if program else None

    def dartagnan(self, files: Sequence[Path], *options: str, expect: str = "^Result") -> Command | None:
        if "DAT3M_HOME" not in os.environ:
            return None
        home = Path(os.environ["DAT3M_HOME"])
        target = home / "dartagnan" / "target"
        words = ["java", "-XX:TieredStopAtLevel=1", "-jar", target / "dartagnan.jar", home / "cat" / "ptx-v7.5.cat"]
        environment = {"DAT3M_OUTPUT": str(self.folder), "LD_LIBRARY_PATH": str(target / "libs")}
        return Command([*words, "--method=eager", "--solver=yices2", *options, *files], expect, len(files), environment)

    def table(self, name: str) -> dict[str, list[Path]]:
        """A conformance table's files, by their options; nothing without the suites."""
        batches: dict[str, list[Path]] = defaultdict(list)
        if self.suites:
            with (self.suites / name).open(newline="") as lines:
                for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                    batches[row.get("options", "")].append((self.suites / name).parent / row["file"])
        return batches

    def check_all(self, files: Sequence[Path], *options: object) -> Command:
        return self.warpproof("check", *options, *files, expect=DECIDED + r".*\.litmus", times=len(files))

    def corpora(self) -> Iterator[Row]:
        for suite in ("ptx", "study"):
            for files in self.table(f"{suite}/expected.tsv").values():
                theirs = [self.dartagnan(files, "--property=program_spec")]
                yield Row(f"{suite}, {len(files)} tests", [self.check_all(files)], "Dartagnan", theirs)
                if suite == "ptx":
                    yield Row("ptx, Z3 alone", [self.check_all(files, "--engine", "z3")], "Dartagnan", theirs)
        for suite, ours, model in (("x86", "tso", "x86tso.cat"), ("c11", "rc11", "rc11.cat")):
            if files := self.table(f"{suite}/expected.tsv").get(f"--model {ours}", []):
                log = self.warpproof("check", "--format", "herd", *files, expect="^Observation", times=len(files))
                yield Row(f"{suite}, {len(files)} tests, all outcomes", [log], "herd7", [self.herd(model, files)])

    def progress(self) -> Iterator[Row]:
        ours, theirs = [], []
        batches = self.table("ptx/progress.tsv")
        for options, files in batches.items():
            model = options.split()[-1].replace("-", "_")
            ours.append(self.check_all(files, *options.split()))
            theirs.append(self.dartagnan(files, "--property=termination", "--bound=4", f"--modeling.progress={model}"))
        if batches:
            yield Row(f"ptx termination, {sum(map(len, batches.values()))} rows", ours, "Dartagnan", theirs)

    def ring(self) -> Iterator[Row]:
        for threads, peer in ((14, "herd7"), (20, "GenMC")):
            test = self.write(f"ring{threads}.litmus", workloads.ring_litmus(threads))
            ours = self.warpproof("check", "--format", "herd", test, expect=f"^States {2**threads}$")
            in_c = self.write(f"ring{threads}.c", workloads.ring_c11(threads))
            theirs = self.herd("rc11.cat", [test]) if peer == "herd7" else self.genmc(in_c)
            yield Row(f"store-buffering ring, {threads} threads", [ours], peer, [theirs])

    def algorithms(self) -> Iterator[Row]:
        for name, largest in GENMC_SIZES.items():
            for threads in (largest - 1, largest):
                cuda = self.write(f"{name}{threads}.cu", workloads.in_cuda(ALGORITHMS[name], threads))
                in_c = self.write(f"{name}{threads}.c", workloads.in_c11(ALGORITHMS[name], threads))
                # GenMC's spin-loop reduction misses faults in a loop that keeps what a failed CAS returned.
                options = ["-disable-spin-assume"] if name == "CAS maximum" else []
                ours = self.warpproof("check", cuda)
                yield Row(f"{name}, {threads} threads", [ours], "GenMC", [self.genmc(in_c, *options)])

    def z3(self) -> Iterator[Row]:
        # Dartagnan's model does not look for races, so ours is spared that too.
        model = self.write("no-races.cat", re.sub("^flag .*", "", PTX_MODEL.read_text(), flags=re.MULTILINE))
        for name, (threads, bound) in DARTAGNAN_SIZES.items():
            test = self.write(f"{name}{threads}.litmus", workloads.in_ptx_dialect(ALGORITHMS[name], threads))
            options = ("--property=program_spec", f"--bound={bound}")
            theirs = self.dartagnan([test], *options, expect="^Result: (PASS|UNKNOWN)")
            ours = self.warpproof("check", "--engine", "z3", "--model", model, test)
            yield Row(f"{name}, {threads} threads, Z3 alone", [ours], "Dartagnan", [theirs])

    def scale(self) -> Iterator[Row]:
        for options, files in self.table("scale/expected.tsv").items():
            size = options.split()[0]
            for file in files:
                yield Row(f"{file.name} {size}", [self.warpproof("check", size, file)])

    def on_all_cores(self, work: str, *words: object, expect: str = VERIFIED) -> Row:
        alone = self.warpproof(*words, expect=expect)
        together = replace(alone, words=[word for word in alone.words if word != "-j1"], all_cores=True)
        return Row(f"{work}, on all cores", [together], "one core", [alone])

    def cores(self) -> Iterator[Row]:
        for name, threads in (("exchange sum", 9), ("CAS maximum", 9), ("spin lock", 17), ("ticket lock", 256)):
            cuda = self.write(f"{name}.cu", workloads.in_cuda(ALGORITHMS[name], threads))
            yield self.on_all_cores(f"{name}, {threads} threads", "check", "--engine", "explore", cuda)
        test = self.write("ring.litmus", workloads.ring_litmus(19))
        yield self.on_all_cores("store-buffering ring, 19 threads", "check", test)

    def latency(self) -> Iterator[Row]:
        yield Row("one small .litmus file", [self.warpproof("check", ROOT / "litmus" / "classic" / "MP.litmus")])
        small = self.write("small.cu", workloads.in_cuda(ALGORITHMS["atomic add"], 2))
        yield Row("one small .cu file", [self.warpproof("check", small)])
        library = Command([self.binary, "check", self.write("library.cu", workloads.with_libcudacxx())], VERIFIED)
        measure(library, 60, self.folder)
        yield Row("a second check of a file that includes libcu++", [library])

    def generated(self) -> Iterator[Row]:
        own_model = self.write("own.cat", PTX_MODEL.read_text() + "acyclic po | rf as no-buffering\n")
        for tests in (10_000, 100_000):
            suite = self.folder / f"suite{tests}"
            options = ["--threads", 4, "--orders", "weak", "relaxed", "acq_rel", "--limit", tests]
            generator = Command([sys.executable, ROOT / "litmus" / "generate.py", suite, *options], f"^{tests} tests")
            yield Row(f"generate {tests:,} tests", [generator])
            done = rf"^verified +{tests}$"
            yield Row(f"check {tests:,} tests", [self.warpproof("check", suite, expect=done)])
            yield self.on_all_cores(f"check {tests:,} tests", "check", suite, expect=done)
            yield Row("... under a user's model", [self.warpproof("check", "--model", own_model, suite, expect=done)])
            for form, expect in (("json", '"verified"'), ("herd", "^Observation")):
                yield Row(
                    f"... as {form}", [self.warpproof("check", "--format", form, suite, expect=expect, times=tests)]
                )
            yield Row("... with a page", [self.warpproof("check", "--html", "page.html", suite, expect=done)])
            yield Row(
                "... compared with sc", [self.warpproof("compare", "--against", "sc", suite, expect=", 0 unknown")]
            )

    def growth(self) -> Iterator[Row]:
        for label, make, sizes in (
            ("a kernel of {:,} lines", workloads.long_kernel, (1_000, 10_000)),
            ("a loop of {:,} iterations", workloads.long_loop, (100_000, 1_000_000)),
            ("symbolic inputs, {} threads", workloads.symbolic_inputs, (2, 4)),
        ):
            for size in sizes:
                yield Row(label.format(size), [self.warpproof("check", self.write("grown.cu", make(size)))])
        for threads in (2, 12):
            test = self.write("explained.litmus", workloads.ring_litmus(threads))
            explain = Command([self.binary, "explain", "--model", "sc", test], "forbid")
            yield Row(f"explain a ring of {threads} threads", [explain])
        adds = self.write("proved.cu", workloads.claimed_exchange_sum())
        yield Row("prove the exchange sum", [self.warpproof("prove", adds)])


GROUPS = ("corpora", "progress", "ring", "algorithms", "z3", "scale", "cores", "latency", "generated", "growth")


def seconds(cost: Cost) -> str:
    time = f"{cost.cpu * 1000:.3g} ms" if cost.cpu < 0.9995 else f"{cost.cpu:.3g} s"
    return f"{time} ({cost.problem})" if cost.problem else time


def report(row: Row, cap: int, folder: Path, with_peers: bool) -> bool:
    """Print the row, and say whether warpproof gave the right answers."""
    ours = sum((measure(command, cap, folder) for command in row.ours), Cost())
    cells = [row.work, seconds(ours), f"{ours.megabytes:.0f} MB", "", ""]
    if row.ours[0].all_cores:
        cells[1] += f", {ours.wall:.3g} s elapsed"
    commands = [command for command in row.theirs if command and (with_peers or row.ours[0].all_cores)]
    if commands:
        theirs = sum((measure(command, cap, folder) for command in commands), Cost())
        cells[3] = f"{row.peer} {seconds(theirs)}"
        is_floor = theirs.problem == CAPPED
        if not ours.problem and (is_floor or not theirs.problem):
            ratio = theirs.wall / ours.wall if row.ours[0].all_cores else theirs.cpu / ours.cpu
            cells[4] = ("over " if is_floor else "") + f"{ratio:,.{1 if ratio < 10 else 0}f}"
    print(f"| {' | '.join(cells)} |", flush=True)
    return not ours.problem


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--only", type=re.compile, default="", help="time the rows that match this pattern")
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "warpproof")
    parser.add_argument("--suites", type=Path, help="the folder of the public corpora and their tables")
    parser.add_argument("--cap", type=int, default=120, help="CPU seconds for one process")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"{options.binary} does not exist; run ./dev build")
    if options.suites and not (options.suites / "ptx" / "expected.tsv").is_file():
        parser.error(f"{options.suites} holds no ptx/expected.tsv")
    print("| Work | warpproof | Memory | Peer | Ratio |\n|---|---|---|---|---|")
    correct = True
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.binary.resolve(), options.suites and options.suites.resolve(), Path(folder))
        for group in options.groups:
            for row in getattr(bench, group)():
                if options.only.search(row.work):
                    correct &= report(row, options.cap, Path(folder), not options.no_peers)
    return 0 if correct else 1


if __name__ == "__main__":
    sys.exit(main())
