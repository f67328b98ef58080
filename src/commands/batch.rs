//! `nqueens count --batch`: many boards, and a line for each.

use std::fs::File;
use std::io::{self, BufReader, IsTerminal, Read, Stdout};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{anyhow, bail, ensure};
use nqueens_lib::board::{Board, BoardError, Boards, MAX_FILE_BYTES, ReadOptions};
use nqueens_lib::{SolveError, Solver, watched};
use nqueens_solver::Problem;
use serde::Serialize;

use crate::args::{FilterArgs, ProblemArgs, values};
use crate::exit::bad_input;
use crate::sequence::Format;
use crate::{output, text};

#[derive(clap::Args)]
pub(super) struct BatchArgs {
    /// With --batch: files of one board or several [default: - for stdin]
    #[arg(value_name = "FILE", requires = "batch")]
    files: Vec<PathBuf>,

    /// Count every board in each FILE, or one N a line, and print a line for each
    #[arg(long, conflicts_with_all = ["board", "state"], help_heading = "Batch")]
    pub batch: bool,

    /// How a batch or a range is printed [default: text]
    #[arg(long, ignore_case = true, conflicts_with_all = ["json", "shard"], help_heading = "Batch")]
    pub format: Option<Format>,

    /// Give up on a count, or on each board of a batch or a range, after this long
    #[arg(long, value_name = "DURATION", value_parser = values::duration, help_heading = "Batch")]
    timeout: Option<Duration>,
}

/// With `--batch`, the first operand of `count` is a file like the others, so N must give up its place.
pub(super) fn take_operands_as_files(command: clap::Command, words: &[impl AsRef<std::ffi::OsStr>]) -> clap::Command {
    let is_batch = command.get_name() == "count" && words.iter().any(|word| word.as_ref() == "--batch");
    if is_batch { command.mut_arg("n", |n| n.long("n").hide(true)) } else { command }
}

/// The `--timeout` of a single count.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    started: Instant,
    timeout: Option<Duration>,
}

impl Deadline {
    pub(super) fn check(self) -> anyhow::Result<()> {
        match self.timeout {
            Some(timeout) if self.started.elapsed() > timeout => Err(timed_out(timeout)),
            _ => Ok(()),
        }
    }
}

fn timed_out(timeout: Duration) -> anyhow::Error {
    anyhow!("timed out after {}", humantime::format_duration(timeout))
}

impl BatchArgs {
    pub(super) fn deadline(&self) -> Deadline {
        Deadline { started: Instant::now(), timeout: self.timeout }
    }

    pub(super) fn run(
        &self,
        board: &ProblemArgs,
        filter: &FilterArgs,
        solver: Solver,
        json: bool,
    ) -> anyhow::Result<()> {
        let (mut options, mut files) = (board.read_options(), &self.files[..]);
        // `count 8 --batch FILE` gives N to lists of squares.
        if let [first, rest @ ..] = files
            && let Some(n) = first.to_str().and_then(|word| values::board_size(word).ok())
            && !first.exists()
        {
            ensure_no_size_follows(rest)?;
            (options.n, files) = (Some(n), rest);
        }
        let printer = Printer::start(self.format.unwrap_or(if json { Format::Json } else { Format::Text }))?;
        let (timeout, outcomes) = (self.timeout, Outcomes::default());
        let mut batch = Batch { board, filter, options, solver, timeout, printer, outcomes };
        if files.is_empty() {
            batch.count_input(Path::new("-"))?;
        }
        files.iter().try_for_each(|path| batch.count_input(path))?;
        batch.outcomes.verdict()
    }
}

fn ensure_no_size_follows(files: &[PathBuf]) -> anyhow::Result<()> {
    let is_size = |path: &PathBuf| path.to_str().is_some_and(|word| values::board_size(word).is_ok()) && !path.exists();
    if files.iter().any(is_size) {
        return Err(bad_input(anyhow!("--batch takes files; give several N on stdin, one a line")));
    }
    Ok(())
}

struct Batch<'a> {
    board: &'a ProblemArgs,
    filter: &'a FilterArgs,
    options: ReadOptions,
    solver: Solver,
    timeout: Option<Duration>,
    printer: Printer,
    outcomes: Outcomes,
}

#[derive(Default)]
struct Outcomes {
    boards: u64,
    bad: u64,
    failed: u64,
}

impl Outcomes {
    fn verdict(&self) -> anyhow::Result<()> {
        let Outcomes { boards, bad, failed } = *self;
        if bad > 0 {
            return Err(bad_input(anyhow!("{} of {boards} boards have no count", bad + failed)));
        }
        ensure!(failed == 0, "{failed} of {boards} boards have no count");
        Ok(())
    }
}

impl Batch<'_> {
    /// Fails only if the output does.
    fn count_input(&mut self, path: &Path) -> anyhow::Result<()> {
        if text::is_stdin(path) {
            if io::stdin().is_terminal() {
                output::note("Enter boards, or one N a line, and end with Ctrl-D:");
            }
            return self.count_stream("stdin", io::stdin());
        }
        let name = path.to_string_lossy();
        let mut start = Vec::new();
        let opened = File::open(path)
            .and_then(|file| (&file).take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut start).map(|_| file));
        let rest = match opened {
            Ok(rest) => rest,
            Err(error) => return self.count_board(&name, Err(error.into())),
        };
        let whole = text::read(&start[..], MAX_FILE_BYTES).ok();
        match whole.and_then(|whole| Board::parse_unless_several(&whole, &self.options)) {
            Some(board) => self.count_board(&name, board.map_err(Into::into)),
            None => self.count_stream(&name, start.chain(rest)),
        }
    }

    fn count_stream(&mut self, name: &str, source: impl Read) -> anyhow::Result<()> {
        let mut boards = match Boards::new(BufReader::new(source), self.options.clone()) {
            Ok(boards) => boards.peekable(),
            Err(error) => return self.count_board(name, Err(error.into())),
        };
        if boards.peek().is_none() {
            return self.count_board(name, Err(BoardError::NoRows.into()));
        }
        boards.try_for_each(|entry| match entry {
            Ok(entry) => self.count_board(&format!("{name}:{}", entry.line), entry.board.map_err(Into::into)),
            Err(error) => self.count_board(name, Err(error.into())),
        })
    }

    fn count_board(&mut self, source: &str, board: anyhow::Result<Board>) -> anyhow::Result<()> {
        self.outcomes.boards += 1;
        let mut line = Line { source, n: None, solutions: None, error: None, warnings: Vec::new() };
        let problem = board.and_then(|board| {
            line.n = Some(board.problem().n());
            Ok(self.filter.apply(self.board.marked(&board)?)?)
        });
        let count = problem.inspect_err(|_| self.outcomes.bad += 1).and_then(|problem| {
            line.warnings = nqueens_lib::warnings(&problem);
            self.count(&problem)
        });
        match count {
            Ok(solutions) => line.solutions = Some(solutions.to_string()),
            Err(error) => line.error = Some(format!("{error:#}")),
        }
        line.warnings.iter().for_each(|warning| output::warn(format_args!("{source}: {warning}")));
        self.printer.print(&line)
    }

    fn count(&mut self, problem: &Problem) -> anyhow::Result<u128> {
        let count = match self.timeout {
            Some(timeout) => watched(timeout, || false, |stop| self.solver.count(problem, stop)),
            None => self.solver.count(problem, &AtomicBool::new(false)),
        };
        let Err(error) = count else { return Ok(count?) };
        *(if matches!(error, SolveError::Plan(_)) { &mut self.outcomes.bad } else { &mut self.outcomes.failed }) += 1;
        match (error, self.timeout) {
            (SolveError::Stopped, Some(timeout)) => Err(timed_out(timeout)),
            (error, _) => bail!(error),
        }
    }
}

/// What is printed of one board.
#[derive(Serialize)]
struct Line<'a> {
    source: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    n: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    solutions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

enum Printer {
    Text,
    Csv(Box<csv::Writer<Stdout>>),
    Json,
}

impl Printer {
    fn start(format: Format) -> anyhow::Result<Printer> {
        Ok(match format {
            Format::Text => Printer::Text,
            Format::Json => Printer::Json,
            Format::Bfile => return Err(bad_input(anyhow!("a b-file holds a sequence; give a range such as 1..16"))),
            Format::Csv => {
                output::line("source,n,solutions,error,warnings")?;
                Printer::Csv(Box::new(csv::Writer::from_writer(io::stdout())))
            }
        })
    }

    fn print(&mut self, line: &Line) -> anyhow::Result<()> {
        let Line { source, n, solutions, error, warnings } = line;
        match self {
            Printer::Json => output::json(line),
            Printer::Text => {
                let n = n.map_or("-".to_owned(), |n| format!("N={n}"));
                let result = error.as_ref().map(|error| format!("error: {error}")).or_else(|| solutions.clone());
                output::line(format_args!(
                    "{}\t{n}\t{}",
                    text::printable(source),
                    text::printable(&result.unwrap_or_default())
                ))
            }
            Printer::Csv(writer) => {
                let warnings =
                    warnings.iter().map(|warning| format!("warning: {warning}")).collect::<Vec<_>>().join(" ");
                writer.serialize((spreadsheet_name(source), n, solutions, error, warnings))?;
                writer.flush().map_err(output::write_error)
            }
        }
    }
}

/// A spreadsheet takes `=A1` for a formula, and `007`, `1-2`, `Mar1` or `true` for a value. After `./` each is text,
/// and still names its file.
fn spreadsheet_name(name: &str) -> String {
    const IN_VALUES: &str =
        "january february march april may june july august september october november december am pm true false";
    let is_in_values =
        |word: &str| IN_VALUES.split(' ').any(|known| known == word || (word.len() >= 3 && known.starts_with(word)));
    let lower_case = name.to_lowercase();
    let mut words = lower_case.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty());
    let stays_text = !name.starts_with(|first: char| first.is_whitespace() || "=+-@'".contains(first))
        && !words.all(is_in_values)
        && name.parse::<f64>().is_err();
    text::printable(&if stays_text || name.starts_with('/') { name.to_owned() } else { format!("./{name}") })
}
