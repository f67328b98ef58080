//! Audit files in a storm: exported, mangled, merged, verified and imported, all by the real code.

use std::{collections::BTreeMap, io::Cursor, sync::Arc};

use anyhow::Context;
use nqueens_audit::{AuditFile, Extent, Header, Merge, Merged, Votes, check, write_line};
use nqueens_proto::{v1, work::JobId};
use nqueens_trust::Code;
use rand::prelude::*;
use serde_json::Value;

use super::{disk::Tables, oracle::FileId, workload::Workload, world::World};
use crate::{
    files::{Export, import_requests},
    ledger::{Roster, Standing, Terms, for_each_unit},
    scheduler::{Imported, JobView},
    service::{export::unit_result, trust, wire},
};

/// An export. The oracle knows who had said what in it.
#[derive(Clone)]
pub(super) struct File {
    id: FileId,
    text: String,
    pub workload: Arc<Workload>,
}

/// What has befallen the files of one merge.
#[derive(Default)]
struct Harm {
    is_cut: bool,
    is_altered: bool,
    is_shuffled: bool,
    is_of_first_format: bool,
}

fn text(header: &Header, votes: &Votes) -> String {
    let mut bytes = Vec::new();
    write_line(&mut bytes, header).unwrap();
    votes.lines().for_each(|line| write_line(&mut bytes, &line).unwrap());
    String::from_utf8(bytes).unwrap()
}

fn audit_file(disk: &Tables, id: JobId) -> String {
    let (job, roster) = (&disk.jobs[&id], Roster::new(disk.workers.values().cloned().collect(), Vec::new()));
    let mut units = Vec::new();
    for (_, block) in disk.blocks_from(id, 0) {
        for_each_unit(block, |unit, entries| {
            let Standing { counted, support, .. } = Standing::of(entries, &Terms::of(job, &roster), &roster);
            units.extend(counted.map(|vote| unit_result(unit, vote, support, &roster)));
        });
    }
    let (view, mut export) = (JobView::at_rest(job.clone(), &BTreeMap::new(), &roster), Export::default());
    export
        .add(v1::ExportJobResponse { job: Some(wire::job(&view)), plan: job.plan.json(), units, imported: None })
        .unwrap();
    let (header, votes) = export.finish().unwrap();
    assert_eq!(
        header.provenance.as_ref().map(|it| (it.rechecks.units_confirmed, it.rechecks.units_confirmed_on_same_machine)),
        Some((job.tally.confirmed, job.tally.confirmed_on_same_machine)),
        "a file and its job differ on how well it was checked"
    );
    text(&header, &votes)
}

fn mangle(file: &str, harm: &mut Harm, rng: &mut SmallRng) -> String {
    const FIRST_FIELDS: [&str; 13] = [
        "format",
        "version",
        "job",
        "state",
        "problem",
        "plan",
        "units",
        "total",
        "solutions",
        "warnings",
        "unit",
        "worker",
        "confirmedBy",
    ];
    let mut lines: Vec<String> = file.lines().map(str::to_owned).collect();
    let edit = |line: &mut String, change: &dyn Fn(&mut serde_json::Map<String, Value>)| {
        let mut fields = serde_json::from_str(line).unwrap();
        change(&mut fields);
        *line = Value::Object(fields).to_string();
    };
    // That format could not mark a unit as disputed.
    if rng.random_bool(0.25) && !file.contains("disputed") {
        harm.is_of_first_format = true;
        lines
            .iter_mut()
            .for_each(|line| edit(line, &|fields| fields.retain(|name, _| FIRST_FIELDS.contains(&&**name))));
    }
    if let Some(line) = lines[1..].choose_mut(rng).filter(|_| rng.random_bool(0.2)) {
        harm.is_altered = true;
        edit(line, &|fields| fields["solutions"] = "7777".into());
    }
    if rng.random_bool(0.3) {
        lines.extend_from_within(..*[1, lines.len()].choose(rng).unwrap());
    }
    if rng.random_bool(0.2) {
        harm.is_shuffled = true;
        lines.shuffle(rng);
    }
    let mut text = lines.join("\n") + "\n";
    if rng.random_bool(0.3) {
        harm.is_cut = true;
        text.truncate(rng.random_range(lines[0].len()..text.len()));
    }
    text
}

fn merge(texts: &[String]) -> anyhow::Result<(Header, Votes)> {
    let mut merge = Merge::default();
    texts.iter().try_for_each(|text| merge.add("file", Cursor::new(text)))?;
    let Merged { header, votes, .. } = merge.finish()?;
    Ok((header.context("the files disagree")?, votes))
}

pub(super) fn export(world: &mut World, job: JobId) -> File {
    world.catch_up();
    let text = audit_file(&world.disk.lock(), job);
    File { id: world.oracle.as_mut().unwrap().on_export(job), text, workload: Arc::clone(&world.workloads[&job]) }
}

/// Merges files of one plan, and imports the result into `job` if it is true to them. Returns the units' outcomes.
pub(super) fn merge_and_import(world: &mut World, files: &[File], job: JobId) -> Vec<Imported> {
    let (mut harm, mut texts) = (Harm::default(), Vec::<String>::new());
    for file in files {
        let text = mangle(&file.text, &mut harm, &mut world.rng);
        match texts.last_mut().filter(|_| world.rng.random()) {
            Some(last) => last.push_str(&text),
            None => texts.push(text),
        }
    }
    let (header, votes) = match merge(&texts) {
        Ok(merged) => merged,
        Err(refusal) => {
            let may_be_refused = harm.is_altered || harm.is_of_first_format || (harm.is_cut && harm.is_shuffled);
            let originals = Vec::from_iter(files.iter().map(|file| file.text.clone()));
            assert!(may_be_refused || merge(&originals).is_err(), "sound files are refused: {refusal:#}\n{texts:#?}");
            return Vec::new();
        }
    };
    let ids = Vec::from_iter(files.iter().map(|file| file.id));
    let is_true = world.oracle.as_ref().unwrap().check_merge(&ids, &header, &votes, &files[0].workload);
    let tells_of_a_cut = header.notices().iter().any(|notice| notice.code == Code::CUT_SHORT);
    let has_no_sum = harm.is_of_first_format && files[0].workload.plan.problem().is_distinct();
    assert!(is_true || (harm.is_cut && tells_of_a_cut) || has_no_sum, "an altered subtotal is merged: {texts:#?}");

    let mut merged = AuditFile::open(Cursor::new(text(&header, &votes))).unwrap();
    let verdict = check(&mut merged, &files[0].workload.plan, Extent::Part).unwrap().verdict;
    assert!(verdict.is_ok(), "a merged file fails its audit: {}", verdict.summary());
    let mut outcomes = Vec::new();
    for request in import_requests(job.to_string(), &header, &votes).filter(|_| is_true) {
        let (job, import) = trust::import(request).unwrap();
        outcomes.extend(world.import(job, import, &ids));
    }
    outcomes
}
