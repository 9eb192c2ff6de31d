"""Runs the generator's command on specs in a temporary folder."""

import contextlib
import io
import json
import re
import sys
import tempfile
import unittest
from pathlib import Path

CODEGEN = Path(__file__).resolve().parents[2] / "codegen"
sys.path.insert(0, str(CODEGEN))

from qlane_codegen.__main__ import main  # noqa: E402


def entry(words, **keys):
    """`words` are the operator and, optionally, its input, weight and output."""
    keys = dict(zip(("operator", "input", "weight", "output"), words.split(), strict=False)) | keys
    return "[[variant]]\n" + "".join(f"{key} = {json.dumps(each)}\n" for key, each in keys.items())


LINEAR = entry("linear s8 s8 s8", name="fc")


def run(*arguments):
    """The exit status and all that was printed. In this process, as starting Python is slow."""
    said = io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
    return status, said.getvalue()


class GeneratorTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.spec = self.folder / "mine.toml"
        self.output = self.folder / "out"

    def generate(self, text, *arguments):
        self.spec.write_bytes(text if isinstance(text, bytes) else text.encode())
        return run(self.spec, "--output", self.output, *arguments)

    def files(self):
        return {path.name: path.read_text() for path in self.output.rglob("*") if path.is_file()}

    def header(self, words, **keys):
        self.assert_exits(0, self.generate(entry(words, name="v", **keys), "--precompiled"))
        return self.files()["v.h"]

    def kernels(self, words, **keys):
        self.header(words, **keys)
        return re.findall(r"KERNEL\((.*)\)", self.files()["precompiled.cc"])

    def assert_exits(self, code, result, *phrases):
        status, said = result
        self.assertEqual(status, code, said)
        self.assert_has(said, *phrases)

    def assert_has(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, text)
