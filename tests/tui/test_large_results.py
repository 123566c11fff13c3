"""Results so large that most rows stay in the file: the commands and the workstation hide it."""

import unittest

from harness import DEFAULT, FAST, TINY, by_candidate
from workstation import WorkstationTest

WHOLE_BYTES = 16 << 20  # JOURNAL_WHOLE_BYTES
RUN = f"run {TINY} --advice no"


class LargeResults(WorkstationTest):
    def setUp(self):
        super().setUp()
        self.script(DEFAULT, FAST, "many 40")
        self.kernrank(RUN, "-o small.results")
        header, self.rest = self.read("small.results").split(b"\n", 1)
        self.start_of_large = header + b"\n" + b" " * WHOLE_BYTES + b"\n"
        (self.folder / "large.results").write_bytes(self.start_of_large + self.rest)
        self.rows = self.json("show small.results")
        self.last = self.rows[-1]["candidate"]

    def damage_a_slow_row(self):
        """Returns the place that an error must name."""
        lines = self.rest.splitlines(keepends=True)
        start = f'{{"record":"row","candidate":"{self.rows[25]["candidate"]}"'.encode()
        at = next(at for at, line in enumerate(lines) if line.startswith(start))
        lines[at] = lines[at].replace(b'"sample_count"', b"?")
        (self.folder / "large.results").write_bytes(self.start_of_large + b"".join(lines))
        return f"large.results:{at + 3}: not JSON"

    def test_every_command_prints_what_it_does_for_small_results(self):
        for command in [
            "show {}",
            "show {} -r 11",
            "show {} --format csv",
            "show {} --format cugemmprof",
            "compare small.results {} --format json",
            RUN + " -o {} --resume --format json",
            RUN + " -o {} --resume --candidate " + self.last,
        ]:
            with self.subTest(command):
                small, large = (command.format(f"{size}.results") for size in ("small", "large"))
                self.assertEqual(self.kernrank(large).stdout, self.kernrank(small).stdout)
        self.assertEqual(self.read("large.results"), self.start_of_large + self.rest)

    def test_measuring_a_pin_keeps_every_row(self):
        self.kernrank("dispatch large.results --measure --pin", self.last)
        rows = self.json("show large.results")
        self.assertCountEqual(by_candidate(rows), by_candidate(self.rows))
        self.assertTrue(next(row for row in rows if row["candidate"] == self.last)["finalist"])

    def test_damage_is_reported_to_whoever_asks_for_the_row(self):
        place = self.damage_a_slow_row()
        self.kernrank("show large.results")
        self.refuses("show large.results -r 0", place)
        self.refuses(f"{RUN} -o large.results --resume -r 0", place)
        t = self.open("large.results")
        t.wait_for("Rows are missing", place, "script:fast")
        t.command("save copy.results")
        t.wait_gone("Rows are missing")
        self.assertFalse((self.folder / "copy.results").exists())

    def test_the_workstation_shows_and_saves_every_row(self):
        t = self.open("large.results")
        t.wait_for(f"Row 1 of {len(self.rows)}")
        t.keys("Z", "End")
        self.wait_cursor(t, self.last)
        t.command("save copy.results")
        t.wait_for("Saved 1 ranking")
        self.quit(t)
        self.assertEqual(self.json("show copy.results"), self.rows)

    def test_a_long_run_in_the_workstation_keeps_every_row(self):
        t = self.open("gemm m=1..40 n=1 k=1 --advice no")
        t.keys("l")
        self.settled(t, "40 of 40 done")
        t.keys("End", "Enter")
        t.wait_for("m=40", f"Row 1 of {len(self.rows)}")
        t.command("save all.results")
        t.wait_for("Saved 40 rankings")
        self.quit(t)
        self.assertEqual(len(self.json("show all.results")), 40 * len(self.rows))


if __name__ == "__main__":
    unittest.main()
