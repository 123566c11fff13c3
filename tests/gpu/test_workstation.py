"""The workstation on a real GPU: it ranks and re-ranks, whatever befalls its device process."""

import os
import shutil
import signal
import unittest

from gpu import OnGpu, main
from harness import KERNRANK
from process_tree import device_process, is_running
from terminal import Terminal

ROWS = "reduce shape=256x512 axes=1"
TRAP = """//kr op reduce
//kr launch trap grid(1) block(1)
extern "C" __global__ void trap(const kr_src_t *, kr_dst_t *) { __trap(); }"""


@unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
class Workstation(OnGpu):
    def open(self, *words):
        words = [KERNRANK, *ROWS.split(), "--device", "0", *words]
        terminal = Terminal(words, (140, 120), {"TMPDIR": str(self.temporary)}, self.folder)
        self.addCleanup(terminal.close)
        return terminal

    def ranked(self, terminal, *texts):
        terminal.wait_for(*texts)
        return terminal.wait_idle()

    def test_it_carries_on_through_a_trap(self):
        self.write("trap.cu", TRAP)
        t = self.open("--budget", "0.5", "--kernel", "trap.cu", "--providers", "trap,general")
        self.assertRegex(self.ranked(t, "crashed"), "trap.* crashed")
        t.command("edit reduce shape=512x512 axes=1")
        self.assertRegex(self.ranked(t, "dst 512"), "general.* ok")

    def test_it_carries_on_when_the_device_process_is_killed(self):
        t = self.open("--budget", "2")
        t.wait_match("general.* ok")
        killed = device_process(t.pid)
        t.type(":edit gemm m=512 n=")
        os.kill(killed, signal.SIGSEGV)
        t.wait_for(":edit gemm m=512 n=")
        t.wait_idle()
        t.type("8 k=512\r")
        self.assertRegex(self.ranked(t, "d 512x8"), "cublaslt.* ok")
        successor = device_process(t.pid)
        self.assertNotIn(successor, (0, killed))
        t.keys("F10", "y", "y")
        self.assertEqual(t.wait_exit(), 0)
        self.assertTrue(t.is_restored())
        self.assertFalse(is_running(successor))


if __name__ == "__main__":
    main()
