"""Holds the calls that kernrank.torch hooks to PyTorch's own. It is a program for `kernrank record`
and `apply`, in which every winner is taken to have won its race.

    torch_calls.py record|cuda|cpu [UNITTEST'S ARGUMENTS]

With record, it only makes the calls that need winners.
"""

import contextlib
import copy
import ctypes
import functools
import gc
import io
import itertools
import pickle
import random
import sys
import threading
import unittest
import weakref
from unittest import mock

import torch
import torch.nn.functional as F
from torch._subclasses import FakeTensor, FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

ROLE = sys.argv.pop(1)
DEVICE = "cpu" if ROLE == "cpu" else "cuda"
NAMES = ("sum", "mean", "amax", "argmax", "argmin", "prelu")
OWN = [(where, name, getattr(where, name)) for where in (torch, torch.Tensor) for name in NAMES]
OWN.append((F, "prelu", F.prelu))
ROW_NAMES = ("softmax", "log_softmax", "topk")
OWN += [(at, name, getattr(at, name)) for at in (torch, torch.Tensor) for name in ROW_NAMES]
OWN += [(torch, name, getattr(torch, name)) for name in ("rms_norm", "layer_norm", "_grouped_mm")]
EARLY_TABLE = {torch.sum: "function", torch.Tensor.sum: "method"}
if ROLE == "cpu":
    import torch_on_host

from kernrank import _library
from kernrank.torch import _choice, _hooks, _replacement

WON = _choice.Race(_choice.Times(1, 1), _choice.Times(1, 100))
LOST = _choice.Race(_choice.Times(1, 100), _choice.Times(1, 1))
HOST_BOUND = _choice.Race(_choice.Times(100, 1), _choice.Times(1, 2))
_replacement.race = lambda *_: WON
Run = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3)
launches = []


def count_launches(self, plan, *words, real=_replacement.Replacement.__init__):
    real_run = ctypes.cast(plan.run, Run)

    def run(*arguments):
        status = real_run(*arguments)
        launches.extend([plan.problem] * (not status))
        return status

    _hooks.hide_from_dynamo(run)  # it stands in for C
    plan.run = Run(run)
    real(self, plan, *words)


_replacement.Replacement.__init__ = count_launches


def unhooked(call, *tensors):
    hooks = [vars(where)[name] for where, name, _ in OWN]
    try:
        for where, name, own in OWN:
            setattr(where, name, own)
        return call(*tensors)
    finally:
        for (where, name, _), hook in zip(OWN, hooks):
            setattr(where, name, hook)


def data(*shape, dtype=torch.float32):
    """Small whole numbers, so that sums are exact and extremes tie."""
    return torch.randint(-9, 5, shape, device=DEVICE).to(dtype)


def with_nans():
    x = data(6, 40)
    x[0], x[1, 7], x[1, 30], x[2, 3], x[3] = torch.nan, torch.nan, torch.nan, torch.inf, -torch.inf
    return x


def image():
    return data(2, 3, 4, 10)


def channels_last():
    return image().contiguous(memory_format=torch.channels_last)


def rows(dtype=torch.float32):
    return data(6, 40, dtype=dtype)


def slopes(count=3):
    return torch.arange(1, count + 1, device=DEVICE) / 4


def masked():
    return rows().masked_fill(rows() < -3, -torch.inf)


def distinct(*shape, dtype=torch.float32):
    """PyTorch's topk breaks ties as it likes."""
    return torch.rand(shape, device=DEVICE).argsort(-1).to(dtype)


def experts(dtype=torch.bfloat16):
    """Tokens, weights and the ends of the groups, one of which is empty."""
    ends = torch.tensor([3, 3, 4, 9], dtype=torch.int32, device=DEVICE)
    return data(9, 16, dtype=dtype), data(4, 24, 16, dtype=dtype), ends


def through_experts(x, w, ends):
    return torch._grouped_mm(x, w.transpose(-2, -1), offs=ends, bias=None, out_dtype=None)


# Each is a call and its tensors. These are replaced only where autograd does not record them.
INFERRED = [
    (lambda x, w: F.rms_norm(x, (40,), w, 1e-6), data(2, 3, 40), slopes(40)),
    (lambda x, w: torch.rms_norm(x, [40], w), rows(), slopes(40)),
    (lambda x, w, b: F.layer_norm(x, (40,), w, b), rows(), slopes(40), data(40)),
    (lambda x, w: torch.layer_norm(x, [40], w, w), rows(), slopes(40)),
    (lambda x, w, b: F.layer_norm(x, (4, 10), w, b), image(), data(4, 10), data(4, 10)),
    (lambda x, w, b: torch.layer_norm(x, [40], bias=b, weight=w), rows(), slopes(40), data(40)),
    (lambda x: x.topk(5), distinct(2, 3, 40)),
    (lambda x: torch.topk(x, k=5, dim=1).indices, distinct(6, 40, dtype=torch.bfloat16)),
]
REPLACED = [
    (lambda x: x.sum(-1), rows()),
    (lambda x: torch.sum(x, 1, True), rows()),
    (lambda x: torch.sum(input=x, dim=[-1], keepdim=False, dtype=None), rows()),
    (lambda x: x.sum(-1, keepdim=True), data(2, 1, 3, 40)),
    (lambda x: x.sum(-1), torch.nn.Parameter(rows(), requires_grad=False)),
    (lambda x: x.sum(0), rows().t()),
    (lambda x: x.sum(-1), with_nans()),
    (lambda x: x.sum(), rows()),
    (lambda x: x.sum(()), image()),
    (lambda x: x.sum(None, keepdim=True), channels_last()),
    (lambda x: x.sum(-1, dtype=torch.float32), rows(torch.bfloat16)),
    (lambda x: x.mean(-1, keepdim=True), data(2, 3, 40)),
    (lambda x: x.mean((3, -2)), image()),
    (lambda x: torch.mean(x, (2, 3), True), channels_last()),
    (lambda x: x.mean((0, 2, 3)), image()),
    (lambda x: x.mean(-1), rows(torch.float16)),
    (lambda x: x.amax(-1), rows()),
    (lambda x: torch.amax(x, dim=1, keepdim=True), with_nans()),
    (lambda x: x.amax(-1), rows(torch.int32)),
    (lambda x: torch.argmax(x, dim=-1), rows()),
    (lambda x: x.argmax(1, keepdim=True), with_nans()),
    (lambda x: x.argmin(-1), with_nans()),
    (lambda x: x.argmax(), image()),
    (lambda x: x.argmax(keepdim=True), rows()),
    (lambda x, w: F.prelu(x, w), image(), slopes()),
    (lambda x, w: torch.prelu(x, w), channels_last(), slopes()),
    (lambda x, w: x.prelu(w), with_nans(), slopes(1)),
    (lambda x, w: F.prelu(x, weight=w), rows(), slopes(1)[0]),
    (lambda x: F.softmax(x, dim=-1), data(2, 3, 40)),
    (lambda x: torch.softmax(x, 1, torch.float32), masked()),
    (lambda x: F.log_softmax(x, 1), rows()),
]
LEFT = [
    (lambda x: x.sum(-1), rows(torch.int32)),
    (lambda x: x.sum(-1), rows(torch.bool)),
    (lambda x: x.sum(-1), rows(torch.complex64)),
    (lambda x: x.sum(-1, dtype=torch.float16), rows()),
    (lambda x: x.sum(-1, dtype=float), rows()),
    (lambda x: torch.sum(x, -1, out=x.new_empty(6)), rows()),
    (lambda x: x.sum(axis=-1, keepdims=True), rows()),
    (lambda x: x.sum(-1), data(6, 80)[:, :40]),
    (lambda x: x.sum(-1), data(1, 40).expand(6, 40)),
    (lambda x: x.sum(-1), data(241)[1:].view(6, 40)),
    (lambda x: x.sum(-1), data(3, 2, 40).transpose(0, 1)),
    (lambda x: x.sum(-1), torch._neg_view(rows())),
    (lambda x: x.sum(-1).to_dense(), rows().to_sparse()),
    (lambda x: x.sum(-1), torch._efficientzerotensor((6, 40), device=DEVICE)),
    (lambda x: x.sum(-1), data(0, 40)),
    (lambda x: x.mean(-1), data(6, 0)),
    (lambda x: x.sum(0), data()),
    (lambda x: x.argmax(), rows().t()),
    (lambda x: x.amax(-1), rows(torch.int64)),
    (lambda x, w: F.prelu(x, w), image().double(), slopes().double()),
    (lambda x: x.softmax(0), rows()),
    (lambda x: x.softmax(-1), rows().t()),
    (lambda x: x.softmax(-1), data()),
    (lambda x: x.softmax(-1, dtype=torch.float32), rows(torch.bfloat16)),
    (lambda x: F.layer_norm(x, (40,)), rows()),
    (lambda x, w: F.layer_norm(x, (40,), w), rows(), slopes(40)),
    (lambda x, w: F.rms_norm(x, (40,), w), rows(torch.bfloat16), slopes(40).bfloat16()),
    (lambda x, w: F.rms_norm(x, (40,), w, 1e-6), data(2, 3, 40), slopes(80)[::2]),
    (lambda x: x.topk(5, largest=False).values, distinct(2, 3, 40)),
    (lambda x: x.topk(2, 0).values, rows()),
    (lambda x: x.topk(0).values, rows()),
    (lambda x, w, ends: torch._grouped_mm(x, w.mT.contiguous(), ends), *experts()),
    (lambda x, w, _: torch._grouped_mm(x[:8].view(4, 2, 16), w.mT), *experts()),
]
REFUSED = [
    (lambda x: x.sum(True), rows()),
    (lambda x: x.sum(1.0), rows()),
    (lambda x: x.sum([1.0]), rows()),
    (lambda x: x.sum(-1.0), rows()),
    (lambda x: x.mean((3.0, -2)), image()),
    (lambda x: x.argmax(1, keepdim=1), rows()),
    (lambda x: torch.sum(), rows()),
    (lambda x: x.sum(1, 1), rows()),
    (lambda x: x.sum(keepdim=True), rows()),
    (lambda x: x.sum(2), rows()),
    (lambda x: x.sum((1, -1)), rows()),
    (lambda x: x.sum(1, dim=1), rows()),
    (lambda x: x.mean(-1), rows(torch.int32)),
    (lambda x: x.amax(-1, dtype=None), rows()),
    (lambda x: x.amax(-1), data(6, 0)),
    (lambda x: x.argmax((1,)), rows()),
    (lambda x: torch.sum([x]), rows()),
    (lambda x, w: F.prelu(x, w), image(), slopes(4)),
    (lambda x, w: F.prelu(x, w), image(), slopes().half()),
    (lambda x, w: F.prelu(x, w), data(3), slopes()),
    (lambda x: x.softmax(-1.0), data(2, 3, 40)),
    (lambda x: x.softmax(2), rows()),
    (lambda x, w: F.rms_norm(x, (20,), w, 1e-6), data(2, 3, 40), slopes(20)),
    (lambda x, w: F.rms_norm(x, (40,), w, 1e-6), data(2, 3, 40), slopes(41)),
    (lambda x: x.topk(5.0), distinct(2, 3, 40)),
    (lambda x: x.topk(41), rows()),
    (lambda x, w, ends: through_experts(x, w, ends.long()), *experts()),
    (lambda x, w, ends: through_experts(x, w, ends[1:]), *experts()),
    (lambda x, w, _: through_experts(x, w, None), *experts()),
]


def outcome(call, *tensors):
    try:
        return call(*tensors)
    except (TypeError, RuntimeError, IndexError) as error:
        return type(error), str(error)


def row_sums(x):
    return torch.sum(x, -1) + x.mean(-1) + torch.argmax(x, -1)


def frames_entered(call, *tensors):
    """The Python functions that the call enters, apart from what counts and computes launches."""
    names = []

    def note(frame, event, _):
        if event == "call" and frame.f_back.f_code is call.__code__:
            names.append(frame.f_code.co_name)

    sys.setprofile(note)
    try:
        call(*tensors)
    finally:
        sys.setprofile(None)
    return [name for name in names if name != "run"]


@contextlib.contextmanager
def races_ending(race):
    """Calls are decided afresh within it, and after it."""

    def forget():
        _replacement.races.clear()
        for where, name, _ in OWN:
            vars(where)[name]._settled.clear()
            vars(where)[name]._find.__self__.known.clear()

    forget()
    with mock.patch.object(_replacement, "race", return_value=race):
        yield
    forget()


def reachable_references(root):
    """The count of references to each of the tuples, lists and functions under it. Numbers and the
    like are left out, since all of Python shares them."""
    if not isinstance(root, (tuple, list)):
        return [sys.getrefcount(root)] if callable(root) and not isinstance(root, type) else []
    below = [count for item in root for count in reachable_references(item)]
    return [sys.getrefcount(root), *below] if root else []


class Calls(unittest.TestCase):
    def agrees(self, call, *tensors, replaced=None):
        expected = unhooked(outcome, call, *tensors)
        for _ in range(1 if replaced is None else 3):  # a call is raced, settled, and then repeated
            launches.clear()
            found = outcome(call, *tensors)
            self.assertIs(type(found), type(expected))
            if type(expected) is tuple:
                self.assertEqual(found, expected)
            else:
                torch.testing.assert_close(found, expected, equal_nan=True, check_stride=True)
            if replaced is not None:
                self.assertEqual(len(launches), replaced)
        return found

    def test_replaced_calls(self):
        for number, case in enumerate(REPLACED):
            with self.subTest(number):
                self.assertIsInstance(self.agrees(*case, replaced=1), torch.Tensor)

    def test_norms_and_topk_are_replaced_unless_autograd_records_them(self):
        for number, (call, *tensors) in enumerate(INFERRED):
            with self.subTest(number):
                self.assertIsNot(type(self.agrees(call, *tensors, replaced=1)), tuple)
                tensors = [tensor.detach().requires_grad_() for tensor in tensors]
                for recording in (True, False, True):
                    with torch.set_grad_enabled(recording):
                        self.agrees(call, *tensors, replaced=not recording)

    def test_tensors_between_other_arguments_and_two_results_settle_too(self):
        def call(x, weight, bias):
            return torch.layer_norm(x, (40,), weight, bias, 1e-5)

        for _ in range(2):  # the entry must not hold on to the first tensors
            self.settles(call, rows(), data(40), data(40), replaced=1)
        self.settles(lambda x: torch.topk(x, 5), distinct(6, 40), replaced=1)

    def test_experts_settle_with_their_ends_as_a_keyword_and_follow_the_routing(self):
        x, w, ends = experts()
        for routing in ([3, 3, 4, 9], [0, 9, 9, 9], [1, 2, 3, 9]):
            self.agrees(through_experts, x, w, ends.new_tensor(routing), replaced=1)
        self.assertEqual(frames_entered(through_experts, x, w, ends), [])
        self.assertIn("grouped m=24 n=9 k=16 groups=4 sizes=zipf types=bf16", launches)
        self.agrees(through_experts, x, w.requires_grad_(), ends, replaced=0)
        with torch.no_grad():
            self.agrees(through_experts, x, w, ends, replaced=1)

    @unittest.skipUnless(ROLE == "cpu", "PyTorch may give it to cuBLASLt")
    def test_row_scales_are_replaced_unless_pytorch_calls_cublas(self):
        def plain(x, w, scale_a, scale_b, bias=None, **_):
            return (x.double() @ w.double() * scale_a * scale_b + bias).bfloat16()

        hook, fp8 = torch._scaled_mm, torch.float8_e4m3fn
        for tokens, calls_of_cublas in ((5, itertools.repeat(0)), (6, itertools.count())):
            tensors = data(tokens, 16, dtype=fp8), data(32, 16, dtype=fp8).t()
            tensors += slopes(tokens)[:, None], slopes(32)[None], data(32, dtype=torch.bfloat16)
            launches.clear()
            _replacement.reaches_cublas.clear()
            context = hook._context._replace(original=plain)
            counting = mock.patch.object(_library, "cublas_calls", calls_of_cublas.__next__)
            with mock.patch.multiple(hook, _original=plain, _context=context), counting:
                for _ in range(4):
                    found = hook(*tensors[:4], bias=tensors[4], out_dtype=torch.bfloat16)
                    torch.testing.assert_close(found, plain(*tensors))
            self.assertEqual(len(launches), 3 if tokens == 5 else 0)

    def test_calls_that_are_left_to_pytorch_even_after_a_like_call(self):
        self.test_replaced_calls()
        for number, case in enumerate(LEFT):
            with self.subTest(number):
                self.assertIsInstance(self.agrees(*case, replaced=0), torch.Tensor)

    def settles(self, call, *tensors, replaced):
        self.agrees(call, *tensors, replaced=replaced)
        self.assertEqual(frames_entered(call, *tensors), [])

    def test_a_settled_call_enters_no_python_frame(self):
        weight = torch.nn.Parameter(slopes())
        cases = [
            (lambda x: x.mean(-1, keepdim=True), data(2, 3, 40)),
            (lambda x: torch.sum(x, [-1]), rows()),
            (lambda x: (x.mean,)[0]((3, -2)), image()),
            (lambda x: F.prelu(x, weight), image()),
        ]
        for race, case in itertools.product((WON, LOST, HOST_BOUND), cases):
            with self.subTest(race=race, case=cases.index(case)), races_ending(race):
                with torch.no_grad():
                    self.assertIn("_decide", frames_entered(*case))
                    self.settles(*case, replaced=race is WON)
                self.agrees(*case, replaced=race is WON)
        self.settles(lambda x: x.sum(-1), rows(torch.int32), replaced=0)
        self.settles(lambda x: x.sum(-1), data(6, 80)[:, :40], replaced=0)
        self.settles(lambda x: x.sum(axis=-1), rows(), replaced=0)

    def test_a_call_that_settled_without_autograd_still_gets_a_gradient(self):
        x = rows().requires_grad_()
        with torch.no_grad():
            self.settles(lambda x: x.sum(-1), x, replaced=1)
        self.assertTrue(x.sum(-1).requires_grad)

    @unittest.skipUnless(ROLE == "cpu", "it pretends a capture")
    def test_a_winner_that_costs_the_host_too_much_is_still_captured(self):
        with races_ending(HOST_BOUND):
            self.settles(lambda x: x.sum(-1), rows(), replaced=0)
            torch_on_host.cuda.capturing.append(True)
            self.agrees(lambda x: x.sum(-1), rows(), replaced=1)
            torch_on_host.cuda.capturing.clear()
            self.settles(lambda x: x.sum(-1), rows(), replaced=0)

    def test_calls_leak_no_references(self):
        x, shifted, axes = rows(), data(241)[1:].view(6, 40), [-1]
        whole, hook = rows(torch.int32), vars(torch.Tensor)["sum"]

        def counts_after(rounds):
            for _ in range(rounds):
                results = [x.sum(axes, keepdim=True), shifted.sum(axes, keepdim=True)]
                results += [whole.sum(axes), (x.sum,)[0](-1), torch.Tensor.sum(x, axis=axes)]
                results += x.topk(5)
                outcome(lambda: x.sum(2))
                outcome(lambda: x.sum([1.0]))
                results = [weakref.ref(result) for result in results]
                self.assertFalse(any(result() is not None for result in results))
            launches.clear()
            gc.collect()
            held = (x, shifted, whole, axes, hook, torch.Tensor, torch.int32, torch.float32)
            tuples = reachable_references((hook._context, *hook._settled.values()))
            return [*map(sys.getrefcount, held), *tuples], sys.getallocatedblocks()

        for race in (WON, LOST):
            with self.subTest(race), races_ending(race):
                (before, blocks), (after, more_blocks) = counts_after(20), counts_after(500)
                self.assertEqual(after, before)
                self.assertLess(more_blocks - blocks, 250)

    def test_threads_call_while_entries_are_dropped(self):
        def work():
            agreed.extend(torch.equal(x.sum(-1), expected) for _ in range(200))

        x, agreed, hook = rows(), [], vars(torch.Tensor)["sum"]
        expected = unhooked(lambda: x.sum(-1))
        threads = [threading.Thread(target=work) for _ in range(3)]
        for thread in threads:
            thread.start()
        while any(thread.is_alive() for thread in threads):
            hook._settled.clear()
            hook._find.__self__.known.clear()
            threads[-1].join(0.001)
        self.assertEqual(agreed, [True] * 600)

    def test_a_list_of_axes_may_change_between_calls(self):
        axes = [-1]
        self.agrees(lambda x: x.sum(axes), rows(), replaced=1)
        axes.append(0)
        self.agrees(lambda x: x.sum(axes), rows(), replaced=1)

    def test_errors_are_pytorchs_own_even_after_a_like_call(self):
        self.test_replaced_calls()
        for number, case in enumerate(REFUSED):
            with self.subTest(number):
                self.assertIsInstance(self.agrees(*case, replaced=0), tuple)

    @unittest.skipUnless(ROLE == "cpu", "it needs a winner for every problem")
    def test_random_layouts(self):
        draw, replaced = random.Random(1), 0
        for _ in range(3000):
            rank = draw.randint(1, 4)
            x = data(*draw.choices((1, 1, 2, 3), k=rank))
            x = x.permute(draw.sample(range(rank), rank)) if draw.random() < 0.6 else x
            name, dims = draw.choice(NAMES), draw.sample(range(-rank, 0), draw.randint(0, rank))
            options = [next(iter(dims), None) if "arg" in name else dims, draw.random() < 0.5]
            options = [slopes(draw.choice((1, *x.shape[1:2])))] if name == "prelu" else options
            with self.subTest(name=name, shape=x.shape, strides=x.stride(), options=options):
                self.agrees(lambda x, n=name, o=options: getattr(x, n)(*o), x)
            replaced += len(launches)
        self.assertGreater(replaced, 1000)

    @unittest.skipUnless(ROLE == "cpu", "it needs a plan that can be made to fail")
    def test_a_winner_that_cannot_be_launched_does_not_race(self):
        before = dict(_replacement.races)
        with mock.patch.object(torch_on_host.HostPlan, "compute", return_value=1) as compute:
            for _ in range(3):
                self.agrees(lambda x: x.sum(-1), data(6, 41), replaced=0)
        self.assertEqual((compute.call_count, _replacement.races), (1, before))

    def test_first_and_second_derivatives(self):
        def derivatives(call, *tensors):
            tensors = [tensor.detach().requires_grad_() for tensor in tensors]
            first = torch.autograd.grad(
                call(*tensors).square().nansum(), tensors, create_graph=True
            )
            second = torch.autograd.grad(sum(g.square().nansum() for g in first), tensors)
            return [g.detach().contiguous() for g in (*first, *second)]

        for number, (call, *tensors) in enumerate(REPLACED):
            if call(*tensors).is_floating_point():
                with self.subTest(number):
                    self.agrees(functools.partial(derivatives, call), *tensors)
                    self.assertTrue(launches)

    def test_a_sum_does_not_keep_its_input(self):
        def change_afterwards(x):
            x = x.detach().requires_grad_()
            y = x * 2
            total = y.sum(-1)
            y += 1
            total += 1
            return torch.autograd.grad(total, x, torch.ones_like(total))[0]

        self.agrees(change_afterwards, rows(), replaced=1)

    def test_a_module_under_checkpointing(self):
        def gradient(x):
            layer = torch.nn.PReLU(3, device=DEVICE)
            checkpoint(layer, x, use_reentrant=False).backward(x)
            return layer.weight.grad

        self.agrees(gradient, image(), replaced=2)

    def test_inference_mode_and_a_default_device(self):
        for context in (torch.inference_mode(), torch.device(DEVICE)):
            with context:
                self.agrees(row_sums, rows(), replaced=3)

    def test_deterministic_mode_keeps_pytorchs_kernels(self):
        self.agrees(row_sums, rows(), replaced=3)
        torch.use_deterministic_algorithms(True)
        self.addCleanup(torch.use_deterministic_algorithms, False)
        self.settles(row_sums, rows(), replaced=0)
        torch.use_deterministic_algorithms(False)
        self.settles(row_sums, rows(), replaced=3)

    def test_autocast(self):
        self.agrees(lambda x: x.sum(-1), rows(torch.bfloat16))
        with torch.autocast(DEVICE):
            self.agrees(lambda x: x.sum(-1), rows(torch.bfloat16), replaced=ROLE == "cuda" or None)
            self.agrees(lambda x: x.mean(-1), rows(torch.float16), replaced=1)
            if ROLE == "cuda":
                self.agrees(lambda x, w: F.prelu(x, w), image(), slopes(), replaced=0)

    def test_subclasses_see_the_functions_that_they_know(self):
        late_table = {torch.sum: "function", torch.Tensor.sum: "method"}

        class Watcher(torch.Tensor):
            @classmethod
            def __torch_function__(cls, func, types, args=(), kwargs=None):
                return EARLY_TABLE[func], late_table[func], func is torch.sum

        class Plain(torch.Tensor):
            pass

        x = rows().as_subclass(Watcher)
        self.assertEqual(torch.sum(x), ("function", "function", True))
        self.assertEqual(x.sum(), ("method", "method", False))
        self.assertIs(type(self.agrees(row_sums, rows().as_subclass(Plain), replaced=0)), Plain)
        masked = torch.masked.masked_tensor(rows(), rows() > -5)
        self.agrees(lambda x: torch.sum(x, -1).get_data(), masked)

    def test_a_function_mode_sees_a_call_that_has_only_keywords(self):
        class Watcher(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, func, types, args=(), kwargs=None):
                seen.append(func)
                return func(*args, **kwargs or {})

        seen, x = [], rows()
        with Watcher():
            torch.sum(input=x, dim=-1)
        self.assertEqual(seen, [torch.sum])

    def test_a_dispatch_mode_sees_the_operator(self):
        class Watcher(TorchDispatchMode):
            def __torch_dispatch__(self, func, types, args=(), kwargs=None):
                seen.append(func)
                return func(*args, **kwargs)

        seen, x = [], rows()
        self.agrees(lambda x: x.sum(-1), x, replaced=1)
        with Watcher():
            x.sum(-1)
        self.assertEqual(seen, [torch.ops.aten.sum.dim_IntList])

    def test_the_modes_of_pytorchs_own_tracers_see_it_too(self):
        x, other = rows(), rows()
        self.agrees(row_sums, x, replaced=3)
        with FakeTensorMode(allow_non_fake_inputs=True):
            self.assertIsInstance(x.sum(-1), FakeTensor)
        torch.testing.assert_close(make_fx(row_sums)(x)(other), unhooked(row_sums, other))

    def test_transforms(self):
        def tangent(x):
            with forward_ad.dual_level():
                return forward_ad.unpack_dual(forward_ad.make_dual(x, x).sum(-1)).tangent

        self.agrees(row_sums, rows(), replaced=3)
        self.agrees(torch.func.vmap(row_sums), data(2, 6, 40), replaced=0)
        self.agrees(torch.func.jacrev(row_sums), rows(), replaced=0)
        self.agrees(torch.func.functionalize(row_sums), rows(), replaced=0)
        self.agrees(tangent, rows(), replaced=0)

    def test_captured_programs(self):
        class Model(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.PReLU(device=DEVICE)

            def forward(self, x):
                return row_sums(self.layer(x))

        def saved(program):
            file = io.BytesIO()
            torch.jit.save(program, file)
            return torch.jit.load(io.BytesIO(file.getvalue()))

        model, x = Model(), rows()
        model(x)
        makers = {
            "script": lambda: saved(torch.jit.script(model)),
            "trace": lambda: saved(torch.jit.trace(model, rows(), check_trace=False)),
            "fx": lambda: pickle.loads(pickle.dumps(torch.fx.symbolic_trace(model))),
            "export": lambda: torch.export.export(model, (rows(),)).module(),
            "strict export": lambda: torch.export.export(model, (rows(),), strict=True).module(),
            "compile": lambda: torch.compile(model, backend="aot_eager", fullgraph=True),
        }
        for name, make in makers.items():
            with self.subTest(name):
                torch.testing.assert_close(make()(x), unhooked(model, x))

    def test_compile_makes_the_graph_that_it_would_without_hooks(self):
        def program(x):
            return torch.Tensor.sum(x) + F.prelu(x, x[0]).amax(1) + sum(map(torch.mean, x[:2]))

        def code_of(function):
            torch.compiler.reset()
            backend = mock.Mock(side_effect=lambda graph, inputs: graph, spec=["__call__"])
            torch.compile(function(), backend=backend, fullgraph=True)(rows())
            return backend.call_args[0][0].code

        for function in (lambda: program, lambda: torch.argmin):
            self.assertEqual(code_of(function), unhooked(code_of, function))

    def test_code_that_compile_leaves_to_python_is_not_compiled_through_the_hooks(self):
        backend = mock.Mock(side_effect=lambda graph, inputs: graph, spec=["__call__"])
        left = torch.compiler.disable(row_sums, recursive=False)
        self.agrees(torch.compile(lambda x: left(x), backend=backend), rows(), replaced=3)
        backend.assert_not_called()

    def test_hooks_pass_for_the_functions(self):
        for (where, name, own), clone in itertools.product(OWN, (copy.deepcopy, copy.copy)):
            hook = getattr(where, name)
            self.assertEqual((hook.__name__, hook.__doc__), (own.__name__, own.__doc__))
            self.assertEqual(clone(hook), own)
        self.assertEqual(pickle.loads(pickle.dumps(torch.mean)), torch.mean)

    @unittest.skipUnless(ROLE == "cuda", "it needs a GPU")
    def test_streams_and_graphs(self):
        x, stream, graph = rows(), torch.cuda.Stream(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(10**7)
            late = row_sums(x.neg_())
        stream.synchronize()
        torch.testing.assert_close(late, unhooked(row_sums, x))
        launches.clear()
        with torch.cuda.graph(graph):
            captured = row_sums(x)
        self.assertEqual(len(launches), 3)
        x.copy_(rows())
        graph.replay()
        torch.testing.assert_close(captured, unhooked(row_sums, x))


if ROLE == "record":
    for call, *tensors in [*REPLACED, *INFERRED, (through_experts, *experts())]:
        call(*tensors)
else:
    unittest.main(warnings="ignore")
