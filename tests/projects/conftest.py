import pytest

from tests.projects.histories import SHOP_URL
from tests.support.product import repository


@pytest.fixture(autouse=True)
def _keywords_only(no_vectors):
    """Nothing here is about vectors."""


@pytest.fixture
def shop(home):
    return repository(home / "code/shop", SHOP_URL)
