use nqueens_proto::work::Lease;

use super::*;

const BIG: JobId = JobId(1);
const SMALL: JobId = JobId(2);

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn report(session: &mut Session, now: Duration) -> Report {
    match session.poll(now) {
        Some(Action::Send(report)) => report,
        other => panic!("expected a report, got {other:?}"),
    }
}

fn orders(report: &Report, job: JobId, units: u64, urgent: bool) -> Orders {
    Orders {
        sequence: report.sequence,
        plans: if report.known_jobs.contains(&job) { vec![] } else { vec![(job, String::new())] },
        leases: (0..units)
            .map(|unit| Lease { id: UnitId { job, unit }, urgent, engine: Some(Engine::Cores) })
            .collect(),
        heartbeat: ms(5000),
        ..Orders::default()
    }
}

/// One thread, which has started the first of `units` units.
fn busy_session(units: u64) -> (Session, Task) {
    let mut session = Session::new(1, ms(0));
    session.on_connected();
    let first = report(&mut session, ms(0));
    session.on_orders(orders(&first, BIG, units, false), ms(0));
    let task = session.start(ms(0)).unwrap();
    (session, task)
}

fn counted() -> Outcome {
    Outcome::Counted { solutions: 5, elapsed: ms(1), cpu_time: ms(1), engine: Some(Engine::Join) }
}

#[test]
fn a_subtotal_is_sent_until_its_own_report_is_answered() {
    let (mut session, task) = busy_session(1);
    session.finish(&task, counted(), ms(1));
    let lost = report(&mut session, ms(1));
    assert!(matches!(session.poll(session.deadline()), Some(Action::Reconnect)));
    session.on_disconnected();
    session.on_connected();
    let again = report(&mut session, ms(30_000));
    assert_eq!(again.subtotals, lost.subtotals);

    session.on_orders(orders(&lost, BIG, 0, false), ms(30_001));
    assert_eq!(session.undelivered(), 1);
    session.on_orders(orders(&again, BIG, 0, false), ms(30_002));
    assert_eq!(session.undelivered(), 0);
}

#[test]
fn subtotals_share_a_report_while_there_is_plenty_to_count() {
    let (mut session, task) = busy_session(50);
    session.finish(&task, counted(), ms(1));
    assert!(session.poll(ms(1)).is_none());
    assert_eq!(session.deadline(), LINGER);
}

#[test]
fn a_revoked_unit_stops_and_is_no_longer_held() {
    let (mut session, task) = busy_session(2);
    session.on_nudge();
    let asked = report(&mut session, ms(1));
    let revoked = asked.held.iter().map(|held| held.id).collect();
    session.on_orders(Orders { revoked, ..orders(&asked, BIG, 0, false) }, ms(2));
    assert!(task.stop.load(Ordering::Relaxed));
    assert_eq!(report(&mut session, ms(6000)).held, []);
}

#[test]
fn an_urgent_unit_interrupts_a_long_one_which_then_starts_again() {
    let (mut session, long) = busy_session(2);
    session.on_nudge();
    let asked = report(&mut session, ms(10));
    session.on_orders(orders(&asked, SMALL, 1, true), ms(10));
    session.poll(ms(11));
    assert!(!long.stop.load(Ordering::Relaxed));

    let now = session.deadline();
    session.poll(now);
    assert!(long.stop.load(Ordering::Relaxed));
    session.finish(&long, Outcome::Stopped, now);
    let urgent = session.start(now).unwrap();
    assert_eq!(urgent.id.job, SMALL);
    session.finish(&urgent, counted(), now);
    let again = session.start(now).unwrap();
    assert_eq!((again.id, again.engine), (long.id, Some(Engine::Cores)));
}

#[test]
fn a_subtotal_names_the_engine_that_was_used_and_not_the_one_asked_for() {
    let (mut session, task) = busy_session(1);
    assert_eq!(task.engine, Some(Engine::Cores));
    session.finish(&task, counted(), ms(1));
    assert_eq!(report(&mut session, ms(1)).subtotals[0].engine, Some(Engine::Join));
}

#[test]
fn leaving_delivers_subtotals_and_hands_back_the_rest() {
    let (mut session, task) = busy_session(5);
    session.finish(&task, counted(), ms(1));
    let interrupted = session.start(ms(1)).unwrap();
    session.leave();
    let farewell = report(&mut session, ms(2));
    assert!(interrupted.stop.load(Ordering::Relaxed));
    assert_eq!((farewell.leaving, farewell.subtotals.len(), farewell.held.len()), (true, 1, 0));
    session.on_orders(orders(&farewell, BIG, 0, false), ms(3));
    assert!(matches!(session.poll(ms(3)), Some(Action::Exit)));
}
