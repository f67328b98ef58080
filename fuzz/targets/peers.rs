//! No bytes crash the readers of the peers' files, and every piece that they find has a count.
#![no_main]

use std::io::Cursor;

use nqueens_audit::peers::{Peer, PieceFile};
use nqueens_audit::{Extent, UnitSet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let size = Some(bytes.len() as u32 % 14);
    for (peer, n) in [(Peer::ColorSplit, size), (Peer::ColorSplit, None), (Peer::Pnqueens, None)] {
        let Ok(mut file) = PieceFile::open(Cursor::new(bytes), peer, n) else { continue };
        let Ok(checked) = file.check(Extent::Whole) else { continue };
        let mut counted = UnitSet::new();
        file.counts(&checked.pieces, |piece, _| counted.extend([piece])).unwrap();
        assert_eq!(counted, checked.pieces);
        assert!(!checked.verdict.is_ok() || checked.answer.is_some());
    }
});
