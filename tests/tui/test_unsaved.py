"""Nothing is overwritten or dropped without a question."""

import os
import re
import signal
import time
import unittest

from harness import DEFAULT, NARROW_GUARDS
from workstation import TINY, WorkstationTest

CHANGED = "Overwrite"  # one word, since the question wraps at a place that depends on the path
EDITED = b"gemm m=8 n=4 k=4\n"


class OutsideChanges(WorkstationTest):
    def edited(self):
        t = self.ranked(self.write("p", TINY))
        t.keys(">")
        self.settled(t, "(edited)", "m 8")
        return t

    def test_every_way_of_saving_asks_first(self):
        t = self.edited()
        self.write("p", TINY, "# theirs")
        self.write("other", TINY)
        for keys in ("w", ":write\r", ":w ./p\r", ":w ~/p\r", "qw", ":open other\rw"):
            t.type(keys)
            t.wait_for(CHANGED)
            t.keys("n")
            self.assertIn("(edited)", t.wait_gone(CHANGED))
            self.assertIn(b"# theirs", self.read("p"))
        t.keys("w", "y")
        t.wait_for("Saved the profile")
        self.assertEqual(self.read("p"), EDITED)
        self.quit(t, ">", "q", "w")
        self.assertEqual(self.read("p"), b"gemm m=16 n=4 k=4\n")

    def test_a_file_of_the_same_size_and_time_that_was_moved_in_counts(self):
        t = self.edited()
        old = (self.folder / "p").stat()
        new = self.folder / self.write("p~", TINY.replace("4", "5"))
        os.utime(new, ns=(old.st_atime_ns, old.st_mtime_ns))
        new.replace(self.folder / "p")
        t.keys("w")
        t.wait_for(CHANGED)

    def test_a_cpu_that_was_not_asked_for_leaves_a_gpus_results_alone(self):
        self.kernrank("run", TINY, "-o out")
        before = self.read("out")
        self.script("absent")
        t = self.open(f"{TINY} -o out --force")
        t.wait_for("holds results of a GPU")
        self.quit(t, "q")
        self.assertEqual(self.read("out"), before)

    def test_a_removed_file_is_written_again(self):
        t = self.edited()
        (self.folder / "p").unlink()
        self.quit(t, "q", "w")
        self.assertEqual(self.read("p"), EDITED)


class Rankings(WorkstationTest):
    def costly(self, problem=TINY, wall_s=300):
        """Opens on rankings that took that long each, and whose only file is then removed."""
        self.kernrank(f"run {problem} -o out --force")
        saved = self.read("out").decode().strip()
        self.write("out", re.sub(r'"wall_s":[^,}]+', f'"wall_s":{wall_s}', saved))
        t = self.ranked(f"{problem} -o out --resume")
        (self.folder / "out").unlink()
        return t

    def assert_quits_unasked(self, terminal):
        terminal.keys("q")
        self.assertEqual(terminal.wait_exit(), 0)

    def test_every_way_of_quitting_asks_and_offers_to_save(self):
        t = self.costly()
        for keys in ("q", ":q\r", "\x03"):
            t.type(keys)
            t.wait_for("1 unsaved ranking took 5 min. Quit without saving it?", "s Save the rank")
            t.keys("w", "n")
            t.wait_gone("unsaved")
        t.type("qskept\r")
        t.wait_for("Saved 1 ranking to kept")
        self.assert_quits_unasked(t)
        self.assertEqual(len(self.json("show kept")), 3)

    def test_quick_rankings_and_those_in_a_file_are_not_asked_about(self):
        self.assert_quits_unasked(self.ranked(TINY))
        t = self.costly()
        t.command("save kept")
        t.wait_for("Saved 1 ranking")
        for arguments in ("kept", f"{TINY} -o kept --resume"):
            self.assert_quits_unasked(self.ranked(arguments))

    def test_quick_rankings_are_asked_about_if_the_file_of_o_is_gone(self):
        t = self.ranked(f"{TINY} -o out")
        (self.folder / "out").unlink()
        t.keys("q")
        t.wait_for("1 unsaved ranking took", "changed.")
        t.type("skept\r")
        t.wait_for("Saved 1 ranking to kept")
        self.assert_quits_unasked(t)

    def test_a_ranking_is_saved_only_while_one_of_its_files_holds_it(self):
        t = self.costly()
        for name in "one", "two":
            t.command(f"save {name}")
            t.wait_for(f"Saved 1 ranking to {name}")
        (self.folder / "one").unlink()
        self.write("two", "something else")
        t.keys("q")
        t.wait_for("1 unsaved ranking took 5 min")
        t.keys("n")
        for name in "three", "four":
            t.command(f"save {name}")
            t.wait_for(f"Saved 1 ranking to {name}")
        (self.folder / "three").unlink()
        self.assert_quits_unasked(t)

    def test_counters_that_came_after_the_save_are_asked_about(self):
        t = self.costly()
        t.command("save kept")
        t.wait_for("Saved 1 ranking")
        t.keys("Tab", "C")
        t.wait_for("SMs used")
        t.wait_idle()
        (self.folder / "out").unlink(missing_ok=True)
        t.keys("F10")
        t.wait_for("1 unsaved ranking took 5 min")

    def test_those_of_earlier_edits_count_until_all_are_saved(self):
        t = self.costly()
        t.keys(">")
        self.settled(t, "m 8", "Best is")
        t.type("slisted\rq")
        t.wait_for("1 unsaved ranking took 5 min")
        t.type("sall\r")
        t.wait_for("Saved 2 rankings")
        self.assert_quits_unasked(t)

    def test_edits_and_rankings_are_asked_about_in_turn(self):
        for answer in ("y", "F10"):
            t = self.costly()
            t.command("add reduce shape=9")
            self.settled(t, "op reduce")
            t.keys("F10")
            t.wait_for("unsaved edits")
            t.keys("s", answer)
            t.wait_for("unsaved rankings took 5 min")
            t.keys(answer)
            self.assertEqual(t.wait_exit(), 0)

    def test_opening_asks_if_it_would_forget_some(self):
        self.write("p", "reduce shape=9")
        t = self.costly(f"gemm m=1..65 n=1 k=1 {NARROW_GUARDS}", wall_s=1)
        t.command("open p")
        t.wait_for("65 unsaved rankings took 65 s. Open without")
        t.keys("y")
        t.wait_for("op reduce")
        t = self.costly()
        t.command("open p")
        self.settled(t, "op reduce")

    def test_a_search_under_way_counts_and_what_is_saved_does_not(self):
        self.script(DEFAULT, "candidate tardy 200 hold=held")
        t = self.open(f"{TINY} --budget 100 --advice no")
        t.wait_for("script:default")
        time.sleep(10)  # it is the passing of time that is tested
        t.keys("q")
        t.wait_match(r"1 unsaved ranking took \d+ s")
        t.keys("n")
        self.held().unlink()
        self.settled(t, "script:tardy")
        t.command("save kept")
        t.wait_for("Saved 1 ranking")
        self.script(DEFAULT, "candidate bomb 10 fault")
        t.keys(">")
        self.settled(t, "script:bomb crashed", "The default is")
        self.assert_quits_unasked(t)

    def test_what_a_signal_rescues_is_mentioned_once(self):
        folder = self.folder / "state/kernrank"
        t = self.costly()
        t.command("add reduce shape=9")
        self.settled(t, "op reduce", "Best is")
        earlier = self.write(folder / f"unsaved-{t.pid}.profile", TINY)
        os.kill(t.pid, signal.SIGTERM)
        self.assertEqual(t.wait_exit(), 128 + signal.SIGTERM)
        stem = f"{folder}/unsaved-{t.pid}"
        profile, rankings = f"{stem}-2.profile", f"{stem}.results"
        self.assertEqual(self.read(earlier).decode(), f"{TINY}\n")
        self.assertEqual(self.read(profile).decode(), f"{TINY}\nreduce shape=9\n")
        self.assertEqual(len(self.json("show", rankings)), 6)
        self.assertEqual(self.open("absent.profile").wait_exit(), 2)
        self.kernrank("run", TINY, "-o torn")
        (self.folder / "torn").write_bytes(self.read("torn") + b'{"rec')
        self.open("torn", size=(200, 24)).wait_for("torn:", "was rescued", profile, rankings)
        self.assertNotIn("rescued", self.ranked().screen())


if __name__ == "__main__":
    unittest.main()
