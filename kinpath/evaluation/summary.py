"""The results in a few sentences, for someone who has not met NDCG."""

import pandas as pd

CASES = {
    ("together", "complements"): "an item's complements held one of its surest partners in the latest orders",
    ("again", "recommendations"): "a customer's list held something from their next order",
    ("next", "recommendations"): "a customer's list held the next thing that was new to them",
    ("time", "recommendations"): "a customer's list held something new that they went on to choose",
    ("user", "recommendations"): "a customer's list held one of their hidden choices",
    **{
        (protocol, kind): f"{whose} {kind} held one of its hidden {what}"
        for protocol, whose, what in [
            ("edge", "an item's", "links"),
            ("pair", "an item's", "linked pairs"),
            ("cold", "a new item's", "links"),
        ]
        for kind in ("substitutes", "complements")
    },
}


def plain_words(results: pd.DataFrame) -> list[str]:
    """For each protocol and kind, the reasoner's hit rate beside those of the two simplest baselines."""
    sentences = []
    for case, rows in results[results["metric"] == "hit_rate"].groupby(["protocol", "kind"], sort=False):
        rate = dict(zip(rows["method"], rows["value"], strict=True))
        popular, counts = rate["popularity"], rate.get("plain counts", rate.get("shared neighbours"))
        sentences.append(
            f"In {rate[results.attrs['reasoner']]:.0%} of {rows['queries'].max():,} cases, {CASES[case]}. "
            f"{'Best sellers' if case[0] not in ('edge', 'pair', 'cold') else 'The most linked items'} did in "
            f"{popular:.0%}, and plain counts in {counts:.0%}."
        )
    return sentences
