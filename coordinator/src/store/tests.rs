use std::sync::Arc;

use nqueens_proto::{v1, work::UnitId};
use nqueens_solver::Problem;
use rand::prelude::*;
use tempfile::{TempDir, tempdir};

use super::*;
use crate::{
    LocalJob,
    records::{Recheck, State, Vote},
    scheduler::{Scheduler, Submission},
    simulation::{Workload, ms, secs},
};

const NOW: Duration = Duration::ZERO;
const SUCCEEDED: JobId = JobId(0xa);
const UNFINISHED: JobId = JobId(0xffff_0000_0000_000b);
const FIXTURE: &[u8] = include_bytes!("../../fixtures/format-1.db");

/// A store with a job in every state, every kind of entry, and a barred worker.
fn populate(dir: &Path) -> Arc<Workload> {
    let (mut store, _) = Store::open(dir).unwrap();
    let mut scheduler = Scheduler::new(secs(30), secs(1_700_000_000), Vec::new(), Vec::new());
    let [ann, bo, liar] = [(1, "ann"), (2, "bo"), (3, "liar")].map(|(id, name)| scheduler.enrol_local(id, name));
    let workload = Workload::counted(&Problem::new(10).unwrap(), 300, ms(1));
    for id in [SUCCEEDED, UNFINISHED, JobId(0xc), JobId(0xd), JobId(0xe), JobId(0xf)] {
        let (plan, request_id) = (workload.plan.clone(), format!("request {id}"));
        scheduler.submit(Submission { id, plan, priority: -3, request_id, recheck_percent: 50.0 }, NOW).unwrap();
    }
    let mut vote = |job, units: std::ops::Range<u64>, worker, lie| {
        for unit in units {
            let vote = Vote { worker, subtotal: (workload.subtotal)(unit) + lie };
            scheduler.on_vote(UnitId { job, unit }, vote, 0.25, NOW);
        }
        store.commit(&scheduler.take_outbox().changes).unwrap();
    };
    vote(SUCCEEDED, 0..300, ann, 0);
    vote(JobId(0xc), 0..300, ann, 1);
    vote(UNFINISHED, 100..200, liar, 1);
    vote(UNFINISHED, 100..101, ann, 0);
    vote(UNFINISHED, 100..101, bo, 0);
    vote(UNFINISHED, 0..150, ann, 0);
    vote(UNFINISHED, 0..10, bo, 0);
    vote(UNFINISHED, 10..11, bo, 1 << 100);
    scheduler.finish(SUCCEEDED, NOW);
    scheduler.finish(JobId(0xc), NOW);
    scheduler.cancel(JobId(0xd), NOW).unwrap();
    scheduler.pause(JobId(0xe), NOW).unwrap();
    scheduler.on_arbitrated(UnitId { job: JobId(0xf), unit: 0 }, Err("no memory".into()), NOW);
    store.commit(&scheduler.take_outbox().changes).unwrap();
    workload
}

fn fixture() -> TempDir {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join(DATABASE_FILE), FIXTURE).unwrap();
    dir
}

/// Every job's export, once the store has opened as a coordinator opens it.
fn everything(dir: &Path) -> Result<Vec<v1::ExportJobResponse>, StoreError> {
    drop(Store::open(dir)?);
    let jobs = StoreReader::open(dir)?.jobs();
    let exports = jobs.iter().map(|job| StoreReader::open(dir)?.export(&job.id)?.collect::<Result<Vec<_>, _>>());
    Ok(exports.collect::<Result<Vec<_>, _>>()?.concat())
}

fn refusal(dir: &Path) -> String {
    let refusal = Store::open(dir).err().expect("the store must not open").to_string();
    assert!(refusal.contains(dir.to_str().unwrap()), "{refusal}");
    refusal
}

fn tamper(dir: &Path, statement: &str) {
    Connection::open(dir.join(DATABASE_FILE)).unwrap().execute_batch(statement).unwrap();
}

fn check_contents(dir: &Path) {
    let (_store, contents) = Store::open(dir).unwrap();
    let barred: Vec<_> = contents.workers.iter().filter(|worker| worker.barred).map(|worker| &worker.name).collect();
    assert_eq!(barred, ["liar"]);
    let scheduler = Scheduler::new(secs(30), NOW, contents.workers, contents.jobs);
    scheduler.check_invariants();
    assert!(matches!(scheduler.record(SUCCEEDED).unwrap().state, State::Succeeded { solutions: 724, .. }));
    let book = scheduler.book(UNFINISHED).unwrap();
    assert!(book.has_disputes() && book.todo().ranges().flatten().eq(150..300));

    let states: Vec<_> = StoreReader::open(dir).unwrap().jobs().iter().map(v1::Job::state).collect();
    use v1::JobState::{Cancelled, Failed, Paused, Running, Succeeded};
    assert_eq!(states, [Succeeded, Running, Failed, Cancelled, Paused, Failed]);
    let export = StoreReader::open(dir).unwrap().export(&UNFINISHED.to_string()).unwrap();
    let units: Vec<_> = export.flat_map(|message| message.unwrap().units).collect();
    assert!(units.iter().map(|unit| unit.unit).eq(0..150) && units.iter().all(|unit| unit.worker == "ann"));
    assert_eq!(units[100].confirmed_by, "bo");
}

#[test]
fn what_is_committed_comes_back() {
    let dir = tempdir().unwrap();
    populate(dir.path());
    check_contents(dir.path());
}

#[test]
fn the_first_format_still_opens() {
    check_contents(fixture().path());
}

#[test]
#[ignore = "run once for a new format; a released fixture never changes"]
fn write_the_fixture() {
    let (dir, fixture) = (tempdir().unwrap(), format!("fixtures/format-{FORMAT}.db"));
    populate(dir.path());
    check_contents(dir.path());
    fs::copy(dir.path().join(DATABASE_FILE), fixture).unwrap();
}

#[test]
fn a_block_keeps_every_bit_of_an_entry() {
    let vote = Vote { worker: crate::records::WorkerKey(u32::MAX), subtotal: u128::MAX };
    let mut block = Block::default();
    block.set((1 << 48) - 1, Some(Entry { vote, recheck: Recheck::Disputed(vote) }));
    assert_eq!(Block::decode(((1 << 48) - 1) / block::UNITS, &block.encode()).unwrap().entries(), block.entries());
}

#[test]
fn progress_is_worked_out_again_when_a_release_changes_the_costs() {
    let dir = fixture();
    let unfinished = |contents: Contents| contents.jobs.into_iter().find(|(job, _)| job.id() == UNFINISHED).unwrap().0;
    let (mut store, contents) = Store::open(dir.path()).unwrap();
    let mut job = unfinished(contents);
    let costs = (job.cost_done, job.cost_total);
    (job.cost_done, job.cost_total) = (costs.0 * 7, costs.1 * 7);
    store.commit(&[Change::Job(Box::new(job))]).unwrap();
    drop(store);
    let job = unfinished(Store::open(dir.path()).unwrap().1);
    assert_eq!((job.cost_done, job.cost_total), costs);
}

#[test]
fn a_second_owner_is_refused() {
    let dir = tempdir().unwrap();
    let _first = Store::open(dir.path()).unwrap();
    assert!(refusal(dir.path()).contains("in use"));
}

#[test]
fn a_newer_format_is_refused() {
    let dir = fixture();
    tamper(dir.path(), "PRAGMA user_version = 2");
    assert!(refusal(dir.path()).contains("format 2"));
}

#[test]
fn missing_rows_are_noticed() {
    for statement in [
        "DELETE FROM jobs WHERE id = 10",
        "DELETE FROM workers",
        "DELETE FROM blocks WHERE block = 1",
        "DROP TABLE jobs",
    ] {
        let dir = fixture();
        tamper(dir.path(), statement);
        assert!(refusal(dir.path()).contains("damaged"), "{statement}");
    }
}

#[test]
fn a_database_that_is_emptied_lost_or_older_is_noticed() {
    let dir = fixture();
    let path = dir.path().join(DATABASE_FILE);
    Store::open(dir.path()).unwrap().0.commit(&[Change::Delete(SUCCEEDED)]).unwrap();
    for bytes in [FIXTURE, b"", b"not a database at all"] {
        fs::write(&path, bytes).unwrap();
        assert!(refusal(dir.path()).contains("damaged"));
    }
    fs::remove_file(&path).unwrap();
    assert!(refusal(dir.path()).contains("damaged"));
}

#[test]
fn damage_is_reported_or_changes_nothing() {
    let sound = everything(fixture().path()).unwrap();
    let mut rng = SmallRng::seed_from_u64(1);
    let used: Vec<usize> = (0..FIXTURE.len()).filter(|&at| FIXTURE[at] != 0).collect();
    let mut reported = 0;
    for round in 0..150 {
        let (dir, mut bytes, at) = (tempdir().unwrap(), FIXTURE.to_vec(), *used.choose(&mut rng).unwrap());
        match round % 10 {
            0 => bytes.truncate(at.max(2)),
            1 => bytes[at..].iter_mut().take(512).for_each(|byte| *byte = 0),
            _ => bytes[at] ^= 1 << rng.random_range(0..8),
        }
        fs::write(dir.path().join(DATABASE_FILE), bytes).unwrap();
        match everything(dir.path()) {
            Ok(read) => assert!(read == sound, "round {round}: damage at byte {at} went unnoticed"),
            Err(_) => reported += 1,
        }
    }
    assert!(reported > 75, "{reported}");
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let dir = fixture();
    let (mut store, _) = Store::open(dir.path()).unwrap();
    store.connection.execute_batch("PRAGMA max_page_count = 1").unwrap();
    let entry = Entry { vote: Vote { worker: crate::records::WorkerKey(1), subtotal: 1 }, recheck: Recheck::Due };
    let changes: Vec<_> = (1000..50_000).map(|unit| Change::Entry(UnitId { job: UNFINISHED, unit }, entry)).collect();
    assert!(store.commit(&changes).unwrap_err().to_string().contains("the disk is full"));
    drop(store);
    check_contents(dir.path());
}

#[test]
fn a_backup_of_a_live_store_is_a_store() {
    let (dir, copy) = (fixture(), tempdir().unwrap());
    let _owner = Store::open(dir.path()).unwrap();
    StoreReader::backup(dir.path(), copy.path()).unwrap();
    check_contents(copy.path());
    assert!(StoreReader::backup(dir.path(), copy.path()).unwrap_err().to_string().contains("already exists"));
}

#[test]
fn a_local_count_resumes_from_its_last_commit() {
    let (dir, workload) = (tempdir().unwrap(), Workload::unpublished(200, ms(1)));
    let count = |job: &mut LocalJob, units| {
        job.remaining().take(units).for_each(|unit| job.record(unit, (workload.subtotal)(unit), ms(1)));
    };
    let mut job = LocalJob::open(dir.path(), &workload.plan).unwrap();
    count(&mut job, 150);
    job.commit().unwrap();
    count(&mut job, 20);
    let id = job.id();
    drop(job);

    for units_done in [150, 200] {
        let mut job = LocalJob::open(dir.path(), &workload.plan).unwrap();
        assert_eq!((job.id(), job.units_done()), (id.clone(), units_done));
        count(&mut job, 200);
        job.commit().unwrap();
        assert_eq!(job.sums().total, workload.total());
    }
    assert_eq!(StoreReader::open(dir.path()).unwrap().jobs()[0].solutions, workload.total().to_string());
}
