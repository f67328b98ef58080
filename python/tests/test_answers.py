import itertools
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from collections import Counter

import pytest

import nqueens
from nqueens import Board

NAUCK = Board(8, queens=["b4", "d5"])


def test_counts_are_ints():
    assert [nqueens.count(n) for n in range(9)] == [1, 1, 0, 0, 2, 10, 4, 40, 92]
    assert type(nqueens.count(15)) is int
    assert nqueens.count(15, threads=3) == 2_279_184
    assert nqueens.count(12, distinct=True) == 1787
    assert nqueens.count(NAUCK) == 2
    assert 0 < nqueens.count(8, white_rows=0x3C) == len(list(nqueens.solutions(8, white_rows=0x3C))) < 92


def test_solutions_are_the_permutations_without_a_shared_diagonal():
    def is_solution(columns):
        return all(len({column + slope * row for row, column in enumerate(columns)}) == 7 for slope in (1, -1))

    assert list(nqueens.solutions(7)) == list(filter(is_solution, itertools.permutations(range(7))))
    assert list(nqueens.solutions(0)) == [()]
    assert list(nqueens.solutions(3)) == []
    assert len(set(nqueens.solutions(12))) == 14_200
    assert len(list(nqueens.solutions(10, distinct=True))) == 92
    assert len(list(nqueens.solutions(28, limit=3))) == 3


def test_a_seed_gives_the_draws_of_the_command_line():
    assert list(nqueens.solutions(8, random=2, seed=1)) == [(1, 7, 5, 0, 2, 4, 6, 3), (0, 4, 7, 5, 2, 6, 1, 3)]
    assert list(nqueens.solutions(12, random=5)) != list(nqueens.solutions(12, random=5))
    assert list(nqueens.solutions(3, random=5)) == []


def test_a_heatmap_tallies_the_solutions():
    board = Board(9, blocked=["a1", "c7"])
    tally = Counter(square for solution in nqueens.solutions(board) for square in enumerate(solution))
    assert nqueens.heatmap(board) == [[tally[row, column] for column in range(9)] for row in range(9)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nqueens.count(33), "N must be a whole number from 0 to 32"),
        (lambda: nqueens.count(-1), "0 to 32"),
        (lambda: nqueens.heatmap(10**30), "0 to 32"),
        (lambda: nqueens.count(8, threads=0), "threads"),
        (lambda: nqueens.count(8, white_rows=0x100), "beyond N = 8"),
        (lambda: nqueens.count(NAUCK, distinct=True), "has given queens"),
        (lambda: nqueens.solutions(8, seed=1), "random"),
        (lambda: nqueens.solutions(8, limit=-1), "limit"),
    ],
)
def test_bad_values_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("board", ["8", 8.0, None])
def test_only_n_or_a_board_is_counted(board):
    with pytest.raises(TypeError, match="N or a Board"):
        nqueens.count(board)


def test_other_threads_run_during_a_count():
    counting = threading.Thread(target=nqueens.count, args=(19,), kwargs={"threads": 1})
    ticks = 0
    counting.start()
    while counting.is_alive():
        ticks += 1
        time.sleep(0.001)
    assert ticks > 10


# Seventeen rows share sixteen columns, which the search for a first solution finds out only after an age.
HOPELESS = "Board(32, blocked=[(r, c) for r in range(17) for c in range(16, 32)])"


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
@pytest.mark.parametrize(
    "call",
    [
        "count(26)",
        "heatmap(26)",
        "approximate(100, budget=600)",
        "[find(10_000_000) for _ in range(1000)]",
        "next(solutions(26, random=1))",
        f"next(solutions({HOPELESS}))",
        "sum(map(len, solutions(20)))",
    ],
)
def test_ctrl_c_stops_the_work_and_leaves_the_module_usable(call):
    program = f"""
import signal
from nqueens import *
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    print("started", flush=True)
    {call}
except KeyboardInterrupt:
    print(count(8))
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "started\n"
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "92\n"
        finally:
            child.kill()


@pytest.mark.parametrize(
    ("work", "output"),
    [
        ("threading.Thread(target=nqueens.count, args=(26,), daemon=True).start()", ""),
        ("last.then = lambda count=nqueens.count: count(18, threads=1)", "666090624"),
    ],
)
def test_a_count_may_run_while_the_interpreter_shuts_down(work, output):
    program = f"""
import os, threading, time, nqueens
class Last:
    then = str
    def __del__(self, sleep=time.sleep, write=os.write, str=str):
        sleep(0.5)
        write(1, str(self.then()).encode())
os.last = last = Last()
{work}
time.sleep(0.2)
"""
    child = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=False)
    assert (child.returncode, child.stdout, child.stderr) == (0, output, "")


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="it needs a free-threaded build")
def test_the_import_leaves_the_gil_off():
    assert not sys._is_gil_enabled()


def test_a_count_reports_its_progress_and_keeps_its_time_limit():
    shares = []
    assert nqueens.count(19, threads=1, progress=shares.append) == 4_968_057_848
    assert shares == sorted(shares)
    assert shares.count(1.0) == 1
    assert any(0 < share < 1 for share in shares)
    with pytest.raises(TimeoutError):
        nqueens.count(26, timeout=0.2)
    with pytest.raises(ZeroDivisionError):
        nqueens.count(26, progress=lambda share: 1 / 0)


def test_find_gives_a_solution_or_a_proof_of_none():
    columns = nqueens.find(5000, queens=[(0, 7)], seed=1)
    assert columns[0] == 7
    assert all(len({column + slope * row for row, column in enumerate(columns)}) == 5000 for slope in (1, 0, -1))
    assert columns == nqueens.find(5000, queens=[(0, 7)], seed=1) != nqueens.find(5000, queens=[(0, 7)], seed=2)
    assert nqueens.find(NAUCK) in set(nqueens.solutions(NAUCK))
    assert nqueens.find(3) is None
    with pytest.raises(TimeoutError):
        nqueens.find(10_000_000, timeout=0)


def test_an_approximation_is_near_the_count_and_may_outgrow_a_float():
    near = nqueens.approximate(20, budget=1)
    assert near.low < near.estimate < near.high < 1.1 * near.low
    assert abs(near.estimate - 39_029_188_884) < 2 * (near.high - near.low)
    assert 10**320 < nqueens.approximate(250, budget=1).estimate < 10**400
    with pytest.raises(ValueError, match="1000"):
        nqueens.approximate(1001)
