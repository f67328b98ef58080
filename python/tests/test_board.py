import pickle
from xml.etree import ElementTree

import pytest
from IPython.core.formatters import DisplayFormatter

import nqueens
from nqueens import Board, BoardWarning

SOLVED = Board(4, queens=enumerate((1, 3, 0, 2)))
MARKED = Board(8, queens=["b4", (3, 3)], blocked=["a1"])


@pytest.mark.parametrize(
    "text",
    [
        ".Q..\r\n...Q\r\nQ...\r\n..Q.",
        "letting n = 4\nletting init = [[0, 1], [1, 3], [2, 0], [3, 2]]",
        "1Q2/3Q/Q3/2Q1",
        "b4 d3 a2 c1",
        "1 3 0 2",
        '{"columns":[1,3,0,2]}',
        '[".Q..", "...Q", "Q...", "..Q."]',
    ],
)
def test_every_format_is_read_from_text_bytes_and_files(text, tmp_path):
    (tmp_path / "board").write_bytes(text.encode("utf-16"))
    assert Board.parse(text, n=4) == Board.parse(text.encode(), n=4) == Board.read(tmp_path / "board", n=4) == SOLVED


def test_an_ambiguous_board_is_refused_until_an_argument_settles_it():
    text = "-X--\n---X\nX---\n--X-"
    with pytest.raises(ValueError, match="symbols='queen=X'"):
        Board.parse(text)
    assert Board.parse(text, symbols="queen=X") == SOLVED
    assert Board.parse(text, symbols="blocked=X").blocked == SOLVED.queens
    with pytest.raises(ValueError, match="give 4 as n"):
        Board.parse("4 2 0 1 3")
    assert nqueens.count(Board.parse("4 2 0 1 3", n=4)) == 1


def test_attacking_queens_warn():
    with pytest.warns(BoardWarning, match="a1 attack"):
        assert nqueens.count(Board(8, queens=["a1", "h8"])) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Board.parse(".Q..\n...\n....\n...."), "line 2, column 4: ragged row"),
        (lambda: Board.parse("8 3\n0 3\n3 1"), "list of coordinates"),
        (lambda: Board.parse("Q", symbols="king=K"), "king=K"),
        (lambda: Board.parse("." * 300_000), "too large"),
        (lambda: Board(8, queens=["i1"]), "i1 is off the board"),
        (lambda: Board(8, queens=[(-1, 0)]), "a row"),
        (lambda: Board(8, queens=["a1"], blocked=[(7, 0)]), "a1 is blocked"),
    ],
)
def test_bad_boards_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_solution_given_as_squares_is_told_the_way():
    with pytest.raises(TypeError, match="enumerate"):
        Board(4, (1, 3, 0, 2))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        Board.read(tmp_path / "missing")


def test_a_board_is_a_value():
    assert (MARKED.n, MARKED.queens, MARKED.blocked) == (8, [(3, 3), (4, 1)], [(7, 0)])
    assert repr(MARKED) == "Board(8, queens=['d5', 'b4'], blocked=['a1'])"
    assert len({MARKED, Board.parse(str(MARKED)), pickle.loads(pickle.dumps(MARKED)), SOLVED}) == 2


def test_jupyter_draws_it():
    picture = ElementTree.fromstring(DisplayFormatter().format(MARKED)[0]["image/svg+xml"])
    assert [mark.get("class") for mark in picture.findall("{*}path[@class]")] == ["queen", "queen", "blocked"]
