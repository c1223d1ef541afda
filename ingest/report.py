"""What an ingest kept, merged, skipped and changed."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass
class Report:
    source: str
    dry_run: bool = False
    item_label: str = ""
    files: list[str] = field(default_factory=list)
    nodes: dict[str, int] = field(default_factory=dict)
    """The nodes that the files give, by label."""
    facts: dict[str, int] = field(default_factory=dict)
    """The facts that the files give, by relationship type."""
    merged: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    """What was left out, in words that give the reason, and how many."""
    added: dict[str, int] = field(default_factory=dict)
    """Changes to the graph, by label or type, as are `updated` and `removed`."""
    updated: dict[str, int] = field(default_factory=dict)
    removed: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        return bool(self.added or self.updated or self.removed)

    def skip(self, what: str, count: int = 1) -> None:
        if count:
            self.skipped[what] = self.skipped.get(what, 0) + int(count)

    def merge(self, what: str, count: int) -> None:
        if count:
            self.merged[what] = self.merged.get(what, 0) + int(count)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
