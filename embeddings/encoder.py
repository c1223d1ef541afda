"""Load a sentence model safely, and run it fast."""

import os

import numpy as np
import torch

from kinpath.arrays import Floats
from kinpath.errors import KinpathError
from kinpath.progress import stage

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read once, on import

from sentence_transformers import SentenceTransformer
from transformers.utils import logging

TOKENS = 128
CHARACTERS = 16 * TOKENS
"""More than TOKENS tokens ever span in real text, so the tokeniser need not read the rest."""
CHUNK = 16_384


class Encoder:
    def __init__(self, name: str, device: torch.device) -> None:
        self.model = _load(name, device)
        self.model.max_seq_length = min(self.model.max_seq_length or TOKENS, TOKENS)
        if device.type == "cuda":
            self.model.half()
        elif device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
            self.model.bfloat16()
        # On a CPU, a batch should fit the cache.
        self.budget = 2048 if device.type == "cpu" else 65_536
        self.width = self.model.get_embedding_dimension()

    def __call__(self, texts: list[str]) -> Floats:
        """Unit vectors (texts, width)."""
        texts = [text[:CHARACTERS].encode(errors="replace").decode() for text in texts]
        with stage("Encoding text", len(texts)) as advance:
            parts = []
            for first in range(0, len(texts), CHUNK):
                parts.append(self.model.encode(texts[first : first + CHUNK], batch_size=64, normalize_embeddings=True))
                advance(len(parts[-1]))
        return np.vstack(parts)


def _load(name: str, device: torch.device) -> SentenceTransformer:
    def attempt(local: bool) -> SentenceTransformer:
        return SentenceTransformer(
            name,
            device=str(device),
            local_files_only=local,
            trust_remote_code=False,
            model_kwargs={"use_safetensors": True},
        )

    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        try:
            return attempt(local=True)
        except Exception:  # the libraries raise many types for a model that is not cached, or only in part
            with stage(f"Fetching {name}"):
                return attempt(local=False)
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise KinpathError(
            f"Cannot load the sentence model {name}: {cause}\n"
            "Check the name and the connection, or give the folder of a model with safetensors weights."
        ) from error
    finally:
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
