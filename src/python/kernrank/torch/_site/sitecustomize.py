"""Python runs this as it starts, under `python3 -m kernrank.torch`. It imports kernrank.torch, and
then leaves sys.path and sitecustomize as they would have been."""

import importlib
import importlib.util
import os
import sys

folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [path for path in sys.path if os.path.abspath(path) != folder]

# This may be another Python than the one that has the package.
package = os.path.dirname(os.path.dirname(folder))
spec = importlib.util.spec_from_file_location("kernrank", os.path.join(package, "__init__.py"))
if spec and spec.loader:
    sys.modules["kernrank"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["kernrank"])
    importlib.import_module("kernrank.torch")

this = sys.modules.pop("sitecustomize")
if importlib.util.find_spec("sitecustomize"):
    importlib.import_module("sitecustomize")
else:
    sys.modules["sitecustomize"] = this
