//! The pieces that the holders of the records publish: ColorSplit's chunks, and pnqueens' sets of white rows.

mod peer;
mod table;

use std::collections::BTreeMap;
use std::io::{Read, Seek};

use anyhow::{bail, ensure};
use nqueens_solver::{Answer, Check, Problem, Sums};
use nqueens_trust::{Code, Notice};
use roaring::RoaringTreemap;

pub use self::peer::Peer;
use self::table::Row;
use crate::check::Extent;
use crate::findings::{Damage, Faults, Verdict};

pub struct PieceFile<F> {
    file: F,
    pub peer: Peer,
    pub n: u32,
    /// Whether lines of other sizes are passed over, or are faults.
    n_was_given: bool,
}

pub struct CheckedPieces {
    pub pieces: RoaringTreemap,
    pub total: u128,
    /// What the pieces amount to, if they are all there.
    pub answer: Option<Answer>,
    pub verdict: Verdict,
}

impl<F: Read + Seek> PieceFile<F> {
    /// Without `n`, it is that of the first line.
    pub fn open(mut file: F, peer: Peer, n: Option<u32>) -> anyhow::Result<PieceFile<F>> {
        let first = table::first_row(&mut file, peer)?;
        let Some(size) = n.or(first.n) else { bail!("it does not say which board it is of; give --n N") };
        Problem::new(size)?;
        Ok(PieceFile { file, peer, n: size, n_was_given: n.is_some() })
    }

    pub fn check(&mut self, extent: Extent) -> anyhow::Result<CheckedPieces> {
        let (peer, n, n_was_given) = (self.peer, self.n, self.n_was_given);
        let (mut pieces, mut repeated, mut total) = (RoaringTreemap::new(), RoaringTreemap::new(), 0u128);
        let [mut missing, mut foreign, mut unsound, mut conflicts]: [Faults; 4] = Default::default();
        let (mut damage, mut other_size, mut rows) = (Damage::default(), None, 0);
        table::rows(&mut self.file, peer, |line, row| {
            damage.note(line, row.as_ref().err().cloned());
            let Ok(Row { n: size, number, weight, count }) = row else { return };
            if size.is_some_and(|size| size != n) {
                other_size = other_size.or(size);
                return;
            }
            rows += 1;
            let name = || peer.name(number);
            let Some((piece, due)) = peer.piece(number, n) else {
                return foreign.add(number, || format!("{} on line {line} is not one of N={n}", name()));
            };
            if let Some(weight) = weight.filter(|&weight| weight != due && count > 0) {
                unsound.add(number, || format!("{} has weight {weight}, but its orbit has {due} sets", name()));
            } else if piece >= peer.first_void(n) && count > 0 {
                unsound.add(number, || format!("{} is wrong: it holds no row set, so it is 0, not {count}", name()));
            }
            if pieces.insert(piece) {
                total = total.saturating_add(count.saturating_mul(due.into()));
            } else {
                repeated.insert(piece);
            }
        })?;
        if let Some(other) = other_size {
            ensure!(n_was_given, "it has lines of N={n} and of N={other}; pick one with --n");
            if rows == 0 {
                let damage = damage.message(false).map(|message| format!("; {message}")).unwrap_or_default();
                bail!("it has no line of N={n}, but some of N={other}{damage}");
            }
        }
        if !repeated.is_empty() {
            let mut first = BTreeMap::new();
            self.counts(&repeated, |piece, count| {
                let earlier = *first.entry(piece).or_insert(count);
                if earlier != count {
                    conflicts.add(piece, || format!("{} is in conflict: {earlier} and {count}", peer.name(piece)));
                }
            })?;
        }

        let absent = peer.pieces(n) - pieces.len();
        if absent > 0 && extent == Extent::Whole {
            let is_absent = |&number: &u64| peer.piece(number, n).is_some_and(|(piece, _)| !pieces.contains(piece));
            let first = (0..).find(is_absent).expect("fewer pieces were found than there are");
            missing.add_many(absent, first, || format!("{} is missing", peer.name(first)));
        }
        let mut verdict = Verdict::default();
        let is_incomplete = missing.count() > 0;
        verdict.fail_units([missing, foreign, unsound, conflicts]);
        let cut = || Notice::new(Code::CUT_SHORT, "it is cut short: its last line is not used");
        verdict.notices.extend(damage.has_half_a_line().then(cut));
        match damage.message(true) {
            // A run that crashed and resumed leaves half a line behind, and does that piece again.
            Some(message) if absent == 0 => verdict.notices.push(Notice::new(Code::FOREIGN_LINES, message)),
            Some(message) => verdict.fail(message),
            None => {}
        }
        if is_incomplete {
            verdict.fail(format!("--partial checks the {}s that it has", peer.noun()));
        }
        let answer = (absent == 0).then(|| answer(n, total).map_err(|error| verdict.fail(error)).ok()).flatten();
        Ok(CheckedPieces { pieces, total, answer, verdict })
    }

    /// Calls `visit` with what the file says of these pieces. That of a row set is not weighted.
    pub fn counts(&mut self, wanted: &RoaringTreemap, mut visit: impl FnMut(u64, u128)) -> anyhow::Result<()> {
        let (peer, n) = (self.peer, self.n);
        table::rows(&mut self.file, peer, |_, row| {
            if let Some(row) = row.ok().filter(|row| row.n.is_none_or(|size| size == n))
                && let Some((piece, _)) = peer.piece(row.number, n).filter(|&(piece, _)| wanted.contains(piece))
            {
                visit(piece, row.count);
            }
        })
    }
}

/// The claims come from these very files, so one that differs from its claim is wrong.
fn answer(n: u32, total: u128) -> anyhow::Result<Answer> {
    let problem = Problem::new(n)?;
    let answer = Answer::new(&problem, Sums { total, ..Sums::default() })?;
    if let Check::DiffersFromClaim { claimed } = answer.check {
        bail!("the pieces add up to {total}, but the published claim is {claimed}");
    }
    nqueens_approximate::check(&problem, &answer, u128::MAX)?;
    Ok(answer)
}
