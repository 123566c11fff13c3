"""The form, the settings and the prompt."""

import unittest

from harness import DEFAULT, KERNRANK
from workstation import TINY, WorkstationTest, candidates


class Editing(WorkstationTest):
    def test_without_a_gpu_it_opens_on_a_labelled_cpu_example(self):
        t = self.open("--budget 0.05 --advice no", program=KERNRANK)
        t.wait_for("m 128  n 128  k 128", "CPU timings", "no GPU", "cpu:")
        t.keys("O", "r", "Enter")
        self.settled(t, "shape 512 x [512]", "GB/s")
        self.quit(t, "q")

    def test_an_edit_ranks_again_and_an_old_problem_shows_at_once(self):
        t = self.ranked()
        self.script(DEFAULT, "candidate other 25")
        t.keys("Right", "1", "6")  # without Enter
        t.wait_for("n 16", "d 4x16", "Best is 4.00x")
        t.wait_idle()
        self.script(DEFAULT, "candidate unwanted 10")
        t.keys("Enter", "u")
        self.assertEqual(candidates(self.settled(t, "n 4 ")), ["fast", "default", "slow"])
        t.keys("U")
        self.assertEqual(candidates(self.settled(t, "n 16")), ["other", "default"])
        t.keys("R")
        t.wait_for("script:unwanted")

    def test_an_edit_cancels_a_long_job(self):
        self.script(DEFAULT, *(f"candidate c{i} 50 hang=0.01" for i in range(500)))
        t = self.open(f"{TINY} --budget 1000")
        t.wait_for("script:c", "left", "z Stop")
        self.script(DEFAULT, "candidate after 20")
        t.keys(">")
        self.assertEqual(candidates(self.settled(t, "m 8", "script:after")), ["after", "default"])

    def test_a_refused_edit_shows_beside_its_field_and_the_ranking_stays(self):
        self.script(DEFAULT, "candidate fast 50", "memory 100000000")
        t = self.ranked()
        t.keys("Right", "0")
        form, hint = t.wait_for("n: must be at least 1", "script:fast").splitlines()[2:4]
        self.assertEqual(hint.index("▲"), form.index("n 0"))
        t.keys("Enter")
        t.wait_for("Enter Edit", "n: must be at least 1")
        self.assertIn("n 4", self.escape(t, "must be"))
        t.command("m=100000 n=100000")
        t.wait_for("free", "Still showing gemm m=4 n=4", "script:fast")

    def test_fields_that_must_change_together(self):
        t = self.ranked("reduce shape=4x5x6 axes=2")
        t.keys("Right")
        t.type("8x9\r")
        t.wait_for("axes: axis 2 is out of range", "shape 8 x 9")
        t.keys("Space")
        self.settled(t, "shape [8] x 9  axes 0", "dst 9 f32")

    def test_an_axis_that_counts_from_the_end_is_marked_and_toggled(self):
        t = self.ranked("reduce shape=4x5x6 axes=-1")
        t.wait_for("shape 4 x 5 x [6]")
        t.keys("Right", "Space")
        self.settled(t, "shape [4] x 5 x [6]  axes 0+2")

    def test_steps_axes_and_pick_lists(self):
        t = self.ranked("reduce shape=4x6x8 axes=2")
        t.keys("Right", ">", "Right", "+", "Space", "Right", "<", "-")
        t.wait_for("shape 8 x [7] x [3]  axes 1+2", "dst 8 f32")
        t.type("12\t")
        t.wait_for("8 x [7] x [12]")
        t.keys("Right", "Enter", "b", "f", "Enter")
        t.wait_for("dtype bf16")
        t.keys("Enter", "Space", "Space", "Enter")
        t.wait_for("dtype bf16,f32", "(1 of 2")
        t.keys("Delete", "O", "g", "Enter")
        t.wait_for("op gemm")
        t.keys("O", "r", "Enter")
        t.wait_for("8 x [7] x [12]", "dtype f32")

    def test_every_field_is_reachable_and_escape_takes_typing_back(self):
        t = self.ranked()
        t.click_on("more…")
        t.wait_for("lda auto", "epilogue none", "count 1")
        t.keys("Left", "Left", "Enter")
        t.type("größe 漢")
        t.keys("C-a", "Delete", "G", "C-e", "BSpace", "C-w", "C-b", "C-k")
        t.type("Größe 漢\r")
        t.wait_for("name Größe 漢", "Enter Edit")
        t.keys("Right", "7")
        t.wait_for("count 7")
        self.assertIn("count 1", self.escape(t, "count 7"))

    def test_the_prompt_checks_completes_and_remembers(self):
        t = self.ranked()
        t.type(":red\tsh\t3x5 fu\targma\t")
        t.wait_for(":reduce shape=3x5 func=argmax", "axes=  dtype=")
        t.type("dtype=f61\r")
        t.wait_for("did you mean f16?", "op gemm")
        t.keys("BSpace", "BSpace", "1", "6")
        t.wait_for("Enter runs 1 problem")
        t.keys("Enter")
        t.wait_for("op reduce  func argmax", "indices 1 i64")
        t.command("svae x")
        t.wait_for("did you mean save?")
        self.quit(t)
        t = self.ranked()
        t.keys(":", "Up")
        t.wait_for(":reduce shape=3x5 func=argmax dtype=f16")

    def test_settings_are_checked_and_run_again(self):
        t = self.ranked()
        t.keys("S", "Down", "0", "Enter")
        t.wait_for("must be at least 0.001")
        t.type(".5\r")
        t.keys("Down", "Down", "Right")
        self.settled(t, "CUPTI, warm")
        t.keys("t")
        t.command("set providers scirpt")
        t.wait_for("did you mean script?")
        t.command("set providers")
        t.command("set device cpu")
        t.wait_for("CPU timings", "cpu:")


if __name__ == "__main__":
    unittest.main()
