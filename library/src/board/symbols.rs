//! What the characters of a drawn board mean.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cell {
    Queen,
    /// With its character, if that has only our word for its meaning, and not the user's.
    Blocked(Option<char>),
    /// Written as free, with its character likewise.
    Free(Option<char>),
    /// Nothing between two separators: free too, unless it is padding around the grid.
    Empty,
}

impl Cell {
    pub(super) fn is_free(&self) -> bool {
        matches!(self, Cell::Free(_) | Cell::Empty)
    }
}

/// Meanings of characters that override the usual ones, parsed from text such as `queen=X,free=-,blocked=*`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbols {
    given: Vec<(char, Cell)>,
}

/// Why a text does not give [`Symbols`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum SymbolsError {
    #[error("{part:?} is not queen=, free= or blocked= and its characters, as in queen=X,free=-,blocked=*")]
    Malformed { part: String },
    #[error("{character:?} is given two meanings")]
    TwoMeanings { character: char },
}

impl Symbols {
    pub(super) fn cell(&self, character: char) -> Option<Cell> {
        self.given_for(character).or(match character {
            'Q' | 'q' | '♕' | '♛' => Some(Cell::Queen),
            'X' | 'x' | '#' | '*' => Some(Cell::Blocked(Some(character))),
            '.' | '-' | '_' | '·' | '⭘' => Some(Cell::Free(Some(character))),
            _ => None,
        })
    }

    pub(super) fn given_for(&self, character: char) -> Option<Cell> {
        self.given.iter().find(|given| given.0 == character).map(|given| given.1)
    }

    /// The flag that gives these meanings too. It repeats the user's own, since it takes the place of their flag.
    pub(super) fn flag_with(&self, meanings: &str) -> String {
        let part = |&(character, cell): &(char, Cell)| match cell {
            Cell::Queen => format!("queen={character},"),
            Cell::Blocked(_) => format!("blocked={character},"),
            Cell::Free(_) | Cell::Empty => format!("free={character},"),
        };
        format!("--symbols '{}{meanings}'", self.given.iter().map(part).collect::<String>())
    }
}

impl FromStr for Symbols {
    type Err = SymbolsError;

    fn from_str(text: &str) -> Result<Symbols, SymbolsError> {
        let mut symbols = Symbols::default();
        for part in text.split(',') {
            let malformed = || SymbolsError::Malformed { part: part.to_owned() };
            let (name, characters) = part.split_once('=').filter(|split| !split.1.is_empty()).ok_or_else(malformed)?;
            let cell = match name.trim().to_lowercase().as_str() {
                "queen" => Cell::Queen,
                "free" => Cell::Free(None),
                "blocked" => Cell::Blocked(None),
                _ => return Err(malformed()),
            };
            // A space is a symbol only if it stands alone. A variation selector only styles the character before it.
            let characters = if characters == " " { characters } else { characters.trim() };
            for character in characters.chars().filter(|character| !matches!(character, '\u{fe0e}' | '\u{fe0f}')) {
                if symbols.given_for(character).is_some_and(|earlier| earlier != cell) {
                    return Err(SymbolsError::TwoMeanings { character });
                }
                symbols.given.push((character, cell));
            }
        }
        Ok(symbols)
    }
}
