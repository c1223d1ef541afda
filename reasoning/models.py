"""A trained reasoner as a bundle in the home."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch

from kinpath.core.bundles import read_bundle, write_bundle
from kinpath.core.schema import Relation
from kinpath.home import FORMAT
from kinpath.reasoning import reasoner_class
from kinpath.reasoning.interface import Reasoner


class Model(NamedTuple):
    reasoner: Reasoner
    relations: list[Relation]
    """The relations that it was trained on. Any that were loaded later wait for the next training."""

    def save(self, folder: Path) -> None:
        settings, tensors = self.reasoner.to_parts()
        described = {"format": FORMAT, "reasoner": self.reasoner.name, "relations": self.relations}
        weights = safetensors.torch.save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()})
        write_bundle(folder, json.dumps(described | {"settings": settings}).encode(), weights)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Model:
        described, weights = read_bundle(folder)
        saved = json.loads(described)
        tensors = safetensors.torch.load(weights)
        if "format" not in saved:
            saved = _from_format_1(described, tensors)
        reasoner = reasoner_class(saved["reasoner"]).from_parts(saved["settings"], tensors, device)
        return cls(reasoner, [Relation(*relation) for relation in saved["relations"]])


def _from_format_1(described: bytes, tensors: dict[str, torch.Tensor]) -> dict[str, Any]:
    """The label Order now belongs to orders. flow learned only from links and choices, and walked every edge."""
    saved: dict[str, Any] = json.loads(described.replace(b'"Item", "Order"]', b'"Item", "OrderValue"]'))
    settings = saved["settings"]
    if saved["reasoner"] == "flow":
        teachers = {kind: "choices" if kind == "recommendations" else "links" for kind in settings.pop("learned")}
        settings |= {"teachers": teachers, "standardised": [], "fused": [], "reorders": False}
        config = settings["config"]
        del config["learned_policy"]
        config |= {"edges": [2**31] * 3, "favoured": 0}
        for name in [name for name in tensors if name.endswith(".carry")]:
            tensors[name.replace(".carry", ".priority")] = torch.zeros(3, config["width"] // 2)
    return saved
