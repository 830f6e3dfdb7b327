"""Users' .cat files, comparing models, and logs for herdtools."""

from tool import ROOT, InFolder, call, result, results

CLASSIC = ROOT / "litmus" / "classic"
ENGINES = ("explore", "z3")
COPIES = """PTX copies
{ x=0; y=0; }
 P0@cta 0 | P1@cta 1 ;
 ld.relaxed r0, x | ld.relaxed r0, y ;
 st.relaxed y, r0 | st.relaxed x, r0 ;
exists (0:r0 == 42)
"""


class OwnModels(InFolder):
    def allows(self, model, shape):
        path = self.write("own.cat", model)
        answers = {
            result("check", "--engine", e, "--model", path, CLASSIC / f"{shape}.litmus")["condition"] for e in ENGINES
        }
        self.assertEqual(len(answers), 1)
        return answers.pop()

    def test_recursion_functions_and_includes(self):
        self.write("helper.cat", "let without(pairs, first, second) = pairs \\ (first * second)")
        model = """Weaker "title"
            include "helper.cat"
            let step = without(po, W, R) | rfe | co | fr
            let rec before = step | (before; before)
            irreflexive before as order"""
        self.assertIs(self.allows(model, "SB"), True)
        self.assertIs(self.allows(model, "MP"), False)

    def test_a_complement_follows_its_operands_type(self):
        self.assertIs(self.allows("let same = [M]\nacyclic (po & ~same) | rf | fr", "SB"), False)
        self.assertIs(self.allows("acyclic ([~{}]; po; [W]) | rf | fr", "SB"), True)

    def test_a_procedure_adds_its_axioms(self):
        self.assertIs(self.allows("procedure no(cycles) = acyclic cycles end\ncall no(po | rf)", "LB"), False)

    def test_a_flag_is_reported(self):
        model = self.write("own.cat", "flag ~empty rfe as communicates")
        for engine in ENGINES:
            found = result("check", "--engine", engine, "--model", model, CLASSIC / "MP.litmus")
            self.assertIn("communicates", found["findings"][0]["message"])

    def test_values_from_thin_air_are_never_called_impossible(self):
        model, test = self.write("own.cat", "acyclic po-loc | rf | co | fr"), self.write("copies.litmus", COPIES)
        self.assertIs(result("check", test)["condition"], False)
        for engine in ENGINES:
            self.assertIsNot(result("check", "--engine", engine, "--model", model, test)["condition"], False)

    def test_what_is_not_supported_is_refused_by_name_and_line(self):
        for line, name in (
            ("with co from orders", "'with'"),
            ("let a = match po with end", "'match'"),
            ("acyclic DMB.ST", "'DMB.ST'"),
            ("acyclic [po]", "needs a set"),
            ('include "absent.cat"', "absent.cat"),
        ):
            with self.subTest(line):
                found = result(
                    "check", "--model", self.write("own.cat", f"let a = po\n{line}\n"), CLASSIC / "MP.litmus"
                )
                self.assertEqual(found["verdict"], "error")
                self.assertIn("own.cat:2: ", found["reason"])
                self.assertIn(name, found["reason"])


class Compare(InFolder):
    def test_tso_differs_from_sc_where_a_read_follows_a_write(self):
        found = results("compare", "--model", "tso", "--against", "sc", CLASSIC)
        differing = {line["file"].split("/")[-1]: line["only"] for line in found if line["comparison"] != "same"}
        self.assertEqual(set(differing), {"SB.litmus", "R.litmus"})
        self.assertEqual([side["outcomes"] for side in differing["SB.litmus"]], [["0:r0=0; 1:r0=0;"], []])

    def test_exit_statuses(self):
        for status, against, test in (
            (0, "sc", CLASSIC / "CoRR.litmus"),
            (1, "sc", CLASSIC / "MP.litmus"),
            (2, "absent", CLASSIC / "MP.litmus"),
            (2, "sc", self.write("bad.litmus", "PTX bad\n{")),
        ):
            self.assertEqual(call("compare", "--against", against, test).returncode, status)


class HerdLog(InFolder):
    def test_a_bad_file_leaves_the_rest_of_the_log_readable(self):
        log = call(
            "check", "--format", "herd", "-j1", self.write("bad.litmus", "ARM x"), CLASSIC / "CoRR.litmus"
        ).stdout
        warning, test, _ = log.split("\n\n")
        self.assertTrue(warning.startswith("Warning: File"))
        self.assertEqual(
            test.splitlines()[:-1],
            [
                "Test CoRR Allowed",
                "States 3",
                "1:r0=0; 1:r1=0;",
                "1:r0=0; 1:r1=1;",
                "1:r0=1; 1:r1=1;",
                "No",
                "Witnesses",
                "Positive: 0 Negative: 3",
                "Condition exists (P1:r0 == 1 /\\ P1:r1 == 0)",
                "Observation CoRR Never 0 3",
            ],
        )
