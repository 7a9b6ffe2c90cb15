"""What differs between families of embedding models. E5's cosines, for one, all lie between 0.7 and 0.9."""

import re
from typing import NamedTuple


class Family(NamedTuple):
    similarity_floor: float
    """By how much a relevant passage is nearer to the query than to an average question."""
    unrelated_cosine: float
    """What two texts get that have little to do with each other."""
    query_prefix: str = ""
    passage_prefix: str = ""
    """The words that the model was trained to find in front of a text. It loses accuracy without them."""


_FAMILIES = {"e5": Family(0.035, 0.79, "query: ", "passage: "), "bge": Family(0.08, 0.55)}
_USUAL = Family(0.17, 0.25)


def family_of(model: str) -> Family:
    """The family that a model's name or folder mentions, as `intfloat/e5-small-v2` does."""
    named = re.search(rf"(?<![a-z0-9])({'|'.join(_FAMILIES)})-", model.lower())
    return _FAMILIES[named[1]] if named else _USUAL
