"""kernrank.torch with a real PyTorch on the CPU; tests/gpu/test_python.py has it on a GPU."""

import importlib.util
import sys
import unittest

from harness import KERNRANK, SOURCE, ProgramTest

HAS_TORCH = bool(importlib.util.find_spec("torch"))


@unittest.skipUnless(HAS_TORCH, "there is no PyTorch")
class OnHost(ProgramTest):
    def test_hooked_calls_give_what_pytorchs_own_do(self):
        program = (sys.executable, "-B", str(SOURCE / "tests/support/torch_calls.py"), "cpu")
        self.kernrank("record -o p --", program, program=KERNRANK)


if __name__ == "__main__":
    passed = unittest.main(exit=False).result.wasSuccessful()
    sys.exit(1 if not passed else 0 if HAS_TORCH else 77)
