"""The words of the command line: input, other tools' flags, and the messages for mistakes."""

import os
import unittest

from harness import TINY, ProgramTest


class Input(ProgramTest):
    def listed(self, *arguments, **how):
        return self.kernrank("list", *arguments, **how).stdout

    def test_every_spelling_of_a_problem(self):
        expected = self.listed(TINY)
        self.write("p", TINY)
        self.write("m=4.profile", TINY)
        for arguments in [(TINY,), ("gemm m=4", "n=4", "k=4"), "p", "m=4.profile", "-- p"]:
            self.assertEqual(self.listed(arguments), expected)
        self.assertEqual(self.listed("-", text=TINY), expected)
        self.assertEqual(self.kernrank("--budget 1 list p").stdout, expected)

    def test_a_file_named_like_an_operation(self):
        self.write("gemm", "reduce func=sum shape=8")
        self.assertTrue(self.listed("gemm").startswith("reduce"))
        self.assertTrue(self.listed(TINY).startswith("gemm"))

    def test_a_file_named_like_a_later_command(self):
        self.write("p", "gemm m=7 n=1 k=1")
        for name in "new", "top", "tune":
            self.write(name, TINY)
            said = self.kernrank(name, "p --budget 0.01").stdout
            self.assertLess(said.index(TINY), said.index("m=7"))
        self.assertIn(TINY, self.kernrank("new --budget 0.01").stdout)
        self.assertIn("//kr op gemm", self.kernrank("new gemm").stdout)

    def test_listed_lines_are_a_profile(self):
        lines = self.listed(TINY, "types=f16,f64 count=3", ('name=a "b" #c',))
        self.assertEqual(lines.count("count=3"), 2)
        self.assertEqual(self.listed("-", text=lines), lines)

    def test_flags_of_cugemmprof(self):
        self.assertEqual(
            self.listed("-m 8 -n16 --ta --type 5,6"),
            self.listed("gemm m=8 n=16 k=32 ta=t types=f32,f64"),
        )
        self.assertEqual(self.listed("--all_algo"), self.listed("gemm m=32 n=32 k=32 types=f32"))
        flags = "-m 4 -n 4 -k 4 -d 0 -l 7 -w 1 -t 0.01 --algo 3,5 --tensor_algo 11,7"
        self.assertEqual(len(self.json(flags, "-r 2 -o r")), 2)
        settings = self.records("r", "conditions")[0]["settings"]
        self.assertEqual(
            [settings[key] for key in ("device", "samples", "workspace", "threshold", "algos")],
            ["0", "7", "1", "0.01", "3,5,111,107"],
        )
        self.kernrank("--all_algo", flags, "-o r --force")
        self.assertEqual(self.records("r", "conditions")[0]["settings"]["algos"], "")
        self.assertRegex(self.kernrank("-h").stdout, r"(?s)0  f16-acc16.*5  f32.*9  c64")

    def test_flags_of_reducetensortest(self):
        self.assertEqual(
            self.listed("--dimLengths 4,3,8 --reduceDims 0,2 --reduceOp 3 --indices --verify"),
            self.listed("reduce func=max shape=4x3x8 axes=0+2 indices=yes nan=skip"),
        )
        self.assertIn("nan=propagate", self.listed("--dimLengths 4 --reduceOp 3 --nanPropa"))

    def test_help_topics(self):
        overview = self.kernrank("--help").stdout
        self.assertLess(overview.count("\n"), 90)
        self.assertRegex(overview, r"(?s)Common flags:.*--budget.*--type.*help flags")
        self.assertNotIn("--margin", overview)
        self.assertIn("--margin", self.kernrank("compare --help").stdout)
        self.assertNotIn("--budget", self.kernrank("help compare").stdout)
        self.assertIn("lda", self.kernrank("help gemm").stdout)

    def test_import_feeds_run(self):
        self.write("shapes.csv", "m,n,k", "4,4,4", "4,4,4")
        self.kernrank("import shapes.csv --types f16 -o p")
        self.assertEqual(self.listed("p"), self.listed(TINY, "types=f16 count=2"))
        self.refuses("import shapes.csv -o p", "--force")
        self.refuses("import shapes.csv -o shapes.csv --force", "is an input")
        self.refuses("import shapes.csv --from nothing", "nothing")
        printed = self.kernrank("import shapes.csv")
        self.assertIn("f32", printed.stderr)
        self.kernrank("import shapes.csv -o p --force")
        self.assertEqual(self.read("p").decode(), printed.stdout)


class Mistakes(ProgramTest):
    def test_each_gets_one_clear_line(self):
        self.write("p", TINY)
        self.write("bad.profile", "# comment", TINY + " types=bf61")
        self.write("empty", "# nothing")
        for arguments, *messages in [
            ("", "name a file or a problem"),
            ("rnu p", "did you mean run?"),
            ("run gem m=1", "did you mean gemm?"),
            (("run", "gem m=1"), "did you mean gemm?"),
            ("run nothing", "no operation or file"),
            ("run lost.profile", "lost.profile: No such file"),
            ("run p lost", "lost: No such file"),
            ("run p m=3", "key=value cannot follow a file"),
            ("run tmp", "tmp: Is a directory"),
            ("run bad.profile", "bad.profile:2: types", "did you mean bf16?"),
            ("run empty", "empty: holds no problem"),
            ("run gemm m=0 n=1 k=1", "m: must be at least 1"),
            ("run gemm m=1 n=1", "k: is missing"),
            ("run gemm m=99999999 n=99999999 k=1", "overflow"),
            ("run reduce func=sum shape=4x4 axes=2", "axes"),
            ("run p --budg 1", "--budg", "did you mean --budget?"),
            ("run p -resume", "did you mean --resume?"),
            ("run p --zzzzzz", "unknown flag --zzzzzz"),
            ("run p -z", "unknown flag -z"),
            ("run p --budget", "--budget: needs a value"),
            ("run p --budget soon", '--budget: "soon" is not'),
            ("run p --budget=0", "--budget: must be at least"),
            ("run p --force=yes", "--force: takes no value"),
            ("run p --format jsn", "did you mean json?"),
            ("run p -r -1", "--rank: must be at least 0"),
            ("run p -l 0", "-l: must be at least 1"),
            ("run p --shard 0/2", "--shard", "from 1 to N"),
            ("run p --shard 3/2", "--shard"),
            ("run p --tensor_algo 16", "--tensor_algo", "0 to 15"),
            ("run p --providers scrip", "did you mean script?"),
            ("run p --check-only --time-only", "cannot both"),
            ("run p --budget 1 --total-budget 2", "choose one"),
            ("run p --resume", "needs -o"),
            ("run p -o r --resume --force", "choose one"),
            ("run p -o p --force", "is an input"),
            ("run p -o tmp", "not a folder"),
            ("run p -o lost/r", "lost/r: No such file"),
            ("run p -m 4", "cannot be given as well"),
            ("run -m 4 --dimLengths 4", "earlier flag"),
            ("run gemm m=1,2 n=1 k=1 --dump d", "single problem"),
            ("run p --quick", "not a flag of run"),
            ("show", "needs a results file"),
            ("show p", "p:1: not a kernrank results file"),
            ("compare p", "OLD NEW"),
            ("compare p p --vs", "OLD NEW"),
            ("compare p p -t 5", "--margin"),
            ("devices 0", "takes no operand"),
            ("import", "needs a file"),
            ("help rnu", "did you mean run?"),
        ]:
            with self.subTest(arguments):
                self.refuses(arguments, *messages)

    def test_an_error_in_a_pipe_names_its_line(self):
        self.refuses("run -", "standard input:2: ", text=f"{TINY}\ngemm m=x\n")

    def test_messages_cannot_drive_a_terminal(self):
        for word in ["\x1b[2J", "--\x1b]0;x", os.fsdecode(b"a/\xff\n")]:
            error = self.kernrank(("run", word), status=2).stderr
            self.assertTrue(error[:-1].isprintable(), error)


if __name__ == "__main__":
    unittest.main()
