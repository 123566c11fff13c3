"""kernrank selftest: its lines, its exit status, and that it survives a fault."""

import re
import unittest
from unittest import mock

from harness import DEFAULT, KERNRANK, ProgramTest, wait_until

COUNTS = r"(\d+) passed, (\d+) failed, (\d+) skipped"


class Selftest(ProgramTest):
    def totals(self, text):
        """Checks that the groups appear once and add up to the closing line, and returns that."""
        groups = re.findall(rf"^(\S.*): {COUNTS}$", text, re.MULTILINE)
        closing = [int(n) for n in re.fullmatch(COUNTS, text.splitlines()[-1]).groups()]
        self.assertEqual(len({group[0] for group in groups}), len(groups))
        self.assertEqual([sum(int(group[i]) for group in groups) for i in (1, 2, 3)], closing)
        return closing

    @mock.patch("harness.PATIENCE_S", 400)  # it takes over a minute under the sanitizers
    def test_the_cpu_passes(self):
        result = self.kernrank("selftest --quick --device cpu -w 0 --budget 0.5", program=KERNRANK)
        passed, failed, _ = self.totals(result.stdout)
        self.assertGreater(passed, 100)
        self.assertEqual(failed, 0)

    def test_a_fault_fails_its_case_and_the_rest_go_on(self):
        self.script(DEFAULT, "candidate bad 1 fault")
        with open(self.folder / "notices", "w") as notices:
            process = self.start("selftest --quick", stderr=notices)
        wait_until(lambda: self.read("notices").count(b"restarting") >= 3, "three restarts")
        self.script(DEFAULT, "candidate bad 1 fault", "memory 1000")  # the rest is quickly skipped
        text = self.finish(process, status=1).stdout
        _, failed, skipped = self.totals(text)
        self.assertEqual(len(re.findall(r"FAILED .*script:bad", text)), failed)
        self.assertGreaterEqual(failed, 2)
        self.assertGreater(skipped, 0)


if __name__ == "__main__":
    unittest.main()
