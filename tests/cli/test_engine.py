"""What the engine accepts, rejects, folds and measures again, on the scripted device."""

import statistics
import unittest

from harness import AMPLE_BUDGET, DEFAULT, FAST, TINY, ProgramTest, by_candidate


class EngineTest(ProgramTest):
    def rows(self, *flags, **how):
        return by_candidate(self.json("run", TINY, AMPLE_BUDGET, *flags, **how))

    def saved(self, *flags):
        """Runs with a results file, and returns each candidate's last row in it."""
        self.kernrank("run", TINY, AMPLE_BUDGET, *flags, "--force -o saved")
        return by_candidate(self.records("saved", "row"))

    def ranked(self, rows):
        return [name for name, row in rows.items() if row["rank"]]


class Verification(EngineTest):
    def test_a_changed_input_is_blamed_on_the_culprit_alone(self):
        self.script(DEFAULT, "candidate vandal 1 vandal", FAST)
        rows = self.rows()
        self.assertEqual(self.ranked(rows), ["fast", "default"])
        self.assertEqual(rows["vandal"]["status"], "wrong")
        self.script(DEFAULT, "candidate vandal 1 vandal silent", FAST)
        rows = self.rows()
        self.assertEqual(self.ranked(rows), ["fast", "default"])
        self.assertRegex(rows["vandal"]["reason"], r"input")

    def test_a_finalist_is_checked_again_after_the_race(self):
        self.script(DEFAULT, "candidate once 1 once", FAST)
        self.assertEqual(self.rows("--check-only")["once"]["status"], "wrong")
        rows = self.rows("-o saved")
        first = by_candidate(reversed(self.records("saved", "row")))
        self.assertEqual(first["once"]["status"], "ok")
        self.assertEqual(self.ranked(rows), ["fast", "default"])
        self.assertEqual((rows["once"]["status"], rows["once"]["time_us"]), ("wrong", None))

    def test_the_threshold_replaces_the_tolerance(self):
        self.script(DEFAULT, "candidate off 20 wrong")
        for flags, status in [("", "wrong"), ("-t 0.001", "wrong"), ("--threshold 100", "ok")]:
            with self.subTest(flags):
                rows = self.rows(flags)
                self.assertEqual((rows["default"]["status"], rows["off"]["status"]), ("ok", status))
        self.assertEqual(self.rows("-t 1e-12", status=1)["default"]["status"], "wrong")

    def test_matching_a_reference_of_zeros_proves_nothing(self):
        self.kernrank("run", TINY, "--dump data")
        self.assertEqual(len(self.ranked(self.rows("--load data"))), 3)
        (self.folder / "data/a.npy").write_bytes(self.read("data/a.npy")[: -4 * 16] + bytes(4 * 16))
        rows = self.rows("--load data", status=1)
        self.assertEqual(self.ranked(rows), [])
        self.assertEqual([row["status"] for row in rows.values()], ["unverified"] * 3)
        self.assertIn("mistrusted: 100% of the reference", rows["fast"]["reason"])

    def test_exclusions(self):
        self.script(
            DEFAULT,
            "candidate r 10 reduced",
            "candidate n 20 nondeterministic",
            "candidate e 30 emulated",
        )
        for exclude, left_out in [
            ("none", []),
            ("reduced", ["r"]),
            ("nondeterministic", ["n"]),
            ("both", ["r", "n"]),
            ("emulated", ["e"]),
            ("all", ["r", "n", "e"]),
        ]:
            with self.subTest(exclude):
                rows = self.saved("--exclude", exclude)
                launched = by_candidate(self.records("saved", "launch"))
                self.assertEqual(set(launched), {"default", "r", "n", "e"} - set(left_out))
                self.assertEqual(rows["e"]["traits"], ["emulated"])
                for name, row in rows.items():
                    self.assertEqual(row["status"], "unsupported" if name in left_out else "ok")
                    self.assertEqual("excluded" in row.get("reason", ""), name in left_out)


class Racing(EngineTest):
    def test_configurations_that_launch_the_same_kernels_share_a_row(self):
        self.script(
            DEFAULT,
            *(f"candidate {name} 50 folds kernel=same" for name in "abc"),
            "candidate other 60 folds kernel=other",
            "candidate apart 70 kernel=same",
        )
        self.assertEqual(
            {name: row.get("folded") for name, row in self.saved().items()},
            {"default": None, "a": "b,c", "other": None, "apart": None},
        )
        named = self.rows("--candidate script:a --candidate script:b")
        self.assertEqual(self.ranked(named), ["a", "b", "default"])

    def test_the_finalists_are_timed_afresh(self):
        self.script(DEFAULT + " noise=0.05", FAST + " noise=0.05", "many 30")
        rows = self.every_row("run", TINY, "--samples 21", AMPLE_BUDGET)
        last = by_candidate(rows)
        # A search row has three samples, or one if its first call was held up; its time is one.
        first = by_candidate(reversed(rows))
        finalists = [name for name, row in last.items() if row.get("finalist")]
        self.assertLess(len(finalists), len(last))
        for name in ("default", "fast"):
            self.assertIn(name, finalists)
            samples = last[name]["samples"]
            self.assertIn(first[name]["sample_count"], (1, 3))
            self.assertNotIn(first[name]["time_us"], samples)
            self.assertGreaterEqual(len(samples), 21)
            self.assertEqual(len(samples), last[name]["sample_count"])
            self.assertAlmostEqual(statistics.median(samples), last[name]["time_us"])


class Compiling(EngineTest):
    def test_a_slow_compiler_is_left_out_unless_it_has_won_before(self):
        for time_us, problems_tried in (10, 2), (500, 1):
            with self.subTest(time_us):
                self.script(DEFAULT, f"candidate slow {time_us} compiled delay=2.1")
                rows = self.json("run gemm m=4,8 n=4 k=4 --budget 2")
                tried = [row for row in rows if row["candidate"] == "jit:slow"]
                self.assertEqual(len(tried), problems_tried)


if __name__ == "__main__":
    unittest.main()
