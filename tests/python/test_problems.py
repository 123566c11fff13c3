"""The problems that tensors give, against brute force, and when a winner replaces PyTorch's kernel."""

import itertools
import unittest

from kernrank import _problems
from kernrank._layout import Layout, dense, dense_strides
from kernrank.torch._choice import Race, Times


def layouts():
    """Every tensor without gaps that has up to four axes of the sizes 1, 2 and 3."""
    for rank in range(1, 5):
        for shape in itertools.product((1, 2, 3) if rank < 4 else (1, 2), repeat=rank):
            for order in itertools.permutations(range(rank)):
                steps = dict(zip(order, dense_strides([shape[axis] for axis in order])))
                yield Layout("f32", shape, tuple(steps[axis] for axis in range(rank)))


def offsets(layout, axes):
    steps = [[i * layout.strides[axis] for i in range(layout.shape[axis])] for axis in axes]
    return [sum(each) for each in itertools.product(*steps)]


def terms(layout, axes):
    """For each element of the result, the offsets of its terms in the order of their indices."""
    kept = [axis for axis in range(len(layout.shape)) if axis not in axes]
    return [[start + at for at in offsets(layout, axes)] for start in offsets(layout, kept)]


def numbers(problem, key):
    fields = dict(word.split("=") for word in str(problem).split()[1:])
    return [int(number) for number in fields[key].replace("+", "x").split("x")]


def slope_by_offset(shape, strides, slopes):
    tensor, steps = Layout("", shape, strides), dense_strides(slopes)
    shared = Layout("", shape, [step * (size > 1) for step, size in zip(steps, slopes)])
    return dict(zip(*(offsets(each, range(len(shape))) for each in (tensor, shared))))


class Problems(unittest.TestCase):
    def test_a_canonical_reduction_has_the_same_terms(self):
        for src, indexed in itertools.product(layouts(), (False, True)):
            rank, arrange = len(src.shape), list if indexed else sorted
            for axes in (
                a for n in range(rank) for a in itertools.combinations(range(rank), n + 1)
            ):
                problem = _problems.canonical_reduction(src, axes, indexed)
                if problem:
                    found = terms(dense("", numbers(problem, "shape")), numbers(problem, "axes"))
                    self.assertEqual(found, [arrange(row) for row in terms(src, axes)], src)
                elif any(src.shape[axis] > 1 for axis in axes):
                    self.assertFalse(src.is_contiguous(), src)

    def test_one_row_has_the_form_of_many(self):
        for shape, axes, expected in (
            ((8, 100, 4096), [2], "800x4096 axes=1"),
            ((8, 1, 4096), [2], "8x4096 axes=1"),
            ((1, 1, 4096), [2], "1x4096 axes=1"),
            ((1, 64, 7, 7), [0, 2, 3], "1x64x49 axes=0+2"),
            ((1, 100, 64), [1], "1x100x64 axes=1"),
            ((5, 6), [0, 1], "30 axes=0"),
        ):
            problem = _problems.canonical_reduction(dense("f16", shape), axes, True)
            self.assertEqual(str(problem), f"reduce shape={expected} dtype=f16")

    def test_gaps_and_overlaps_have_no_canonical_form(self):
        for strides in ((8, 1), (0, 1), (-4, 1)):
            self.assertIsNone(
                _problems.canonical_reduction(Layout("", (3, 4), strides), [1], False)
            )

    def test_a_canonical_prelu_gives_each_element_its_slope(self):
        for src in layouts():
            for count in {1, *src.shape[1:2]}:
                slopes = _problems.slopes_of(src, dense("f32", [count]))
                problem = _problems.canonical_prelu(src, slopes)
                shape, own = numbers(problem, "shape"), numbers(problem, "weights")
                found = slope_by_offset(shape, dense_strides(shape), own)
                self.assertEqual(found, slope_by_offset(src.shape, src.strides, slopes.shape), src)


class Choice(unittest.TestCase):
    def test_the_host_counts_outside_a_graph(self):
        def verdicts(ours, own):
            race = Race(Times(*ours), Times(*own))
            return race.wins_on_gpu(), race.wins_eagerly(False), race.wins_eagerly(True)

        self.assertEqual(verdicts((7, 2), (8, 4)), (True, True, False))
        self.assertEqual(verdicts((14, 2), (8, 4)), (True, False, False))
        self.assertEqual(verdicts((14, 3), (8, 26)), (True, True, False))
        self.assertEqual(verdicts((14, 100), (8, 200)), (True, True, True))
        self.assertEqual(verdicts((1, 99), (8, 100)), (False, False, False))


if __name__ == "__main__":
    unittest.main()
