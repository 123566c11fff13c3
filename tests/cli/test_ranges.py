"""run --ranges on the scripted GPU, whose times are known at every size."""

import math
import unittest

from harness import AMPLE_BUDGET, ProgramTest

LAYER = f"{AMPLE_BUDGET} gemm m=8 k=8 ta=t"
MFLOP = 2 * 8 * 8 / 1e6  # for each n
# The time at no size, the time for each n, the tile and further flags.
KERNELS = {
    "default": (20, 0.5, 32, "baseline library dip-from=41 dip-to=48"),
    "narrow": (5, 1.0, 8, "any-size"),
    "wide": (14, 0.5, 64, "any-size"),
    "exact": (1, 0.1, 1, ""),
}


def time_of(name, n):
    fixed, each, tile, _ = KERNELS[name]
    dip = 2 if name == "default" and 41 <= n <= 48 else 1
    return dip * (fixed + each * math.ceil(n / tile) * tile)


class Ranges(ProgramTest):
    def setUp(self):
        super().setUp()
        self.kernels()

    def kernels(self, **flags):
        self.script(
            "floor 0.1",
            *(
                f"candidate {name} {fixed} per-mflop={each / MFLOP} tile={tile} {more} "
                + flags.get(name, "")
                for name, (fixed, each, tile, more) in KERNELS.items()
            ),
        )

    def table(self, *arguments, status=0):
        self.output = self.kernrank("run", LAYER, *arguments, "--ranges -o r", status=status)
        return self.records("r", "ranges")[-1]

    @staticmethod
    def choices(table):
        return {
            n: entry.get("row", {}).get("candidate", "script:default").split(":")[1]
            for entry in table["entries"]
            for n in range(entry["low"][0], entry["high"][0] + 1)
        }

    def test_every_size_gets_the_best_that_can_serve_a_range(self):
        choices = self.choices(self.table("n=1,128"))
        self.assertEqual(list(choices), list(range(1, 129)))
        for n, name in choices.items():
            best = min(time_of(other, n) for other in ("default", "narrow", "wide"))
            self.assertAlmostEqual(time_of(name, n), best, msg=f"n={n}")
        self.assertIn("for n=1..128", self.output.stdout)
        self.assertIn("script:narrow", self.kernrank("show r").stdout.split("for n=1..128")[1])

    def test_only_rankings_are_saved_beside_the_table(self):
        table = self.table("n=1..128")
        ranked = self.records("r", "problem")
        self.assertLess(len(ranked), 16)
        self.assertGreater(sum(len(entry["samples"]) for entry in table["entries"]), len(ranked))
        self.assertEqual(len({row["problem"] for row in self.json("show r")}), len(ranked))

    def test_a_kernel_that_is_wrong_inside_a_range_serves_nothing(self):
        self.kernels(narrow="wrong-at=3")
        table = self.table("n=1,64")
        self.assertNotIn("narrow", self.choices(table).values())
        self.assertRegex(self.output.stdout, r"script:narrow is left out: wrong at n=\d+")

    def test_a_crash_costs_only_that_candidate(self):
        self.kernels(narrow="fault")
        table = self.table("n=60,64")
        self.assertEqual(set(self.choices(table).values()), {"wide"})

    def test_a_span_that_does_not_fit_says_so_and_replaces_no_table(self):
        self.write("script", self.read("script").decode(), "memory 4000000")
        table = self.table("n=1,1000000 --workspace 1 --budget 0.05")
        self.assertRegex(table["remark"], "^nothing ran at n=1000000: .* memory")
        self.kernels()
        self.table("n=1,16 --force")
        self.write("script", self.read("script").decode(), "memory 1000")
        self.assertEqual(self.table("n=1,32 --resume", status=1)["entries"][-1]["high"], [16])
        self.assertRegex(self.output.stderr, "for n=1..32: nothing ran at n=32: .* memory")

    def test_resuming_keeps_a_finished_table(self):
        self.table("n=1,16")
        before = self.read("r")
        self.assertIn("n=1..16", self.kernrank("run", LAYER, "n=2,9 --ranges -o r --resume").stdout)
        self.assertEqual(self.read("r"), before)
        self.kernrank("run", LAYER, "n=1,20 --ranges -o r --resume")
        self.assertEqual({row["problem"][-5:] for row in self.json("dispatch r")}, {"1..20"})

    def test_resuming_does_not_count_on_a_table_that_a_later_one_hides(self):
        def serving():
            return self.json("dispatch r --query n=5")[0]["candidate"]

        self.table("n=1,16 --pin script:wide@n=1..8")
        self.table("n=1,20 --pin script:wide@n=1..8 --resume")
        self.assertEqual(serving(), "script:wide")
        self.table("n=1,8 --resume")
        self.assertEqual(serving(), "script:narrow")

    def test_results_give_their_spans_as_an_input(self):
        self.table("n=3..40")
        (span,) = self.json("list r --ranges")
        self.assertIn("for n=3..40", span["problem"])
        self.table("n=3,40 --pin script:wide --force")
        self.refuses("list r", "range tables, which --ranges takes")

    def test_a_title_has_a_fixed_stride_that_is_dense_only_at_the_top(self):
        (span,) = self.json("list", LAYER, "n=1,4 batch=2 stride_b=32 --ranges")
        self.assertIn(" batch=2 stride_b=32 for n=1..4", span["problem"])

    def test_a_pin_takes_the_best_whose_bits_hold(self):
        table = self.table("n=1,16 --pin best")
        self.assertEqual(set(self.choices(table).values()), {"narrow"})
        self.assertTrue(table["pinned"] and table["same_bits"])
        self.kernels(narrow="size-bits")
        table = self.table("n=1,16 --pin best --force")
        self.assertEqual(set(self.choices(table).values()), {"wide"})
        self.assertTrue(table["same_bits"])

    def test_bits_are_compared_across_a_batch_but_not_across_the_sums(self):
        self.assertTrue(self.table("n=1,4 batch=1,3 --pin best")["same_bits"])
        result = self.kernrank("run gemm m=8 n=8 k=4,8 --ranges --pin best", status=1)
        self.assertIn("the problems share no results", result.stdout)

    def test_a_named_pin_whose_bits_differ_is_a_finding(self):
        self.kernels(narrow="size-bits")
        table = self.table("n=1,16 --pin script:narrow", status=1)
        self.assertTrue(table["pinned"] and "same_bits" not in table)
        self.assertIn("bits depend on the size", self.output.stdout)
        failed = self.kernrank("run", LAYER, "n=1,16 --ranges --pin script:none -o new", status=1)
        self.assertIn("script:none does not serve the whole span", failed.stderr)
        self.assertEqual(self.records("new", "ranges"), [])

    def test_a_pin_has_to_take_the_sizes_of_its_span(self):
        self.write("script", self.read("script").decode(), "candidate other:m=..8 1 any-size")
        for name in "exact", "other:m=..8":
            failed = self.kernrank("run", LAYER, f"n=1,16 --ranges --pin script:{name}", status=1)
            self.assertIn("a name that ends in :n=..16", failed.stderr)

    def test_a_pin_for_a_part_serves_that_part(self):
        self.table("n=1,64 --pin script:wide@n=1..8")
        answers = self.json("dispatch r --query n=5 --query n=11")
        self.assertEqual([row["candidate"] for row in answers], ["script:wide", "script:narrow"])

    def test_a_pinned_part_has_the_weight_of_its_own_sizes(self):
        layer = "gemm m=4096 n=1,2,4,8,16,512,1024,2048 k=4096 types=bf16"
        whole, part = self.json("list --ranges --total-budget 120 --pin best@n=1..16", layer)
        self.assertGreater(whole["budget_s"], 1.5 * part["budget_s"])

    def test_dispatch_pins_a_stored_table(self):
        self.table("n=1,64")
        self.refuses("dispatch r --pin best@n=1..16", "for n=1..16", "dispatch --measure")
        before = self.json("dispatch r --query n=20")
        self.kernrank("dispatch r --pin script:none --measure", status=2)
        self.assertEqual(self.json("dispatch r --query n=20"), before)
        self.assertIn("1 span with a pin", self.kernrank("dispatch r --pin best@n=1..16 --measure").stderr)
        inside, outside = self.json("dispatch r --pin best@n=1..16 --query n=9 --query n=20")
        self.assertEqual((inside["same_bits"], outside["pinned"]), (True, False))

    def test_a_replay_verifies_the_table_again(self):
        saved = self.table("n=1,128")
        self.assertEqual(self.json("replay r -o again")[-1]["verdict"], "holding")
        self.assertEqual(self.json("replay r --margin 0")[-1]["verdict"], "holding")
        self.assertEqual(self.choices(self.records("again", "ranges")[0]), self.choices(saved))
        self.kernels(narrow="wrong-at=3")
        verdict = self.json("replay r -o spoilt", status=1)[-1]
        self.assertEqual(verdict["verdict"], "no longer valid")
        self.assertIn("script:narrow is left out", verdict["reason"])
        self.assertNotIn("narrow", self.choices(self.records("spoilt", "ranges")[0]).values())
        self.kernels(narrow="unsupported")
        self.assertEqual(self.json("replay r --retune -o new", status=1)[-1]["verdict"], "regressed")
        self.assertEqual(self.choices(self.records("new", "ranges")[-1])[45], "wide")

    def test_without_a_library_every_size_has_a_candidate(self):
        self.kernrank("run reduce shape=1,6x16 axes=1 --ranges --device cpu --budget 0.01 -o r")
        (table,) = self.records("r", "ranges")
        self.assertTrue(all("row" in entry for entry in table["entries"]))

    def test_what_cannot_be_done_is_refused(self):
        for flags, message in (
            ("--pin best", "--pin needs --ranges"),
            ("--ranges --by m,n,k", "at most 2 keys"),
            ("--ranges --pin best@k=1..4", "no span has those sizes"),
            ("--ranges --check-only", "both times and checks"),
            ("--ranges --candidate script:wide", "use --pin"),
        ):
            self.refuses(f"run {LAYER} n=1,9 {flags}", message)
        self.assertIn("ranked alone", self.kernrank("run", LAYER, "n=4 --ranges").stderr)


class LongCalls(ProgramTest):
    """A call of this script claims a fifth of the budget, and takes next to nothing."""

    def test_samples_give_way_unless_they_are_asked_for(self):
        self.script("candidate default 200000 baseline", "candidate fast 100000")
        (row,) = self.json("run gemm m=4 n=4 k=4 --budget 1")
        self.assertEqual((row["candidate"], row["status"]), ("script:default", "ok"))
        (row,) = self.json("run gemm m=4 n=4 k=4 --budget 1 --samples 50")
        self.assertGreaterEqual(row["samples"], 50)


if __name__ == "__main__":
    unittest.main()
