"""The cache of NVRTC's output is used, and never gives a stale result."""

import os
import subprocess

from tool import BINARY, InFolder, result

PROGRAM = """#include <cassert>
{}
int main() {{ assert(VALUE == 1); }}
"""
RIGHT, WRONG = "#define VALUE 1\n", "#define VALUE 2\n"


class Cache(InFolder):
    def verdict(self, *options, cache="cache"):
        return result("check", "test.cu", *options, cwd=self.folder, env={"WARPPROOF_CACHE": cache})["verdict"]

    def entries(self):
        return {path: path.stat().st_ino for path in self.folder.glob("cache/*")}

    def notices(self, directive, header, *options):
        """Edits the header so that neither its size nor its time changes."""
        self.write("test.cu", PROGRAM.format(directive))
        before = self.write(header, RIGHT).stat()
        self.assertEqual(self.verdict(*options), "verified")
        os.utime(self.write(header, WRONG), ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(self.verdict(*options), "violated")

    def test_a_second_check_takes_the_first_ones_entry(self):
        self.write("test.cu", PROGRAM.format(RIGHT))
        self.assertEqual(self.verdict(), "verified")
        first = self.entries()
        self.assertTrue(first)
        self.assertEqual(self.verdict(), "verified")
        self.assertEqual(self.entries(), first)

    def test_an_edited_header_counts_however_it_is_included(self):
        self.write("lib/outer.h", '#include "inner/deep.h"\n')
        self.write("first/next.h", "#include_next <next.h>\n")
        for directive, header, *options in [
            ('#include "a.h"', "a.h"),
            ("#include <outer.h>", "lib/inner/deep.h", "-I", "lib"),
            ('#include "lib/../up.h"', "up.h"),
            (f'#include "{self.folder}/absolute.h"', "absolute.h"),
            ('# /* gap */ inc\\\nlude /* gap */ "odd.h"', "odd.h"),
            ('#define NAME "computed.h"\n#include NAME', "computed.h"),
            ("#include NAME", "given.h", '-DNAME="given.h"'),
            ("#include <next.h>", "second/next.h", "-I", "first", "-I", "second"),
        ]:
            with self.subTest(directive):
                self.notices(directive, header, *options)

    def test_a_new_file_that_hides_a_header_counts(self):
        self.write("test.cu", PROGRAM.format("#include <value.h>"))
        self.write("second/value.h", RIGHT)
        self.assertEqual(self.verdict("-Ifirst", "-Isecond"), "verified")
        self.write("first/value.h", WRONG)
        self.assertEqual(self.verdict("-Ifirst", "-Isecond"), "violated")

    def test_a_new_file_that_is_only_asked_about_counts(self):
        self.write("test.cu", PROGRAM.format(f'#if __has_include("mark.h")\n{WRONG}#else\n{RIGHT}#endif'))
        self.assertEqual(self.verdict(), "verified")
        self.write("mark.h", "")
        self.assertEqual(self.verdict(), "violated")

    def test_macros_count(self):
        self.write("test.cu", PROGRAM.format(""))
        self.assertEqual([self.verdict("-DVALUE=1"), self.verdict("-DVALUE=2")], ["verified", "violated"])

    def test_a_program_that_reads_the_clock_is_not_kept(self):
        self.write("test.cu", PROGRAM.format("#define VALUE (__TIME__[2] == ':')"))
        self.assertEqual(self.verdict(), "verified")
        self.assertFalse(self.entries())

    def test_a_damaged_entry_is_replaced(self):
        self.write("test.cu", PROGRAM.format(WRONG))
        self.verdict()
        whole = {path: path.read_bytes() for path in self.entries()}
        for path, content in whole.items():
            path.write_bytes(content[: len(content) // 2])
        self.assertEqual(self.verdict(), "violated")
        self.assertEqual({path: path.read_bytes() for path in self.entries()}, whole)

    def test_a_cache_that_is_off_or_cannot_be_written_changes_nothing(self):
        self.write("test.cu", PROGRAM.format(RIGHT))
        self.assertEqual([self.verdict(cache="off"), self.verdict(cache="test.cu/cache")], ["verified"] * 2)
        self.assertEqual(os.listdir(self.folder), ["test.cu"])

    def test_processes_share_a_cache(self):
        self.write("test.cu", PROGRAM.format(""))
        values = [1, 2] * 3
        options = {"cwd": self.folder, "env": {**os.environ, "WARPPROOF_CACHE": "cache"}, "stdout": subprocess.DEVNULL}
        running = [subprocess.Popen([BINARY, "check", "test.cu", f"-DVALUE={value}"], **options) for value in values]
        self.assertEqual([process.wait() for process in running], [value - 1 for value in values])
        self.assertEqual({path.suffix for path in self.entries()}, {".warpproof"})
