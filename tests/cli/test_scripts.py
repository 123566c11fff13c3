"""The shipped shell scripts: the recipes for large jobs, and setup among stand-in tools."""

import shutil
import unittest

from harness import SCRIPTED, SOURCE, ProgramTest, objects, sizes

RECIPES = SOURCE / "profiles/recipes"


class Recipes(ProgramTest):
    def setUp(self):
        super().setUp()
        self.environment["KERNRANK"] = SCRIPTED
        self.arguments = (self.write("a {} $b.profile", "gemm m=1..5 n=1 k=1"), "out {%}")

    def winners(self):
        files = tuple(str(path) for path in (self.folder / self.arguments[1]).iterdir())
        return sorted(sizes(self.json("show -r 1", files)))

    @unittest.skipUnless(shutil.which("parallel"), "GNU parallel is not installed")
    def test_parallel(self):
        recipe = (str(RECIPES / "parallel.sh"), *self.arguments)
        self.environment["SHARDS"] = "3"
        rows = objects(self.kernrank(recipe, "--format json -r 1", program="bash").stdout)
        self.assertEqual({row["device"] for row in rows}, {"Scripted GPU"})
        self.assertEqual(self.winners(), [1, 2, 3, 4, 5])
        self.script("absent")
        self.assertIn("DEVICES=cpu", self.kernrank(recipe, program="bash", status=3).stderr)

    def test_the_tasks_of_a_slurm_array(self):
        recipe = (str(RECIPES / "slurm-array.sbatch"), *self.arguments)
        for task in "121":
            self.environment.update(SLURM_ARRAY_TASK_ID=task, SLURM_ARRAY_TASK_MAX="2")
            self.kernrank(recipe, program="bash")
        self.assertEqual(self.winners(), [1, 2, 3, 4, 5])
        self.assertEqual(len(self.records("out {%}/1-of-2.results", "problem")), 3)


class Setup(ProgramTest):
    """Nothing is installed or compiled: the tools only note their arguments."""

    def setUp(self):
        super().setUp()
        shutil.copy(SOURCE / "setup", self.folder)
        (self.folder / "bin").mkdir()
        (self.folder / "build").mkdir()
        self.environment.update(PATH=f"{self.folder}/bin:{self.environment['PATH']}", CC="cc")
        for name in "KERNRANK_CONFIGURE", "KERNRANK_WHEELS":
            self.environment.pop(name, None)
        for name in ("cc", "automake", "make", "apt-get", "pkg-config", "tmux", "mandoc", "zsh"):
            self.tool(f"bin/{name}")
        self.tool("bin/id", "echo 1000")
        self.tool("bin/sudo", '"$@"')
        self.tool("bin/autoreconf", "touch ../Makefile.in")
        self.tool("configure", "touch Makefile")
        self.tool("build/kernrank", "cat; exit 7")

    def tool(self, path, body=""):
        note = f'{{ printf "%s" "${{0##*/}}"; printf " [%s]" "$@"; echo; }} >>"{self.folder}/calls"'
        (self.folder / self.write(path, "#!/bin/sh", note, body)).chmod(0o755)

    def setup(self, *arguments, **how):
        self.write("calls")
        result = self.kernrank("./setup", *arguments, program="sh", **how)
        return result, self.read("calls").decode()

    def test_run_is_quiet_once_it_is_built(self):
        self.setup("build")
        result, calls = self.setup("run", ("a b", "-c"), text="input", status=7)
        self.assertEqual((result.stdout, result.stderr), ("input", ""))
        self.assertIn("kernrank [a b] [-c]", calls)
        self.assertNotRegex(calls, "apt-get|sudo|configure")

    def test_it_installs_only_what_the_action_lacks(self):
        self.tool("bin/pkg-config", '[ "$2" = ncursesw ] || [ "$2" = zlib ]')
        result, calls = self.setup("build")
        self.assertIn("installing libjansson-dev\n", result.stderr)
        self.assertRegex(calls, r"sudo .*\[install\].* \[libjansson-dev\]\n")
        self.tool("bin/id", "echo 0")
        result, calls = self.setup("check")
        self.assertIn("installing libjansson-dev libcmocka-dev\n", result.stderr)
        self.assertNotIn("sudo", calls)
        self.assertRegex(calls, r"make .*\[check\]\n$")

    def test_without_root_it_says_what_to_ask_for(self):
        self.tool("bin/pkg-config", '[ "$2" = ncursesw ] || [ "$2" = zlib ]')
        self.tool("bin/sudo", "exit 1")
        result, calls = self.setup("run", status=1)
        self.assertIn("\n    apt-get update; apt-get install libjansson-dev\n", result.stderr)
        self.assertIn("\n    conda install ", result.stderr)
        self.assertNotIn("apt-get", calls)

    def test_install_takes_a_prefix(self):
        self.environment.pop("DESTDIR", None)
        for action in "install", "uninstall":
            calls = self.setup(action, ("my tools",))[1]
            self.assertIn(f"[{action}] [prefix={self.folder.resolve()}/my tools]", calls)
            self.assertNotIn("sudo", calls)
        self.assertNotIn("[install]", self.setup("install", ("$(a)",), status=1)[1])

    def test_new_flags_configure_again(self):
        self.setup("build")
        self.environment["KERNRANK_CONFIGURE"] = "--without-cuda CFLAGS='-O1 -g'"
        self.assertIn("configure [--without-cuda] [CFLAGS=-O1 -g]", self.setup("build")[1])

    def lack_a_toolkit(self, driver="13.0", capabilities="9.0", folders="cu13 cu13"):
        """pip's stand-in puts a header and a library into those two folders."""
        self.tool("configure", 'touch Makefile; [ "$1" ] || echo Building the CPU device alone')
        report = f'if [ "$1" ]; then printf "%s\\n" {capabilities}; else echo "| CUDA Version: {driver} |"; fi'
        self.tool("bin/nvidia-smi", report if driver else "exit 9")
        headers, libraries = (f"wheels/target/nvidia/{name}" for name in folders.split())
        unpack = f"mkdir -p {headers}/include {libraries}/lib; touch {headers}/include/a.h {libraries}/lib/liba.so.12"
        self.tool("bin/python3", f'[ "$3" != install ] || {{ {unpack}; }}')
        shutil.rmtree(self.folder / "build")

    def test_a_driver_without_a_toolkit_gets_the_wheels_that_suit_it(self):
        for version, *machine in [
            ("13.2", "13.2"),
            ("13.0", "13.0", "12.0 10.0"),
            ("12.9", "13.0", "9.0 7.0", "cuda_runtime cublas"),
            ("12.8", "12.2", "7.0", "cuda_runtime cublas"),
        ]:
            self.lack_a_toolkit(*machine)
            result, calls = self.setup("build")
            self.assertIn("found an NVIDIA driver, but no CUDA toolkit", result.stderr)
            self.assertNotIn("CPU", result.stderr)
            self.assertRegex(calls, rf"(?s)\[cuda-toolkit\[[a-z,]+\]=={version}\.\*\].*configure \[--with-cuda=cuda\]")
            for path in "include/a.h", "lib/liba.so":
                self.assertTrue((self.folder / "build/cuda" / path).exists(), path)
        self.assertNotRegex(self.setup("build")[1], "nvidia-smi|python3|configure")

    def test_the_wheels_can_be_forced_and_forbidden(self):
        for driver, wheels, status, said in [
            ("13.0", "no", 0, "Building the CPU device alone"),
            ("", "", 0, "Building the CPU device alone"),
            ("11.8", "", 0, "the driver is for CUDA 11.8"),
            ("", "yes", 1, "set KERNRANK_WHEELS to a version"),
            ("13.0", "yes", 0, "fetching NVIDIA's wheels for CUDA 13.0"),
            ("", "12.8", 0, "fetching NVIDIA's wheels for CUDA 12.8"),
        ]:
            self.lack_a_toolkit(driver)
            self.environment["KERNRANK_WHEELS"] = wheels
            result, calls = self.setup("build", status=status)
            self.assertIn(said, result.stderr)
            self.assertEqual("[install]" in calls, "fetching" in said)
        self.environment["KERNRANK_WHEELS"] = "12.9"
        self.tool("bin/python3", '[ "$3" != install ]')
        self.assertIn("pip could not fetch them", self.setup("build", status=1)[0].stderr)
        self.assertEqual(self.read("build/cuda/.version"), b"12.8\n")
        self.environment["KERNRANK_WHEELS"] = "latest"
        self.assertIn("KERNRANK_WHEELS is latest, not", self.setup("build", status=1)[0].stderr)

    def test_a_failed_build_shows_why_and_runs_nothing(self):
        self.tool("bin/make", "echo the cause; exit 2")
        result, calls = self.setup("run", status=1)
        self.assertIn("the cause", result.stderr)
        self.assertNotIn("kernrank [", calls)
        self.assertIn("usage", self.setup("bild", status=2)[0].stderr)


if __name__ == "__main__":
    unittest.main()
