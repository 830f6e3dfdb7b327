"""Runs the built tool for the end-to-end tests."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("WARPPROOF", str(ROOT / "build" / "warpproof"))


def call(*arguments, cwd=ROOT, env=None):
    command = [BINARY, *map(str, arguments)]
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, errors="replace")


def results(*arguments, **options):
    return [json.loads(line) for line in call(*arguments, "--json", **options).stdout.splitlines()]


def result(*arguments, **options):
    (only,) = results(*arguments, **options)
    return only


class InFolder(unittest.TestCase):
    """A test with a folder of its own to write inputs in."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
