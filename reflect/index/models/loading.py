"""Opens the models that the settings name. A process loads each local one once, however many indexes use it."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from reflect.index.models.checkpoint import Checkpoint, find_checkpoint
from reflect.index.models.packages import require
from reflect.store.settings.sections import Embedding

if TYPE_CHECKING:
    from reflect.index.models.embedder import Embedder
    from reflect.index.models.local import CrossEncoder


def open_embedder(settings: Embedding, *, download: bool, failure_file: Path | None = None) -> "Embedder | None":
    """None when vectors are switched off. Raises `Unavailable` when they are wanted and cannot be had."""
    if settings.provider == "none":
        return None
    if settings.provider == "local":
        require("lancedb", "onnxruntime")
        checkpoint = find_checkpoint(settings.model, download=download)
        return _local(checkpoint, checkpoint.fingerprint)
    require("lancedb")
    from reflect.index.models.remote import BedrockEmbedder, OpenAiEmbedder

    return (OpenAiEmbedder if settings.provider == "openai" else BedrockEmbedder)(settings, failure_file)


@lru_cache(maxsize=2)
def _local(checkpoint: Checkpoint, _fingerprint: str) -> "Embedder":
    from reflect.index.models.local import LocalEmbedder

    return LocalEmbedder(checkpoint)


@lru_cache(maxsize=1)
def open_reranker(name: str) -> "CrossEncoder":
    """Fetches the model if need be. Raises `Unavailable` when it cannot be had."""
    require("onnxruntime")
    from reflect.index.models.local import CrossEncoder

    return CrossEncoder(find_checkpoint(name, download=True))
