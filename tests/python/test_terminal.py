"""What only a terminal is shown."""

import contextlib
import os
import pty
import subprocess
import termios

import pytest
from conftest import NQUEENS


def on_terminal(*arguments, text="", columns=80, status=0, **environment):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    with open(ours, "rb", buffering=0) as screen:
        with open(theirs, "wb") as terminal:
            command = [NQUEENS, *arguments]
            streams = {"input": text.encode(), "stdout": terminal, "stderr": terminal}
            assert subprocess.run(command, **streams, env=environment, timeout=180, check=False).returncode == status
        shown = b""
        # Linux ends a terminal's output with an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen.fileno(), 4096):
                shown += chunk
    return shown.decode().replace("\r\n", "\n")


def test_the_board_is_shown_as_it_was_read():
    shown = on_terminal("count", "--board", "-", text="n = 4\ninit = [[0, 1]]\nblocks = [[4, 1]]")
    heading = "read standard input as N=4, 1 queen given, 1 square blocked:"
    assert shown == f"{heading}\n. Q . .\n. . . .\n. . . .\nx . . .\n1\n"


def test_a_heatmap_is_coloured_unless_that_is_turned_off():
    assert on_terminal("heatmap", "4").count("\x1b[48;5;") == 16
    assert "\x1b" not in on_terminal("heatmap", "4", NO_COLOR="1")


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_lists_fit_the_width_and_their_ids_still_work(cluster, columns):
    cluster.start_coordinator()
    cluster.start_worker("--name", "w" * 100)
    cluster.client("submit", "14", "--wait", "--recheck", "0", "--label", "a label that goes on and on " * 4)

    jobs, workers = (
        on_terminal(command, "--coordinator", cluster.address, columns=columns).splitlines()
        for command in ["jobs", "workers"]
    )
    assert max(map(len, jobs + workers)) <= columns
    job, *_, count = jobs[1].split()
    assert count == cluster.client("wait", job) == "365596"

    heading, _ = cluster.client("jobs").splitlines()
    assert " ".join(heading.split()) == "JOB PROBLEM METHOD PRIORITY WALL TIME CORE TIME STATE DONE ETA SOLUTIONS"


def test_a_backup_is_not_written_to_a_terminal(cluster):
    cluster.start_coordinator()
    shown = on_terminal("backup", "--state", cluster.folder, "-", status=2)
    assert "terminal" in shown
    assert "SQLite" not in shown
