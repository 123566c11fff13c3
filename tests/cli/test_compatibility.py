"""Files that a version of the formats saved keep their meaning. Add fixtures, and never change one."""

import hashlib
import re
import unittest

from harness import SOURCE, ProgramTest

FIXTURES = SOURCE / "tests/cli"
PROFILE, WINNERS = FIXTURES / "version-1.profile", FIXTURES / "version-1-winners.results"
# The fixture's kernel_digest is that of these two files.
KERNEL = [
    "//kr op reduce",
    "//kr tune WIDTH = 32, 64",
    "//kr launch script grid(KR_OUTPUTS) block(WIDTH)",
    '#include "part.h"',
]
HEADER = 'extern "C" __global__ void script() {}'


class VersionOne(ProgramTest):
    def test_a_profile_stands_for_the_same_problems(self):
        comments = re.findall(r"^[^#\n].* # (.*)", PROFILE.read_text(), re.MULTILINE)
        expected = [set(words.split()) for comment in comments for words in comment.split(";")]
        listed = self.json("list", (str(PROFILE),))
        self.assertEqual(len(listed), len(expected))
        for row, words in zip(listed, expected):
            self.assertLessEqual(words, {*row["problem"].split(), f"count={row['count']}"})
        self.assertEqual([row["name"] for row in listed if row["name"]], ['a "b" #c'])

    def test_a_profile_names_the_same_kernel_files(self):
        self.write("p", *PROFILE.read_text().splitlines())
        for path in "kernels/mine.cu", "a folder/other one.cu":
            self.assertIn(path, self.kernrank("run p", status=2).stderr)
            (self.folder / path).parent.mkdir()
            self.write(path, *KERNEL)

    def test_saved_winners_can_still_be_exported(self):
        self.write("part.h", HEADER)
        export = ("export", str(WINNERS), "--kernel", self.write("script.cu", *KERNEL))
        header = self.kernrank(export).stdout
        numbers = {int(number, 16) for number in re.findall("0x[0-9a-f]+", header)}
        for row in self.records(WINNERS, "row"):
            if not row.get("baseline"):
                self.assertIn(f'"{row["candidate"]}"', header)
                words = {int(word, 16) for word in re.findall(".{16}", row.get("lt_algo", ""))}
                self.assertLessEqual(words - {0}, numbers)
        self.write("part.h", HEADER, "// changed")
        self.assertIn("changed", self.kernrank(export, status=2).stderr)

    def test_the_examples_that_results_name_by_digest_keep_their_text(self):
        names = "prelu_planes", "row_sum", "tiled_gemm"
        text = b"".join((SOURCE / f"profiles/kernels/{name}.cu").read_bytes() for name in names)
        self.assertEqual(hashlib.sha256(text).hexdigest()[:16], "c3de36f82cbaadcc")

    def test_of_two_runs_in_one_second_the_later_stands_though_it_is_read_first(self):
        (row,) = self.json("show", (str(FIXTURES / "version-1-joined.results"),))
        self.assertEqual(row["time_us"], 80)


class VersionTwo(ProgramTest):
    def test_packed_rankings_print_as_the_lines_that_they_were_made_from(self):
        for flags in "", "-r 0", "--format json", "--format csv -r 3":
            lines, packed = (
                self.kernrank("show", (str(FIXTURES / name),), flags).stdout
                for name in ("version-1-search.results", "version-2.results")
            )
            self.assertEqual(packed, lines)

    def test_range_tables_give_the_same_candidates(self):
        fixture = (str(FIXTURES / "version-2-ranges.results"),)
        queries = "--query m=8,n=3 --query m=8,n=30 --query m=4,n=2,batch=2"
        answers = self.json("dispatch", fixture, queries)
        self.assertEqual(
            [(row["candidate"], row["same_bits"]) for row in answers],
            [("script:short", False), ("default", False), ("script:short", True)],
        )

    def test_counters_keep_their_values(self):
        counted, refused = self.json("show", (str(FIXTURES / "version-2-counters.results"),))
        found = [counted["counters"][key] for key in ("dram_read_bytes", "own.sum", "occupancy_limit")]
        self.assertEqual(found, [512, 7, "registers"])
        self.assertIn("run as root", refused["counters_missing"])

    def test_the_trait_emulated_and_its_exclusion_keep_their_meaning(self):
        rows = self.json("show", (str(FIXTURES / "version-2-emulated.results"),), "-r 0")
        found = [(row["status"], row["traits"]) for row in rows if not row["baseline"]]
        self.assertEqual(found, [("ok", ["emulated"]), ("unsupported", ["emulated"])])

    def test_a_declared_operation_keeps_its_definition(self):
        saved = (str(FIXTURES / "version-2-declared.results"),)
        (served,) = self.json("dispatch", saved, "--query tokens=3")
        self.assertEqual(served["candidate"], "script:fast")
        listed = self.kernrank("list", saved).stdout
        self.assertIn("swiglu tokens=4 hidden=8 dtype=bf16 definition=557e12c7d6cd", listed)

    def test_a_trait_of_a_later_version_is_not_passed_over(self):
        text = (FIXTURES / "version-2-emulated.results").read_text()
        self.write("r", *text.replace('["emulated"]', '["unheard-of"]').splitlines())
        self.refuses("show r", "traits")

    def test_the_fixtures_hold_every_key_of_the_manual(self):
        page = (SOURCE / "man/kernrank-results.5").read_text()
        lines = re.findall(r"^\.(?:It )?Cm (.*)", page, re.MULTILINE)
        saved = "".join(path.read_text() for path in FIXTURES.glob("version-*.results"))
        missing = [key for key in re.findall(r"\w+", " ".join(lines)) if f'"{key}":' not in saved]
        self.assertEqual(missing, [])


if __name__ == "__main__":
    unittest.main()
