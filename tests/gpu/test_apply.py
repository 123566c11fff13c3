"""record and apply with a real cuBLAS. It needs PyTorch, for memory and reference answers."""

import importlib.util
import json
import sys
import unittest

from gpu import OnGpu, main
from harness import KERNRANK, SOURCE, objects

APPLICATION = ("--", sys.executable, str(SOURCE / "tests/gpu/gemm_application.py"))
NEVER = ["cannot be launched", "failed the check", "no scratch", "do not have", "no problem has"]


@unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
class ApplyTest(OnGpu):
    def real(self, *arguments):
        result = self.kernrank(*arguments, program=KERNRANK)
        print(result.stderr, file=sys.stderr)
        return result

    def make_defaults_lose(self, name):
        """Whatever else was verified then counts as a winner, however slow it is."""
        records = objects(self.read(name).decode())
        for record in records:
            if record.get("baseline"):
                record["time_us"] = 1e9
        self.write(name, *map(json.dumps, records))

    def test_every_kind_of_winner_gives_right_answers(self):
        self.real("record -o app.profile", APPLICATION)
        kinds = {
            "library": ("cublas,cublaslt", ["cublaslt:"]),
            "ours": ("cublas,realign,skinny,skinny_mma", ["realign:", "skinny:", "skinny_mma:"]),
        }
        for name, (providers, _) in kinds.items():
            self.real(f"run app.profile -o {name} --budget 0.2 --advice no --providers {providers}")
            self.make_defaults_lose(name)
        started = {
            name: self.start(f"apply {name} --report --check", APPLICATION, program=KERNRANK)
            for name in kinds
        }
        for name, process in started.items():
            with self.subTest(name):
                result = self.finish(process)
                print(result.stderr, file=sys.stderr)
                self.assertEqual(result.stdout, "all right\n")
                replaced = result.stderr.partition("  replaced\n")[2].partition("passed through")[0]
                for provider in kinds[name][1]:
                    self.assertIn(provider, replaced)
                for reason in NEVER:
                    self.assertNotIn(reason, result.stderr)


if __name__ == "__main__":
    main()
