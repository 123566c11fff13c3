"""Going on after a lost device, and watching kernel files."""

import os
import signal
import unittest

from harness import DEFAULT, FAST, wait_until
from process_tree import device_process, is_running
from workstation import TINY, WorkstationTest, candidates

FAULT = "candidate bomb 10 fault"


class Recovery(WorkstationTest):
    def test_a_fault_keeps_edits_settings_view_and_pending_work(self):
        t = self.open(self.write("a.profile", "# note", TINY, "gemm m=5 n=4 k=4 # kept"))
        self.settled(t, "2 of 2 done")
        t.command("set cache warm")
        self.settled(t, "warm")
        self.script(DEFAULT, FAULT, FAST)
        t.keys("Down")
        t.command("n=1..3")
        self.settled(t, "script:bomb crashed", "4 of 4 done", "n 1..3", "(edited)", "warm")
        t.keys("Enter")
        t.wait_match(r"script:bomb +crashed")
        t.keys("F10")
        t.wait_for("unsaved edits")
        self.quit(t, "w")
        self.assertEqual(
            self.read("a.profile").decode(), f"# note\n{TINY}\ngemm m=5 n=1..3 k=4 # kept\n"
        )

    def test_a_hang_keeps_a_half_typed_line_and_the_output_file(self):
        self.script(DEFAULT, "candidate stuck 10 hang=600", FAST)
        t = self.open(f"{TINY} --deadline 2 -o out.results")
        t.wait_for("op gemm")
        t.type(":reduce sha")
        t.wait_match(r"script:stuck +crashed")
        t.type("pe=7")
        self.settled(t, ":reduce shape=7", "script:fast")
        self.quit(t)
        statuses = {row["candidate"]: row["status"] for row in self.json("show out.results")}
        self.assertEqual((statuses["script:stuck"], statuses["script:fast"]), ("crashed", "ok"))
        self.assertEqual([path.name for path in self.folder.glob("out*")], ["out.results"])

    def test_a_killed_device_process_is_replaced_under_the_same_screen(self):
        self.script(DEFAULT, FAST, "candidate stuck 10 hang=600")
        t = self.open(f"{TINY} --deadline 1000 -o out")
        wait_until(lambda: b'"script:stuck"' in self.read("out"), "the launch")
        t.type(":n=")
        self.script(DEFAULT, FAST)
        os.kill(device_process(t.pid), signal.SIGSEGV)
        self.settled(t, ":n=", "script:fast")
        t.type("5\r")
        self.settled(t, "n 5", "Best is")
        idle = device_process(t.pid)
        os.kill(idle, signal.SIGSEGV)
        wait_until(lambda: not is_running(idle), "its end")
        t.command("n=6")
        self.assertEqual(candidates(self.settled(t, "n 6", "script:fast")), ["fast", "default"])
        t.keys("M")
        t.wait_for("the device process crashed (Segmentation fault)")
        self.quit(t, "F10")

    def test_a_call_that_never_ends_holds_up_neither_an_edit_nor_quitting(self):
        self.script(DEFAULT, "candidate stuck 10 hang=600")
        t = self.open(f"{TINY} --deadline 1000 -o out")
        wait_until(lambda: b'"script:stuck"' in self.read("out"), "the launch")
        self.script(DEFAULT, FAST)
        t.command("n=5")
        self.assertNotIn("crashed", self.settled(t, "n 5", "Best is"))
        self.script(DEFAULT, "candidate again 10 hang=600")
        t.command("n=6")
        wait_until(lambda: b'"script:again"' in self.read("out"), "the launch")
        child = device_process(t.pid)
        self.quit(t)
        self.assertFalse(is_running(child))
        self.assertNotIn(b"crashed", self.read("out"))

    def test_the_work_goes_on_after_a_problem_was_given_up(self):
        self.script(DEFAULT, *(f"candidate c{i} 1 fault baseline" for i in range(25)))
        t = self.open(f"{TINY} -w 0 --guard 64")
        self.settled(t, "giving up")
        self.script(DEFAULT, FAST)
        t.command("n=5")
        self.settled(t, "n 5", "Best is")

    def test_a_saved_kernel_file_runs_again_beside_its_previous_time(self):
        # The scripted device's provider is called script, so this file stands for its rows.
        self.script(DEFAULT, FAULT)
        t = self.open(f"{TINY} --kernel {self.write('script.cu', '// one')}")
        self.settled(t, "script:bomb crashed", "script:default")
        self.script(DEFAULT, "candidate bomb 25")
        os.replace(self.folder / self.write("script.cu~", "// two"), self.folder / "script.cu")
        screen = self.settled(t, "25.00 us now, 4.00x; previous version 100.0 us")
        self.assertEqual(candidates(screen), ["bomb", "default"])
        self.script("candidate broken 1 failed")
        self.write("script.cu", "// three")
        t.wait_match(r"previous version 25.00 us.*\n failed: \S")

    def test_a_saved_kernel_file_thaws_the_table(self):
        self.script(DEFAULT, FAST)
        t = self.ranked(f"{TINY} --kernel {self.write('script.cu', '// one')}")
        t.keys("Z")
        t.wait_for("Frozen")
        self.script(DEFAULT, "candidate better 25")
        self.write("script.cu", "// two")
        self.assertNotIn("Frozen", t.wait_for("script:better"))

    def test_the_other_problems_are_shown_as_out_of_date_after_a_save(self):
        self.script(DEFAULT, FAST)
        profile = self.write("p", f"kernel {self.write('script.cu', '// one')}", TINY, f"{TINY}0")
        t = self.open(profile, size=(100, 24))
        self.settled(t, "2 of 2 done")
        self.write("script.cu", "// two")
        self.assertEqual(self.settled(t, "now, 1.00x").count("out of date"), 1)
        t.keys("Down", "Enter")
        t.wait_for("Out of date; R runs it again")
        t.keys("Enter")
        t.wait_for("--kernel")
        t.keys("R")
        t.wait_gone("Out of date")

    def test_the_header_warns_when_a_run_finds_the_gpu_shared(self):
        self.script(DEFAULT, "shared")
        self.assertIn("GPU is shared", self.ranked().screen().splitlines()[0])

    def test_a_profile_brings_its_kernel_files_and_is_saved_with_them(self):
        (self.folder / "in").mkdir()
        self.script(DEFAULT, FAST)
        self.write("in/script.cu", '#include "part.h"')
        self.write("in/part.h", "// one")
        lines = ["# mine", "kernel  script.cu # kept", TINY]
        t = self.open(self.write("in/p", *lines))
        self.settled(t, "script:fast")
        self.script(DEFAULT, "candidate bomb 25")
        self.write("in/part.h", "// two")
        self.settled(t, "previous version 50.00 us")
        t.command(f"kernel {self.write('in/#2.cu', '// more')}")
        t.command("write in/q")
        t.wait_for("Saved the profile to in/q")
        lines.insert(1, "kernel ./#2.cu")
        self.assertEqual(self.read("in/q").decode().splitlines(), lines)
        t.command("drop-kernel #2")
        t.command("write elsewhere")
        t.wait_for("Saved the profile to elsewhere")
        self.assertEqual(self.read("elsewhere").decode(), f"# mine\nkernel in/script.cu\n{TINY}\n")


if __name__ == "__main__":
    unittest.main()
