"""Embedders and cross-encoders that run on this machine, on onnxruntime."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from reflect.errors import Unavailable
from reflect.index.models.checkpoint import Checkpoint, hub_home
from reflect.index.models.embedder import Matrix
from reflect.index.models.families import family_of
from reflect.store.atomic import replace_atomically

_GRAPH_VERSION = 1
_MAX_TOKENS = 256
_T = TypeVar("_T")


class _Encoder:
    """Runs one text at a time, on several threads.

    Int8 activations are scaled over the whole input, so in a batch a vector would depend on its neighbours,
    and a rebuilt index would differ from one that grew.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        os.environ.setdefault(
            "ORT_DISABLE_TELEMETRY", "1"
        )  # Else it keeps a device id in the home folder, to report use.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        config = checkpoint.read_json("config.json")
        self._has_types = config.get("type_vocab_size", 1) > 1
        graph = hub_home() / "assets" / "reflect" / f"{checkpoint.fingerprint}-{_GRAPH_VERSION}.onnx"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 4
        try:
            tokenizer = Tokenizer.from_file(checkpoint.folder / "tokenizer.json")
            tokenizer.truncation, tokenizer.padding = Truncation(max_length=_MAX_TOKENS), None
            self._tokenizer = tokenizer.compile()
        except (OSError, ValueError) as error:
            raise Unavailable(f"cannot load the tokenizer of {checkpoint.name}: {error}") from error
        errors = onnxruntime.capi.onnxruntime_pybind11_state
        try:
            self._session = onnxruntime.InferenceSession(graph, options)
        except (errors.NoSuchFile, errors.InvalidProtobuf, errors.InvalidArgument, errors.Fail):
            from reflect.index.models.bert_graph import build_graph

            built = build_graph(checkpoint.weights, config)
            self._session = onnxruntime.InferenceSession(built, options)
            try:
                replace_atomically(graph, built)
            except OSError:
                return  # A read-only model cache only costs building the graph again next time.

    def run(self, text: str | tuple[str, str]) -> Any:
        encoding = self._tokenizer.encode(text)
        ids = np.array([encoding.ids], dtype=np.int64)
        types = np.array([encoding.type_ids], dtype=np.int64) if self._has_types else np.zeros_like(ids)
        places = np.arange(ids.shape[1], dtype=np.int64)[None]
        return self._session.run(None, {"ids": ids, "types": types, "places": places})[0][0]


def _in_parallel(work: Callable[[str], _T], texts: Sequence[str]) -> list[_T]:
    if len(texts) == 1:
        return [work(texts[0])]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, texts))


class LocalEmbedder:
    """An `Embedder` that loads its model on first use."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self.name = checkpoint.name
        self.space = checkpoint.fingerprint
        self._family = family_of(checkpoint.name)

    @cached_property
    def _encoder(self) -> _Encoder:
        return _Encoder(self._checkpoint)

    @cached_property
    def _pools_first_token(self) -> bool:
        return self._checkpoint.pools_first_token

    def embed_fixed_queries(self, texts: Sequence[str]) -> Matrix:
        return self.embed(texts, query=True)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        encoder = self._encoder
        prefix = self._family.query_prefix if query else self._family.passage_prefix

        def vector(text: str) -> Any:
            tokens = encoder.run(prefix + text[: _MAX_TOKENS * 12])
            pooled = tokens[0] if self._pools_first_token else tokens.mean(axis=0)
            return pooled / np.linalg.norm(pooled)

        return np.array(_in_parallel(vector, texts), dtype=np.float32)


class CrossEncoder:
    """Reads a query and a text together, and gives a logit for how well the text answers."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._encoder = _Encoder(checkpoint)

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        return _in_parallel(lambda text: float(self._encoder.run((query, text))[0][-1]), texts)
