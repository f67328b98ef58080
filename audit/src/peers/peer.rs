//! The record holders, and the pieces that each cuts a count into.

use nqueens_solver::pieces::{Chunks, Orbit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    ColorSplit,
    Pnqueens,
}

impl Peer {
    /// What its pieces are called.
    pub fn noun(self) -> &'static str {
        match self {
            Peer::ColorSplit => "chunk",
            Peer::Pnqueens => "row set",
        }
    }

    pub fn name(self, piece: u64) -> String {
        match self {
            Peer::ColorSplit => format!("chunk {piece}"),
            Peer::Pnqueens => format!("row set {piece:x}"),
        }
    }

    /// Reads a chunk's number, or a mask of rows in hexadecimal.
    pub fn parse(self, text: &str) -> Result<u64, std::num::ParseIntError> {
        match self {
            Peer::ColorSplit => text.parse(),
            Peer::Pnqueens => {
                u64::from_str_radix(text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text), 16)
            }
        }
    }

    /// How many pieces make a total.
    pub fn pieces(self, n: u32) -> u64 {
        match self {
            Peer::ColorSplit => Chunks::count(n).into(),
            Peer::Pnqueens => Orbit::count(n),
        }
    }

    /// The piece that a number stands for, if any, and how many times it counts. Any set of an orbit stands for it.
    pub fn piece(self, number: u64, n: u32) -> Option<(u64, u32)> {
        let number = u32::try_from(number).ok()?;
        match self {
            Peer::ColorSplit => (number < Chunks::count(n)).then_some((number.into(), 1)),
            Peer::Pnqueens => Orbit::of(number, n).map(|orbit| (orbit.least.into(), orbit.size)),
        }
    }

    /// Pieces from here up are 0 by definition: on an even board, the least set of an orbit lacks the last row.
    pub fn first_void(self, n: u32) -> u64 {
        if self == Peer::ColorSplit && n > 0 && n.is_multiple_of(2) { self.pieces(n) / 2 } else { u64::MAX }
    }
}
