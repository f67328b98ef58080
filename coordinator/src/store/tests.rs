use std::fs;
use std::time::Duration;

use nqueens_proto::{
    v1,
    work::{JobId, UnitId},
};
use nqueens_solver::{Engine, Method, Plan, PlanOptions, Problem};
use rand::prelude::*;
use tempfile::{TempDir, tempdir};

use super::{files::LOCK_FILE, *};
use crate::{
    LocalJob, LocalOptions, LocalStore, StoreReader,
    driver::Restored,
    records::{BLOCK_UNITS, Entry, JobRecord, State, Vote, WorkerKey, WorkerRecord},
    scheduler::Timing,
    simulation::{Workload, ms, secs},
};

const NOW: Duration = Duration::ZERO;
const SUCCEEDED: JobId = JobId(0xa);
const UNFINISHED: JobId = JobId(0xffff_0000_0000_000b);
const FORMAT_1: &[u8] = include_bytes!("../../fixtures/format-1.db");
const FORMAT_2: &[u8] = include_bytes!("../../fixtures/format-2.db");
const FORMAT_3: &[u8] = include_bytes!("../../fixtures/format-3.db");

fn open(dir: &Path) -> Result<Restored, StoreError> {
    Restored::open(dir, secs(30))
}

fn open_store(dir: &Path) -> Store {
    Store::open(dir, Disk::Local, |_, _| Ok(())).unwrap().1
}

/// A store with a job in every state, every kind of entry, and a barred worker.
fn populate(dir: &Path) {
    let mut state = open(dir).unwrap();
    let scheduler = &mut state.scheduler;
    let [ann, bo, liar] = [(1, "ann"), (2, "bo"), (3, "liar")].map(|(id, name)| {
        let (name, machine, kernel, version) =
            (name.to_owned(), name.to_owned(), "avx2".to_owned(), "0.2.0".to_owned());
        scheduler.enrol_local(WorkerRecord { id, name, machine, kernel, version, ..WorkerRecord::default() })
    });
    let workload = Workload::counted(&Problem::new(10).unwrap(), 300, ms(1));
    for id in [SUCCEEDED, UNFINISHED, JobId(0xc), JobId(0xd), JobId(0xe), JobId(0xf)] {
        let record =
            JobRecord { priority: -3, request_id: format!("request {id}"), recheck_percent: 50.0, ..workload.job(id) };
        let state = if id == JobId(0xf) { State::Halted { reason: "no memory".into() } } else { State::Running };
        scheduler.submit(JobRecord { state, ..record }, workload.plan.clone(), NOW).unwrap();
    }
    for (job, units, worker, lie) in [
        (SUCCEEDED, 0..300, ann, 0),
        (JobId(0xc), 0..300, ann, 1),
        (JobId(0xd), 0..1, ann, 0),
        (JobId(0xd), 0..1, bo, 1),
        (UNFINISHED, 100..200, liar, 1),
        (UNFINISHED, 0..150, ann, 0),
        (UNFINISHED, 100..101, bo, 0),
        (UNFINISHED, 0..10, bo, 0),
        (UNFINISHED, 10..11, bo, 1 << 100),
    ] {
        for unit in units {
            let vote = Vote { worker, subtotal: (workload.subtotal)(unit) + lie, engine: Some(Engine::Prefix) };
            state.scheduler.enter_vote(
                UnitId { job, unit },
                vote,
                Timing { seconds: 0.25, whole: Some((0.25, 1)) },
                NOW,
            );
        }
        state.commit().unwrap();
    }
    let scheduler = &mut state.scheduler;
    scheduler.bar("liar", NOW);
    scheduler.finish(SUCCEEDED, NOW);
    scheduler.finish(JobId(0xc), NOW);
    assert_eq!(scheduler.cancel(JobId(0xd), NOW), Ok(()).into());
    assert_eq!(scheduler.pause(JobId(0xe), NOW), Ok(()).into());
    state.commit().unwrap();
}

fn folder_with(database: &[u8]) -> TempDir {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join(DATABASE_FILE), database).unwrap();
    dir
}

fn fixture() -> TempDir {
    folder_with(FORMAT_2)
}

fn exports(dir: &Path) -> Result<Vec<v1::ExportJobResponse>, StoreError> {
    let jobs = StoreReader::open(dir)?.jobs();
    let exports = jobs.iter().map(|job| StoreReader::open(dir)?.export(&job.id)?.collect::<Result<Vec<_>, _>>());
    Ok(exports.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Every job's export, once the store has opened as a coordinator opens it.
fn everything(dir: &Path) -> Result<Vec<v1::ExportJobResponse>, StoreError> {
    drop(open(dir)?);
    exports(dir)
}

fn files_in(dir: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<PathBuf> = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    // SQLite's index of the log is scratch space.
    let content = |path: &Path| if path.ends_with("nqueens.db-shm") { Vec::new() } else { fs::read(path).unwrap() };
    paths.into_iter().map(|path| (path.clone(), content(&path))).collect()
}

fn refusal(dir: &Path) -> String {
    let refusal = open(dir).err().expect("the store must not open").to_string();
    assert!(refusal.contains(dir.to_str().unwrap()), "{refusal}");
    refusal
}

fn tamper(dir: &Path, statement: &str) {
    Connection::open(dir.join(DATABASE_FILE)).unwrap().execute_batch(statement).unwrap();
}

fn check_contents(dir: &Path) {
    let state = open(dir).unwrap();
    let (scheduler, ledger) = (&state.scheduler, state.scheduler.view().ledger());
    assert!(ledger.roster().bars().map(|bar| bar.label()).eq(["liar"]));
    scheduler.check_invariants();
    assert!(matches!(scheduler.view().record(SUCCEEDED).unwrap().state, State::Succeeded { solutions: 724, .. }));
    assert!(
        ledger.account(UNFINISHED).disputes().keys().eq(&[10]) && ledger.account(UNFINISHED).done().iter().eq(0..150)
    );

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
fn every_released_format_opens() {
    [FORMAT_1, FORMAT_2, FORMAT_3].into_iter().for_each(|database| check_contents(folder_with(database).path()));
    for dir in [FORMAT_2, FORMAT_3].map(folder_with) {
        let scheduler = open(dir.path()).unwrap().scheduler;
        assert!(scheduler.view().ledger().dispute(UnitId { job: JobId(0xd), unit: 0 }).is_some());
    }
}

#[test]
fn an_older_format_reads_the_same_before_and_after_its_migration() {
    for database in [FORMAT_1, FORMAT_2] {
        let dir = folder_with(database);
        let before = exports(dir.path()).unwrap();
        assert_eq!(files_in(dir.path()), [(dir.path().join(DATABASE_FILE), database.to_vec())]);
        assert_eq!(everything(dir.path()).unwrap(), before);
        assert_eq!(rows::format(&open_store(dir.path()).database.connection()).unwrap(), FORMAT);

        // Its workers named no machines.
        let rechecks = before.iter().filter_map(|message| message.job.as_ref()?.rechecks).nth(1).unwrap();
        assert!(
            rechecks.units_confirmed > 0 && rechecks.units_confirmed_on_unknown_machine == rechecks.units_confirmed
        );
    }
}

#[test]
fn a_bar_that_format_2_had_lifted_still_holds_against_earlier_counts() {
    let dir = fixture();
    tamper(dir.path(), "DELETE FROM bars; UPDATE totals SET bars = 0");
    let state = open(dir.path()).unwrap();
    let (roster, liar) =
        (state.scheduler.view().ledger().roster(), nqueens_trust::Speaker { worker: "liar", machine: "" });
    let holds = [secs(1), Duration::MAX].map(|began| roster.has_taken_back(liar, Some(began)));
    assert_eq!((roster.bars().count(), holds), (0, [true, false]));
}

#[test]
fn a_migration_that_stops_at_any_point_harms_nothing() {
    let sound = exports(folder_with(FORMAT_1).path()).unwrap();
    // It writes a block, a job, and last of all a worker.
    for (table, condition) in [("blocks", "new.block = 1"), ("jobs", "new.id = 14"), ("workers", "new.id = 3")] {
        let dir = folder_with(FORMAT_1);
        tamper(
            dir.path(),
            &format!(
                "CREATE TRIGGER crash BEFORE UPDATE ON {table} WHEN {condition} BEGIN SELECT RAISE(FAIL, 'crash'); END"
            ),
        );
        assert!(refusal(dir.path()).contains("crash"));
        tamper(dir.path(), "DROP TRIGGER crash");
        assert_eq!(rows::format(&Connection::open(dir.path().join(DATABASE_FILE)).unwrap()).unwrap(), 1);
        assert_eq!(everything(dir.path()).unwrap(), sound);
    }
}

#[test]
fn reading_a_stopped_store_makes_and_changes_no_file() {
    let live = fixture();
    let mut state = open(live.path()).unwrap();
    state.scheduler.delete(SUCCEEDED, NOW).unwrap();
    state.commit().unwrap();
    let copy = |names: &[&str]| {
        let dir = tempfile::Builder::new().prefix("a ?#%41 name").tempdir().unwrap();
        for name in names {
            fs::copy(live.path().join(name), dir.path().join(name)).unwrap();
        }
        dir
    };
    let crashed = copy(&[LOCK_FILE, DATABASE_FILE, "nqueens.db-wal", "nqueens.db-shm"]);
    let without_index = copy(&[LOCK_FILE, DATABASE_FILE, "nqueens.db-wal"]);
    drop(state);
    for dir in [live.path(), crashed.path(), without_index.path()] {
        let before = files_in(dir);
        assert_eq!(exports(dir).unwrap().iter().filter(|message| message.job.is_some()).count(), 5);
        StoreReader::backup(dir, tempdir().unwrap().path()).unwrap();
        assert!(files_in(dir) == before, "{dir:?}");
    }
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
    let (unit, mut bytes) = ((1 << 48) - 1, Vec::new());
    let vote = |&engine| Entry::Vote(Vote { worker: WorkerKey(u32::MAX), subtotal: u128::MAX, engine: Some(engine) });
    let entries: Vec<_> = Engine::ALL.iter().map(vote).chain([Entry::Request]).map(|entry| (unit, entry)).collect();
    block::append(&mut bytes, &entries);
    assert_eq!(block::decode(unit / BLOCK_UNITS, &bytes, block::decode_entry).unwrap(), entries);
}

#[test]
fn a_second_owner_is_refused() {
    let dir = tempdir().unwrap();
    let _first = open_store(dir.path());
    assert!(refusal(dir.path()).contains("in use"));
}

#[test]
fn a_newer_format_is_refused() {
    let dir = fixture();
    tamper(dir.path(), "PRAGMA user_version = 4");
    assert!(refusal(dir.path()).contains("format 4"));
}

#[test]
fn missing_rows_are_noticed() {
    for statement in [
        "DELETE FROM jobs WHERE id = 10",
        "DELETE FROM workers",
        "DELETE FROM bars",
        "DELETE FROM disputes",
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
    open_store(dir.path()).commit(&[Change::Delete(SUCCEEDED)]).unwrap();
    for bytes in [FORMAT_2, b"", b"not a database at all"] {
        fs::write(&path, bytes).unwrap();
        assert!(refusal(dir.path()).contains("damaged"));
    }
    fs::remove_file(&path).unwrap();
    assert!(refusal(dir.path()).contains("damaged"));
}

#[test]
fn damage_is_reported_or_changes_nothing() {
    [FORMAT_1, FORMAT_2].into_iter().for_each(damage_at_random);
}

fn damage_at_random(database: &[u8]) {
    let sound = everything(folder_with(database).path()).unwrap();
    let mut rng = SmallRng::seed_from_u64(1);
    let used: Vec<usize> = (0..database.len()).filter(|&at| database[at] != 0).collect();
    let mut reported = 0;
    for round in 0..150 {
        let (dir, mut bytes, at) = (tempdir().unwrap(), database.to_vec(), *used.choose(&mut rng).unwrap());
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
    let mut store = open_store(dir.path());
    store.database.connection().execute_batch("PRAGMA max_page_count = 1").unwrap();
    let changes: Vec<_> =
        (10..500).map(|block| Change::Entries(UNFINISHED, block, vec![(0, Entry::Request); 100])).collect();
    assert!(store.commit(&changes).unwrap_err().to_string().contains("the disk is full"));
    drop(store);
    check_contents(dir.path());
}

#[test]
fn a_backup_of_a_live_store_is_a_store() {
    let (dir, copy) = (fixture(), tempdir().unwrap());
    let _owner = open_store(dir.path());
    StoreReader::backup(dir.path(), copy.path()).unwrap();
    check_contents(copy.path());
    assert!(StoreReader::backup(dir.path(), copy.path()).unwrap_err().to_string().contains("already exists"));

    let (mut archive, unpacked) = (Vec::new(), tempdir().unwrap());
    StoreReader::backup_to(dir.path(), &mut archive).unwrap();
    tar::Archive::new(&archive[..]).unpack(unpacked.path()).unwrap();
    check_contents(unpacked.path());
}

fn local_job(dir: &Path, plan: &Plan, asked: Option<PlanOptions>) -> LocalJob {
    LocalStore::open(dir).unwrap().into_job(plan, &LocalOptions { asked, ..LocalOptions::default() }).unwrap()
}

#[test]
fn a_local_count_resumes_from_its_last_commit() {
    let (dir, workload) = (tempdir().unwrap(), Workload::unpublished(200, ms(1)));
    let count = |job: &mut LocalJob, units| {
        job.remaining().take(units).for_each(|unit| job.record(unit, (workload.subtotal)(unit), ms(1), Engine::Prefix));
    };
    let mut job = local_job(dir.path(), &workload.plan, None);
    count(&mut job, 150);
    job.commit().unwrap();
    count(&mut job, 20);
    let id = job.id();
    drop(job);

    for units_done in [150, 200] {
        let mut job = local_job(dir.path(), &workload.plan, None);
        assert_eq!((job.id(), job.units_done()), (id.clone(), units_done));
        count(&mut job, 200);
        job.commit().unwrap();
        assert_eq!(job.sums().total, workload.total());
    }
    assert_eq!(StoreReader::open(dir.path()).unwrap().jobs()[0].solutions, workload.total().to_string());
}

#[test]
#[cfg(unix)]
fn a_reader_of_a_local_count_keeps_its_view_and_puts_checkpoints_off() {
    let (dir, workload) = (tempdir().unwrap(), Workload::unpublished(2000, ms(1)));
    let log_bytes = || dir.path().join(LOG_FILE).metadata().map_or(0, |log| log.len());
    let mut job = local_job(dir.path(), &workload.plan, None);
    let id = job.id();
    let count_one = |job: &mut LocalJob| {
        let unit = job.remaining().next().expect("the log never grew long");
        job.record(unit, (workload.subtotal)(unit), ms(1), Engine::Prefix);
        job.commit().unwrap();
    };
    let units_in = |reader: StoreReader| reader.export(&id).unwrap().flat_map(|batch| batch.unwrap().units).count();

    count_one(&mut job);
    let reader = StoreReader::open(dir.path()).unwrap();
    while log_bytes() < 5 * LONG_LOG_BYTES {
        count_one(&mut job);
    }
    assert_eq!(units_in(reader), 1);
    count_one(&mut job);
    assert_eq!(log_bytes(), 0);

    let (reader, done) = (StoreReader::open(dir.path()).unwrap(), job.units_done());
    count_one(&mut job);
    drop(job);
    assert_eq!(units_in(reader) as u64, done);
    assert_eq!(local_job(dir.path(), &workload.plan, None).units_done(), done + 1);
    assert_eq!(log_bytes(), 0);
}

#[test]
fn a_stored_plan_is_found_by_the_options_that_were_given() {
    let (dir, problem) = (tempdir().unwrap(), Problem::new(14).unwrap());
    let options = |method, units| {
        let mut options = PlanOptions::default();
        (options.method, options.units) = (method, units);
        options
    };
    let stored_units =
        |options| LocalStore::open(dir.path()).unwrap().plan(&problem, &options).unwrap().map(|plan| plan.units());
    let store = |units, asked| {
        let plan = Plan::new(&problem, &options(Some(Method::Prefix), Some(units))).unwrap();
        local_job(dir.path(), &plan, asked);
    };
    // As if an earlier release had planned it, with no options and then with none recorded.
    store(7, Some(options(None, None)));
    assert_eq!([None, Some(7)].map(|units| stored_units(options(None, units))), [Some(7), None]);
    store(9, None);
    let found = [
        (None, None),
        (Some(Method::Prefix), Some(9)),
        (Some(Method::Prefix), Some(10)),
        (Some(Method::Checkerboard), None),
    ];
    assert_eq!(found.map(|(method, units)| stored_units(options(method, units))), [Some(7), Some(9), None, None]);
}
