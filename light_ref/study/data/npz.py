"""Keras-style .npz files: x_train, y_train, x_test and y_test, or just X and y."""

import io
import math
import os
import tokenize
import zipfile
import zlib

import numpy as np
from numpy.lib import format as npy

from ...arguments import InputError
from .arrays import from_arrays
from .dataset import MAX_VALUES, Dataset, check_size, listed

MAX_EXPANDED_BYTES = 8 * MAX_VALUES

_HEADER_BYTES = 10_000
_LAYOUTS = (("x_train", "y_train", "x_test", "y_test"), ("x_train", "y_train"), ("x", "y"))
# What zipfile, its codecs and NumPy's header parser raise on a damaged or encrypted file.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def read_npz(path: str | os.PathLike[str]) -> Dataset:
    name = os.fspath(path)
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = _members(name, archive)
                _check_headers(name, archive, members)
                arrays = [npy.read_array(archive.open(m), allow_pickle=False) for m in members]
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(
                f"{name} is damaged or not an .npz file ({error!r}); write it with numpy.savez"
            ) from None
    return from_arrays(name, *arrays)


def _members(name: str, archive: zipfile.ZipFile) -> list[str]:
    members = {member.lower().removesuffix(".npy"): member for member in archive.namelist()}
    halved = ("x_test" in members) != ("y_test" in members)
    for layout in _LAYOUTS:
        if all(key in members for key in layout) and not halved:
            return [members[key] for key in layout]
    raise InputError(
        f"{name} holds the arrays {listed(list(members)) or 'none'}; it needs x_train and y_train, "
        "with both or neither of x_test and y_test, or else X and y"
    )


def _check_headers(name: str, archive: zipfile.ZipFile, members: list[str]) -> None:
    """Refuse pickles and sizes over the limit, before anything is expanded."""
    values = size = 0
    for member in members:
        shape, dtype = _header(archive, member)
        if dtype.hasobject:
            raise InputError(
                f"{name}: {member!r} holds pickled objects, which are never loaded because they "
                "can run code; save it as an array of numbers or of str"
            )
        count = math.prod(max(1, abs(length)) for length in shape)
        values, size = values + count, size + count * dtype.itemsize
    check_size(name, values)
    if size > MAX_EXPANDED_BYTES:
        raise InputError(
            f"{name} expands to {size:,} bytes, over the limit of {MAX_EXPANDED_BYTES:,}"
        )


def _header(archive: zipfile.ZipFile, member: str) -> tuple[tuple[int, ...], np.dtype]:
    # zipfile expands the other methods without a bound, and NumPy a header of any stated length.
    if archive.getinfo(member).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("a compression method that NumPy never writes")
    with archive.open(member) as file:
        start = io.BytesIO(file.read(_HEADER_BYTES))
    old = npy.read_magic(start) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(start)
    return shape, dtype
