//! Lists the first solutions of a board whose corner is blocked.

use nqueens_solver::{Problem, Square};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let board = Problem::new(8)?.with_blocked(Square::parse("a8", 8)?)?;
    for solution in board.solutions().take(5) {
        println!("{:?}", solution.columns());
    }
    Ok(())
}
