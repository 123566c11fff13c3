"""Importing this, before or after torch, shows PyTorch's own CUDA reductions, prelu, softmax,
norms, topk, and grouped and scaled products to `kernrank record`, `tune` and `apply`. Outside those
commands it does nothing."""

from __future__ import annotations

import importlib.util
import os
import sys
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .._library import Error

__all__: list[str] = []


def _install() -> None:
    """The program must run even if this PyTorch lacks something that the hooks use."""
    try:
        from ._hooks import install

        install()
    except (Error, ValueError, ImportError, AttributeError) as error:
        warnings.warn(f"kernrank.torch leaves PyTorch as it is: {error}", stacklevel=2)


class _AfterTorch:
    """A finder that lets the program import torch itself, once it has set its variables."""

    searching = False

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != "torch" or self.searching:
            return None
        self.searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec and spec.loader:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_install(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == "torch" and self in sys.meta_path:
                    sys.meta_path.remove(self)
                    _install()

            loader.exec_module = execute_and_install
        return spec


if "KERNRANK_EXCHANGE" in os.environ:
    if "torch" in sys.modules:
        _install()
    else:
        sys.meta_path.insert(0, _AfterTorch())
