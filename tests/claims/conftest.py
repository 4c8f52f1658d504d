import pytest

from light_ref.claims import verify


@pytest.fixture(scope="session")
def whole_ledger():
    """Every entry but the slow ones, run once."""
    return verify()
