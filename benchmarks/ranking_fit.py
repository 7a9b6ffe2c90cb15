"""Fits the ranking's weights, and sets its thresholds on repositories that each fit did not see."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from ranking_data import Example
from scipy import sparse
from scipy.optimize import Bounds, minimize
from sklearn.linear_model import LogisticRegression

from reflect.index.models.embedder import Matrix
from reflect.learn.ranking.cues import AGAINST
from reflect.learn.ranking.features import BUCKETS, CUES, SHAPES, TALLIES, bucket_of, features_of
from reflect.learn.ranking.head import Head, sigmoid
from reflect.learn.ranking.terms import terms
from reflect.learn.ranking.weights import Weights
from reflect.model.stance import why_no_lesson

FOLDS = 8
# The aim is 40%. Another person's turns score a little higher or lower, hence the margin.
# `Shortlist` cuts what is over 40%.
SHORTLIST_SHARE = 0.43
# A Gaussian prior. With a few hundred rules, expecting each cue to help a little beats starting from zero.
CUE_MEAN, CUE_SPREAD, BUCKET_SPREAD, MEANING_SPREAD = 0.4, 0.4, 0.9, 0.5
INTERCEPT_SPREAD = 3
REAL_RULE_WEIGHT, RANKED_WEIGHT = 2, 0.6

Mask = NDArray[np.bool_]


class Trainer:
    """Holds the examples' features, which every fold shares."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        features = [features_of(example.candidate) for example in examples]
        self._cues = np.array([each.cues for each in features])
        rows = [row for row, each in enumerate(features) for _ in each.buckets]
        columns = np.concatenate([each.buckets for each in features])
        values = [features[row].bucket_value for row in rows]
        self._buckets = sparse.csr_array((values, (rows, columns)), shape=(len(examples), BUCKETS))
        self._rule = np.array([example.is_rule for example in examples])
        self._stratum = np.array([example.stratum for example in examples])
        self._natural = self._stratum == "natural"
        self._ranked = np.array([not why_no_lesson(example.candidate.text) for example in examples])
        vectors = np.array([example.vector for example in examples])
        untrained = Head(*[np.zeros(0, dtype=np.float32)] * 3, 0, 0)
        self._base = Weights(untrained, untrained, vectors[self._natural & self._ranked].mean(axis=0), self._rarity())
        self._meanings = self._base.centred(vectors)

    def train(self) -> tuple[Weights, list[tuple[Mask, Weights]]]:
        """The weights from all the examples, and for each fold its turns and the weights fitted without them."""
        folds = list(self._folds())
        vectors, text = (self._heads(folds, meanings) for meanings in (self._meanings, self._meanings[:, :0]))
        whole, *parts = (replace(self._base, with_vectors=a, text_only=b) for a, b in zip(vectors, text, strict=True))
        return whole, list(zip(folds, parts, strict=True))

    def _folds(self) -> Iterator[Mask]:
        projects = [example.candidate.project for example in self.examples]
        by_size = [project for project, _ in Counter(filter(None, projects)).most_common()]
        for fold in range(min(FOLDS, len(by_size))):
            yield np.array([project in by_size[fold::FOLDS] for project in projects])

    def _rarity(self) -> Matrix:
        counts = np.zeros(BUCKETS)
        for example in self.examples:
            counts[list(set(map(bucket_of, terms(example.candidate.text))))] += 1
        # Rounded, so that the shipped numbers do not tell whether a rare word was in the data.
        return np.log(len(self.examples) / np.maximum(counts, 5)).round(1).astype(np.float32)

    def _heads(self, folds: Sequence[Mask], meanings: Matrix) -> list[Head]:
        heads = [self._fit(self._ranked & ~fold, meanings) for fold in (np.zeros_like(self._ranked), *folds)]
        unseen = np.zeros(len(self.examples))
        for fold, head in zip(folds, heads[1:], strict=True):
            logits = head.bias + self._cues @ head.cues + self._buckets @ head.buckets + meanings @ head.meaning
            unseen[fold] = logits[fold]
        sample = self._natural & self._ranked
        calibration = LogisticRegression(C=100).fit(unseen[sample, None], self._rule[sample])
        slope, shift = float(calibration.coef_[0, 0]), float(calibration.intercept_[0])
        scores = sigmoid(slope * unseen + shift) * self._ranked
        shortlist_at = float(np.quantile(scores[self._natural], 1 - SHORTLIST_SHARE))
        return [
            Head(slope * h.cues, slope * h.buckets, slope * h.meaning, slope * h.bias + shift, shortlist_at)
            for h in heads
        ]

    def _fit(self, rows: Mask, meanings: Matrix) -> Head:
        """Logistic regression in which no cue can change its sign, and each stratum has its own intercept.

        Invented turns get a second copy of the cue and embedding columns, whose weights are thrown away. Their
        non-rules are worded like rules on purpose, which would otherwise teach that such wording means little.
        """
        rule, ranked, invented = self._rule[rows], self._stratum[rows] == "ranked", self._stratum[rows] == "invented"
        shared = np.hstack([self._cues[rows] * CUE_SPREAD, meanings[rows] * MEANING_SPREAD])
        intercepts = np.column_stack([np.ones(len(rule)), ranked, invented]) * INTERCEPT_SPREAD
        dense = np.hstack([shared, intercepts, shared * invented[:, None]])
        buckets = self._buckets[rows] * BUCKET_SPREAD
        signs = np.array([0 if name in SHAPES + TALLIES else -1 if name in AGAINST else 1 for name in CUES])
        expected = self._cues[rows] @ (CUE_MEAN * signs)
        importance = np.where(rule & ~invented, REAL_RULE_WEIGHT, 1) * np.where(ranked, RANKED_WEIGHT, 1)
        size = dense.shape[1]

        def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            logits = expected + dense @ point[:size] + buckets @ point[size:]
            errors = importance * (sigmoid(logits) - rule)
            value = importance @ (np.logaddexp(0, logits) - rule * logits) + point @ point / 2
            return value, np.concatenate([errors @ dense, buckets.T @ errors]) + point

        all_signs, reach = np.pad(signs, (0, size + BUCKETS - len(signs))), CUE_MEAN / CUE_SPREAD
        bounds = Bounds(np.where(all_signs > 0, -reach, -np.inf), np.where(all_signs < 0, reach, np.inf))
        point = minimize(loss, np.zeros(size + BUCKETS), jac=True, method="L-BFGS-B", bounds=bounds).x
        cues, meaning, (bias, *_), hashed = np.split(point, [len(CUES), shared.shape[1], size])
        fitted = cues * CUE_SPREAD + CUE_MEAN * signs, hashed * BUCKET_SPREAD, meaning * MEANING_SPREAD
        return Head(*(part.astype(np.float32) for part in fitted), float(bias * INTERCEPT_SPREAD), 0, 0)
