"""Holds kernrank(1) and kernrank-results(5) to the program."""

import re
import shutil
import subprocess
import unittest

from harness import SOURCE, ProgramTest

PAGES = [SOURCE / "man/kernrank.1", SOURCE / "man/kernrank-results.5"]
MANUAL, RESULTS = (page.read_text() for page in PAGES)
FIXTURE = (str(SOURCE / "tests/cli/version-1.results"),)


def section(page, title):
    return re.search(rf"^\.Sh {title}\n(.*?)^\.Sh", page, re.MULTILINE | re.DOTALL).group(1)


def terms(text):
    """The words that the text sets as commands or keys."""
    return {
        word
        for line in re.findall(r"^\.(?:.* )??Cm (.*)", text, re.MULTILINE)
        for word in line.split()
    }


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


class Manual(ProgramTest):
    def test_the_flags_are_those_of_the_help(self):
        entries = re.findall(
            r"^  (-\w)?(?:, )?(--[\w-]+)?", self.kernrank("-h").stdout, re.MULTILINE
        )
        in_help = {flag for entry in entries for flag in entry if flag}
        items = " ".join(re.findall(r"^\.It (Fl .*)", section(MANUAL, "FLAGS"), re.MULTILINE))
        self.assertEqual({f"-{name}" for name in re.findall(r"Fl (\S+)", items)}, in_help)

    def test_the_commands_are_those_of_the_help(self):
        listed = self.kernrank("-h").stdout.split("Commands:\n")[1].split("\n\n")[0]
        self.assertEqual(
            re.findall(r"^\.It Cm (\w+)", section(MANUAL, "COMMANDS"), re.MULTILINE),
            re.findall(r"^  ([a-z]+)", listed, re.MULTILINE),
        )

    def test_every_json_key_is_described(self):
        self.kernrank("run gemm m=1 n=1 k=1 -o r")
        printed = [
            self.json(command) for command in ("replay r", "compare r r", "list r", "devices")
        ]
        printed.append(self.json("show", FIXTURE))
        printed.append(self.json("dispatch r --query m=1"))
        self.assertEqual(keys(printed) - terms(section(MANUAL, "FORMATS")), set())

    def test_every_key_of_a_record_is_described(self):
        source = (SOURCE / "src/results/record_json.c").read_text()
        found = re.findall(
            r'MEMBER\(\w+, struct \w+, (\w+)\)|(?:MEMBER_AS\(|\(object, )"(\w+)"', source
        )
        declared = {member or key for member, key in found}
        self.assertLessEqual({"sm_count", "status", "samples"}, declared)
        self.assertEqual(declared - terms(RESULTS), set())

    def test_the_examples_run(self):
        program = self.start("--version").args[0]
        examples = re.findall(r"^\$ kernrank (.*)", section(MANUAL, "EXAMPLES"), re.MULTILINE)
        self.assertGreater(len(examples), 5)
        for example in examples:
            self.kernrank(("-c", f'"$0" {example}', program), program="sh")
        self.write("r", *re.findall(r"^\{.*", section(RESULTS, "EXAMPLES"), re.MULTILINE))
        self.assertEqual([row["rank"] for row in self.json("show r")], [1])

    @unittest.skipUnless(shutil.which("mandoc"), "mandoc is not installed")
    def test_the_pages_are_well_formed(self):
        lint = subprocess.run(
            ["mandoc", "-Tlint", "-Wwarning", *PAGES], capture_output=True, text=True, check=False
        )
        # A machine whose clock is behind the page's date is not the page's fault.
        self.assertEqual([line for line in lint.stdout.splitlines() if "future" not in line], [])


if __name__ == "__main__":
    unittest.main()
