"""Hardware counters on a real GPU: each kind of waste shows, in the counter meant for it."""

import shutil
import unittest

from gpu import OnGpu, main
from harness import KERNRANK, SOURCE, by_candidate
from terminal import Terminal

ROWS = "reduce shape=4096x8192 axes=1 dtype=f32"
BYTES = 4096 * 8192 * 4
WASTEFUL = ("--kernel", str(SOURCE / "tests/gpu/wasteful.cu"))
WASTES = ["none", "twice", "few blocks", "spills", "conflicts", "shared"]
INSTRUCTIONS = "sm__inst_executed.sum"


class Counters(OnGpu):
    def counted(self, *arguments):
        rows = self.gpu("run", *arguments, "--counters --budget 0.2 --advice no")
        reason = rows[0]["counters_missing"] or ""
        if "run as root" in reason or "no range profiler" in reason:
            self.skipTest(f"no hardware counters: {reason}")
        self.assertEqual([row["counters_missing"] for row in rows], [None] * len(rows))
        return rows

    def test_each_kind_of_waste_shows(self):
        named = [f"--candidate wasteful:waste={number}" for number in range(len(WASTES))]
        rows = by_candidate(self.counted(ROWS, WASTEFUL, *named, "--metrics", INSTRUCTIONS))
        of = {waste: rows[f"waste={number}"]["counters"] for number, waste in enumerate(WASTES)}
        plain = of["none"]
        self.assertAlmostEqual(plain["dram_read_bytes"] / BYTES, 1, delta=0.05)
        self.assertLess(plain["dram_write_bytes"] / BYTES, 0.05)
        self.assertEqual((plain["needed_read_bytes"], plain["needed_write_bytes"]), (BYTES, 16384))
        for key in ("idle_sms", "spilled_bytes", "local_bytes"):
            self.assertEqual(plain[key], 0, key)
        self.assertGreater(plain["stall_long_scoreboard"], 0.5)
        self.assertGreater(of["twice"]["l2_bytes"] / plain["l2_bytes"], 1.6)
        self.assertEqual(of["twice"][INSTRUCTIONS], 2 * plain[INSTRUCTIONS])
        self.assertGreater(of["few blocks"]["idle_sms"], 0)
        self.assertLess(of["few blocks"]["sm_balance"], plain["sm_balance"])
        self.assertGreaterEqual(of["spills"]["local_bytes"], 256)
        self.assertGreaterEqual(of["spills"]["spilled_bytes"], BYTES)
        self.assertGreater(of["conflicts"]["bank_conflict_share"], 0.5)
        self.assertEqual(of["shared"]["occupancy_limit"], "shared memory")
        self.assertLess(of["shared"]["possible_occupancy"], plain["possible_occupancy"])
        for waste, counters in of.items():
            self.assertLessEqual(counters["occupancy"], counters["possible_occupancy"] + 0.01, waste)

    def test_a_library_is_counted_and_later_problems_are_timed(self):
        rows = self.counted("gemm m=2048 n=2048,1024 k=2048 types=f16 --candidate cublas:default")
        self.assertEqual(len({row["problem"] for row in rows}), 2)
        for row in rows:
            self.assertEqual((row["status"], row["timer"]), ("ok", "cupti"))
            self.assertGreater(row["counters"]["tensor_use"], 0.2)

    def test_the_cache_is_as_in_the_race(self):
        small = "reduce shape=512x1024 axes=1 dtype=f32 --candidate wasteful:waste=0"
        shares = {}
        for cache in ("cold", "warm"):
            counters = by_candidate(self.counted(small, WASTEFUL, "--cache", cache))["waste=0"]["counters"]
            shares[cache] = counters["dram_read_bytes"] / counters["needed_read_bytes"]
        self.assertGreater(shares["cold"], 0.95)
        self.assertLess(shares["warm"], 0.2)

    def test_an_unknown_metric_stops_the_run(self):
        self.counted("reduce shape=8x8 axes=1 --providers general")
        arguments = f"run {ROWS} --device 0 --metrics sm__inst_exectued.sum"
        self.refuses(arguments, "did you mean sm__inst_executed?", program=KERNRANK)

    @unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
    def test_a_key_collects_them_in_the_workstation(self):
        words = [KERNRANK, *ROWS.split(), "--device", "0", "--budget", "0.5"]
        t = Terminal(words, (100, 50), {"TMPDIR": str(self.temporary)}, self.folder)
        self.addCleanup(t.close)
        t.wait_match("Best is| is (tied for )?best")
        t.wait_idle()
        t.keys("C")
        if "Not collected" in t.wait_for("SMs used"):
            self.skipTest("no hardware counters")
        t.wait_match(r"DRAM read .* 1\.0x needed")


if __name__ == "__main__":
    main()
