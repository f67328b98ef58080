//! The plan file: a plan, and where its shards begin.

use anyhow::{Context, anyhow, bail, ensure};
use nqueens_solver::{Plan, PlanSpec};
use serde::{Deserialize, Serialize};

use crate::findings::excerpt;
use crate::provenance::Provenance;
use crate::shard::{Fraction, Shard, Span};

pub(crate) const FORMAT: &str = "nqueens-plan";
const VERSION: u64 = 1;

/// Shares of equal cost that a file marks. The number has many divisors.
const SHARES: u128 = 240;
/// Units are shuffled, so beyond this many, equal numbers of them have equal costs.
const MOST_PRICED: u64 = 1 << 22;

pub struct PlanFile {
    pub plan: Plan,
    /// The units that cut the plan into shares of equal cost, from 0 to the number of units.
    ///
    /// They are stored, because another release may price the units differently and must cut the same shards.
    cuts: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
struct Fields {
    format: String,
    version: u64,
    #[serde(default)]
    program: String,
    plan: PlanSpec,
    cuts: Vec<u64>,
}

impl PlanFile {
    pub fn new(plan: Plan) -> PlanFile {
        let (units, total) = (plan.units(), plan.total_cost());
        let mut cuts = vec![0];
        if units <= MOST_PRICED {
            let mut before = 0;
            for unit in 0..units {
                let cost = u128::from(plan.cost(unit));
                // A unit goes to the share that holds its middle.
                let share = (2 * before + cost) * SHARES / (2 * total);
                cuts.resize(cuts.len().max(share.min(SHARES - 1) as usize + 1), unit);
                before += cost;
            }
            cuts.resize(SHARES as usize, units);
        }
        cuts.push(units);
        PlanFile { plan, cuts }
    }

    pub fn parse(text: &str) -> anyhow::Result<PlanFile> {
        // Only the first value, so as to recognise an audit file.
        let first = serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>().next();
        let first = first.context("it is empty")?.context("it is not a plan file, which is JSON")?;
        match first["format"].as_str() {
            Some(FORMAT) => check_version(&first["version"], VERSION)?,
            Some("nqueens-audit") => bail!("it is an audit file; give the file that `nqueens plan` wrote"),
            _ => bail!("it is not a plan file: it lacks \"format\":\"{FORMAT}\""),
        }
        let Fields { plan, cuts, .. } = serde_json::from_str(text).map_err(|error| anyhow!(excerpt(error)))?;
        let plan = Plan::from_spec(&plan).map_err(|error| anyhow!("its plan cannot be rebuilt: {}", excerpt(error)))?;
        ensure!(
            cuts.first() == Some(&0) && cuts.is_sorted() && cuts.last() == Some(&plan.units()),
            "its cuts do not rise from 0 to the plan's {} units",
            plan.units()
        );
        Ok(PlanFile { plan, cuts })
    }

    pub fn to_json(&self) -> String {
        let fields = Fields {
            format: FORMAT.to_owned(),
            version: VERSION,
            program: Provenance::new().program,
            plan: self.plan.spec().clone(),
            cuts: self.cuts.clone(),
        };
        serde_json::to_string(&fields).expect("it has no map, and no float")
    }

    /// A shard's units. This arithmetic is part of the format.
    pub fn span(&self, shard: Shard) -> Span {
        let [start, end] = shard.ends().map(|Fraction { above, below }| {
            let place = above * (self.cuts.len() as u64 - 1);
            let (share, into) = ((place / below) as usize, place % below);
            let length = self.cuts.get(share + 1).map_or(0, |next| next - self.cuts[share]);
            self.cuts[share] + (u128::from(length) * u128::from(into) / u128::from(below)) as u64
        });
        Span { start, end, shard: shard.to_string() }
    }
}

pub(crate) fn check_version(found: &serde_json::Value, known: u64) -> anyhow::Result<()> {
    let hint = if found.as_u64() > Some(known) { "; use a newer nqueens" } else { "" };
    ensure!(*found == known, "it has format version {}, and this release reads version {known}{hint}", excerpt(found));
    Ok(())
}
