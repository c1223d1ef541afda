"""The words that describe an item in its reviews, chosen by TF-IDF (KGRR, section 4.1)."""

import re
from collections.abc import Callable
from functools import cache

MOST_USES = 5_000
LEAST_SCORE = 0.1

KEY_WORDS = f"""
WITH words AS (SELECT word, sum(uses) AS all_uses, count(*) AS holders FROM word_rows GROUP BY word),
weights AS (
    SELECT item, word, all_uses,
        uses * (1 + ln((1 + (SELECT count(DISTINCT item) FROM word_rows)) / (1 + holders))) AS weight
    FROM word_rows JOIN words USING (word)),
norms AS (SELECT item, sqrt(sum(weight * weight)) AS norm FROM weights GROUP BY item)
SELECT item AS head, word AS tail FROM weights JOIN norms USING (item)
WHERE all_uses < {MOST_USES} AND round(weight / norm, 9) >= {LEAST_SCORE}
"""
"""All of an item's reviews are one document. Rounding makes the choice the same in any order of summation."""

_HAN = re.compile("[\u3400-\u9fff]")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_CHINESE_STOP_WORDS = (
    "一个 一些 一样 不过 不是 也是 什么 他们 但是 你们 其实 只是 可以 可能 因为 如果 就是 已经 我们 所以 "
    "时候 有点 没有 然后 真的 而且 自己 虽然 觉得 还是 还有 这个 这么 这些 这样 这部 那个 那么 非常"
)


@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset({*ENGLISH_STOP_WORDS, "did", "does", "just", "really", *_CHINESE_STOP_WORDS.split()})


@cache
def _segmenter() -> Callable[[str], list[str]]:
    import rjieba

    cut: Callable[[str], list[str]] = rjieba.cut
    return cut


def words_of(text: str) -> list[str]:
    """Contractions and possessives are left out with the stop words."""
    if not text.isascii() and _HAN.search(text):
        text = " ".join(_segmenter()(text))
    stop = _stop_words()
    words = _WORD.findall(text.lower())
    return [word for word in words if 1 < len(word) <= 40 and word not in stop and word.isalpha()]
