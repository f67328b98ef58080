//! The messages of `WorkService` as checked Rust values. `work.proto` says what they mean.
//!
//! The coordinator and the worker share this module. It is no part of the public API.

use std::{fmt, str::FromStr, time::Duration};

use nqueens_solver::Engine;

use crate::{v1, version::VERSION};

/// The most items in any list of a message, and so the most units that a worker holds.
pub const MAX_BATCH: usize = 8192;
pub const MAX_THREADS: usize = 4096;
pub const MAX_NAME_BYTES: usize = 128;
const MAX_SCHEMES: usize = 64;
const MAX_REASON_CHARS: usize = 100;
/// Longer times are cut to a year, so that sums of them cannot overflow.
const MAX_MICROS: u64 = 365 * 24 * 3600 * 1_000_000;

/// A message that breaks a rule of `work.proto`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Violation(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u64);

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for JobId {
    type Err = Violation;

    fn from_str(text: &str) -> Result<Self, Violation> {
        let id = u64::from_str_radix(text, 16).ok().map(Self).filter(|id| id.to_string() == text);
        id.ok_or_else(|| Violation("a job's id is 16 hexadecimal digits".to_owned()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitId {
    pub job: JobId,
    pub unit: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hello {
    pub id: u64,
    pub name: String,
    pub threads: usize,
    pub kernel: String,
    pub version: String,
    pub schemes: Vec<String>,
    pub machine: String,
    pub engines: Vec<Engine>,
    pub build: String,
    pub cpu: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub sequence: u64,
    pub subtotals: Vec<Subtotal>,
    pub held: Vec<HeldUnit>,
    pub failed: Vec<FailedUnit>,
    pub known_jobs: Vec<JobId>,
    pub round_trip: Duration,
    pub leaving: bool,
    pub cpu_percent: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subtotal {
    pub id: UnitId,
    pub solutions: u128,
    pub elapsed: Duration,
    pub cpu_time: Option<Duration>,
    pub engine: Option<Engine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeldUnit {
    pub id: UnitId,
    pub running_for: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedUnit {
    pub id: UnitId,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Orders {
    pub sequence: u64,
    pub plans: Vec<(JobId, String)>,
    pub leases: Vec<Lease>,
    pub revoked: Vec<UnitId>,
    pub refused: Vec<FailedUnit>,
    pub heartbeat: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    pub id: UnitId,
    pub urgent: bool,
    pub engine: Option<Engine>,
}

/// Checks text that is shown in logs and tables, where it must not be able to pass for anything else.
pub fn check_name(what: &str, text: &str) -> Result<(), Violation> {
    if text.is_empty() || text.len() > MAX_NAME_BYTES {
        Err(Violation(format!("{what} must be 1 to {MAX_NAME_BYTES} bytes long, not {}", text.len())))
    } else if text.chars().any(is_control) {
        Err(Violation(format!("{what} {text:?} must not contain control characters")))
    } else {
        Ok(())
    }
}

/// Includes the line separators, and the characters that reverse the direction of text.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn tame(reason: &str) -> String {
    reason.chars().map(|c| if is_control(c) { ' ' } else { c }).take(MAX_REASON_CHARS).collect()
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros().min(MAX_MICROS.into()) as u64
}

fn duration(micros: u64) -> Duration {
    Duration::from_micros(micros.min(MAX_MICROS))
}

/// An empty name stands for none.
pub fn engine(name: &str) -> Result<Option<Engine>, Violation> {
    let unknown = |error| Violation(format!("there is no such engine in this version: {error}"));
    (!name.is_empty())
        .then(|| check_name("an engine's name", name).and_then(|()| name.parse().map_err(unknown)))
        .transpose()
}

pub fn engine_name(engine: Option<Engine>) -> String {
    engine.map(Engine::name).unwrap_or_default().to_owned()
}

fn batch<A, B>(items: Vec<A>, convert: impl FnMut(A) -> Result<B, Violation>) -> Result<Vec<B>, Violation> {
    if items.len() > MAX_BATCH {
        return Err(Violation(format!("a list may have at most {MAX_BATCH} items, not {}", items.len())));
    }
    items.into_iter().map(convert).collect()
}

fn unit_id(id: Option<v1::UnitId>) -> Result<UnitId, Violation> {
    let id = id.ok_or_else(|| Violation("a unit's id is missing".to_owned()))?;
    Ok(UnitId { job: JobId(id.job), unit: id.unit })
}

impl From<UnitId> for v1::UnitId {
    fn from(id: UnitId) -> Self {
        Self { job: id.job.0, unit: id.unit }
    }
}

impl From<FailedUnit> for v1::FailedUnit {
    fn from(failed: FailedUnit) -> Self {
        Self { id: Some(failed.id.into()), reason: tame(&failed.reason) }
    }
}

impl TryFrom<v1::FailedUnit> for FailedUnit {
    type Error = Violation;

    fn try_from(failed: v1::FailedUnit) -> Result<Self, Violation> {
        Ok(Self { id: unit_id(failed.id)?, reason: tame(&failed.reason) })
    }
}

impl From<Hello> for v1::WorkRequest {
    fn from(Hello { id, name, threads, kernel, version, schemes, machine, engines, build, cpu }: Hello) -> Self {
        let engines = engines.iter().map(ToString::to_string).collect();
        let hello =
            v1::Hello { id, name, threads: threads as u32, kernel, version, schemes, machine, engines, build, cpu };
        Self { message: Some(v1::work_request::Message::Hello(hello)) }
    }
}

impl TryFrom<v1::WorkRequest> for Hello {
    type Error = Violation;

    fn try_from(request: v1::WorkRequest) -> Result<Self, Violation> {
        let Some(v1::work_request::Message::Hello(hello)) = request.message else {
            return Err(Violation("the first message must be a Hello".to_owned()));
        };
        let v1::Hello { id, name, threads, kernel, version, schemes, machine, engines, build, cpu } = hello;
        let threads = threads as usize;
        if id == 0 {
            return Err(Violation("a worker's id must not be 0".to_owned()));
        }
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(Violation(format!("a worker has 1 to {MAX_THREADS} threads, not {threads}")));
        }
        if schemes.len().max(engines.len()) > MAX_SCHEMES {
            return Err(Violation(format!("a worker may list at most {MAX_SCHEMES} schemes, and as many engines")));
        }
        check_name("the worker's name", &name)?;
        check_name("the kernel's name", &kernel)?;
        check_name("the version", &version)?;
        let optional = [("the build", &build), ("the CPU's model", &cpu)];
        optional.iter().filter(|(_, name)| !name.is_empty()).try_for_each(|(what, name)| check_name(what, name))?;
        schemes.iter().try_for_each(|scheme| check_name("a scheme's name", scheme))?;
        if machine.is_empty() {
            return Err(Violation(format!(
                "this worker, nqueens {version}, names no machine, which the coordinator, nqueens {VERSION}, needs; \
                 upgrade the worker"
            )));
        }
        check_name("the machine's name", &machine)?;
        // A worker may offer engines that nobody here will ask for.
        let engines = engines.iter().filter_map(|name| name.parse().ok()).collect();
        Ok(Self { id, name, threads, kernel, version, schemes, machine, engines, build, cpu })
    }
}

impl From<Report> for v1::WorkRequest {
    fn from(report: Report) -> Self {
        let subtotal = |subtotal: Subtotal| v1::Subtotal {
            id: Some(subtotal.id.into()),
            solutions: subtotal.solutions.to_string(),
            micros: micros(subtotal.elapsed),
            cpu_micros: subtotal.cpu_time.map(micros),
            engine: engine_name(subtotal.engine),
        };
        let held =
            |held: HeldUnit| v1::HeldUnit { id: Some(held.id.into()), running_micros: held.running_for.map(micros) };
        let report = v1::Report {
            sequence: report.sequence,
            subtotals: report.subtotals.into_iter().map(subtotal).collect(),
            held: report.held.into_iter().map(held).collect(),
            failed: report.failed.into_iter().map(Into::into).collect(),
            known_jobs: report.known_jobs.into_iter().map(|job| job.0).collect(),
            round_trip_micros: micros(report.round_trip),
            leaving: report.leaving,
            cpu_percent: report.cpu_percent,
        };
        Self { message: Some(v1::work_request::Message::Report(report)) }
    }
}

impl TryFrom<v1::WorkRequest> for Report {
    type Error = Violation;

    fn try_from(request: v1::WorkRequest) -> Result<Self, Violation> {
        let Some(v1::work_request::Message::Report(report)) = request.message else {
            return Err(Violation("every message after the Hello must be a Report".to_owned()));
        };
        let subtotal = |subtotal: v1::Subtotal| {
            let malformed = |_| Violation("a subtotal must be a decimal number below 2^128".to_owned());
            let solutions = subtotal.solutions.parse().map_err(malformed)?;
            Ok(Subtotal {
                id: unit_id(subtotal.id)?,
                solutions,
                elapsed: duration(subtotal.micros),
                cpu_time: subtotal.cpu_micros.map(duration),
                engine: engine(&subtotal.engine)?,
            })
        };
        let held =
            |held: v1::HeldUnit| Ok(HeldUnit { id: unit_id(held.id)?, running_for: held.running_micros.map(duration) });
        Ok(Self {
            sequence: report.sequence,
            subtotals: batch(report.subtotals, subtotal)?,
            held: batch(report.held, held)?,
            failed: batch(report.failed, TryInto::try_into)?,
            known_jobs: batch(report.known_jobs, |job| Ok(JobId(job)))?,
            round_trip: duration(report.round_trip_micros),
            leaving: report.leaving,
            cpu_percent: report.cpu_percent.map(|percent| percent.min(100)),
        })
    }
}

impl From<Orders> for v1::Orders {
    fn from(orders: Orders) -> Self {
        let lease = |lease: Lease| v1::Lease {
            id: Some(lease.id.into()),
            urgent: lease.urgent,
            engine: engine_name(lease.engine),
        };
        Self {
            sequence: orders.sequence,
            plans: orders.plans.into_iter().map(|(job, plan)| v1::JobPlan { job: job.0, plan }).collect(),
            leases: orders.leases.into_iter().map(lease).collect(),
            revoked: orders.revoked.into_iter().map(Into::into).collect(),
            refused: orders.refused.into_iter().map(Into::into).collect(),
            heartbeat_micros: micros(orders.heartbeat),
        }
    }
}

impl TryFrom<v1::Orders> for Orders {
    type Error = Violation;

    fn try_from(orders: v1::Orders) -> Result<Self, Violation> {
        Ok(Self {
            sequence: orders.sequence,
            plans: batch(orders.plans, |plan| Ok((JobId(plan.job), plan.plan)))?,
            leases: batch(orders.leases, |lease| {
                Ok(Lease { id: unit_id(lease.id)?, urgent: lease.urgent, engine: engine(&lease.engine)? })
            })?,
            revoked: batch(orders.revoked, |id| unit_id(Some(id)))?,
            refused: batch(orders.refused, TryInto::try_into)?,
            heartbeat: duration(orders.heartbeat_micros),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNIT: UnitId = UnitId { job: JobId(7), unit: 3 };

    #[test]
    fn a_subtotal_keeps_all_128_bits() {
        let subtotals = vec![Subtotal {
            id: UNIT,
            solutions: u128::MAX,
            elapsed: Duration::from_millis(5),
            engine: Some(Engine::Cores),
            cpu_time: Some(Duration::from_millis(4)),
        }];
        let report = Report { sequence: 9, subtotals, ..Report::default() };
        assert_eq!(Report::try_from(v1::WorkRequest::from(report.clone())).unwrap(), report);
    }

    #[test]
    fn an_oversized_batch_is_refused() {
        let held = vec![HeldUnit { id: UNIT, running_for: None }; MAX_BATCH + 1];
        let refusal = Report::try_from(v1::WorkRequest::from(Report { held, ..Report::default() }));
        assert!(refusal.unwrap_err().to_string().contains("at most 8192"));
    }

    #[test]
    fn names_cannot_forge_a_log_line() {
        for name in ["a\nb", "\u{1b}[31m", "a\u{2028}b", "\u{202e}", "", &"x".repeat(129)] {
            let refusal = check_name("the name", name).unwrap_err().to_string();
            assert!(!refusal.chars().any(is_control), "{refusal:?}");
        }
        assert!(check_name("the name", "Zoë's <laptop>").is_ok());
    }
}
