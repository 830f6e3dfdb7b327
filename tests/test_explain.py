"""`explain`: the reasons that it gives, its repairs, and the files that it writes."""

import itertools
import random
import re
import unittest
from xml.etree import ElementTree

from tool import ROOT, InFolder, call, result, results

CLASSIC = ROOT / "litmus" / "classic"
LESSONS = ROOT / "litmus" / "lessons"


def section(found, title):
    (only,) = [each for each in found["sections"] if each["title"].startswith(title)]
    return only


def words(found, title):
    return "\n".join(paragraph["text"] for paragraph in section(found, title)["paragraphs"])


def steps(found, title):
    return re.findall(r"^\d+\. \[(.*?)\]", words(found, title), re.MULTILINE)


def changes(found, title="Repair"):
    return [(at["line"], at["text"]) for paragraph in section(found, title)["paragraphs"] for at in paragraph["places"]]


def ptx(*threads, blocks=(0, 1), condition="P1:r0 == 1 /\\ P1:r1 == 0"):
    rows = [[f"P{index}@cta {block},gpu 0" for index, block in enumerate(blocks)]]
    rows += itertools.zip_longest(*threads, fillvalue="")
    return "PTX test\n{ x=0; y=0; }\n" + "".join(" | ".join(row) + " ;\n" for row in rows) + f"exists ({condition})\n"


class Reasons(InFolder):
    def test_accepting_a_race_is_offered_only_if_the_optimised_code_verifies_too(self):
        kernel = "__global__ void k() {{ if (blockIdx.x == 0) flag = 1; else {} }}\n"
        for reader, verifies in (("while (flag == 0) {}", False), ("seen = flag;", True)):
            path = self.write(
                "race.cu", "__device__ int flag, seen;\n" + kernel.format(reader) + "int main() { k<<<2, 1>>>(); }"
            )
            self.assertEqual(result("check", path, "--allow-races")["verdict"] == "verified", verifies)
            self.assertEqual("With --allow-races" in call("explain", path, "--no-repair").stdout, verifies)

    def test_a_forbidden_outcome_gets_its_axiom_and_shortest_cycle(self):
        found = result("explain", CLASSIC / "MP+rel-acq.litmus")
        self.assertEqual(steps(found, "Forbidden"), ["po", "rf", "po", "fr"])
        self.assertIn("irreflexive (rf | fr); causality as causality", words(found, "Forbidden"))
        self.assertIn("`release-acquire`", words(found, "Forbidden"))

    def test_both_orders_of_two_fences_are_ruled_out(self):
        found = result("explain", CLASSIC / "SB+fence-sc.litmus")
        for title in ("Forbidden", "If instead"):
            self.assertEqual(steps(found, title), ["po", "sync_fence", "po", "fr"])

    def test_only_the_unordered_pair_is_blamed(self):
        test = ptx(["st.relaxed.gpu x, 1", "st.release.gpu y, 1"], ["ld.relaxed.gpu r0, y", "ld.relaxed.gpu r1, x"])
        text = words(result("explain", self.write("a.litmus", test)), "Allowed")
        self.assertEqual(
            re.findall(r": (.*) takes effect before its (.*)\.", text), [("P1's read x = 0", "read y = 1")]
        )

    def test_the_middle_of_a_relay_is_blamed(self):
        middle, last = ["ld.acquire.gpu r0, y", "st.relaxed.gpu z, 1"], ["ld.acquire.gpu r0, z", "ld.weak r1, x"]
        test = ptx(
            ["st.weak x, 1", "st.release.gpu y, 1"],
            middle,
            last,
            blocks=(0, 1, 2),
            condition="1:r0=1 /\\ 2:r0=1 /\\ 2:r1=0",
        )
        text = words(result("explain", self.write("a.litmus", test)), "Allowed")
        self.assertEqual(re.findall(r": (.*) takes effect before", text), ["P1's write z = 1"])

    def test_another_outcome_can_be_asked_about_as_reports_print_it(self):
        found = result("explain", CLASSIC / "MP.litmus", "--outcome", "1:r0=1; 1:r1=1;")
        self.assertIn("An interleaving gives it", words(found, "Allowed"))
        self.assertIn("sequential consistency too", words(found, "No fence"))
        found = result("explain", CLASSIC / "MP.litmus", "--outcome", "1:r0=1 /\\ x=7")
        self.assertIn("nothing ends with x=7", words(found, "Forbidden"))

    def test_a_slip_in_the_outcome_is_an_error(self):
        for outcome, cause in (("1:r9=1", "has no 1:r9"), ("z=1", "has no [z]"), ("5:r0=1", "no thread 5"), ("x=", "")):
            found = result("explain", CLASSIC / "MP.litmus", "--outcome", outcome)
            self.assertEqual(found["verdict"], "error")
            self.assertRegex(found["reason"], "^--outcome: .*" + re.escape(cause))

    def test_a_users_model_is_explained_in_its_own_names(self):
        model = self.write(
            "mine.cat",
            'include "cos.cat"\nlet rec knows = po | rf | (knows; knows)\n'
            "(* Nobody forgets. *)\nirreflexive knows; rf^-1; co as memory\n",
        )
        found = result("explain", CLASSIC / "MP.litmus", "--model", model, "--models", f"{model},ptx")
        self.assertEqual(steps(found, "Forbidden under mine"), ["po", "rf", "po", "fr"])
        for name in ("`memory`", "`knows`", "Nobody forgets."):
            self.assertIn(name, words(found, "Forbidden"))
        self.assertEqual(words(found, "The same").split("\n"), ["  mine  forbidden by `memory`", "  ptx   allowed"])

    def test_a_value_from_thin_air_is_ruled_out_by_its_axiom(self):
        test = ptx(["ld.weak r0, x", "st.weak y, r0"], ["ld.weak r0, y", "st.weak x, r0"], condition="P0:r0 == 42")
        found = result("explain", self.write("a.litmus", test), "--no-repair")
        self.assertEqual(steps(found, "Forbidden"), ["true-dep", "rf"] * 2)

    def test_every_classic_shape_is_explained_as_check_judges_it(self):
        for model in ("ptx", "tso", "rc11"):
            for found in results("explain", CLASSIC, "--model", model, "--no-repair"):
                with self.subTest(model=model, file=found["file"]):
                    allowed = any(outcome["hit"] for outcome in found["outcomes"])
                    self.assertTrue(steps(found, "Allowed" if allowed else "Forbidden"))


class Repairs(InFolder):
    def repaired(self, test):
        output = self.folder / "repaired.litmus"
        found = result("explain", self.write("a.litmus", test), "--repaired", output)
        self.assertEqual((found["condition"], result("check", output)["condition"]), (True, False))
        return output.read_text()

    def test_each_dialect_is_rewritten(self):
        x86 = "X86 SB\n{}\n P0 | P1 ;\n MOV [x],$1 | MOV [y],$1 ;\n MOV EAX,[y] | MOV EAX,[x] ;\n"
        x86 += "exists (0:EAX=0 /\\ 1:EAX=0)\n"
        self.assertRegex(self.repaired(x86), r"\n MFENCE +\| MFENCE +;\n")
        c = """C MP\n{}
            P0(int* x, atomic_int* y) { *x = 1; atomic_store_explicit(y, 1, memory_order_relaxed); }
            P1(int* x, int* y) { int r0 = *y; int r1 = *x; }
            exists (1:r0=1 /\\ 1:r1=0)"""
        self.assertIn("(y, 1, memory_order_release)", self.repaired(c))
        self.assertIn("r0 = atomic_load_explicit(y, memory_order_acquire)", self.repaired(c))
        self.assertEqual(self.repaired((CLASSIC / "SB.litmus").read_text()).count("fence.sc.gpu"), 2)

    def test_a_repair_takes_the_narrowest_scope(self):
        text = self.repaired(ptx(["st.weak x, 1", "st.weak y, 1"], ["ld.weak r0, y", "ld.weak r1, x"], blocks=(0, 0)))
        self.assertEqual(
            re.findall(r"(?:st|ld)\.\S+", text), ["st.weak", "ld.acquire.cta", "st.release.cta", "ld.weak"]
        )

    def test_no_choice_of_orders_and_scopes_is_cheaper_than_the_repair(self):
        def weight(test):
            return 2 * len(re.findall(r"\.(release|acquire)", test)) + 2 * test.count(".gpu")

        def relay(forms):
            names = ["st.{} x, 1", "st.{} y, 1", "ld.{} r0, y", "st.{} z, 1", "ld.{} r0, z", "ld.{} r1, x"]
            code = [name.format(".".join(form)) for name, form in zip(names, forms, strict=True)]
            return ptx(code[:2], code[2:4], code[4:], blocks=(0, 0, 1), condition="1:r0=1 /\\ 2:r0=1 /\\ 2:r1=0")

        orders = ["release", "release", "acquire", "release", "acquire", "acquire"]
        every = list(itertools.product(*[itertools.product(("relaxed", order), ("cta", "gpu")) for order in orders]))
        for index, forms in enumerate(every):
            self.write(f"all/{index:04}.litmus", relay(forms))
        allowed = {found["file"][-11:-7]: found["condition"] for found in results("check", self.folder / "all")}
        safe = [forms for index, forms in enumerate(every) if not allowed[f"{index:04}"]]
        for start in random.Random(9).sample([forms for forms in every if forms not in safe], 12):
            kept = [[word for word in form if word not in ("relaxed", "cta")] for form in start]
            above = [forms for forms in safe if all(set(old) <= set(new) for old, new in zip(kept, forms, strict=True))]
            self.assertEqual(weight(self.repaired(relay(start))), min(weight(relay(forms)) for forms in above))

    def test_a_lock_gets_an_acquire_and_a_release_or_two_fences(self):
        found = result("explain", LESSONS / "exercises" / "5_lock.cu")
        expected = [(7, "make this atomic memory_order_acquire"), (9, "make this atomic memory_order_release")]
        self.assertEqual(changes(found), expected)
        self.assertEqual(words(found, "Repair").count("+ |   __threadfence();"), 2)
        self.assertEqual(steps(found, "Why it is a race"), ["po", "rf", "po"])

    def test_a_ptx_kernel_is_repaired_in_its_own_terms(self):
        kernel = """.version 8.0\n.target sm_70\n.address_size 64\n.visible .entry k(.param .u64 n) {
            .reg .b64 %rd<2>; .reg .b32 %r<2>;
            ld.param.u64 %rd1, [n];
            atom.relaxed.cta.global.add.u32 %r1, [%rd1], 1;
            ret;\n}\n"""
        found = result("explain", self.write("a.ptx", kernel), "--grid", "2", "--block", "1", "--arg", "int n[1] = {0}")
        self.assertEqual(changes(found), [(7, "widen this atomic's scope to .gpu")])

    def test_a_narrow_scope_is_widened(self):
        source = "__device__ int n;\n__global__ void k() { atomicAdd_block(&n, 1); }\nint main() { k<<<2, 1>>>(); }\n"
        found = result("explain", self.write("a.cu", source))
        self.assertEqual(changes(found), [(2, "widen this atomic's scope to thread_scope_device")])

    def test_a_race_of_every_interleaving_needs_an_atomic(self):
        source = """__device__ int n, seen[2];
            __global__ void k() {
              seen[blockIdx.x] = n;
              atomicAdd(&n, 1);
            }
            int main() { k<<<2, 1>>>(); }"""
        found = result("explain", self.write("a.cu", source))
        self.assertIn("no fence will help", words(found, "Repair"))
        self.assertEqual(
            changes(found), [(3, "make this load atomic, with memory_order_relaxed and thread_scope_device")]
        )

    def test_a_fault_of_the_optimised_build_alone_gets_no_repair(self):
        source = """#include <cassert>
            __device__ float x = 0.1f;
            __device__ int n;
            __global__ void k() { atomicAdd(&n, 1); assert(x * 10.0f - 1.0f == 0.0f); }
            int main() { k<<<1, 1>>>(); }"""
        found = result("explain", self.write("a.cu", source))
        self.assertEqual([each["title"] for each in found["sections"]], ["Why the assertion fails"])
        self.assertIn("the optimised kernel", words(found, "Why"))

    def test_of_two_fences_that_do_one_job_only_one_is_spare(self):
        writer = ["st.weak x, 1", "fence.acq_rel.gpu", "fence.acq_rel.gpu", "st.relaxed.gpu y, 1"]
        found = result("explain", self.write("a.litmus", ptx(writer, ["ld.acquire.gpu r0, y", "ld.weak r1, x"])))
        self.assertEqual(changes(found, "Fences and orders"), [(5, "remove this fence")])

    def test_a_verified_program_is_told_which_fences_are_too_strong(self):
        found = result("explain", LESSONS / "solutions" / "5_lock.cu")
        self.assertEqual(changes(found, "Fences"), [(line, "make this fence memory_order_acq_rel") for line in (8, 10)])


class Files(InFolder):
    def test_graphs_are_written_as_svg_and_dot(self):
        svg, dot = self.folder / "a.svg", self.folder / "a.dot"
        call("explain", CLASSIC / "MP+rel-acq.litmus", "--svg", svg, "--dot", dot)
        image = ElementTree.parse(svg).getroot()
        relations = sorted(group.get("data-relation") for group in image if group.get("data-relation"))
        self.assertEqual(relations, ["cycle"] * 4 + ["fr", "po", "po", "rf"])
        self.assertLessEqual({"block 0", "block 1", "P0", "write x = 1"}, set(image.itertext()))
        self.assertEqual(
            sorted(re.findall(r'-> e\d \[label="(\w+)".*penwidth', dot.read_text())), ["fr", "po", "po", "rf"]
        )

    def test_the_test_itself_is_never_overwritten(self):
        test = self.write("a.litmus", (CLASSIC / "MP.litmus").read_text())
        for option in ("--svg", "--dot", "--repaired"):
            self.assertEqual(call("explain", test, option, test).returncode, 2)
        self.assertEqual(test.read_text(), (CLASSIC / "MP.litmus").read_text())

    def test_a_file_that_cannot_be_made_is_named(self):
        self.assertEqual(call("explain", CLASSIC, "--svg", self.folder / "a.svg").returncode, 2)
        found = result("explain", CLASSIC / "MP+rel-acq.litmus", "--repaired", self.folder / "b.litmus")
        self.assertIn("b.litmus was not written", found["notes"][0])
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
