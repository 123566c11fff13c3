"""Rankings whose losers are packed: the commands and the workstation hide it."""

import json
import unittest

from harness import (
    AMPLE_BUDGET,
    DEFAULT,
    FAST,
    NARROW_GUARDS,
    TINY,
    by_candidate,
    objects,
    wait_until,
)
from packed_results import as_version_1
from workstation import WorkstationTest

RUN = f"run {TINY} --advice no {AMPLE_BUDGET}"


class LargeResults(WorkstationTest):
    def setUp(self):
        super().setUp()
        self.script(DEFAULT, FAST, "many 40")
        self.kernrank(RUN, "-o large.results")
        self.packed = self.read("large.results")
        self.write("lines.results", *as_version_1(self.packed.decode()))
        self.rows = self.json("show lines.results")
        self.last = self.rows[-1]["candidate"]

    def damage_the_losers(self):
        """Returns the place that an error must name."""
        at = self.packed.index(b'"data":"') + 100
        (self.folder / "large.results").write_bytes(self.packed[:at] + self.packed[at + 4 :])
        number = self.packed.count(b"\n", 0, at) + 1
        return f"large.results:{number}: the losers record is damaged"

    def test_a_saved_winner_among_the_losers_is_not_called_invalid(self):
        lines = self.read("lines.results").decode().splitlines()
        lines = [line for line in lines if f'"{self.last}"' not in line]
        self.write("old", *(line.replace("script:fast", self.last) for line in lines))
        self.script(DEFAULT, FAST, "open-delay 600")
        t = self.open("large.results", size=(120, 24))
        t.wait_for("script:fast")
        t.command("compare old")
        t.wait_for("1.00x")
        t.keys("V")
        self.assertNotIn("no longer valid", t.wait_for("opening the device"))

    def test_every_command_prints_what_it_does_for_version_1(self):
        for command in [
            "show {}",
            "show {} -r 11",
            "show {} --format csv",
            "show {} --format cugemmprof",
            "compare lines.results {} --format json",
            RUN + " -o {} --resume --format json",
            RUN + " -o {} --resume --candidate " + self.last,
        ]:
            with self.subTest(command):
                lines, large = (command.format(f"{name}.results") for name in ("lines", "large"))
                self.assertEqual(self.kernrank(large).stdout, self.kernrank(lines).stdout)
        self.assertEqual(self.read("large.results"), self.packed)
        self.assertEqual(
            self.records("lines.results", None), [{"kernrank": "results", "version": 1}]
        )

    def test_the_versions_join_in_either_order_and_a_torn_record_is_passed_over(self):
        self.kernrank(f"run {TINY}0 --advice no -o other.results")
        old, new = self.read("lines.results"), self.read("other.results")
        other = self.json("show other.results")
        for text, rows in (old + new, self.rows + other), (new + old, other + self.rows):
            self.assertEqual(self.json("show -", text=text.decode()), rows)
        torn = new[: new.index(b'"data":"') + 100]
        result = self.kernrank("show - --format json", text=(torn + old).decode())
        self.assertIn("incomplete", result.stderr)
        self.assertEqual(objects(result.stdout)[-len(self.rows) :], self.rows)

    def test_resuming_version_1_declares_version_2_and_stays_one_file(self):
        records = objects(self.read("lines.results").decode())
        records[1]["date"] = "2999-01-01T00:00:00Z"  # within a file, the order counts instead
        self.write("lines.results", *map(json.dumps, records))
        before = self.read("lines.results")
        self.script(DEFAULT, "candidate faster 20", "many 40")
        rows = self.json(RUN, "-o lines.results --resume --workspace 1")
        self.assertEqual(rows[0]["candidate"], "script:faster")
        self.assertEqual(self.json("show lines.results"), rows)
        self.assertTrue(self.read("lines.results").startswith(before))
        self.assertEqual(
            [header["version"] for header in self.records("lines.results", None)], [1, 2]
        )
        self.assertEqual(len(self.records("lines.results", "losers")), 1)

    def test_a_reader_meets_no_damage_while_rankings_are_being_packed(self):
        self.script(DEFAULT, FAST, "many 400")
        with open(self.folder / "printed", "w") as printed:
            run = self.start("run gemm m=1..20 n=1 k=1 --advice no -o r", NARROW_GUARDS, stdout=printed)
        wait_until(lambda: self.records("r", "row"), "the first row")
        while run.poll() is None:
            self.kernrank("show r -r 1")
        self.finish(run)

    def test_measuring_a_pin_keeps_every_row(self):
        self.kernrank("dispatch large.results --measure --pin", self.last)
        rows = self.json("show large.results")
        self.assertCountEqual(by_candidate(rows), by_candidate(self.rows))
        self.assertTrue(next(row for row in rows if row["candidate"] == self.last)["finalist"])

    def test_damage_is_reported_to_whoever_asks_for_the_row(self):
        place = self.damage_the_losers()
        self.kernrank("show large.results")
        self.refuses("show large.results -r 0", place)
        self.refuses(f"{RUN} -o large.results --resume -r 0", place)
        t = self.open("large.results")
        t.wait_for("Rows are missing", place, "script:fast")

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
        t = self.open(f"gemm m=1..40 n=1 k=1 --advice no {AMPLE_BUDGET} {NARROW_GUARDS}")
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
