import pytest

from tests.runner.sandbox.support import confined


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """For tests that need no installed toolchain. They work in a folder that is in no repository."""
    confined()
    monkeypatch.setenv("MZLEDGER_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
