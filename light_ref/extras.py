"""Optional dependencies, each named with its install line when it is missing."""

from importlib import import_module
from typing import Any


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The command line prints it and exits 2."""


def require(module: str, extra: str | None = None) -> Any:
    """Import `module`, which comes with the extra so named, or else from its own package."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        if (error.name or "").partition(".")[0] != package:
            raise
        remedy = (
            f'the "{extra}" extra: in the light_ref checkout, run  pip install ".[{extra}]"'
            if extra
            else f"it:  pip install {package}"
        )
        raise MissingExtraError(f"{package} is not installed. Install {remedy}") from None
