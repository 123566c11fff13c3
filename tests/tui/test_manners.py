"""Sizes, locales, signals, foreign text, random keys, and the manual."""

import os
import random
import re
import signal
import unittest
from collections import Counter
from pathlib import Path

from harness import DEFAULT, FAST, SOURCE, wait_until
from workstation import TINY, WorkstationTest

GRID = "gemm m=2,4 n=1..3 k=4"
VIEWS = {
    "t": "script:fast",
    "l": "6 of 6 done",
    "p": "speed-up by n",
    "r": "FLOP/byte",
    "c": "Nothing to compare",
    "S": "Run settings",
    "M": "messages",
    "?": "Change the problem",
}


class Screens(WorkstationTest):
    def test_a_large_screen_shows_more(self):
        screen = self.ranked(size=(200, 60)).screen()
        for text in ("epilogue none", "workspace", "Row 1 of 3", "repeat", "Roofline", "MHz"):
            self.assertIn(text, screen)

    def test_ascii_without_colour(self):
        t = self.ranked(GRID, LC_ALL="C", NO_COLOR="1")
        for key, text in VIEWS.items():
            t.keys(key)
            t.wait_for(text)
            screen = t.screen(colours=True)
            self.assertTrue(screen.isascii(), screen)
            self.assertNotIn("??", screen)
            self.assertNotRegex(screen, r"\x1b\[(\d+;)*[349][0-8][;m]")

    def test_every_view_survives_tiny_sizes(self):
        t = self.ranked(GRID)
        for number, size in enumerate([(1, 1), (3, 30), (200, 2), (24, 7), (41, 12)]):
            t.resize(*size)
            for key in [*VIEWS, "t", "Enter", "v", "p", "m", "O", "Enter"]:
                t.keys(key)
            t.command(f"write {number}.profile")
            wait_until((self.folder / f"{number}.profile").exists, "the keys to be handled")
        t.resize(80, 24)
        t.keys("t")
        t.wait_for("script:fast", "q Quit")
        self.quit(t)

    def test_foreign_text_never_drives_the_terminal(self):
        self.script(DEFAULT, "candidate fast 50 kernel=a\x1b[2Jb\u202ec", "name GPU\x1b]0;x\x07")
        t = self.ranked()
        t.keys("Down", "Enter")
        t.wait_for("a?[2Jb?c", "GPU?]0;x?")
        Path(f"/proc/{t.pid}/fd/1").write_text("** On entry to \x1b[1mGEMM\n")
        self.assertNotIn("On entry", t.wait_for("A library printed a message"))
        t.keys("M")
        t.wait_for("** On entry to ?[1mGEMM")

    def test_figures_that_cupti_did_not_time_are_labelled(self):
        self.script(DEFAULT, FAST, "timer events")
        self.ranked().wait_for("timed by events")


class Endings(WorkstationTest):
    def test_signals_and_crashes_restore_the_terminal(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGABRT):
            t = self.ranked(wrapper=("sh", "-c", 'ulimit -c 0; exec "$@"', "sh"))
            os.kill(t.pid, number)
            self.assertEqual(t.wait_exit(), 128 + number)
            self.assertTrue(t.is_restored(), number)

    def test_unsaved_edits_outlive_a_hangup(self):
        t = self.open(self.write("a.profile", "# note", TINY))
        t.wait_for("script:fast")
        t.keys(">")
        t.wait_for("(edited)")
        t.close()
        (rescued,) = (self.folder / "state/kernrank").glob("unsaved-*.profile")
        self.assertEqual(rescued.read_text(), "# note\ngemm m=8 n=4 k=4\n")
        self.assertEqual(self.read("a.profile").decode(), f"# note\n{TINY}\n")

    def test_a_terminal_that_cannot_be_drawn_on_is_named(self):
        for name in ("dumb", "no-such-terminal"):
            t = self.open(TERM=name, ASAN_OPTIONS="detect_leaks=0")  # curses keeps its tables
            self.assertEqual(t.wait_exit(), 2)
            self.assertIn(f"TERM={name}", t.screen())

    def test_suspending_hands_the_terminal_back(self):
        with_jobs = 'set -m; "$@"; echo back in the shell; read -r _; fg'
        t = self.ranked(wrapper=("bash", "-c", with_jobs, "bash"))
        t.keys("C-z")
        t.wait_for("back in the shell")
        self.assertEqual((t.ask("alternate_on"), t.ask("mouse_any_flag")), ("0", "0"))
        t.keys("Enter")
        t.wait_for("script:fast")
        t.keys(">")
        self.settled(t, "m 8")
        self.quit(t, "C-c")


class RandomUse(WorkstationTest):
    # Nothing here quits, names a path outside the test's folder, or makes a large problem.
    KEYS = (
        "Up Down Left Right Enter Enter Escape Tab BTab Space PPage NPage Home End BSpace DC C-w "
        "C-u C-k C-a C-l t l p r c S M ? F3 F4 F6 I Z v a d D R L A V z u U O e x y m n N + - < "
        "1 2 , é"
    )
    LINES = (
        GRID,
        "reduce shape=2,3x4x5 axes=1 func=sum,argmax",
        "prelu shape=2x3x4",
        "open a.results",
        "compare a.results",
        "set cache warm",
    )

    def test_random_keys_clicks_and_resizes(self):
        chance = random.Random(int(os.environ.get("KERNRANK_SEED", "1")))
        self.script(DEFAULT, FAST, "candidate bad 9 wrong", "many 30", "memory 40000000")
        self.kernrank(f"run {GRID} -o a.results")
        t = self.ranked(f"{TINY} --advice no")
        for _ in range(int(os.environ.get("KERNRANK_ROUNDS", "120"))):
            t.keys(*chance.choices(self.KEYS.split(), k=chance.randint(1, 12)))
            luck = chance.random()
            if luck < 0.25:
                t.resize(chance.randint(1, 220), chance.choice([*range(1, 5), *range(14, 70)]))
            elif luck < 0.5:  # at these heights never on the key bar, which could quit
                t.click(chance.randrange(80), chance.randrange(1, 12), chance.choice([0, 64, 65]))
            elif luck < 0.7:
                t.keys("Escape", "Escape", "t")
                t.command(chance.choice(self.LINES))
        t.resize(80, 24)
        t.keys("Escape", "Escape", "t", "?")
        t.wait_for("Change the problem")
        self.quit(t, "C-c", "C-c")


class Manual(WorkstationTest):
    def test_the_manual_lists_exactly_the_keys_and_commands_of_the_help_screen(self):
        t = self.open(size=(120, 200))
        t.keys("?")
        screen = t.wait_for("─ Columns")
        listed = screen[screen.index("─ The form") : screen.index("─ Columns")]
        terms = re.findall(r"^ {1,2}(\S.*?)  ", listed, re.MULTILINE)
        self.assertGreater(len(terms), 80)

        page = (SOURCE / "man/kernrank-workstation.7").read_text()
        items = re.findall(r"^\.It ((?:Ic|Ar) .*)", page, re.MULTILINE)
        for macro, plain in [
            (r"Op Ar (\S+)", r"[\1]"),
            (r"(Ic|Ar|,) |\\&|\\(?=-)", ""),
            (r"\\e", r"\\"),
        ]:
            items = [re.sub(macro, plain, item) for item in items]
        self.assertEqual(Counter(items) - Counter(terms), Counter(), "only in the manual")
        self.assertEqual(Counter(terms) - Counter(items), Counter(), "missing from the manual")


if __name__ == "__main__":
    unittest.main()
