"""Nothing is lost: kills, signals, torn files, full disks, rival writers, faults and hangs."""

import os
import random
import signal
import unittest

from harness import DEFAULT, FAST, TINY, ProgramTest, objects, sizes, wait_until

LEAN = "-w 0 --guard 64 --advice no"  # sanitizers pay for every byte of device memory
PROFILE = "gemm m=1..6 n=1 k=1"
SWEEP = f"{PROFILE} {LEAN}"
ALL = [1, 2, 3, 4, 5, 6]
ENDLESS = f"gemm m=1..3000 n=1 k=1 {LEAN}"


class Files(ProgramTest):
    def finished(self, name):
        rows = self.json("show -r 1", name)
        return sizes(row for row in rows if row["outcome"] == "finished")

    def assert_resumes(self, name):
        """Every summary in the file opens, and --resume starts only the other problems."""
        done = self.finished(name)
        self.assertEqual(done, ALL[: len(done)])
        self.assertGreaterEqual(len(done), len(self.records(name, "summary")))
        begun = len(self.records(name, "problem"))
        self.assertEqual(sizes(self.json("run", SWEEP, "-r 1 --resume -o", name)), ALL)
        started = sizes(self.records(name, "problem")[begun:])
        # A whole record that lacks only its newline is kept, but was not counted in `begun`.
        self.assertIn(started, (ALL[len(done) :], ALL[len(done) :][:1] + ALL[len(done) :]))
        self.assertEqual(self.finished(name), ALL)

    def test_kill_at_seeded_moments(self):
        self.script(DEFAULT, FAST + " delay=0.002")
        self.kernrank("run", SWEEP, "-o whole")
        length = len(self.read("whole"))
        for size in random.Random(6).sample(range(40, length * 9 // 10), 8):
            name = f"killed-at-{size}"
            process = self.start("run", SWEEP, "--format json -r 1 -o", name)
            # With fewer samples than the first run, the file may never be that long.
            wait_until(lambda n=name, s=size, p=process: len(self.read(n)) >= s or p.poll() == 0, "the results to grow")
            process.kill()
            printed = self.finish(process, status=(0, -signal.SIGKILL)).stdout.count("\n")
            self.assertGreaterEqual(len(self.finished(name)), printed)
            self.assert_resumes(name)

    def test_a_cut_at_every_kind_of_byte(self):
        self.kernrank("run", SWEEP, "name=é -o whole")
        whole = self.read("whole")
        cuts = {whole.index("é".encode()) + 1, len(whole) - 1}
        for kind in ("conditions", "problem", "launch", "row", "summary"):
            start = whole.rindex(b'{"record":"%s"' % kind.encode())
            end = whole.index(b"\n", start)
            cuts |= {start, start + 1, start + 5, (start + end) // 2, end - 1, end}
        for cut in sorted(cuts):
            with self.subTest(ending=whole[cut - 30 : cut]):
                (self.folder / "cut").write_bytes(whole[:cut])
                self.assert_resumes("cut")

    def test_a_cut_in_the_header_or_a_tail_of_zeros(self):
        self.kernrank("run", SWEEP, "-o whole")
        whole = self.read("whole")
        for text in (b"", whole[:5], whole[:30], whole[: len(whole) // 2] + bytes(4096)):
            (self.folder / "cut").write_bytes(text)
            self.kernrank("run", SWEEP, "-o cut --resume")
            self.assertEqual(self.finished("cut"), ALL)
        (self.folder / "cut").write_bytes(whole[:-9])
        self.assertIn("last line is incomplete", self.kernrank("show cut").stderr)

    def test_a_torn_file_joined_to_another(self):
        self.kernrank("run gemm m=1..3 n=1 k=1", LEAN, "-o first")
        self.kernrank("run gemm m=4,5 n=1 k=1", LEAN, "-o second")
        first, second = self.read("first"), self.read("second")
        row = first.rindex(b'{"record":"row"')
        for start, done in [
            (first[:1], []),
            (first[:30], []),
            (first[: first.index(b"\n")], []),
            (first[: row + 60], [1, 2]),
            (first[:row] + bytes(4096), [1, 2]),
            (first[:-9], [1, 2]),
            (first[:-9] + first[:20], [1, 2]),
            (first[:-1], [1, 2, 3]),
        ]:
            with self.subTest(ending=start[-30:]):
                (self.folder / "joined").write_bytes(start + second)
                self.assertEqual(self.finished("joined"), [*done, 4, 5])
                self.assertEqual(sizes(self.json("list joined"))[-2:], [4, 5])
                line = start.count(b"\n") + 1
                said = self.kernrank("show joined").stderr
                self.assertEqual(f"joined:{line}: " in said, not start.endswith(b"}"), said)
                self.kernrank("run", SWEEP, "-o joined --resume")
                self.assertTrue(self.read("joined").startswith(start + second))
                self.assertEqual(sorted(self.finished("joined")), ALL)
        (self.folder / "joined").write_bytes(first[:-9] + second.replace(b":2}", b":3}", 1))
        self.refuses("show joined", "format version 3")

    def test_a_full_disk(self):
        self.kernrank("run", SWEEP, "-o whole")
        for share in (0.1, 0.5, 0.8):
            limit = int(share * len(self.read("whole")))
            result = self.kernrank("run", SWEEP, "-o r --force", file_limit=limit, status=2)
            self.assertRegex(result.stderr, r"r: File too large\n.*--resume")
            self.assertEqual(result.stdout.count("winner:"), len(self.finished("r")))
            self.assert_resumes("r")
        self.assertEqual(sizes(self.json("run", SWEEP, "-r 1", file_limit=2000)), ALL)

    def test_standard_output_on_a_full_disk(self):
        with open("/dev/full", "w") as full:
            for command in (f"run {SWEEP} -o r", "show r", f"list {SWEEP}", "--help"):
                error = self.kernrank(command, stdout=full, status=2).stderr
                self.assertIn("standard output: No space left", error)
        self.assert_resumes("r")

    def test_a_closed_pipe_ends_the_run(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(self.kernrank(ENDLESS, stdout=writer, status=-signal.SIGPIPE).stderr, "")

    def test_signals_leave_results_and_nothing_else(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            for output in ("", f"-o r{int(number)}"):
                process = self.start("run", ENDLESS, output)
                process.stdout.readline()
                process.send_signal(number)
                error = self.finish(process, status=-number).stderr
                self.assertEqual("--resume" in error, bool(output) and number != signal.SIGKILL)
                self.assertEqual(list(self.temporary.iterdir()), [])
            self.assertEqual(self.finished(f"r{int(number)}")[0], 1)

    def test_results_are_never_overwritten_unasked(self):
        self.kernrank("run", SWEEP, "-o r")
        before = self.read("r")
        self.refuses(f"run {TINY} -o r", "--resume", "--force")
        self.assertEqual(self.read("r"), before)
        self.kernrank("run", TINY, "-o r --force")
        self.assertEqual(self.finished("r"), [4])
        self.refuses(f"run {TINY} -o {self.write('notes', 'mine')} --resume", "not a kernrank")
        self.assertEqual(self.read("notes"), b"mine\n")

    def test_force_keeps_the_old_results_if_nothing_can_run(self):
        self.script(DEFAULT, FAST, "memory 50000000")
        self.kernrank("run", TINY, "-o one")
        self.kernrank("run", SWEEP, "-o r")
        before = self.read("r")
        for command, status in [
            (f"run {TINY} --device 3", 3),
            (f"run {TINY} --kernel absent.cu", 2),
            (f"run {TINY} --providers nope", 2),
            (f"run {TINY} --candidate nope:a", 2),
            (f"run {TINY} --load nowhere", 2),
            (f"run {TINY} --dump one/data", 2),
            ("run gemm m=4000 n=4000 k=4", 2),
            ("run gemm m=4000,4001 n=4000 k=4", 1),
            ("replay one --device 3", 3),
            ("replay one --load nowhere", 1),
        ]:
            with self.subTest(command):
                self.kernrank(command, "-o r --force", status=status)
                self.assertEqual(self.read("r"), before)

    def test_force_replaces_a_gpus_results_with_the_cpus_only_if_that_is_named(self):
        self.kernrank("run", TINY, "-o gpu")
        self.script("absent")
        for command in f"run {TINY} --budget 0.01", "replay gpu":
            with self.subTest(command):
                (self.folder / "r").write_bytes(self.read("gpu"))
                result = self.kernrank(command, "-o r --force", status=2)
                self.assertRegex(result.stderr, "r: the file holds results of a GPU.*--device cpu")
                self.assertEqual(self.read("r"), self.read("gpu"))
                self.kernrank(command, "-o r --force --device cpu", status=(0, 1))
                self.assertEqual(self.records("r", "conditions")[0]["device"]["kind"], "cpu")
                self.kernrank("run gemm m=5 n=4 k=4 --budget 0.01 -o r --force")
                self.assertEqual(self.finished("r"), [5])

    def test_force_replaces_them_once_something_runs_or_nothing_had_to(self):
        self.script(DEFAULT, FAST, "memory 50000000")
        self.kernrank("run", SWEEP, "-o r")
        self.script(f"{DEFAULT} fault", FAST, "memory 50000000")
        self.kernrank(
            "run", self.write("p", "gemm m=4000 n=4000 k=4", TINY), "-o r --force", status=1
        )
        self.assertEqual(self.finished("r"), [4])
        self.assertEqual(
            [r["outcome"] for r in self.records("r", "summary")], ["skipped", "finished"]
        )
        self.kernrank("run", TINY, "--shard 2/2 -o r --force")
        self.assertEqual(self.json("show r"), [])

    def test_a_dump_that_fails_keeps_the_one_before(self):
        problem = "gemm m=200 n=1 k=200"
        self.kernrank("run", problem, "--dump data")
        before = {path.name: path.read_bytes() for path in (self.folder / "data").iterdir()}
        result = self.kernrank(
            "run", problem, "--load data --dump data", file_limit=99999, status=2
        )
        self.assertIn("a.npy: File too large", result.stderr)
        after = {path.name: path.read_bytes() for path in (self.folder / "data").iterdir()}
        self.assertEqual(after, before)

    def test_a_run_whose_file_is_taken_away_stops_and_keeps_a_copy(self):
        path, copy = self.folder / "r", self.folder / "r.rescued"
        for fate, take_away in [
            ("removed", path.unlink),
            ("renamed", lambda: path.rename(self.folder / "moved")),
            ("replaced", lambda: (self.folder / self.write("mine", "mine")).replace(path)),
            ("changed", lambda: os.truncate(path, 0)),
        ]:
            with self.subTest(fate):
                process = self.start("run", ENDLESS, "--format json -r 1 -o r --force")
                process.stdout.readline()
                take_away()
                printed = 1 + len(process.stdout.readlines())
                said = self.finish(process, status=2).stderr
                self.assertRegex(said, f"r: the file was .*{fate}")
                self.assertEqual("r.rescued holds" in said, fate != "changed")
                if fate != "changed":
                    self.assertEqual(self.finished(copy.name), [*range(1, printed + 1)])
                    copy.unlink()
                if fate == "replaced":
                    self.assertEqual(self.read("r"), b"mine\n")

    def test_results_may_go_to_a_terminal(self):
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.kernrank("run", TINY, "--mode check -r 1 -o /dev/stdout", stdout=theirs)
        self.assertIn(b'"kernrank":"results"', os.read(ours, 64))

    def test_results_may_go_to_a_standard_stream_that_is_a_file(self):
        for number, stream in (1, "stdout"), (2, "stderr"):
            (self.folder / stream).symlink_to(f"/proc/self/fd/{number}")
            with open(self.folder / f"{stream}.log", "ab") as log:
                self.kernrank("run", SWEEP, "-o", stream, **{stream: log})
            self.assertEqual(self.read(f"{stream}.log").count(b'"record":"summary"'), len(ALL))
        self.assertEqual(list(self.folder.glob("*.rescued")), [])

    def test_resume_redoes_what_was_run_otherwise(self):
        for flags, total in [
            ("--check-only", 1),
            ("", 2),
            ("--time-only", 2),
            ("--cache warm", 3),
            ("", 3),
            ("--timer events", 4),
        ]:
            (row,) = self.json("run", TINY, f"count={total} -r 1 -o r --resume", flags)
            self.assertEqual((len(self.records("r", "summary")), row["count"]), (total, total))

    def test_a_second_writer_is_refused(self):
        process = self.start("run", ENDLESS, "-o r")
        process.stdout.readline()
        for flag in ("", "--resume", "--force"):
            self.refuses(f"run {TINY} -o r {flag}", "another kernrank is writing")
        self.kernrank("run", TINY, "-o other")
        self.write("sizes.csv", "m,n,k", "1,2,3")
        for command in (
            "import sizes.csv -o r --force",
            "export h200-gemm -o r --force",
            "dispatch other --measure -o r --force",
            "record -o r --force -- touch started",
        ):
            self.refuses(command, "r: another kernrank is writing")
        self.assertFalse((self.folder / "started").exists())
        self.assertEqual(self.finished("r")[0], 1)

    def test_newer_and_damaged_files_are_refused_by_name(self):
        self.kernrank("run", TINY, "-o r")
        header, *lines = self.read("r").decode().splitlines()
        self.write("newer", header.replace(":2", ":3"), *lines)
        self.write("damaged", header, lines[0], "{oops", *lines[1:])
        for name, message in [("newer", "newer:1: results of format version 3"), ("damaged", ":3")]:
            before = self.read(name)
            for command in ("show", "replay", "list", "compare r", f"run {TINY} --resume -o"):
                self.refuses(f"{command} {name}", message)
            self.assertEqual(self.read(name), before)


class Faults(ProgramTest):
    def assert_survived(self, rows, expected, crashed):
        self.assertEqual(sizes(row for row in rows if row["rank"] == 1), expected)
        self.assertEqual(
            [row["candidate"] for row in rows if row["status"] == "crashed"],
            crashed * len(expected),
        )

    def test_each_culprit_is_a_row_and_the_run_goes_on(self):
        self.script(DEFAULT, "candidate a 1 fault", FAST, "candidate b 1 fault")
        result = self.kernrank("run gemm m=1,2 n=1 k=1 --format json -o r --force")
        self.assert_survived(objects(result.stdout), [1, 2], ["script:a", "script:b"])
        self.assertEqual([result.stderr.count(f"script:{c} crashed") for c in "ab"], [2, 2])
        self.assert_survived(self.json("show r"), [1, 2], ["script:a", "script:b"])

    def test_a_hang_misses_its_deadline(self):
        self.script(DEFAULT, "candidate spin 1 hang=1000", "deadline 1")
        rows = self.json("run", TINY, "--deadline 1")
        self.assert_survived(rows, [4], ["script:spin"])
        self.assertIn("deadline", rows[-1]["reason"])

    def test_nothing_is_printed_twice_or_lost(self):
        self.script(DEFAULT, FAST, "candidate a 1 fault", "memory 50000000")
        profile = "gemm m=4000 n=4000 k=1\ngemm m=1..3 n=1 k=1 count=2\n"
        lines = self.kernrank("run - --format csv", text=profile, status=1).stdout.splitlines()
        self.assertEqual((len(lines), len(set(lines))), (11, 11))
        table = self.kernrank("run /dev/stdin", text=profile, status=1).stdout
        self.assertIn("4 problems, 1 skipped\n", table)
        self.assertIn("300.0 us of 600.0 us", table)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_profile_that_changes_during_the_run(self):
        self.script(DEFAULT, "candidate a 1 fault")
        process = self.start("run", self.write("p", PROFILE), LEAN, "--format json -o r")
        wait_until(lambda: self.read("r"), "the run to start")
        self.write("p", "nonsense")
        self.assert_survived(objects(self.finish(process).stdout), ALL, ["script:a"])

    def test_a_resumed_run_recovers_too(self):
        self.kernrank("run gemm m=2 n=1 k=1 -o r")
        self.script(DEFAULT, "candidate a 1 fault")
        rows = self.json("run gemm m=1..3 n=1 k=1 -o r --resume")
        self.assertEqual(sizes(rows), [1, 1, 2, 2, 2, 3, 3])

    def test_replay_recovers_also_from_a_pipe_and_while_tuning(self):
        self.kernrank("run gemm m=1..3 n=1 k=1 -o r")
        self.script(DEFAULT, FAST + " fault", "candidate a 1 fault", "candidate new 70")
        table = self.kernrank("replay - --retune", text=self.read("r").decode(), status=1).stdout
        self.assertEqual(table.count("verdict"), 1)
        self.assertEqual(table.count("tuned again: script:new"), 3)
        self.assertIn("0 regressed, 3 no longer valid", table)

    def test_a_kernel_file_that_faults_costs_one_row_until_it_changes(self):
        def run(*flags):
            rows = self.json("run", TINY, LEAN, "--kernel script.cu -o r", *flags)
            return {row["candidate"][len("script:") :]: row for row in rows}

        self.script(DEFAULT, *(f"candidate c{i} 1 fault" for i in range(6)), "candidate named 50")
        self.write("script.cu", "// faults")
        rows = run()
        self.assertEqual([row["status"] for row in rows.values()], ["ok", "crashed"])
        self.assertEqual(rows["c0"]["reason"].count("other configurations are not tried"), 1)
        self.assertEqual(list(run("--resume --candidate script:named")), ["named", "default", "c0"])
        self.script(DEFAULT, "candidate c0 10", "candidate c1 20")
        self.assertEqual(list(run("--resume --workspace 1")), ["default", "c0"])
        self.write("script.cu", "// mended")
        self.assertEqual(list(run("--resume --workspace 2")), ["c0", "c1", "default"])

    def test_restarts_are_capped_for_each_problem(self):
        self.script(DEFAULT, *(f"candidate c{i} 1 fault baseline" for i in range(25)))
        self.assertIn("giving up", self.kernrank("run", TINY, LEAN, "-o r", status=3).stderr)
        rows = self.json("run", TINY, LEAN, "-o r --resume")
        self.assertEqual(sum(row["status"] == "crashed" for row in rows), 25)
        self.script(DEFAULT, "candidate a 1 fault")
        self.assert_survived(
            self.json("run gemm m=1..22 n=1 k=1", LEAN), [*range(1, 23)], ["script:a"]
        )


if __name__ == "__main__":
    unittest.main()
