"""Runs the generator as a user does, on variant lists in a temporary folder."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CODEGEN = Path(__file__).resolve().parents[2] / "codegen"
QUANTIZE = 'quantize = [{ output = "sym8s" }]\n'


def linear(*triples):
    entry = '[[linear]]\ninput = "{}"\nweight = "{}"\noutput = "{}"\n'
    return "".join(entry.format(*triple.split()) for triple in triples)


def run(*arguments, folder=CODEGEN):
    command = [sys.executable, "-B", "-m", "qlane_codegen", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


class GeneratorTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.list = self.folder / "mine.toml"
        self.output = self.folder / "out"

    def generate(self, text, *arguments):
        self.list.write_bytes(text if isinstance(text, bytes) else text.encode())
        return run("--variants", self.list, "--output", self.output, *arguments)

    def files(self):
        return {path.name: path.read_text() for path in self.output.rglob("*") if path.is_file()}

    def assert_exits(self, code, result, *phrases):
        said = result.stdout + result.stderr
        self.assertEqual(result.returncode, code, said)
        self.assertNotIn("Traceback", said)
        for phrase in phrases:
            self.assertIn(phrase, said)


class OwnListTest(GeneratorTest):
    def test_params_hold_only_the_fields_that_apply(self):
        self.assert_exits(0, self.generate(linear("sym8u sym8s s32", "sym16s asym8u asym8s")))
        raw = self.files()["linear_sym8uxsym8s_s32.h"]
        quantized = self.files()["linear_sym16sxasym8u_asym8s.h"]
        for field in ("weight_scales = {}", "weight_zero_points = {}", "output = {}"):
            self.assertNotIn(field, raw)
            self.assertIn(field, quantized)
        self.assertIn("Accumulator = int32_t", raw)
        self.assertIn("Accumulator = int64_t", quantized)

    def test_variants_with_the_same_storage_share_a_kernel(self):
        self.generate(linear("asym8s sym8s s32", "sym8s asym8s s32", "asym8s sym8s asym32s"))
        lines = self.files()["gemm.cc"].splitlines()
        self.assertEqual(
            [line for line in lines if "GemmFor" in line],
            [
                "QLANE_INSTANTIATE_KERNEL(GemmFor<int8_t, int8_t, RawSum>)",
                "QLANE_INSTANTIATE_KERNEL(GemmFor<int8_t, int8_t, int32_t>)",
            ],
        )

    def test_operators_share_the_source_of_a_kernel_family(self):
        entry = linear("sym16s sym8s s32")
        self.generate("".join(entry.replace("linear", op) for op in ("conv2d_nchw", "matmul")))
        sources = {name: text for name, text in self.files().items() if name.endswith(".cc")}
        self.assertEqual(
            {name: re.findall(r"KERNEL\((.*)\)", text) for name, text in sources.items()},
            {
                "depthwise.cc": ["DepthwiseFor<int16_t, int8_t, RawSum>"],
                "gemm.cc": ["GemmFor<int16_t, int8_t, RawSum>", "PlainFor<int16_t, int8_t>"],
                "transpose.cc": ["TransposeFor<2>", "TransposeFor<4>"],
                "winograd.cc": ["WinogradFor<int16_t>"],
            },
        )

    def test_state_comes_between_input_and_output(self):
        self.generate(linear("asym8s sym8s asym8s").replace("linear", "lstm"))
        self.assertIn("op_.run(input, hidden, cell, output, ", "".join(self.files().values()))

    def test_kernels_follow_the_formats(self):
        for formats, quantizes in (("asym8s sym8s asym8s", True), ("f32 sym8s f32", False)):
            with self.subTest(formats):
                self.assert_exits(0, self.generate(linear(formats).replace("linear", "gru")))
                self.assertEqual("quantize.cc" in self.files(), quantizes)

    def test_a_float_convolution_has_no_quantization(self):
        self.generate(linear("f32 f32 f32").replace("linear", "conv2d_nhwc"))
        header = self.files()["conv2d_nhwc_f32xf32_f32.h"]
        self.assertIn("Conv<Layout::kChannelsLast, f32, f32, f32>", header)
        self.assertIn("int64_t groups = 1;", header)
        self.assertEqual(
            re.findall(r"= params\.(\w+),", header),
            ["weights", "bias", "window", "groups", "clamp", "target"],
        )

    def test_only_upstream_variants_get_cadence_names(self):
        self.generate(linear("asym8u asym8u asym8u", "asym8s sym8s asym8s"))
        names = self.files()["cadence.h"]
        self.assertIn("quantized_fully_connected_asym8uxasym8u_asym8u_per_tensor(", names)
        self.assertNotIn("asym8s", names)

    def test_bom_crlf_and_capitals_change_nothing(self):
        self.generate(QUANTIZE)
        saved = "\ufeff\r\n" + QUANTIZE.replace("sym8s", "Sym8S").replace("\n", "\r\n")
        self.assert_exits(0, self.generate(saved, "--check"))

    def test_the_name_of_the_list_stays_in_its_comment(self):
        self.list = self.folder / "two\nlines.toml"
        self.assert_exits(0, self.generate(QUANTIZE))
        self.assertEqual(self.files()["quantize_f32_sym8s.h"].splitlines()[1], "#pragma once")

    def test_dropped_variants_are_removed(self):
        self.generate(QUANTIZE + linear("asym8s sym8s f32"))
        self.assert_exits(0, self.generate(QUANTIZE))
        self.assertEqual(
            sorted(self.files()), ["all.h", "cadence.h", "quantize.cc", "quantize_f32_sym8s.h"]
        )

    def test_files_of_the_user_are_kept(self):
        (self.output / "qlane/variants").mkdir(parents=True)
        for name in ("all.h", "mine.h"):
            with self.subTest(name):
                own = self.output / "qlane/variants" / name
                own.write_text("int mine;\n")
                self.assert_exits(2, self.generate(QUANTIZE), name, "not written by")
                self.assertEqual(self.files(), {name: "int mine;\n"})
                own.unlink()


class MistakeTest(GeneratorTest):
    def test_a_bad_list_is_explained_and_changes_nothing(self):
        self.generate(QUANTIZE)
        before = self.files()
        mistakes = {
            linear("asym8s sym8s f32", "asym8s int8 f32"): ["entry 2", "weight", "'int8'", "sym8s"],
            linear("s32 sym8s f32"): ["linear entry 1", "input", "'s32'", "asym32s"],
            linear("f32 f32 asym8s"): ["with weight f32", "output", "choose from f32"],
            linear("f32 f32 f32").replace("linear", "matmul"): ["matmul entry 1", "'f32'"],
            linear("asym8s sym16s f32"): ["with weight sym16s", "input", "choose from asym16s"],
            linear("asym8s sym8s f32") * 2: ["entry 2", "linear_asym8sxsym8s_f32", "twice"],
            "quantize = [{}]": ["output is missing", "asym8s"],
            "quantize = [{ output = 8 }]": ["output", "'8'", "asym8s"],
            'quantize = [{ out = "asym8s" }]': ["'out'", "choose from output"],
            'quantize = ["asym8s"]': ["expected a table of output"],
            '[quantize]\noutput = "asym8s"': ["write [[quantize]]"],
            "linaer = []": ["'linaer'", "linear"],
            "\nlinear = = 1": ["TOML", "line 2"],
            "": ["no variant"],
            QUANTIZE.encode("utf-16"): ["UTF-8"],
        }
        for text, phrases in mistakes.items():
            with self.subTest(text):
                self.assert_exits(2, self.generate(text), "mine.toml", *phrases)
                self.assertEqual(self.files(), before)

    def test_bad_arguments_are_named(self):
        self.assert_exits(2, run("--variants", self.list), "--output")
        self.assert_exits(2, run("--variants", self.list, "--output", self.output), "mine.toml")
        self.output.touch()
        self.assert_exits(2, self.generate(QUANTIZE), "--output", "not a folder")


class StockListTest(GeneratorTest):
    def setUp(self):
        super().setUp()
        self.codegen = shutil.copytree(CODEGEN, self.folder / "codegen")
        self.output = self.folder / "generated"
        self.assert_exits(0, run(folder=self.codegen))

    def test_check_reports_each_stale_file_and_writes_nothing(self):
        self.assert_exits(0, run("--check", folder=self.codegen))
        (self.output / "qlane/variants/all.h").unlink()
        (self.output / "notes.txt").write_text("stray")
        (self.folder / "docs/variants.md").write_text("edited")
        before = self.files()
        result = run("--check", folder=self.codegen)
        self.assert_exits(
            1, result, "all.h: missing", "notes.txt: left over", "variants.md: out of date"
        )
        self.assertEqual(self.files(), before)

    def test_an_operator_is_one_file_and_one_entry(self):
        operators = self.codegen / "operators"
        shutil.copy(operators / "quantize.toml", operators / "to_int.toml")
        with (self.codegen / "variants.toml").open("a") as stock:
            stock.write('[[to_int]]\noutput = "asym8s"\n')
        self.assert_exits(0, run(folder=self.codegen))
        self.assertIn("class to_int_f32_asym8s {", self.files()["to_int_f32_asym8s.h"])
        self.assertIn("    to_int_f32_asym8s>;", self.files()["all.h"])

    def test_an_operator_may_have_no_formats_and_names_of_its_own(self):
        (self.codegen / "operators/pick.toml").write_text(
            'template = "Pick"\nfamily = "Choice"\nprefix = "choose"\nsuffix = "f32"\n'
            'header = "pick.h"\ndoc = ""\nrun_doc = ""\ninputs = { input = "float" }\n'
            'arguments = { axis = "int64_t" }\noutputs = { values = "float", at = "int32_t" }\n'
        )
        with (self.codegen / "variants.toml").open("a") as stock:
            stock.write("[[pick]]\n")
        self.assert_exits(0, run(folder=self.codegen))
        header = self.files()["choose_f32.h"]
        for code in ("Op = Pick;", "output_shape(input)", "run(input, axis, values, at, "):
            self.assertIn(code, header)
        self.assertIn("using ChoiceVariants", self.files()["all.h"])

    def test_a_misspelling_in_an_operator_is_named(self):
        path = self.codegen / "operators/linear.toml"
        text = path.read_text()
        for right, wrong in (("run_doc", "rn_doc"), ("layer", "lair"), ("bias", "bais")):
            with self.subTest(wrong):
                path.write_text(text.replace(right, wrong, 1))
                self.assert_exits(2, run(folder=self.codegen), "linear.toml", wrong)

    def test_code_fits_the_column_limit(self):
        for name, text in self.files().items():
            self.assertLessEqual(max(map(len, text.splitlines())), 100, name)
