"""The PyTorch side of applications.py: one pass over some workloads, a line of JSON for each.

    application_steps.py record|plain|apply FOLDER WORKLOAD...

It starts once standard input has ended. `record` only takes a few steps. `plain` also leaves in
FOLDER what the same weights and data give in a wider type, and both other passes are held to that.
Without a GPU the models shrink, which serves to try the script and for nothing else.
"""

from __future__ import annotations

import collections
import functools
import statistics
import sys
import time
import traceback
from pathlib import Path
from typing import Any, Callable, Dict, List

import torch
from device_trace import Launch, busy_us, trace_calls, wait_for_gpu
from processes import print_object
from transformers import (
    DynamicCache,
    GPT2Config,
    GPT2LMHeadModel,
    LlamaConfig,
    LlamaForCausalLM,
    ViTConfig,
    ViTForImageClassification,
)

Outputs = Dict[str, List[torch.Tensor]]
Step = Callable[[], Outputs]
Cast = Callable[[Any], Any]  # gives a module or a tensor the type of the run

STEPS = 7
WALL_US = 1e6  # the host's speed wanders, so wall times need more steps


def sized(real: int, trial: int) -> int:
    return real if torch.cuda.is_available() else trial


def gpt2(cast: Cast) -> Step:
    no_dropout = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}
    config = GPT2Config(n_layer=sized(12, 1), use_cache=False, **no_dropout)
    model = cast(GPT2LMHeadModel(config)).train()
    tokens = torch.randint(config.vocab_size, (sized(8, 1), sized(1024, 4)))

    def step() -> Outputs:
        model.zero_grad()
        loss = model(tokens, labels=tokens).loss
        loss.backward()
        return {"loss": [loss.detach()], "gradients": [p.grad for p in model.parameters()]}

    return step


def decode(batch: int, cast: Cast) -> Step:
    """Llama 3 8B cut to 8 layers and its head, with 512 tokens behind it."""
    config = LlamaConfig(
        vocab_size=sized(128256, 500),
        hidden_size=sized(4096, 256),
        intermediate_size=sized(14336, 512),
        num_hidden_layers=8,
        num_attention_heads=32,
        num_key_value_heads=8,
    )
    model = cast(LlamaForCausalLM(config)).eval().requires_grad_(False)
    tokens = torch.randint(config.vocab_size, (batch, 1))
    cache = DynamicCache(config=config)
    for layer in range(config.num_hidden_layers):
        keys, values = cast(torch.randn(2, batch, 8, 512, config.head_dim))
        cache.update(keys, values, layer)

    def step() -> Outputs:
        logits = model(tokens, past_key_values=cache).logits
        cache.crop(-1)
        return {"logits": [logits]}

    return step


def vit(cast: Cast) -> Step:
    """ViT-B/16. Attention is spelt out, so that it makes batched calls."""
    config = ViTConfig(num_hidden_layers=sized(12, 1), num_labels=1000, attn_implementation="eager")
    model = cast(ViTForImageClassification(config)).eval().requires_grad_(False)
    images = cast(torch.randn(sized(16, 1), 3, 224, 224))
    return lambda: {"logits": [model(images).logits]}


class Graph:
    """Linear layers that call for different winners: two skinny, an unaligned and a plain one."""

    # tokens, inputs, outputs, bias
    LAYERS = (
        (1, 4096, 4096, False),
        (16, 4096, 4096, True),
        (1024, 768, 50257, False),
        (128, 14336, 4096, True),
    )

    def __init__(self, cast: Cast) -> None:
        self.layers, self.inputs = [], []
        for tokens, inputs, outputs, bias in self.LAYERS:
            layer = torch.nn.Linear(sized(inputs, 8), sized(outputs, 8), bias)
            self.layers.append(cast(layer).requires_grad_(False))
            self.inputs.append(cast(torch.randn(tokens, layer.in_features)))
        self.graph = None
        if torch.cuda.is_available():
            self.eager()
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.outputs = self.eager()
        # Whatever ran during the capture, instead of being captured, now has the wrong answer.
        wait_for_gpu()
        for tensor in self.inputs:
            tensor.neg_()

    def eager(self) -> Outputs:
        return {"outputs": [torch.tanh(f(x)) for f, x in zip(self.layers, self.inputs)]}

    def __call__(self) -> Outputs:
        if self.graph is None:
            return self.eager()
        self.graph.replay()
        return self.outputs


# The maker of the step, its type, and the wider type of its reference.
WORKLOADS: dict[str, tuple[Callable[[Cast], Step], torch.dtype, torch.dtype]] = {
    "gpt2": (gpt2, torch.bfloat16, torch.float32),
    "decode1": (functools.partial(decode, 1), torch.bfloat16, torch.float32),
    "decode16": (functools.partial(decode, 16), torch.bfloat16, torch.float32),
    "vit": (vit, torch.float32, torch.float64),
    "graph": (Graph, torch.bfloat16, torch.float32),
}


def build(name: str, wide: bool = False) -> Step:
    make, own_type, wide_type = WORKLOADS[name]
    torch.manual_seed(1)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        return make(lambda thing: thing.to(own_type).to(wide_type if wide else own_type))


def wall_us(step: Callable[[], object]) -> float:
    wait_for_gpu()
    start = time.perf_counter()
    step()
    wait_for_gpu()
    return (time.perf_counter() - start) * 1e6


def traced_steps(step: Step) -> list[list[Launch]]:
    if not isinstance(step, Graph):
        return trace_calls(step, STEPS, operators=True)
    # A replay runs no operators, so its kernels are told apart by their names outside the graph.
    eager = trace_calls(step.eager, 1, operators=True)
    others = {launch.name for call in eager for launch in call if not launch.by_gemm}
    replays = trace_calls(step, STEPS)
    return [[k._replace(by_gemm=k.name not in others) for k in call] for call in replays]


def gpu_figures(step: Step) -> dict[str, object]:
    steps = traced_steps(step)
    if not steps:
        return {}
    gemms = [[launch for launch in launches if launch.by_gemm] for launches in steps]
    kernels: dict[str, float] = collections.defaultdict(float)
    for launch in gemms[0]:
        kernels[launch.name] += launch.duration_us
    return {
        "gpu_us": statistics.median(map(busy_us, steps)),
        "gemm_us": statistics.median(map(busy_us, gemms)),
        "gemm_kernels_us": kernels,
    }


def errors(outputs: Outputs, reference: Outputs) -> dict[str, float]:
    """|x - reference| / |reference| over all tensors of a kind, and for the worst of several."""
    found = {}
    for kind, expected in reference.items():
        gaps = torch.stack([(x.to(e.dtype) - e).norm() for x, e in zip(outputs[kind], expected)])
        sizes = torch.stack([e.norm() for e in expected])
        found[kind] = float(gaps.norm() / sizes.norm())
        if len(expected) > 1:
            found[f"{kind}, worst tensor"] = float((gaps / sizes).max())
    return found


def run(role: str, folder: Path, name: str) -> None:
    step = build(name)
    step()
    wait_for_gpu()
    if role == "record":
        return
    walls = [wall_us(step) for _ in range(STEPS)]
    while sum(walls) < WALL_US:
        walls.append(wall_us(step))
    figures = gpu_figures(step)
    reference = folder / f"{name}.pt"
    if role == "plain":
        torch.save(build(name, wide=True)(), reference)
    found = errors(step(), torch.load(reference)) if reference.exists() else {}
    wall = statistics.median(walls[len(walls) // 3 :])
    print_object(workload=name, wall_us=wall, errors=found, **figures)


def main() -> int:
    role, folder, *names = sys.argv[1:]
    sys.stdin.read()
    torch.backends.cudnn.allow_tf32 = False
    status = 0
    for name in names:
        try:
            run(role, Path(folder), name)
        except Exception:  # noqa: BLE001 (the other workloads still run)
            print(f"{name}: {traceback.format_exc(limit=-4)}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
