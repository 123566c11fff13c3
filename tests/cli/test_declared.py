"""Operations from users' files, on the scripted device, whose stand-in for any such kernel doubles
the first input."""

import array
import json
import os
import unittest

from harness import DEFAULT, FAST, KERNRANK, SOURCE, ProgramTest, by_candidate, objects
from operation_files import SMALL, copy_examples, edit, scripted

RUN = "run --budget 0.01 --search exhaustive --kernel swiglu.cu"


class Declared(ProgramTest):
    def setUp(self):
        super().setUp()
        copy_examples(self)

    def redefine(self):
        edit(self, "swiglu.cu", "exp(-x)", "exp(-2 * x)")

    def test_a_sweep_is_checked_ranked_and_opens_without_the_file(self):
        self.script(DEFAULT, FAST, "candidate off 60 wrong", "candidate tail 2 short", "floor 25")
        rows = self.json(RUN, "swiglu tokens=2,3 hidden=8 dtype=f32 -o r")
        self.assertRegex(rows[0]["problem"], r"^swiglu tokens=2 hidden=8 dtype=f32 definition=\w{12}$")
        last = by_candidate(rows)
        self.assertEqual((last["fast"]["rank"], last["fast"]["floor_us"]), (1, 25))
        self.assertRegex(last["off"]["reason"], r"dst\[2, 7\] is ")
        self.assertEqual(last["tail"]["status"], "wrong")
        (self.folder / "swiglu.cu").unlink()
        self.assertEqual(self.json("show r"), rows)
        self.assertEqual(len(self.json("list r")), 2)
        self.assertIn("tokens=3", self.kernrank("dispatch r --by tokens").stdout)
        self.refuses("dispatch r --by tokns", "--by: unknown key", "did you mean tokens")

    def test_the_tolerance_and_the_data_are_the_files(self):
        self.script(DEFAULT, "candidate off 60 wrong", "candidate blind 70 nan-blind")
        edit(self, "swiglu.cu", "uniform(-6, 6) extreme(100)", "uniform(50, 60)")
        problem = f"{SMALL} dtype=f32"
        rows = by_candidate(self.json(RUN, problem))
        self.assertEqual([rows[name]["status"] for name in ("off", "blind")], ["wrong", "ok"])
        edit(self, "swiglu.cu", "uniform(50, 60)", "uniform(50, 60) nan")
        edit(self, "swiglu.cu", "output dst", "output dst tolerance(0.02)")
        rows = by_candidate(self.json(RUN, problem))
        self.assertEqual(rows["off"]["status"], "ok")
        self.assertIn("with NaN", rows["blind"]["reason"])

    def test_a_look_up_in_a_table_may_beat_the_floor(self):
        self.script(DEFAULT, FAST, "floor 900")
        self.assertEqual({row["status"] for row in self.json(RUN, SMALL)}, {"ok"})
        self.script(DEFAULT, "candidate fast 8", "floor 90")
        edit(self, "swiglu.cu", "shape(tokens, hidden) uniform(-2", "shape(99, hidden) reads(hidden) uniform(-2")
        fast = self.json(RUN, SMALL)[0]
        self.assertEqual((fast["status"], fast["floor_us"], fast["gbps"]), ("ok", None, 2 * 9 * 16 / 8e3))

    def test_a_finite_kernel_is_spared_the_nan_of_a_later_input(self):
        edit(self, "swiglu.cu", "gate type(dtype)", "gate type(i32)")
        edit(self, "swiglu.cu", "uniform(-2, 2)", "nan")
        self.script("candidate blind 50 baseline finite", "reference nan-short")  # it must meet none
        self.assertEqual(self.json(RUN, SMALL)[0]["status"], "ok")

    def test_a_file_that_replaces_a_built_in_kernel_is_named(self):
        self.assertEqual(self.kernrank(RUN, SMALL).stderr, "")
        self.script(DEFAULT, "replaces")
        self.assertIn("swiglu.cu races in place of the built-in kernel script;", self.kernrank(RUN, SMALL).stderr)

    def test_tensors_are_dumped_and_loaded_by_their_names(self):
        self.kernrank(RUN, SMALL, "dtype=f32 --dump one")
        self.kernrank(RUN, SMALL, "dtype=f32 --seed 7 --load one --dump two")
        gate, dst = (array.array("f", self.read(f"two/{name}.npy")[-256:]) for name in ("gate", "dst"))
        self.assertEqual(self.read("one/gate.npy"), self.read("two/gate.npy"))
        self.assertEqual([2 * value for value in gate], list(dst))

    def test_a_faulty_reference_ranks_nothing(self):
        edit(self, "swiglu.cu", "extreme(100)", "nan")
        for flag, reason in {
            "short": "swiglu.cu: the reference kernel did not write dst[3, 15]",
            "nan-short": "swiglu.cu: with NaN: the reference kernel did not write",
            "vandal": "the reference kernel changed its input gate",
            "fault": "swiglu.cu: the reference kernel crashed: an illegal memory access",
            "hangs": "swiglu.cu: the reference kernel crashed",
            "failed": "the reference kernel of swiglu: the script says so",
        }.items():
            with self.subTest(flag):
                self.script(DEFAULT, FAST, f"reference {flag}", "deadline 0.3" * (flag == "hangs"))
                result = self.kernrank(RUN, SMALL, "-o r --force", status=2)
                self.assertIn(reason, result.stdout + result.stderr)
                self.assertNotIn(" ok ", result.stdout)
                self.assertNotIn(" wrong ", result.stdout)
                self.assertEqual(self.records("r", "summary")[-1]["outcome"], "skipped")
                self.refuses("export r", "nothing to export")

    def test_definitions_are_never_mixed(self):
        self.kernrank(RUN, SMALL, "-o old")
        edit(self, "swiglu.cu", "// SwiGLU", "// A comment changes nothing.\n// SwiGLU")
        self.assertEqual(self.json("replay old --kernel swiglu.cu")[0]["verdict"], "holding")
        self.assertIn("name that with --kernel", self.kernrank("replay old", status=(1, 2)).stdout)
        self.redefine()
        said = self.kernrank("replay old --kernel swiglu.cu", status=(1, 2)).stdout
        self.assertIn("swiglu.cu has changed since this problem was made", said)
        self.script(DEFAULT, "candidate fast 25")
        self.kernrank(RUN, SMALL, "-o new")
        verdicts = [each["verdict"] for each in self.json("compare old new", status=2)]
        self.assertEqual(verdicts, ["added", "missing"])
        self.assertEqual(len({each["problem"] for each in self.json("list old new")}), 2)
        self.assertEqual(self.kernrank("dispatch old new").stdout.count(" definition="), 2)
        self.refuses(f"list old new {self.write('p', SMALL)}", "p:1: the results hold several")
        self.kernrank(RUN, SMALL, "-o old --resume")
        self.assertEqual(len(self.records("old", "summary")), 2)

    def test_a_damaged_declaration_is_refused(self):
        self.kernrank(RUN, SMALL, "-o r")
        edit(self, "r", "uniform(-2, 2)", "uniform(-3, 3)")
        self.refuses("show r", "r:3: definition: no file or results that were given define swiglu")
        edit(self, "r", "uniform(-3, 3)", "normal")
        self.refuses("show r", "r:3: declaration:7: expected type")

    def test_a_trace_carries_the_declaration(self):
        record, _ = scripted(self, SMALL, "swiglu.cu")
        head, body = objects((SOURCE / "tests/cli/version-1.trace").read_text())
        body["problems"][0], body["declarations"] = record["problem"], [record["declaration"]]
        self.write("t", *(json.dumps(each, separators=(",", ":")) for each in (head, body)))
        self.assertIn(record["problem"], [row["problem"] for row in self.json("show t")])

    def test_a_profile_names_the_file_from_its_own_folder(self):
        (self.folder / "own").mkdir()
        (self.folder / "swiglu.cu").rename(self.folder / "own/swiglu.cu")
        self.write("own/p", "kernel swiglu.cu", "gemm m=4 n=4 k=4", SMALL, "swiglu tokens=1 hidden=2")
        self.assertEqual(len({row["problem"] for row in self.json("run own/p --budget 0.01")}), 3)
        self.assertIn(SMALL, self.kernrank("list -", text=f"kernel own/swiglu.cu\n{SMALL}\n").stdout)
        edit(self, "own/swiglu.cu", "shape(tokens, hidden) uniform(-2", "shape(rows) uniform(-2")
        self.refuses("list own/p", "own/p:3: own/swiglu.cu:11: unknown name rows")
        self.refuses(f"list {self.write('q', 'kernel gone.cu', SMALL)}", "q:2: gone.cu: No such file")
        os.mkfifo(self.folder / "pipe.cu")
        self.refuses(f"list {self.write('q', 'kernel pipe.cu', SMALL)}", "q:2: unknown operation")

    def test_ranges_keep_to_the_valid_sizes(self):
        self.script(DEFAULT, "candidate fast 50 any-size")
        self.kernrank("run --kernel rotary.cu rotary tokens=1 heads=1 channels=2,8,24 --ranges", "--budget 1 -o r")
        (self.folder / "rotary.cu").unlink()
        for channels in range(2, 25):
            served = self.json(f"dispatch r --query channels={channels}", status=(0, 1, 2))
            self.assertEqual(any(each["candidate"] == "script:fast" for each in served), channels % 2 == 0)

    def test_refusals(self):
        self.refuses(f"run {SMALL}", "add --kernel swiglu.cu")
        self.refuses(f"{RUN} {SMALL} --device cpu", "need a GPU", program=KERNRANK)
        self.write("twin.cu", self.read("swiglu.cu").decode())
        self.refuses(f"{RUN} --kernel twin.cu {SMALL}", "both declare swiglu", "//kr op swiglu")
        self.refuses(f"{RUN} swiglu token=4", "did you mean tokens")
        self.refuses("list --kernel rotary rotary channels=7", "rotary: channels must be even")
        self.kernrank(RUN, SMALL, "-o r")
        result = self.kernrank("run r --device cpu", program=KERNRANK, status=2)
        self.assertIn("swiglu is defined by a kernel, so it needs a GPU", result.stdout + result.stderr)

    def test_help_and_new_know_it(self):
        self.assertRegex(self.kernrank("help rotary --kernel rotary").stdout, r"(?s)pairs .*: halves, adjacent")
        text = self.kernrank("new --kernel swiglu.cu swiglu tokens=3").stdout
        self.assertIn("--kernel swiglu.cu --kernel mine.cu swiglu tokens=3", text)
        self.assertIn("\n//kr op swiglu\n", text)
        self.assertIn("//kr launch plain", text)
        self.assertNotIn("//kr input", text)
        (example,) = self.json("list --kernel rotary")
        self.assertIn("rotary tokens=4096", json.dumps(example))


if __name__ == "__main__":
    unittest.main()
