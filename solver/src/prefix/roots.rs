//! The first queens of the prefix method, placed so that each symmetry is used once and for all.
//!
//! ```text
//!     . . | | . .      Every symmetry maps these two rows and two columns onto each other, so it maps their
//!     . . | | . .      queens, four at most, to another such placement. Placements of one orbit have equally
//!     - - + + - -      many completions. Keep one of each orbit and weight it by the orbit's size; the search
//!     - - + + - -      below then needs no test for symmetry. Central lines attack the most squares.
//!     . . | | . .
//!     . . | | . .
//! ```

use crate::{MAX_N, Square, bits::off_centre, position::Position, symmetry::Symmetry};

/// A prefix, and how many prefixes it stands for.
#[derive(Clone, Copy)]
pub(super) struct Root {
    columns: [u8; MAX_N as usize],
    rows: u32,
    pub weight: u8,
}

impl Root {
    pub(super) const EMPTY: Self = Self { columns: [0; MAX_N as usize], rows: 0, weight: 1 };

    pub(super) fn with_queen(mut self, square: Square) -> Self {
        self.columns[square.row as usize] = square.column as u8;
        self.rows |= 1 << square.row;
        self
    }

    pub(super) fn depth(&self) -> u32 {
        self.rows.count_ones()
    }

    pub(super) fn queens(&self) -> impl Iterator<Item = Square> {
        crate::bits::ones(self.rows).map(|row| Square { row, column: self.columns[row as usize].into() })
    }
}

/// One root for each orbit of placements on the central lines; the empty root if the board has no symmetry.
pub(super) fn of_board(board: &Position) -> Vec<Root> {
    let symmetries = Symmetry::of(board);
    if symmetries.len() == 1 || board.n < 2 {
        return vec![Root::EMPTY];
    }
    let near = board.n / 2 - 1;
    let mut walk = Walk { board, symmetries, lines: [near, board.n - 1 - near], queens: Vec::new(), roots: Vec::new() };
    walk.fill_line(0);
    walk.roots
}

struct Walk<'a> {
    board: &'a Position,
    symmetries: Vec<Symmetry>,
    lines: [u32; 2],
    queens: Vec<Square>,
    roots: Vec<Root>,
}

impl Walk<'_> {
    /// Lines 0 and 1 are the rows, 2 and 3 the columns.
    fn fill_line(&mut self, line: usize) {
        if line == 4 {
            return self.keep_if_first_of_orbit();
        }
        let (is_row, at) = (line < 2, self.lines[line % 2]);
        if self.queens.iter().any(|queen| at == if is_row { queen.row } else { queen.column }) {
            return self.fill_line(line + 1);
        }
        for along in 0..self.board.n {
            let square = if is_row { Square { row: at, column: along } } else { Square { row: along, column: at } };
            if self.board.allows(square) && !self.queens.iter().any(|queen| queen.attacks(square)) {
                self.queens.push(square);
                self.fill_line(line + 1);
                self.queens.pop();
            }
        }
    }

    fn keep_if_first_of_orbit(&mut self) {
        let own = self.rank(self.symmetries[0]);
        let mut unchanged = 1;
        for &symmetry in &self.symmetries[1..] {
            match self.rank(symmetry).cmp(&own) {
                std::cmp::Ordering::Less => return,
                std::cmp::Ordering::Equal => unchanged += 1,
                std::cmp::Ordering::Greater => {}
            }
        }
        let weight = self.symmetries.len() as u8 / unchanged;
        self.roots.push(self.queens.iter().copied().fold(Root { weight, ..Root::EMPTY }, Root::with_queen));
    }

    /// Orders the images of the placement, first those with the most central rows, which are cheapest to search. Only equal images tie.
    fn rank(&self, symmetry: Symmetry) -> (u32, [u8; 4]) {
        let (mut spread, mut along_lines) = (0, [0; 4]);
        for Square { row, column } in self.queens.iter().map(|&queen| symmetry.apply(queen, self.board.n)) {
            spread += off_centre(row, self.board.n);
            for (index, &line) in self.lines.iter().enumerate() {
                if row == line {
                    along_lines[index] = column as u8;
                }
                if column == line {
                    along_lines[index + 2] = row as u8;
                }
            }
        }
        (spread, along_lines)
    }
}
