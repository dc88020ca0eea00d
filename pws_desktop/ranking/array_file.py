"""Named NumPy arrays in one file, memory-mapped so that opening it is immediate."""

import json
import math
import mmap
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

NamedArrays = Mapping[str, NDArray[Any]]

_ALIGNMENT = 64


def write_arrays(path: Path, arrays: NamedArrays) -> None:
    """Write a JSON header line with dtypes and shapes, then the aligned array data."""
    with path.open("wb") as file:
        header = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
        file.write(f"{json.dumps(header)}\n".encode())
        for array in arrays.values():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(array.ravel().data)
        file.flush()
        os.fsync(file.fileno())


class ArrayFile:
    """A memory-mapped array file. Raises OSError, TypeError or ValueError if it is corrupt."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._mmap = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        header = dict(json.loads(self._mmap.readline()))
        self.arrays: dict[str, NDArray[Any]] = {}
        end = self._mmap.tell()
        for name, (dtype, shape) in header.items():
            start = end + -end % _ALIGNMENT
            array = np.frombuffer(self._mmap, dtype, math.prod(shape), start)
            self.arrays[name], end = array.reshape(shape), start + array.nbytes

    def release(self) -> None:
        """Drop the resident pages. The arrays stay valid, and are paged in on access."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._mmap.madvise(mmap.MADV_DONTNEED)
