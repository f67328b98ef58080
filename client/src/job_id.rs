//! Job ids as people type them: any start of an id will do, if only one job has it.

use std::collections::HashSet;

use anyhow::anyhow;

use crate::error::bad_input;

const DIGITS: usize = 16;
/// Enough that a start seldom stops being unique as jobs are added.
const FEWEST_SHOWN: usize = 8;
const MOST_LISTED: usize = 5;

/// Whether `given` could be the start of an id. Nothing is not: an unset variable must not cancel the only job.
pub fn is_shortened(given: &str) -> bool {
    (1..DIGITS).contains(&given.len()) && given.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Refuses a start so short that a slip of the finger could match another job.
pub fn check_long_enough(given: &str) -> anyhow::Result<()> {
    if is_shortened(given) && given.len() < FEWEST_SHOWN {
        return Err(bad_input(anyhow!(
            "this cannot be undone, so give at least {FEWEST_SHOWN} digits of the id, or --force"
        )));
    }
    Ok(())
}

/// Ids are in lower case. What is no id stays as it was typed, for the error to quote.
pub fn in_lower_case(given: &str) -> String {
    if given.bytes().all(|byte| byte.is_ascii_hexdigit()) { given.to_ascii_lowercase() } else { given.to_owned() }
}

/// The one of `ids` that `given` stands for, if any. It is an error if there are several.
pub fn find<'a>(given: &str, ids: impl IntoIterator<Item = &'a str>) -> anyhow::Result<Option<String>> {
    let start = in_lower_case(given);
    let is_meant = |id: &&str| *id == start || (is_shortened(given) && id.starts_with(&start));
    match ids.into_iter().filter(is_meant).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [id] => Ok(Some(id.to_owned())),
        ref several => {
            let listed = several[..several.len().min(MOST_LISTED)].join(", ");
            let more = if several.len() > MOST_LISTED { ", ..." } else { "" };
            let count = several.len();
            Err(bad_input(anyhow!("the ids of {count} jobs start with {given} ({listed}{more}); give more of the id")))
        }
    }
}

/// How many digits to show so that no two of `ids` look alike.
pub fn digits_needed<'a>(ids: impl Iterator<Item = &'a str> + Clone) -> usize {
    let are_distinct = |digits| {
        let mut seen = HashSet::new();
        ids.clone().all(|id| seen.insert(id.get(..digits)))
    };
    (FEWEST_SHOWN..DIGITS).find(|&digits| are_distinct(digits)).unwrap_or(DIGITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDS: [&str; 2] = ["a1b2000000000001", "a1c3000000000002"];

    #[test]
    fn a_start_must_belong_to_one_job() {
        for (given, meant) in [("a1b", Some(IDS[0])), ("A1C", Some(IDS[1])), (IDS[1], Some(IDS[1])), ("1b2", None)] {
            assert_eq!(find(given, IDS).unwrap().as_deref(), meant, "{given}");
        }
        let refusal = find("a1", IDS).unwrap_err().to_string();
        assert!(IDS.iter().all(|id| refusal.contains(id)), "{refusal}");
    }

    #[test]
    fn shortened_ids_still_differ() {
        assert_eq!(digits_needed(IDS.into_iter()), 8);
        assert_eq!(digits_needed([IDS[0], "a1b2000000700000"].into_iter()), 11);
    }

    #[test]
    fn nothing_is_not_the_start_of_the_only_id() {
        assert_eq!(find("", [IDS[0]]).unwrap(), None);
    }
}
