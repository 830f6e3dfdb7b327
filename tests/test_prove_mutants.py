"""Mutates the proved kernels. Where `prove` still says verified, the engines must find no fault.

WARPPROOF_MUTANTS and WARPPROOF_SEED choose a longer or another campaign.
"""

import os
import random
import re

from tool import ROOT, InFolder, results

KERNELS = ("exchange_sum", "cas_max", "cas_min", "cas_add", "sign_split_max", "spin_lock")
SWAPS = {
    r"!=": ("==", "<", ">"),
    r"==": ("!=", "<=", ">="),
    r"(?<= )[<>](?= )": ("<", ">", "<=", ">=", "!="),
    r"\+=": ("=", "-=", "+= 0 +"),
    r"(?<= )\+(?= )": ("-", "|", "^"),
    r"\b[01]\b": ("0", "1", "2", "-1"),
    r"\b(expected|actual)\b(?! = |, actual =)": ("expected", "actual", "(expected + 1)"),
    r"\bmine\b(?! \+?= )": ("(mine + 1)", "(-mine)", "(mine + 0)"),
    r"\bwhile(?=.*\{)": ("if",),
    r"\bvolatile ": ("",),
    r"\b(break|return)\b": ("return", "continue"),
    r"atomic(Exch|Min|Max)\b": ("atomicExch", "atomicAdd", "atomicMax", "atomicMin", "atomicAnd"),
    r"atomic[A-Z]\w+": (r"\g<0>_block", r"\g<0>_system"),
    r"__threadfence": ("__threadfence_block", "__threadfence_system"),
    r"\b(sum|maximum|minimum)\b": ("sum", "maximum", "minimum"),
    r"\b(isnan|isfinite|signbit)\b": ("isnan", "isinf", "isfinite", "!signbit"),
    r"-INFINITY|100": ("0", "-2", "NAN", "INFINITY"),
    r"(?m)^ +(?!float|double|int|unsigned|})[^\n]*;\n": ("", r"\g<0>\g<0>"),
    r"(?m)^( +(?!float|double|int|unsigned)[^\n]*;\n)( +[^\n]*;\n)": (r"\2\1",),
}
INTEGERS = ("0", "1", "2", "7", "-1", "-7", "0x80000000")
FLOATS = ("0.0", "-0.0", "1", "2", "-2", "-3", "200", "INFINITY", "-INFINITY", "NAN")


def mutate(source, chance):
    start, end = source.index("__device__"), source.index("int main")
    places = [(m, texts) for pattern, texts in SWAPS.items() for m in re.compile(pattern).finditer(source, start, end)]
    match, texts = chance.choice(places)
    return source[: match.start()] + match.expand(chance.choice(texts)) + source[match.end() :]


def with_inputs(source, chance):
    def table(match):
        values = [chance.choice(INTEGERS if match[1] == "unsigned" else FLOATS) for _ in range(3)]
        return "(blockIdx.x == 0 ? {0}({1}) : blockIdx.x == 1 ? {0}({2}) : {0}({3}))".format(match[1], *values)

    return re.sub(r"warpproof::any<(\w+)>\(\)", table, source)


class Mutants(InFolder):
    def verdicts(self, sources, *command):
        paths = {str(self.write(f"{index}.cu", source)): source for index, source in enumerate(sources)}
        found = results(*command, "-j", "1", *paths)
        self.assertEqual(len(found), len(sources))
        for one in found:
            self.assertNotIn("internal error", one.get("reason") or "", paths[one["file"]])
        return [(paths[one["file"]], one["verdict"]) for one in found]

    def test_no_verified_mutant_has_a_fault(self):
        chance = random.Random(int(os.environ.get("WARPPROOF_SEED", "5")))
        originals = [(ROOT / "litmus/algorithms/proved" / f"{name}.cu").read_text() for name in KERNELS]
        mutants = []
        while len(mutants) < int(os.environ.get("WARPPROOF_MUTANTS", "36")):
            mutant = mutate(originals[len(mutants) % len(originals)], chance)
            mutant = mutate(mutant, chance) if chance.random() < 0.25 else mutant
            if mutant not in originals + mutants:
                mutants.append(mutant)

        proofs = self.verdicts(mutants, "prove", "--timeout", "10")
        verified = [source for source, verdict in proofs if verdict == "verified"]
        self.assertTrue(verified and any(verdict == "violated" for _, verdict in proofs))

        concrete = [with_inputs(source, chance) for source in verified for _ in range(4)]
        symbolic = [source.replace("<<<3, 1>>>", "<<<2, 1>>>") for source in verified]
        checks = self.verdicts(concrete, "check", "--engine", "explore", "--scheduler", "cuda", "--timeout", "2")
        checks += self.verdicts(symbolic, "check", "--engine", "z3", "--unroll", "2", "--timeout", "1")
        self.assertTrue(any(verdict == "verified" for _, verdict in checks))
        for source, verdict in checks:
            self.assertIn(verdict, ("verified", "unknown"), source)
        print(
            f"{len(mutants)} mutants:",
            *(f"{[v for _, v in proofs].count(v)} {v}" for v in sorted({v for _, v in proofs})),
        )
