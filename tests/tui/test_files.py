"""Profiles, results, plots, replay and compare."""

import os
import unittest

from exports import lt, results, row
from harness import DEFAULT, FAST, NARROW_GUARDS, SOURCE, by_candidate
from workstation import TINY, WorkstationTest, candidates, cursor_line

PROFILE = [
    "# two layers",
    "gemm  k=4 n=4 m=4 name=first count=10  # stays",
    "",
    "gemm m=8 n=4 k=4 name=second # edited",
]


class Tensors(WorkstationTest):
    def test_a_wrong_answer_is_dumped_only_with_the_flag(self):
        self.script(DEFAULT, "candidate bad 1 wrong")
        self.quit(self.ranked(TINY))
        self.assertFalse((self.folder / "kernrank-debug").exists())
        self.quit(self.ranked(TINY + " -g"))
        for name in ("d", "d_reference"):
            self.assertTrue(self.read(f"kernrank-debug/{name}.npy").startswith(b"\x93NUMPY"))


class Models(WorkstationTest):
    def test_a_config_opens_as_its_layers(self):
        self.write("config.json", '{"model_type": "gpt2", "n_embd": 8, "n_head": 2, "n_layer": 3}')
        t = self.open("config.json --tokens 2 --tp 2")
        t.wait_for("qkv_proj", "down_proj", "m=12 n=2 k=8")
        t.keys("M")
        t.wait_for("choose with --types")


class Exporting(WorkstationTest):
    def test_the_row_under_the_cursor_is_exported_and_no_file_replaced_unasked(self):
        rows = [lt(1), lt(2, 20, finalist=False), row("cublas:default", 30), lt(3, status="wrong")]
        self.write("tuned.h", "mine")
        t = self.open(f"show {self.write('r', *results({TINY: rows}))}")
        t.wait_for("algo=2")
        t.keys("j", "E", "Enter")
        t.wait_for("Exported to tuned2.h", "cublaslt:algo=2")
        self.assertIn(b"tuned2_gemm(", self.read("tuned2.h"))
        self.assertIn(b"{{0x2,0x2,", self.read("tuned2.h"))
        t.type("Etuned.h\r")
        t.wait_for("tuned.h exists")
        t.keys("n", "j", "E")
        t.wait_for("cublasGemmEx does not say")
        t.keys("j", "E")
        t.wait_for("only a verified row")
        self.quit(t)
        self.assertEqual(self.read("tuned.h"), b"mine\n")


class Profiles(WorkstationTest):
    def test_the_list_adds_up_and_saving_keeps_comments_and_order(self):
        t = self.open(self.write("a.profile", *PROFILE))
        self.settled(t, "2 of 2 done", "save 550.0 us of 1.100 ms (2.00x)")
        t.keys("Down", ">", "d", "+", "d", "D")
        t.wait_for("Deleted", "of 3 done", "(edited)")
        t.command("reduce shape=9")
        t.keys("q")
        t.wait_for("unsaved edits")
        t.keys("n", "C-c")
        t.wait_for("unsaved edits")
        self.quit(t, "w")
        added = ["gemm m=17 n=4 k=4 name=second", "reduce shape=9"]
        wanted = [*PROFILE[:3], "gemm m=16 n=4 k=4 name=second # edited", *added]
        self.assertEqual(self.read("a.profile").decode().splitlines(), wanted)

    def test_an_opened_problem_jumps_the_queue(self):
        self.script(DEFAULT, "candidate fast 50 delay=0.2")
        t = self.open(f"gemm m=1..5000 n=1 k=1 --advice no {NARROW_GUARDS}")
        t.wait_for("of 5000")
        t.keys("l", "End", "Enter")
        t.wait_for("m=5000", "script:fast", "z Stop")

    def test_undone_edits_are_no_edits(self):
        t = self.open(self.write("a.profile", *PROFILE))
        t.wait_for("first")
        t.keys("D", ">")
        t.wait_for("(edited)")
        self.quit(t, "u", "u", "q")

    def test_bad_files_are_named_and_change_nothing(self):
        self.write("bad.profile", TINY, "gemm m=0 n=1 k=1")
        self.write("empty.profile", "# nothing")
        os.mkfifo(self.folder / "pipe")
        t = self.ranked()
        for line, message in [
            ("open bad.profile", "bad.profile:2: m: must be at least 1"),
            ("open empty.profile", "holds no problems"),
            ("open pipe", "not a plain file"),
            ("compare bad.profile", "not a kernrank results file"),
            ("save no/such.results", "No such file"),
        ]:
            t.command(line)
            t.wait_for(message, "script:fast")
        t = self.open("bad.profile")
        self.assertEqual(t.wait_exit(), 2)
        self.assertIn("bad.profile:2", t.screen())
        self.assertTrue(t.is_restored())

    def test_the_picker_walks_folders(self):
        (self.folder / "models").mkdir()
        self.write("models/a.profile", *PROFILE)
        t = self.ranked()
        t.type("omod\r")
        t.wait_for("a.profile", "(shipped profiles)")
        t.keys("Enter")
        t.wait_for("2 of 2 done")
        t.type("oshipped\r")
        t.wait_for(min(path.name for path in (SOURCE / "profiles").glob("*.profile")))


class Results(WorkstationTest):
    def test_saving_asks_before_it_replaces_and_the_file_opens_again(self):
        self.write("mine", "precious")
        t = self.ranked()
        t.keys(">")
        self.settled(t, "m 8")
        t.command("name=label count=3")
        t.type("smine\r")
        t.wait_for("mine exists")
        t.keys("Enter", "n", "s", "Enter")
        t.wait_for("Saved 1 ranking to gemm.results")
        self.assertEqual(self.read("mine"), b"precious\n")
        self.assertEqual({row["name"] for row in self.json("show gemm.results")}, {"label"})
        t.command("save-all mine")
        t.keys("y")
        t.wait_for("Saved 2 rankings")
        self.script("absent")
        t = self.open("gemm.results")
        self.assertEqual(candidates(t.wait_for("saved 2", "m 8")), ["fast", "default", "slow"])

    def test_results_go_to_the_output_file_as_they_come(self):
        self.quit(self.ranked(f"{TINY} -o out.results"))
        self.script(DEFAULT, "candidate unwanted 1")
        self.assertEqual(self.open(f"{TINY} -o out.results").wait_exit(), 2)
        self.assertIn("script:fast", self.ranked(f"{TINY} -o out.results --resume").screen())

    def test_force_keeps_the_output_file_until_something_runs(self):
        t = self.open(f"{TINY} --device 3 --force -o {self.write('out', 'mine')}")
        t.wait_for("device")
        t.wait_idle()
        self.assertEqual(self.read("out"), b"mine\n")
        t.command("set device auto")
        self.settled(t, "Best is")
        self.assertEqual(len(self.json("show out")), 3)

    def test_the_loss_of_the_output_file_is_told_and_costs_no_ranking(self):
        t = self.ranked(f"{TINY} -o out")
        t.command("write out")
        t.keys("y")
        t.wait_for("another kernrank is writing")
        (self.folder / "out").unlink()
        t.keys(">")
        self.settled(t, "out: the file was removed", "m 8", "Best is")
        self.script(DEFAULT, "candidate bomb 10 fault")
        t.keys(">")
        self.settled(t, "script:bomb crashed", "The default is")
        t.command("save-all kept")
        t.wait_for("Saved 3 rankings")

    def test_replay_and_compare_put_regressions_first(self):
        self.kernrank("run gemm m=1,64 n=32 k=32 -o old.results")
        self.script(DEFAULT, "candidate fast 50 per-mflop=200", "candidate new 30", "driver 99.1")
        t = self.open("old.results")
        t.wait_for("V Replay")
        t.keys("V")
        screen = self.settled(t, "1 of 2 regressed", "99.1")
        self.assertRegex(cursor_line(screen), r"m=64 .* regressed")
        self.assertRegex(screen, r"m=1 .* holding")
        t.keys("Enter")
        self.assertEqual(candidates(t.wait_for("script:fast")), ["fast", "default"])
        t = self.ranked("gemm m=64 n=32 k=32")
        t.command("compare old.results")
        t.wait_match(r"50.00 us +30.00 us +1.67x faster")

    def test_a_check_or_a_replay_does_not_displace_a_full_ranking(self):
        self.kernrank(f"run {TINY} -o old.results")
        for number, opened in enumerate((TINY, "old.results")):
            self.script(DEFAULT, FAST, "candidate slow 200")
            t = self.ranked(opened)
            self.script(DEFAULT, FAST, "candidate added 25")
            t.command("set mode check")
            self.settled(t, "script:added")
            t.command(f"save checked{number}")
            t.wait_for("Saved 2 rankings")
            t.command("set mode both")
            self.assertEqual(candidates(self.settled(t, "Best is")), ["fast", "default", "slow"])
            t.command("compare old.results")
            t.keys("V")
            self.settled(t, "holding")
            t.command(f"save replayed{number}")
            t.wait_for(f"to replayed{number}")
            for name in (f"checked{number}", f"replayed{number}"):
                rows = by_candidate(self.json("show", name))
                self.assertEqual([row["rank"] for row in rows.values()], [1, 2, 3])
                self.assertEqual(list(rows), ["fast", "default", "slow"])

    def test_the_later_full_ranking_is_opened_and_resumed(self):
        self.kernrank(f"run {TINY} -o old")
        self.script(DEFAULT, "candidate novel 25")
        self.kernrank(f"run {TINY} -o newer")
        self.script(DEFAULT, "candidate named 10")
        self.kernrank(f"run {TINY} -o newer --resume --candidate script:named")
        for arguments in ("newer old", f"{TINY} -o newer --resume"):
            self.assertEqual(candidates(self.ranked(arguments).screen()), ["novel", "default"])

    def test_a_long_day_keeps_only_recent_rankings(self):
        t = self.open(f"gemm m=1..135 n=1 k=1 --mode check {NARROW_GUARDS}")
        t.keys("l")
        t.wait_for("135 of 135 done")
        t.command("m=1 n=2")
        self.settled(t, "1 of 1 done")

        def forgot(screen):
            if "Saved 65 rankings" not in screen:
                t.type(":save-all all.results\ry")
            return "Saved 65 rankings" in screen

        t.wait_until(forgot)
        t.keys("t")
        t.wait_for("script:fast")


class Plots(WorkstationTest):
    def test_curves_show_dips_and_crossovers_and_open_rankings(self):
        self.script(DEFAULT, "candidate small 10 per-mflop=8000", "candidate large 60")
        self.kernrank("run gemm m=16 n=8,16,24 k=16 -o a.results")
        self.script("candidate default 900 baseline")
        self.kernrank("run gemm m=16 n=32 k=16 -o b.results")
        t = self.open("a.results b.results")
        t.keys("p")
        t.wait_for("TFLOP/s by n", "○", "●")
        t.wait_match(r"dips +▼\n +winner +a +b +b +=")
        t.keys("n")
        t.wait_for("n=32 900.0 us")
        t.keys("Left", "Enter")
        self.assertEqual(candidates(t.wait_for("script:small", "n 24"))[0], "large")
        t.keys("q", "r")
        t.wait_for("FLOP/byte: bound by", "● winner")

    def test_two_swept_fields_make_a_heat_map(self):
        t = self.ranked()
        t.command("reduce shape=2,4x3,5,7 axes=1")
        screen = self.settled(t, "speed-up by shape[1] → and shape[0] ↓")
        self.assertEqual(screen.count("2.00x"), 6 + 2 + 1)  # cells, scale and verdict
        t.keys("Down", "Right")
        t.wait_for("shape=4x5")
        t.keys("x", "m", "y")
        t.wait_for("time by shape[0] at shape[1]=5")
        t.command("gemm m=4 n=4 k=4 types=bf16,e4m3 scaling=tensor,row,block")
        t.wait_for("1 of 4 in the sweep", "by types")
        t.keys("m")
        t.wait_for("by types → and scaling ↓", "y Figure")

    def test_the_list_tells_forms_of_fp8_apart_at_80_columns(self):
        line = "gemm m=1024 n=16 k=1024 ta=t types=e4m3 scaling=row,block accumulate=full,fast"
        t = self.open(line, size=(80, 24))
        t.wait_for("in the sweep")
        t.keys("l")
        t.wait_for("e4m3 row ", "e4m3 row f…", "e4m3 block ", "e4m3 block…")

    def test_the_list_names_a_winners_provider_whole_at_80_columns(self):
        t = self.open("show h200-reduce-prelu", size=(80, 24))
        t.wait_match(r"sum-all-f32 .*x rows\b")


if __name__ == "__main__":
    unittest.main()
