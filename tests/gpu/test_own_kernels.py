"""The example kernels, and one of them edited under the live workstation. The seconds from a save
to its news are printed; they should be at most 2."""

import os
import re
import shutil
import time
import unittest

from gpu import OnGpu, main
from harness import KERNRANK, SOURCE
from terminal import Terminal

EXAMPLES = sorted((SOURCE / "profiles/kernels").glob("*.cu"))
ROW_SUM = (SOURCE / "profiles/kernels/row_sum.cu").read_text()
START = "    float sum = 0;"
LINE = ROW_SUM.splitlines().index(START) + 1
PREVIOUS = r"previous version [\d.]+ .s"
# Each is a name, what takes the place of START, and what the screen then says.
EDITS = [
    ("a compile error", "float sum = oops;", rf"{PREVIOUS}(?s:.*)failed: .*\.cu:{LINE}: error"),
    ("a wrong answer", "float sum = 1;", rf"{PREVIOUS}(?s:.*)wrong: "),
    ("a fault", "float sum = *(volatile float *)8;", "crashed"),
    ("a speed-up", START, rf"now, ([\d.]+)x; {PREVIOUS}"),
]
PATIENCE_S = 20


class OwnKernels(OnGpu):
    def test_each_example_is_verified_on_the_problem_that_it_names(self):
        for path in EXAMPLES:
            with self.subTest(path.name):
                problem = re.search(rf"--kernel {path.name} (.*)", path.read_text())[1]
                flags = f"--providers {path.stem} --budget 1 --advice no -r 0"
                rows = self.gpu("run", problem, ("--kernel", str(path)), flags)
                sound = [row for row in rows if row["status"] == "ok"]
                print(f"{len(sound)} of {len(rows)} ok: {rows[0]['candidate']}", rows[0]["time_us"])
                self.assertTrue(sound)
                self.assertEqual([r for r in rows if r["status"] not in ("ok", "unsupported")], [])

    def save(self, start):
        """As an editor does. The comment keeps it out of the cache of compiled kernels."""
        text = ROW_SUM.replace(START, start) + f"// {time.time()}"
        os.replace(self.folder / self.write("mine.cu~", text), self.folder / "mine.cu")

    def test_a_file_that_always_faults_costs_one_row(self):
        self.save(EDITS[2][1])
        rows = self.gpu("run reduce shape=4096x4096 axes=1 --kernel mine.cu --budget 1 -r 0")
        mine = [row for row in rows if row["candidate"].startswith("mine:")]
        self.assertEqual([row["status"] for row in mine], ["crashed"])
        self.assertIn("other configurations are not tried", mine[0]["reason"])

    def open(self):
        words = "--kernel mine.cu reduce shape=4096x4096 axes=1 --device 0"
        return Terminal([KERNRANK, *words.split()], (120, 30), cwd=self.folder)

    @unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
    def test_an_example_is_edited_under_the_workstation(self):
        self.save(f"{START} __nanosleep(20000);")
        with self.open() as t:
            t.wait_match("Best is| is (tied for )?best", 3 * PATIENCE_S)
            print(f"\n---- slowed down\n{t.wait_idle(PATIENCE_S).rstrip()}", flush=True)
            for name, start, news in EDITS:
                with self.subTest(name):
                    self.save(start)
                    saved_s = time.monotonic()
                    t.wait_match(news, PATIENCE_S)
                    print(f"\n---- {name}: shown {time.monotonic() - saved_s:.2f} s after the save")
                    screen = t.wait_idle(2 * PATIENCE_S)
                    print(f"at rest after {time.monotonic() - saved_s:.2f} s\n{screen}", flush=True)
            self.assertRegex(t.screen(), EDITS[-1][2])
            t.keys("E", "Enter")
            t.wait_for("Exported to tuned.h", patience_s=PATIENCE_S)
            t.keys("F10", "F10")  # the second gives up the rankings
            self.assertEqual(t.wait_exit(), 0)


if __name__ == "__main__":
    main()
