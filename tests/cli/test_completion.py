"""Completion: what the program offers, and what bash and zsh make of it in a terminal."""

import re
import shutil
import unittest
from pathlib import Path

from harness import SCRIPTED, SOURCE, ProgramTest
from terminal import Terminal

SCRIPTS = SOURCE / "src/cli/completion"
PACKAGE = Path("/usr/share/bash-completion/bash_completion")
AWKWARD = "odd $(touch ran) `touch ran` 'a\" *;=,:.profile"
OPERATIONS = ("gemm", "reduce", "prelu", "softmax", "norm", "topk")
TOPICS = {"flags", "examples"}


class Offers(ProgramTest):
    def offers(self, line):
        """A line that ends in a space ends in an empty word."""
        lines = self.kernrank("complete --", tuple(line.split(" "))).stdout.splitlines()
        fields = [line.split("\t") for line in lines]
        return {each[1] if each[0] == "word" else f"<{' '.join(each)}>" for each in fields}

    def test_every_command_has_the_flags_of_its_help(self):
        listed = self.kernrank("-h").stdout.split("Commands:\n")[1].split("\n\n")[0]
        commands = set(re.findall(r"^  ([a-z]+)", listed, re.MULTILINE)) - {"complete"}
        self.assertEqual(self.offers("help "), commands | set(OPERATIONS) | TOPICS)
        self.assertLess(self.offers("help ") - TOPICS, self.offers(""))
        for command in commands:
            text = self.kernrank("help", command).stdout
            flags = re.findall(r"^  (?:-\w, )?(--?[\w-]+)", text, re.MULTILINE)
            self.assertEqual(self.offers(f"{command} -"), set(flags), command)

    def test_every_operation_has_the_fields_of_its_help(self):
        for operation in OPERATIONS:
            text = self.kernrank("help", operation).stdout.split("Fields:\n")[1]
            keys = {f"{key}=" for key in re.findall(r"^  (\S+)", text, re.MULTILINE)}
            self.assertEqual(self.offers(f"{operation} "), keys)
            self.assertEqual(self.offers(f"-r 1 run {operation} name=a "), keys - {"name="})

    def test_each_place_has_its_own(self):
        for line, expected in {
            "new re": {"reduce"},
            "new reduce fu": {"func="},
            "run --cache ": {"cold", "warm"},
            "run --cache=w": {"warm"},
            "run --device c": {"cpu"},
            "run --budget ": set(),
            "run --resume=": set(),
            "run -o ": {"<files>"},
            "run -o gemm tou": {"tour", "<files>"},
            "run --dump ": {"<folders>"},
            "run --kernel row": {"row_sum", "<files>"},
            "run --nonsense reduce func=sum,arg": {"argmax", "argmin"},
            "run reduce shape=": set(),
            "run -- --ca": {"<files>"},
            "list tour ge": {"<files>"},
            "show tou": {"<files>"},
            "compare a h200-red": {"h200-reduce-prelu", "<files>"},
            "import --from tunab": {"tunableop"},
            "import --types f16,tf": {"tf32"},
            "dispatch --by n,ba": {"batch"},
            "dispatch --query ba": {"batch="},
            "export --to ": {"c"},
            "record -o a ": {"--"},
            "apply a --report -- python --": {"<command 4>"},
            "run --kernel rotary ro": {"rotary", "<files>"},
            "rotary --kernel=rotary --kernel gone.cu pairs=": {"halves", "adjacent"},
            "run --kernel swiglu --by hid": {"hidden"},
            "devices ": set(),
            "help run ": set(),
        }.items():
            self.assertEqual(self.offers(line), expected, line)


class InShell:
    """Types a line with tabs in it, and learns from Enter which words the shell then has."""

    def setUp(self):
        super().setUp()
        (self.folder / "bin").mkdir()
        (self.folder / "bin/kernrank").symlink_to(SCRIPTED)
        (self.folder / self.write("bin/some-application")).chmod(0o755)
        self.write(AWKWARD)
        self.write("rc", "PS1='ready> '", "words() { printf '[%s]' \"$@\"; echo; }", *self.rc)
        path = f"{self.folder}/bin:{self.environment['PATH']}"
        self.environment.update(PATH=path, ZDOTDIR=str(self.folder), INPUTRC="/dev/null")
        (self.folder / ".zshrc").symlink_to("rc")
        self.terminal = Terminal(self.argv, (160, 50), self.environment, self.folder)
        self.addCleanup(self.terminal.close)
        self.terminal.wait_for("ready>")
        self.lines = 0

    def completes(self, typed, *expected):
        self.lines += 1
        self.terminal.type(f"\x0c{typed}\x01words {self.lines} \r")
        screen = self.terminal.wait_match(rf"^\[{self.lines}\].*\nready>")
        printed = re.search(rf"^\[{self.lines}\]\[.*?\](.*)", screen, re.MULTILINE).group(1)
        self.assertEqual(printed, "".join(f"[{word}]" for word in expected), screen)

    def test_tab(self):
        self.completes("kernrank selft\t--qui\t", "selftest", "--quick")
        self.completes(
            "kernrank run --cache w\t--mode=ch\t", "run", "--cache", "warm", "--mode=check"
        )
        self.completes("kernrank prelu cou\t", "prelu", "count=")
        self.completes("kernrank reduce fu\tsum,me\tsha\t8", "reduce", "func=sum,mean", "shape=8")
        self.completes(
            "kernrank run --candidate a:b=1 llm-d\t", "run", "--candidate", "a:b=1", "llm-decode"
        )
        self.completes("~/bin/kernrank run --dump=t\tx", "run", "--dump=tmp/x")
        self.completes("kernrank run --output=scr\t", "run", "--output=script")
        self.completes("kernrank run gem --resume" + "\x02" * 9 + "\t", "run", "gemm", "--resume")

        self.completes(
            "kernrank record --output=a -- some-ap\tscr\t",
            "record",
            "--output=a",
            "--",
            "some-application",
            "script",
        )
        self.completes("kernrank list gemm < scr\t", "list", "gemm")

        self.terminal.type("kernrank run --cache=\t\t")
        self.terminal.wait_for("cold", "warm")
        self.terminal.type("\x01\x0b")

        self.completes("kernrank show od\t", "show", AWKWARD)
        self.completes("kernrank show odd\\ \t", "show", AWKWARD)
        self.completes("kernrank show 'odd $(touch ran'\t", "show", AWKWARD)
        self.completes("kernrank show '$(touch ran)' sc\t", "show", "$(touch ran)", "script")
        self.terminal.type("kernrank reduce $(touch ran) func=`touch ran`,mea\t\x01\x0b")
        self.completes("kernrank import sc\t", "import", "script")
        self.assertFalse((self.folder / "ran").exists())


@unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
class Bash(InShell, ProgramTest):
    argv = ("bash", "--rcfile", "rc")
    rc = (f"source '{SCRIPTS}/bash/kernrank'",)


@unittest.skipUnless(PACKAGE.exists(), "bash-completion is not installed")
class BashWithItsPackage(Bash):
    rc = (f"source {PACKAGE}", "complete -o default -W own-word some-application", *Bash.rc)

    def test_a_command_brings_its_own_completion(self):
        self.completes(
            "kernrank record -- some-application o\t",
            "record",
            "--",
            "some-application",
            "own-word",
        )


@unittest.skipUnless(shutil.which("tmux") and shutil.which("zsh"), "tmux or zsh is not installed")
class Zsh(InShell, ProgramTest):
    argv = ("zsh", "--no-globalrcs")
    # By default Tab first expands the word, before any completion function is asked.
    rc = (
        f"fpath=('{SCRIPTS}/zsh' $fpath)",
        "bindkey -e '^I' complete-word",
        "autoload compinit",
        "compinit -uD",
    )


if __name__ == "__main__":
    unittest.main()
