"""The PyTorch side of generate.py and top.py: Hugging Face generate() on seeded requests.

    generate_steps.py LAYERS REQUESTS TOKENS [MODEL]

With a model, it serves the requests that are tuned on, and ends. Otherwise it takes orders from
standard input, a JSON list each: a method of Worker and its arguments. Each gets a line of JSON.
Without a GPU the models shrink, which serves to try the script and for nothing else.
"""

from __future__ import annotations

import collections
import contextlib
import copy
import functools
import json
import os
import random
import statistics
import sys
from typing import Any, Callable

import torch
from application_steps import errors, sized, wall_us
from device_trace import (
    GEMM_OPERATORS,
    Launch,
    busy_us,
    events_of,
    launches_of,
    on_gpu,
    wait_for_gpu,
)
from processes import print_object
from transformers import AutoModelForCausalLM, LlamaConfig, Qwen2Config, Qwen3MoeConfig

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# The kind of model, its largest batch, and its vocabulary, width, MLP's width, heads and KV heads.
MODELS = {
    "llama8b": (LlamaConfig, 24, (128256, 4096, 14336, 32, 8)),
    "qwen1.5b": (Qwen2Config, 40, (151936, 1536, 8960, 12, 2)),
    "qwen3moe": (Qwen3MoeConfig, 32, (151936, 2048, 768, 32, 4)),
}
EXPERTS = {"num_experts": 128, "num_experts_per_tok": 8, "experts_implementation": "grouped_mm"}
SEEDS = {"tuned": 1, "new": 2}
SHORTEST_PROMPT, LONGEST_PROMPT = 16, 400
CHECKED_REQUESTS = 3


def build(name: str, layers: int) -> Any:
    kind, _, (vocabulary, width, mlp_width, heads, kv_heads) = MODELS[name]
    more: dict[str, Any] = {}
    if kind is Qwen3MoeConfig:
        more = {**EXPERTS, "moe_intermediate_size": sized(mlp_width, 64), "head_dim": sized(128, 4)}
        layers = -(-layers // 2)  # each weighs 1.2 GB, in three processes and once more in f32
    config = kind(
        vocab_size=sized(vocabulary, 500),
        hidden_size=sized(width, 4 * heads),
        intermediate_size=sized(mlp_width, 64),
        num_hidden_layers=layers,
        num_attention_heads=heads,
        num_key_value_heads=kv_heads,
        eos_token_id=None,
        **more,
    )
    torch.manual_seed(1)
    with torch.device(DEVICE):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
    # Otherwise generate() decodes with a copy of an expert's weights for each token.
    model._optimize_model_for_decode = contextlib.nullcontext
    return model


def draw_prompts(name: str, which: str, count: int) -> list[torch.Tensor]:
    _, most_batch, (vocabulary, *_) = MODELS[name]
    draw, longest = random.Random(SEEDS[which]), sized(LONGEST_PROMPT, 20)
    shapes = [
        (draw.randint(1, most_batch), draw.randint(SHORTEST_PROMPT, longest)) for _ in range(count)
    ]
    torch.manual_seed(SEEDS[which])
    return [torch.randint(sized(vocabulary, 500), shape, device=DEVICE) for shape in shapes]


def decoder(model: Any, prompt: torch.Tensor) -> tuple[torch.Tensor, Callable[[], torch.Tensor]]:
    """The logits after the prompt, and a step that gives those of one more token, always the same
    one. The step holds the prompt's keys and values, which a graph of it goes on reading."""
    first = model(prompt, logits_to_keep=1)
    layers = first.past_key_values.layers
    kept = [(layer.keys, layer.values) for layer in layers]

    def step() -> torch.Tensor:
        for layer, (keys, values) in zip(layers, kept):
            layer.keys, layer.values = keys, values
        return model(prompt[:, :1], past_key_values=first.past_key_values).logits

    return first.logits, step


def gemm_sizes(operator: dict[str, Any]) -> str:
    """As cuBLAS sees the product of PyTorch's last two matrices."""
    inputs = zip(operator["args"]["Input Dims"], operator["args"]["Input Strides"])
    *_, (left, strides), (right, _) = [each for each in inputs if len(each[0]) > 1]
    *batch, n, k = left
    spaced = f" ldb={strides[-2]}" if not batch and n > 1 and strides[-1] == 1 else ""
    return f"m={right[-1]} n={n} k={k} batch={batch[0] if batch else 1}{spaced}"


def by_kernel(launches: list[Launch]) -> dict[str, float]:
    kernels_us: dict[str, float] = collections.defaultdict(float)
    for launch in launches:
        kernels_us[launch.name[:200]] += launch.duration_us
    return kernels_us


class Worker:
    def __init__(self, layers: int, requests: int, tokens: int) -> None:
        self.layers, self.requests, self.tokens = layers, requests, tokens
        self.models: dict[str, Any] = {}
        self.prompts: dict[tuple[str, str], list[torch.Tensor]] = {}
        self.graphs: dict[str, list[Callable[[], object]]] = {}

    def load(self, name: str) -> int:
        """Gives the number of layers."""
        self.models[name] = build(name, self.layers)
        self.prompts.update({(name, s): draw_prompts(name, s, self.requests) for s in SEEDS})
        return int(self.models[name].config.num_hidden_layers)

    def generate(self, name: str, prompt: torch.Tensor, tokens: int) -> None:
        mask = torch.ones_like(prompt)
        self.models[name].generate(prompt, attention_mask=mask, max_new_tokens=tokens)

    def serve(self, name: str, which: str, tokens: int | None = None) -> None:
        for prompt in self.prompts[name, which]:
            self.generate(name, prompt, tokens or self.tokens)
        wait_for_gpu()

    def warm_up(self, name: str) -> dict[str, float]:
        """Two tokens of each request make every call that more would, but attention's."""
        return {which: wall_us(functools.partial(self.serve, name, which, 2)) for which in SEEDS}

    def logits(self, model: Any, name: str) -> dict[str, list[torch.Tensor]]:
        decoders = [decoder(model, p) for p in self.prompts[name, "new"][:CHECKED_REQUESTS]]
        return {"logits": [x for first, step in decoders for x in (first, step())]}

    def save_reference(self, name: str, path: str) -> None:
        torch.save(self.logits(copy.deepcopy(self.models[name]).float(), name), path)
        torch.cuda.empty_cache()

    def error(self, name: str, path: str) -> float:
        return errors(self.logits(self.models[name], name), torch.load(path))["logits"]

    def eager_wall(self, name: str, number: int) -> float:
        """Every worker is timed on the same core, since cores differ by more than the gain."""
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {max(cores)})
        prompt = self.prompts[name, "new"][number]
        time_us = wall_us(lambda: self.generate(name, prompt, self.tokens))
        os.sched_setaffinity(0, cores)
        return time_us

    def hooked_walls(self, name: str, number: int) -> list[float]:
        """An eager decode step's median time with PyTorch's own methods, and with the hooks in
        their place. The two take turns in this process, since processes differ by more."""
        _, step = decoder(self.models[name], self.prompts[name, "new"][number])
        hooks = {key: at for key, at in vars(torch.Tensor).items() if hasattr(at, "_original")}
        sides = {key: hook._original for key, hook in hooks.items()}, hooks
        times_us: list[list[float]] = [[], []]
        for side in (0, 1, 1, 0, 0, 1) * 2:
            for key, method in sides[side].items():
                setattr(torch.Tensor, key, method)
            walls = [wall_us(lambda: step()[:, -1].float().argmax(-1)) for _ in range(4)]
            times_us[side] += walls[1:]
        return [statistics.median(times) for times in times_us]

    def captured(self, name: str, number: int) -> Callable[[], object]:
        """Captures a decode step with its argmax. The result replays it once for each token."""
        _, step = decoder(self.models[name], self.prompts[name, "new"][number])

        def choose() -> None:
            step()[:, -1].float().argmax(-1)

        replay = choose
        if DEVICE == "cuda":
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                choose()
            replay = graph.replay
        replay()
        return lambda: [choose, *(replay() for _ in range(self.tokens))]  # choose holds the inputs

    def graph_wall(self, name: str, number: int) -> float:
        return wall_us(self.captured(name, number))

    def capture_graphs(self, name: str) -> None:
        self.graphs[name] = [self.captured(name, number) for number in range(self.requests)]

    def replay_graphs(self, name: str) -> None:
        for replay in self.graphs[name]:
            replay()
        wait_for_gpu()

    def serve_new(self, name: str) -> None:
        self.serve(name, "new")

    def in_range(self, title: str, order: str, name: str) -> None:
        with torch.cuda.nvtx.range(title):
            getattr(self, order)(name)

    def kernels_us(self, order: str, name: str) -> dict[str, float]:
        return by_kernel(launches_of(lambda: getattr(self, order)(name)))

    def decode_us(self, name: str) -> float:
        """The GPU time of the new requests' decode steps, in graphs."""
        graphs = (self.captured(name, number) for number in range(self.requests))
        return sum(busy_us(launches_of(replay)) for replay in graphs)

    def trace(self, name: str, which: str) -> dict[str, object]:
        """It answers twice: when it is done with the GPU, and when it has read the trace."""

        def work() -> None:
            self.serve(name, which)
            print_object(answer=None)

        launches = launches_of(work)
        return {"gpu_us": busy_us(launches), "kernels_us": by_kernel(launches)}

    def gemms_us(self, name: str) -> dict[str, float]:
        """By their sizes. Following operators is slow, so one decode step stands for all of a
        request's, which have the same GEMMs."""
        model, prompts = self.models[name], self.prompts[name, "new"]
        steps: list[Callable[[], torch.Tensor]] = []
        phases: list[tuple[int, Callable[[], object]]] = [
            (1, lambda: steps.extend(decoder(model, prompt)[1] for prompt in prompts)),
            (self.tokens - 1, lambda: [step() for step in steps]),
        ]
        times_us: dict[str, float] = collections.defaultdict(float)
        for count, work in phases:
            events = events_of(work, operators=True, shapes=True)
            products = [event for event in events if event.get("name") in GEMM_OPERATORS]
            sizes = {event["args"]["External id"]: gemm_sizes(event) for event in products}
            for launch in on_gpu(events):
                if launch.operator in sizes:
                    times_us[sizes[launch.operator]] += count * launch.duration_us
        return times_us


def main() -> None:
    worker = Worker(*map(int, sys.argv[1:4]))
    torch.set_grad_enabled(False)
    # cuDNN's attention takes longer to plan for each new length than a whole request to run.
    torch.backends.cuda.enable_cudnn_sdp(False)
    if sys.argv[4:]:
        worker.load(sys.argv[4])
        worker.serve(sys.argv[4], "tuned")
        return
    for line in sys.stdin:
        order, *arguments = json.loads(line)
        print_object(answer=getattr(worker, order)(*arguments))


if __name__ == "__main__":
    main()
