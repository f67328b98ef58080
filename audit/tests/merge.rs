//! Shards and merges, on seeded random splits.

use std::collections::BTreeSet;
use std::io::Cursor;
use std::sync::atomic::AtomicBool;

use nqueens_audit::{
    AuditFile, Extent, Header, Merge, Merged, PlanFile, Provenance, Shard, Span, UnitLine, Votes, check, write_line,
};
use nqueens_solver::{Counter, Kernel, Part, Plan, PlanOptions, Problem};
use nqueens_trust::Code;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

fn plan(problem: Problem, scheme: &str, units: Option<u64>) -> Plan {
    let mut options = PlanOptions::default();
    (options.scheme, options.units) = (Some(scheme.to_owned()), units);
    Plan::new(&problem, &options).unwrap()
}

fn shard(index: u64, count: u64) -> Shard {
    format!("{index}/{count}").parse().unwrap()
}

/// A plan and the subtotal of each unit.
struct Run {
    file: PlanFile,
    subtotals: Vec<u128>,
}

impl Run {
    fn count(plan: Plan) -> Run {
        let mut counter = Counter::new(Kernel::best()).unwrap();
        let subtotals = (0..plan.units()).map(|unit| counter.count(&plan, unit, &AtomicBool::new(false)).unwrap());
        Run { subtotals: subtotals.collect(), file: PlanFile::new(plan) }
    }

    fn small() -> Run {
        Run::count(plan(Problem::new(10).unwrap(), "prefix/1", Some(40)))
    }

    fn audit(&self, units: &[u64], shards: Vec<Span>, machine: &str, engine: &str) -> String {
        let plan = &self.file.plan;
        let mut header = Header::new(machine.to_owned(), plan.spec().clone(), plan.units());
        let in_total = units.iter().filter(|&&unit| plan.part(unit) == Part::Total);
        let (total, mut votes) = (in_total.map(|&unit| self.subtotals[unit as usize]).sum(), Votes::default());
        let line = |&unit: &u64| UnitLine {
            unit,
            solutions: self.subtotals[unit as usize],
            worker: machine.into(),
            machine: machine.into(),
            engine: engine.into(),
            ..UnitLine::default()
        };
        units.iter().for_each(|unit| votes.insert(&line(unit)));
        header.shards = shards;
        header.account_for(&votes, total, Provenance::new());
        text(&header, units.iter().map(line))
    }

    fn shard(&self, shard: Shard, machine: &str, engine: &str) -> String {
        let span = self.file.span(shard);
        self.audit(&span.units().collect::<Vec<_>>(), vec![span], machine, engine)
    }
}

fn text<'a>(header: &Header, lines: impl Iterator<Item = UnitLine<'a>>) -> String {
    let mut bytes = Vec::new();
    write_line(&mut bytes, header).unwrap();
    lines.for_each(|line| write_line(&mut bytes, &line).unwrap());
    String::from_utf8(bytes).unwrap()
}

fn merge(files: &[impl AsRef<[u8]>]) -> Merged {
    let mut merge = Merge::default();
    for (index, file) in files.iter().enumerate() {
        merge.add(&format!("file {index}"), Cursor::new(file.as_ref())).unwrap();
    }
    merge.finish().unwrap()
}

fn printed(merged: &Merged) -> String {
    text(merged.header.as_ref().unwrap(), merged.votes.lines())
}

fn solutions(merged: &Merged) -> Option<&str> {
    merged.header.as_ref()?.solutions.as_deref()
}

#[test]
fn any_split_order_and_overlap_merges_to_the_same_total() {
    let distinct = Run::count(plan(Problem::new(12).unwrap().with_distinct().unwrap(), "checkerboard/1", Some(60)));
    for (run, expected) in [(Run::small(), "724"), (distinct, "1787")] {
        for seed in 0..100 {
            let mut random = StdRng::seed_from_u64(seed);
            let machines: Vec<_> = (0..random.random_range(1..8)).map(|_| random.random_range(0..3)).collect();
            let (mut parts, mut confirmed) = (vec![Vec::new(); machines.len()], 0);
            for unit in 0..run.file.plan.units() {
                let holders: BTreeSet<_> =
                    (0..random.random_range(1..4)).map(|_| random.random_range(0..parts.len())).collect();
                holders.iter().for_each(|&part| parts[part].push(unit));
                confirmed += u64::from(holders.iter().map(|&part| machines[part]).collect::<BTreeSet<_>>().len() > 1);
            }
            parts.iter_mut().for_each(|part| part.shuffle(&mut random));
            let mut files: Vec<_> = (parts.iter().zip(machines))
                .map(|(part, id)| run.audit(part, vec![], &format!("m{id}"), "join"))
                .collect();
            files.shuffle(&mut random);
            // Some are first merged among themselves, or just joined end to end.
            let early = files.split_off(random.random_range(0..files.len()));
            files.push(if random.random() { printed(&merge(&early)) } else { early.concat() });

            let merged = merge(&files);
            assert_eq!((solutions(&merged), &merged.verdict.notices), (Some(expected), &vec![]), "seed {seed}");
            let mut file = AuditFile::open(Cursor::new(printed(&merged))).unwrap();
            let checked = check(&mut file, &run.file.plan, Extent::Whole).unwrap();
            assert!(checked.verdict.is_ok(), "seed {seed}: {}", checked.verdict.summary());
            assert_eq!(checked.rechecks.units_confirmed, confirmed, "seed {seed}");
        }
    }
}

#[test]
fn running_the_shards_that_are_named_completes_any_merge() {
    let run = Run::small();
    for seed in 0..300 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut some_shard = |_| {
            let count = [2, 3, 4, 7, 8, 16][random.random_range(0..6)];
            let file = run.shard(shard(random.random_range(1..=count), count), "a", "join");
            let header_end = file.find('\n').unwrap();
            let kept = if random.random_bool(0.3) { random.random_range(header_end..file.len()) } else { file.len() };
            file[..kept].to_owned()
        };
        let mut files: Vec<_> = (0..1 + seed % 5).map(&mut some_shard).collect();
        let first = merge(&files);
        assert_eq!(solutions(&first).is_some(), first.missing.is_none(), "seed {seed}");
        let missing = first.missing.unwrap_or_default();
        let named = missing.split([' ', ',']).filter_map(|word| word.parse().ok());
        files.extend(named.map(|shard| run.shard(shard, "b", "join")));
        assert_eq!(solutions(&merge(&files)), Some("724"), "seed {seed}: {missing}");
    }
}

#[test]
fn a_file_cut_at_any_byte_gives_its_whole_lines_with_a_warning() {
    let run = Run::small();
    let [first, second] = [1, 2].map(|index| run.shard(shard(index, 8), "a", "join"));
    for length in 0..second.len() - 1 {
        let merged = merge(&[&first, &second[..length]]);
        let whole_lines = second[..=length].matches('\n').count().saturating_sub(1);
        assert_eq!(merged.votes.units() as usize, first.lines().count() - 1 + whole_lines, "cut at {length}");
        assert!(merged.verdict.is_ok() && merged.verdict.notices[0].code == Code::CUT_SHORT, "cut at {length}");
    }
}

#[test]
fn lines_beyond_those_of_a_header_must_be_repeats() {
    let (run, mut other) = (Run::small(), Run::small());
    // The total stays right, so that no known value can catch it.
    (other.subtotals[0], other.subtotals[39]) = (run.subtotals[0] + 1, run.subtotals[39] - 1);
    let [first, second] = [1, 2].map(|index| run.shard(shard(index, 2), "a", ""));
    let [other_first, other_second] = [1, 2].map(|index| other.shard(shard(index, 2), "a", ""));
    let split =
        |file: &str| file.split_once('\n').map(|(header, lines)| (header.to_owned(), lines.to_owned())).unwrap();
    let ((header, lines), last) = (split(&first), first.lines().last().unwrap());

    let repeated = merge(&[format!("{first}{lines}"), second]);
    assert_eq!((solutions(&repeated), &repeated.verdict.notices), (Some("724"), &vec![]));
    let headless = [format!("{other_first}{}", split(&other_second).1)];
    let altered = [format!("{header}\n{}{last}\n", split(&other_first).1), other_second];
    for (merged, words) in [(merge(&headless), "more lines than its header"), (merge(&altered), "header's total")] {
        assert!(merged.header.is_none() && merged.verdict.summary().contains(words));
    }
}

/// With no list of its units, as in version 0.1.0.
fn unlisted(file: &str) -> String {
    let (before, rest) = file.split_once(r#","done":"#).unwrap();
    format!("{before}{}", rest.split_once("]]").unwrap().1)
}

#[test]
fn no_other_header_hides_an_altered_subtotal() {
    let run = Run::small();
    let [first, second] = [1, 2].map(|index| run.shard(shard(index, 2), "a", "join"));
    let part = run.audit(&[21, 22, 30], Vec::new(), "b", "join");
    for sound in [second, unlisted(&part), part] {
        let unit = format!(r#""unit":21,"solutions":"{}""#, run.subtotals[21]);
        let altered = sound.replace(&unit, r#""unit":21,"solutions":"0""#);
        assert_ne!(altered, sound);
        let header = sound.lines().next().unwrap();
        let (at_a_line, within_one) = (&first[..=first.trim_end().rfind('\n').unwrap()], &first[..first.len() - 9]);
        for before in ["", &format!("{header}\n"), at_a_line, within_one, first.trim_end()] {
            let verdicts = [&sound, &altered].map(|file| merge(&[format!("{before}{file}")]).verdict.is_ok());
            assert_eq!(verdicts, [true, false], "{before}{altered}");
        }
    }
}

#[test]
fn a_cut_is_remembered_and_its_sum_is_checked_once_other_files_have_the_rest() {
    let (run, mut faulty) = (Run::small(), Run::small());
    let cut = |file: String| file[..=file.trim_end().rfind('\n').unwrap()].to_owned();
    let (sound, last) = (cut(run.shard(shard(1, 2), "a", "")), run.file.span(shard(1, 2)).end - 1);
    let rest = run.audit(&[last], Vec::new(), "b", "");
    let again = merge(&[printed(&merge(&[&sound, &rest]))]);
    assert!(again.header.unwrap().notices().iter().map(|notice| &notice.code).eq([&Code::CUT_SHORT]));

    faulty.subtotals[3] -= 2;
    let lines = cut(faulty.shard(shard(1, 2), "a", ""));
    let altered = format!("{}\n{}", sound.lines().next().unwrap(), lines.split_once('\n').unwrap().1);
    assert!(
        merge(&[&altered]).verdict.is_ok() && merge(&[&altered, &rest]).verdict.summary().contains("header's total")
    );
}

#[test]
fn a_merge_of_very_many_shards_can_be_read_again() {
    let plan = plan(Problem::new(20).unwrap(), "prefix/1", Some(1_000_000));
    let mut header = Header::new("merged".to_owned(), plan.spec().clone(), plan.units());
    let span = |index: u64| Span { start: 2 * index, end: 2 * index + 1, shard: format!("{}/1000000", 2 * index + 1) };
    header.shards = (0..400_000).map(span).collect();
    header.account_for(&Votes::default(), 0, Provenance::new());
    let merged = printed(&merge(&[text(&header, [].into_iter())]));
    assert!(merged.len() > 16 << 20 && AuditFile::open(Cursor::new(merged)).is_ok());
}

#[test]
fn a_confirmation_needs_another_machine_or_another_engine() {
    let run = Run::small();
    let rechecks = |voices: &[(&str, &str)]| {
        let files: Vec<_> = voices.iter().map(|(machine, engine)| run.shard(Shard::WHOLE, machine, engine)).collect();
        let rechecks = merge(&files).header.unwrap().provenance.unwrap().rechecks;
        [rechecks.units_confirmed, rechecks.units_confirmed_on_same_machine, rechecks.units_cross_checked]
    };
    assert_eq!(rechecks(&[("a", "join"), ("a", "join"), ("a", "")]), [0, 0, 0]);
    assert_eq!(rechecks(&[("local", ""), ("a", "join")]), [0, 0, 0]);
    assert_eq!(rechecks(&[("", "cores"), ("a", "join")]), [40, 40, 40]);
    assert_eq!(rechecks(&[("a", "join"), ("b", "join")]), [40, 0, 0]);
    assert_eq!(rechecks(&[("a", "join"), ("a", "cores")]), [40, 40, 40]);
    assert_eq!(rechecks(&[("a", "join"), ("a", "cores"), ("b", "join")]), [40, 0, 0]);
    assert_eq!(rechecks(&[("a", "join"), ("b", "cores"), ("c", "join")]), [40, 0, 40]);
}

#[test]
fn a_conflict_gives_no_total_even_against_a_majority() {
    let (honest, mut faulty) = (Run::small(), Run::small());
    faulty.subtotals[7] += 8;
    let mut files = [(&honest, "a"), (&honest, "b"), (&faulty, "c")].map(|(run, id)| run.shard(Shard::WHOLE, id, ""));
    for _ in 0..3 {
        files.rotate_left(1);
        let merged = merge(&files);
        let summary = merged.verdict.summary();
        assert!(merged.header.is_none() && summary.contains("unit 7") && summary.contains("\"c\""), "{summary}");
    }
}

#[test]
fn large_subtotals_merge_exactly_and_must_meet_the_congruence() {
    let file = PlanFile::new(plan(Problem::new(30).unwrap(), "prefix/1", Some(3)));
    let mut run = Run { file, subtotals: vec![u64::MAX.into(), 319 * 10u128.pow(18), 1] };
    let merged = |run: &Run| merge(&[1, 2].map(|index| run.shard(shard(index, 2), "a", "")));
    let sound = merged(&run);
    assert_eq!(solutions(&sound), Some((319 * 10u128.pow(18) + (1 << 64)).to_string().as_str()));
    assert!(sound.votes.lines().map(|line| line.solutions).eq(run.subtotals.iter().copied()));
    run.subtotals[2] += 4;
    let wrong = merged(&run);
    assert!(wrong.header.is_none() && wrong.verdict.summary().contains("modulo 8"));
}

#[test]
fn shards_tile_the_plan_nest_and_cost_nearly_the_same() {
    let plan = plan(Problem::new(26).unwrap().with_distinct().unwrap(), "checkerboard/1", None);
    let file = PlanFile::parse(&PlanFile::new(plan.clone()).to_json()).unwrap();
    for count in [1, 2, 7, 16, 50] {
        let spans: Vec<_> = (1..=count).map(|index| file.span(shard(index, count))).collect();
        assert!(spans.iter().flat_map(Span::units).eq(0..plan.units()));
        for (index, span) in (1..).zip(spans) {
            assert_eq!(span.end, file.span(shard(3 * index, 3 * count)).end);
            let cost: u64 = span.units().map(|unit| plan.cost(unit)).sum();
            let of_fair_share = (cost * count) as f64 / plan.total_cost() as f64;
            assert!((0.95..1.05).contains(&of_fair_share), "{index}/{count}: {of_fair_share}");
        }
    }
}

/// Plan files of format 1 must cut these shards in every later release. Never change it.
#[test]
fn a_plan_file_fixes_its_shards() {
    let file = r#"{"format":"nqueens-plan","version":1,"plan":{"problem":{"n":12},"scheme":"prefix/1","units":100},
        "cuts":[0,10,50,100]}"#;
    let ends = |count| (1..=count).map(move |index| PlanFile::parse(file).unwrap().span(shard(index, count)).end);
    assert!(ends(2).eq([30, 100]));
    assert!(ends(7).eq([4, 8, 21, 38, 57, 78, 100]));
    for cuts in ["[]", "[0,10,50,99]", "[1,100]", "[0,50,10,100]"] {
        assert!(PlanFile::parse(&file.replace("[0,10,50,100]", cuts)).is_err(), "{cuts}");
    }
}

#[test]
fn an_altered_count_of_symmetric_solutions_is_refused_in_a_part_too() {
    let run = Run::count(plan(Problem::new(9).unwrap().with_distinct().unwrap(), "prefix/1", Some(20)));
    let sound = run.audit(&[0, 20], Vec::new(), "a", "prefix");
    let altered = sound.replace(r#"{"unit":20,"solutions":"16""#, r#"{"unit":20,"solutions":"24""#);
    let verdicts = [sound, altered].map(|text| merge(&[text]).verdict);
    assert!(verdicts[0].is_ok() && verdicts[1].summary().contains("symmetricTotal is 16"));
}

/// The text of a merge, or why there is none.
fn merged_text(files: &[&str]) -> Result<String, String> {
    let merged = merge(files);
    if merged.header.is_some() { Ok(printed(&merged)) } else { Err(merged.verdict.summary()) }
}

#[test]
fn a_cut_files_sum_is_checked_by_whichever_later_merge_has_the_rest() {
    let run = Run::small();
    let [whole, rest] = [&[0, 1, 2][..], &[2]].map(|units| run.audit(units, Vec::new(), "a", "prefix"));
    let cut = whole.split_inclusive('\n').take(3).collect::<String>();
    let line = |solutions| format!(r#"{{"unit":1,"solutions":"{solutions}""#);
    let altered = cut.replace(&line(run.subtotals[1]), &line(run.subtotals[1] + 1));
    let [sound, altered] = [cut, altered].map(|file| merged_text(&[&merged_text(&[&file]).unwrap()]).unwrap());
    assert!(!merged_text(&[&sound, &rest]).unwrap().contains("uncheckedSums"));
    assert!(merged_text(&[&altered, &rest]).unwrap_err().contains("job a: the header's total"));
}

#[test]
fn a_file_with_nothing_of_ours_is_passed_over_and_another_programs_json_is_no_cut() {
    let whole = Run::small().audit(&[0, 1], Vec::new(), "a", "prefix");
    let killed = "srun: error: node1: task 0: Killed\n";
    for early in [killed.to_owned(), format!("{}\n{killed}", &whole[..60])] {
        assert_eq!(merged_text(&[&early, &whole]).unwrap().lines().count(), 3);
    }
    let logged = format!("{whole}{{\"level\":\"info\"}}\n");
    assert!(!merged_text(&[&logged]).unwrap().contains("cut_short"));
}

#[test]
fn a_header_may_not_claim_a_second_machine_that_its_lines_do_not_name() {
    let run = Run::small();
    let both = merged_text(
        &["a", "b"].map(|machine| run.audit(&[0], Vec::new(), machine, "prefix")).each_ref().map(String::as_str),
    );
    let unnamed = both.unwrap().replace(r#","confirmedByMachine":"b""#, "");
    let verdict =
        check(&mut AuditFile::open(Cursor::new(unnamed)).unwrap(), &run.file.plan, Extent::Part).unwrap().verdict;
    assert!(verdict.summary().contains("0 units are confirmed on the same machine, but its lines show 1"));
}
