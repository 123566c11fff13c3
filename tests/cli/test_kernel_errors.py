"""A user's kernel always shows, with its best row or its whole error."""

import csv
import unittest

from harness import AMPLE_BUDGET, DEFAULT, FAST, TINY, ProgramTest
from kernel_rows import LOG, LOG_LINES, add_kernel_rows

THREE_FAILURES = [(f"mine:tile={tile}", "failed", LOG) for tile in (1, 2, 3)]


class KernelErrors(ProgramTest):
    def setUp(self):
        super().setUp()
        self.script(DEFAULT, FAST, "many 30")
        self.kernrank("run", TINY, AMPLE_BUDGET, "-o r")

    def show(self, flags=""):
        printed = self.kernrank("show r", flags).stdout
        self.assertTrue(printed.replace("\n", "").isprintable())
        return printed

    def test_the_whole_log_is_printed_once(self):
        add_kernel_rows(self, "r", *THREE_FAILURES)
        whole = f"\nfailed: mine:tile=1: {LOG_LINES[0]}\n"
        whole += "".join(f"    | {line}\n" for line in LOG_LINES[1:])
        for flags in ("", "-r 1", "-r 0"):
            self.assertEqual(self.show(flags).count(whole), 1)
        self.assertIn("24 more: 22 ok, 2 failed", self.show())
        self.assertIn("failed: mine:tile=3: the same message as mine:tile=1\n", self.show("-r 0"))

    def test_the_log_is_whole_and_stays_text_in_the_other_formats(self):
        add_kernel_rows(self, "r", *THREE_FAILURES, ("mine:z", "failed", "\r\n\t=1+1\n"))
        block = "".join(f"      {line}\n" for line in LOG_LINES[1:])
        first = r"- failed: mine:tile=1: mine.cu(3): warning \#177-D: \<b\> is unused"
        self.assertIn(f"\n{first}\n\n{block}- ", self.show("--format markdown"))
        self.assertEqual(self.json("show r")[-2]["reason"], LOG)
        *_, third, formula = csv.DictReader(self.show("--format csv").splitlines())
        self.assertEqual(third["reason"], " ".join(LOG_LINES))
        self.assertEqual(formula["reason"], "'  =1+1")

    def test_each_file_shows_its_best_row_and_its_first_failure(self):
        timed = [(f"mine:tile={tile}", "ok", 9000 - tile) for tile in (4, 5)]
        others = [("mine:tile=6", "unsupported", "too big"), ("other:a", "unsupported", "no f32")]
        add_kernel_rows(self, "r", *THREE_FAILURES, *timed, *others)
        table = self.show()
        self.assertRegex(table, r"\n +33 .*8.995 ms .* ok +mine:tile=5\n")
        self.assertEqual([tile for tile in range(7) if f"mine:tile={tile}" in table], [1, 5])
        self.assertIn("unsupported: other:a: no f32", table)

    def test_a_file_that_has_nothing_for_the_problem_says_why(self):
        add_kernel_rows(self, "r", ("mine:default", "unsupported", "needs f16"), kernel_path=None)
        self.assertIn("unsupported: mine:default: needs f16", self.show())

    def test_a_run_shows_the_failure_and_so_does_a_replay(self):
        kernel = ("--kernel", self.write("script.cu", ""))
        self.script(DEFAULT, "candidate fast 50 failed", "many 30")
        for command in (f"run {TINY}", "replay r"):
            printed = self.kernrank(command, kernel, status=(0, 1)).stdout
            self.assertRegex(printed, "failed: (script:fast: )?the script says so")

    def test_a_replay_does_not_cut_its_reason(self):
        name = "x" * 240
        self.script(f"candidate {name} 100 baseline", FAST)
        self.kernrank("run", TINY, "-o long")
        self.script(f"candidate {name} 100 baseline failed", FAST)
        (verdict,) = self.json("replay long", status=1)
        self.assertIn(f"{name} has no time (failed: the script says so)", verdict["reason"])


if __name__ == "__main__":
    unittest.main()
