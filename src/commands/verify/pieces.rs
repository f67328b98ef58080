//! Verifying a file of ColorSplit or pnqueens.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::anyhow;
use nqueens_audit::peers::{CheckedPieces, Peer, PieceFile};
use nqueens_solver::Engine;
use nqueens_solver::pieces::Chunks;

use super::recount::Recounted;
use super::report::{Report, Subject};
use super::{Args, unreadable};
use crate::exit::bad_input;
use crate::recount::Source;
use crate::{audit, output};

pub(super) fn verify(args: &Args, path: &Path, peer: Peer) -> anyhow::Result<Report> {
    let read = || {
        let mut file = PieceFile::open(audit::open(path)?, peer, args.n)?;
        let checked = file.check(args.extent())?;
        Ok((file, checked))
    };
    let (mut file, CheckedPieces { pieces, total, answer, mut verdict }) =
        read().map_err(|error| unreadable(path, error))?;
    verdict.notices.iter().for_each(output::warn);

    let (n, engine) = (file.n, args.recount.engine());
    let piece = |name: &str| Ok(peer.piece(peer.parse(name)?, n).map(|(piece, _)| piece));
    let mut recounted = Recounted::default();
    if let Some(selection) = args.recount.select(&pieces, peer.first_void(n), piece)? {
        let mut claims = BTreeMap::new();
        file.counts(&selection.pieces, |piece, count| {
            claims.entry(piece).or_insert(count);
        })?;
        let source = match (peer, engine) {
            (Peer::Pnqueens, _) => Source::RowSets { n, claims, engine },
            (Peer::ColorSplit, None | Some(Engine::Join)) => {
                Source::Chunks { chunks: Box::new(Chunks::new(n)?), claims }
            }
            (Peer::ColorSplit, Some(engine)) => {
                return Err(bad_input(anyhow!("the {engine} engine cannot count ColorSplit's chunks; only join can")));
            }
        };
        recounted = args.recount.run(&source, selection, &mut verdict)?;
    }
    let subject = Subject::Pieces { peer, n };
    Ok(Report { subject, pieces: peer.pieces(n), pieces_found: pieces.len(), total, answer, recounted, verdict })
}
