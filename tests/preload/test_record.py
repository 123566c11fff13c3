"""kernrank record, and how both commands run an application, against a stand-in cuBLAS."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import KERNRANK, wait_until
from preloaded import CROWD, PreloadTest, direct
from terminal import Terminal

WAIT = "say('ready'); sys.stdin.readline()"


class RecordTest(PreloadTest):
    def problems(self):
        lines = self.read("p").decode().splitlines()
        return [line[len("gemm ") :] for line in lines if not line.startswith("#")]

    def record(self, *lines, **how):
        return self.real("record -o p", self.python(*lines), **how)

    def assert_recorded(self, *expected):
        self.write("expected", *[f"gemm {line}" for line in expected])
        listed = [self.real("list --format json", name).stdout for name in ("p", "expected")]
        self.assertEqual(*[text.splitlines() for text in listed])

    def test_it_keeps_everything_that_makes_a_problem(self):
        self.record(
            "gemm(); gemm(name='cublasSgemm_v2'); lt()",
            "gemm(ta=1, lds=(7, 9, 11), alpha=0.5, beta=2); gemm(ta=2, lds=(7, 9, 11), alpha=0.5, beta=2)",
            "gemm(name='cublasSgemmStridedBatched', batch=3); gemm(name='cublasSgemmStridedBatched')",
            "gemm(offset=4); gemm(offset=32); gemm(offset=64)",
            "gemm(type='bf16'); gemm(type='f16', result='f32'); gemm(compute='tf32')",
            "gemm(compute='pedantic'); lt(epilogue=36, bias=256); lt(by_rows=True)",
            "lt(kind='bf16', scheme=2); lt(kind='bf16', scheme=4)",
            "scaled((0, 0), fast=1); scaled((3, 3), epilogue=4, bias=256); scaled((5, 4))",
            "setting('MathMode', 3); gemm(name='cublasSgemm_v2')",
            "setting('MathMode', 16); gemm(type='bf16'); gemm()",
        )
        self.assert_recorded(
            "m=8 n=4 k=6 count=5",
            "m=8 n=4 k=6 ta=t lda=7 ldb=9 ldc=11 alpha=0.5 beta=2 count=2",
            "m=8 n=4 k=6 batch=3 stride_a=100 stride_b=200 stride_c=300",
            "m=8 n=4 k=6 align=4",
            "m=8 n=4 k=6 align=16 count=2",
            "m=8 n=4 k=6 types=bf16 count=2",
            "m=8 n=4 k=6 types=f16-f32",
            "m=8 n=4 k=6 types=tf32 count=2",
            "m=8 n=4 k=6 math=pedantic",
            "m=8 n=4 k=6 epilogue=bias+gelu",
            "m=4 n=8 k=6",
            "m=8 n=4 k=6 types=bf16 math=strict count=2",
            "m=16 n=4 k=32 ta=t types=e4m3 accumulate=fast",
            "m=16 n=4 k=32 ta=t types=e4m3 scaling=row epilogue=bias",
            "m=16 n=4 k=32 ta=t types=e4m3 scaling=block",
        )

    def test_the_environment_can_forbid_tf32(self):
        self.environment["NVIDIA_TF32_OVERRIDE"] = "0"
        self.record("gemm(compute='tf32')")
        self.assert_recorded("m=8 n=4 k=6 types=f32")

    def test_what_no_problem_says_is_counted_and_named(self):
        result = self.record(
            "gemm(); gemm(k=0); gemm(lds=(8, 6, 1)); gemm(compute='emulated'); gemm(algo=99)",
            "lt(epilogue=130); lt(sm_count=4); lt(scale_d=256); lt(pointer_mode=2)",
            "gemm(type='f16', result='bf16'); lt(scale_a=256); scaled((3, 3), scale_b=4)",
            "scaled((4, 5)); scaled((4, 4)); scaled((3, 0)); scaled((5, 4), by_rows=True)",
            "setting('PointerMode_v2', 1); gemm(m=9, alpha=5)",
        )
        self.assertEqual(
            self.problems(), ["m=8 n=4 k=6 ta=n tb=n types=f32", "m=9 n=4 k=6 ta=n tb=n types=f32"]
        )
        for remark in [
            "1 call is written with alpha=1 beta=0",
            "1 call is left out: there is nothing to multiply",
            "1 call is left out: the library refused it",
            "2 calls are left out: no problem has this math mode",
            "1 call is left out: CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET is set",
            "1 call is left out: CUBLASLT_MATMUL_DESC_D_SCALE_POINTER is set",
            "1 call is left out: CUBLASLT_MATMUL_DESC_A_SCALE_POINTER or B_SCALE_POINTER is set",
            "1 call is left out: CUBLASLT_MATMUL_DESC_A_SCALE_POINTER or B_SCALE_POINTER is null",
            "4 calls are left out: CUBLASLT_MATMUL_DESC_A_SCALE_MODE and B_SCALE_MODE are neither",
            "1 call is left out: no problem has this epilogue",
            "1 call is left out: no problem has these types",
            "1 call is left out: alpha or beta is complex, a vector",
        ]:
            self.assertIn(remark, result.stderr)
            self.assertIn(f"# {remark}", self.read("p").decode())

    def test_scalars_that_keep_changing_make_few_problems(self):
        result = self.record("for i in range(1, 21): gemm(alpha=i)")
        self.assertEqual(len(self.problems()), 8)
        self.assertIn("8 problems from 20 calls", result.stderr)
        self.assertIn("those vary from call to call", result.stderr)

    def test_all_threads_and_processes_count(self):
        self.real("record -o p --", ("sh", "-c", '"$0" & "$0"; wait; exit 7', CROWD), status=7)
        self.assertEqual(
            sorted(self.problems()),
            [f"m={m} n=4 k=4 ta=n tb=n types=f32 count=800" for m in (4, 8)],
        )

    def test_the_calls_outlive_a_kill_of_the_command(self):
        self.record("gemm(); gemm(); os.kill(os.getpid(), 9)", status=-signal.SIGKILL)
        self.assert_recorded("m=8 n=4 k=6 count=2")
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_kill_of_kernrank_ends_the_command_and_leaves_the_profile(self):
        process = self.start(
            "record -o p", self.python("gemm(); import time; time.sleep(60)"), program=KERNRANK
        )
        wait_until(lambda: self.read("p"), "the profile")
        process.kill()
        self.finish(process, -signal.SIGKILL)  # which waits until the command's pipes close
        self.assert_recorded("m=8 n=4 k=6")

    def test_a_stream_of_signals_does_not_put_off_the_profile(self):
        process = self.start("record -o p", self.python("gemm()", WAIT), program=KERNRANK)
        wait_until(lambda: process.send_signal(signal.SIGWINCH) or self.read("p"), "the profile")
        self.finish(process, text="\n")

    def test_a_profile_whose_folder_has_gone_is_kept_elsewhere(self):
        (self.folder / "out").mkdir()
        result = self.real("record -o out/p", self.python("os.rmdir('out'); gemm()"), status=2)
        os.rename(re.search(r"the profile is in (.*) instead", result.stderr)[1], self.folder / "p")
        self.assert_recorded("m=8 n=4 k=6")

    def test_a_pipe_gets_the_profile_once(self):
        """A file would be written while the command is suspended."""
        script = self.python(
            "say(os.getpid()); gemm()", f"os.kill(os.getpid(), {signal.SIGSTOP:d}); gemm()"
        )
        process = self.start("record -o /dev/stdout", script, program=KERNRANK)
        state = Path(f"/proc/{int(process.stdout.readline())}/stat")
        wait_until(lambda: ") T " in state.read_text(), "the command to stop")
        process.send_signal(signal.SIGCONT)
        counts = re.findall(r"^gemm .* (\S+)$", self.finish(process).stdout, re.MULTILINE)
        self.assertEqual(counts, ["count=2"])

    def test_silence_is_explained_and_keeps_the_old_profile(self):
        self.write("p", "gemm m=1 n=1 k=1")
        result = self.real("record -o p --force -- true")
        self.assertIn("uses libcublas.so", result.stderr)
        self.assertIn("p was not written", result.stderr)
        self.assertEqual(self.read("p"), b"gemm m=1 n=1 k=1\n")

    def test_only_another_cublas_than_ours_draws_advice(self):
        ours = re.search(r"^cuBLAS (\S+)", self.real("--version").stdout, re.MULTILINE)[1]
        calls = {
            "13.1.0": "gemm()",
            "12.9.1": "ctypes.CDLL(FOLDER + '/plug-in.so').crowd_work_once()",
        }
        for version, call in calls.items():
            result = self.real("record -o p --force", self.python(call))
            self.assertIn(f"# It used cuBLAS {version}: /", self.read("p").decode())
            self.assertEqual("rank with --cublas /" in result.stderr, version != ours)

    def test_the_commands_words_stay_a_comment(self):
        self.real("record -o p", (*self.python("gemm()"), "\ngemm m=1 n=1 k=1\x1b[2J"))
        self.assert_recorded("m=8 n=4 k=6")
        self.assertNotIn(b"\x1b", self.read("p"))

    def test_bad_usage_starts_nothing(self):
        self.write("old", "gemm m=1 n=1 k=1")
        for arguments, message in [
            ("record -o p", "needs a command after --"),
            ("record -o p touch ran", "needs a command after --"),
            ("record -- touch ran", "needs -o PROFILE"),
            ("record -o p stray -- touch ran", "stray"),
            ("record -o old -- touch ran", "--force"),
            ("record -o tmp -- touch ran", "Is a directory"),
            ("record -o no/p -- touch ran", "No such file"),
            ("apply -- touch ran", "needs results"),
            ("apply missing -- touch ran", "missing"),
            ("apply old -- touch ran", "old"),
        ]:
            self.refuses(arguments, message, program=KERNRANK)
        self.assertFalse((self.folder / "ran").exists())


class CommandTest(PreloadTest):
    def setUp(self):
        super().setUp()
        self.results({"m=8 n=4 k=6": [direct(1)]})
        self.both = ["record -o p --force", "apply r"]

    def test_streams_arguments_and_status_pass_through(self):
        for command in self.both:
            script = (
                "sh",
                "-c",
                'cat; echo "$@"; echo oops >&2; exit 42',
                "sh",
                "--help",
                "-o",
                "--",
            )
            result = self.real(command, "--", script, text="in\n", status=42)
            self.assertEqual(result.stdout, "in\n--help -o --\n")
            self.assertTrue(result.stderr.startswith("oops\n"))

    def test_a_command_that_cannot_start(self):
        for command in self.both:
            self.refuses(
                f"{command} -- ./nothing", "./nothing: No such", status=127, program=KERNRANK
            )
            self.refuses(f"{command} -- ./r", "./r: Permission", status=126, program=KERNRANK)

    def test_signals_reach_the_command_and_its_end_is_ours(self):
        handled = (
            "from signal import *\n"
            "for number in SIGUSR1, SIGRTMIN, SIGABRT: signal(number, lambda *_: sys.exit(5))"
        )
        for command, number, status in [
            (self.both[0], signal.SIGTERM, -signal.SIGTERM),
            (self.both[1], signal.SIGUSR1, 5),
            (self.both[0], signal.SIGRTMIN, 5),
            (self.both[1], signal.SIGABRT, 5),
        ]:
            # Python would sleep through a signal that came just before one long wait.
            naps = "import time; say('ready')", "while True: time.sleep(0.01)"
            process = self.start(command, self.python(handled, *naps), program=KERNRANK)
            self.assertEqual(process.stdout.readline(), "ready\n")
            process.send_signal(number)
            process.wait(60)
            self.finish(process, status)

    @unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
    def test_a_shell_controls_the_job_as_if_it_were_the_command(self):
        """An editor or a pager reads Ctrl-Z itself, and then stops its own process."""
        script = self.python(
            "import signal",
            "gemm(); say('first'); input()",
            "os.kill(os.getpid(), signal.SIGTSTP); say('second', input())",
            "signal.signal(signal.SIGINT, signal.SIG_DFL); say('third'); signal.pause()",
        )
        self.write("job", f"exec {shlex.join([KERNRANK, 'record', '-o', 'p', *script])}")
        shell = ["bash", "--norc", "--noediting", "-i"]
        with Terminal(shell, (100, 50), self.environment, self.folder) as terminal:
            terminal.type("sh job\r")
            terminal.wait_for("first")
            terminal.keys("C-z")
            terminal.wait_for("Stopped")
            self.assertIn(b"gemm m=8", self.read("p"))
            terminal.type("fg\r\r")
            terminal.wait_until(lambda screen: screen.count("Stopped") == 2, "the second stop")
            terminal.type("fg\rword\r")
            terminal.wait_for("second word", "third")
            terminal.keys("C-c")
            terminal.wait_for("1 problem from 1 call")
            terminal.type("echo status $?\r")
            terminal.wait_for("status 130")

    def test_the_command_inherits_the_users_signal_settings_and_descriptors(self):
        script = ("sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd")
        plain = self.kernrank(script[1:], program=script[0]).stdout
        for command in self.both:
            self.assertEqual(self.real(command, "--", script).stdout, plain)

    def test_it_works_from_a_folder_whose_name_the_linker_would_split(self):
        odd = self.folder / "a b:c"
        odd.mkdir()
        for name in ("kernrank", "libkernrank-preload.so"):
            shutil.copy(Path(os.environ["KERNRANK_BUILD"]) / name, odd)
        self.kernrank("record -o p", self.python("gemm()"), program=str(odd / "kernrank"))
        self.assertIn(b"gemm m=8", self.read("p"))
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_the_library_alone_changes_nothing(self):
        library = Path(os.environ["KERNRANK_BUILD"]) / "libkernrank-preload.so"
        result = subprocess.run(
            [CROWD],
            env={**self.environment, "LD_PRELOAD": str(library)},
            capture_output=True,
            check=False,
        )
        self.assertEqual((result.returncode, result.stderr), (7, b""))


if __name__ == "__main__":
    unittest.main()
