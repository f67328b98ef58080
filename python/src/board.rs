//! The class `Board`.

use std::path::PathBuf;

use nqueens_lib::board::{self, MAX_FILE_BYTES, ReadOptions};
use nqueens_lib::{picture, text};
use nqueens_solver::{MAX_N, Problem, ProblemError, Square};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::arguments::{Whole, refusal, warn};

type Coordinates = Vec<(u32, u32)>;

/// A board with given queens and blocked squares. A square is a name such as "b4", or (row, column) from 0.
#[pyclass(module = "nqueens", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub(crate) struct Board(Problem);

impl Board {
    /// The problem that a function's arguments pose.
    pub(crate) fn problem_of(board: &Bound<PyAny>, distinct: bool, white_rows: Option<Whole>) -> PyResult<Problem> {
        let mut problem = match (board.cast::<Board>(), board.extract::<Whole>()) {
            (Ok(board), _) => board.get().0.clone(),
            (_, Ok(n)) => Problem::new(n.size("N")?).map_err(refusal)?,
            _ => return Err(PyTypeError::new_err("give N or a Board; Board.parse reads text, and Board.read a file")),
        };
        if let Some(mask) = white_rows {
            problem = problem.with_white_rows(mask.within("white_rows", 0, u32::MAX.into())?).map_err(refusal)?;
        }
        if distinct {
            problem = problem.with_distinct().map_err(refusal)?;
        }
        nqueens_lib::warnings(&problem).iter().try_for_each(|warning| warn(board.py(), warning))?;
        Ok(problem)
    }
}

/// Marks lines by their ends, as for `--block`. A square is a line that ends where it starts.
pub(crate) fn marked<B>(
    (mut board, n): (B, u32),
    squares: Option<&Bound<PyAny>>,
    mark: impl Fn(B, [Square; 2]) -> Result<B, ProblemError>,
) -> PyResult<B> {
    let Some(squares) = squares else { return Ok(board) };
    if squares.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err("give a list of squares, such as ['b4', 'd5']"));
    }
    for square in squares.try_iter()? {
        let square = square?;
        let line = if let Ok(name) = square.extract::<String>() {
            Square::parse_lines(&name, n).map_err(refusal)?
        } else if square.extract::<Whole>().is_ok() {
            return Err(PyTypeError::new_err(
                "a square is a name or (row, column); for a solution, give enumerate(solution)",
            ));
        } else {
            let [row, column]: [Whole; 2] = square.extract()?;
            let most = n.max(MAX_N).into();
            let (row, column) = (row.within("a row", 0, most)? as u32, column.within("a column", 0, most)? as u32);
            vec![[Square { row, column }; 2]]
        };
        board = line.into_iter().try_fold(board, &mark).map_err(refusal)?;
    }
    Ok(board)
}

fn coordinates(squares: Vec<Square>) -> Coordinates {
    squares.into_iter().map(|square| (square.row, square.column)).collect()
}

#[pymethods]
impl Board {
    #[new]
    #[pyo3(signature = (n, queens = None, blocked = None))]
    fn new(n: Whole, queens: Option<&Bound<PyAny>>, blocked: Option<&Bound<PyAny>>) -> PyResult<Board> {
        let n = n.size("N")?;
        let place = |problem, ends| Square::line(ends).try_fold(problem, Problem::with_queen);
        let with_queens = marked((Problem::new(n).map_err(refusal)?, n), queens, place)?;
        marked((with_queens, n), blocked, Problem::with_blocked_line).map(Board)
    }

    /// Reads a grid, a CSPLib .param instance, FEN, a list of squares or of columns, or JSON.
    #[staticmethod]
    #[pyo3(signature = (text, *, n = None, symbols = None))]
    fn parse(text: &Bound<PyAny>, n: Option<Whole>, symbols: Option<&str>) -> PyResult<Board> {
        let bytes = match text.cast::<PyBytes>() {
            Ok(bytes) => bytes.as_bytes(),
            Err(_) => text.cast::<PyString>()?.to_str()?.as_bytes(),
        };
        let mut options = ReadOptions::default();
        options.n = n.map(|n| n.size("N")).transpose()?;
        options.symbols = symbols.map(str::parse).transpose().map_err(refusal)?.unwrap_or_default();
        let decoded = text::read(bytes, MAX_FILE_BYTES).map_err(refusal)?;
        let board = board::Board::parse_with(&decoded, &options).map_err(refusal)?;
        Ok(Board(board.problem().clone()))
    }

    /// As `parse`, from a file.
    #[staticmethod]
    #[pyo3(signature = (path, *, n = None, symbols = None))]
    fn read(py: Python, path: PathBuf, n: Option<Whole>, symbols: Option<&str>) -> PyResult<Board> {
        // Python's own `open` gives the errors that its users know, with the file's name.
        let file = py.import("builtins")?.call_method1("open", (path, "rb"))?;
        let bytes = file.call_method1("read", (MAX_FILE_BYTES + 1,));
        file.call_method0("close")?;
        Board::parse(&bytes?, n, symbols)
    }

    /// The number of rows and of columns.
    #[getter]
    fn n(&self) -> u32 {
        self.0.n()
    }

    /// The given queens, as (row, column) from 0 at the top left.
    #[getter]
    fn queens(&self) -> Coordinates {
        coordinates(self.0.queens())
    }

    /// The blocked squares, as (row, column) from 0 at the top left.
    #[getter]
    fn blocked(&self) -> Coordinates {
        coordinates(self.0.blocked())
    }

    fn __getnewargs__(&self) -> (u32, Coordinates, Coordinates) {
        (self.n(), self.queens(), self.blocked())
    }

    fn __str__(&self) -> String {
        board::draw(self.n(), self.0.queens(), &self.0.blocked()).trim_end().to_owned()
    }

    fn __repr__(&self) -> String {
        let argument = |name: &str, squares: Vec<Square>| {
            let names: Vec<String> = squares.iter().map(|square| format!("'{}'", square.name(self.n()))).collect();
            if names.is_empty() { String::new() } else { format!(", {name}=[{}]", names.join(", ")) }
        };
        format!("Board({}{}{})", self.n(), argument("queens", self.0.queens()), argument("blocked", self.0.blocked()))
    }

    fn _repr_svg_(&self) -> String {
        picture::board(&self.0)
    }
}
