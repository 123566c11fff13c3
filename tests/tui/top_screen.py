"""What the tests of top's screen share."""

import re

from workstation import WorkstationTest

LARGE, SMALL = "gemm m=8 n=4 k=4", "gemm m=4 n=4 k=4"


def names(screen):
    """Those of the table's rows from the top, with a problem cut down to its m."""
    found = re.findall(r"^[▶ ][* ][●○] (gemm m=\d+|\S+)", screen, re.MULTILINE)
    return [name.removeprefix("gemm ") for name in found]


class TopTest(WorkstationTest):
    def wait_names(self, terminal, *expected):
        return terminal.wait_until(lambda s: names(s) == list(expected), f"the rows {expected}")

    def leave_workstation(self, terminal):
        terminal.keys("q")
        # On a slow machine the rankings may take long enough to be asked about.
        if "unsaved ranking" in terminal.wait_match("unsaved ranking|kernrank top"):
            terminal.keys("y")
        return terminal.wait_for("kernrank top")
