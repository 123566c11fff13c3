"""The shipped operation files, for tests that copy and edit them."""

import json
import re
import shutil

from harness import SOURCE
from packed_results import as_version_1

SMALL = "swiglu tokens=4 hidden=16"


def copy_examples(test):
    for file in (SOURCE / "profiles/operations").glob("*.cu"):
        shutil.copy(file, test.folder)


def copy_walk_through(test):
    """Writes the files of the guide and of the man page, and gives the guide's commands."""
    guide = (SOURCE / "docs/own-operation.md").read_text()
    for name, text in re.findall(r"as `(\w+\.cu)`:\n\n```cuda\n(.*?)```", guide, re.DOTALL):
        test.write(name, text)
    page = (SOURCE / "man/kernrank-operation.7").read_text()
    test.write("axpy.cu", re.search(r"^//kr operation.*?^}", page, re.DOTALL | re.MULTILINE)[0])
    return re.findall(r"^kernrank (.*)", guide, re.MULTILINE)


def edit(test, name, old, new):
    text = test.read(name).decode()
    test.assertIn(old, text)
    (test.folder / name).write_text(text.replace(old, new), encoding="utf-8")


def scripted(test, problem, *files):
    """The record of a problem that the scripted device ranks, and the members that its rows have
    from the last of the kernel files."""
    test.kernrank("run", problem, *(f"--kernel {file}" for file in files), "--budget 0.01 -o made --force")
    records = list(map(json.loads, as_version_1(test.read("made").decode())))
    row = next(each for each in records if "kernel_digest" in each)
    origin = {key: row[key] for key in ("kernel_path", "kernel_digest")}
    return next(each for each in records if "declaration" in each), origin
