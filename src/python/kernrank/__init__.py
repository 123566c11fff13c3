"""Runs the winners of kernrank's results on the GPU tensors of PyTorch, CuPy and others.

    winners = kernrank.load("app.results")
    tokens = winners.argmax(logits, axis=-1)

`kernrank.torch` puts them in the place of PyTorch's own reductions, with no change to a program.
"""

from ._library import Error, NoWinnerError, Operand, Winner
from ._plan import Plan
from ._results import Results, load

__all__ = ["Error", "NoWinnerError", "Operand", "Plan", "Results", "Winner", "load"]
