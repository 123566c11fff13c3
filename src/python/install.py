"""Installs or removes the package for make, in a folder that the Python which runs this searches.

install.py install|uninstall DESTDIR PREFIX PYTHONDIR LIBRARY
"""

from __future__ import annotations

import os
import shutil
import site
import sys
import sysconfig
from pathlib import Path

PACKAGE = Path(__file__).resolve().with_name("kernrank")
SYSTEM_PREFIXES = (Path("/usr"), Path("/usr/local"))


def searched_folders() -> list[Path]:
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [Path(folder) for folder in (*site.getsitepackages(), *user)]


def folder_for(prefix: Path) -> Path:
    """A prefix that is the system's stands for Python's own folder, wherever that is."""
    for folder in searched_folders():
        if prefix in list(folder.parents)[:3]:
            return folder
    if prefix in SYSTEM_PREFIXES:
        return Path(sysconfig.get_path("purelib"))
    return prefix / f"lib/python{sysconfig.get_python_version()}/site-packages"


def main(action: str, stage: str, prefix: str, given: str, library: str) -> None:
    folder = Path(given) if given else folder_for(Path(prefix))
    target = Path(f"{stage}{folder}", PACKAGE.name)
    if target.exists():
        shutil.rmtree(target)
    if action == "install":
        os.umask(0o022)
        for source in [*PACKAGE.rglob("*.py"), PACKAGE / "py.typed"]:
            copy = target / source.relative_to(PACKAGE)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        # The link is relative, so that the installed tree can be moved.
        path = Path(stage + library).resolve().parent / Path(library).name
        (target / path.name).symlink_to(os.path.relpath(path, target.resolve()))
        if folder not in searched_folders():
            print(f"To import kernrank, add {folder} to PYTHONPATH.")


if __name__ == "__main__":
    main(*sys.argv[1:])
