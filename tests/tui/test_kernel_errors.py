"""The workstation shows where a user's kernel stands, or its whole error."""

import unittest

from harness import AMPLE_BUDGET, DEFAULT
from kernel_rows import LOG, LOG_LINES, add_kernel_rows
from workstation import TINY, WorkstationTest


class KernelErrors(WorkstationTest):
    def with_rows(self, *rows):
        self.script(DEFAULT, "many 30")
        self.kernrank("run", TINY, AMPLE_BUDGET, "-o r")
        add_kernel_rows(self, "r", *rows)
        return self.open(f"{TINY} {AMPLE_BUDGET} -o r --resume --kernel {self.write('mine.cu', '')}")

    def test_the_first_error_is_in_sight_and_the_whole_log_one_key_away(self):
        t = self.with_rows(("mine:a", "failed", LOG))
        self.settled(t, f"failed: {LOG_LINES[4]}", "M shows the whole message")
        t.keys("M")
        t.wait_for("failed: mine:a", *(f"\n {line}" for line in LOG_LINES[:5]))
        t.keys("End")
        t.wait_for(LOG_LINES[-1])

    def test_the_detail_of_the_row_has_the_whole_log(self):
        t = self.with_rows(("mine:a", "failed", LOG))
        self.settled(t, "failed: ")
        t.keys("Tab", "End")
        self.wait_cursor(t, "mine:a")
        t.keys("Enter")
        t.wait_for(LOG_LINES[0], LOG_LINES[1])
        t.resize(80, 50)
        t.keys("End")
        t.wait_for(LOG_LINES[-1])

    def test_a_best_row_that_is_out_of_sight_is_named(self):
        t = self.with_rows(("mine:a", "ok", 9000), ("mine:b", "ok", 8000))
        self.settled(t, "mine has rank 32 with 8.000 ms", "The default is best")


if __name__ == "__main__":
    unittest.main()
