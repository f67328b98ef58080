//! Counts three problems on this thread.

use nqueens_solver::{Problem, Square, count};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let nauck = Problem::new(8)?.with_queen(Square::parse("b4", 8)?)?.with_queen(Square::parse("d5", 8)?)?;
    for problem in [Problem::new(16)?, Problem::new(16)?.with_distinct()?, nauck] {
        println!("{problem}: {}", count(&problem)?);
    }
    Ok(())
}
