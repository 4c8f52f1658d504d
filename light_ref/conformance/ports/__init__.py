"""Right ports to start from, which `light-ref port` prints and CI checks.

Each file stands alone, so that it can be copied. That is why they repeat one another.
"""

from importlib.resources import files

from ...arguments import choice
from ..families import FAMILIES

# A program reads the family from the vector file, so one serves them all.
FILES = {
    **{name: f"{{}}_in_{name}.py" for name in ("numpy", "torch", "jax", "keras")},
    "c": "in_c.c",
    "javascript": "in_javascript.js",
}


def source(language: str, family: str = "light") -> str:
    """The text of the right port in a framework or a language."""
    name = FILES[choice("language", language, FILES)].format(choice("family", family, FAMILIES))
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
