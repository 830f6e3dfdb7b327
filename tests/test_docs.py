"""Runs the commands that the README, the course and the page on `explain` show.

In a `console` block, each line that starts with `$ ` is a command, and the lines below it are its
output. A line of `...` stands for any lines, and `...` within a line for any text. Times, the
engine's name, and what only a GPU prints are not compared. In an `sh` block, warpproof's commands
must run without a usage error.

`python3 tests/test_docs.py` rewrites the output that no longer matches.
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tool import BINARY, ROOT

PAGES = [*ROOT.glob("README.md"), ROOT / "docs" / "explain.md", *sorted((ROOT / "docs" / "course").glob("*.md"))]
BLOCK = re.compile(r"^```(console|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
# With a GPU these paragraphs give its counts; without one, the outcomes and an apology.
HARDWARE = re.compile(
    r"^(on \S|no test ran on a GPU|the hardware half was skipped|(some )?allowed outcomes).*\n(.+\n)*", re.MULTILINE
)


def steady(command, text):
    """The lines of `text` that are the same on every machine."""
    if re.search(r"warpproof run\b", command):
        text = re.sub(
            r"[:,] (not run:|never seen|never failed|(seen|failed) [\d,]+ times).*", "", HARDWARE.sub("", text)
        )
    text = re.sub(r"\b\d+(\.\d+)? m?s\b", "a while", re.sub(r", engine [\w+ -]+\)", ")", text))
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def matches(command, shown, printed):
    lines = steady(command, shown)
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in lines
    )
    return re.fullmatch(pattern, "".join(line + "\n" for line in steady(command, printed))) is not None


def refreshed(shown, printed):
    """`printed`, cut as `shown` is: each part is found again by its first and last lines."""
    if not shown:
        return printed
    lines, parts, end = printed.splitlines(keepends=True), [], 0
    for part in re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE):
        anchors = [line.split("...")[0][:16] for line in part.splitlines() if line.strip()]
        start = end
        try:
            if anchors:
                start = next(at for at in range(end, len(lines)) if lines[at].startswith(anchors[0]))
                end = 1 + next(at for at in range(start, len(lines)) if lines[at].startswith(anchors[-1]))
        except StopIteration:
            return printed
        parts.append("".join(lines[start:end]))
    return "...\n".join(parts)


class Reader:
    """Someone with a fresh checkout, a finished build and no GPU."""

    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.home = Path(self.folder.name)
        for name in ("litmus", "models", "examples"):
            if (ROOT / name).exists():
                shutil.copytree(ROOT / name, self.home / name)
        (self.home / "build").mkdir()
        (self.home / "build" / "warpproof").symlink_to(Path(BINARY).resolve())

    def run(self, command):
        path = f"{self.home / 'build'}:{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "CUDA_VISIBLE_DEVICES": ""}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(["bash", "-c", command], cwd=self.home, env=environment, **options)


class Docs(unittest.TestCase):
    def test_every_command_prints_what_is_shown(self):
        reader = Reader()
        self.addCleanup(reader.folder.cleanup)
        for page in PAGES:
            blocks = BLOCK.findall(page.read_text())
            self.assertTrue(blocks, f"{page.name} shows no command")
            for kind, block in blocks:
                for command, shown in COMMAND.findall(block) if kind == "console" else ():
                    with self.subTest(page=page.name, command=command):
                        printed = reader.run(command).stdout
                        self.assertTrue(matches(command, shown, printed), f"it printed:\n{printed}")
                for command in re.findall(
                    r"^(?:\S*/)?warpproof (?:.*\\\n)*.*", block if kind == "sh" else "", re.MULTILINE
                ):
                    with self.subTest(page=page.name, command=command):
                        done = reader.run(command)
                        self.assertIn(done.returncode, (0, 1, 3), done.stdout)

    def test_the_comparison_is_strict_except_where_machines_differ(self):
        self.assertTrue(matches("warpproof check", "a\n...\ntotal 3 in 0.10 s\n", "a\nb\nc\ntotal 3 in 2.51 s\n"))
        self.assertFalse(matches("warpproof check", "a\n...\ntotal 3 in 0.10 s\n", "a\nb\ntotal 4 in 0.10 s\n"))
        self.assertFalse(matches("warpproof check", "a\n", "a\nb\n"))
        shown = "on NVIDIA H100 (seed 1)\n  allowed 12\n\nverified: x\n"
        self.assertTrue(matches("warpproof run x", shown, "the hardware half was skipped: none\n\nverified: x\n"))
        self.assertFalse(matches("warpproof run x", shown, "the hardware half was skipped: none\n\nviolated: x\n"))


def refresh_pages():
    reader = Reader()

    def refresh_command(found):
        command, shown = found.groups()
        printed = reader.run(command).stdout
        output = next((text for text in (shown, refreshed(shown, printed)) if matches(command, text, printed)), printed)
        return f"$ {command}\n{output}"

    for page in PAGES:
        page.write_text(
            BLOCK.sub(lambda block: f"```{block[1]}\n{COMMAND.sub(refresh_command, block[2])}```", page.read_text())
        )


if __name__ == "__main__":
    refresh_pages()
