"""kernrank.torch with a real PyTorch on the CPU; tests/gpu/test_python.py has it on a GPU."""

import importlib.util
import sys
import unittest

from harness import SOURCE

sys.path.insert(0, str(SOURCE / "tests/preload"))
from preloaded import PreloadTest, row
from range_tables import entry, table

HAS_TORCH = bool(importlib.util.find_spec("torch"))


@unittest.skipUnless(HAS_TORCH, "there is no PyTorch")
class OnHost(PreloadTest):
    def test_hooked_calls_give_what_pytorchs_own_do(self):
        program = (sys.executable, "-B", str(SOURCE / "tests/support/torch_calls.py"), "cpu")
        self.real("record -o p --", program)

    def test_without_a_report_only_what_can_win_is_hooked_and_a_loser_is_counted_once(self):
        ranges = table("reduce func=max shape=9x40 axes=1", ["shape[0]"], [entry(1, 9)])
        rows = [row("general:default", baseline=True)]
        self.results({"reduce func=mean shape=6x40 axes=1": rows}, tables=[ranges])
        lines = """if True:
            import torch, torch_on_host
            from kernrank.torch import _choice, _hooks, _replacement
            print(*[name for name in _hooks.OPERATIONS if hasattr(getattr(torch, name), '_original')])
            _replacement.race = lambda *_: _choice.Race(_choice.Times(1, 9), _choice.Times(1, 1))
            call, calls = _replacement.Replacement.call, []
            _replacement.Replacement.call = lambda *words: calls.append(0) or call(*words)
            print(sum(torch.ones(6, 40).mean(1)[0].item() for _ in range(5)), len(calls))
        """
        every = "sum mean amax argmax argmin prelu softmax log_softmax rms_norm layer_norm topk"
        every += " _grouped_mm _scaled_mm"
        for flags, expected in (("", "mean\n5.0 1\n"), ("--report", f"{every}\n5.0 2\n")):
            result = self.real("apply r", flags, ("--", sys.executable, "-Bc", lines))
            self.assertEqual(result.stdout, expected)
        self.assertIn("0 replaced, 5 passed through", result.stderr)


if __name__ == "__main__":
    passed = unittest.main(exit=False).result.wasSuccessful()
    sys.exit(1 if not passed else 0 if HAS_TORCH else 77)
