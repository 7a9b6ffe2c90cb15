"""The vectors that the ranking and the grouping work with, each computed once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from reflect.errors import Unavailable
from reflect.index.index import Index
from reflect.index.models.embedder import Embedder, Matrix
from reflect.learn.likeness import Statement
from reflect.learn.ranking import WEIGHTS_MODEL, embedding_text
from reflect.learn.report import Report
from reflect.model.note import digest
from reflect.state.turn_log import TurnLog

_BATCH = 64


class TurnEmbeddings:
    """Embeds turns and lessons, and keeps the vectors in the turn log."""

    def __init__(self, index: Index, log: TurnLog, report: Report) -> None:
        self._index = index
        self._log = log
        self._report = report
        self._known: dict[str, Matrix] = {}

    @cached_property
    def _embedder(self) -> Embedder | None:
        """The shipped weights were trained on one model's vectors. With any other, the text alone is ranked."""
        settings = self._index.store.settings.embedding
        name = settings.model.rstrip("/").rpartition("/")[2]
        if settings.provider != "local" or name != WEIGHTS_MODEL.rpartition("/")[2]:
            return None
        embedder = self._index.vectors.embedder()
        if embedder is None and self._index.vectors.trouble:
            self._report.notices.append(f"turns were ranked by their wording alone: {self._index.vectors.trouble}")
        return embedder

    def vectors(self, texts: Sequence[str]) -> Matrix | None:
        """One row for each text, which is zero where the ranking needs none. None without the model."""
        if not texts or (embedder := self._embedder) is None:
            return None
        shortened = [embedding_text(text) for text in texts]
        missing = [text for text in dict.fromkeys(["", *shortened]) if not self._load(embedder, text)]
        try:
            for start in range(0, len(missing), _BATCH):
                self._index.progress("Ranking turns", start, len(missing))
                batch = missing[start : start + _BATCH]
                for text, vector in zip(batch, embedder.embed(batch, query=True).astype(np.float16), strict=True):
                    row = (digest(embedder.space, text), (vector * bool(text)).tobytes())
                    self._log.database.execute("REPLACE INTO vectors VALUES (?, ?)", row)
                    self._load(embedder, text)
        except Unavailable as error:
            self._report.notices.append(f"turns were ranked by their wording alone: {error}")
            self._embedder = None
            return None
        return np.array([self._known[text] for text in shortened])

    def vector(self, text: str) -> Matrix | None:
        """None without the model, or for a text that needs none."""
        rows = self.vectors([text])
        return rows[0] if rows is not None and rows.any() else None

    def statement(self, text: str) -> Statement:
        """A text that is known to be a rule, ready to be compared with others."""
        return Statement(text, self.vector(text))

    def _load(self, embedder: Embedder, text: str) -> bool:
        """Whether the vector of this text is at hand, after looking in the turn log."""
        if text not in self._known:
            query = "SELECT vector FROM vectors WHERE text = ?"
            if row := self._log.database.execute(query, (digest(embedder.space, text),)).fetchone():
                self._known[text] = np.frombuffer(row[0], np.float16).astype(np.float32)
        return text in self._known
