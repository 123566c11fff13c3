"""Flaws that one call on random data does not show, and times that cannot be true."""

import json
import struct
import unittest

from harness import (
    AMPLE_BUDGET,
    DEFAULT,
    FAST,
    KERNRANK,
    SOURCE,
    TINY,
    ProgramTest,
    by_candidate,
    objects,
)

MAX = "reduce func=max shape=8x300 axes=1"
SUM = "reduce func=sum shape=8x300 axes=1"
MINE = "--kernel script.cu"


class DesignedTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("script.cu", "// the scripted device's rows pass for this file's")

    def rows(self, *words, **how):
        return by_candidate(self.json("run", AMPLE_BUDGET, *words, "-r 0", **how))

    def assert_unranked(self, row, status, reason):
        self.assertEqual((row["status"], row["rank"]), (status, None))
        self.assertIn(reason, row["reason"])


class Inputs(DesignedTest):
    def test_a_finalist_that_fails_one_gives_up_its_place(self):
        self.script(DEFAULT, "candidate short 20 short", "candidate blind 30 nan-blind", FAST)
        rows = self.rows(MAX)
        self.assert_unranked(rows["short"], "wrong", "with an extreme in the last term: dst[7]")
        self.assert_unranked(rows["blind"], "wrong", "with NaN: ")
        self.assertEqual(rows["fast"]["rank"], 1)
        self.assertGreater(rows["fast"]["check_s"], 0)

    def test_a_user_s_kernel_gets_them_however_slow_and_is_never_ok_before(self):
        self.script(DEFAULT, "many 20", "candidate short 9000 short")
        self.assertEqual(self.rows(MAX)["short"]["status"], "ok")
        self.assertEqual(self.rows(MAX, "--check-only")["short"]["status"], "wrong")
        rows = self.every_row("run", MAX, MINE)
        saved = [row for row in rows if row["candidate"] == "script:short"]
        self.assertEqual([row["status"] for row in saved], ["unverified", "wrong"])

    def test_the_input_that_failed_is_dumped(self):
        self.script(DEFAULT, "candidate short 20 short")
        self.rows(MAX, "-g")
        data = next(self.folder.glob("kernrank-debug/**/src.npy")).read_bytes()
        last_row = struct.unpack("300f", data[-4 * 300 :])
        self.assertGreater(last_row[-1], max(last_row[:-1]))

    def test_the_main_input_is_back_for_the_dump(self):
        problem = "gemm m=96 n=64 k=200 beta=1"  # large enough for a sampled reference
        self.rows(problem, "--time-only --dump plain")
        self.assertEqual(self.rows(problem, MINE, "--dump checked")["fast"]["status"], "ok")
        for name in "abcd":
            self.assertEqual(self.read(f"checked/{name}.npy"), self.read(f"plain/{name}.npy"))
            self.assertTrue(self.read(f"checked/{name}.npy"))

    def test_a_kernel_that_assumes_finite_inputs_is_spared_the_others(self):
        self.script(DEFAULT, "candidate says 20 nan-blind finite", "candidate not 20 nan-blind")
        rows = self.rows(MAX, MINE)
        self.assertEqual((rows["says"]["rank"], rows["says"]["traits"]), (1, ["finite"]))
        self.assert_unranked(rows["not"], "wrong", "//kr trait finite")
        special = self.rows(MAX, MINE, "--fill special")
        self.assert_unranked(special["says"], "unsupported", "assumes finite inputs")

    def test_a_part_of_a_single_row_that_is_left_out_shows(self):
        self.script(DEFAULT, "candidate gappy 20 gappy")
        for seed in range(8):
            rows = self.rows("reduce func=max shape=4096 --budget 3 --seed", seed)
            self.assertEqual(rows["gappy"]["status"], "wrong")

    def test_it_shows_in_a_check_whose_calls_wait_for_a_shared_gpu(self):
        """The number of draws follows the time of the first call, so that is long beside any stall."""
        self.script("candidate gappy 20 gappy baseline hang=0.04")
        for seed in range(8):
            rows = self.rows("reduce func=max shape=4096 --check-only --budget 30", MINE, "--seed", seed, status=1)
            self.assertEqual(rows["gappy"]["status"], "wrong")

    def test_a_threshold_loosens_no_index_and_tightens_no_designed_input(self):
        self.script(DEFAULT, "candidate bad 50 wrong")
        rows = self.rows("reduce func=argmax shape=64x512 axes=1 -t 1e-3")
        self.assertEqual(rows["bad"]["status"], "wrong")
        rows = self.rows("reduce shape=64x4096 axes=1 dtype=f16 -t 3.5e-4")
        self.assertEqual(rows["default"]["status"], "ok")

    def test_norm2_and_mean_are_right_wherever_they_fit(self):
        header = "{'descr': '<f8', 'fortran_order': False, 'shape': (4,)}".ljust(117) + "\n"
        for func, value, gain in ("norm2", 5e199, 2), ("norm2", 5e-201, 2), ("mean", 1e308, 1):
            data = b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + struct.pack("4d", *[value] * 4)
            (self.temporary / "src.npy").write_bytes(data)
            flags = "--device cpu --load tmp --dump out --budget 0.1"
            self.rows(f"reduce func={func} shape=4 dtype=f64", flags, program=KERNRANK)
            (result,) = struct.unpack("d", self.read("out/dst.npy")[-8:])
            self.assertAlmostEqual(result / value, gain)


class TimedCalls(DesignedTest):
    def test_an_answer_that_is_kept_or_not_computed_is_wrong(self):
        flaws = ("lazy", "remembers", "untimed")
        self.script(DEFAULT, *(f"candidate {flaw} 20 {flaw}" for flaw in flaws))
        rows = self.rows(SUM, MINE)
        self.assert_unranked(rows["lazy"], "wrong", "a few values changed since the last call")
        self.assert_unranked(rows["remembers"], "wrong", "with ")
        self.assert_unranked(rows["untimed"], "wrong", "was not written")
        self.assert_unranked(self.rows(SUM)["untimed"], "wrong", "was not written")

    def test_a_kernel_that_is_quick_only_on_the_last_call_s_input_is_mistrusted(self):
        self.script(DEFAULT, "candidate cached 60 cached")
        row = self.rows(SUM, MINE)["cached"]
        self.assert_unranked(row, "unverified", "takes 30 us when its input is the last call's")

    def test_a_time_far_under_the_floor_is_mistrusted(self):
        self.script(DEFAULT, "floor 30", "candidate far 10", "candidate near 25")
        for flags in ("", MINE):
            rows = self.rows(SUM, flags)
            self.assert_unranked(rows["far"], "unverified", "the problem's bytes takes 30 us")
            self.assertEqual((rows["near"]["rank"], rows["near"]["finalist"]), (1, True))

    def test_the_saved_floor_binds_a_candidate_that_is_added_later(self):
        self.script(DEFAULT, FAST, "floor 30", "shared")
        self.kernrank("run", SUM, "-o r")
        self.script(DEFAULT, FAST, "floor 30", "shared", "candidate far 1")
        self.kernrank("dispatch r --pin script:far --measure", status=(0, 1, 2))
        far = by_candidate(self.json("show r"))["far"]
        self.assert_unranked(far, "unverified", "the problem's bytes takes 30 us")
        self.assertEqual(far["floor_us"], 30)

    def test_a_floor_that_a_default_beats_binds_nobody(self):
        self.script(DEFAULT, "floor 300", FAST)
        rows = self.rows(SUM)
        self.assertEqual((rows["fast"]["rank"], rows["fast"]["ceiling"]), (1, None))

    def test_a_disturbed_ranking_is_raced_again(self):
        self.assertIsNone(self.rows(TINY)["fast"]["raced_again"])
        self.script(DEFAULT, FAST, "shared")
        self.assertIn("raced again: another process", self.kernrank("run", TINY).stdout)
        self.script(DEFAULT + " slows-after=20", FAST + " slows-after=20")
        row = self.rows(TINY, "--samples 60")["fast"]
        self.assertEqual((row["raced_again"], row["spread_us"]), ("the GPU changed speed", 0))


class Assumptions(ProgramTest):
    def setUp(self):
        super().setUp()
        records = objects((SOURCE / "tests/cli/version-1-winners.results").read_text())
        for record in records:
            if record.get("record") == "row" and record["candidate"].startswith("skinny"):
                record["traits"] = ["finite"]
            if "kernel_path" in record:  # the file is not at hand
                record["status"] = "failed"
        self.write("r", *map(json.dumps, records))

    def test_export_takes_such_a_row_only_when_asked(self):
        unasked = self.kernrank("export r --assume any-tie", status=(0, 1))
        self.assertIn("--assume finite allows that", unasked.stderr)
        self.assertNotIn("skinny", unasked.stdout)
        for assumed in ("finite", "both"):
            asked = self.kernrank("export r --assume", assumed, status=(0, 1))
            self.assertNotIn("--assume", asked.stderr)
            self.assertIn("skinny", asked.stdout)


if __name__ == "__main__":
    unittest.main()
