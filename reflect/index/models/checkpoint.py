"""Finds a model's files in a folder or the Hugging Face cache, and fetches them on first use."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflect.errors import Unavailable

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_POOLING = "1_Pooling/config.json"


@dataclass(frozen=True)
class Checkpoint:
    """A model's files, and the name that the settings give it."""

    name: str
    folder: Path

    @property
    def weights(self) -> Path:
        return self.folder / "model.safetensors"

    @property
    def fingerprint(self) -> str:
        """Differs between any two checkpoints, even of one size or under one name, without reading all of one."""
        digest, size = hashlib.sha256(), self.weights.stat().st_size
        with self.weights.open("rb") as file:
            for part in range(64):
                file.seek(size * part // 64)
                digest.update(file.read(1024))
        return digest.hexdigest()[:16]

    @property
    def pools_first_token(self) -> bool:
        return (self.folder / _POOLING).is_file() and bool(self.read_json(_POOLING).get("pooling_mode_cls_token"))

    def read_json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except (OSError, ValueError) as error:
            raise Unavailable(f"cannot read {self.folder / name}: {error}") from error


def hub_home() -> Path:
    """Worked out here because importing huggingface_hub takes longer than a whole warm recall."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    return Path(os.environ.get("HF_HOME") or cache).expanduser()


def find_checkpoint(name: str, *, download: bool) -> Checkpoint:
    """`name` is a folder or a Hugging Face repository."""
    folder = Path(name).expanduser()
    if folder.is_absolute():
        if missing := [file for file in _FILES if not (folder / file).is_file()]:
            raise Unavailable(f"the model folder {folder} has no {missing[0]}")
        return Checkpoint(name, folder)
    if cached := _cached(name):
        return Checkpoint(name, cached)
    if not download:
        raise Unavailable(f"the model {name} is not downloaded yet", "Run `reflect index` to fetch it.")
    return Checkpoint(name, _fetch(name))


def _cached(name: str) -> Path | None:
    repository = Path(os.environ.get("HF_HUB_CACHE") or hub_home() / "hub") / f"models--{name.replace('/', '--')}"
    try:
        folder = repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
    except OSError:
        return None
    return folder if all((folder / file).is_file() for file in _FILES) else None


def _fetch(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        folder = Path(hf_hub_download(name, _FILES[0])).parent
        _fetch_pooling(name)
        for file in _FILES[1:]:  # The weights come last: once they are there, the checkpoint is whole.
            hf_hub_download(name, file)
    except Exception as error:  # The hub passes on the errors of its HTTP client and of Xet, which share no base.
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
        remedy = "Run `reflect index` when online, or set embedding.model to a folder that holds the model."
        raise Unavailable(f"the model {name} could not be downloaded: {reason}", remedy) from error
    return folder


def _fetch_pooling(name: str) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        hf_hub_download(name, _POOLING)
    except EntryNotFoundError:
        return  # Optional: without it, token vectors are averaged.
