from collections.abc import Callable
from typing import Any, TypeAlias

# The name, kind, element type, shape, and what the value holds.
_Info: TypeAlias = tuple[str, int, int, list[int | str | None], _Info | None]

VERSION: str

def element_name(element_type: int, /) -> str: ...
def element_bits(element_type: int, /) -> int: ...
def checksum(data: bytes, /) -> int: ...

class Model:
    def __init__(
        self,
        path: bytes,
        threads: int,
        flushes: bool,
        empty: Callable[..., Any],
        dtypes: list[Any],
        /,
    ) -> None: ...
    def inputs(self) -> list[_Info]: ...
    def outputs(self) -> list[_Info]: ...
    def properties(self) -> list[tuple[str, str]]: ...
    def run(
        self,
        inputs: list[Any],
        wanted: list[int],
        bound: dict[int, Any],
        encode: Callable[[int, Any], Any],
        /,
    ) -> list[Any]: ...
