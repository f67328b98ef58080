//! No bytes crash the board reader, and a board that it reads is the same when drawn and read again.
#![no_main]

use nqueens_lib::board::{self, Board};
use nqueens_lib::text;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = text::read(bytes, board::MAX_FILE_BYTES) else { return };
    let Ok(read) = Board::parse(&text) else { return };
    let problem = read.problem();
    if problem.n() > 0 {
        let drawn = board::draw(problem.n(), problem.queens(), &problem.blocked());
        assert_eq!(Board::parse(&drawn).unwrap().problem(), problem);
    }
});
