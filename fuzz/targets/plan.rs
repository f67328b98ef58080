//! No bytes crash the reader of plan files, and the shards of one that it reads hold every unit once.
#![no_main]

use nqueens_audit::PlanFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = PlanFile::parse(&String::from_utf8_lossy(bytes)) else { return };
    let count = 1 + bytes.len() % 50;
    let mut next = 0;
    for index in 1..=count {
        let span = file.span(format!("{index}/{count}").parse().unwrap());
        assert!(span.start == next && span.end >= next);
        next = span.end;
    }
    assert_eq!(next, file.plan.units());
    assert!(file.plan.cost(next - 1) > 0);
    assert_eq!(PlanFile::parse(&file.to_json()).unwrap().plan.spec(), file.plan.spec());
});
