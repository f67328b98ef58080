"""What only a terminal is shown."""

import contextlib
import os
import pty
import subprocess

from conftest import NQUEENS


def on_terminal(*arguments, text="", **environment):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen:
        with open(theirs, "wb") as terminal:
            command = [NQUEENS, *arguments]
            subprocess.run(command, input=text.encode(), stdout=terminal, stderr=terminal, env=environment, check=True)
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
