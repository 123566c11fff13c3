"""The files that come with the program: naming them, installing them and finding them again."""

import os
import shlex
import shutil
import unittest
from pathlib import Path

from harness import KERNRANK, SOURCE, TINY, ProgramTest

BUILD = os.environ.get("KERNRANK_BUILD")


class ShippedNames(ProgramTest):
    def test_a_name_stands_for_the_file(self):
        for command, name, path in [
            ("list", "tour", "tour.profile"),
            ("show", "h200-gemm", "recorded/h200-gemm.results"),
        ]:
            by_path = self.kernrank(command, (str(SOURCE / "profiles" / path),))
            self.assertEqual(self.kernrank(command, name).stdout, by_path.stdout)
        self.refuses("list tuor", "did you mean tour?")
        self.refuses("import tour", "tour: No such file")
        self.refuses("list recorded/h200-gemm", "No such file")

    def test_a_file_of_that_name_wins_and_a_folder_does_not(self):
        (self.folder / "reductions").mkdir()
        self.assertGreater(len(self.json("list reductions")), 1)
        self.refuses("run tour -o tour", "no operation or file")
        self.assertEqual(len(self.json("list", self.write("tour", TINY))), 1)

    def test_the_version_names_the_libraries(self):
        text = self.kernrank("--version", program=KERNRANK).stdout
        cuda = [] if "without CUDA" in text else ["CUDA runtime", "NVRTC", "CUPTI API", "cuBLAS"]
        for name in ("kernrank", "jansson", "ncurses", *cuda):
            self.assertRegex(text, rf"(?m)^{name} (0\.)?[1-9]")


@unittest.skipUnless(BUILD, "needs the build folder, as in make check")
class Installed(ProgramTest):
    def make(self, target):
        # The make that runs the tests may have flags and folders of its own.
        self.environment.update(MAKEFLAGS="", MFLAGS="")
        self.kernrank(("-C", BUILD, target, f"DESTDIR={self.folder}/a stage"), program="make")

    def check_library(self, tree):
        """A program builds with its pkg-config file, and it finds the program of the same tree."""
        source = self.write(
            "user.c",
            "#include <kernrank.h>",
            "#include <stdio.h>",
            "int main(int argc, const char **argv) {",
            "    kernrank_results *results;",
            "    kernrank_load(argv + 1, NULL, &results);",
            "    return puts(kernrank_message()) < 0;",
            "}",
        )
        self.environment["PKG_CONFIG_PATH"] = str(next(tree.rglob("kernrank.pc")).parent)
        flags, (folder,) = (
            shlex.split(self.kernrank(asked, "kernrank", program="pkg-config").stdout)
            for asked in ("--cflags --libs", "--variable=libdir")
        )
        self.assertIn(tree, Path(folder).parents)
        compiler = shlex.split(os.environ["KERNRANK_CC"])[0]
        self.kernrank((source, *flags, f"-Wl,-rpath,{folder}", "-o", "user"), program=compiler)
        self.assertIn("absent: No such file", self.kernrank("absent", program="./user").stdout)

    def test_it_installs_moves_and_uninstalls(self):
        stage, moved = self.folder / "a stage", self.folder.resolve() / "moved"
        self.make("install")
        installed = {path.name for path in stage.rglob("*")} | {"build.am"}  # which only lists them
        for pattern in "profiles/**/[!.]*", "man/*", "docs/*", "src/cli/completion/*/*":
            self.assertEqual({path.name for path in SOURCE.glob(pattern)} - installed, set())
        self.assertEqual({path.name for path in Path(BUILD).glob("*.so")} - installed, set())

        stage.rename(moved)
        program = next(p for p in moved.rglob("kernrank") if p.is_file() and os.access(p, os.X_OK))
        (self.folder / "link").symlink_to(program)
        profiles = next(moved.rglob("tour.profile")).parent
        self.assertIn(f"\n{profiles}:\n", self.kernrank("help examples", program="./link").stdout)
        shutil.copy(self.folder / self.write("own", TINY), profiles / "own-work.profile")
        self.assertEqual(len(self.json("list own-work", program="./link")), 1)

        if (Path(BUILD) / "libkernrank.so").exists():
            self.check_library(moved)

        moved.rename(stage)
        self.make("uninstall")
        left = [path for path in stage.rglob("*") if not path.is_dir()]
        self.assertEqual([path.name for path in left], ["own-work.profile"])
        self.assertEqual(list(left[0].parent.iterdir()), left)


if __name__ == "__main__":
    unittest.main()
