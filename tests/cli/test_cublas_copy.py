"""Loading cuBLAS on demand, and --cublas, tried with empty libraries of the tests' own."""

import re
import shutil
import subprocess
import unittest

from harness import KERNRANK, SOURCE, TINY, ProgramTest

LOADER = (SOURCE / "src/device/cuda/cublas_loader.h").read_text("utf-8")
NAMES = set(re.findall(r"\bX\((cublas\w+)", LOADER)) - {"cublasLtGetVersion"}
COMPILER = shutil.which("cc") or shutil.which("gcc")


class Flag(ProgramTest):
    def test_a_place_without_both_libraries_is_refused(self):
        self.refuses("devices --cublas nowhere", "--cublas: nowhere: No such file")
        self.refuses("devices --cublas tmp", "tmp holds no libcublas.so.N")
        self.refuses("devices --cublas script", "script is not a folder")
        self.write("tmp/libcublas.so.13")
        self.write("tmp/libcublasLt.so.12")
        self.refuses("devices --cublas tmp", "tmp/libcublasLt.so.13: No such file", "one folder")
        self.refuses("devices --cublas tmp/libcublasLt.so.12", "tmp/libcublas.so.12: No such file")


@unittest.skipUnless(COMPILER, "no C compiler")
class Loading(ProgramTest):
    def setUp(self):
        super().setUp()
        self.environment.pop("KERNRANK_CUBLAS", None)
        if "built without CUDA" in self.version():
            self.skipTest("built without CUDA")

    def version(self, *arguments):
        return self.kernrank("--version", *arguments, program=KERNRANK).stdout

    def copy(self, folder, major, lacking=""):
        """Builds libraries of version MAJOR.7.1 that leave a file behind when they are loaded."""
        (self.folder / folder).mkdir(exist_ok=True)
        lt, blas = f"libcublasLt.so.{major}", f"libcublas.so.{major}"
        empty = [f"void {name}{v2}(void) {{}}" for name in NAMES - {lacking} for v2 in ("", "_v2")]
        self.write("blas.c", *(line for line in empty if "cublasLt" not in line))
        self.write(
            "lt.c",
            "#include <stdio.h>",
            f"size_t cublasLtGetVersion(void) {{ return {major}0701; }}",
            '__attribute__((constructor)) static void mark(void) { fclose(fopen("loaded", "w")); }',
            *(line for line in empty if "cublasLt" in line),
        )
        for name, inputs in (lt, ["lt.c"]), (blas, ["blas.c", f"{folder}/{lt}"]):
            flags = ["-shared", "-fPIC", f"-Wl,--no-as-needed,-soname,{name}"]
            command = [str(COMPILER), *flags, "-o", f"{folder}/{name}", *inputs]
            subprocess.run(command, cwd=self.folder, check=True)

    def test_the_toolkit_s_copy_is_the_default(self):
        self.assertRegex(self.version(), r"cuBLAS \d+\.\d+\.\d+ \(/.*libcublasLt\.so")

    def test_a_folder_or_a_library_names_the_copy(self):
        self.copy("own", 12)
        expected = "cuBLAS 12.7.1 (own/libcublasLt.so.12)\n"
        self.assertIn(expected, self.version("--cublas own"))
        self.copy("own", 14)
        for place in "own/libcublas.so.12", "own/libcublasLt.so.12":
            self.assertIn(expected, self.version("--cublas", place))
        self.environment["KERNRANK_CUBLAS"] = "own/libcublas.so.14"
        self.assertIn("cuBLAS 14.7.1", self.version())
        self.assertIn(expected, self.version("--cublas own/libcublas.so.12"))

    def test_a_copy_that_does_not_serve_is_explained(self):
        self.copy("old", 11, lacking="cublasGemmEx_64")
        self.assertIn("old/libcublas.so.11 lacks cublasGemmEx_64", self.version("--cublas old"))
        self.write("old/libcublasLt.so.11", "not a library")
        self.assertIn("does not load: old/libcublasLt.so.11: ", self.version("--cublas old"))
        self.environment["KERNRANK_CUBLAS"] = "gone"
        self.assertIn("$KERNRANK_CUBLAS: gone: No such file", self.version())

    def test_only_a_gpu_or_a_version_loads_it(self):
        self.copy("own", 13)
        self.environment.update(KERNRANK_CUBLAS="own", LD_DEBUG="files")
        self.write("shapes.csv", "m,n,k", "4,4,4")
        for command in [
            f"run {TINY} --device cpu --budget 0.01 -o a.results",
            f"list {TINY}",
            "show a.results",
            "compare a.results a.results",
            "import shapes.csv",
        ]:
            self.assertNotIn("libcublas", self.kernrank(command, program=KERNRANK).stderr)
        self.assertFalse((self.folder / "loaded").exists())
        self.version()
        self.assertTrue((self.folder / "loaded").exists())


if __name__ == "__main__":
    unittest.main()
