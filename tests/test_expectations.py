"""Every file under litmus/, examples/ and tests/cases/ states what the tool must say about it, in lines like

    // expect: check --allow-races => verified data-race outcomes=2 "some text of the report"

After `=>` come the verdict, then any of: a finding's kind, `field=value` for a JSON field (a number
is a list's length), and quoted text. In a .litmus file the line stands in a comment.
"""

import json
import re
import shlex
import unittest

from tool import ROOT, call, result

EXPECTATION = re.compile(r"expect: (.*?) => (.*?)(?:\s*\*\))?$", re.MULTILINE)


def inputs():
    folders = (ROOT / "litmus", ROOT / "examples", ROOT / "tests" / "cases")
    return sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".cu", ".ptx", ".litmus"))


class Expectations(unittest.TestCase):
    def compare(self, arguments, expected):
        found = result(*arguments)
        verdict, *rest = shlex.split(expected, posix=False)
        self.assertEqual(found["verdict"], verdict, found.get("reason") or found["findings"])
        for claim in rest:
            if claim.startswith('"'):
                self.assertIn(claim[1:-1], call(*arguments).stdout)
            elif "=" in claim:
                field, value = claim.split("=")
                actual = len(found[field]) if isinstance(found[field], list) else found[field]
                self.assertEqual(actual, json.loads(value), field)
            else:
                self.assertIn(claim, [finding["kind"] for finding in found["findings"]])

    def test_every_file_gives_what_it_states(self):
        self.assertTrue(inputs())
        for path in inputs():
            expectations = EXPECTATION.findall(path.read_text())
            with self.subTest(file=path.name):
                self.assertTrue(expectations, "the file states no expectation")
            for command, expected in expectations:
                with self.subTest(file=path.name, command=command):
                    self.compare([*shlex.split(command), path.relative_to(ROOT)], expected)
