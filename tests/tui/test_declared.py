"""An operation from a file in the workstation: its form, and saves that change its definition."""

import unittest

from harness import DEFAULT
from operation_files import SMALL, copy_examples, edit
from workstation import TINY, WorkstationTest


class Declared(WorkstationTest):
    def setUp(self):
        super().setUp()
        copy_examples(self)

    def test_the_problem_follows_the_file(self):
        t = self.ranked(f"--kernel swiglu.cu {SMALL}")
        t.wait_for("tokens", "hidden", "50.00 us")
        self.script(DEFAULT, "candidate fast 25")
        edit(self, "swiglu.cu", "//kr type", "//kr real limit = 7\n//kr type")
        self.settled(t, "limit", "25.00 us")
        edit(self, "swiglu.cu", "real limit", "rael limit")
        edit(self, "swiglu.cu", "size hidden", "size class")
        t.wait_for("swiglu.cu:8: class is a reserved word")
        edit(self, "swiglu.cu", "size class", "size hidden")
        edit(self, "swiglu.cu", "rael limit = 7", "valid hidden > 16")
        t.wait_for("hidden > 16")
        self.script(DEFAULT, "candidate fast 12")
        edit(self, "swiglu.cu", "hidden > 16", "hidden > 8")
        self.assertNotIn("limit", self.settled(t, "12.00 us"))
        t.command("write p.profile")
        t.wait_for("p.profile")
        self.quit(t)
        self.assertEqual(self.read("p.profile").decode(), f"kernel swiglu.cu\n{SMALL}\n")

    def test_the_command_adds_it_and_results_open_without_it(self):
        t = self.ranked(f"{TINY} -o r")
        t.command("kernel swiglu.cu")
        t.wait_idle()
        self.script(DEFAULT, "candidate fast 25")
        t.command(SMALL)
        self.settled(t, "tokens", "25.00 us")
        self.quit(t)
        (self.folder / "swiglu.cu").unlink()
        self.open("r").wait_for("swiglu")

    def test_the_list_tells_two_definitions_apart(self):
        for results in "rs":
            self.kernrank(f"run {SMALL} --kernel swiglu.cu --budget 0.01 -o {results}")
            edit(self, "swiglu.cu", "exp(-", "exp(-2 * ")
        t = self.open("r s", size=(200, 24))
        t.wait_for("swiglu")
        t.keys("l")
        t.wait_for("definition=")
        self.quit(t)


if __name__ == "__main__":
    unittest.main()
