"""Other files as input, and kernrank's own output read back."""

import json
import struct
import unittest

from harness import DEFAULT, FAST, SOURCE, ProgramTest

TRACE = (str(SOURCE / "profiles/recorded/h200-generate.trace"),)
PROFILE = [
    "gemm m=8 n=4 k=16 ta=t types=bf16-f32",
    "gemm m=8 n=4 k=16 types=tf32",
    'gemm m=8 n=2 k=4 order=row batch=2 lda=5 epilogue=bias name="=a|b_c, \\"d\\"" count=3',
    "gemm m=16 n=16 k=16 ta=t types=e4m3 scaling=row",
    "reduce func=max shape=4x8 axes=0+1 name=top count=7",
]
MODEL = {
    "model_type": "llama",
    "hidden_size": 16,
    "intermediate_size": 48,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "vocab_size": 10,
    "torch_dtype": "float16",
}


class Import(ProgramTest):
    def imported(self, text):
        return self.kernrank("import -", text=text).stdout.splitlines()[1:]

    def test_rankings_import_as_the_same_problems(self):
        self.script(DEFAULT, FAST)
        profile = self.write("p", *PROFILE)
        self.kernrank("run p --check-only -o r")
        expected = self.imported(self.kernrank("list", profile).stdout)
        self.assertEqual(len(expected), len(PROFILE))
        for form in "table", "csv", "json", "markdown":
            printed = self.kernrank("show r --format", form).stdout
            self.assertEqual(self.imported(printed), expected, printed)
        printed = self.kernrank("show r --format cugemmprof").stdout
        self.assertEqual(self.imported(printed), [line.split(" name=")[0] for line in expected])

    def test_a_trace_imports_with_its_calls(self):
        for form in "table", "csv", "json", "markdown":
            lines = self.imported(self.kernrank("show", TRACE, "-r 0 --format", form).stdout)
            self.assertEqual(lines[0], "gemm m=14336 n=4096 k=4096 ta=t tb=n types=bf16 count=408")

    def test_a_name_keeps_a_no_break_space(self):
        listed = self.kernrank("list gemm m=1 n=1 k=1", ("name=a\u00a0b",)).stdout
        self.assertIn("a\u00a0b", listed)
        self.assertEqual(self.kernrank("list -", text=listed).stdout, listed)

    def test_a_config_is_an_input(self):
        rows = self.json("list - --tokens 3 --tp 2", text=json.dumps(MODEL))
        self.assertEqual([row["count"] for row in rows], [6, 2, 4, 2, 1])
        self.assertRegex(rows[2]["problem"], "^gemm m=24 n=3 k=16 ta=t tb=n types=f16 ")
        self.refuses("list gemm m=1 n=1 k=1 --tokens 3", "--tokens is for a model")

    def test_loaded_values_that_do_not_fit_are_named(self):
        header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}".ljust(117) + "\n"
        data = b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + struct.pack("2f", 1, 300)
        (self.folder / "src.npy").write_bytes(data)
        result = self.kernrank("run reduce shape=2 dtype=i8 --check-only --load .")
        self.assertIn("src.npy: 1 of 2 values do not fit the range of i8", result.stderr)


if __name__ == "__main__":
    unittest.main()
