//! Counts each board on standard input, for at most a second.

use std::error::Error;
use std::io;
use std::time::Duration;

use nqueens_lib::board::{Boards, ReadOptions};
use nqueens_lib::{Solver, watched};

fn main() -> Result<(), Box<dyn Error>> {
    let mut solver = Solver::default();
    for entry in Boards::new(io::stdin().lock(), ReadOptions::default())? {
        let board = entry?.board?;
        board.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
        match watched(Duration::from_secs(1), || false, |stop| solver.count(board.problem(), stop)) {
            Ok(solutions) => println!("{}: {solutions}", board.problem()),
            Err(error) => println!("{}: {error}", board.problem()),
        }
    }
    Ok(())
}
