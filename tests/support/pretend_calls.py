"""Runs an exported header against the pretend CUDA of tests/cli/pretend_cuda.inc."""

import re
import sys
import unittest

from exports import CUDA, LINK, NVCC, call
from harness import SOURCE, ProgramTest

LAUNCH = r"launch [^;]*; "


def took(algo, ending):
    return f"matmul algo={algo} [^;]*; {ending}"


@unittest.skipUnless(NVCC, "there is no CUDA toolkit")
class PretendCalls(ProgramTest):
    def check(self, lines, cases, flags="", with_kernels=True, defines=()):
        """Exports the results. Each case is a line for the program, and a pattern for all that it
        prints."""
        header = self.kernrank("export", self.write("r", *lines), flags).stdout
        self.write("tuned.h", header)
        kernels = ["-DKERNEL_AT=" + re.search(r"tuned_kernel_\w+", header)[0]] * with_kernels
        return self.check_program(cases, *kernels, *defines)

    def check_program(self, cases, *parts):
        source = [*parts, "-x", "c", SOURCE / "tests/cli/pretend_cuda.inc", "-I."]
        call(self.folder, "cc", "-std=c11", *source, *CUDA, *LINK, "-lcublasLt")
        printed = call(self.folder, "./a.out", text="".join(f"{line}\n" for line in cases))
        self.assertEqual(len(printed.splitlines()), len(cases))
        for (line, pattern), text in zip(cases.items(), printed.splitlines()):
            with self.subTest(line):
                self.assertRegex(text, f"^{pattern}")
        return printed.splitlines()


def main():
    passed = unittest.main(exit=False).result.wasSuccessful()
    sys.exit(1 if not passed else 0 if NVCC else 77)
