"""Train one network to rank hidden facts first, and stop by queries that it never trains on."""

from collections.abc import Collection, Iterator
from itertools import cycle

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from kinpath.core.arrays import Ints, pair_keys
from kinpath.core.graph import Snapshot
from kinpath.core.schema import USER, Kind
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.episodes import Episode
from kinpath.reasoning.flow.network import Network
from kinpath.reasoning.flow.tables import Tables
from kinpath.reasoning.flow.tasks import FEWEST_SURE, FROM_EVENTS, Teacher
from kinpath.reasoning.holdout import Protocol, hold_out

Batch = tuple[Episode, dict[Kind, Ints]]
LINK_ROUND: tuple[Protocol, ...] = ("edge", "pair", "cold", "edge", "pair", "edge")
"""The model cannot know how the links that it will be asked for went missing, so it practises every way."""
VALIDATION_SHARE, VALIDATION_QUERIES = 0.1, 600
CHECK_EVERY, PATIENCE = 100, 3
MOST_EPISODES, MANY_TARGETS = 4, 200_000
"""A protocol gets no more episodes than that, nor another once they hold so many targets."""
COLD_SHARE = 0.1
HEAD = 50
PASSES, FEWEST_STEPS = 8, 150


def train(
    network: Network,
    graph: Snapshot,
    tables: Tables,
    config: Config,
    teacher: Teacher,
    kinds: Collection[Kind],
    rng: np.random.Generator,
) -> Iterator[int]:
    """Yields the steps done since it last did. When it ends, the network has its best weights."""
    rounds: dict[Teacher, tuple[Protocol, ...]] = {
        "links": LINK_ROUND,
        "orders": ("together",),
        "choices": ("user",),
        "histories": ("again" if graph.choices.are_repeated else "next",),
    }
    protocols, steps = rounds[teacher], step_limit(graph, config, teacher)
    practice: dict[Protocol, Iterator[Batch]] = {}
    kept_apart = rng.random(len(graph.ids)) < min(VALIDATION_SHARE, 2 * VALIDATION_QUERIES / graph.item_count)
    validation: list[Batch] = []
    for protocol in dict.fromkeys(protocols):
        wanted = steps * config.batch * protocols.count(protocol) / len(protocols)
        batches: list[Batch] = []
        for earlier in range(MOST_EPISODES):
            holdout = hold_out(
                graph, protocol, COLD_SHARE if protocol == "cold" else config.hidden_share, rng, earlier, FEWEST_SURE
            )
            episode = Episode(holdout, tables, config, teacher, kinds, network.device)
            del holdout  # it holds a copy of the facts
            if queries := episode.queries(~kept_apart):
                batches.append((episode, queries))
            if _size(validation) < VALIDATION_QUERIES * (len(practice) + 1):
                apart = {kind: rng.permutation(asked) for kind, asked in episode.queries(kept_apart).items()}
                validation += [(episode, {k: a[: VALIDATION_QUERIES // len(apart)]}) for k, a in apart.items()]
            yield 0
            targets = sum(table.nnz for episode, _ in batches for table in episode.targets.values())
            if _size(batches) >= wanted or targets >= MANY_TARGETS:
                break
        practice[protocol] = cycle(batches)

    optimizer = torch.optim.AdamW(network.parameters(), config.rate, (0.9, 0.98), weight_decay=config.decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / 30, 1, 2.05 - 2 * n / steps))
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98))
    best, best_step, weights = -np.inf, 0, network.state_dict()
    for step, protocol in zip(range(1, steps + 1), cycle(protocols)):
        if batch := next(practice[protocol], None):
            episode, queries = batch
            drawn = {kind: rng.choice(asked, config.batch // len(queries)) for kind, asked in queries.items()}
            walk, right, count = episode.walk(network, drawn)
            # Rank the targets first, and send them mass, so that they are shortlisted and their paths are heavy.
            scores = walk.scores()
            merit = scores.log_softmax(1) + config.mass_loss * walk.log_mass()
            loss = -(right * merit).sum(1) / right.sum(1).clamp(min=1)
            if teacher in FROM_EVENTS:
                loss = loss + config.ranking_loss * _misordering(scores, right, count)
            optimizer.zero_grad()
            loss.mean().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            schedule.step()
            average.update_parameters(network)
        if step % CHECK_EVERY == 0 or step == steps:
            quality = _validate(average.module, validation) if validation else step  # type: ignore[arg-type]
            if quality > best:
                best, best_step = quality, step
                weights = {name: tensor.clone() for name, tensor in average.module.state_dict().items()}
            elif step - best_step >= PATIENCE * CHECK_EVERY:
                yield steps - step
                break
        yield 1
    network.load_state_dict(weights)


def _misordering(scores: Tensor, right: Tensor, count: Tensor) -> Tensor:
    """(queries,): LambdaRank (Burges, 2010) at the head of each list. A pair counts for the NDCG that a swap moves."""
    scores, top = scores.topk(min(HEAD, scores.shape[1]))
    right, discount = right.gather(1, top), 1 / torch.log2(torch.arange(top.shape[1], device=top.device) + 2.0)
    ideal = discount.cumsum(0)[count.long().clamp(1, min(10, len(discount))) - 1]
    stake = right[:, :, None] * (1 - right[:, None]) * (discount[:, None] - discount).abs()
    return (stake * torch.nn.functional.softplus(scores[:, None] - scores[:, :, None])).sum((1, 2)) / ideal


def step_limit(graph: Snapshot, config: Config, teacher: Teacher) -> int:
    """A small catalogue has nothing more to teach once each query has come up PASSES times."""
    queries = 2 * graph.item_count if teacher in ("links", "orders") else len(graph.nodes(USER))
    if teacher == "histories":  # each of a user's latest visits is another question
        ago = graph.choices.visits_ago()
        queries = max(queries, len(np.unique(pair_keys(graph.choices.user, ago)[(ago > 0) & (ago <= PASSES)])) // 2)
    return min(config.steps, max(FEWEST_STEPS, PASSES * queries // config.batch))


def _size(batches: list[Batch]) -> int:
    return sum(len(asked) for _, queries in batches for asked in queries.values())


@torch.no_grad()
def _validate(network: Network, validation: list[Batch]) -> float:
    """The targets' log-probability above a floor, which is all that one outside the shortlist gets."""
    total = 0.0
    for episode, queries in validation:
        ((kind, asked),) = queries.items()
        for part in np.split(asked, range(128, len(asked), 128)):
            walk, right, count = episode.walk(network, {kind: part})
            total += float(((right * (walk.scores().softmax(1) * 300).log1p()).sum(1) / count).sum())
    return total
