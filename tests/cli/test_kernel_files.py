"""Profiles that name kernel files, and what results keep of such a file."""

import os
import unittest

from harness import TINY, ProgramTest


class KernelFiles(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "in/my kernels/deep").mkdir(parents=True)
        self.kernel = self.write("in/my kernels/script.cu", '#include "deep/one.h"')
        self.write("in/my kernels/deep/one.h", '# include "two.h"', "#include <cuda_fp16.h>")
        self.write("in/my kernels/deep/two.h", '#include "../deep/one.h"')
        self.write("in/p", 'Kernel "my kernels/script.cu" # mine', TINY)

    def origin(self, *arguments, **how):
        self.kernrank("run", *arguments, "--budget 0.01 -o saved --force", **how)
        row = self.records("saved", "row")[-1]
        return row["kernel_path"], row["kernel_digest"]

    def test_the_path_is_relative_to_the_profile(self):
        expected = str(self.folder.resolve() / self.kernel)
        self.assertEqual(self.origin("in/p")[0], expected)
        self.assertEqual(self.origin("-", text=f'kernel "{self.kernel}"\n{TINY}\n')[0], expected)

    def test_the_digest_follows_the_headers_but_not_the_place(self):
        first = self.origin("in/p")[1]
        os.rename(self.folder / "in", self.folder / "moved")
        self.assertEqual(self.origin("moved/p")[1], first)
        self.write("moved/my kernels/deep/two.h", "// changed")
        self.assertNotEqual(self.origin("moved/p")[1], first)

    def test_resume_tells_of_a_kernel_that_is_new_or_has_changed(self):
        resume = "run gemm m=1,2 n=1 k=1 --budget 0.01 --resume"
        kernel = ("--kernel", self.kernel)
        self.kernrank(resume, "-o without")
        said = self.kernrank(resume, "-o without", kernel).stderr
        self.assertEqual(said.count(f"ranked without {self.kernel}"), 1)
        for _ in range(2):
            self.assertEqual(self.kernrank(resume, "-o with", kernel).stderr, "")
        self.write("in/my kernels/deep/two.h", "// changed")
        self.assertIn("as it is now", self.kernrank(resume, "-o with", kernel).stderr)

    def test_only_a_race_opens_the_file(self):
        self.origin("in/p")
        (self.folder / self.kernel).unlink()
        os.mkfifo(self.folder / self.kernel)  # whoever opened it would wait for ever
        self.assertEqual(len(self.kernrank("list in/p").stdout.splitlines()), 1)
        for command in ("list saved", "show saved", "compare saved saved"):
            self.kernrank(command)
        self.kernrank("replay saved --budget 0.01")
        self.assertIn("left out 1: a kernel file", self.kernrank("import in/p").stderr)
        self.refuses("run in/p", "script.cu: not a plain file")

    def test_bad_lines_are_named(self):
        for line in ("kernel", "kernel a b.cu", 'kernel ""'):
            self.refuses(f"list {self.write('p', TINY, line)}", "p:2: kernel takes one path")
        self.refuses(f"run {self.write('p', TINY, 'kernel gone.cu')}", "gone.cu: No such file")

    def test_results_never_replace_the_kernel_file(self):
        self.write("k.cu", "// mine")
        self.refuses(f"run {self.write('p', TINY, 'kernel k.cu')} -o k.cu --force", "is an input")


if __name__ == "__main__":
    unittest.main()
