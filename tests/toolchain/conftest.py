import pytest


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    cache = tmp_path / "caché with spaces"
    monkeypatch.setenv("PQRIG_CACHE", str(cache))
    return cache


@pytest.fixture
def put_on_path(tmp_path, monkeypatch):
    """Empties PATH, and gives a function that puts a shell script on it."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "env").symlink_to("/usr/bin/env")
    monkeypatch.setenv("PATH", str(folder))

    def put(name, body):
        script = folder / name
        script.write_text(f"#!/bin/sh\n{body}\n")
        script.chmod(0o755)

    return put
