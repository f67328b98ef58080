//! Finds the commit that is being built, so that an audit file can say which code counted.

use std::{env, fs, path::Path, process::Command};

/// What goes into the binary.
const SOURCES: [&str; 4] = [":(glob)**/src/**", ":(glob)**/Cargo.*", ":(glob)**/build.rs", ":(glob)**/*.proto"];
const DIGITS: usize = 12;

fn main() {
    println!("cargo::rerun-if-env-changed=NQUEENS_COMMIT");
    let given = env::var("NQUEENS_COMMIT").ok().filter(|commit| !commit.is_empty());
    let commit = given.map(short).or_else(of_checkout).or_else(of_package).unwrap_or("unknown commit".to_owned());
    println!("cargo::rustc-env=NQUEENS_BUILD={} ({commit})", env!("CARGO_PKG_VERSION"));
}

fn short(commit: String) -> String {
    commit.trim().chars().take(DIGITS).collect()
}

fn git(arguments: &[&str], paths: &[&str]) -> Option<String> {
    let output = Command::new("git").arg("--no-optional-locks").args(arguments).args(paths).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}

fn of_checkout() -> Option<String> {
    // A copy of the sources may lie within somebody else's repository.
    Path::new(".git").exists().then_some(())?;
    let watched = git(&["ls-files"], &SOURCES)? + &git(&["rev-parse", "--git-path", "logs/HEAD"], &[])?;
    watched.lines().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    let is_changed = !git(&["status", "--porcelain"], &SOURCES)?.is_empty();
    Some(short(git(&["rev-parse", "HEAD"], &[])?) + if is_changed { "-modified" } else { "" })
}

/// `cargo package` notes the commit.
fn of_package() -> Option<String> {
    let note = fs::read_to_string(".cargo_vcs_info.json").ok()?;
    Some(short(note.split('"').skip_while(|&word| word != "sha1").nth(2)?.to_owned()))
}
