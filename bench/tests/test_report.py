"""report.py, on runs whose times are made up so that the figures can be worked out by hand."""

import contextlib
import io
import json
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import chart
import report

ROWS = [
    {"name": "a", "family": "dense", "input_type": "s8"},
    {"name": "b", "family": "dense", "input_type": "S16"},
    {"name": "c", "family": "other", "input_type": "s8"},
]


def timed(name, microseconds, **more):
    entry = {"name": name, "run_type": "iteration", "real_time": microseconds, "time_unit": "us"}
    return entry | more


BENCHMARKS = [
    timed("peak/int8", 1000, time_unit="ns", multiply_adds=100),
    timed("peak/int16", 1, multiply_adds=50),
    timed("a/qlane", 12, multiply_adds=900),
    timed("a/qlane", 10, multiply_adds=900),
    timed("a/qlane", 11, multiply_adds=900),
    timed("a/qlane_stddev", 0.1, run_type="aggregate"),
    timed("a/qlane_cadence", 1),
    timed("a/onednn", 30),
    timed("a/onednn_inexact", 5, wrong_share=0.25),
    timed("a/xnnpack", 20),
    timed("b/qlane", 1, multiply_adds=20),
    timed("b/onednn", 8),
]


class ReportTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.suite = self.write("suite.jsonl", "\n".join(map(json.dumps, ROWS)))

    def write(self, name, text, encoding="utf-8"):
        path = self.folder / name
        path.write_bytes(text.encode(encoding))
        return str(path)

    def main(self, *arguments):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = report.main(arguments)
        return code, out.getvalue(), err.getvalue()

    def report(self, *arguments, benchmarks=BENCHMARKS, threads=1):
        context = {"qlane_suite": self.suite, "qlane_target": "avx2", "qlane_threads": threads}
        run = self.write("run.json", json.dumps({"context": context, "benchmarks": benchmarks}))
        return self.main(run, *arguments)

    def test_rows_use_the_best_repetition_and_the_best_peer(self):
        code, out, _ = self.report()
        self.assertEqual(code, 0)
        self.assertIn("| a | 10 | 30 (5, 25% wrong) | 20 | - | 2.00 | 0.50 | 90% |", out)
        self.assertIn("| b | 1 | 8 | - | - | 8.00 | 8.00 | 40% |", out)

    def test_a_dynamic_layer_is_held_against_the_int8_peak(self):
        row = ROWS[0] | {"op": "dynamic_quantize_lstm", "input_type": "f32"}
        suite = self.write("lstm.jsonl", json.dumps(row))
        self.assertIn("| 0.50 | 90% |", self.report("--suite", suite)[1])

    def test_other_interfaces_have_a_table(self):
        out = self.report(benchmarks=[*BENCHMARKS, timed("b/qlane_native", 0.5)])[1]
        self.assertIn("| row | qlane | cadence | native |", out)
        self.assertIn("| a | 10 | 1 | - |\n| b | 1 | - | 0.5 |", out)

    def test_other_interfaces_meet_their_rivals(self):
        more = [timed("a/onnxruntime_plain", 3), timed("a/qlane_create", 8)]
        out = self.report(benchmarks=[*BENCHMARKS, *more, timed("a/xnnpack_create", 4)])[1]
        self.assertIn("| cadence | onnxruntime_plain | 1 | 3.00 | 3.00 |", out)
        self.assertIn("| create | xnnpack_create | 1 | 0.50 | 0.50 |", out)
        self.assertIn("All 2 rows: 4.00, the lowest 2.00; 2 are at 1.0 or more.", out)

    def test_chart_has_each_family_as_text(self):
        self.report()
        run = report.read_run(self.folder / "run.json")
        means = chart.family_means(report.read_rows(Path(self.suite), run))
        svg = ElementTree.fromstring(chart.draw(means | {"<a> & b": 0.5}))
        texts = [element.text for element in svg.findall("{*}text")]
        self.assertEqual(texts[:4], ["dense", "4.00", "<a> & b", "0.50"])

    def test_peak_grows_with_the_threads(self):
        self.assertIn("| 0.50 | 45% |", self.report(threads=2)[1])

    def test_families_are_geometric_means(self):
        self.assertIn("| dense | 2 of 2 | 4.00 | 2.00 | 2.00 |\n", self.report()[1])

    def test_targets(self):
        for target, verdict in ((3.5, "| 3.5, met |"), (4.5, "| 4.5, missed |")):
            targets = self.write("targets.json", json.dumps({"dense": target}))
            self.assertIn(verdict, self.report("--targets", targets)[1])

    def test_a_partly_run_family_is_marked(self):
        targets = self.write("targets.json", '{"dense": 1}')
        out = self.report("--targets", targets, benchmarks=BENCHMARKS[:-2])[1]
        self.assertIn("| dense | 1 of 2 | 2.00 | 2.00 | 0.50 | 1, met on these rows |", out)

    def test_what_is_missing_is_named(self):
        out = self.report()[1]
        self.assertIn("ONNX Runtime is missing from this run", out)
        self.assertNotIn("oneDNN is missing", out)
        self.assertIn("XNNPACK has no correct time for: b.", out)
        self.assertIn("qlane has no time for 1 of the 3 rows", out)

    def test_one_failed_repetition_voids_the_benchmark(self):
        failure = timed("a/qlane", 0, error_occurred=True, error_message="outputs differ")
        code, out, _ = self.report(benchmarks=[*BENCHMARKS, failure])
        self.assertEqual(code, 1)
        self.assertIn("**a/qlane failed**: outputs differ", out)
        self.assertNotIn("| a |", out)

    def test_a_suite_saved_on_windows(self):
        text = "\r\n\r\n".join(map(json.dumps, ROWS))
        suite = self.write("windows.jsonl", text, "utf-8-sig")
        self.assertEqual(self.report("--suite", suite), self.report())

    def test_bad_files_are_named(self):
        results = {
            "absent.json: No such file": self.main(str(self.folder / "absent.json")),
            "cut.json: not JSON": self.main(self.write("cut.json", '{"context": {')),
            "wide.json: not UTF-8": self.main(self.write("wide.json", "{}", "utf-16")),
            "other.json: not the output": self.main(self.write("other.json", "{}")),
            "with --suite": self.main(self.write("v.json", '{"context": {}, "benchmarks": []}')),
            "no single timings": self.report(benchmarks=[timed("m", 1, run_type="aggregate")]),
            's:2: "family"': self.report("--suite", self.write("s", '\n{"name": "a"}')),
            't: "dense" must be': self.report("--targets", self.write("t", '{"dense": "2"}')),
        }
        for message, (code, out, err) in results.items():
            with self.subTest(message):
                self.assertEqual((code, out), (2, ""))
                self.assertIn(message, err)
