//! Reads an audit file a line at a time: first its headers, wherever they stand, and then its units.

use std::collections::BTreeSet;
use std::io::{Read, Seek};

use anyhow::{Context, anyhow, bail, ensure};
use nqueens_solver::{Plan, PlanSpec};
use serde::Deserialize;

use crate::findings::{Verdict, excerpt};
use crate::header::{FORMAT, Header, VERSION};
use crate::heritage::Heritage;
use crate::line::UnitLine;
use crate::lines::lines;
use crate::plan_file;
use crate::promise::{Promise, Promises};

/// How every header that we write begins.
const HEADER_START: &str = r#"{"format":"nqueens-audit""#;
/// A JSON object with neither of these is some other program's.
const UNIT_KEYS: [&str; 2] = [r#""unit""#, r#""solutions""#];

/// An audit file with a header that can be read.
pub struct AuditFile<F> {
    file: F,
    /// The first that has a total, if any has.
    pub header: Header,
    pub(crate) headers: Headers,
}

/// All of a file's headers. There may be a million, so they are not kept.
#[derive(Default)]
pub(crate) struct Headers {
    pub promises: Promises,
    pub heritage: Heritage,
    /// What they say against their own subtotals.
    pub verdict: Verdict,
    /// The line of the second that has a total.
    pub second: Option<u64>,
    /// The machines of shards of version 0.1.0, whose lines give them as the worker's name alone.
    shard_machines: BTreeSet<String>,
}

/// A line other than a header.
pub(crate) enum Line<'a> {
    Unit(UnitLine<'a>),
    /// Another program's, such as a message from `srun`.
    Foreign,
    /// With the reason, and whether it is the sound start of a line.
    Damaged(String, bool),
}

/// What marks a header, whatever its version.
#[derive(Deserialize)]
struct Mark {
    format: String,
    version: serde_json::Value,
}

impl<F: Read + Seek> AuditFile<F> {
    pub fn open(mut file: F) -> anyhow::Result<AuditFile<F>> {
        let (mut first, mut headers) = (None::<Header>, Headers::default());
        for_each_line(&mut file, |number, line| {
            let Some(header) = header(number, line)? else { return Ok(()) };
            if let Some(first) = &first {
                check_same_plan(&header.plan, &first.plan, "its first header")?;
                if header.total.is_some() && first.total.is_some() {
                    headers.second.get_or_insert(number);
                }
            }
            if headers.promises.add(Promise::of(&header)) {
                headers.heritage.add_header(&header);
            }
            header.judge(first.as_ref().map_or(header.units, |first| first.units), &mut headers.verdict);
            headers.shard_machines.extend(header.machine_of_old_shard());
            if first.as_ref().is_none_or(|first| first.total.is_none() && header.total.is_some()) {
                first = Some(header);
            }
            Ok(())
        })?;
        match first {
            Some(header) => Ok(AuditFile { file, header, headers }),
            None => bail!("it is not an audit file: no line is a header with \"format\":\"{FORMAT}\"{}", hint(file)?),
        }
    }

    /// As [`Self::open`], with `None` for a file whose writer was killed before the end of the header.
    pub(crate) fn open_unless_empty(mut file: F) -> anyhow::Result<Option<AuditFile<F>>> {
        if has_more_than_a_cut_header(&mut file)? { AuditFile::open(file).map(Some) } else { Ok(None) }
    }

    pub fn plan(&self) -> anyhow::Result<Plan> {
        Plan::from_spec(&self.header.plan).map_err(|error| anyhow!("its plan cannot be rebuilt: {}", excerpt(error)))
    }

    pub(crate) fn lines(&mut self, mut visit: impl FnMut(u64, Line)) -> anyhow::Result<()> {
        let shard_machines = &self.headers.shard_machines;
        for_each_line(&mut self.file, |number, line| {
            match serde_json::from_str::<UnitLine>(line) {
                Ok(mut unit) => {
                    if unit.machine.is_empty() && shard_machines.contains(&*unit.worker) {
                        unit.machine = unit.worker.clone();
                    }
                    visit(number, Line::Unit(unit));
                }
                Err(_) if !line.trim_start().starts_with('{') => visit(number, Line::Foreign),
                Err(_) if mark(line).is_some_and(|mark| mark.format == FORMAT) => {}
                Err(error) if error.is_data() && !UNIT_KEYS.iter().any(|key| line.contains(key)) => {
                    visit(number, Line::Foreign);
                }
                Err(error) => {
                    let reason = format!("line {number} is not a unit: {}", cause(&error));
                    visit(number, Line::Damaged(reason, error.is_eof()));
                }
            }
            Ok(())
        })
    }
}

/// Other programs' lines do not count.
fn has_more_than_a_cut_header(file: &mut (impl Read + Seek)) -> anyhow::Result<bool> {
    let is_one_start = |line: &str| line.rfind(HEADER_START) == Some(0) || HEADER_START.starts_with(line);
    let mut lines = lines(file)?;
    while let Some((_, line)) = lines.next()? {
        let is_cut_header = is_one_start(line) && mark(line).is_none();
        if (line.contains('{') && !is_cut_header) || nqueens_lib::text::check(line).is_err() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A file that was joined on after one that was cut starts in the middle of a line.
fn for_each_line(
    file: &mut (impl Read + Seek),
    mut visit: impl FnMut(u64, &str) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut lines = lines(file)?;
    while let Some((number, mut line)) = lines.next()? {
        while let Some(place) = line.strip_prefix('{').and_then(|rest| rest.find(HEADER_START)) {
            let (cut, joined) = line.split_at(place + 1);
            visit(number, cut.trim_end_matches('\u{feff}'))?;
            line = joined;
        }
        visit(number, line)?;
    }
    Ok(())
}

fn mark(line: &str) -> Option<Mark> {
    line.contains("\"format\"").then(|| serde_json::from_str(line).ok())?
}

fn header(number: u64, line: &str) -> anyhow::Result<Option<Header>> {
    let Some(mark) = mark(line) else { return Ok(None) };
    ensure!(mark.format != plan_file::FORMAT, "it is a plan file, not an audit file");
    if mark.format != FORMAT {
        return Ok(None);
    }
    plan_file::check_version(&mark.version, VERSION)?;
    let header = serde_json::from_str(line).map_err(|error| anyhow::Error::msg(cause(&error)));
    header.and_then(Header::checked).map(Some).with_context(|| format!("the header on line {number} is not valid"))
}

/// Why a file with no header may have none.
fn hint(mut file: impl Read + Seek) -> anyhow::Result<String> {
    let mut lines = lines(&mut file)?;
    while let Some((number, line)) = lines.next()? {
        if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(line) {
            nqueens_lib::text::check(line)?;
            return Ok(format!("; line {number} is not one JSON object ({})", cause(&error)));
        }
    }
    Ok(String::new())
}

/// The parser sees one line at a time, so the line number in its message is of no use.
fn cause(error: &serde_json::Error) -> String {
    excerpt(error).replace(" at line 1 column ", " at column ")
}

pub(crate) fn check_same_plan(spec: &PlanSpec, wanted: &PlanSpec, source: &str) -> anyhow::Result<()> {
    if spec == wanted {
        return Ok(());
    }
    let describe = |spec: &PlanSpec| format!("{}, {}", spec.problem(), excerpt(spec.scheme()));
    let (found, expected) = (describe(spec), describe(wanted));
    let how = if found == expected && spec.problem() != wanted.problem() {
        format!("another board of {}", spec.problem())
    } else if found == expected {
        "the same problem in other units".to_owned()
    } else {
        format!("{found}, not {expected}")
    };
    bail!("it is of a different plan than {source}: {how}")
}
