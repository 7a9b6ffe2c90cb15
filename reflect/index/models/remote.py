"""Embedders behind an API. They send note text off the machine, so only the person's own settings can choose one."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from reflect.errors import InvalidInput, Unavailable
from reflect.http import OPENAI, Connection, Reply, Unreachable, bypasses_proxy, find_address, same_server
from reflect.index.models.embedder import Matrix
from reflect.model.note import digest
from reflect.store.atomic import replace_atomically
from reflect.store.redaction.redact import redact
from reflect.store.settings.sections import Embedding
from reflect.text.strings import one_line

_MAX_CHARS = 2000
_MIN_CHARS = 100
_FIRST_WAIT = 0.5
_BRIEF_PATIENCE = 2.0
_LONG_PATIENCE = 130.0
"""Seconds to wait for one request. Rate limits count by the minute."""
_TOO_LONG = re.compile(r"too (long|large)|less than \d+ tokens|context (length|size)|too many input tokens", re.I)
_BEDROCK = re.compile(
    r"https://([\w-]+\.)?bedrock-runtime(-fips)?\.[a-z]{2,4}(-[a-z]+)+-\d+\.((vpce\.)?amazonaws\.com(\.cn)?|api\.aws)/?"
)
"""Bedrock's own addresses. Anybody can have some other name under amazonaws.com."""


class _Refused(Unavailable):
    """The server may take fewer texts at once, or shorter ones."""


class _Busy(Unavailable):
    """The server may take the same request later. `wait` is None if it is broken, and does not say for how long."""

    def __init__(self, message: str, reply: Reply | None = None) -> None:
        super().__init__(message, "Run `reflect index` later. It goes on from where this stopped.")
        self.wait = reply.retry_after if reply else None
        if reply and reply.status == 429:
            self.wait = self.wait or 0


class RemoteEmbedder:
    """Cuts texts into requests that the server takes, at the pace that it asks for."""

    name: str
    space: str
    batch = 32

    def __init__(self, failure_file: Path | None) -> None:
        """`failure_file` says why the last request failed, for as long as none has succeeded."""
        self._failure_file = failure_file
        self._not_before = 0.0
        self._busy = _Busy("")

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        return np.concatenate(list(self.answers(texts, query=query)))

    def embed_fixed_queries(self, texts: Sequence[str]) -> Matrix:
        if self._failure_file is None:
            return self.embed(texts, query=True)
        file = self._failure_file.with_name(f"{digest(self.space, *texts)}.queries")
        with contextlib.suppress(OSError, ValueError):
            return np.frombuffer(file.read_bytes(), np.float32).reshape(len(texts), -1)
        matrix = self.embed(texts, query=True)
        with contextlib.suppress(OSError):
            replace_atomically(file, matrix.tobytes())
        return matrix

    def answers(
        self,
        texts: Sequence[str],
        *,
        query: bool = False,
        patient: bool = False,
        stop: Callable[[], bool] = lambda: False,
    ) -> Iterator[Matrix]:
        """The vectors in order, a request at a time, so that each can be saved before the next may fail."""
        safe = [redact(text)[:_MAX_CHARS] or " " for text in texts]
        waiting = [safe[start : start + self.batch] for start in range(0, len(safe), self.batch)]
        try:
            while waiting and not stop():
                batch = waiting.pop(0)
                try:
                    rows = self._paced(batch, query, _LONG_PATIENCE if patient else _BRIEF_PATIENCE, stop)
                except _Refused as refusal:
                    waiting[:0] = _smaller(batch, refusal)
                    continue
                if rows is not None:
                    self._record("")
                    yield rows
        except Unavailable as error:
            self._record(error.explain())
            raise

    def _paced(self, texts: list[str], query: bool, patience: float, stop: Callable[[], bool]) -> Matrix | None:
        """None if it was stopped while it waited."""
        started, backoff = time.monotonic(), _FIRST_WAIT
        while self._not_before - started <= (_BRIEF_PATIENCE if self._busy.wait is None else patience):
            while (left := self._not_before - time.monotonic()) > 0:
                if stop():
                    return None
                time.sleep(min(left, 0.2))
            try:
                return _unit_rows(self._request(texts, query), len(texts), self.name)
            except _Busy as busy:
                self._busy, self._not_before = busy, time.monotonic() + max(busy.wait or 0, backoff)
                backoff *= 2
        raise Unavailable(str(self._busy), self._busy.remedy)

    def _request(self, texts: list[str], query: bool) -> Sequence[Any]:
        raise NotImplementedError

    def _record(self, failure: str) -> None:
        if self._failure_file is None:
            return
        with contextlib.suppress(OSError):  # A cache that cannot be written is reported where it matters more.
            if failure:
                self._failure_file.parent.mkdir(exist_ok=True)
                self._failure_file.write_text(failure, encoding="utf-8", errors="replace")
            else:
                self._failure_file.unlink(missing_ok=True)


def _smaller(texts: list[str], refusal: _Refused) -> list[list[str]]:
    if half := len(texts) // 2:
        return [texts[:half], texts[half:]]
    if _TOO_LONG.search(str(refusal)) and len(texts[0]) > _MIN_CHARS:
        return [[texts[0][: len(texts[0]) * 2 // 3]]]
    raise refusal


def _unit_rows(rows: Sequence[Any], expected: int, name: str) -> Matrix:
    try:
        matrix = np.array(rows, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise Unavailable(f"{name} did not answer with vectors") from error
    if matrix.ndim != 2 or len(matrix) != expected or not matrix.size or not np.isfinite(matrix).all():
        raise Unavailable(f"{name} did not answer with one vector for each text")
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12), np.float32)


def _chosen_model(settings: Embedding) -> str:
    """Empty unless the person set one: the default names a local model, which no provider knows."""
    return str(vars(settings).get("model", ""))


class OpenAiEmbedder(RemoteEmbedder):
    """Any server that offers OpenAI's `/embeddings`."""

    def __init__(self, settings: Embedding, failure_file: Path | None = None) -> None:
        super().__init__(failure_file)
        try:
            self._address = address = find_address(OPENAI, settings.base_url, settings.api_key_env, "embedding")
        except InvalidInput as error:  # Recall goes on with keywords.
            raise Unavailable(str(error), error.remedy) from None
        if address.official:
            address.require_key()
        self._model = _chosen_model(settings) or ("text-embedding-3-small" if address.official else "")
        self._url = address.url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self.name = self._model or f"the model at {address.server}"
        self.space = digest(self._url, self._model or settings.model)

    def _request(self, texts: list[str], query: bool) -> Sequence[Any]:
        body = {"input": texts, "model": self._model} if self._model else {"input": texts}
        try:
            with contextlib.closing(Connection(self._url, self._address.key)) as connection:
                reply = connection.request("POST", timeout=60, json=body)
        except Unreachable as error:
            remedy = error.remedy or "Check embedding.base_url, and that the server is running."
            raise Unavailable(f"{self._address.server} cannot be reached: {error}", remedy) from None
        if reply.status != 200:
            raise self._failure(reply)
        try:
            # Gemini leaves out an index of 0.
            return [item["embedding"] for item in sorted(reply.json["data"], key=lambda item: item.get("index") or 0)]
        except (AttributeError, KeyError, TypeError) as error:
            problem = f"{self._address.server} did not answer with vectors: {_words(reply)}"
            raise Unavailable(problem, "Check embedding.base_url.") from error

    def _failure(self, reply: Reply) -> Unavailable:
        address, answered = self._address, f"{self._address.server} answered {reply.status}"
        if reply.status == 401:  # The server's own words often quote part of the key.
            if address.key:
                return Unavailable(f"{answered}: it refused the key", f"Check the key in {address.key_variable}.")
            return Unavailable(
                f"{answered}: it wants a key", "Name the variable that holds it in embedding.api_key_env."
            )
        message, remedy = f"{answered}: {_words(reply)}", "Check embedding.model and embedding.base_url."
        if "insufficient_quota" in reply.text:
            return Unavailable(message, "Add credit to the account, or change embedding.provider.")
        if reply.status in (400, 413, 422) or _TOO_LONG.search(message):
            return _Refused(message, remedy)
        return _Busy(message, reply) if reply.transient else Unavailable(message, remedy)


def _words(reply: Reply) -> str:
    return one_line(redact(reply.explanation), 300)


def _bedrock_url(base_url: str) -> str:
    """Every request carries AWS credentials, so it goes only to Bedrock, or to where AWS's own variables point."""
    usual = os.environ.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME") or os.environ.get("AWS_ENDPOINT_URL", "")
    if base_url and not (_BEDROCK.fullmatch(base_url) or same_server(base_url, usual)):
        remedy = "Unset it. For a gateway that may have them, put its address in AWS_ENDPOINT_URL_BEDROCK_RUNTIME."
        raise Unavailable("embedding.base_url is no address of Bedrock, so it gets no AWS credentials", remedy)
    return base_url or usual


class BedrockEmbedder(RemoteEmbedder):
    """Amazon Titan and Cohere models, with credentials from the AWS SDK's usual chain."""

    def __init__(self, settings: Embedding, failure_file: Path | None = None) -> None:
        super().__init__(failure_file)
        self.name = _chosen_model(settings) or "amazon.titan-embed-text-v2:0"
        self.space = digest("bedrock", self.name)
        self.batch = self.batch if "cohere" in self.name else 1
        self._region = settings.region
        self._url = _bedrock_url(settings.base_url.strip())

    @cached_property
    def _client(self) -> Any:
        import boto3
        from botocore.config import Config

        url = self._url
        config = Config(proxies={} if bypasses_proxy(url, has_key=True) else None, retries={"total_max_attempts": 1})
        return boto3.client("bedrock-runtime", self._region or None, endpoint_url=url or None, config=config)

    def _request(self, texts: list[str], query: bool) -> Sequence[Any]:
        try:
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError as error:
            raise Unavailable("Bedrock needs boto3", "Install reflect with its `bedrock` extra.") from error
        try:
            if "cohere" not in self.name:
                return [self._invoke(inputText=texts[0])["embedding"]]
            rows = self._invoke(texts=texts, input_type="search_query" if query else "search_document")["embeddings"]
            return list(rows["float"] if isinstance(rows, dict) else rows)  # From its fourth version on, by type.
        except ClientError as error:
            raise self._failure(error) from error
        except (BotoCoreError, KeyError, TypeError, ValueError) as error:
            raise Unavailable(f"Bedrock gave no vectors for {self.name}: {error}") from error

    def _failure(self, error: Any) -> Unavailable:
        message, metadata = f"Bedrock gave no vectors for {self.name}: {error}", error.response["ResponseMetadata"]
        reply = Reply(metadata["HTTPStatusCode"], metadata["HTTPHeaders"], "", None)
        if reply.transient:
            return _Busy(message, reply)
        return (_Refused if reply.status == 400 else Unavailable)(
            message, "Check embedding.model and embedding.region."
        )

    def _invoke(self, **body: object) -> Any:
        return json.load(self._client.invoke_model(modelId=self.name, body=json.dumps(body))["body"])
