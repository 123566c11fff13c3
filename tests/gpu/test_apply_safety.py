"""With a real cuBLAS and driver, apply keeps legal programs right and honours their settings."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from exports import CUDA
from gpu import OnGpu, main
from harness import KERNRANK, SOURCE, objects

TESTS = SOURCE / "tests"
WRAPPED = [f"cublas{name}_v2" for name in ("Create", "Destroy", "SetStream", "Sgemm")]


class ApplySafetyTest(OnGpu):
    """The programs of one case run at the same time, since most of their time is start-up."""

    results = None

    def setUp(self):
        super().setUp()
        shown = self.kernrank("--version", program=KERNRANK).stdout
        version, path = re.search(r"^cuBLAS (\S+) \((.*)\)$", shown, re.MULTILINE).groups()
        self.version = tuple(map(int, version.split(".")))
        self.lt = Path(path)
        self.cublas = self.lt.with_name(f"libcublas.so.{self.version[0]}")
        ApplySafetyTest.results = self.results or self.rank()
        self.write("r", *self.results)

    def rank(self):
        """Results in which lingering.cu is the winner."""
        kernel = "--kernel", str(TESTS / "gpu/lingering.cu")
        flags = "-o r --budget 0.1 --advice no --providers cublas,lingering"
        self.kernrank("run gemm m=64 n=64 k=64 types=f32", flags, kernel, program=KERNRANK)
        records = objects(self.read("r").decode())
        ours = [r for r in records if r.get("candidate") == "lingering:default" and "status" in r]
        self.assertEqual([row["status"] for row in ours[-1:]], ["ok"], records)
        ours[-1]["finalist"] = True
        for record in records:
            if record.get("baseline"):
                record["time_us"] = 1e9
        return [json.dumps(record) for record in records]

    def begin(self, name, command="apply r --report", setting=()):
        """`setting` is a variable for kernrank and the program, as env(1) takes it."""
        script = sys.executable, "-B", str(TESTS / "gpu/legal_programs.py"), str(self.cublas)
        return self.start((*setting, KERNRANK), command, "--", script, name, program="env")

    def expect(self, *cases):
        """Each is a process, its counts of replaced and passed calls, and texts of its report."""
        for process, replaced, passed, *texts in cases:
            with self.subTest(" ".join(process.args)):
                report = self.finish(process).stderr
                for text in [f"calls: {replaced} replaced, {passed} passed through", *texts]:
                    self.assertIn(text, report)

    def needs(self, *version):
        if self.version < version:
            self.skipTest(f"cuBLAS is older than {version[0]}.{version[1]}")

    def test_calls_that_overlap_do_not_share_scratch_memory(self):
        self.expect(
            (self.begin("shared_workspace"), 402, 0),
            (self.begin("parallel_capture"), 2, 0),
            (self.begin("long_chain"), 40, 0),
        )

    def test_settings_that_a_winner_cannot_honour(self):
        self.needs(12, 9)
        variable = "CUBLAS_BATCH_INVARIANCE_FLAGS=8"
        self.expect(
            (self.begin("sm_count_target"), 2, 2, "limit on multiprocessors"),
            (self.begin("emulation"), 2, 2, "math mode, emulation"),
            (self.begin("attribute aux_scale_mode=1"), 1, 1, "EPILOGUE_AUX_SCALE_MODE, which no"),
            (self.begin("green_context"), 1, 1, "fewer multiprocessors"),
            (self.begin("plain", setting=[variable]), 0, 2, f"{variable} may change"),
        )

    def test_batch_invariance(self):
        self.needs(13, 11)
        self.expect((self.begin("attribute batch_invariance=8"), 1, 1, "sets attribute 41"))

    def wheel(self):
        """A wrapper that needs a renamed copy. It is linked with an empty library of that name."""
        name = f"libcublas-1a2b.so.{self.version[0]}"
        self.write("empty.c", *(f"void {function}(void) {{}}" for function in WRAPPED))
        self.write("versions", f"{self.cublas.name} {{ global: *; }};")
        build = "cc", "-O2", "-shared", "-fPIC", "-o"
        for words in (
            [name, "empty.c", f"-Wl,-soname,{name},--version-script=versions"],
            ["wheel.so", *CUDA, TESTS / "preload/wrapper.c", self.lt, name, "-Wl,-rpath,$ORIGIN"],
        ):
            subprocess.run([*build, *words], cwd=self.folder, check=True)
        shutil.copy(self.cublas, self.folder / name)
        (self.folder / f"libcublasLt.so.{self.version[0]}").symlink_to(self.lt)
        return name

    def test_copies_of_cublas_in_a_wheel_and_in_ld_preload(self):
        preloaded = self.begin("plain", setting=[f"LD_PRELOAD={self.cublas}"])
        renamed = self.wheel()
        recording = self.begin("two_copies ./wheel.so", "record -o p")
        self.expect((self.begin("two_copies ./wheel.so"), 3, 0), (preloaded, 2, 0))
        self.assertIn("from 3 calls", self.finish(recording).stderr)
        self.assertRegex(self.read("p").decode(), f"It used cuBLAS .*/{renamed}\n")


if __name__ == "__main__":
    main()
