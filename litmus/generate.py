#!/usr/bin/env python3
"""Write suites of PTX litmus tests from cycles of relations.

A cycle such as "PodWW Rfe PodRR Fre" describes an execution that sequential consistency forbids. Its
shape is the smallest program and final state that force that execution. Each shape is then crossed
with placements, scopes, orders and fences. docs/litmus.md has the details.
"""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, permutations, product
from pathlib import Path
from typing import NamedTuple

CLASSICS = {
    "MP": "PodWW Rfe PodRR Fre",
    "SB": "PodWR Fre PodWR Fre",
    "LB": "PodRW Rfe PodRW Rfe",
    "2+2W": "PodWW Coe PodWW Coe",
    "R": "PodWW Coe PodWR Fre",
    "S": "PodWW Rfe PodRW Coe",
    "WRC": "Rfe PodRW Rfe PodRR Fre",
    "RWC": "Rfe PodRR Fre PodWR Fre",
    "WWC": "Rfe PodRW Rfe PodRW Coe",
    "ISA2": "PodWW Rfe PodRW Rfe PodRR Fre",
    "IRIW": "Rfe PodRR Fre Rfe PodRR Fre",
    "CoRR": "Rfe PosRR Fre",
    "CoWW": "PosWW Coi",
    "CoWR": "PosWR Fri",
    "CoRW1": "PosRW Rfi",
    "CoRW2": "Rfe PosRW Coe",
}
COMMUNICATIONS = {"Rf": "WR", "Fr": "RW", "Co": "WW"}
PLACEMENTS = ("warp", "block", "cluster", "device", "system", "mixed")
SCOPES = ("cta", "cluster", "gpu", "sys")
ORDERS = ("weak", "relaxed", "acq_rel")
FENCES = ("none", "acq_rel", "sc")
SHORT = {"weak": "wk", "relaxed": "rlx", "acquire": "acq", "release": "rel", "acq_rel": "far", "sc": "fsc"}
LEVELS = ("gpu", "cluster", "cta", "warp")
MAX_THREADS = 6


class CycleError(ValueError):
    """No test forces this cycle."""


class Edge(NamedTuple):
    relation: str  # Rf, Fr, Co, Pos or Pod
    source: str  # R or W
    target: str
    external: bool


class Access(NamedTuple):
    kind: str
    location: int
    value: int | None  # None for a read that the condition leaves free


Thread = tuple[Access, ...]
# A thread's orders and the fences between them, in program order.
Decoration = tuple[str, ...]
# For each level of LEVELS, the group that each thread is in.
Placement = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Shape:
    name: str
    cycle: str
    threads: tuple[Thread, ...]


class Test(NamedTuple):
    shape: str
    name: str
    text: str


def parse_edge(word: str) -> Edge:
    if match := re.fullmatch(r"(Rf|Fr|Co)([ei])", word):
        kinds = COMMUNICATIONS[match[1]]
        return Edge(match[1], kinds[0], kinds[1], match[2] == "e")
    if match := re.fullmatch(r"(Po[sd])([RW])([RW])", word):
        return Edge(match[1], match[2], match[3], False)
    raise CycleError(f"{word} is not an edge; use Rfe, Rfi, Fre, Fri, Coe, Coi, or names like PodWR and PosRR")


def split_after(length: int, cuts: Sequence[int]) -> list[list[int]]:
    """Split the cycle 0..length-1 into runs that each end at a cut."""
    starts = [cuts[-1] - length, *cuts[:-1]]
    return [[i % length for i in range(start + 1, end + 1)] for start, end in zip(starts, cuts, strict=True)]


def accesses_of(edges: Sequence[Edge]) -> dict[int, Access]:
    """Access i is the source of edge i. Each location's writes are numbered in coherence order."""
    changes = [i for i, edge in enumerate(edges) if edge.relation == "Pod"]
    if len(changes) == 1:
        raise CycleError("a cycle that leaves a location must come back to it")
    cuts = changes or [i for i, edge in enumerate(edges) if edge.relation == "Pos"][:1]
    if not cuts:
        raise CycleError("a cycle needs an edge of program order")
    accesses = {}
    for location, run in enumerate(split_after(len(edges), cuts)):
        written = 0
        for i in run:
            written += edges[i].source == "W"
            is_free = edges[i].source == "R" and edges[i - 1].relation != "Rf" and edges[i].relation != "Fr"
            accesses[i] = Access(edges[i].source, location, None if is_free else written)
        if written > 2:
            raise CycleError("a final value cannot show the order of three writes to one location")
    return accesses


def threads_of(cycle: str) -> tuple[Thread, ...]:
    edges = [parse_edge(word) for word in cycle.split()]
    if any(edges[i - 1].target != edge.source for i, edge in enumerate(edges)):
        raise CycleError("each edge must start at the kind of access where the last one ended")
    accesses = accesses_of(edges)
    cuts = [i for i, edge in enumerate(edges) if edge.external]
    if len(cuts) == 1:
        raise CycleError("a cycle that leaves a thread must come back to it")
    if len(cuts) > MAX_THREADS:
        raise CycleError(f"more than the limit of {MAX_THREADS} threads")
    return renamed([tuple(accesses[i] for i in run) for run in split_after(len(edges), cuts or [len(edges) - 1])])


def renumbered(items: Iterable[object]) -> tuple[int, ...]:
    numbers: dict[object, int] = {}
    return tuple(numbers.setdefault(item, len(numbers)) for item in items)


def renamed(threads: Sequence[Thread]) -> tuple[Thread, ...]:
    locations = iter(renumbered(access.location for thread in threads for access in thread))
    return tuple(tuple(access._replace(location=next(locations)) for access in thread) for thread in threads)


def identity(threads: Sequence[Thread]) -> str:
    """Equal for shapes that differ only in the names of threads and locations."""
    return min(repr(renamed(order)) for order in permutations(threads))


def symmetries(threads: tuple[Thread, ...]) -> list[tuple[int, ...]]:
    orders = permutations(range(len(threads)))
    return [order for order in orders if renamed([threads[i] for i in order]) == threads]


def cycles_of(thread_count: int) -> Iterator[str]:
    """Every cycle in which a thread has one access or two, and each location is used by two threads or more."""
    between = {kinds: name + "e" for name, kinds in COMMUNICATIONS.items()}
    for threads in product(("W", "R", "WW", "WR", "RW", "RR"), repeat=thread_count):
        joins = [thread[-1] + threads[(i + 1) % thread_count][0] for i, thread in enumerate(threads)]
        pairs = sum(len(thread) == 2 for thread in threads)
        if "RR" not in joins and pairs:
            order = "Pod" if pairs > 1 else "Pos"
            yield " ".join(
                f"{order}{thread} {between[join]}" if len(thread) == 2 else between[join]
                for thread, join in zip(threads, joins, strict=True)
            )


def shapes_of(cycles: Iterable[str]) -> list[Shape]:
    names = {identity(threads_of(cycle)): name for name, cycle in CLASSICS.items()}
    shapes: dict[str, Shape] = {}
    for cycle in cycles:
        threads = threads_of(cycle)
        key = identity(threads)
        shapes.setdefault(key, Shape(names.get(key, "-".join(cycle.split())), cycle, threads))
    return list(shapes.values())


def all_cycles(max_threads: int) -> Iterator[str]:
    candidates = [*CLASSICS.values(), *(cycle for n in range(2, max_threads + 1) for cycle in cycles_of(n))]
    for cycle in candidates:
        try:
            if len(threads_of(cycle)) <= max_threads:
                yield cycle
        except CycleError:
            continue


def placements_of(names: Sequence[str], thread_count: int) -> dict[Placement, str]:
    together, apart = (0,) * thread_count, tuple(range(thread_count))
    found: dict[Placement, str] = {}
    for name in sorted(names, key=PLACEMENTS.index):
        if name != "mixed":
            separate = PLACEMENTS.index(name)
            found.setdefault((together,) * (len(LEVELS) - separate) + (apart,) * separate, name)
            continue
        for blocks in sorted({renumbered(choice) for choice in product(apart, repeat=thread_count)}):
            found.setdefault((together, blocks, blocks, apart), "blocks" + "".join(map(str, blocks)))
    return found


def decorations_of(thread: Thread, orders: Sequence[str], fences: Sequence[str]) -> list[Decoration]:
    choices: list[Sequence[str]] = []
    for access in thread:
        one_way = "acquire" if access.kind == "R" else "release"
        choices += [fences, [one_way if order == "acq_rel" else order for order in orders]]
    return list(product(*choices[1:]))


def location_name(location: int) -> str:
    return "xyzuvw"[location] if location < 6 else f"x{location}"


def heading(thread: int, placement: Placement) -> str:
    gpu, cluster, cta, warp = (groups[thread] for groups in placement)
    text = f"P{thread}@"
    if len(set(placement[3])) < len(placement[3]):
        text += f"warp {warp},"
    text += f"cta {cta},"
    if placement[1] != placement[2]:
        text += f"cluster {cluster},"
    return f"{text}gpu {gpu}"


def render(name: str, shape: Shape, decorations: Sequence[Decoration], placement: Placement, scope: str) -> str:
    columns, conditions = [], []
    for index, (thread, decoration) in enumerate(zip(shape.threads, decorations, strict=True)):
        column, registers = [heading(index, placement)], count()
        for access, fence, order in zip(thread, ("none", *decoration[1::2]), decoration[::2], strict=True):
            if fence != "none":
                column.append(f"fence.{fence}.{scope}")
            qualifiers = order if order == "weak" else f"{order}.{scope}"
            if access.kind == "W":
                column.append(f"st.{qualifiers} {location_name(access.location)}, {access.value}")
                continue
            register = f"r{next(registers)}"
            column.append(f"ld.{qualifiers} {register}, {location_name(access.location)}")
            if access.value is not None:
                conditions.append(f"P{index}:{register} == {access.value}")
        columns.append(column)
    accesses = [access for thread in shape.threads for access in thread]
    conditions += [f"{location_name(a.location)} == 2" for a in accesses if a.kind == "W" and a.value == 2]
    initial = " ".join(f"{location_name(location)}=0;" for location in sorted({a.location for a in accesses}))
    height = max(map(len, columns))
    padded = [
        [cell.ljust(max(map(len, column))) for cell in column + [""] * (height - len(column))] for column in columns
    ]
    table = "".join(f" {' | '.join(row)} ;\n" for row in zip(*padded, strict=True))
    condition = " /\\ ".join(conditions) or "true"
    return f'PTX {name}\n"{shape.cycle}"\n{{ {initial} }}\n{table}exists ({condition})\n'


def variants(shape: Shape, options: argparse.Namespace) -> Iterator[Test]:
    """The tests of a shape, leaving out those that a symmetry maps to another."""
    placements = placements_of(options.placements, len(shape.threads))
    orders = symmetries(shape.threads)
    for decorations in product(*(decorations_of(thread, options.orders, options.fences) for thread in shape.threads)):
        words = [[SHORT[word] for word in decoration if word != "none"] for decoration in decorations]
        stem = "+".join([shape.name, *("-".join(thread) for thread in words)])
        has_scope = any(word != "wk" for thread in words for word in thread)
        for placement, place in placements.items():
            images = (
                (
                    tuple(decorations[i] for i in order),
                    tuple(renumbered(level[i] for i in order) for level in placement),
                )
                for order in orders
            )
            if min(images) != (decorations, placement):
                continue
            for scope in options.scopes if has_scope else [""]:
                name = f"{stem}+{scope}@{place}" if scope else f"{stem}@{place}"
                yield Test(shape.name, name, render(name, shape, decorations, placement, scope))


def in_turns(sources: list[Iterator[Test]]) -> Iterator[Test]:
    """Take from each source in turn, so that a limit leaves every shape represented."""
    while sources:
        unfinished = []
        for source in sources:
            for item in islice(source, 1):
                unfinished.append(source)
                yield item
        sources = unfinished


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where to write the tests, in a sub-folder for each shape")
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--threads", type=int, default=2, choices=range(1, MAX_THREADS + 1), help="every shape up to this size"
    )
    which.add_argument("--shapes", nargs="+", choices=CLASSICS, metavar="NAME", help=", ".join(CLASSICS))
    which.add_argument("--cycle", action="append", help='for example "PodWW Rfe PodRR Fre"; may be repeated')
    for name, choices, default in (
        ("placements", PLACEMENTS, ["block", "device"]),
        ("scopes", SCOPES, ["cta", "gpu"]),
        ("orders", ORDERS, ["relaxed", "acq_rel"]),
        ("fences", FENCES, ["none", "sc"]),
    ):
        parser.add_argument(
            f"--{name}", nargs="+", choices=choices, default=default, help=f"default: {' '.join(default)}"
        )
    parser.add_argument("--limit", type=int, help="stop after this many tests")
    options = parser.parse_args()
    if options.limit is not None and options.limit < 1:
        parser.error("--limit must be positive")
    for name in ("scopes", "orders", "fences"):
        setattr(options, name, list(dict.fromkeys(getattr(options, name))))
    return options


def main() -> int:
    options = parse_options()
    written = 0
    try:
        named = [CLASSICS[name] for name in options.shapes or []]
        shapes = shapes_of(options.cycle or named or all_cycles(options.threads))
        folders = set()
        for test in islice(in_turns([variants(shape, options) for shape in shapes]), options.limit):
            folder = options.folder / test.shape
            if folder not in folders:
                folder.mkdir(parents=True, exist_ok=True)
                folders.add(folder)
            (folder / f"{test.name}.litmus").write_text(test.text)
            written += 1
    except (CycleError, OSError) as problem:
        print(f"generate.py: {problem}", file=sys.stderr)
        return 2
    print(f"{written} tests of {len(folders)} shapes in {options.folder}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
