"""The files that the command writes, and the ways to run it."""

import errno
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest import mock

from support import CODEGEN, LINEAR, GeneratorTest, entry, run

QUANTIZE = entry("quantize", output="s8", name="q")


def run_copy(folder, *arguments, seed="0"):
    command = [sys.executable, "-B", "-m", "qlane_codegen", *arguments]
    environment = os.environ | {"PYTHONHASHSEED": seed}
    result = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    return result.returncode, result.stdout + result.stderr


class OutputTest(GeneratorTest):
    def test_the_namespace_decides_the_folder(self):
        self.generate(LINEAR, "--namespace", "app::nn", "--trial", "--precompiled")
        self.assertEqual(
            sorted(path.relative_to(self.output).as_posix() for path in self.output.rglob("*.*")),
            ["app/nn/all.h", "app/nn/fc.h", "precompiled.cc", "trial.cc"],
        )
        self.assertIn("namespace app::nn {\nusing fc = ", self.files()["fc.h"])

    def test_a_stock_name_does_not_clash(self):
        self.generate(entry("linear s8 s8 s8"))
        header = (self.output / "qlane/custom/linear_asym8sxsym8s_asym8s.h").read_text()
        self.assertNotIn("namespace qlane {", header)

    def test_the_name_of_the_spec_stays_in_its_comment(self):
        self.spec = self.folder / "two\nlines {{ 1 }}.toml"
        self.assert_exits(0, self.generate(QUANTIZE))
        banner, pragma, *_ = self.files()["q.h"].splitlines()
        self.assertIn("{{ 1 }}", banner)
        self.assertEqual(pragma, "#pragma once")

    def test_unchanged_files_are_not_touched(self):
        self.generate(LINEAR)
        header = self.output / "qlane/custom/fc.h"
        os.utime(header, (1, 1))
        self.assert_exits(0, self.generate(LINEAR + QUANTIZE))
        self.assertEqual(header.stat().st_mtime, 1)

    def test_only_its_own_stale_files_are_removed(self):
        self.generate(LINEAR + QUANTIZE, "--trial")
        shutil.copy(self.output / "qlane/custom/q.h", self.output / "qlane/custom/copy.h")
        (self.output / "precompiled.cc").write_text("int mine;\n")
        self.assert_exits(0, self.generate(LINEAR))
        self.assertEqual(sorted(self.files()), ["all.h", "copy.h", "fc.h", "precompiled.cc"])

    def test_files_of_the_user_are_not_replaced(self):
        (self.output / "qlane/custom").mkdir(parents=True)
        for name in ("qlane/custom/fc.h", "trial.cc", "rule.d"):
            with self.subTest(name):
                own = self.output / name
                own.write_text("int mine;\n")
                result = self.generate(LINEAR, "--trial", "--depfile", self.output / "rule.d")
                self.assert_exits(2, result, name, "not written by")
                self.assertEqual(self.files(), {own.name: "int mine;\n"})
                own.unlink()

    def test_a_full_disk_at_any_point_changes_nothing(self):
        self.generate(LINEAR + QUANTIZE)
        before = self.files()
        write_text = Path.write_text
        for doomed in ("all.h", "fc.h", "trial.cc"):

            def write(path, text, doomed=doomed, **options):
                write_text(path, text[:10] if doomed in path.name else text, **options)
                if doomed in path.name:
                    raise OSError(errno.ENOSPC, "No space left on device")

            with self.subTest(doomed), mock.patch.object(Path, "write_text", write):
                result = self.generate(entry("linear u8 s8 u8", name="fc"), "--trial")
                self.assert_exits(2, result, doomed, "No space")
                self.assertEqual(self.files(), before)

    def test_a_late_failure_leaves_no_folders(self):
        result = self.generate(LINEAR, "--depfile", self.spec / "rule.d")
        self.assert_exits(2, result, "rule.d", "cannot write")
        self.assertFalse(self.output.exists())

    def test_check_writes_nothing(self):
        self.assert_exits(1, self.generate(LINEAR, "--check"), "fc.h: missing")
        self.assertFalse(self.output.exists())

    def test_the_depfile_lists_the_spec_and_the_generator(self):
        self.spec = self.folder / "my #1 $pec.toml"
        rule = self.output / "rule.d"
        for text in (LINEAR, QUANTIZE):
            self.assert_exits(0, self.generate(text, "--depfile", rule))
        self.assert_has(rule.read_text(), "all.h:", r"my\ \#1\ $$pec.toml", "variant.h.j2")


class HelpTest(GeneratorTest):
    def test_help_and_list_show_the_choices(self):
        self.assert_exits(0, run("--help"), "[[variant]]", "depthwise_conv2d", "sym4s")
        self.assert_exits(0, run("--list"), "\nsoftmax\n", "nhwc, nchw", "dyn8")
        self.assert_exits(0, run("--list", "Linear"), "per_block", "relu6", "input_shape")


class CopyTest(GeneratorTest):
    def test_the_files_of_the_pip_package_suffice_and_give_the_same_output(self):
        project = tomllib.loads((CODEGEN / "pyproject.toml").read_text())
        for pattern in ("*.py", *project["tool"]["setuptools"]["package-data"]["qlane_codegen"]):
            for path in CODEGEN.glob(f"qlane_codegen/{pattern}"):
                copy = self.folder / path.relative_to(CODEGEN)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
        options = ("--trial", "--precompiled")
        self.generate(LINEAR + entry("conv2d u8 u8 s16", layout="nchw", padding=1), *options)
        result = run_copy(self.folder, self.spec, "-o", self.output, "--check", *options, seed="7")
        self.assert_exits(0, result)

    def test_a_misspelling_in_an_operator_is_named(self):
        codegen = shutil.copytree(CODEGEN, self.folder / "codegen")
        path = codegen / "qlane_codegen/operators/linear.toml"
        path.write_text(path.read_text().replace("run_doc", "rn_doc"))
        self.assert_exits(2, run_copy(codegen, "--list", "linear"), "linear.toml", "rn_doc")

    def test_check_reports_each_stale_stock_file_and_a_new_operator_is_one_file(self):
        codegen = shutil.copytree(CODEGEN, self.folder / "codegen")
        operators = codegen / "qlane_codegen/operators"
        shutil.copy(operators / "quantize.toml", operators / "to_int.toml")
        (codegen / "variants.toml").write_text(entry("to_int", output="s8"))
        self.output = self.folder / "generated"
        self.output.mkdir()
        (self.output / "notes.txt").write_text("stray")
        result = run_copy(codegen, "--stock", "--check")
        self.assert_exits(
            1, result, "to_int_f32_asym8s.h: missing", "notes.txt: left", "variants.md: missing"
        )
        self.assertEqual(self.files(), {"notes.txt": "stray"})

    def test_stock_code_fits_the_column_limit(self):
        for path in CODEGEN.parent.glob("generated/**/*.*"):
            self.assertLessEqual(max(map(len, path.read_text().splitlines())), 100, path)
