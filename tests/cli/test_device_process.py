"""The device's own process: crashes in it, its replacement for memory, and its end."""

import os
import signal
import sys
import time
import unittest
from pathlib import Path

from harness import DEFAULT, FAST, SCRIPTED, TINY, ProgramTest, objects, sizes, wait_until
from process_tree import descendants, device_process, is_running, status_of

LEAN = "-w 0 --guard 64 --advice no"
STUCK = "candidate stuck 10 hang=600"


def statuses(rows):
    return {row["candidate"]: row["status"] for row in rows}


class Crashes(ProgramTest):
    def stuck(self, *flags, **how):
        """A run that is within a call that does not end."""
        self.script(DEFAULT, FAST, STUCK)
        process = self.start("run", TINY, LEAN, "--deadline 1000 --format json -o r", *flags, **how)
        wait_until(lambda: b'"script:stuck"' in self.read("r"), "the launch")
        return process

    def test_a_segmentation_fault_costs_one_row(self):
        for flag, losses in ("segv", 1), ("segv-preparing", 2):
            with self.subTest(flag):
                self.script(DEFAULT, f"candidate bad 1 {flag}", FAST)
                result = self.kernrank("run", TINY, "--format json -o r --force")
                expected = {"script:fast": "ok", "script:default": "ok", "script:bad": "crashed"}
                self.assertEqual(statuses(objects(result.stdout)), expected)
                self.assertEqual(self.json("show r")[-1]["reason"], "Segmentation fault")
                self.assertEqual(result.stderr.count("crashed (Segmentation fault)"), losses)

    def test_a_provider_that_crashes_by_itself_is_left_out(self):
        self.script(DEFAULT, FAST, "segv-listing")
        rows = self.json("run gemm m=1,2 n=1 k=1", status=1)
        self.assertEqual(statuses(rows), {"search:script": "crashed"})
        self.assertEqual(sizes(rows), [1, 2])

    def test_a_kill_from_outside_blames_no_candidate(self):
        process = self.stuck()
        self.script(DEFAULT, FAST, "candidate stuck 10")
        os.kill(device_process(process.pid), signal.SIGKILL)
        result = self.finish(process)
        self.assertEqual(set(statuses(objects(result.stdout)).values()), {"ok"})
        self.assertIn("the device process crashed (Killed)", result.stderr)

    def test_a_signal_to_the_whole_group_blames_no_candidate(self):
        process = self.stuck(start_new_session=True)
        os.killpg(process.pid, signal.SIGINT)
        self.assertNotIn("crashed", self.finish(process, -signal.SIGINT).stderr)
        self.assertNotIn(b"crashed", self.read("r"))

    @unittest.skipIf(sys.version_info < (3, 11), "Popen cannot start a process group")
    def test_a_suspended_run_leaves_the_device_alone_and_misses_no_deadline(self):
        self.script(DEFAULT, "candidate slow 10 hang=0.2")
        flags = "--deadline 1 --check-only --format json -o r"
        process = self.start("run", TINY, LEAN, flags, process_group=0)
        wait_until(lambda: b'"script:slow"' in self.read("r"), "the launch")
        child = device_process(process.pid)
        os.killpg(process.pid, signal.SIGTSTP)
        for pid in process.pid, child:
            wait_until(lambda p=pid: status_of(p, "State") == "T", "the suspension")
        os.kill(process.pid, signal.SIGCONT)
        time.sleep(2)  # it is the passing of time that is tested
        os.kill(child, signal.SIGCONT)
        self.assertEqual(self.finish(process).stderr, "")

    def test_an_interruption_during_advice_keeps_the_ranking(self):
        self.script(DEFAULT + " hold=held")
        process = self.start("run gemm m=8 n=8 k=8 -w 0 --budget 100 -o r")
        ranking = self.held()
        self.script(DEFAULT + " hold=side-measurement")
        ranking.unlink()
        self.held("side-measurement")
        process.send_signal(signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.assertEqual([row["outcome"] for row in self.json("show r")], ["finished"])

    def test_a_gpu_that_has_gone_is_not_replaced_by_the_cpu(self):
        process = self.stuck()
        self.script("absent")
        os.kill(device_process(process.pid), signal.SIGKILL)
        self.assertIn("Scripted GPU cannot be opened again", self.finish(process, 3).stderr)
        self.assertEqual(len(self.records("r", "conditions")), 1)

    def test_an_edited_kernel_file_gets_another_search(self):
        run = ("run", TINY, LEAN, "--kernel script.cu -o r --resume")
        self.script(DEFAULT, FAST, "segv-listing")
        self.write("script.cu", "// one")
        self.assertEqual(statuses(self.json(*run, status=1)), {"search:script": "crashed"})
        self.script(DEFAULT, FAST)
        self.write("script.cu", "// two")
        self.assertEqual(self.json(*run, "-w 1")[0]["candidate"], "script:fast")

    def test_no_child_outlives_its_parent(self):
        for number in signal.SIGKILL, signal.SIGTERM, signal.SIGSEGV:
            with self.subTest(number):
                process = self.stuck()
                children = descendants(process.pid)
                self.assertTrue(children)
                process.send_signal(number)
                self.finish(process, -number)
                wait_until(lambda c=children: not any(map(is_running, c)), "the children to end")
                (self.folder / "r").unlink()

    def test_a_program_that_is_replaced_meanwhile_still_recovers(self):
        program = self.folder / "kernrank"
        program.write_bytes(Path(SCRIPTED).read_bytes())
        program.chmod(0o755)
        process = self.stuck(program=program)
        os.replace(self.folder / self.write("new", "not a program"), program)
        self.script(DEFAULT, FAST)
        os.kill(device_process(process.pid), signal.SIGKILL)
        self.assertEqual(objects(self.finish(process).stdout)[0]["candidate"], "script:fast")


class Memory(ProgramTest):
    def processes_used(self, limit):
        """How many device processes a sweep of three problems takes."""
        self.script(DEFAULT, "candidate hoarder 70 hoard=100 hold=held")
        self.environment["KERNRANK_GROWTH_MIB"] = limit
        process, seen = self.start("run gemm m=1..3 n=1 k=1 -r 1 --format json", LEAN), set()
        for _ in range(3):
            held = self.held()
            seen.add(device_process(process.pid))
            held.unlink()
        result = self.finish(process)
        self.assertEqual((sizes(objects(result.stdout)), result.stderr), ([1, 2, 3], ""))
        return len(seen)

    def test_a_process_that_has_grown_is_replaced_between_problems(self):
        self.assertEqual(self.processes_used("50"), 3)

    def test_the_limit_can_be_lifted_and_must_be_a_number(self):
        self.assertEqual(self.processes_used("0"), 1)
        for value in ("1GB", "-1", "x", "9" * 30):
            self.environment["KERNRANK_GROWTH_MIB"] = value
            self.refuses(f"run {TINY}", "$KERNRANK_GROWTH_MIB")


if __name__ == "__main__":
    unittest.main()
