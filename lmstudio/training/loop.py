"""The training loop."""

import math
import time
from collections.abc import Generator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lmstudio.base.arrays import Weights
from lmstudio.models.network import NetworkState
from lmstudio.models.recurrent import RecurrentNetwork
from lmstudio.models.window import WindowNetwork
from lmstudio.text.dataset import Dataset
from lmstudio.training.batches import epoch_starts, steps_per_epoch
from lmstudio.training.plan import Plan
from lmstudio.training.records import Diverged, Point, Position, Stopwatch


class Trainer:
    def __init__(self, plan: Plan, dataset: Dataset, weights: Weights | None = None) -> None:
        self.plan, self.dataset = plan, dataset
        self.position = Position()
        kind = RecurrentNetwork if plan.architecture.recurrent else WindowNetwork
        self.network = kind(plan.architecture, plan.dropout).to_empty(device=plan.device)
        self.network.generator = self.generator = torch.Generator(plan.device).manual_seed(
            plan.seed
        )
        with torch.no_grad():
            for name, p in self.network.named_parameters():
                if weights:
                    p.copy_(torch.tensor(weights[name]))
                elif plan.initialisation == "textbook":
                    p.normal_(0, 0.01, generator=self.generator).mul_(p.dim() > 1)
                else:
                    p.uniform_(-0.1, 0.1, generator=self.generator)
        rule = torch.optim.SGD if plan.optimizer == "sgd" else torch.optim.Adam
        self.optimizer = rule(self.network.parameters(), plan.lr)
        self.text = torch.tensor(dataset.train.astype(np.int32), device=plan.device)
        self.carried: NetworkState | None = None
        self.validation_tokens = min(len(dataset.valid), 2000)

    def weights(self) -> Weights:
        return {n: p.detach().cpu().numpy().copy() for n, p in self.network.named_parameters()}

    def state(self) -> Weights:
        state = {"generator": self.generator.get_state()}
        for n, values in self.optimizer.state_dict()["state"].items():
            state |= {f"optimizer.{n}.{k}": v for k, v in values.items()}
        for n, layer in enumerate(self.carried or []):
            state |= {f"carried.{n}.{k}": v for k, v in enumerate(layer)}
        return {name: tensor.cpu().numpy().copy() for name, tensor in state.items()}

    def restore(self, state: Weights, position: Position) -> None:
        self.position = position
        self.generator.set_state(torch.tensor(state["generator"]))
        groups: dict[str, dict[int, dict[str, Tensor]]] = {"optimizer": {}, "carried": {}}
        for name in sorted(state.keys() - {"generator"}):
            group, n, key = name.split(".")
            groups[group].setdefault(int(n), {})[key] = torch.tensor(state[name])
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": groups["optimizer"]})
        self.carried = [tuple(v.values()) for _, v in sorted(groups["carried"].items())] or None

    def run(self, clock: Stopwatch) -> Generator[Point | None, None, None]:
        plan, at = self.plan, self.position
        per_epoch = steps_per_epoch(len(self.text), plan.batch, plan.bptt)
        losses: list[float] = []
        norm, rate, reported, starts = None, None, clock.seconds, None
        while True:
            at.seconds = clock.seconds
            fraction = plan.budget.fraction(at.step, at.seconds)
            validate = fraction >= min(at.next_validation, 1)
            if validate or at.seconds - reported > 0.25:
                valid = self._validate() if validate else None
                if validate:
                    at.next_validation = fraction + min(0.025, max(fraction / 2, 0.002))
                speed = at.timed_tokens / at.timed_seconds if at.timed_seconds else None
                train = sum(losses) / len(losses) if losses else None
                yield Point(
                    at.step, at.seconds, at.step / per_epoch, train, valid, norm, rate, speed
                )
                losses, reported = [], at.seconds
            else:
                yield None
            if fraction >= 1:
                return
            began = time.perf_counter()
            epoch, index = divmod(at.step, per_epoch)
            if starts is None or index == 0:
                starts = epoch_starts(
                    len(self.text), plan.batch, plan.bptt, plan.sampling, plan.seed, epoch
                )
            if index == 0 or plan.sampling == "random":
                self.carried = None
            ids = self.text[
                torch.tensor(starts[index]) + torch.arange(plan.bptt + 1)[:, None]
            ].long()
            features, state = self.network(ids[:-1], self.carried)
            loss = F.cross_entropy(self.network.logits(features).flatten(0, 1), ids[1:].flatten())
            self.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            norm = torch.nn.utils.clip_grad_norm_(
                self.network.parameters(), plan.clip or math.inf
            ).item()
            if not math.isfinite(norm + loss.item()):
                raise Diverged(at.step)
            rate = plan.lr * (1 - fraction if plan.schedule == "linear" else 1)
            self.optimizer.param_groups[0]["lr"] = rate
            self.optimizer.step()
            self.carried = [tuple(x.detach() for x in layer) for layer in state]
            losses.append(loss.item())
            at.step += 1
            if at.step > 5:
                at.timed_tokens += plan.batch * plan.bptt
                at.timed_seconds += time.perf_counter() - began

    @torch.no_grad()
    def _validate(self) -> float:
        text = np.append(self.dataset.train[-1], self.dataset.valid[: self.validation_tokens])
        ids = torch.tensor(text.astype(np.int64), device=self.plan.device)[:, None]
        self.network.eval()
        logits = self.network.logits(self.network(ids[:-1], None)[0])
        self.network.train()
        return F.cross_entropy(logits.flatten(0, 1), ids[1:].flatten()).item()
