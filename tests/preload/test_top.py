"""top, and the times of record and tune, for a little application on the stand-in libraries."""

import csv
import io
import unittest

from exports import ROOT
from harness import KERNRANK, objects
from preloaded import PreloadTest, direct

SYMBOL = "_ZN2at6native13reduce_kernelILi512ELi1EEEvPf"
RANGES = """
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
void push(const char *name) { nvtxRangePushA(name); }
void pop(void) { nvtxRangePop(); }
void push_wide(void) { nvtxRangePushW(L"\\u00e9tape"); }
void push_many(int count) {
    for (char name[32]; count--; nvtxRangePop()) {
        sprintf(name, "request %d", count);
        nvtxRangePushA(name);
    }
}
void standin_launch(const char *name, int microseconds);
void launch_many(int count) { while (count--) standin_launch("k", 1); }
void push_registered(const char *name) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("ours");
    nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, name);
    nvtxDomainRangePushEx(domain, &event);
}
"""


class Top(PreloadTest):
    def program(self, *lines):
        return self.python("from standin_trace import *", *lines)

    def top(self, *lines, flags="", under=(), **how):
        self.result = self.real("top --format json", flags, under, self.program(*lines), **how)
        printed = self.result.stdout.splitlines()
        return objects("\n".join(line for line in printed if line.startswith("{")))

    def test_rows_follow_the_commands_output_and_its_status_passes(self):
        rows = self.top(f"launch({SYMBOL!r}, 20, 3)", "gemm()", "gemm()", "exit(5)", status=5)
        self.assertTrue(self.result.stdout.startswith("matmul"))
        self.assertEqual(
            [(r["kernel"], r["calls"], r["time_us"], r["share"]) for r in rows],
            [("reduce_kernel<512, 1>", 3, 60, 0.75), ("partial_sums", 2, 16, 0.2), ("final_sums", 2, 4, 0.05)],
        )
        self.assertEqual([(r["problem"] or "")[:16] for r in rows], ["", *["gemm m=8 n=4 k=6"] * 2])
        self.assertEqual(self.result.stderr, "")

    def test_a_problem_counts_its_calls_also_from_a_graph(self):
        lines = "gemm()", "capture(lambda: (gemm(), launch('other', 1), gemm()))", "replay(500)"
        problem, other = self.top(*lines, flags="--group problem")
        self.assertEqual((problem["calls"], problem["graph_calls"], problem["mean_us"]), (1001, 1000, 10))
        self.assertEqual((other["kernel"], other["calls"], other["problem"]), ("other", 500, None))
        self.assertEqual(self.result.stderr, "")

    def test_a_call_that_clears_counters_beside_a_capture_counts_at_each_replay(self):
        winner = "during_product(lambda: (cupti.standin_memset(), product()))"
        (problem,) = self.top(winner, "gemm()", "capture(gemm)", "replay(30)", flags="--group problem")
        self.assertEqual((problem["calls"], problem["graph_calls"], problem["mean_us"]), (31, 30, 10))

    def test_a_graph_that_was_updated_has_no_problems(self):
        rows = self.top("capture(gemm)", "cupti.standin_update()", "replay()")
        self.assertEqual([row["problem"] for row in rows], [None, None])

    def test_all_processes_add_to_one_table_and_a_fork_adds_nothing_twice(self):
        child = "subprocess.run([sys.executable, '-Bc', 'from standin_trace import *; launch(\"k\")'])"
        self.environment["STANDIN_WITHHOLDS"] = "1"
        (row,) = self.top("import subprocess", "launch('k')", child, "os.fork() and os.wait()")
        self.assertEqual(row["calls"], 2)

    def test_a_winners_kernels_count_as_its_problem(self):
        self.results({"m=8 n=4 k=6": [direct(1)]})
        under = ("--", self.real("--version").args[0], "apply", "r")
        rows = self.top("gemm()", "gemm(n=5)", flags="--group problem", under=under)
        self.assertIn("algo=1", self.result.stdout)
        self.assertEqual({row["problem"].split()[2] for row in rows}, {"n=4", "n=5"})

    def with_nvtx(self, *lines, flags):
        if not (ROOT / "include/nvtx3").exists():
            self.skipTest("the toolkit has no NVTX")
        library = self.shared_object("ranges.so", self.write("ranges.c", RANGES))
        shared = "ctypes.CDLL(cupti._name, ctypes.RTLD_GLOBAL)"
        return self.top(shared, f"nvtx = ctypes.CDLL({library!r})", *lines, flags=flags)

    def test_ranges_come_from_nvtx(self):
        rows = self.with_nvtx(
            "nvtx.pop(); launch('k', 1); capture(lambda: launch('k', 2))",
            "nvtx.push(b'outer'); replay(); nvtx.push_registered(b'inner'); launch('k', 100)",
            "nvtx.pop(); launch('k', 10)",
            flags="--group range",
        )
        self.assertEqual([(r["range"], r["time_us"]) for r in rows], [("inner", 100), ("outer", 12), (None, 1)])

    def test_the_names_of_ranges_stay_whole(self):
        long = "for end in b'ab': nvtx.push(b'x' * 900 + bytes([end])); launch('k', 2)"
        wide = "import locale; locale.setlocale(locale.LC_ALL, 'C'); nvtx.push_wide(); launch('k', 1)"
        rows = self.with_nvtx(long, wide, flags="--group range")
        self.assertEqual([row["range"].lstrip("x") for row in rows], ["a", "b", "\u00e9tape"])

    def test_numbered_ranges_leave_room_for_kernels(self):
        (row,) = self.with_nvtx("nvtx.push_many(70000)", "gemm()", flags="--group problem")
        self.assertEqual(row["kernel"], "partial_sums")
        self.assertIn("too many NVTX ranges", self.result.stderr)

    def test_an_idle_graph_keeps_its_problems(self):
        lines = "capture(gemm)", "nvtx.push(b'prefill')", "nvtx.launch_many(1200000)", "replay(7)"
        _, product = self.with_nvtx(*lines, flags="--group problem")
        self.assertEqual((product["calls"], product["mean_us"]), (7, 10))

    def test_a_kernel_counts_its_launches_when_one_call_has_several(self):
        self.top("during_product(lambda: launch('piece', count=3))", "gemm()", flags="-o t")
        (kernel,), (problem,) = (self.json("show t --group", word) for word in ("kernel", "problem"))
        self.assertEqual((kernel["calls"], problem["calls"], kernel["tflops"]), (3, 1, problem["tflops"]))

    def test_a_program_can_exit_while_it_holds_a_lock_of_cupti(self):
        self.top("launch('k')", "cupti.standin_lock()", "exit(3)", status=3)

    def test_record_runs_the_command_without_room_for_a_trace(self):
        limited = "-c", 'ulimit -f 60000; exec "$@"', "sh", KERNRANK
        for flags, remarks in ("", 1), ("--no-trace", 0):
            said = self.kernrank(limited, "record --force -o p", flags, self.program("gemm()"), program="sh")
            self.assertEqual(said.stderr.count("nothing is traced"), remarks)
            self.assertIn(b"gemm m=8", self.read("p"))

    def test_another_tool_keeps_cupti_and_the_program_runs(self):
        self.environment["STANDIN_HELD"] = "1"
        self.assertEqual(self.top("gemm()"), [])
        self.assertIn("answer", self.result.stdout)
        self.assertEqual(self.result.stderr, "kernrank: nothing is traced: another tool holds CUPTI\n")
        self.environment["CUDA_INJECTION64_PATH"] = "/their/tool.so"
        result = self.real("top -- printenv CUDA_INJECTION64_PATH")
        self.assertEqual(result.stdout, "/their/tool.so\n")
        self.assertIn("another tool holds CUPTI", result.stderr)

    def test_nsight_compute_finds_no_injection_whether_it_is_outside_or_inside(self):
        ncu, show = "env NV_NSIGHT_INJECTION_PORT_BASE=1", "printenv CUDA_INJECTION64_PATH"
        inside = self.real("top --", ncu, show, status=1)
        self.environment["NV_NSIGHT_INJECTION_PORT_BASE"] = "1"
        for result in inside, self.real("record -o p --", show, status=1):
            self.assertEqual(result.stdout, "")
            self.assertIn("nothing is traced: another tool holds CUPTI", result.stderr)

    def test_what_an_abrupt_end_loses_is_counted(self):
        self.environment["STANDIN_WITHHOLDS"] = "1"
        self.top("launch('k', count=7)", "os._exit(0)")
        self.assertIn("7 launches are missing", self.result.stderr)
        self.top("capture(gemm)", "replay(9)", "os._exit(0)")
        self.assertIn("9 launches are missing", self.result.stderr)

    def test_names_stay_text_in_every_format(self):
        self.top(r"launch('=evil\x1b[2J|\xff')", flags="-o t")
        self.assertNotIn("\x1b", self.real("show t").stdout)
        self.assertIn("\\|", self.real("show t --format markdown").stdout)
        (row,) = csv.DictReader(io.StringIO(self.real("show t --format csv").stdout))
        self.assertEqual(row["kernel"][:6], "'=evil")

    def test_the_advised_command_is_the_users_own(self):
        program = self.program("gemm()", "# it's\tall")
        advised = self.real("top", program).stdout.splitlines()[-1].partition("app.results ")[2]
        self.assertEqual(self.words_of(advised), list(program))

    def test_a_saved_trace_prints_as_the_run_did(self):
        rows = self.top("gemm()", "launch('k')", flags="-o t")
        self.assertEqual(self.json("show t"), rows)
        self.assertIn("50.0% of that work is in problems", self.real("show t").stdout)
        self.assertEqual(self.real("top -o t", self.program("say('ran')"), status=2).stdout, "")

    def test_a_command_without_gpu_work_or_that_cannot_start_says_so(self):
        self.assertIn("ran nothing on a GPU", self.real("top -- true").stderr)
        self.assertIn("No such file", self.real("top -- ./absent", status=127).stderr)

    def test_record_has_replays_times_and_what_it_leaves_out(self):
        lines = "capture(gemm)", "replay(30)", "launch('experts', 699)", "launch('tiny', 1)"
        said = self.real("record -o p", self.program(*lines)).stderr
        self.assertRegex(said, r"cover 30.0% of the command's 1.000 ms .*\n.* 69.9%  experts\n")
        self.assertIn("1 problem from 30 calls", said)
        self.assertTrue(self.read("p").endswith(b" count=30 program_us=10\n"))
        self.real("record -o p --force --no-trace", self.program("gemm()"))
        self.assertNotIn(b"program_us", self.read("p"))


if __name__ == "__main__":
    unittest.main()
