"""kernrank run: rankings, exit statuses, streams and the division of large jobs."""

import contextlib
import os
import pty
import shlex
import unittest

from harness import DEFAULT, FAST, KERNRANK, TINY, ProgramTest, by_candidate, objects, sizes

HUGE = "gemm m=4000 n=4000 k=4"


class Ranking(ProgramTest):
    def test_ranks_by_time_against_the_baseline(self):
        rows = self.json("run", TINY)
        self.assertEqual(
            [(r["candidate"], r["rank"], r["time_us"], r["speedup"], r["baseline"]) for r in rows],
            [
                ("script:fast", 1, 50, 2, False),
                ("script:default", 2, 100, 1, True),
                ("script:slow", 3, 200, 0.5, False),
            ],
        )

    def test_the_default_wins_a_tie(self):
        self.script(DEFAULT, "candidate close 99.9", "candidate slow 200")
        self.assertEqual(
            [(row["candidate"], row["tied"]) for row in self.json("run", TINY)],
            [("script:default", True), ("script:close", True), ("script:slow", False)],
        )
        self.assertRegex(self.kernrank("run", TINY).stdout, r"1=.*script:default\n +2=")

    def test_wrong_kernels_are_never_ranked(self):
        kinds = ["wrong", "silent", "overrun"]
        self.script(DEFAULT, *(f"candidate {kind} 1 {kind}" for kind in kinds))
        rows = by_candidate(self.json("run", TINY))
        self.assertEqual(rows["default"]["rank"], 1)
        for kind in kinds:
            row = rows[kind]
            self.assertEqual((row["status"], row["rank"], row["speedup"]), ("wrong", None, None))
            self.assertTrue(row["reason"])

    def test_named_candidates_race_the_baseline_alone(self):
        self.assertEqual(
            list(by_candidate(self.json("run", TINY, "--candidate script:slow"))),
            ["default", "slow"],
        )

    def test_a_candidate_of_no_provider_is_refused(self):
        run = f"run {TINY} -o r --candidate"
        self.refuses(f"{run} nope", '--candidate: unknown provider "nope"', "has script")
        self.refuses(f"{run} scrpt:fast", "(did you mean script?)")
        self.refuses(f"{run} Script:fast", "unknown provider")
        self.refuses(f"{run} script", "such as script:default")
        self.assertFalse((self.folder / "r").exists())

    def test_check_only_and_time_only(self):
        self.script(DEFAULT, "candidate bad 1 wrong")
        checked = self.json("run", TINY, "--check-only")
        self.assertEqual(
            [(r["status"], r["time_us"]) for r in checked], [("ok", None), ("wrong", None)]
        )
        timed = self.json("run", TINY, "--time-only")
        self.assertEqual(
            [(r["status"], r["rank"], r["time_us"]) for r in timed],
            [("unverified", None, 1), ("unverified", None, 100)],
        )

    def test_the_real_program_ranks_every_operation_on_the_cpu(self):
        self.write("p", TINY, "reduce func=argmax shape=9x7 axes=1", "prelu shape=4x6 weights=1x6")
        result = self.kernrank("p --budget 0.02 --format json -r 1", program=KERNRANK)
        self.assertEqual(result.stderr.count("CPU timings"), 1)
        self.assertEqual(
            [(r["status"], r["timer"], r["device"][:4]) for r in objects(result.stdout)],
            [("ok", "clock", "CPU:")] * 3,
        )

    def test_the_cpu_warns_of_a_problem_that_is_too_slow_for_it(self):
        process = self.start("run gemm m=4,2048 n=512 k=512 --device cpu --budget 0.01")
        self.assertRegex(process.stderr.readline(), "m=2048 .* large for the CPU")

    def test_dumped_data_loads_again(self):
        self.kernrank("run", TINY, "--dump first --seed 7")
        self.kernrank("run", TINY, "--dump other")
        self.kernrank("run", TINY, "--load first --dump second")
        self.assertEqual(self.read("first/d.npy"), self.read("second/d.npy"))
        self.assertNotEqual(self.read("first/d.npy"), self.read("other/d.npy"))
        self.assertIn("nowhere", self.kernrank("run", TINY, "--load nowhere", status=2).stderr)

    def test_debug_dumps_a_wrong_answer(self):
        self.script(DEFAULT, "candidate bad 1 wrong")
        self.kernrank("run", TINY, "-g")
        self.assertTrue(list((self.folder / "kernrank-debug").glob("**/d.npy")))

    def test_results_stand_for_their_problems(self):
        self.kernrank("run gemm m=1,2 n=2 k=2 count=5 -o r")
        self.kernrank("run r --cache warm -o warm")
        rows = self.json("run r warm -r 1")
        self.assertEqual((sizes(rows), [row["count"] for row in rows]), ([1, 2], [5, 5]))


class Statuses(ProgramTest):
    def test_no_verified_candidate(self):
        self.script(DEFAULT + " wrong")
        self.assertIn("no candidate was verified", self.kernrank("run", TINY, status=1).stdout)
        self.kernrank("run", TINY, "--time-only")

    def test_unsupported_is_excused_only_in_a_sweep(self):
        self.script(DEFAULT + " unsupported")
        self.kernrank("run", TINY, status=1)
        self.kernrank("run", TINY, "types=f16,f32")
        self.script(DEFAULT + " failed")
        self.kernrank("run", TINY, "types=f16,f32", status=1)

    def test_a_problem_beyond_memory(self):
        self.script(DEFAULT, "memory 50000000")
        self.assertRegex(self.kernrank("run", HUGE, status=2).stderr, r"needs .*iB.* is free")
        result = self.kernrank("run", self.write("p", HUGE, TINY), "--format json", status=1)
        self.assertRegex(result.stderr, r"skipped gemm m=4000 .*needs .* is free")
        self.assertEqual(
            [(row["outcome"], row["status"]) for row in objects(result.stdout)],
            [("skipped", "failed"), ("finished", "ok")],
        )

    def test_a_numbered_gpu_never_falls_back(self):
        self.refuses(f"run {TINY} --device 3 -o r", "3", status=3)
        self.assertFalse((self.folder / "r").exists())
        self.refuses("run -d 0", status=3, program=KERNRANK)
        self.script("absent")
        self.refuses("selftest --device 0", status=3)
        self.assertIn("CPU", self.kernrank("run", TINY, "--budget 0.01").stderr)


class Streams(ProgramTest):
    def test_each_problem_is_printed_as_it_finishes(self):
        self.script(DEFAULT, FAST + " delay=0.05")
        process = self.start("run gemm m=1..2000 n=1 k=1 --format json -o r")
        self.assertEqual(sizes(objects(process.stdout.readline())), [1])
        self.assertLess(len(self.records("r", "summary")), 2000)

    def test_progress_goes_only_to_a_terminal(self):
        self.script(DEFAULT, FAST + " delay=0.15")
        self.assertEqual(self.kernrank("run", TINY).stderr, "")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with os.fdopen(theirs) as terminal:
            result = self.kernrank("run gemm m=1..3 n=1 k=1", stderr=terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal says that it has ended
            while more := os.read(ours, 4096):
                shown += more
        self.assertRegex(shown, rb"(?s)\[\d/3\] \d+ s left.*\r\x1b\[K$")
        self.assertNotIn("\r", result.stdout)

    def test_closed_descriptors_do_not_spoil_the_results(self):
        program = shlex.quote(self.start("--version").args[0])
        line = f"{program} run {TINY} -o r <&- >&- 2>&-"
        self.kernrank(("-c", line), program="sh", status=2)
        self.assertEqual(len(self.json("show r")), 3)


class LargeJobs(ProgramTest):
    def test_shards_cover_the_merged_problems_once(self):
        self.write("p", "gemm m=1..7 n=1 k=1", "gemm m=2 n=1 k=1 count=9")
        for shard, expected in [(1, [1, 4, 7]), (2, [2, 5]), (3, [3, 6])]:
            self.assertEqual(sizes(self.json(f"list p --shard {shard}/3")), expected)
            self.kernrank(f"run p --shard {shard}/3 -o r{shard}")
        counts = sorted((sizes([r])[0], r["count"]) for r in self.json("show r1 r2 r3 -r 1"))
        self.assertEqual(counts, [(m, 10 if m == 2 else 1) for m in range(1, 8)])

    def test_an_empty_shard_leaves_results_that_open(self):
        self.assertIn("no problem", self.kernrank("run", TINY, "--shard 2/2 -o r").stderr)
        self.assertEqual(self.json("show r"), [])

    def test_the_total_budget_follows_count_and_cost(self):
        self.write(
            "p", TINY, "gemm m=4096 n=4096 k=4096", "gemm m=4096 n=4096 k=4096 ta=t count=10"
        )
        light, heavy, heaviest = (r["budget_s"] for r in self.json("list p --total-budget 60"))
        self.assertAlmostEqual(light + heavy + heaviest, 60, places=3)
        self.assertTrue(0.25 <= light < 0.3)
        self.assertAlmostEqual((heaviest - 0.25) / (heavy - 0.25), 10, places=3)
        scarce = [row["budget_s"] for row in self.json("list p --total-budget 0.3")]
        self.assertAlmostEqual(sum(scarce), 0.3, places=5)
        self.assertGreaterEqual(min(scarce), 0.05)

    def test_the_total_budget_bounds_the_search(self):
        self.script(DEFAULT, "many 1000000")
        rows = self.json("run gemm m=1,2 n=1 k=1 --total-budget 0.1 -r 1")
        self.assertEqual([row["outcome"] for row in rows], ["finished"] * 2)
        self.assertLess(rows[0]["coverage"][0]["tried"], 1000000)


class Devices(ProgramTest):
    def test_devices_and_version(self):
        self.script("name Some GPU", "cublas 12.9.1")
        gpu, cpu = self.json("devices")
        self.assertEqual((gpu["device"], gpu["name"], cpu["device"]), ("0", "Some GPU", "cpu"))
        self.assertRegex(self.kernrank("--version").stdout, r"(?s)^kernrank \d.*cuBLAS 12\.9\.1")
        self.assertIn("no GPU", self.kernrank("devices", program=KERNRANK).stderr)


if __name__ == "__main__":
    unittest.main()
