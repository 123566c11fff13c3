"""kernrank replay and kernrank compare."""

import unittest

from harness import AMPLE_BUDGET, DEFAULT, FAST, TINY, ProgramTest, by_candidate, objects, sizes


def race(default, fast, flags=""):
    return [f"candidate default {default} baseline", f"candidate fast {fast} {flags}"]


class Replay(ProgramTest):
    def setUp(self):
        super().setUp()
        self.kernrank("run", TINY, "-o saved")

    def test_verdicts(self):
        for why, script, verdict in [
            ("nothing changed", race(100, 50), "holding"),
            ("a hotter card", race(108, 54), "holding"),
            ("a cooler card", race(93, 46.5), "holding"),
            ("within the margin", race(100, 51), "holding"),
            ("a better default that still loses", race(60, 50), "holding"),
            ("a worse default", race(200, 50), "holding"),
            ("the winner alone is slower", race(100, 54), "regressed"),
            ("everything is much slower", race(150, 75), "regressed"),
            ("the winner alone is faster", race(100, 46), "improved"),
            ("a slower card", [*race(300, 150), "name Other"], "holding"),
            ("a card on which it leads less", [*race(30, 25), "name Other"], "regressed"),
            ("a wrong answer", race(100, 50, "wrong"), "no longer valid"),
            ("a fault", race(100, 50, "fault"), "no longer valid"),
            ("gone", [DEFAULT], "no longer valid"),
            ("no memory", [*race(100, 50), "memory 1000"], "no longer valid"),
        ]:
            with self.subTest(why):
                self.script(*script)
                stale = verdict in ("regressed", "no longer valid")
                (row,) = self.json("replay saved", status=int(stale))
                self.assertEqual((row["verdict"], row["candidate"]), (verdict, "script:fast"))
                self.assertEqual(bool(row["reason"]), verdict != "holding")

    def test_nothing_holds_against_a_broken_default(self):
        for flaw, status in ("fault", "crashed"), ("wrong", "wrong"), ("failed", "failed"):
            with self.subTest(flaw):
                self.script(f"{DEFAULT} {flaw}", FAST)
                (row,) = self.json("replay saved --retune", status=1)
                self.assertEqual((row["verdict"], row["retuned_candidate"]), ("unjudged", None))
                self.assertIn(f"default script:default has no time ({status}", row["reason"])
        self.assertIn("1 unjudged", self.kernrank("replay saved", status=1).stdout)
        self.kernrank("run", TINY, "-o without")
        self.assertEqual(self.json("replay without")[0]["verdict"], "holding")

    def test_says_what_overtook_it_and_what_changed(self):
        self.script(*race(40, 50), "driver 99.0", "cublas 99.1")
        table = self.kernrank("replay saved", status=1).stdout
        self.assertIn("today's default has overtaken it: script:default is 1.25x faster", table)
        self.assertRegex(table, r"changed: driver \S+ -> 99.0\n.*cuBLAS \S+ -> 99.1")
        self.kernrank("replay saved --margin 30")

    def test_noise_raises_no_alarm(self):
        self.script(DEFAULT + " noise=0.03", FAST + " noise=0.03")
        self.kernrank("run gemm m=1..6 n=1 k=1 -w 0 -o noisy", AMPLE_BUDGET)
        for seed in range(2, 7):
            rows = self.json("replay noisy --seed", seed)
            self.assertEqual([row["verdict"] for row in rows], ["holding"] * 6)

    def test_keeps_the_saved_settings_unless_told(self):
        self.kernrank("run", TINY, "--cache warm --workspace 2 -o warm")
        self.assertEqual(self.kernrank("replay warm -o again --samples 9").stderr, "")
        settings = self.records("again", "conditions")[0]["settings"]
        self.assertEqual(
            [settings[k] for k in ("cache", "workspace", "samples")], ["warm", "2", "9"]
        )
        self.assertEqual(list(by_candidate(self.json("show again"))), ["fast", "default"])
        self.assertIn("cache mode differs", self.kernrank("replay warm --cache cold").stderr)

    def test_only_the_stale_are_tuned_again(self):
        self.script(DEFAULT, "candidate other 60")
        self.kernrank("run gemm m=5 n=4 k=4 -o more")
        self.script(*race(100, 90), "candidate other 60", "candidate new 20")
        command = "replay saved more --retune -o tuned --resume"
        rows = self.json(command, status=1)
        self.assertEqual(
            [(row["verdict"], row["retuned_candidate"]) for row in rows],
            [("regressed", "script:new"), ("holding", None)],
        )
        winners = [row["candidate"] for row in self.json("replay tuned")]
        self.assertEqual(winners, ["script:new", "script:other"])
        before = self.read("tuned")
        self.assertEqual(self.json(command, status=1)[0]["retuned_candidate"], "script:new")
        self.assertEqual(self.read("tuned"), before)

    def test_a_problem_without_a_winner(self):
        self.script(DEFAULT + " wrong")
        self.kernrank("run", TINY, "-o none", status=1)
        self.script(DEFAULT)
        self.assertEqual(self.json("replay none")[0]["verdict"], "untuned")
        self.assertIn("tuned again: script:default", self.kernrank("replay none --retune").stdout)

    def test_a_profile_is_ranked_afresh(self):
        self.assertEqual(len(self.json("replay", self.write("p", TINY))), 3)
        self.refuses("replay p saved", "not both")
        self.refuses("replay saved -o saved --force", "is an input")


class Compare(ProgramTest):
    def record(self, name, *script, problems=TINY, status=0):
        self.script(*script)
        self.kernrank("run", problems, AMPLE_BUDGET, "--force -o", name, status=status)

    def test_verdicts(self):
        for before, after, flags, verdict in [
            ("100", "102.9", "", "same"),
            ("100", "103.1", "", "slower"),
            ("100", "96", "", "faster"),
            ("100", "104", "--margin 5", "same"),
            ("100", "102", "--margin 1", "slower"),
            ("2", "2.2", "", "same"),
            ("2", "2.3", "", "slower"),
            ("100 noise=0.5", "104 noise=0.5", "", "same"),
        ]:
            with self.subTest(before=before, after=after):
                self.record("old", f"candidate a {before} baseline")
                self.record("new", f"candidate a {after} baseline")
                (row,) = self.json("compare old new", flags, status=int(verdict == "slower"))
                self.assertEqual(row["verdict"], verdict)

    def test_losing_the_winner_is_a_regression(self):
        self.record("old", DEFAULT)
        self.record("new", DEFAULT + " wrong", status=1)
        self.assertEqual(self.json("compare old new", status=1)[0]["verdict"], "broken")

    def test_several_files_and_the_weighted_total(self):
        self.record("old1", DEFAULT, problems="gemm m=1,2 n=1 k=1")
        self.record("old2", DEFAULT, problems="gemm m=3 n=1 k=1")
        self.record("new1", DEFAULT, FAST, problems="gemm m=2 n=1 k=1 count=9")
        self.record("new2", DEFAULT, problems="gemm m=3,4 n=1 k=1")
        rows = self.json("compare old1 old2 --vs new1 new2")
        self.assertEqual(
            dict(zip(sizes(rows), (row["verdict"] for row in rows))),
            {1: "missing", 2: "faster", 3: "same", 4: "added"},
        )
        table = self.kernrank("compare old1 old2 --vs new1 new2").stdout
        self.assertIn("weighted by count: 1.000 ms before, 550.0 us now", table)
        self.assertIn("must pass 3%", table)
        self.assertIn("both sides", self.kernrank("compare old2 new1", status=2).stderr)

    def test_warns_of_unlike_conditions(self):
        self.record("old", DEFAULT)
        self.record("new", DEFAULT, "name Other", problems=TINY + " --cache warm --timer events")
        result = self.kernrank("compare old new --format json")
        for what in ("device", "timer", "cache mode"):
            self.assertIn(f"warning: the {what} differs", result.stderr)
        self.assertEqual(len(objects(result.stdout)[0]["warnings"]), 3)

    def test_like_conditions_are_paired(self):
        self.record("cold", DEFAULT)
        self.record("warm", DEFAULT, FAST, problems=TINY + " --cache warm")
        result = self.kernrank("compare cold warm --vs warm cold --format json")
        self.assertEqual([row["speedup"] for row in objects(result.stdout)], [1, 1])
        self.assertEqual(result.stderr, "")

    def test_time_only_runs_compare(self):
        self.record("old", DEFAULT, problems=TINY + " --time-only")
        self.record("new", DEFAULT, FAST, problems=TINY + " --time-only")
        self.assertEqual(self.json("compare old new")[0]["speedup"], 2)
        self.assertEqual(self.json("replay new")[0]["verdict"], "holding")


if __name__ == "__main__":
    unittest.main()
