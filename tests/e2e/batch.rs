//! `count --batch` and `--timeout`.

use serde_json::Value;

use crate::support::{Folder, Process, command, run, run_with_input, utf16};

const NAUCK: &str = "2Q5/8/8/1Q6/8/8/8/8\n";

fn objects(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn sizes_on_stdin_get_a_line_each() {
    assert_eq!(
        run_with_input("count --batch", "8\n\n0\n12\n").ok(),
        "stdin:1\tN=8\t92\nstdin:3\tN=0\t1\nstdin:4\tN=12\t14200"
    );
    assert_eq!(
        run_with_input("count --batch - --distinct", utf16("8\r\n9")).ok(),
        "stdin:1\tN=8\t12\nstdin:2\tN=9\t46"
    );
}

#[test]
fn a_bad_board_gets_its_own_error_and_the_rest_go_on() {
    let folder = Folder::new();
    let files = [
        folder.write("one.fen", NAUCK),
        folder.write("ragged.txt", ".Q..\n...\n....\n....\n"),
        folder.arg("missing"),
        folder.write("pairs.txt", "8 3\n0 3\n3 1\n6 6\n0 0\n"),
        folder.write("empty", ""),
        folder.write("several", format!("6\n{NAUCK}1 1 2 3\n-X--\n---X\nX---\n--X-\n")),
    ];
    let outcome = run(&format!("count --batch --json {}", files.join(" ")));
    assert_eq!(outcome.status, Some(2));
    let expected = [
        ("one.fen", "solutions", "2"),
        ("ragged.txt", "error", "ragged"),
        ("missing", "error", "No such file"),
        ("pairs.txt", "error", "coordinates"),
        ("empty", "error", "no board"),
        ("several:1", "solutions", "4"),
        ("several:2", "solutions", "2"),
        ("several:3", "error", "twice"),
        ("several:4", "error", "queen=X"),
    ];
    let lines = objects(&outcome.stdout);
    assert_eq!(lines.len(), expected.len(), "{outcome:#?}");
    for (line, (source, field, value)) in lines.iter().zip(expected) {
        let found = line[field].as_str().unwrap_or_default();
        let is_right =
            if field == "error" { found.contains(value) && line["solutions"].is_null() } else { found == value };
        assert!(line["source"].as_str().unwrap().ends_with(source) && is_right, "{line}");
    }
}

#[test]
fn a_warning_goes_with_its_board_and_to_stderr() {
    let outcome = run_with_input("count --batch --json", "N=8 a1 h8\n");
    let lines = objects(&outcome.ok());
    assert!(lines[0]["warnings"][0].as_str().unwrap().contains("attack") && outcome.stderr.contains("attack"));
}

#[test]
fn all_that_solutions_writes_is_a_batch() {
    for format in ["columns", "json", "board"] {
        let written = run(&format!("solutions 8 --format {format}")).stdout;
        assert_eq!(run_with_input("count --batch", written).ok().matches("\tN=8\t1").count(), 92);
    }
}

#[test]
fn a_file_larger_than_any_board_is_streamed() {
    let folder = Folder::new();
    let file = folder
        .write("many.param", format!("${}\nletting n = 4\nletting blocks = [[1, 2]]\n", " ".repeat(500)).repeat(600));
    assert_eq!(run(&format!("count --batch {file}")).ok().matches("\tN=4\t1").count(), 600);
    assert!(run("count --batch /dev/zero").stdout.contains("not a text file"));
    let file = folder.write("one-line.txt", ".".repeat(300_000));
    assert!(run(&format!("count --batch {file}")).stdout.contains("too large"));
}

#[test]
fn file_names_stay_text_in_a_spreadsheet() {
    let folder = Folder::new();
    let names = ["=1+1", "@A1", "-2", "007", "Mar1", "TRUE", "a,\"b\"\n.txt", "plain.txt"];
    names.iter().for_each(|name| drop(folder.write(name, NAUCK)));
    let mut batch = command("count --batch --format csv --");
    let printed = Process::spawn(batch.args(names).current_dir(folder.path())).finish().ok();
    let sources = ["./=1+1", "./@A1", "./-2", "./007", "./Mar1", "./TRUE", "\"a,\"\"b\"\"\\n.txt\"", "plain.txt"];
    let rows = sources.map(|source| format!("\n{source},8,2,,")).concat();
    assert_eq!(printed, format!("source,n,solutions,error,warnings{rows}"));
}

#[test]
fn n_on_the_command_line_serves_lists_of_squares() {
    assert_eq!(run_with_input("count 8 --batch", "b4 d5\na1\n").ok(), "stdin:1\tN=8\t2\nstdin:2\tN=8\t4");
    run("count --batch 8 9").fails(2, &["stdin"]);
    run("count 8 9").fails(2, &["--batch"]);
}

#[test]
fn a_timeout_ends_one_count_and_not_the_batch() {
    let outcome = run_with_input("count --batch --json --timeout 2s --threads 1", "26\n6\n");
    let lines = objects(&outcome.stdout);
    assert_eq!((outcome.status, &lines[0]["error"]), (Some(1), &Value::from("timed out after 2s")));
    assert_eq!(lines[1]["solutions"], "4");
    run("count 26 --timeout 100ms --threads 1").fails(1, &["timed out after 100ms"]);
    assert_eq!(run("count 8 --timeout 1m").ok(), "92");
}
