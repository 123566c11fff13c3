"""kernrank dispatch, and the races that feed it, on the scripted device."""

import csv
import io
import unittest

from harness import KERNRANK, SOURCE, ProgramTest, by_candidate

RECORDED = (str(SOURCE / "profiles/recorded/h200-gemm-sweep.results"),)
SHAPE = "gemm m=5 k=10"  # 100 FLOP for each n


def line(name, start_us, us_per_n, flags=""):
    return f"candidate {name} {start_us} per-mflop={10000 * us_per_n} {flags}"


DEFAULT = line("default", 300, 1, "baseline")
CROSSING = [DEFAULT, line("small", 100, 2), line("large", 104.5, 1)]
# steady wins at n=1. At n=100 it is 2.6% behind, and seven others keep it out of the last race.
CROWD = [
    DEFAULT,
    line("steady", 100, 1),
    *(line(f"early{i}", 101 + i / 100, 1.5) for i in range(7)),
    *(line(f"late{i}", 110 + i / 100, 0.85) for i in range(7)),
]


class DispatchTest(ProgramTest):
    def sweep(self, script, problem, name="r"):
        self.script(*script)
        self.kernrank("run", problem, "--advice no --budget 30 -o", name)

    def entries(self, *flags, **how):
        entries = self.json("dispatch", *flags, **how)
        return [(entry["key"], entry["candidate"].split(":")[1]) for entry in entries]


class Tables(DispatchTest):
    def setUp(self):
        super().setUp()
        self.sweep(CROSSING, f"{SHAPE} n=1,3,6")

    def test_neighbours_with_one_winner_share_an_entry(self):
        self.assertEqual(self.entries("r"), [([3], "small"), ([6], "large")])

    def test_a_query_takes_the_smallest_key_not_below_it(self):
        queries = [f"--query {n}" for n in (0, 3, 4, 6, 7)]
        self.assertEqual([key for (key,), _ in self.entries("r", *queries)], [3, 3, 6, 6, 6])
        answers = self.json("dispatch r --past-end miss --query n=6 --query n=7", status=1)
        self.assertEqual(
            [(a["query"], a["candidate"], a["swept"]) for a in answers],
            [([6], "script:large", True), ([7], None, False)],
        )

    def test_a_merge_says_what_it_costs(self):
        (entry,) = self.json("dispatch r --tolerance 2")
        loss = 100 * (112 / 110.5 - 1)
        self.assertEqual((entry["candidate"], entry["first"]), ("script:small", [1]))
        self.assertAlmostEqual(entry["worst_percent"], loss, 3)
        self.assertAlmostEqual(entry["mean_percent"], loss / 3, 3)
        self.assertEqual(entry["covers"][-1]["best"], "script:large")
        self.assertEqual(len(self.entries("r --tolerance 1.3")), 2)

    def test_throttled_and_shared_points_are_warned_of(self):
        self.assertEqual(self.kernrank("dispatch r").stderr, "")
        text, plain = self.read("r").decode(), '"outcome":"finished","wall_s"'
        for more in (
            '"throttle":"heat","sm_mhz":1700',
            '"throttle":"power cap","sm_mhz":345',
            '"other_processes":1',
        ):
            text = text.replace(plain, plain.replace(",", f",{more},"), 1)
        self.write("slow", text)
        for command in ("dispatch slow", "dispatch slow --query 1 --format json", "compare r slow"):
            throttled, shared = self.kernrank(command).stderr.splitlines()
            self.assertRegex(
                throttled, "warning: .*2 of 3 .*power cap; .* 345 MHz, at gemm m=5 n=3 "
            )
            self.assertRegex(shared, "warning: .*1 of 3 .*another process.* n=6 ")

    def test_every_format_has_the_entries(self):
        table = self.kernrank("dispatch r").stdout
        self.assertRegex(table, r"n=\* .*\n.*\nn=3 +2 +106.* script:small\n")
        self.assertIn("3 points in 2 entries", table)
        self.assertIn("| n=6 | 1 |", self.kernrank("dispatch r --format markdown").stdout)
        rows = csv.DictReader(io.StringIO(self.kernrank("dispatch r --format csv").stdout))
        self.assertEqual([(row["keys"], row["key"]) for row in rows], [("n", "3"), ("n", "6")])

    def test_a_pin_reaches_the_key_that_its_range_looks_up(self):
        entries = self.json("dispatch r --pin script:default@n=..2")
        self.assertEqual(
            [(e["key"], e["candidate"], e["pinned"]) for e in entries],
            [([3], "script:default", True), ([6], "script:large", False)],
        )
        self.assertIn("not guaranteed", entries[0]["caveat"])
        self.assertEqual(self.entries("r --pin best"), [([6], "small")])

    def test_bad_input_is_named(self):
        for flags, message in [
            ("--by types", "no size"),
            ("--by n,n", "repeated"),
            ("--by bacth", "did you mean batch"),
            ("--by shape", "no problem in the results has shape"),
            ("--tolerance -1", "--tolerance"),
            ("--pin small", "provider:config"),
            ("--pin best@n=5..1", "rising range"),
            ("--pin best@m=1..5", "no table"),
            ("--pin other:x", "no table"),
            ("--pin script:absent", "not raced at 3 of 3 points, first at n=1"),
            ("--query 1,2", "more values"),
            ("--query n=-1", "whole number"),
            ("--query m=5", "n needs a value"),
            ("--query n=1,types=f16", "types=f32"),
            ("-o x", "--measure"),
            ("r --measure", "-o"),
            ("--measure -o r --force", "is an input"),
            ("--format cugemmprof", "rankings"),
        ]:
            with self.subTest(flags):
                self.refuses(f"dispatch r {flags}", message)
        self.refuses("dispatch", "needs a results file")
        self.refuses("dispatch - --measure", "-o")
        self.refuses("dispatch absent --measure", "absent")
        self.assertFalse((self.folder / "absent").exists())


class Keys(DispatchTest):
    def test_a_grid_compares_lexicographically_in_the_order_given(self):
        self.sweep(CROSSING, "gemm m=1,5 n=3,6 k=10")
        self.assertEqual(self.entries("r"), [([5, 3], "small"), ([5, 6], "large")])
        self.assertEqual(self.entries("r --by n,m"), [([6, 1], "small"), ([6, 5], "large")])
        self.assertEqual([e["table"] for e in self.json("dispatch r --by n")], [1, 2, 2])
        self.assertEqual(self.entries("r --by n --query m=5,n=4"), [([6], "large")])

    def test_a_shape_is_swept_by_its_sides(self):
        self.sweep(CROSSING, "reduce shape=2,4x8 axes=1 dtype=f32,f16")
        (entry,) = self.json("dispatch r --query shape=3x8,dtype=half")
        self.assertEqual((entry["keys"], entry["query"]), (["shape[0]"], [3]))
        self.assertEqual(entry["problem"], "reduce func=sum shape=*x8 axes=1 dtype=f16")

    def test_only_verified_winners_make_a_table(self):
        self.kernrank("run gemm m=4 n=1,2 k=4 --time-only -o r")
        self.refuses("dispatch r", "no table", status=1)
        self.kernrank("run gemm m=4 n=3 k=4 -o r --resume")
        self.assertIn("left out", self.kernrank("dispatch r").stderr)

    def test_recorded_results_need_no_gpu(self):
        plain = self.json("dispatch", RECORDED, program=KERNRANK)
        merged = self.json("dispatch", RECORDED, "--tolerance 10", program=KERNRANK)
        self.assertLess(len(merged), len(plain))
        self.assertLessEqual(max(entry["worst_percent"] for entry in merged), 10)


class Races(DispatchTest):
    def finalists(self, name):
        return {row["candidate"] for row in self.json("show", name) if row["finalist"]}

    def test_a_sweep_carries_its_leaders_along(self):
        self.sweep(CROWD, f"{SHAPE} n=1,50,90,100")
        self.assertEqual(self.entries("r --tolerance 3"), [([100], "steady")])

    def test_unrelated_problems_get_no_seeds(self):
        self.write("p", "gemm m=2 n=2 k=10", f"{SHAPE} n=1 tb=t", f"{SHAPE} n=100")
        self.sweep(CROWD, "p")
        self.sweep(CROWD, f"{SHAPE} n=100", "alone")
        last = [row for row in self.json("show r") if " n=100 " in row["problem"]]
        self.assertEqual({r["candidate"] for r in last if r["finalist"]}, self.finalists("alone"))
        self.assertNotIn("script:steady", self.finalists("alone"))

    def test_measuring_fills_in_and_loses_nothing(self):
        self.sweep(CROWD, f"{SHAPE} n=100,1")
        before = self.json("show r")
        self.assertEqual(len(self.entries("r --tolerance 3")), 2)
        self.assertIn("--measure", self.kernrank("dispatch r --tolerance 3").stdout)
        self.assertEqual(self.entries("r --tolerance 3 --measure"), [([100], "steady")])
        self.assertEqual(self.entries("r --tolerance 3"), [([100], "steady")])
        after = {(row["problem"], row["candidate"]): row for row in self.json("show r")}
        self.assertEqual(len(after), len(before))
        for old in before:
            new = after[old["problem"], old["candidate"]]
            self.assertGreaterEqual(new["finalist"], old["finalist"])
            for key in ("time_us", "status", "coverage"):
                self.assertEqual(new[key], old[key])
        saved = self.read("r")
        self.assertIn("nothing was missing", self.kernrank("dispatch r --measure").stderr)
        self.assertEqual(self.read("r"), saved)

    def test_a_pin_is_measured_into_a_copy(self):
        self.sweep(CROWD, f"{SHAPE} n=1,100")
        saved = self.read("r")
        self.refuses("dispatch r --pin script:early0", "first at n=100", "--measure")
        self.assertEqual(self.entries("r --pin script:early0 --measure -o s"), [([100], "early0")])
        self.assertEqual(self.read("r"), saved)
        self.refuses("dispatch r --measure -o s", "--force")

    def test_a_copy_replaces_a_file_only_if_it_can_be_measured(self):
        self.sweep(CROWD, f"{SHAPE} n=100,1")
        measure = f"--tolerance 3 --measure --force -o {self.write('s', 'mine')}"
        self.script("name Another", *CROWD)
        self.refuses(f"dispatch r {measure}", "cannot be added to", status=3)
        self.script(*CROWD)
        self.refuses(f"dispatch r {measure} --kernel absent.cu", "absent.cu")
        self.assertEqual(self.read("s"), b"mine\n")
        self.assertEqual(self.entries(f"r {measure}"), [([100], "steady")])
        self.kernrank("dispatch r --tolerance 3 --measure -o fresh")
        self.assertEqual(self.records("s", "problem"), self.records("fresh", "problem"))
        self.assertGreater(len(self.records("s", "summary")), len(self.records("r", "summary")))
        (self.folder / "s").rename(self.folder / "measured")
        self.write("s", "mine")
        self.assertIn("nothing was missing", self.kernrank("dispatch measured", measure).stderr)
        self.assertEqual(self.json("show s"), self.json("show measured"))

    def test_the_best_pin_has_the_same_bits_from_run_to_run(self):
        self.sweep([*CROSSING, line("loose", 50, 1, "nondeterministic")], f"{SHAPE} n=1,3")
        self.assertEqual(self.entries("r --pin best"), [([3], "small")])
        self.assertIn("between runs", self.kernrank("dispatch r --pin script:loose").stdout)

    def test_a_seed_that_is_wrong_or_crashes_is_not_merged(self):
        for flaw, status in (("wrong", "wrong"), ("fault", "crashed")):
            with self.subTest(flaw):
                self.sweep([*CROWD, line("odd", 1000, 0)], f"{SHAPE} n=100,1", flaw)
                self.script(*CROWD, line("odd", 1, 0, flaw))
                result = self.kernrank("dispatch --pin script:odd --measure", flaw, status=2)
                self.assertIn(f"{status} at n=1: script:odd", result.stderr)
                rows = [row for row in self.json("show", flaw) if " n=100 " in row["problem"]]
                self.assertEqual(by_candidate(rows)["odd"]["status"], status)
                self.assertEqual(self.entries(flaw, "--tolerance 3"), [([100], "steady")])

    def test_measuring_needs_the_same_device_and_providers(self):
        self.sweep(CROWD, f"{SHAPE} n=100,1")
        saved = self.read("r")
        self.script("name Another", *CROWD)
        self.refuses("dispatch r --measure", "cannot be added to on Another", status=3)
        self.assertEqual(self.read("r"), saved)
        self.refuses("dispatch h200-gemm-sweep --measure", "comes with kernrank")
        self.script(*CROWD)
        (self.folder / "r").write_bytes(saved.replace(b"script:late0", b"mine:late0"))
        before = self.json("show r")
        self.assertIn("--kernel FILE", self.kernrank("dispatch r --measure", status=2).stderr)
        self.assertEqual(self.json("show r"), before)


if __name__ == "__main__":
    unittest.main()
