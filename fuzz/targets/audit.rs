//! No bytes crash `verify` or `merge`, and the two agree on what is a sound total.
#![no_main]

use std::io::Cursor;

use nqueens_audit::{AuditFile, Extent, Merge, check, write_line};

/// The answer, if the file passes.
fn verify(bytes: &[u8], extent: Extent) -> Option<Option<String>> {
    let mut file = AuditFile::open(Cursor::new(bytes)).ok()?;
    let plan = file.plan().ok()?;
    let checked = check(&mut file, &plan, extent).ok()?;
    checked.verdict.is_ok().then(|| checked.answer.map(|answer| answer.solutions.to_string()))
}

fn merge(bytes: &[u8]) -> Option<(Vec<u8>, Option<String>)> {
    let mut merge = Merge::default();
    merge.add("input", Cursor::new(bytes)).ok()?;
    let merged = merge.finish().ok()?;
    let (header, mut file) = (merged.header?, Vec::new());
    write_line(&mut file, &header).unwrap();
    merged.votes.lines().for_each(|line| write_line(&mut file, &line).unwrap());
    Some((file, header.solutions))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let merged = merge(bytes);
    if let Some(answer) = verify(bytes, Extent::Whole) {
        assert_eq!(merged.as_ref().expect("a file that verifies must merge").1, answer);
    }
    if let Some((file, solutions)) = merged {
        assert_eq!(verify(&file, Extent::Part), Some(solutions), "what merge writes must verify");
    }
});
