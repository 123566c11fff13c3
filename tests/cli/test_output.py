"""What each --format prints, and that results of format version 1 open whole."""

import csv
import json
import re
import unittest

from harness import AMPLE_BUDGET, FAST, SOURCE, TINY, ProgramTest, by_candidate, objects

FIXTURE = (str(SOURCE / "tests/cli/version-1.results"),)
FORMATS = ["table", "csv", "json", "markdown", "cugemmprof"]


class Tables(ProgramTest):
    def test_the_best_rows_and_those_that_matter(self):
        self.script(
            "candidate default 5000 baseline",
            "many 30",
            "candidate bad 1 wrong",
            "candidate absent 1 unsupported",
        )
        table = self.kernrank("run", TINY, AMPLE_BUDGET, "-o r").stdout
        self.assertEqual(table.count("script:many"), 10)
        self.assertRegex(table, r"\n +31 .*baseline +ok +script:default\n")
        self.assertIn("wrong: script:bad: ", table)
        self.assertIn("21 more: 20 ok, 1 unsupported", table)
        self.assertEqual(self.kernrank("show r -r 2").stdout.count("script:many"), 2)
        self.assertEqual(self.kernrank("show r -r 0").stdout.count("script:many"), 30)
        self.assertEqual(len(self.json("show r")), 33)

    def test_other_timers_are_labelled(self):
        self.assertIn("Scripted GPU, every figure timed by CUPTI, cold", self.kernrank(TINY).stdout)
        table = self.kernrank(TINY, "--timer events --cache warm").stdout
        for label in ["CUDA events, warm cache", "time (events)", "floor: 10.00 us (events)"]:
            self.assertIn(label, table)
        self.assertIn("time (CPU clock)", self.kernrank(TINY, "-d cpu --budget 0.01").stdout)

    def test_the_summary_weighs_by_count(self):
        self.script("candidate default 100 baseline per-kb=1000", FAST)
        self.write("p", "reduce func=sum shape=24 count=10", "reduce func=sum shape=174")
        table = self.kernrank("run p").stdout  # the default takes 200 and 800 us
        self.assertIn("geometric-mean speed-up: 8.000x", table)
        self.assertIn("time saved, weighted by count: 2.250 ms of 2.800 ms", table)


class EveryFormat(ProgramTest):
    def test_show_prints_what_run_printed(self):
        for name in FORMATS:
            printed = self.kernrank(f"run gemm m=1,2 n=1 k=1 -o {name} --format {name}").stdout
            shown = self.kernrank(f"show {name} --format {name}").stdout
            if name == "json":  # the last digit of a measured time may round differently
                printed, shown = (re.sub(r"(\.\d\d)\d+", r"\1", t) for t in (printed, shown))
            self.assertEqual(shown, printed)

    def test_a_skipped_problem_is_visible(self):
        for name in FORMATS:
            text = self.kernrank("show", FIXTURE, "--format", name).stdout
            self.assertRegex(text, r"skipped.*is free|is free.*skipped")

    def test_csv_agrees_with_json(self):
        lines = self.kernrank("show", FIXTURE, "--format csv").stdout.splitlines()
        rows = self.json("show", FIXTURE)
        self.assertEqual(len(lines), len(rows) + 1)
        for cells, row in zip(csv.DictReader(lines), rows):
            for key, cell in cells.items():
                if isinstance(row[key], list):
                    self.assertEqual(cell, "; ".join(row[key]))
                elif isinstance(row[key], str) or row[key] is None:
                    self.assertEqual(cell, row[key] or "")
                else:
                    self.assertEqual(json.loads(cell), row[key])

    def test_names_stay_text(self):
        name = '=cmd|"x",<b>*_é'
        self.script("name @GPU|\x1b[2J\u202e,", "candidate a|b\x9b 1 baseline")
        self.kernrank("run", TINY, (f"name={name}",), "-o r")
        text = {kind: self.kernrank("show r --format", kind).stdout for kind in FORMATS}
        for printed in text.values():
            self.assertTrue(printed.replace("\n", "").isprintable(), printed)
        self.assertEqual(objects(text["json"])[0]["name"], name)
        (cells,) = csv.DictReader(text["csv"].splitlines())
        self.assertEqual((cells["name"], cells["device"][:2]), ("'" + name, "'@"))
        self.assertIn(r"\<b\>\*\_", text["markdown"])
        rows = [line for line in text["markdown"].splitlines() if line.startswith("|")]
        self.assertEqual(len({len(re.findall(r"(?<!\\)\|", line)) for line in rows}), 1)
        header, line = text["cugemmprof"].splitlines()
        self.assertEqual((line[:2], line.count(",")), ("'@", header.count(",")))


class VersionOne(ProgramTest):
    def test_it_opens_whole(self):
        result = self.kernrank("show", FIXTURE, "--format json")
        self.assertEqual(result.stderr, "")
        shown = objects(result.stdout)
        rows = by_candidate(row for row in shown if row["name"] == "vocabulary")
        saved = [r for r in self.records(FIXTURE[0], "row") if r["candidate"].startswith("cublas")]
        for config, record in by_candidate(saved).items():
            record["samples"] = record.pop("sample_count", 0)
            del record["record"]
            self.assertEqual({key: rows[config][key] for key in record}, record)
        summary = self.records(FIXTURE[0], "summary")[0]
        for key in summary.keys() - {"record", "peak_flops", "builtin_wrong"}:
            self.assertEqual(shown[0][key], summary[key])
        self.assertEqual([row["outcome"] for row in shown[-2:]], ["skipped", "unfinished"])
        self.assertEqual((shown[0]["count"], shown[0]["speedup"]), (12, 2))

    def test_its_notes(self):
        table = self.kernrank("show", FIXTURE).stdout
        for note in [
            "advice: m=50264 runs 6.1x faster",
            "hint: ",
            "coverage: cublaslt 412 of about 90000, cublas 42 of 42",
            "held down by power cap",
            "1 other process used",
            "NVIDIA_TF32_OVERRIDE=0",
            "~1.500 ms",
            "3 problems, 1 skipped, 1 unfinished",
        ]:
            self.assertIn(note, table)

    def test_in_the_columns_of_cugemmprof(self):
        def printed(flags):
            lines = self.kernrank("show", FIXTURE, "--format cugemmprof", flags).stdout.splitlines()
            return [line.split(", ") for line in lines]

        header, best, *rest = printed("")
        self.assertEqual({len(cells) for cells in [header, best, *rest]}, {23})
        self.assertEqual(
            " ".join(best[1:12]),
            "CUBLAS_OP_T CUBLAS_OP_N 50257 1024 768 CUDA_R_32F CUDA_R_16F CUDA_R_16F CUDA_R_16F "
            "all meet (0.1.1.1.1.1.1.0.)",
        )
        self.assertEqual(
            " ".join(best[13:]),
            "0.4 197619 66 10 2 CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE 1 1 4096 0.97",
        )
        self.assertEqual(
            [cells[12] for cells in rest if cells[12].startswith("CUBLAS")],
            [f"CUBLAS_GEMM_{name}" for name in ("DEFAULT", "ALGO3", "ALGO5", "ALGO11_TENSOR_OP")],
        )
        self.assertEqual(sum(cells[3] == "50257" for cells in printed("-r 1")), 3)


if __name__ == "__main__":
    unittest.main()
