"""kernrank dispatch on made-up range tables."""

import csv
import io
import itertools
import unittest

from exports import lt, results, row
from harness import ProgramTest
from range_tables import entry, table

LAYER = "gemm m=64 k=64 ta=t types=bf16 n="
SMALL, LARGE = "cublaslt:algo=1", "cublaslt:algo=2"
ENTRIES = [entry(1, 16, lt(1, 25)), entry(17, 40), entry(41, 100, lt(2, 80))]
ENTRIES[2]["samples"][0]["time_us"] = 21
TABLE = table(f"{LAYER}100", ["n"], ENTRIES)
PINNED = table(f"{LAYER}100", ["n"], [entry(1, 100, lt(2, 80))], pinned=True, same_bits=True)
INSIDE = {f"{LAYER}{n}": [lt(7, 5), row("cublas:default", 20, baseline=True)] for n in (8, 20)}
BEYOND = {f"{LAYER}{n}": [lt(9)] for n in (200, 300)}


class RangeTables(ProgramTest):
    def save(self, rankings, *tables):
        self.write("r", *results(rankings, *tables))

    def answers(self, *keys, status=0):
        queries = [("--query", str(key)) for key in keys]
        return self.json("dispatch r", *queries, status=status)

    def candidates(self, *keys, status=0):
        return [answer["candidate"] for answer in self.answers(*keys, status=status)]

    def test_every_format_has_the_entries(self):
        self.save(INSIDE, {**TABLE, "remark": "time <ran> out\x1b[2J"})
        entries = self.json("dispatch r")
        self.assertEqual(
            [(e["table"], e["first"], e["key"], e["candidate"], e["time_us"]) for e in entries],
            [(1, [1], [16], SMALL, 25), (1, [17], [40], "default", 100), (1, [41], [100], LARGE, 80)],
        )
        self.assertAlmostEqual(entries[2]["speedup"], (100 / 21 * 100 / 80) ** 0.5, 5)
        self.assertEqual(entries[2]["least_speedup"], 1.25)
        self.assertEqual(entries[2]["covers"][0], {"key": [41], "time_us": 21, "default_us": 100})
        self.assertEqual([[r["key"] for r in e["ranked"]] for e in entries], [[[8]], [[20]], []])
        rows = csv.DictReader(io.StringIO(self.kernrank("dispatch r --format csv").stdout))
        self.assertEqual([(r["key"], r["speedup"]) for r in rows][:2], [("16", "4"), ("40", "1")])
        text = self.kernrank("dispatch r").stdout
        self.assertRegex(text, r"^gemm m=64 n=\* k=64 .* for n=1..100\n")
        self.assertRegex(text, rf"\nn=1..16 +2 +25.0* us +4.00x +4.00x +{SMALL}\nn=17..40 .* the default\n")
        self.assertIn("verified at 6 sizes", text)
        self.assertIn("2 sizes have a ranking", text)
        self.assertNotIn("\x1b", text)
        markdown = self.kernrank("dispatch r --format markdown").stdout
        self.assertIn("| n=41..100 | 2 |", markdown)
        self.assertIn(r"- time \<ran\> out", markdown)

    def test_a_query_agrees_with_brute_force(self):
        self.save(INSIDE, TABLE)
        expected = [None, *[SMALL] * 16, *["default"] * 24, *[LARGE] * 60, None, None]
        expected[8] = expected[20] = "cublaslt:algo=7"
        self.assertEqual(self.candidates(*range(102), 2**63 - 1, status=1), expected)

    def test_an_answer_says_where_its_time_comes_from(self):
        self.save(INSIDE, TABLE)
        self.assertEqual(
            [(a["time_us"], a["default_us"], a["swept"], a["exact"]) for a in self.answers(41, 50, 8)],
            [(21, 100, True, False), (30, 100, False, False), (5, 20, True, True)],
        )
        text = self.kernrank("dispatch r --query 50 --query 8 --query 30 --query 101", status=1).stdout
        self.assertRegex(text, rf"n=50: {LARGE} \(n=41..100, about 30.0* us, 3.33x the default\)")
        self.assertRegex(text, r"n=8: cublaslt:algo=7 \(ranked at this size, 5.0* us, 4.00x")
        self.assertIn("n=30: the default (n=17..40", text)
        self.assertIn("n=101: outside the span, so the call goes to the library", text)

    def test_two_keys_with_steps_and_sizes_that_follow(self):
        boxes = [entry((1, 8), (2, 32), lt(1)), entry((3, 8), (4, 16)), entry((3, 24), (4, 32), lt(2))]
        powers = {"m": [0, 1], "n": [0, 1], "batch": [1, 0], "ldc": [0, 1]}
        powers |= {"stride_a": [0, 1], "stride_b": [0, 1], "stride_c": [0, 2]}
        top = "gemm m=32 n=32 k=64 ta=t batch=4"
        self.save({}, table(top, ["batch", "n"], boxes, powers, steps=[1, 8]))
        keys = list(itertools.product(range(1, 6), range(4, 41, 4)))

        def brute_force(batch, n):
            if batch > 4 or n > 32 or n % 8:
                return None
            return SMALL if batch <= 2 else "default" if n <= 16 else LARGE

        asked = self.candidates(*(f"{batch},{n}" for batch, n in keys), status=1)
        self.assertEqual(asked, [brute_force(*key) for key in keys])
        self.assertEqual(self.candidates("m=24,n=24,batch=3"), [LARGE])
        self.refuses("dispatch r --query m=16,n=24,batch=3", "the table is for m=24")
        self.refuses("dispatch r --query n=24", "batch needs a value")

    def test_a_pinned_table_comes_before_rankings(self):
        self.save(INSIDE, PINNED)
        self.assertEqual(self.candidates(8), [LARGE])
        (only,) = self.json("dispatch r")
        self.assertEqual((only["pinned"], only["same_bits"], only["ranked"]), (True, True, []))
        self.assertIn("pinned: the bits were equal", self.kernrank("dispatch r").stdout)

    def test_of_the_tables_for_one_problem_one_answers(self):
        odd = table(f"{LAYER}199", ["n"], [entry(51, 199, lt(3))], steps=[2])
        self.save({**INSIDE, **BEYOND}, TABLE, odd)
        self.assertEqual([e["table"] for e in self.json("dispatch r")], [1, 1, 1, 2, 3])
        self.assertEqual([a["table"] for a in self.answers(5, 52, 53, 101, 102, 250)], [1, 1, 2, 2, 3, 3])

    def test_a_ranking_under_other_conditions_keeps_its_own_table(self):
        self.save({}, TABLE)
        self.write("other", *results(INSIDE, name="NVIDIA H100"))
        answers = self.json("dispatch r other --query 8")
        self.assertEqual([a["candidate"] for a in answers], [SMALL, "cublaslt:algo=7"])

    def test_a_table_that_contradicts_itself_is_refused(self):
        def line(*entries, **members):
            return table(f"{LAYER}9", ["n"], list(entries), **members)

        unsteady = {**lt(1), "traits": ["nondeterministic"]}
        crossed = [entry((1, 1), (9, 2)), entry((1, 3), (1, 4)), entry((3, 2), (9, 3))]
        for made, message in (
            (line(entry(1, 5), entry(5, 8)), "two entries overlap"),
            (table(f"{LAYER}9 batch=4", ["n", "batch"], crossed), "two entries overlap"),
            (line(entry(1, 4), entry(6, 9)), "do not fill the span"),
            (line(entry(1, 4, lt(1), samples=[{"at": [5]}]), entry(5, 9)), "entry 1: a sample"),
            (line(entry(1, 9, unsteady)), "entry 1: its candidate was not verified"),
            (line(entry(1, 9), pinned=True), "a pinned table"),
            (line(entry(1, 4, lt(1)), entry(5, 9, lt(2)), pinned=True), "a pinned table"),
            (table(f"{LAYER}9", ["n", "n"], [entry((1, 1), (9, 9))]), "a key is repeated"),
        ):
            self.write("r", *results({}, made))
            self.refuses("dispatch r", "r:5: ", message)

    def test_no_flag_is_ignored_in_silence(self):
        flags = ["--tolerance 3", "--by n", "--past-end extend"]
        self.save(INSIDE, TABLE)
        before = self.read("r")
        for flag in [*flags, "--measure"]:
            self.refuses(f"dispatch r {flag}", flag.split()[0], "range table")
        self.assertEqual(self.json("dispatch r --past-end miss"), self.json("dispatch r"))
        self.assertEqual(self.read("r"), before)
        self.save(BEYOND, TABLE)
        for flag in [*flags, "--measure"]:
            told = self.kernrank("dispatch r", flag).stderr
            self.assertRegex(told, f"{flag.split()[0]} .* range table")


if __name__ == "__main__":
    unittest.main()
