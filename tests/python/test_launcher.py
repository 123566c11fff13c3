"""`python3 -m kernrank.torch` starts a program as Python does, and reaches its child processes."""

import json
import sys
import unittest

from harness import ProgramTest

FACTS = """
import json, sys
print(json.dumps([sys.argv, sys.path, __name__, __spec__ and __spec__.name, sys.flags.optimize,
                  sys.stdout.write_through, "torch" in sys.modules]))
sys.exit(7)
"""
# With no library to load, a warning shows that the hooks were about to be installed.
TRIED = "kernrank.torch leaves PyTorch as it is"


class Launcher(ProgramTest):
    def setUp(self):
        super().setUp()
        self.environment.update(KERNRANK_EXCHANGE="none", KERNRANK_LIBRARY="none")
        self.environment["PYTHONPATH"] += f":{self.folder}"
        self.write("torch.py", "import os", "print('torch sees', os.environ.get('SETTING'))")

    def python(self, *words, **how):
        return self.kernrank(("-B", *words), program=sys.executable, **how)

    def test_the_program_cannot_tell(self):
        self.write("serve.py", FACTS)
        for flags in (
            ("-m", "kernrank.torch"),
            ("-Oum", "kernrank.torch"),
            ("-Oumkernrank.torch",),
        ):
            own = ["-Ou"] * (flags[0] != "-m")
            for program in (("serve.py",), ("-m", "serve"), ("-c", FACTS)):
                words = (*program, "a b", "-m", "--help")
                runs = [self.python(*start, *words, status=7) for start in (own, flags)]
                self.assertEqual(*[json.loads(run.stdout) for run in runs])
                self.assertEqual(runs[1].stderr, "")

    def test_the_program_imports_torch_itself(self):
        lines = "import os, importlib.util; importlib.util.find_spec('torch')\n"
        lines += "os.environ['SETTING'] = 'late'; import torch"
        for words in (
            ("-m", "kernrank.torch", "-c", lines),
            ("-c", f"import kernrank.torch\n{lines}"),
        ):
            result = self.python(*words)
            self.assertEqual(result.stdout, "torch sees late\n")
            self.assertEqual(result.stderr.count(TRIED), 1)
        self.assertIn(TRIED, self.python("-c", "import torch, kernrank.torch").stderr)

    def test_child_processes_get_it_too(self):
        lines = "import subprocess, sys; subprocess.run([sys.executable, '-Bc', 'import torch'])"
        self.assertIn(TRIED, self.python("-m", "kernrank.torch", "-c", lines).stderr)

    def test_the_users_sitecustomize_still_runs(self):
        self.write("sitecustomize.py", "MINE = 'mine'")
        lines = "import sitecustomize; print(sitecustomize.MINE)"
        self.assertEqual(self.python("-m", "kernrank.torch", "-c", lines).stdout, "mine\n")

    def test_outside_the_commands_it_does_nothing(self):
        del self.environment["KERNRANK_EXCHANGE"]
        lines = "import os, torch, kernrank.torch; print(os.environ['PYTHONPATH'])"
        result = self.python("-m", "kernrank.torch", "-c", lines)
        self.assertEqual(result.stdout, f"torch sees None\n{self.environment['PYTHONPATH']}\n")
        self.assertEqual(result.stderr, "")

    def test_bad_usage(self):
        self.assertIn("usage:", self.python("-m", "kernrank.torch", status=2).stderr)
        self.assertIn("usage:", self.python("-m", "kernrank.torch", "--help").stdout)
        self.assertIn("-S", self.python("-Sm", "kernrank.torch", "x.py", status=2).stderr)
        self.assertIn(
            "absent.py", self.python("-m", "kernrank.torch", "absent.py", status=2).stderr
        )


if __name__ == "__main__":
    unittest.main()
