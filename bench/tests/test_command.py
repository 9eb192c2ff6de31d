"""qlane-bench, through its command line. The variable QLANE_BENCH names the program."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SMOKE = Path(__file__).parents[1] / "suites" / "smoke.jsonl"
PEERS = {"onednn", "xnnpack", "onnxruntime"}
LACKING = {
    "activation": PEERS,
    "dynamic_quantize_lstm": {"xnnpack"},
    "layer_norm": {"xnnpack"},
    "rms_norm": PEERS,
    "rope": PEERS,
    "streaming_conv": PEERS,
}
ROW = {"name": "q", "op": "quantize", "input_type": "f32", "output_type": "s8", "elements": 9}
SMOKE_ROWS = {row["name"]: row for row in map(json.loads, SMOKE.read_text().splitlines())}


def multiply_adds(row):
    if "weight_type" not in row:
        return None
    if "frames" in row:
        channels = row["in_channels"] * row["out_channels"] // row["groups"]
        return row["batch"] * row["frames"] * row["kernel"] * channels
    if "hidden_size" in row:
        gates = 3 if row["op"] == "gru_step" else 4
        steps = row.get("seq_len", 1) * row.get("directions", 1) * row["batch"]
        return steps * gates * row["hidden_size"] * (row["input_size"] + row["hidden_size"])
    if "m" in row:
        return row.get("batch", 1) * row["m"] * row["k"] * row["n"]
    work = row["batch"] * row["in_channels"] * row["out_channels"] // row["groups"]
    for axis in "hw":
        keys = ("in", "kernel", "stride", "dilation", "pad")
        size, kernel, stride, dilation, pad = (row[f"{key}_{axis}"] for key in keys)
        outputs = len(range(0, size + 2 * pad - (kernel - 1) * dilation, stride))
        work *= kernel * (outputs if row["op"] == "conv" else size)
    return work


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / "run.json"

    def bench(self, *arguments):
        flags = ["--benchmark_min_time=0.0001", f"--benchmark_out={self.out}"]
        command = [os.environ["QLANE_BENCH"], *flags, *arguments]
        return subprocess.run(command, capture_output=True, text=True, errors="replace")

    def results(self, *arguments):
        done = self.bench(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        run = json.loads(self.out.read_text())
        return run["context"], {entry["name"]: entry for entry in run["benchmarks"]}

    def suite(self, *rows, encoding="utf-8", newline="\n"):
        path = self.folder / "suite.jsonl"
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        path.write_bytes(newline.join(lines).encode(encoding))
        return f"--suite={path}"

    def assert_refused(self, message, *arguments):
        self.out.write_text("earlier")
        done = self.bench(*arguments)
        self.assertEqual(done.returncode, 2, message)
        self.assertIn(message, done.stderr)
        self.assertEqual(self.out.read_text(), "earlier")

    def test_every_smoke_row_is_timed_by_qlane_and_each_peer(self):
        context, results = self.results("--suite", SMOKE)
        self.assertLessEqual({"peak/int8", "peak/int16", "peak/f32"}, results.keys())
        for row in SMOKE_ROWS.values():
            peers = (PEERS & context.keys()) - LACKING.get(row["op"], set())
            for who in ("qlane", *peers):
                work = results[f"{row['name']}/{who}"].get("multiply_adds")
                self.assertEqual(work, multiply_adds(row), row["name"])

    def test_sampled_shapes_are_seeded_and_run(self):
        command = [sys.executable, SMOKE.parents[1] / "sample_shapes.py", "--count=40", "--seed"]
        first, again, other = (subprocess.check_output([*command, x], text=True) for x in "112")
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)
        _, results = self.results(self.suite(first), "--benchmark_filter=/qlane$")
        self.assertEqual(len(results), 40)

    def test_without_a_suite_the_variants_run(self):
        name = "linear_asym8sxsym8s_asym8s"
        _, results = self.results(f"--benchmark_filter=^{name}/")
        self.assertEqual(list(results), [f"{name}/small", f"{name}/large"])

    def test_recurrent_variants_run_on_sound_and_on_silence(self):
        _, results = self.results("--benchmark_filter=^(lstm|gru)_.*/(sound|silence)")
        sound = {name.removesuffix("/sound") for name in results if name.endswith("/sound")}
        self.assertEqual({name.split("_")[0] for name in sound}, {"lstm", "gru"})
        self.assertLessEqual({f"{name}/silence" for name in sound}, results.keys())

    def test_filters(self):
        suite = self.suite(ROW, ROW | {"name": "r"})
        for spec in ("^r/qlane", "-^(q|peak)|/[ox]"):
            _, results = self.results(suite, f"--benchmark_filter={spec}")
            self.assertEqual(list(results), ["r/qlane"])

    def test_rows_that_qlane_lacks_are_listed_once(self):
        suite = self.suite(
            {"name": "odd_op", "op": "fft"}, ROW, ROW | {"name": "odd_type", "output_type": "f8"}
        )
        done = self.bench(suite, "--benchmark_repetitions=2")
        self.assertEqual(done.returncode, 0)
        self.assertEqual(done.stderr.count("lacks the op or types: odd_op odd_type\n"), 1)

    def test_a_suite_saved_on_windows(self):
        row = ROW | {"op": "Quantize", "output_type": "S8"}
        for lines in ((row, "", ""), ("", row)):
            suite = self.suite(*lines, encoding="utf-8-sig", newline="\r\n")
            self.assertIn("q/qlane", self.results(suite)[1])

    def test_bad_arguments(self):
        self.assert_refused("--threads: '0'", "--threads", "0")
        self.assert_refused("--threads: '2x'", "--threads=2x")
        self.assert_refused("--target: 'z80'", "--target", "z80")
        self.assert_refused("--suite: needs a value", "--suite")
        self.assert_refused("--suite: cannot read", "--suite", self.folder / "absent")
        self.assert_refused("--suite: cannot read", "--suite", self.folder)
        self.assert_refused("--benchmark_filter: '('", "--benchmark_filter=(")
        self.assert_refused("unknown argument '--fast'", "--fast")

    def test_bad_suites(self):
        conv, matmul = SMOKE_ROWS["conv_nhwc_s8"], SMOKE_ROWS["matmul_s8"]
        lstm = SMOKE_ROWS["lstm_bidirectional"]
        cases = {
            "has no rows": [""],
            "suite.jsonl:2: not JSON": [ROW, "{"],
            "suite.jsonl:1: not a JSON object": ["[]"],
            'suite.jsonl:3: "name" repeats': [ROW, "", ROW],
            '"op" is missing': [{"name": "q"}],
            '"elements" must be an integer': [ROW | {"elements": 1.5}],
            '"elements" must be from 1 to': [ROW | {"elements": 0}],
            '"output_zero_point" must be from -128 to 127': [ROW | {"output_zero_point": 128}],
            '"layout" must be one of: nhwc nchw': [conv | {"layout": "chwn"}],
            '"groups" must divide': [conv | {"groups": 5}],
            '"stride_h" must be from 1 to': [conv | {"stride_h": 0}],
            '"in_w" is too small for the window': [conv | {"in_w": 2}],
            '"out_channels" makes a tensor of more': [conv | {"out_channels": 2**30}],
            '"directions" must be from 1 to 2': [lstm | {"directions": 3}],
            '"hidden_size" makes a tensor of more': [lstm | {"hidden_size": 2**20}],
            '"transpose_b" must be true or false': [matmul | {"transpose_b": 1}],
            '"weight_scales" must be one of': [matmul | {"weight_scales": "per_channel"}],
        }
        for message, rows in cases.items():
            self.assert_refused(message, self.suite(*rows))
        self.assert_refused("not JSON in UTF-8", self.suite(ROW, encoding="utf-16"))
