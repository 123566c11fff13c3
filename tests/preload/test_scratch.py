"""Replaced calls that can be in flight together never get the same scratch memory."""

import unittest

from harness import SOURCE
from preloaded import PreloadTest, direct, events, values

MIB = 1 << 20
PROGRAMMATIC, LAUNCH_ORDER = 1, 2
# Streams 7 and 8 are captured into one graph. A call of m=8 needs 32 MiB, and one of m=7 needs 1000
# bytes. Both functions return a node that follows what the stream has had.
PRELUDE = """
from ctypes import c_void_p
operands = [matrix(seed) for seed in (1, 2, 3)]
def other(stream=7):
    return driver.standin_enqueue(c_void_p(stream))
def call(stream=7, m=8):
    setting('Stream_v2', stream)
    blas.classic('cublasSgemm_v2', handle, (m, 4, 6), *zip(operands, (m, 6, m)))
    return other(stream)
def depend(stream, first=0, second=0, port=0):
    driver.standin_depend(stream, first, second, port)
"""


class ScratchTest(PreloadTest):
    def setUp(self):
        super().setUp()
        self.results(
            {
                "m=8 n=4 k=6": [direct(1, workspace_bytes=32 * MIB)],
                "m=7 n=4 k=6": [direct(1, workspace_bytes=1000)],
                "m=6 n=4 k=6": [direct(1)],
            }
        )

    def apply(self, *lines, flags=""):
        return self.real("apply r --report", flags, self.python(PRELUDE, *lines))

    def blocks(self, *lines):
        """A letter for the memory of each call, in order of first use; '-' if it got none."""
        self.result = self.apply(*lines)
        used = values(self.result.stdout, "matmul", "workspace")
        distinct = list(dict.fromkeys(filter(None, used)))
        return "".join(chr(ord("a") + distinct.index(at)) if at else "-" for at in used)

    def test_the_callers_workspace_is_left_alone(self):
        output = self.apply(
            "for stream in 3, 4, 7, 8: lt(7, stream=stream, workspace=(4096, 1 << 20))"
        ).stdout
        self.assertEqual(values(output, "matmul", "algo"), [1] * 4)
        used = values(output, "matmul", "workspace")
        self.assertNotIn(4096, used)
        self.assertNotEqual(used[2], used[3])

    def steps(self, *lines):
        return [
            f"{name} {members['stream']}" for name, members in events(self.apply(*lines).stdout)
        ]

    def test_a_stream_keeps_its_memory_until_a_call_needs_more(self):
        self.assertEqual(self.blocks("call(3); call(4); call(3, 7); call(4)"), "abab")
        self.assertEqual(
            self.steps("call(3, 7); call(3, 7); call(3); call(3, 7)"),
            ["borrow 3", "matmul 3", "matmul 3", "borrow 3", "return 3", "matmul 3", "matmul 3"],
        )

    def test_each_threads_own_stream_holds_memory_for_one_call(self):
        self.assertEqual(self.steps("call(2); call(2)"), ["borrow 2", "matmul 2", "return 2"] * 2)

    def test_two_threads_on_one_stream_do_not_share_its_memory(self):
        self.assertEqual(
            self.blocks("during_next('product', lambda: call(3)); call(3); call(3)"), "aba"
        )

    def test_streams_keep_bounded_memory_and_the_others_still_get_winners(self):
        for m, keeping in (8, 4), (7, 16):
            steps = self.steps(f"for stream in range(20, 40): call(stream, {m})")
            self.assertEqual(sum(step.startswith("borrow") for step in steps), 20)
            returns = [step for step in steps if step.startswith("return")]
            self.assertEqual(returns, [f"return {stream}" for stream in range(20 + keeping, 40)])

    def test_a_chain_of_calls_shares_one_block(self):
        chain = "for i in range(300): call(m=8 - i % 2); [other() for _ in range(i % 50)]"
        self.assertEqual(self.blocks(chain), "a" * 300)
        self.assertNotIn("borrow", self.result.stdout)

    def test_calls_that_are_made_parallel_on_one_stream_do_not(self):
        lines = "root = other(); left = call(); depend(7, root); right = call(); call()"
        self.assertEqual(self.blocks(lines, "depend(7); call()"), "abbc")

    def test_branches_have_a_block_each_and_hand_them_on_where_they_join(self):
        blocks = self.blocks(
            "for _ in range(20):",
            "    depend(8, other()); call(7); call(8); depend(7, call(7), call(8))",
        )
        self.assertEqual(set(blocks), {"a", "b"})
        for at in range(0, 80, 4):
            self.assertIn(blocks[at : at + 4], ("abab", "baba"))

    def test_a_block_passes_to_only_one_of_the_calls_that_follow_it(self):
        self.assertEqual(self.blocks("depend(8, call(7)); call(8); call(7)"), "aab")

    def test_a_block_is_not_handed_on_while_its_call_is_being_captured(self):
        self.assertEqual(
            self.blocks(
                "depend(8, call(7))",
                "during_next('product', lambda: call(8)); call(7)",
            ),
            "aab",
        )

    def test_only_edges_that_wait_for_a_kernels_end_count(self):
        between = "depend(7, call(), port={}); other(); call()"
        self.assertEqual(self.blocks(between.format(PROGRAMMATIC)), "aa")
        self.assertEqual(self.blocks(between.format(LAUNCH_ORDER)), "ab")
        self.assertEqual(self.blocks(f"depend(7, call(), port={PROGRAMMATIC}); call()"), "ab")

    def test_a_call_too_far_behind_the_last_gets_a_block_of_its_own(self):
        self.assertEqual(self.blocks("call(); [other() for _ in range(5000)]; call()"), "ab")

    def test_a_driver_without_kinds_of_edges(self):
        self.environment["STANDIN_DRIVER"] = self.shared_object(
            "libcuda.so.1", "-DSTANDIN_OLD", SOURCE / "tests/preload/standin_driver.c"
        )
        self.assertEqual(self.blocks("call(); call(); depend(7); call()"), "aab")

    def test_graphs_keep_bounded_scratch_until_they_are_destroyed(self):
        blocks = self.blocks(
            "for i in range(9): call(); call(); driver.standin_end_capture(i == 8)", "call()"
        )
        self.assertRegex(blocks, "^aabbccddeeffgghh--[a-h]$")
        self.assertEqual(values(self.result.stdout, "allocate", "bytes"), [32 * MIB] * 8)
        self.assertIn("2  passed through: there was no scratch memory", self.result.stderr)

    def test_many_graphs_with_small_needs_all_get_their_winners(self):
        result = self.apply("for i in range(1000): call(m=7); driver.standin_end_capture(False)")
        self.assertEqual(len(set(values(result.stdout, "matmul", "workspace"))), 1000)
        self.assertIn("1000 replaced, 0 passed through", result.stderr)

    def test_graphs_can_be_kept_free_of_scratch_memory(self):
        output = self.apply("call(7); call(7, m=6); call(3)", flags="--no-graph-scratch").stdout
        self.assertEqual(values(output, "matmul", "algo"), [0, 1, 1])
        self.assertNotIn("allocate", output)


if __name__ == "__main__":
    unittest.main()
