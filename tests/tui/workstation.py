"""What the workstation's tests share: the program in a terminal, in an empty folder."""

import re
import shutil
import unittest

from harness import SANITIZER_OPTIONS, SCRIPTED, ProgramTest
from terminal import EXIT_MARK, Terminal

TINY = "gemm m=4 n=4 k=4"
PASSED_ON = ("TMPDIR", "HOME", "XDG_STATE_HOME", "KERNRANK_SCRIPT", "CUDA_VISIBLE_DEVICES")


def cursor_line(screen):
    return next((line for line in screen.splitlines() if line.startswith("▶")), "")


def candidates(screen):
    """The scripted rows of the table, from the top."""
    return re.findall(r"^[▶ ] *(?:\d+|-|\?)[= ][ ◆*]script:(\S+)", screen, re.MULTILINE)


@unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
class WorkstationTest(ProgramTest):
    def open(self, arguments=TINY, program=SCRIPTED, size=(80, 24), wrapper=(), **env):
        settings = {name: self.environment[name] for name in (*PASSED_ON, *SANITIZER_OPTIONS)}
        terminal = Terminal(
            [*wrapper, program, *arguments.split()], size, {**settings, **env}, self.folder
        )
        self.addCleanup(terminal.close)
        return terminal

    def ranked(self, *arguments, **how):
        """Opens the workstation and waits for the end of its first job."""
        terminal = self.open(*arguments, **how)
        terminal.wait_match(r"(Best is| is (tied for )?best)")
        terminal.wait_idle()
        return terminal

    def settled(self, terminal, *texts):
        terminal.wait_for(*texts)
        return terminal.wait_idle()

    def wait_cursor(self, terminal, text):
        return terminal.wait_until(lambda s: text in cursor_line(s), f"the cursor on {text}")

    def escape(self, terminal, gone):
        """A key that followed Esc too closely could be read as part of a sequence."""
        terminal.keys("Escape")
        return terminal.wait_gone(gone)

    def quit(self, terminal, *keys):
        terminal.keys(*(keys or ["F10"]))
        # On a slow machine any test's rankings may take long enough to be asked about.
        if "unsaved ranking" in terminal.wait_match(f"unsaved ranking|{EXIT_MARK}"):
            terminal.keys("y")
        self.assertEqual(terminal.wait_exit(), 0)
        self.assertTrue(terminal.is_restored())
        self.assertEqual(list(self.temporary.iterdir()), [])
