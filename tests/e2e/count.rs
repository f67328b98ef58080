//! `count`, and the conventions that all commands share.

use std::io::Read;
use std::process::Stdio;

use crate::support::{command, run, run_with_input, utf16};

#[test]
fn counts_are_bare_digits() {
    for (n, count) in [1, 1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200].iter().enumerate() {
        for method in ["auto", "prefix", "checkerboard"] {
            let outcome = run(&format!("count {n} --method {method}"));
            assert_eq!((outcome.stdout, outcome.stderr), (format!("{count}\n"), String::new()), "N={n} by {method}");
        }
    }
}

#[test]
fn n_comes_from_stdin_in_any_dress() {
    let texts = ["8\n", "8", "  8 \t\n\n", "8\r\n", "\u{feff}8\r\n", "\n8\n"];
    for input in texts.map(|text| text.as_bytes().to_vec()).into_iter().chain([utf16("8\r\n")]) {
        let outcome = run_with_input("count", &input);
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("92\n", ""), "{input:?}");
    }
}

#[test]
fn a_bad_n_is_named() {
    for n in ["abc", "-1", "33", "8.5", "99999999999999999999"] {
        for command in ["count", "submit", "solutions"] {
            run(&format!("{command} {n}")).fails(2, &[n, "0 to 32"]);
        }
        run_with_input("count", n).fails(2, &[n, "0 to 32"]);
    }
    run_with_input("count", " \n").fails(2, &["empty", "0 to 32"]);
    run_with_input("count", "8 9").fails(2, &["8 9"]);
    run_with_input("count", "Q.\n..\n").fails(2, &["--board -"]);
    run_with_input("count", vec![b'8'; 100_000]).fails(2, &["too large"]);
    run("submit").fails(2, &["N is missing"]);
}

#[test]
fn bad_flags_are_named() {
    for (arguments, words) in [
        ("count 8 --prefix-depth 9", &["9", "depth"][..]),
        ("count 32 --prefix-depth 31", &["31"]),
        ("count 8 --prefix-depth 3 --method checkerboard", &["depth"]),
        ("count 8 --threads 0", &["--threads", "from 1 to"]),
        ("count 8 --kernel neon", &["neon", "portable"]),
        ("count 8 --method guess", &["guess", "checkerboard"]),
        ("count 8 --white-rows 100", &["100"]),
        ("count 8 --white-rows zz", &["zz", "hexadecimal"]),
        ("wait job --timeout 5", &["--timeout", "30s"]),
        ("submit 8 --recheck 101", &["101", "0 to 100"]),
        ("jobs --coordinator 'not a url'", &["not a url"]),
    ] {
        run(arguments).fails(2, words);
    }
}

#[test]
fn json_says_how_the_count_was_made() {
    let report = run("count 11 --prefix-depth 4 --kernel portable --threads 3 --json").json();
    let expected = serde_json::json!({
        "n": 11, "solutions": "2680", "method": "prefix", "prefixDepth": 4, "kernel": "portable", "threads": 3,
        "check": "CHECK_MATCHES_OEIS",
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&report[field], value, "{report}");
    }
    assert!(report["seconds"].as_f64().unwrap() > 0.0);
}

#[test]
fn distinct_counts_show_their_parts() {
    for (n, count) in [(1, 1), (4, 1), (5, 2), (6, 1), (8, 12), (12, 1787)] {
        assert_eq!(run(&format!("count {n} --distinct")).ok(), count.to_string());
    }
    let report = run("count 12 --distinct --json").json();
    assert_eq!(report["symmetry"], serde_json::json!({ "total": "14200", "halfTurn": "80", "quarterTurn": "8" }));
    run("count 8 --distinct --queen a1").fails(2, &["distinct"]);
}

#[test]
fn row_sets_agree_with_the_listed_solutions() {
    let white_rows = |line: &str| -> u32 {
        let columns = line.split(' ').map(|column| column.parse::<u32>().unwrap());
        (0..).zip(columns).filter(|(row, column)| (row + column) % 2 == 0).map(|(row, _)| 1 << row).sum()
    };
    let masks: Vec<u32> = run("solutions 9").ok().lines().map(white_rows).collect();
    for mask in [masks[0], masks[100], masks[351], masks[0] ^ 1] {
        let expected = masks.iter().filter(|&&other| other == mask).count();
        assert_eq!(run(&format!("count 9 --white-rows {mask:#x}")).ok(), expected.to_string());
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    for arguments in ["count 8", "count 8 --json", "solutions 20", "solutions 20 --format board", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut child = command(arguments).stdout(writer).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = String::new();
        child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        assert_eq!((child.wait().unwrap().code(), stderr.as_str()), (Some(0), ""), "{arguments}");
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(command("count 8 --queen z9").stderr(writer).status().unwrap().code(), Some(2));
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_a_failure() {
    for arguments in ["count 8", "solutions 8"] {
        let output = command(arguments).stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
    }
}

#[test]
fn every_command_has_examples_and_completions() {
    let help = run("--help").ok();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<_> = listed.flat_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(names.contains(&"count") && names.contains(&"verify"), "{help}");
    let scripts = ["bash", "zsh", "fish"].map(|shell| run(&format!("completions {shell}")).ok());
    for name in names {
        let help = run(&format!("{name} --help")).ok();
        let (_, examples) = help.split_once("Examples:").unwrap_or_else(|| panic!("{help}"));
        assert!(examples.contains(&format!("nqueens {name}")), "{help}");
        assert!(scripts.iter().all(|script| script.contains(name)));
    }
}
