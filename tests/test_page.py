"""The --html page, in headless Chromium."""

import json
import unittest
from xml.etree import ElementTree

from browser import CHROMIUM, Browser
from tool import ROOT, InFolder, call, result

CLASSIC = ROOT / "litmus" / "classic"
LESSONS = ROOT / "litmus" / "lessons"
VISIBLE = "getComputedStyle(node).display !== 'none'"


@unittest.skipUnless(CHROMIUM, "there is no chromium on PATH, and CHROMIUM names none")
class Page(InFolder):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *arguments, **display):
        page = self.folder / "page.html"
        call(*arguments, "--html", page, env={"CUDA_VISIBLE_DEVICES": ""})
        self.browser.open(page, **display)
        return self.browser

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1, "only the page itself is fetched")
        self.assertNotRegex(self.browser.evaluate("document.body.innerText"), r"\[object |undefined\b(?!\.)|\bNaN\b")
        self.assertTrue(self.browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))

    def test_the_graph_has_a_column_for_each_thread_and_a_switch_for_each_relation(self):
        page = self.open("explain", CLASSIC / "MP+rel-acq.litmus")
        self.assertEqual(page.each(".graph .thread"), ["P0", "P1"])
        self.assertEqual(len(page.each(".graph .block")), 2)
        self.assertEqual(page.each(".link > code"), ["po", "rf", "po", "fr"])
        page.click("input[name=po]")
        self.assertEqual(page.each("[data-relation=po]", VISIBLE), [False, False])
        self.assertEqual(page.each("[data-relation=rf]", VISIBLE), [True])
        page.click("input[name=po]")
        self.assertEqual(page.each("[data-relation=po]", VISIBLE), [True, True])

    def test_the_buttons_save_svg_and_dot(self):
        page = self.open("explain", CLASSIC / "MP+rel-acq.litmus")
        page.evaluate(
            "saved = []; URL.createObjectURL = (blob) => saved.push(blob); HTMLAnchorElement.prototype.click = () => {}"
        )
        page.each(".exports button", "node.click()")
        svg, dot = page.evaluate("Promise.all(saved.map((blob) => blob.text()))")
        self.assertIn("write x = 1", list(ElementTree.fromstring(svg).itertext()))
        self.assertTrue(dot.startswith("digraph"))

    def test_a_counterexample_is_stepped_through(self):
        page = self.open("check", LESSONS / "1_lost_update.cu")
        page.click(".start")
        self.assertEqual(page.each(".code mark"), [])
        lines, counters = [], []
        for _ in page.each(".steps li"):
            page.click(".next")
            lines += page.each(".code mark")
            counters.append(
                dict(page.each(".state tr", "[...node.cells].map((cell) => cell.textContent)")).get("counter")
            )
        reads, writes = "int seen = counter;", "counter = seen + 1;"
        self.assertEqual([line for line in lines if line in (reads, writes)], [reads, reads, writes, writes])
        self.assertEqual((counters[lines.index(reads)], counters[-1]), ("0", "1"))
        self.assertEqual(lines[-1], "assert(result == 2);")
        page.click(".back")
        self.assertEqual(page.each("output"), [f"step {len(lines) - 1} of {len(lines)}"])

    def test_the_steps_show_each_threads_values_and_the_invariant(self):
        page = self.open("check", LESSONS / "exercises" / "2_exchange_once.cu")
        self.assertEqual(page.each(".state caption"), ["invariant", "memory", "block 0 thread 0", "block 0 thread 1"])
        self.assertEqual(page.each(".state td")[:2], ["invariant 1", "fails"])
        self.assertEqual(page.each(".state td").count("held"), 2)
        page.click(".back")
        self.assertEqual(page.each(".state td")[:2], ["invariant 1", "holds"])

    def test_model_and_hardware_stand_side_by_side_on_a_log_scale(self):
        saved = result("check", CLASSIC / "MP.litmus")
        saved["hardware"] = {
            "device": "made-up GPU",
            "seed": 1,
            "finished": True,
            "abandoned": 0,
            "discarded": 0,
            "unlisted": 0,
        }
        saved["hardware"]["schedules"] = {"natural": {"runs": 1_001_001, "seconds": 1}}
        for outcome, seen in zip(saved["outcomes"], (1_000_000, 1000, 1, 0), strict=True):
            outcome.update({"natural": seen} if seen else {})
        page = self.open("report", self.write("saved.json", json.dumps(saved) + "\n"))
        self.assertEqual(page.each(".outcomes .badge"), ["allowed"] * 4)
        self.assertEqual(page.each("td .figure"), ["1,000,000", "1,000", "1", "never"])
        million, thousand, one, never = page.each(".bar", "node.getBoundingClientRect().width")
        self.assertAlmostEqual(million - thousand, thousand - one, delta=1)
        self.assertTrue(thousand > one > never == 0)

    def test_a_proof_and_a_run_without_a_gpu_have_pages(self):
        self.assertIn("any number of threads", self.open("prove", LESSONS / "2_exchange_sum.cu").each("h2")[0])
        page = self.open("run", CLASSIC / "MP.litmus")
        self.assertIn("The hardware half was skipped", page.each("section")[0])

    def test_it_follows_the_readers_colour_scheme(self):
        for scheme, paper in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(17, 21, 27)")):
            page = self.open("explain", CLASSIC / "SB.litmus", scheme=scheme)
            self.assertEqual(page.each("body, .graph", "getComputedStyle(node).backgroundColor"), [paper, paper])

    def test_names_and_source_stay_text(self):
        remark = '(* </script><b id="bold">&amp; {{index}} <!-- é *)'
        test = self.write('a<i>&"b.litmus', f"{(CLASSIC / 'MP.litmus').read_text()}{remark}\n")
        page = self.open("explain", test)
        self.assertEqual(page.each("#bold, i"), [])
        self.assertEqual(page.each("h1"), [f"verified{test}"])
        self.assertIn(remark, page.each(".line > :last-child"))

    def test_a_file_that_cannot_be_read_has_a_page_too(self):
        page = self.open("check", self.write("a.litmus", "ARM test\n"))
        self.assertEqual(page.each(".badge"), ["error"])
        self.assertIn("the dialect ARM is not supported", page.each("dd")[0])

    def test_a_large_suite_is_filtered_sorted_and_paged(self):
        text = (CLASSIC / "MP.litmus").read_text()
        for index in range(1000):
            self.write(f"suite/{index:04}.litmus", text.replace("exists", "~exists") if index % 100 == 7 else text)
        page = self.open("check", self.folder / "suite")

        def names():
            return [name[-11:-7] for name in page.each("tbody a")]

        self.assertEqual((names()[:2], len(names())), (["0007", "0107"], 100))
        page.click("th:nth-child(2) button")
        page.click(".next")
        self.assertEqual(names()[0], "0100")
        page.click("th:nth-child(2) button")
        self.assertEqual(names()[0], "0999")
        page.click("input[name=verified]")
        self.assertEqual(len(names()), 10)
        page.each("[type=search]", f"(node.value = {json.dumps('suite/03 FAILS')}, node.oninput())")
        self.assertEqual(names(), ["0307"])
        page.click("tbody a")
        self.assertRegex(page.each("h1")[0], "^violated.*0307.litmus$")
        page.click("main > a")
        self.assertEqual(names(), ["0307"])

    def test_the_later_tests_of_a_long_page_are_compressed_and_still_open(self):
        text = (CLASSIC / "MP.litmus").read_text()
        for index in range(100):
            self.write(f"suite/{index:02}.litmus", f"{text}(* {'é ' * 40_000} *)\n(* number {index} *)\n")
        page = self.open("check", "-j1", self.folder / "suite")
        self.assertLess((self.folder / "page.html").stat().st_size, 100 * 120_000)
        for index in (0, 97, 99):
            page.evaluate(f"history.replaceState(null, '', '#{index}'); route()")
            self.assertEqual(page.each(".line > :last-child")[-1], f"(* number {index} *)")


if __name__ == "__main__":
    unittest.main()
