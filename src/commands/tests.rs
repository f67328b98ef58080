//! The examples in `--help` can be pasted into a shell.

use clap::CommandFactory;

use super::Command;
use super::batch::take_operands_as_files;

/// The command lines of `nqueens` in a few lines of shell.
fn calls(script: &str) -> Vec<Vec<String>> {
    let mut script = script.replace("\\\n", "");
    for separator in ["\n", "$(", "<(", ")", ";"] {
        script = script.replace(separator, "\n ; ");
    }
    let words = shlex::split(&script).unwrap_or_else(|| panic!("unbalanced quotes in {script}"));
    let commands = words.split(|word| word.starts_with([';', '|', '&', '<', '>']) || word.starts_with("2>"));
    let calls = commands.filter_map(|words| Some(&words[words.iter().position(|word| word == "nqueens")?..]));
    calls.map(<[String]>::to_vec).collect()
}

#[test]
fn every_example_is_a_command_that_we_take_and_fits_in_80_columns() {
    let top = Command::command();
    for command in top.get_subcommands().filter(|command| !command.is_hide_set()).chain([&top]) {
        let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let (_, examples) = text.split_once("Examples:").unwrap_or_else(|| panic!("{command} has no examples"));
        let help = command.clone().term_width(80).render_help().to_string();
        assert!(help.contains(examples), "{help}");
        assert!(!calls(examples).is_empty(), "{examples}");
        for call in calls(examples) {
            let parser = top.clone().mut_subcommands(|command| take_operands_as_files(command, &call));
            parser.try_get_matches_from(&call).unwrap_or_else(|error| panic!("{call:?}: {error}"));
        }
    }
}
