"""Embedders behind an API. They send note text off the machine, so only the person's own settings can choose one."""

import json
import os
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from reflect.errors import Unavailable
from reflect.index.embedder import Matrix
from reflect.model.note import digest
from reflect.store.redaction import redact
from reflect.store.settings.sections import Embedding

_BATCH = 64
_MAX_CHARS = 2000


def _unit_rows(rows: Sequence[Any], expected: int, name: str) -> Matrix:
    try:
        matrix = np.array(rows, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise Unavailable(f"{name} did not answer with vectors") from error
    if matrix.ndim != 2 or len(matrix) != expected or not np.isfinite(matrix).all():
        raise Unavailable(f"{name} did not answer with one vector for each text")
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12), np.float32)


class OpenAiEmbedder:
    """Any server that offers OpenAI's `/embeddings`."""

    def __init__(self, settings: Embedding) -> None:
        self.name = settings.model
        self._url = (settings.base_url or "https://api.openai.com/v1").rstrip("/") + "/embeddings"
        self._key = os.environ.get(settings.api_key_env, "")
        self.space = digest(self._url, self.name)
        if not self._key and not settings.base_url:
            raise Unavailable(f"{settings.api_key_env} is not set", "Set it, or change embedding.provider.")

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        rows = [row for start in range(0, len(texts), _BATCH) for row in self._post(texts[start : start + _BATCH])]
        return _unit_rows(rows, len(texts), self._url)

    def _post(self, texts: Sequence[str]) -> list[Any]:
        import httpx

        request = {"model": self.name, "input": [redact(text)[:_MAX_CHARS] or " " for text in texts]}
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            for pause in (0.5, 2.0, None):
                response = httpx.post(self._url, json=request, headers=headers, timeout=60)
                if pause is None or response.status_code not in (429, 500, 502, 503):
                    break
                time.sleep(pause)
            if response.is_error:
                raise Unavailable(f"{self._url} answered {response.status_code} {response.reason_phrase}")
            return [item["embedding"] for item in sorted(response.json()["data"], key=lambda item: item["index"])]
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unavailable(f"{self._url} cannot be reached: {error}") from error
        except (KeyError, TypeError, ValueError) as error:
            raise Unavailable(f"{self._url} did not answer with vectors") from error


class BedrockEmbedder:
    """Amazon Titan and Cohere models, with credentials from the AWS SDK's usual chain."""

    def __init__(self, settings: Embedding) -> None:
        self.name = settings.model
        self.space = digest("bedrock", self.name)
        self._settings = settings

    @cached_property
    def _client(self) -> Any:
        import boto3

        settings = self._settings
        return boto3.client("bedrock-runtime", settings.region or None, endpoint_url=settings.base_url or None)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        try:
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError as error:
            raise Unavailable("Bedrock needs boto3", "Install reflect with its `bedrock` extra.") from error
        safe = [redact(text)[:_MAX_CHARS] or " " for text in texts]
        try:
            if "cohere" in self.name:
                kind = "search_query" if query else "search_document"
                batches = (safe[start : start + _BATCH] for start in range(0, len(safe), _BATCH))
                rows = [row for batch in batches for row in self._invoke(texts=batch, input_type=kind)["embeddings"]]
            else:
                rows = [self._invoke(inputText=text)["embedding"] for text in safe]
        except (BotoCoreError, ClientError, KeyError, ValueError) as error:
            raise Unavailable(f"Bedrock gave no vectors for {self.name}: {error}") from error
        return _unit_rows(rows, len(texts), self.name)

    def _invoke(self, **body: object) -> Any:
        return json.load(self._client.invoke_model(modelId=self.name, body=json.dumps(body))["body"])
