"""Exact n-queens counts on all cores, for any board up to N=32."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from typing import Any, Literal, SupportsIndex, TypeAlias, final

__all__ = [
    "Approximation",
    "Board",
    "BoardWarning",
    "Cluster",
    "ClusterError",
    "Job",
    "JobError",
    "JobWarning",
    "__version__",
    "approximate",
    "count",
    "find",
    "heatmap",
    "solutions",
]
__version__: str

_Square: TypeAlias = str | tuple[SupportsIndex, SupportsIndex]
_Path: TypeAlias = str | PathLike[str]
_Progress: TypeAlias = Callable[[float], object]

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
    def read(path: _Path, *, n: SupportsIndex | None = None, symbols: str | None = None) -> Board:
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
    timeout: float | None = None,
    progress: _Progress | None = None,
) -> int:
    """The number of solutions of a board, or of the empty board of size N."""

@final
class Approximation:
    """About how many solutions a board has. `low` and `high` bound the 95% interval, if there is one."""

    @property
    def estimate(self) -> int: ...
    @property
    def low(self) -> int | None: ...
    @property
    def high(self) -> int | None: ...
    @property
    def exact(self) -> bool: ...
    @property
    def samples(self) -> int: ...

def approximate(
    board: SupportsIndex | Board,
    *,
    distinct: bool = False,
    white_rows: SupportsIndex | None = None,
    budget: float = 10.0,
    seed: SupportsIndex | None = None,
    threads: SupportsIndex | None = None,
) -> Approximation:
    """About how many solutions a board has, or the empty board of any size up to 1,000."""

def find(
    board: SupportsIndex | Board,
    *,
    queens: Iterable[_Square] | None = None,
    blocked: Iterable[_Square] | None = None,
    seed: SupportsIndex | None = None,
    timeout: float | None = None,
) -> tuple[int, ...] | None:
    """One solution of a board, or of any size up to 10 million. None if it is proved that there is none."""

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

class ClusterError(RuntimeError):
    """The coordinator cannot be reached, or has refused a call."""

class JobError(ClusterError):
    """A job failed or was cancelled, or its count is in doubt."""

class JobWarning(RuntimeWarning):
    """What anyone who uses a job's count should know."""

@final
class Cluster:
    """A coordinator, and the credentials for it. It connects anew for each call."""

    def __new__(
        cls,
        coordinator: str | None = None,
        *,
        token: str | None = None,
        token_file: _Path | None = None,
        tls_ca: _Path | None = None,
        tls_cert: _Path | None = None,
        tls_key: _Path | None = None,
        tls_server_name: str | None = None,
    ) -> Cluster: ...
    def submit(
        self,
        board: SupportsIndex | Board,
        *,
        distinct: bool = False,
        white_rows: SupportsIndex | None = None,
        units: SupportsIndex | None = None,
        priority: int = 0,
        recheck: float | Literal["auto"] | None = None,
        require_rechecks: bool = False,
        label: str | None = None,
        request_id: str | None = None,
    ) -> Job:
        """Starts a job for a board, or for the empty board of size N."""

    def job(self, id: str) -> Job:
        """The job with this id, or with this start of one."""

    def jobs(self) -> list[Job]:
        """Every job, oldest first."""

@final
class Job:
    """A job of a cluster."""

    @property
    def id(self) -> str: ...
    def status(self) -> dict[str, Any]:
        """The job as it is now, as `nqueens status --json` prints it."""

    def cancel(self) -> None:
        """Ends the job for good."""

    def wait(self, timeout: float | None = None, *, progress: _Progress | None = None) -> int:
        """Waits for the count, through any outage. After a timeout or Ctrl-C the job carries on."""
