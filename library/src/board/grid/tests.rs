use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::board::Board;
use crate::board::tests::spell;

fn decode(bytes: &[u8]) -> String {
    crate::text::read(bytes, usize::MAX).unwrap()
}

const CLEAN: &str = ".Q../..../x.../...x";

fn read(text: &str) -> Result<String, String> {
    Board::parse(&decode(text.replace('/', "\n").as_bytes())).map(|board| spell(&board)).map_err(|e| e.to_string())
}

#[test]
fn every_spelling_gives_the_clean_board() {
    for text in [
        CLEAN,
        "-q--/____/#.../...X/",
        ". ♛\u{fe0e} . ./. . . ./x . . ./. . . x",
        "\u{feff}.♕..\r/....\r/\r/x...\r/...x\r/\r/",
        ".Q..\r....\rx...\r...x\r",
        "  .Q..  /\t....\t/\t/   /x.../...x",
        ",Q,,/,,,/x,,,/,,,x",
        "\tQ\t\t/\t\t\t/x\t\t\t/\t\t\tx",
        " Q  /   /x   /   x",
        ". Q . ./   /x . . ./. . . x",
        ".Q../;;;/x.../...x",
        "\"\",\"Q\",\"\",\"\"/\"\",\"\",\"\",\"\"/\"x\",\"\",\"\",\"\"/\"\",\"\",\"\",\"x\"",
        ".,Q,.,.,/.,.,.,.,/x,.,.,.,/.,.,.,x,",
        ",.,Q,.,./,.,.,.,./,x,.,.,./,.,.,.,x",
        "Title,,,/,,,/.,Q,.,./.,.,.,./x,.,.,./.,.,.,x",
        "N=4/,Q,,,/,,,,/x,,,,/,,,x,",
        "|Q||/|||/x|||/|||x",
        "| |Q| | |/| | | | |/|x| | | |/| | | |x|",
        "+----+/|.Q..|/|....|/|x...|/|...x|/+----+",
        "┌─┬─┬─┬─┐/│ │♛│ │ │/│ │ │ │ │/│x│ │ │ │/│ │ │ │x│/└─┴─┴─┴─┘",
        "+----+/| Q  |/|    |/|x   |/|   x|/+----+",
        "-----------/|   Q     |/|         |/| x       |/|       x |/-----------",
        "4 |    Q       |/3 |            |/2 | x          |/1 |          x |/    a  b  c  d",
        "---------/| |Q| | |/---------/| | | | |/---------/|x| | | |/---------/| | | |x|/---------",
        "-|Q|-|-/-------/-|-|-|-/-------/x|-|-|-/-------/-|-|-|x",
        "  ---------/1 |⭘|♛|⭘|⭘|/  ---------/2 |⭘|⭘|⭘|⭘|/|-------|/3 |x|⭘|⭘|⭘|/ _ _ _ /4 |⭘|⭘|⭘|x|/   d c b a",
        "Task/----/4/⭘ ♕ ⭘ ⭘/⭘ ⭘ ⭘ ⭘/x ⭘ ⭘ ⭘/⭘ ⭘ ⭘ x/# The end",
        "######/#.Q..#/#....#/##...#/#...##/######",
        "4/.Q../..../x.../...x",
        ".Q../..../*.../...*",
        "** Puzzle **/************/.Q../..../x.../...x",
        ".,Q,.,./.,.,.,./x,.,.,./.,.,.,x/,,,/,,,",
        ";;;;/.;Q;.;.;/.;.;.;.;/x;.;.;.;/.;.;.;x;/;;;;",
        "# Queens, 4 of them/=====/4 x 4//.Q../..../x.../...x",
        "sep=;/My board;;;/4;;;/;Q;;/;;;/x;;;/;;;x",
        "  a b c d/4 . Q . . 4/3 . . . . 3/2 x . . . 2/1 . . . x 1/  A B C D",
        "4/4.Q../3..../2x.../1...x/ abcd",
        "Title,,,,/,,,,/4,,,,/,a,b,c,d/4,,Q,,/3,,,,/2,x,,,/1,,,,x/,,,,",
        "4 ,Q,,/3 ,,,/2 x,,,/1 ,,,x",
        "\tQ\t\t\t4/\t\t\t\t3/x\t\t\t\t2/\t\t\tx\t1",
        "-|Q|-|-/-|- -|-/x|-|-|-/-|-|-|x",
        ",Q,,,4/,,,,3/x,,,,2/,,,x,1",
        "4 | |Q| | |/3 | | | | |/2 |x| | | |/1 | | | |x|/   a b c d",
        "| |a|b|c|d|/|---|:-:|---|---|---|/|4| |Q| | |/|3| | | | |/|2|x| | | |/|1| | | |x|",
        "   0 1 2 3/0: . Q . ./1: . . . ./2: x . . ./3: . . . x",
    ] {
        assert_eq!(read(text).as_deref(), Ok(CLEAN), "{text:?}");
    }
}

#[test]
fn edge_rows_and_tiny_boards_are_kept() {
    for (text, clean) in [
        (",,/,Q,/,,", ".../.Q./..."),
        ("||/|Q|/||", ".../.Q./..."),
        ("---/-Q-/---", ".../.Q./..."),
        ("###/.Q./...", "xxx/.Q./..."),
        ("3,,,/2,,Q,/1,,,", ".../.Q./..."),
        ("3,,/,,/,Q,/,,", ".../.Q./..."),
        ("\t/\t", "../.."),
        ("2,,,2/1,,,1", "../.."),
        ("Q", "Q"),
        ("1/x", "x"),
        ("  a/1 .", "."),
        ("N=0", ""),
    ] {
        assert_eq!(read(text).as_deref(), Ok(clean), "{text:?}");
    }
}

#[test]
fn refusals_name_the_place_and_the_cause() {
    for (text, message) in [
        ("", "holds no board"),
        ("8", "holds no board"),
        (".Q../.../x.../...x", "line 2, column 4: ragged row: it has 3 squares, and the other rows have 4"),
        (".Q.../..../x.../...x", "line 1, column 5: ragged row"),
        (". Q . ./. . . /x . . ./. . . x", "line 2, column 6: ragged row"),
        (".,Q,.,.,/.,.,.,/x,.,.,.,/.,.,.,x,", "line 2, column 7: ragged row"),
        (".Q../..?./x.../...x", "line 2, column 3: unknown character '?'"),
        (".K../..../x.../...x", "line 1, column 2: unknown character 'K'"),
        ("Title/4/.K../..../x.../...x", "line 3, column 2: unknown character 'K'"),
        ("4 .K../3 ..../2 x.../1 ...x", "line 1, column 4: unknown character 'K'"),
        (".K../.Q../..../x.../...x", "line 1, column 2: unknown character 'K'"),
        ("A title/oQoo/oooo/oooo/oooo", "line 2, column 1: unknown character 'o'"),
        (".Q../...7/x.../...x", "line 2, column 4: unknown character '7'"),
        ("0100/0000/0000/0000", "line 1, column 1: the digit '0' is ambiguous"),
        ("4/0 1 0 0/0 0 0 0/0 0 0 0/0 0 0 0", "line 2, column 1: the digit '0' is ambiguous"),
        (",1,,/,,,/,,,/1,,,", "ambiguous"),
        (".1../..../..../....", "line 1, column 2: the digit '1' is ambiguous"),
        (".Q../..../x...", "not square: it is 4 squares wide and 3 high (lines 1 to 3)"),
        (",Q,,/,,,/x,,,", "either a row is missing"),
        (",Q,,/,,,/x,,,/,,,x/,,,", "only separators"),
        (".,Q,/.,.,/,,", "padding"),
        ("5/.Q../..../x.../...x", "line 1 gives N=5, but the rows give N=4"),
        ("abc/.Q../..../x.../...x", "line 1 labels 3 columns"),
        ("4 .Q../2 ..../3 x.../1 ...x", "line 2: expected the rank label 3"),
        ("4 .Q./3 .../2 x..", "line 4: expected the rank label 1"),
        ("3,,Q,,/2,,,,/1,x,,,", "either a row is missing"),
        (",a,b/2,,king/1,,", "line 2, column 4: unknown character 'k'"),
        ("Q./..//.Q/..", "one board"),
        ("-Q--/----/x---/---x/--x-", "not square"),
        ("+-----+/| Q   |/|     |/|x    |/|   x |/+-----+", "not square"),
        ("|   Q     |/|         |/|x        |/|       x |", "not square"),
        ("6/######/#.Q..#/#....#/#....#/#....#/######", "ambiguous"),
        ("#####/#.###/#####/#####/#####", "free=#,blocked=."),
        ("Q./ab/..", "line 3: the grid goes on"),
    ] {
        let error = read(text).expect_err(text);
        assert!(error.contains(message), "{text:?}: {error}");
    }
    assert!(read(&format!("{}/", ".".repeat(33)).repeat(33)).unwrap_err().contains("at most 32"));
}

#[test]
fn labels_that_differ_from_chess_are_noticed() {
    for (text, chess) in [("Q./..", true), ("2 Q./1 ../ab", true), ("1 Q./2 ..", false), ("Q./../ba", false)] {
        assert_eq!(Board::parse(&text.replace('/', "\n")).unwrap().names_squares_as_chess_does(), chess, "{text}");
    }
}

/// A random board in a random style: the lines above the grid, its rows, and its clean spelling.
fn random_file(random: &mut StdRng) -> (Vec<String>, Vec<String>, String) {
    let n = random.random_range(3..=32);
    let separator = *["", " ", "\t", ",", ";", "|", ", ", " | "].choose(random).unwrap();
    let can_be_empty = !matches!(separator, "" | " ");
    let free = *[".", "-", "_", ""][..3 + usize::from(can_be_empty)].choose(random).unwrap();
    let (queen, blocked) = (*["Q", "q", "♛", "♕"].choose(random).unwrap(), *["x", "X", "#"].choose(random).unwrap());
    let (ranks, framed) = (random.random_bool(0.4), separator.contains('|') && random.random());
    let join = |label: String, cells: Vec<String>| {
        let line = ranks.then_some(label).into_iter().chain(cells).collect::<Vec<_>>().join(separator);
        if framed { format!("|{line}|") } else { line }
    };

    let mut heading = Vec::new();
    heading.extend(random.random_bool(0.3).then(|| "Puzzle no. 7".to_owned()));
    heading.extend(random.random_bool(0.3).then(|| n.to_string()));
    let file = |index: u8| format!("{}{}", if index < 26 { "" } else { "a" }, char::from(b'a' + index % 26));
    heading.extend(random.random_bool(0.4).then(|| join(String::new(), (0..n).map(file).collect())));
    let (mut rows, mut clean) = (Vec::new(), Vec::new());
    for rank in (1..=n).rev() {
        let kinds: Vec<usize> = (0..n).map(|_| random.random_range(0..2 * usize::from(n)).min(2)).collect();
        rows.push(join(rank.to_string(), kinds.iter().map(|&kind| [queen, blocked, free][kind].to_owned()).collect()));
        clean.push(kinds.iter().map(|&kind| ['Q', 'x', '.'][kind]).collect::<String>());
    }
    (heading, rows, clean.join("/"))
}

#[test]
fn random_boards_read_back_in_every_style_and_encoding() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..600 {
        let (heading, rows, clean) = random_file(&mut random);
        let text = [heading, rows].concat().join(["\n", "\r\n", "\n\n"].choose(&mut random).unwrap());
        let marked = format!("\u{feff}{text}");
        let bytes = match random.random_range(0..4) {
            0 => text.clone().into_bytes(),
            1 => marked.into_bytes(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        assert_eq!(Board::parse(&decode(&bytes)).map(|board| spell(&board)), Ok(clean), "\n{text}");
    }
}

#[test]
fn a_lost_or_repeated_row_is_never_read_as_another_board() {
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..600 {
        let (heading, mut rows, clean) = random_file(&mut random);
        let row = random.random_range(0..rows.len());
        if random.random() {
            rows.remove(row);
        } else {
            rows.insert(row, rows[row].clone());
        }
        let text = [heading, rows].concat().join("\n");
        if let Ok(board) = Board::parse(&text) {
            assert_eq!(spell(&board), clean, "\n{text}");
        }
    }
}
