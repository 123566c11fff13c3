"""tune: a little application on the stand-in libraries, ranked on the scripted GPU."""

import shutil
import unittest
from pathlib import Path

from harness import DEFAULT
from preloaded import CROWD, PreloadTest

CALLS = "for n in (2, 5, 5, 9): gemm(n=n)"


class Tune(PreloadTest):
    def setUp(self):
        """The application gets a cuBLAS of its own, which has a cuBLASLt beside it."""
        super().setUp()
        self.libraries = self.folder / "tests/preload"
        self.libraries.mkdir(parents=True)
        for name in "libcublas.so.13", "libcuda.so.1":
            shutil.copy(Path(CROWD).with_name(name), self.libraries)
        (self.libraries / "libcublasLt.so.13").touch()
        self.environment["KERNRANK_BUILD"] = str(self.folder)
        self.script(f"{DEFAULT} library", "candidate fast 60 any-size")

    def tune(self, *lines, flags="", **how):
        return self.kernrank("tune -o r --total-budget 20", flags, self.python(*lines), **how)

    def test_sizes_that_varied_get_a_table_and_others_a_ranking(self):
        printed = self.tune(CALLS, "gemm(m=3, k=3)").stdout
        self.assertRegex(printed, r"4 +400.0 us +240.0 us +1.67x +gemm m=8 n=\* k=6 .* n=1..12\n")
        self.assertRegex(printed, r"1 +100.0 us +60.00 us +1.67x +gemm m=3 n=4 k=3")
        self.assertIn("expected saving: 200.0 us of the GEMMs' 500.0 us", printed)
        words = self.words_of(printed.split("to run with the winners:")[1])
        self.assertEqual(words, ["kernrank", "apply", "r", *self.python(CALLS, "gemm(m=3, k=3)")])
        (answer,) = self.json("dispatch r --query m=8,n=7")
        self.assertEqual(answer["candidate"], "script:fast")

    def test_a_command_that_is_interrupted_is_tuned_all_the_same(self):
        result = self.tune(CALLS, "import signal", "signal.signal(2, 0)", "signal.raise_signal(2)")
        self.assertNotIn("warning", result.stderr)
        self.assertEqual(len(self.records("r", "ranges")), 1)
        self.assertIn("ended with status 3", self.tune(CALLS, "exit(3)", flags="--force").stderr)

    def test_the_lightest_are_left_out_of_a_short_budget(self):
        calls = self.python("for m in range(1, 7): gemm(m=m, k=m + 1)")
        result = self.kernrank("tune -o r --total-budget 0.5", calls)
        self.assertIn("the 4 that take the least time are left out", result.stderr)
        self.assertEqual([r["problem"].split()[1] for r in self.records("r", "problem")], ["m=5", "m=6"])

    def test_nothing_is_written_without_calls(self):
        self.assertIn("nothing to tune", self.tune("pass", status=1).stderr)
        self.assertIn("failed with status 7", self.tune("exit(7)", status=7).stderr)
        self.tune("exit(7)", status=7)
        self.assertFalse(self.read("r"))

    def test_results_are_refused_before_the_command_runs(self):
        self.write("r", "precious")
        self.assertEqual(self.tune("say('ran')", status=2).stdout, "")
        self.refuses("tune -- true", "needs -o RESULTS")

    def test_flags_are_refused_before_the_command_runs(self):
        self.assertEqual(self.tune("say('ran')", flags="--by m,n,k", status=2).stdout, "")

    def test_the_calls_of_a_pinned_part_count_once(self):
        printed = self.tune(CALLS, flags="--pin best@n=1..5").stdout
        self.assertIn("of the GEMMs' 400.0 us", printed)

    def test_a_pin_is_never_left_out(self):
        self.tune(CALLS, "gemm(m=90, k=90)", flags="--pin best@n=1..2 --total-budget 0.2")
        self.assertTrue(self.records("r", "ranges")[-1]["pinned"])

    def test_only_what_apply_would_use_counts_as_saved(self):
        self.environment["NVIDIA_TF32_OVERRIDE"] = "1"
        self.assertIn("expected saving: 0", self.tune(CALLS, "gemm(m=3, k=3)").stdout)

    def test_the_recording_outlives_a_failure(self):
        self.script("absent")
        self.assertIn("r.profile", self.tune(CALLS, status=3).stderr)
        self.assertEqual([row["count"] for row in self.json("list r.profile")], [1, 2, 1])
        (self.libraries / "libcublasLt.so.13").unlink()
        self.assertIn("the command's cuBLAS", self.tune(CALLS, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
