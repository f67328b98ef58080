//! The lines of the peers' files: whole numbers in columns, which a line of names may label.
//!
//! ```text
//!     2047 1968 2403 ok                                   ColorSplit: chunk, sum, milliseconds
//!     n,chunk,weighted_sum                                the same, as a table
//!     n,rowset_hex,weight,count,even_leaves,odd_leaves    pnqueens, whose older files lack the last two
//!     n,white_rows_hex,solutions                          the same, as a table
//! ```

use std::io::{Read, Seek};

use anyhow::bail;
use nqueens_lib::text::excerpt;

use super::peer::Peer;
use crate::lines::lines;

pub(super) struct Row {
    pub n: Option<u32>,
    /// A chunk, or a mask of rows.
    pub number: u64,
    /// Where the file gives one.
    pub weight: Option<u32>,
    pub count: u128,
}

/// Where a line has what.
#[derive(Clone, Copy)]
struct Columns {
    n: Option<usize>,
    number: usize,
    weight: Option<usize>,
    count: usize,
    ok: Option<usize>,
    /// A line with fewer was cut short, perhaps in the middle of its count.
    width: usize,
    /// With more, the columns may have shifted.
    widest: usize,
}

impl Columns {
    fn usual(peer: Peer) -> Columns {
        match peer {
            Peer::ColorSplit => {
                Columns { n: None, number: 0, weight: None, count: 1, ok: Some(3), width: 4, widest: 4 }
            }
            Peer::Pnqueens => {
                Columns { n: Some(0), number: 1, weight: Some(2), count: 3, ok: None, width: 4, widest: 6 }
            }
        }
    }

    fn named(peer: Peer, fields: &[&str]) -> Option<Columns> {
        let find = |name: &str| fields.iter().position(|field| field.replace(' ', "_").eq_ignore_ascii_case(name));
        let (number, weight, count) = match peer {
            Peer::ColorSplit => (find("chunk")?, None, find("weighted_sum").or(find("sum"))?),
            Peer::Pnqueens => match find("white_rows_hex") {
                Some(rows) => (rows, find("weight"), find("solutions")?),
                None => (find("rowset_hex")?, Some(find("weight")?), find("count")?),
            },
        };
        Some(Columns { n: find("n"), number, weight, count, ok: None, width: filled(fields), widest: filled(fields) })
    }

    fn row(self, peer: Peer, fields: &[&str]) -> Option<Row> {
        if fields.len() < self.width
            || filled(fields) > self.widest
            || self.ok.is_some_and(|column| !fields[column].eq_ignore_ascii_case("ok"))
        {
            return None;
        }
        let small = |column: Option<usize>| column.map(|column| fields[column].parse::<u32>()).transpose().ok();
        let (n, weight, count) = (small(self.n)?, small(self.weight)?, fields[self.count].parse().ok()?);
        Some(Row { n, number: peer.parse(fields[self.number]).ok()?, weight, count })
    }
}

/// No true field holds a separator. One that does, such as `"1,234"`, makes too many fields, and its line is refused.
fn fields(line: &str) -> Vec<&str> {
    match line.chars().find(|character| matches!(character, ',' | ';' | '\t' | '|')) {
        Some(separator) => line.split(separator).map(|field| field.trim().trim_matches('"').trim()).collect(),
        None => line.split_whitespace().collect(),
    }
}

/// A spreadsheet's errors, such as `#N/A`, are no comments.
fn is_blank_or_comment(fields: &[&str]) -> bool {
    let comment = fields.first().and_then(|first| first.strip_prefix('#'));
    comment.is_some_and(|text| !text.starts_with(char::is_uppercase)) || filled(fields) == 0
}

/// How many fields there are, less the empty ones at the end.
fn filled(fields: &[&str]) -> usize {
    fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
}

/// Calls `visit` with the number of each line of data and its row, or why it is none, until it returns false.
fn scan(
    file: &mut (impl Read + Seek),
    peer: Peer,
    mut visit: impl FnMut(u64, Result<Row, String>) -> bool,
) -> anyhow::Result<()> {
    let mut columns = Columns::usual(peer);
    // What comes before a first line of names is a title. Before a first row, it is damage.
    let mut preamble = Some(None);
    let mut lines = lines(file)?;
    while let Some((number, line)) = lines.next()? {
        let fields = fields(line);
        if is_blank_or_comment(&fields) {
            continue;
        }
        let fault = || format!("line {number} is not a {}: {}", peer.noun(), excerpt(line));
        let goes_on = if let Some(row) = columns.row(peer, &fields) {
            columns.width = columns.width.max(filled(&fields));
            preamble.take().flatten().is_none_or(|(number, fault)| visit(number, Err(fault))) && visit(number, Ok(row))
        } else if let Some(named) = Columns::named(peer, &fields) {
            (columns, preamble) = (named, None);
            true
        } else if let Some(first) = &mut preamble {
            first.get_or_insert_with(|| (number, fault()));
            true
        } else {
            visit(number, Err(fault()))
        };
        if !goes_on {
            return Ok(());
        }
    }
    if let Some((number, fault)) = preamble.flatten() {
        visit(number, Err(fault));
    }
    Ok(())
}

pub(super) fn rows(
    file: &mut (impl Read + Seek),
    peer: Peer,
    mut visit: impl FnMut(u64, Result<Row, String>),
) -> anyhow::Result<()> {
    scan(file, peer, |number, row| {
        visit(number, row);
        true
    })
}

/// Fails if there is none, because the file is then of some other kind.
pub(super) fn first_row(file: &mut (impl Read + Seek), peer: Peer) -> anyhow::Result<Row> {
    let (mut first, mut first_fault) = (None, None);
    scan(file, peer, |_, row| {
        match row {
            Ok(row) => first = Some(row),
            Err(fault) => first_fault = first_fault.take().or(Some(fault)),
        }
        first.is_none()
    })?;
    let shape = match peer {
        Peer::ColorSplit => "CHUNK SUM MILLISECONDS ok",
        Peer::Pnqueens => "n,rowset_hex,weight,count,even_leaves,odd_leaves",
    };
    match (first, first_fault) {
        (Some(row), _) => Ok(row),
        (None, fault) => {
            bail!("no line reads as `{shape}`{}", fault.map(|fault| format!("; {fault}")).unwrap_or_default())
        }
    }
}
