"""Sentence encoding beside a plain `encode`, and TransE beside stock PyKEEN."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from sentence_transformers import SentenceTransformer

from benchmarks.timing import Row, compared, seconds, short
from kinpath import sample
from kinpath.embeddings import sentences, transe
from kinpath.evaluation.metrics import ranking_quality
from kinpath.graph import Facts, Snapshot
from kinpath.schema import ALSO_BOUGHT, ALSO_VIEWED, BOUGHT_TOGETHER, ITEM, USER, Relation

CPU = torch.device("cpu")
TEXTS = 6000
STOCK_BATCHES = 4096, 32_768, 262_144
HEAD_START = 10
"""Stock PyKEEN trains this many times as long as we do."""


def sentence_speed(texts: list[str]) -> Iterator[Row]:
    """Both sides load the model within their time. Ours has no cache, and no text occurs twice."""
    texts = list(dict.fromkeys(filter(None, texts)))[:TEXTS]
    if not texts:
        return
    model, found = sentences.default_model(texts), []
    sentences.encode(texts[:100], model, None, CPU)
    ours = seconds(lambda: found.append(sentences.encode(texts, model, None, CPU).astype(np.float32)))
    theirs = seconds(
        lambda: found.append(SentenceTransformer(model, device="cpu", local_files_only=True).encode(texts))
    )
    cosine = torch.cosine_similarity(*map(torch.from_numpy, found))
    likeness = {"mean_cosine": round(cosine.mean().item(), 4), "least_cosine": round(cosine.min().item(), 4)}
    yield compared(f"encoding {len(texts)} texts", ours, "SentenceTransformer.encode", theirs, **likeness)


def transe_speed(entities: int = 189_000) -> Iterator[Row]:
    """One epoch of ours, and NDCG@10 on hidden also_viewed links. `its_seconds` is also for one epoch."""
    graph, rng = _shop_graph(entities), np.random.default_rng(0)
    queries = rng.choice(np.unique(graph.facts.head[graph.among(ALSO_VIEWED)]), 1000, replace=False)
    hidden = graph.among(ALSO_VIEWED) & np.isin(graph.facts.head, queries) & (rng.random(len(graph.facts)) < 0.3)
    targets, graph = graph.facts[hidden], graph.keeping(~hidden)
    began = time.perf_counter()
    fitted = transe.fit(graph, transe.random_embedding(graph, rng), 1, rng, CPU)
    ours, items = time.perf_counter() - began, fitted.vectors[: graph.item_count]
    moved = items[:, :-1] + fitted.translations[graph.slot(ALSO_VIEWED)]
    ndcg = _ndcg(graph, targets, lambda heads: moved[heads] @ items[:, :-1].T + items[:, -1])
    for batch in STOCK_BATCHES:
        epoch, scores = _stock(graph, batch, HEAD_START * ours)
        quality = {"ndcg": ndcg, f"its_ndcg_after_{HEAD_START}_times_as_long": _ndcg(graph, targets, scores)}
        yield compared(f"TransE, {len(graph.ids)} entities", ours, f"PyKEEN, batches of {batch}", epoch, **quality)


def _stock(graph: Snapshot, batch: int, budget: float) -> tuple[float, Callable[[np.ndarray], np.ndarray]]:
    """Train until the budget is spent. Returns the seconds for an epoch, and the model's scores of all items."""
    from pykeen.models import TransE
    from pykeen.training import SLCWATrainingLoop, TrainingCallback
    from pykeen.triples import CoreTriplesFactory

    facts, ends = graph.facts, []

    class Clock(TrainingCallback):
        def post_batch(self, *_: object, **__: object) -> None:
            ends.append(time.perf_counter())
            if ends[-1] - ends[0] > budget:
                raise TimeoutError

    triples = torch.from_numpy(np.c_[facts.head, facts.relation, facts.tail]).long()
    factory = CoreTriplesFactory.create(triples, num_entities=len(graph.ids), num_relations=len(graph.relations))
    model = TransE(triples_factory=factory, embedding_dim=transe.WIDTH, random_seed=0)
    loop = SLCWATrainingLoop(
        model=model, triples_factory=factory, optimizer_kwargs={"lr": 0.01}, automatic_memory_optimization=False
    )
    with suppress(TimeoutError):
        loop.train(factory, num_epochs=10_000, batch_size=batch, callbacks=Clock(), use_tqdm=False, pin_memory=False)
    with torch.no_grad():
        items, shift = model.entity_representations[0]()[: graph.item_count], model.relation_representations[0]()
    moved = items + shift[graph.relations.index(ALSO_VIEWED)].detach()
    epoch = (ends[-1] - ends[0]) / (len(ends) - 1) * -(-len(facts) // batch)
    return epoch, lambda heads: -torch.cdist(moved[heads], items, model.interaction.p).detach().numpy()


def _ndcg(graph: Snapshot, targets: Facts, scores: Callable[[np.ndarray], np.ndarray]) -> float:
    queries, row = np.unique(targets.head, return_inverse=True)
    table, (owner, known, _) = scores(queries), graph.group(queries, graph.slot(ALSO_VIEWED))
    table[owner, known] = table[np.arange(len(queries)), queries] = -np.inf
    best = torch.from_numpy(table).topk(10).indices.numpy().ravel()
    wanted = sp.csr_array((np.ones(len(row)), (row, targets.tail)), shape=table.shape)
    return short(ranking_quality(np.repeat(np.arange(len(queries)), 10), best, wanted, 10)["ndcg"].mean())


def _shop_graph(entities: int) -> Snapshot:
    """The generated shop's items and users, with their links and purchases."""
    count = entities * 2 // 7
    tables = sample.shop(count, entities - count)
    links, bought = tables["links"], tables["interactions"]
    ids = pd.Index([*tables["items"].item_id, *np.unique(bought.user_id)], object)
    relations = ALSO_VIEWED, ALSO_BOUGHT, BOUGHT_TOGETHER, Relation("PURCHASED", USER, ITEM)
    types = pd.Index([relation.type.lower() for relation in relations])
    facts = Facts.join(
        Facts.of(ids.get_indexer(links.item_id), types.get_indexer(links.relation), ids.get_indexer(links.other_id)),
        Facts.of(ids.get_indexer(bought.user_id), 3, ids.get_indexer(bought.item_id)),
    )
    labels, empty = np.where(np.arange(len(ids)) < count, ITEM, USER).astype(object), np.zeros((len(ids), 0))
    return Snapshot(relations, labels, ids.to_numpy(), ids.to_numpy(), facts, np.zeros(len(ids), int), *[empty] * 3)
