"""Threads and forks in the preloaded library and libkernrank, which are built here under each sanitizer."""

import os
import shlex
import shutil
import subprocess
import unittest

from harness import KERNRANK, SOURCE
from preloaded import PreloadTest, direct

SHARED = ["-shared", "-fPIC"]


class SanitizedTest(PreloadTest):
    def compile(self, sanitizers, output, *words):
        command = [*shlex.split(os.environ["KERNRANK_CC"]), "-std=c11", "-D_GNU_SOURCE", "-pthread"]
        command += ["-g1", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all"]
        command += [f"-I{SOURCE}/src", "-o", output, *words]
        command += [] if "-r" in words else ["-lm", "-ldl"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def build(self, sanitizers):
        """kernrank takes the library that lies beside it."""
        shutil.copy(KERNRANK, self.folder / "kernrank")
        serving, library = [
            [SOURCE / name for name in os.environ[f"KERNRANK_{part}_SOURCES"].split()]
            for part in ("SERVING", "PRELOAD")
        ]
        core = os.path.join(os.environ["KERNRANK_BUILD"], "libcore.a")
        library.append("serving.o")
        library.append(f"-Wl,--version-script={SOURCE}/src/preload/library/versions.map")
        tests = SOURCE / "tests/preload"
        linked = ["-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-l:libcublas.so", "-l:libcuda.so.1"]
        for output, words in {
            "serving.o": ["-r", "-fPIC", "-fvisibility=hidden", *serving],
            "libkernrank.so": [*SHARED, *SOURCE.glob("src/api/*.c"), "serving.o", core],
            "libkernrank-preload.so": [*SHARED, "-fvisibility=hidden", *library],
            "libcublas.so": [*SHARED, tests / "standin_cublas.c"],
            "libcuda.so.1": [*SHARED, "-Wl,-soname,libcuda.so.1", tests / "standin_driver.c"],
            "crowd": [tests / "crowd.c", *linked],
            "planner": [tests / "planner.c", "-lkernrank", *linked],
        }.items():
            built = self.compile(sanitizers, output, *words)
            self.assertEqual(built.returncode, 0, built.stderr)

    def check_under(self, sanitizers):
        # gcc 12's run-times may not start where the kernel randomizes many address bits.
        fixed = ("setarch", "-R") if os.system("setarch -R true 2>/dev/null") == 0 else ()
        probe = self.write("probe.c", "int main(void) { return 0; }")
        if (
            self.compile(sanitizers, "probe", probe).returncode
            or subprocess.run([*fixed, "./probe"], cwd=self.folder, check=False).returncode
        ):
            self.skipTest(f"-fsanitize={sanitizers} does not work here")
        self.build(sanitizers)
        self.environment["TSAN_OPTIONS"] = "halt_on_error=1:atexit_sleep_ms=0"
        self.results({"m=4 n=4 k=4": [direct(1, workspace_bytes=64)]})
        for command, said in [
            ("record -o p", "2 problems from 800 calls"),
            ("apply r --report --check", "399 replaced, 401 passed through"),
            ("apply r", ""),
        ]:
            # clang's run-time is in crowd, so no other program can have the library preloaded.
            program, *words = *fixed, str(self.folder / "kernrank")
            result = self.kernrank(tuple(words), command, "-- ./crowd", program=program, status=7)
            self.assertIn(said, result.stderr)
            self.assertNotIn("Sanitizer", result.stderr)
        threads = "gemm m=4 n=4 k=4", "threads"
        steps = "./planner", "load=r", *threads, "attach", "stream=7", *threads
        result = self.kernrank(tuple(words), "apply r --report --", steps, program=program)
        self.assertIn("200 replaced, 0 passed through", result.stderr)

    def test_memory_and_undefined_behaviour(self):
        self.check_under("address,undefined")

    def test_races(self):
        self.check_under("thread")


if __name__ == "__main__":
    unittest.main()
