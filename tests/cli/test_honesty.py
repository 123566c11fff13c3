"""Cases in which a ranking could look true and not be."""

import unittest

from harness import DEFAULT, FAST, KERNRANK, SOURCE, TINY, ProgramTest, by_candidate

CPU = "--device cpu --budget 0.01 --samples 1"


class Honesty(ProgramTest):
    def cpu(self, problem, **how):
        return self.json("run", problem, CPU, program=KERNRANK, **how)

    def test_a_result_that_is_all_zero_or_out_of_range_once_stored_is_mistrusted(self):
        for problem in (
            "gemm m=16 n=16 k=16 types=f16 alpha=1e-9",
            "gemm m=16 n=16 k=16 types=f16 alpha=1e9",
            "reduce func=mean shape=16x40000 axes=1 dtype=i8 out=i8 alpha=0.1",
            "reduce func=norm1 shape=16x4096 axes=1 dtype=i8 out=i8",
        ):
            rows = self.cpu(problem, status=1)
            self.assertEqual({row["status"] for row in rows}, {"unverified"}, problem)
            self.assertIn("mistrusted", rows[0]["reason"])

    def test_the_zeros_that_gelu_makes_are_no_reason_for_mistrust(self):
        rows = self.cpu("gemm m=64 n=64 k=64 types=i8-f32 epilogue=gelu --seed 2")
        self.assertEqual(rows[0]["status"], "ok")

    def test_a_sweep_of_types_ends_with_each_error_side_by_side(self):
        table = self.kernrank("run gemm m=8 n=8 k=8 types=bf16,f32").stdout
        self.assertRegex(
            table, r"2\.00x +\d\.\de-03 +script .*=bf16\n.* \d\.\de-08 +script .*=f32\n"
        )

    def test_the_recorded_results_open_and_every_problem_has_a_winner(self):
        paths = sorted((SOURCE / "profiles/recorded").glob("*.results"))
        self.assertEqual(len(paths), 3)
        for path in paths:
            rows = self.json("show", (str(path),))
            winners = [row["problem"] for row in rows if row["rank"] == 1]
            self.assertEqual(set(winners), {row["problem"] for row in rows})
            self.assertEqual({row["device"] for row in rows}, {"NVIDIA H200"})

    def test_a_complex_epilogue_is_unsupported(self):
        rows = self.cpu("gemm m=4 n=4 k=4 types=f32,c32 epilogue=relu")
        self.assertEqual({r["status"] for r in rows if "c32" in r["problem"]}, {"unsupported"})

    def test_there_is_no_floor_where_it_would_move_the_gaps(self):
        self.assertIsNone(self.json("run gemm m=4 n=4 k=64 lda=512")[0]["floor_us"])
        self.assertIsNotNone(self.json("run gemm m=4 n=4 k=64")[0]["floor_us"])

    def test_a_shared_gpu_is_noticed_without_nvml(self):
        warning = "warning: 1 other process used this GPU"
        self.assertNotIn(warning, self.kernrank("run", TINY).stdout)
        self.script("shared", DEFAULT, FAST)
        self.assertIn(warning, self.kernrank("run", TINY).stdout)

    def test_finalists_that_fail_late_give_up_their_places(self):
        racy = [f"candidate racy{i} {11 + i} once" for i in range(6)]
        self.script(DEFAULT, *racy, "candidate good 30")
        rows = self.json("run", TINY)
        self.assertEqual((rows[0]["candidate"], rows[0]["finalist"]), ("script:good", True))
        self.assertEqual(by_candidate(rows)["racy0"]["status"], "wrong")

    def test_resume_does_not_reuse_the_answer_to_another_question(self):
        self.script(DEFAULT, FAST, "candidate lossy 10 reduced")
        self.kernrank("run", TINY, "--candidate script:fast -o r")
        self.assertEqual(self.json("run", TINY, "-o r --resume")[0]["candidate"], "script:lossy")
        rows = self.json("run", TINY, "-o r --resume --exclude reduced")
        self.assertEqual(rows[0]["candidate"], "script:fast")

    def test_a_crash_on_one_device_says_nothing_of_another(self):
        self.script("name A", DEFAULT, FAST + " fault")
        self.kernrank("run", TINY, "-o r")
        self.script("name B", DEFAULT, FAST)
        self.assertEqual(self.json("run", TINY, "-o r --resume")[0]["candidate"], "script:fast")

    def test_a_provider_that_keeps_crashing_does_not_end_the_run(self):
        self.script(DEFAULT, *(f"candidate c{i} 1 fault" for i in range(25)))
        statuses = [row["status"] for row in self.json("run", TINY)]
        self.assertEqual(statuses, ["ok"] + 5 * ["crashed"])


if __name__ == "__main__":
    unittest.main()
