"""Giving back the driver's memory by a restart that the user should not notice."""

import os
import re
import signal
import unittest
from pathlib import Path

from harness import DEFAULT, FAST
from workstation import TINY, WorkstationTest, candidates

HOARDER = "candidate hoarder 70 hoard=300 delay=0.2"
LIMIT = {"KERNRANK_GROWTH_MIB": "250"}


def process_file(terminal, name):
    return Path(f"/proc/{terminal.pid}/{name}").read_bytes()


def handover(terminal):
    """Differs after each restart."""
    return b"".join(re.findall(rb"KERNRANK_RECOVERY=[^\0]*", process_file(terminal, "environ")))


def has_restarted(terminal):
    return bool(handover(terminal))


def resident_mib(terminal):
    found = re.search(rb"VmRSS:\s*(\d+)", process_file(terminal, "status"))
    return int(found[1]) >> 10 if found else 0


class Memory(WorkstationTest):
    def setUp(self):
        super().setUp()
        self.script(DEFAULT, FAST)

    def grow_while_frozen(self, t):
        """Returns with the workstation past its limit; the key Z then lets it restart."""
        self.script(DEFAULT, FAST, HOARDER)
        t.keys("R", "Z")
        t.wait_until(lambda _: resident_mib(t) > 300, "the memory to be taken")
        t.wait_idle()
        self.script(DEFAULT, FAST)
        self.assertFalse(has_restarted(t))

    def wait_restart(self, t):
        t.wait_until(lambda _: has_restarted(t), "the restart")
        t.keys(":")
        t.wait_for("Esc Cancel")
        self.escape(t, "Esc Cancel")
        return t.wait_idle()

    def test_the_memory_comes_back_and_the_work_stays(self):
        t = self.ranked(**LIMIT)
        t.command("n=5")
        self.settled(t, "n 5", "Best is")
        t.command("n=6")
        self.settled(t, "n 6", "Best is")
        t.keys("u")
        self.settled(t, "n 5")
        self.grow_while_frozen(t)
        t.keys("Z")
        self.assertEqual(candidates(self.wait_restart(t)), ["fast", "hoarder", "default"])
        self.assertLess(resident_mib(t), 250)
        t.keys("U")
        self.assertEqual(candidates(self.settled(t, "n 6")), ["fast", "default"])
        t.keys("u", "u")
        t.wait_for("n 4")
        self.quit(t)

    def test_keys_typed_meanwhile_are_neither_lost_nor_echoed(self):
        t = self.ranked(**LIMIT)
        self.grow_while_frozen(t)
        t.keys("Z")
        t.wait_until(lambda _: has_restarted(t), "the restart")
        t.keys(":", "x", "C-u", *"n=77", "Enter")
        self.settled(t, "n 77", "Best is")
        self.quit(t)
        self.assertNotIn("n=77", t.screen())

    def test_a_signal_afterwards_still_restores_the_terminal(self):
        t = self.ranked(**LIMIT)
        self.grow_while_frozen(t)
        t.keys("Z")
        t.wait_until(lambda _: has_restarted(t), "the restart")
        os.kill(t.pid, signal.SIGTERM)
        self.assertEqual(t.wait_exit(), 128 + signal.SIGTERM)
        self.assertTrue(t.is_restored())

    def test_edits_that_never_let_a_job_end_do_not_put_it_off(self):
        self.script(DEFAULT, HOARDER, *(f"candidate slow{i} 200 delay=0.1" for i in range(100)))
        t = self.open(f"{TINY} --budget 100", **LIMIT)
        t.wait_for("op gemm")
        t.wait_until(lambda _: resident_mib(t) > 300, "the memory to be taken")
        self.assertFalse(has_restarted(t))
        t.command("n=9")
        t.wait_until(lambda _: has_restarted(t), "the restart")
        t.wait_for("n 9", "script:hoarder")
        self.quit(t)

    def test_what_was_out_of_date_stays_so(self):
        profile = self.write("p", f"kernel {self.write('script.cu', '// one')}", TINY, f"{TINY}0")
        for output in ("", "-o out.results"):
            with self.subTest(output):
                t = self.open(f"{profile} {output}", size=(100, 24), **LIMIT)
                self.settled(t, "2 of 2 done")
                self.script(DEFAULT, FAST, HOARDER)
                self.write("script.cu", f"// two {output}")
                self.assertEqual(self.wait_restart(t).count("out of date"), 1)
                self.script(DEFAULT, FAST)
                self.quit(t)
        statuses = {row["status"] for row in self.json("show out.results")}
        self.assertEqual(statuses, {"ok"})

    def test_results_that_have_changed_on_disk_are_not_let_go(self):
        self.kernrank(f"run {TINY} -o saved.results")
        t = self.open("saved.results", **LIMIT)
        t.wait_for("script:fast")
        (self.folder / "saved.results").unlink()
        self.script(DEFAULT, FAST, HOARDER)
        t.keys("t", "R")
        self.settled(t, "script:hoarder")
        t.keys("c")
        t.wait_for("1.00x")
        self.assertFalse(has_restarted(t))

    def test_the_files_on_the_command_line_need_not_be_there_any_more(self):
        for output in ("", "-g --output=-out.results"):
            with self.subTest(output):
                t = self.ranked(f"{self.write('a.profile', TINY)} {output}", **LIMIT)
                self.grow_while_frozen(t)
                (self.folder / "a.profile").unlink()
                t.keys("Z")
                self.assertIn("hoarder", candidates(self.wait_restart(t)))
                t.command("n=5")
                self.settled(t, "n 5", "Best is")
                self.assertEqual(b"--debug" in process_file(t, "cmdline"), bool(output))
                self.quit(t, "F10", "y")
        self.assertIn(b"n=5", self.read("-out.results").replace(b'"n":', b"n="))

    def test_rankings_that_the_output_file_no_longer_holds_are_not_let_go(self):
        self.kernrank(f"run {TINY}0 -o other.results")
        output = self.folder / "out.results"
        changes = {
            "removed": output.unlink,
            "emptied": lambda: output.write_text(""),
            "replaced": lambda: (self.folder / "other.results").replace(output),
        }
        for name, change in changes.items():
            with self.subTest(name):
                t = self.ranked(f"{TINY} -o out.results --force", **LIMIT)
                self.grow_while_frozen(t)
                change()
                t.keys("Z")
                t.wait_gone("Frozen")
                t.keys(":")
                self.assertIn("hoarder", candidates(t.wait_for("Esc Cancel")))
                self.assertFalse(has_restarted(t))
                self.quit(t)

    def test_a_skipped_problem_keeps_its_reason_and_the_ranking_before(self):
        self.script(DEFAULT, FAST, "memory 100000000")
        t = self.ranked(**LIMIT)
        self.grow_while_frozen(t)
        t.type(":m=100000 n=100000\r:")
        t.wait_for("is free", "Esc Cancel")
        self.assertFalse(has_restarted(t))
        self.escape(t, "Esc Cancel")
        t.wait_until(lambda _: has_restarted(t), "the restart")
        t.keys(":")
        t.wait_for("Esc Cancel")
        self.escape(t, "Esc Cancel")
        t.wait_for("is free", "Still showing gemm m=4 n=4", "script:hoarder")

    def test_the_comparison_and_the_settings_do_not_scroll(self):
        self.kernrank("run gemm m=4 n=1..30 k=4 -o saved.results")
        saved, away = self.folder / "saved.results", self.folder / "away"
        self.script(DEFAULT, FAST, "candidate hoarder 70 hoard=2")
        for view in "cS":
            with self.subTest(view):
                t = self.open("saved.results", size=(80, 20), KERNRANK_GROWTH_MIB="1")
                t.wait_for("script:fast")
                saved.rename(away)
                t.keys("A", "c")
                self.settled(t, "1.00x")
                for keys in ([*view.strip("c"), "End"], ["Up"] * 3):
                    t.keys(*keys, ":")
                    t.wait_for("Esc Cancel")
                    before = self.escape(t, "Esc Cancel")
                away.rename(saved)
                t.keys("C-l")
                self.assertEqual(self.wait_restart(t), before)

    def test_restarts_without_a_key_between_them_are_no_crash_loop(self):
        self.script(DEFAULT, "candidate hoarder 70 hoard=30")
        t = self.open(f"{TINY} --kernel {self.write('script.cu', '')}", KERNRANK_GROWTH_MIB="20")
        t.wait_for("op gemm")
        last = b""
        for version in range(22):
            t.wait_until(lambda _, last=last: handover(t) not in (b"", last), "the next restart")
            t.wait_for("op gemm")
            last = handover(t)
            self.write("script.cu", f"// {version}")

    def test_a_restart_that_fails_costs_a_warning(self):
        self.script(DEFAULT, HOARDER)
        t = self.open(TMPDIR=str(self.folder / "missing"), **LIMIT)
        t.wait_for("memory is not given back")
        t.command("n=5")
        self.settled(t, "n 5", "Best is")
        self.quit(t)

    def test_the_limit_can_be_lifted_and_must_be_a_number(self):
        self.script(DEFAULT, HOARDER)
        t = self.ranked(KERNRANK_GROWTH_MIB="0")
        t.keys("M")
        t.wait_for("No messages")
        self.assertFalse(has_restarted(t))
        self.quit(t)
        for value in ("1GB", "-1", "x", "9" * 30):
            t = self.open(KERNRANK_GROWTH_MIB=value)
            self.assertNotEqual(t.wait_exit(), 0)
            self.assertIn("$KERNRANK_GROWTH_MIB", t.screen())


if __name__ == "__main__":
    unittest.main()
