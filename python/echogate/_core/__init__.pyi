import os
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ._esn import *  # noqa: F403
from ._forecast import *  # noqa: F403
from ._nn import *  # noqa: F403

class CSR(NamedTuple):
    data: NDArray[Any]
    indices: NDArray[Any]
    indptr: NDArray[Any]
    shape: tuple[int, int]

level: str

def unpickle(class_name: str, record: dict[str, Any]) -> Any: ...
def write_model_file(path: str | os.PathLike[str], record: dict[str, Any]) -> None: ...
def read_model_file(path: str | os.PathLike[str]) -> Any: ...
