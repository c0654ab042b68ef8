"""Finds the folders that ship beside the Python code, and the package's version."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the folders under data/; a checkout has them at its root.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent


def resource(relative_path: str) -> Path:
    """Return the path of a shipped file or folder, such as `platforms/stm32f407.repl`."""
    return _ROOT / relative_path


def package_version() -> str:
    from importlib import metadata

    try:
        return metadata.version("pqrig")
    except metadata.PackageNotFoundError:
        return "unknown"
