"""Exact n-queens counts on all cores, for any board up to N=32."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import SupportsIndex, TypeAlias, final

__all__ = ["Board", "BoardWarning", "__version__", "count", "heatmap", "solutions"]
__version__: str

_Square: TypeAlias = str | tuple[SupportsIndex, SupportsIndex]

class BoardWarning(UserWarning):
    """A board may not be the one that was meant."""

@final
class Board:
    """A board with given queens and blocked squares. A square is a name such as "b4", or (row, column) from 0."""

    def __new__(
        cls, n: SupportsIndex, queens: Iterable[_Square] | None = None, blocked: Iterable[_Square] | None = None
    ) -> Board: ...
    @staticmethod
    def parse(text: str | bytes, *, n: SupportsIndex | None = None, symbols: str | None = None) -> Board:
        """Reads a grid, a CSPLib .param instance, FEN, a list of squares or of columns, or JSON."""

    @staticmethod
    def read(path: str | PathLike[str], *, n: SupportsIndex | None = None, symbols: str | None = None) -> Board:
        """As `parse`, from a file."""

    @property
    def n(self) -> int: ...
    @property
    def queens(self) -> list[tuple[int, int]]: ...
    @property
    def blocked(self) -> list[tuple[int, int]]: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def _repr_svg_(self) -> str: ...

def count(
    board: SupportsIndex | Board,
    *,
    distinct: bool = False,
    white_rows: SupportsIndex | None = None,
    threads: SupportsIndex | None = None,
) -> int:
    """The number of solutions of a board, or of the empty board of size N."""

def solutions(
    board: SupportsIndex | Board,
    *,
    distinct: bool = False,
    white_rows: SupportsIndex | None = None,
    limit: SupportsIndex | None = None,
    random: SupportsIndex | None = None,
    seed: SupportsIndex | None = None,
    threads: SupportsIndex | None = None,
) -> Iterator[tuple[int, ...]]:
    """The solutions in lexicographic order, or `random` uniform draws. Each is the queens' columns, from the top."""

def heatmap(
    board: SupportsIndex | Board, *, white_rows: SupportsIndex | None = None, threads: SupportsIndex | None = None
) -> list[list[int]]:
    """The number of solutions through each square, with the top row first."""
