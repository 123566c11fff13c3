"""Holds the man pages, the README and docs/ to the program."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from exports import lt, results
from harness import SCRIPTED, SOURCE, ProgramTest

PAGES = {page.name: page.read_text(encoding="utf-8") for page in SOURCE.glob("man/*.[157]")}
MANUAL, RESULTS = PAGES["kernrank.1"], PAGES["kernrank-results.5"]
COMMAND_PAGES = {
    "dispatch": "kernrank-dispatch.1",
    "export": "kernrank-export.1",
    "import": "kernrank-import.1",
    "top": "kernrank-top.1",
    "record": "kernrank-apply.1",
    "apply": "kernrank-apply.1",
}
GUIDES = {
    page: page.read_text(encoding="utf-8")
    for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]
}
FIXTURE = (str(SOURCE / "tests/cli/version-1.results"),)
STAND_IN = Path(os.environ.get("KERNRANK_BUILD", ""), "tests/preload/libcublas.so.13")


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


def flag_entries(page):
    """The flags that have an entry of their own."""
    items = " ".join(re.findall(r"^\.It (Fl .*)", section(page, "FLAGS"), re.MULTILINE))
    return {f"-{name}" for name in re.findall(r"Fl (\S+)", items)}


def flags_named(page):
    lines = " ".join(re.findall(r"^\.(?:It )?(Fl .*)", section(page, "FLAGS"), re.MULTILINE))
    return {f"-{name}" for name in re.findall(r"(?:Fl|,) (-[\w-]+|\w\b)", lines)}


class Reference(ProgramTest):
    def flags(self, command="flags"):
        text = self.kernrank("help", command).stdout
        entries = re.findall(r"^  (-\w)?(?:, )?(--[\w-]+)?", text, re.MULTILINE)
        return {flag for entry in entries for flag in entry if flag}

    def test_the_flags_are_those_of_the_help(self):
        pages = [MANUAL, *map(PAGES.get, COMMAND_PAGES.values())]
        self.assertEqual(set().union(*map(flag_entries, pages)), self.flags())

    def test_a_commands_page_has_all_its_flags(self):
        for page in set(COMMAND_PAGES.values()):
            taken = [self.flags(name) for name in COMMAND_PAGES if COMMAND_PAGES[name] == page]
            # -d and -h are only other names, and every command takes --help and --version.
            taken = set().union(*taken) - {"-d", "-h", "--help", "--version"}
            self.assertEqual(taken - flags_named(PAGES[page]), set(), page)
            self.assertEqual(flag_entries(PAGES[page]) - taken, set(), page)

    def test_the_commands_are_those_of_the_help(self):
        listed = self.kernrank("-h").stdout.split("Commands:\n")[1].split("\n\n")[0]
        self.assertEqual(
            re.findall(r"^\.It Cm (\w+)", section(MANUAL, "COMMANDS"), re.MULTILINE),
            re.findall(r"^  ([a-z]+)", listed, re.MULTILINE),
        )

    def test_the_kinds_of_file_are_those_of_the_help(self):
        listed = self.kernrank("help import").stdout.split("Kinds of file:\n")[1].split("\n\n")[0]
        items = re.findall(r"^\.It Cm (.*)", PAGES["kernrank-import.1"], re.MULTILINE)
        self.assertEqual(
            " , ".join(items).split(" , "), re.findall(r"^  (\S+)", listed, re.MULTILINE)
        )

    def test_every_json_key_is_described(self):
        self.kernrank("run gemm m=1 n=1 k=1 -o r")
        printed = [
            self.json(command) for command in ("replay r", "compare r r", "list r", "devices")
        ]
        printed.append(self.json("show", FIXTURE))
        printed.append(self.json("run gemm m=1 n=1 k=1 --counters"))
        described = terms(section(MANUAL, "FORMATS")) | terms(section(MANUAL, "COUNTERS"))
        self.assertEqual(keys(printed) - described, set())
        described |= terms(section(PAGES["kernrank-dispatch.1"], "FORMATS"))
        self.assertEqual(keys(self.json("dispatch r --query m=1")) - described, set())

    def test_every_key_of_a_record_is_described(self):
        source = "".join(path.read_text() for path in SOURCE.glob("src/results/r[ae][cn]*.c"))
        found = re.findall(
            r'(?:MEMBER|NAMED|VECTOR)\(\w+, struct \w+, (\w+)|\(object, "(\w+)"', source
        )
        declared = {member or key for member, key in found}
        self.assertLessEqual({"sm_count", "status", "samples"}, declared)
        self.assertEqual(declared - terms(RESULTS), set())

    def test_the_guides_use_flags_that_their_commands_take(self):
        commands = re.findall(r"^\.It Cm (\w+)", section(MANUAL, "COMMANDS"), re.MULTILINE)
        taken = {command: self.flags(command) for command in commands}
        for page, text in GUIDES.items():
            for command, rest in re.findall(rf"kernrank ({'|'.join(commands)}) ([^`|#\n]*)", text):
                used = set(re.findall(r"(?<!\S)--?[a-z][\w-]*", rest.split("-- ")[0]))
                self.assertEqual(used - taken[command], set(), f"{page}: {command} {rest}")

    def test_references_lead_somewhere(self):
        for page, text in GUIDES.items():
            for target in re.findall(r"\]\(([\w./-]+)[#)]", text):
                self.assertTrue((page.parent / target).exists(), f"{page}: {target}")
        everything = "".join([*GUIDES.values(), *PAGES.values()])
        named = re.findall(r"(?:\.Xr |\b)(kernrank[\w-]*)[ (]([157])(?:\)| [.,]|\n)", everything)
        self.assertEqual({".".join(name) for name in named}, set(PAGES))
        for name in re.findall(r"([\w-]+\.md)\b", "".join(PAGES.values())):
            self.assertIn(SOURCE / "docs" / name, GUIDES)

    @unittest.skipUnless(shutil.which("mandoc"), "mandoc is not installed")
    def test_the_pages_are_well_formed(self):
        command = ["mandoc", "-Tlint", "-Wwarning", *PAGES]
        lint = subprocess.run(
            command, cwd=SOURCE / "man", capture_output=True, text=True, check=False
        )
        # A machine whose clock is behind the page's date is not the page's fault.
        self.assertEqual([line for line in lint.stdout.splitlines() if "future" not in line], [])


class Examples(ProgramTest):
    """Lines after "$ " are typed into a shell; the lines below one must start lines of its output.

    The examples of kernrank-profile(5) are loaded by tests/unit/test_profile.c, that of
    kernrank-kernel(7) is compiled by tests/unit/test_kernel_compile.c, and the program of
    docs/exporting.md is built by test_export.py."""

    def setUp(self):
        super().setUp()
        (self.folder / "bin").mkdir()
        (self.folder / "bin/kernrank").symlink_to(SCRIPTED)
        self.environment["PATH"] = f"{self.folder}/bin:{self.environment['PATH']}"

    def follow(self, text):
        """Gives what the last command printed."""
        examples = re.findall(r"^\$ (.*)\n((?:[^$.`].*\n)*)", text, re.MULTILINE)
        self.assertGreater(len(examples), 1)
        for command, shown in examples:
            result = self.kernrank(("-c", command.replace("\\e", "\\")), program="sh")
            for line in shown.splitlines():
                self.assertRegex(result.stdout, rf"(?m)^{re.escape(line)}( |$)")
        return result

    def follow_page(self, name):
        return self.follow(section(PAGES[name], "EXAMPLES"))

    def test_kernrank(self):
        self.follow_page("kernrank.1")

    def test_dispatch(self):
        self.assertRegex(self.follow_page("kernrank-dispatch.1").stdout, r"(?m)^n=\d+ .*script:")

    def test_export(self):
        self.write("decode.results", *results({f"gemm m=8 n={n} k=8": [lt(n)] for n in (1, 2)}))
        self.follow_page("kernrank-export.1")
        self.assertIn(b"tuned_gemm(", self.read("tuned.h"))
        self.assertIn(b"decode_gemm(", self.read("decode.h"))

    def test_import(self):
        self.follow_page("kernrank-import.1")

    @unittest.skipUnless(STAND_IN.exists(), "needs the stand-in cuBLAS of a build with CUDA")
    def test_record_and_apply(self):
        self.environment["PYTHONPATH"] += os.pathsep + str(SOURCE / "tests/preload")
        self.environment["PYTHONDONTWRITEBYTECODE"] = "1"
        self.write("train.py", "import standin", "standin.gemm(m=8, n=4, k=6)")
        applied = self.follow_page("kernrank-apply.1")
        self.assertIn("answer", applied.stdout)
        self.assertRegex(applied.stderr, r" 1 +gemm m=8 n=4 k=6 ")

    def test_results(self):
        self.write("r", *re.findall(r"^\{.*", section(RESULTS, "EXAMPLES"), re.MULTILINE))
        self.assertEqual([row["rank"] for row in self.json("show r")], [1])

    def test_coming_from_other_tools(self):
        self.follow(GUIDES[SOURCE / "docs/coming-from.md"])


if __name__ == "__main__":
    unittest.main()
