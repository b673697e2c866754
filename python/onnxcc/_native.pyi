from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

# The name, kind, element type, shape, and what the value holds.
_Info: TypeAlias = tuple[str, int, int, list[int | str | None], _Info | None]

VERSION: str

def element_name(element_type: int, /) -> str: ...
def element_bits(element_type: int, /) -> int: ...
def asks_to_shrink(key: str, value: str, /) -> bool: ...
def note_compiler() -> None: ...
def translate(model: str, name: str, output: str, flags: Sequence[str], /) -> None: ...

class Flag:
    value: bool

class Options:
    threads: int
    seed: int
    keeps_memory: bool
    profile_prefix: str
    optimized_path: str
    entries: Mapping[str, str]
    flags: Sequence[str]
    dims: Mapping[str, int]
    denotations: Mapping[str, int]
    def add_initializer(self, name: str, tensor: Any, /) -> None: ...
    def add_file(self, name: str, contents: bytes, /) -> None: ...

class Origin:
    is_compiled: bool
    can_keep: bool
    digest: str
    warning: str
    profile_start: int
    @staticmethod
    def from_file(path: str, options: Options, /) -> Origin: ...
    @staticmethod
    def from_bytes(
        data: bytes, options: Options, companions: Mapping[str, bytes], /
    ) -> Origin: ...
    def load(
        self,
        flags: Sequence[str],
        empty: Callable[..., Any],
        dtypes: list[Any],
        /,
        compiles: bool,
        shows_progress: bool,
        publishes: bool,
        stop: Flag | None,
    ) -> Library | None: ...
    def save_copy(self, library: Library, /) -> None: ...
    def finish_profile(self) -> str: ...

class Library:
    def inputs(self) -> list[_Info]: ...
    def outputs(self) -> list[_Info]: ...
    def initializers(self) -> list[_Info]: ...
    def is_shapeless(self, input: str, /) -> bool: ...
    def properties(self) -> dict[str, str]: ...
    def read_files(self) -> dict[str, bytes]: ...
    def choose_next_form(
        self, ranks: Mapping[str, int], message: str, flags: Sequence[str], /
    ) -> list[str]: ...
    def release_memory(self) -> None: ...
    def held_memory(self) -> int: ...
    def run(
        self,
        inputs: list[Any],
        wanted: list[int],
        bound: dict[int, Any],
        encode: Callable[[int, Any], Any],
        options: Any,
        /,
    ) -> list[Any]: ...
