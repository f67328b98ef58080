//! Examples in `--help` that can be pasted into a shell.

use clap::Command;

const HEADING: &str = "Examples:";

/// Keeps the examples of a command and its subcommands on their own lines, however narrow the terminal.
///
/// Clap wraps the text after the options, but not its template, so they move there.
pub fn with_whole_examples(command: Command) -> Command {
    let command = command.mut_subcommands(with_whole_examples);
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let Some((prose, examples)) = text.split_once(HEADING) else { return command };
    let prose = Some(prose.trim_end().to_owned()).filter(|prose| !prose.is_empty());
    let usual = "{about-with-newline}\n{usage-heading} {usage}\n\n{all-args}{after-help}";
    let command = command.help_template(format!("{usual}\n\n{HEADING}{examples}"));
    match prose {
        Some(prose) => command.after_help(prose),
        None => command.after_help(None),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::commands::batch::take_operands_as_files;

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
    fn every_example_is_a_command_that_we_take_even_on_a_narrow_terminal() {
        let top = crate::commands::Command::command();
        for command in top.get_subcommands().filter(|command| !command.is_hide_set()).chain([&top]) {
            let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let (_, examples) = text.split_once(HEADING).unwrap_or_else(|| panic!("{command} has no examples"));
            let help = with_whole_examples(command.clone()).term_width(40).render_help().to_string();
            assert!(help.contains(examples), "{help}");
            assert!(!calls(examples).is_empty(), "{examples}");
            for call in calls(examples) {
                let parser = top.clone().mut_subcommands(|command| take_operands_as_files(command, &call));
                parser.try_get_matches_from(&call).unwrap_or_else(|error| panic!("{call:?}: {error}"));
            }
        }
    }
}
