//! The formats other than grids, ambiguous files, and streams. In these texts `\n` parts the lines.

use std::time::{Duration, Instant};

use nqueens_solver::Problem;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::{Board, BoardError, Boards, MAX_FILE_BYTES, ReadOptions, Symbols, draw};

/// The board in the clean spelling, with `/` between rows.
pub(super) fn spell(board: &Board) -> String {
    let problem = board.problem();
    let drawn = draw(problem.n(), problem.queens(), &problem.blocked());
    drawn.replace([' ', 'N', '=', '0'], "").trim_end().replace('\n', "/")
}

fn options(symbols: &str) -> ReadOptions {
    ReadOptions { n: None, symbols: if symbols.is_empty() { Symbols::default() } else { symbols.parse().unwrap() } }
}

fn read(text: &str, symbols: &str) -> Result<Board, String> {
    Board::parse_with(text, &options(symbols)).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_all_read_as(clean: &str, texts: &[&str]) {
    for text in texts {
        assert_eq!(read(text, "").as_ref().map(spell).as_deref(), Ok(clean), "{text:?}");
    }
}

const SOLUTION: &str = ".Q../...Q/Q.../..Q.";
const WHOLE_SOLUTIONS: &[&str] = &[
    "1 3 0 2",
    "2,4,1,3",
    "2413",
    "1302",
    "array([1., 3., 0., 2.])",
    "[np.int64(1), np.int64(3), np.int64(0), np.int64(2)]",
    "Board('1Q2/3Q/Q3/2Q1 w - - 0 1')",
    "# From a notebook\n(1, 3, 0, 2)\n\n",
    "1;3;0;2\n;;;",
    "[\n  1,\n  3,\n  0,\n  2\n]",
    "{\"columns\":[1,3,0,2]}",
    "{\n  \"columns\": [\n    1, 3, 0, 2\n  ]\n}",
    "1Q2/3Q/Q3/2Q1",
    "1q2/3Q/q3/2Q1 w - - 0 1",
    "[FEN \"1Q2/3Q/Q3/2Q1 w - - 0 1\"]",
    "N=4 b4 d3 a2 c1",
    "[\".Q..\",\"...Q\",\"Q...\",\"..Q.\"]",
    "[[\".Q..\",\"...Q\",\"Q...\",\"..Q.\"]]",
    "[\n  \".Q..\",\n  \"...Q\",\n  \"Q...\",\n  \"..Q.\"\n]",
    "['.Q..', '...Q', 'Q...', '..Q.']",
    "[['.','Q','.','.'],['.','.','.','Q'],['Q','.','.','.'],['.','.','Q','.']]",
    "letting n =  4\nletting init =  [[0, 1], [1, 3], [2, 0], [3, 2]]",
    "language ESSENCE' 1.0\n$ A comment\nletting n be 4 $ rows\nletting init be\n[[0,1], [1,3], $ two\n\n[2,0],\n[3,2],]",
    "n = 4;\ninit = [[0, 1; int(1..2)], [1, 3], [2, 0], [3, 2]; int(1..4)];",
];

#[test]
fn a_solution_reads_the_same_in_every_format() {
    assert_all_read_as(SOLUTION, WHOLE_SOLUTIONS);
    assert_all_read_as(SOLUTION, &["4\nQb4\nQd3\nQa2\nQc1\n", "n = 4\n[\"B4\", \"d3\", \"a2\", \"c1\"]"]);
    assert_all_read_as(SOLUTION, &["```json\n[\".Q..\", \"...Q\", \"Q...\", \"..Q.\",\n]\n```"]);
    assert_all_read_as(SOLUTION, &["[[1, 3, 0, 2]]", "1,\t3,\t0,\t2,,", "1\t3\t0\t2"]);
    assert_all_read_as(SOLUTION, &["*****\n.,Q,.,.,\n.,.,.,Q,\nQ,.,.,.,\n.,.,Q,.,"]);
    assert_all_read_as("xxx./..../..../....", &["*,*,*,.\n.,.,.,.\n.,.,.,.\n.,.,.,.\n,,,"]);
    assert_all_read_as(SOLUTION, &["n = 4;\nq = [2, 4, 1, 3];\n----------\n=========="]);
    assert_all_read_as("Q", &["0\n", "{\"columns\":[0]}", "[\"Q\"]"]);
    assert_all_read_as("", &["{\"columns\":[]}"]);
}

#[test]
fn csplib_counts_blocks_from_one_and_diagonals_from_zero() {
    assert_all_read_as(
        ".x./.../x..",
        &["letting n = 3\nletting blocks = [[1, 2], [3, 1]]", "blocks=[[1,2],[3,1]] n=3"],
    );
    assert_all_read_as(".x./x../...", &["n = 3\nnumdiags = 1\ndiags = [[1, 1]]"]);
    assert_all_read_as(".x./..x/...", &["n = 3\ndiags = [[1, 0]]"]);
    assert_all_read_as(".../.../x..", &["n = 3\ndiags = [[4, 0]]"]);
    assert_all_read_as(".../.../...", &["n = 3\nblocks = []", "blocks = 0\n...\n...\n..."]);
}

#[test]
fn csplib_takes_the_first_diagonals_or_sums_and_differences() {
    assert_all_read_as(".x./x../...", &["n = 3\nnumdiags = 1\ndiags = [[1, 1], [2, 0]]", "n = 3\nsumdiags = [1]"]);
    assert_all_read_as(".../.../...", &["n = 3\nnumdiags = 0\ndiags = [[1, 1]]", "n = 3\nnumsum = 0\nsumdiags = []"]);
    assert_all_read_as(
        "xx./..x/x..",
        &["letting diffdiags = [1, -2; int(1..2)]\nletting numdiff = 2\nletting n = 3\nletting sumdiags = [0]"],
    );
}

#[test]
fn minizinc_counts_blocks_from_one_and_pycsp3_from_zero() {
    assert_all_read_as(
        ".x./.../x..",
        &[
            "n = 3;\nblocks = [| 1, 2\n  | 3, 1 |];",
            "%%%%\n/* 50% of\n * it\n */ blocks=[|1,2|3,1,|];N=3 % rows",
            "n = 3;\n/* two */ blocks = [[1, 2], [3, 1]];",
            "int: n = 3; nblocks = 2; blocks = array2d(1..nblocks, 1..2, [1, 2, 3, 1]);",
            "letting n be 3\nletting blocks be {(1, 2), (3, 1)}",
            "{\"n\": 3, \"blocks\": [[0, 1], [2, 0]]}",
            "{\n\t\"blocks\": [\n\t\t[\n0,\n1\n],\n[2,0]\n\t],\n\t\"n\": 3\n}",
            "{'n': 3, 'blocks': [(0, 1), (2, 0)]}",
        ],
    );
    assert_all_read_as(
        ".../.../...",
        &[
            "n = 3;",
            "% queens\nN=3 ; % rows",
            "letting n be 3",
            "{\"n\":3}",
            "size = 3;",
            "/* Three\n   queens\n*/\nn = 3;",
            "n = 3; blocks = [| |];",
        ],
    );
}

#[test]
fn an_array_reads_as_any_program_prints_it() {
    let printed = |cells: [&str; 2], [open, gap, between, close]: [&str; 4]| {
        let row = |queen| (0..4).map(|column| cells[usize::from(column == queen)]).collect::<Vec<_>>().join(gap);
        format!("{open}{}{close}", [1, 3, 0, 2].map(row).join(between))
    };
    let floats = ["0.000000000000000000e+00", "1.000000000000000000e+00"];
    for cells in [["0", "1"], ["0.", "1."], ["-0.0", "1.0"], floats, ["False", " True"], ["false", "true"]] {
        for layout in [
            ["", " ", "\n", "\n"],
            ["# saved\n", ",", "\n", "\n"],
            ["[", ", ", "]\n[", "]"],
            ["[[", " ", "]\n [", "]]"],
            ["[[", "\n  ", "]\n [", "]]"],
            ["array([[", ", ", "],\n       [", "]], shape=(4, 4),\n      dtype=float32)"],
            ["board = np.array([[", ", ", "], [", "]], int)"],
            ["board = [|", ",", "|", "|];"],
            ["{{", ",", "},{", "}};"],
            ["[", " ", "; ", "]"],
        ] {
            let text = printed(cells, layout);
            assert!(read(&text, "").expect_err(&text).contains("--symbols queen=1,free=0"), "{text}");
            let twice = stream(&format!("{text}\n\n{text}"), "queen=1,free=0").into_iter().map(|entry| entry.1);
            assert_eq!(twice.collect::<Vec<_>>(), [Some(SOLUTION.to_owned()), Some(SOLUTION.to_owned())], "{text}");
        }
    }
    for cells in [["'.'", "'Q'"], ["''", "'Q'"], ["b'.'", "b'Q'"], ["\" \"", "\"\\u265b\""]] {
        let text = printed(cells, ["array([[", ", ", "],\n       [", "]], dtype='<U1')"]);
        assert_all_read_as(SOLUTION, &[&text]);
    }
    assert_all_read_as(SOLUTION, &[&printed([" ", "Q"], ["[", "][", "]\n[", "]"])]);
    assert_all_read_as("../.Q", &["[\n[\n\"\",\n\"\"\n],\n[\n\"\",\n\"Q\"\n]\n]"]);
    assert_all_read_as(".../.Q./...", &["[\n['', '', ''],\n['', 'Q', ''],\n['', '', ''],\n]"]);
}

#[test]
fn fen_takes_wide_boards() {
    let board = read(&format!("10Q1{}", "/12".repeat(11)), "").unwrap();
    assert_eq!((board.problem().n(), board.problem().queens()[0].name(12)), (12, "k12".to_owned()));
}

#[test]
fn a_list_of_squares_takes_n_from_the_caller() {
    let with_n = |text, n| Board::parse_with(text, &ReadOptions { n: Some(n), ..options("") });
    assert_eq!(spell(&with_n("a1, c2", 3).unwrap()), ".../..Q/Q..");
    assert_eq!(spell(&with_n("\n", 0).unwrap()), "");
    assert!(with_n("1 3 0 2", 5).unwrap_err().to_string().contains("N=4"));
}

#[test]
fn symbols_override_the_usual_meanings() {
    for (text, symbols) in [
        ("-X--\n---X\nX---\n--X-", "queen=X"),
        ("xQxx\nxxxQ\nQxxx\nxxQx", "free=x"),
        ("0100\n0001\n1000\n0010", "queen=1,free=0"),
        ("4\n0 1 0 0\n0 0 0 1\n1 0 0 0\n0 0 1 0", "queen=1, free=0"),
        ("[[0,1,0,0],[0,0,0,1],[1,0,0,0],[0,0,1,0]]", "queen=1,free=0"),
        ("[[0 1 0 0]\n [0 0 0 1]\n [1 0 0 0]\n [0 0 1 0]]", "queen=1,free=0"),
        ("[0, 1, 0, 0]\n[0, 0, 0, 1]\n[1, 0, 0, 0]\n[0, 0, 1, 0]", "queen=1,free=0"),
        ("  a b c d\n4 + o + +\n3 + + + o\n2 o + + +\n1 + + o +", "queen=o,free=+"),
        ("⬜👑⬜⬛\n⬛⬜⬛👑\n👑⬛⬜⬛\n⬛⬜👑⬜", "queen=👑,free=⬜\u{fe0f}⬛"),
        ("1Q2/3Q/Q3/2Q1", "queen=1,free=0"),
        ("0100/0001/1000/0010", "queen=1,free=0"),
        (" Q  \n   Q\nQ   \n  Q ", "free= "),
    ] {
        let board = read(text, symbols).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(spell(&board), SOLUTION, "{text:?}");
    }
    let ten = format!("10\n{}", "0000000000\n".repeat(10));
    assert_eq!(*read(&ten, "queen=1,free=0").unwrap().problem(), Problem::new(10).unwrap());
    for bad in ["", "queen", "queen=", "king=K", "queen=X,free=X"] {
        assert!(bad.parse::<Symbols>().is_err(), "{bad}");
    }
}

#[test]
fn an_ambiguous_grid_is_refused_and_the_symbols_that_it_names_settle_it() {
    for (text, given, cause, theirs) in [
        ("-X--\n---X\nX---\n--X-", "", "form a solution", SOLUTION),
        ("-x--\n---x\nx---\n--x-", "", "form a solution", SOLUTION),
        ("oXoo\noooX\nXooo\nooXo", "free=o", "form a solution", SOLUTION),
        ("#*..\n...*\n*...\n..*.", "", "form a solution", "xQ../...Q/Q.../..Q."),
        ("[\".x..\",\"...X\",\"x...\",\"..x.\"]", "", "form a solution", SOLUTION),
        ("1X2/3X/X3/2X1", "", "form a solution", SOLUTION),
        ("XQXX\nXXXX\nXXXX\nXXXX", "", "leave no square open", ".Q../..../..../...."),
        ("#...\n#...\n#..Q\n#...", "", "fill a whole row or column", "..../..../...Q/...."),
        ("XXXX\nX.XX\nXXXX\nXXXX", "", "fill a whole row or column", "..../.x../..../...."),
        (".Q.#\n#.#.\n.#.#\n#.#.", "", "checkerboard", ".Q../..../..../...."),
        ("4\n****\n*.**\n****\n****", "", "'.' blocked", "..../.x../..../...."),
        ("4\n.***\n*.**\n***.\n**.*", "", "'.' blocked", "x.../.x../...x/..x."),
        ("4\n**..\n...*\n*...\n..*.", "", "'.' blocked", "..xx/xxx./.xxx/xx.x"),
        ("4\n****\n*.**\n****\n****", "blocked=.", "leave no square open", "..../.x../..../...."),
        ("    \n Q  \n    \n    ", "", "spaces may be free", "..../.Q../..../...."),
        ("x   \n  Q \n    \n  xx", "", "spaces may be free", "x.../..Q./..../..xx"),
    ] {
        let error = read(text, given).expect_err(text);
        assert!(error.contains("ambiguous") && error.contains(cause), "{text:?}: {error}");
        let flags = error.split("--symbols '").skip(1).map(|rest| rest.split('\'').next().unwrap());
        let boards: Vec<String> = flags.map(|symbols| spell(&read(text, symbols).expect(text))).collect();
        assert_eq!(boards[0], theirs, "{text:?}: {error}");
        assert!(!boards[1..].contains(&boards[0]), "{text:?}: {error}");
    }
}

#[test]
fn a_grid_with_one_plausible_count_needs_no_flag() {
    let cses = "********\n".repeat(7) + "***.****\n";
    for text in [
        ".x..\n...x\nx...\n..x.",
        "xxxx\n....\n....\n....",
        ".Q.x\nx.x.\n.x.x\nx.x.",
        &cses,
        "4\n*...\n.*..\n..*.\n...*",
        "4\n****\n....\n....\n....",
        "X...\n.X..\n..X.\n...X",
        ".#.#\n#.#.\n.#.#\n#...",
        "XQXX\nXXXQ\nQXXX\nXXQX",
        "  x x x x\n  x x x x\n  x Q x x\n  x x x x",
        "Q \n",
        "  a\n1 Q",
    ] {
        read(text, "").expect(text);
    }
    assert!(matches!(Board::parse(&format!("8\n{cses}")), Err(BoardError::Ambiguous { .. })));
}

#[test]
fn n_chooses_between_readings_of_different_sizes() {
    for (text, cause, n, clean) in [
        ("4 2 0 1 3", "first number may be N", 4, ".Q../..../Q.../..Q."),
        ("4 2 0 1 3", "give 5", 5, "....Q/..Q../Q..../.Q.../...Q."),
        ("4 0 0 1 0", "0 for an empty row", 4, "..../..../Q.../...."),
        ("4 2 4 1 3", "give 4 as N", 4, SOLUTION),
        ("\n  Q\n\n\n", "spaces may be free", 1, "Q"),
    ] {
        assert!(read(text, "").expect_err(text).contains(cause), "{text:?}");
        assert_eq!(spell(&Board::parse_with(text, &ReadOptions { n: Some(n), ..options("") }).unwrap()), clean);
    }
    assert_all_read_as("....Q/.Q.../...Q./Q..../..Q..", &["4 1 3 0 2"]);
    assert_all_read_as("....Q/..Q../Q..../.Q.../...Q.", &["[4, 2, 0, 1, 3]"]);
}

#[test]
fn a_number_of_cases_is_no_board() {
    for (text, square) in [("1\n\n1 1", "a1"), ("1\n1 1", "a1"), ("1\n\n1 2", "b1"), ("3\n\n5 2\n\n2 2\n\n8 1\n", "b5")]
    {
        let advice = format!("--queen {square}");
        let streamed: Vec<_> = Boards::new(text.as_bytes(), options("")).unwrap().map(Result::unwrap).collect();
        assert_eq!(streamed.len(), 1, "{text:?}");
        for board in [&Board::parse(text), &streamed[0].board] {
            let error = board.as_ref().expect_err(text).to_string();
            assert!(error.contains("number of cases") && error.contains(&advice), "{text:?}: {error}");
        }
    }
    assert!(read("1 1", "").unwrap_err().contains("coordinates"));
}

#[test]
fn other_files_are_refused_with_the_formats_that_are_read() {
    for (text, message) in [
        ("8 3\n0 3\n3 1\n6 6\n0 0", "list of coordinates"),
        ("row,column\n0,3\n3,1", "list of coordinates"),
        ("8\n0 3\n3 1", "list of coordinates"),
        ("3 1", "list of coordinates"),
        ("[(0, 2), (3, 1)]", "list of coordinates"),
        ("c queens\np cnf 4 2\n1 -2 0\n-3 4 1 0", "holds no board"),
        ("row(1..8).\nblock(1,12).", "holds no board"),
        ("<svg>\n</svg>", "holds no board"),
        ("language ESSENCE' 1.0\ngiven n : int(1..)\nfind m : bool", "holds no board"),
        ("Dear all,\nthe board is attached.", "holds no board"),
    ] {
        let error = read(text, "").expect_err(text);
        assert!(error.contains(message) && error.contains("FEN, a list of squares"), "{text:?}: {error}");
    }
    assert!(read("4,8,16\n16,14,8\n18,8,4,4", "").unwrap_err().contains("is ambiguous"));
}

#[test]
fn a_mistake_is_named_in_the_terms_of_its_format() {
    for (text, message) in [
        ("1Q2/3K/4/4", "rank 3 has the piece 'K'"),
        ("1Q2/4/4", "rank 3 has 4 squares, and there are 3 ranks"),
        ("99999999999999999999999/1", "more than 32"),
        ("1 3 3 2", "column 3 comes twice"),
        ("1,,3,,0,2", "empty cell"),
        ("1\t\t3\t0\t2", "empty cell"),
        ("[[1, 3, 0, 2], [2, 0, 3, 1]]", "it lists 2 boards"),
        ("8\n0\n9", "another board starts on line 2"),
        ("1 4 0 2", "column 4 is off the board"),
        ("1 3 0 2\n2 0 3 1", "another board starts on line 2"),
        ("{\"columns\":[1,3,0,2]}\n{\"columns\":[2,0,3,1]}", "another board starts on line 2"),
        ("Blocked squares:\n1Q2/4/4/4", "line 1 is no part of it"),
        ("b4 d5", "does not tell N"),
        ("N=4 b4 d5", "d5 is off the board"),
        ("{\"columns\":[1,3,0,2],\"blocked\":[]}", "neither"),
        ("[\".Q..\",\"...Q\",\"Q...\"]", "not square"),
        ("[\"a title\",\"Q.\",\"..\"]", "not square"),
        ("[\".Q\",\"..\"", "JSON"),
        ("[{\"columns\":[0]},{\"columns\":[0]}]", "it lists 2 boards"),
        ("n = 4\nblocks = [[0, 1]]", "run from 1 to 4"),
        ("n = 4\ninit = [[4, 1]]", "run from 0 to 3"),
        ("n = 4\ndiags = [[7, 1]]", "from 0 to 6"),
        ("n = 4\ndiags = [[1, 2]]", "0 or 1"),
        ("n = 4\nnumdiags = 2\ndiags = [[1, 1]]", "numdiags = 2, but diags has 1"),
        ("n = 4\ninit = [[0, 1], [1,", "init (line 2) is not a whole list"),
        ("n = 4\ninit = [[0 1 2]]", "not a whole list"),
        ("n = 4\nletting k = 2\ninit = []", "line 2 has 'k'"),
        ("n = 4\ninit = []\nn = 5\ninit = []", "another board starts on line 3"),
        ("n = 4\nnumsum = 1\nsumdiags = [1, 2]", "numsum = 1, but sumdiags has 2"),
        ("n = 4\nsumdiags = [7]", "from 0 to 6"),
        ("n = 4\ndiffdiags = [-4]", "from -3 to 3"),
        ("n = 4; /* blocks = [[1, 1]];", "line 1 has '/*'"),
        ("n = 4; blocks = array2d(1..2, 1..2, [1, 1]);", "not a whole list"),
        ("n = 5; q = [2, 4, 1, 3];", "nor n = 4"),
        ("{\"n\": 4, \"blocks\": [[4, 1]]}", "run from 0 to 3"),
        ("{\"n\": 4, \"blocks\": [[3, 1]]", "missing"),
        ("[[0 0 ... 0 0]\n ...\n [0 1 ... 0 0]]", "left out"),
        ("[1,,3,0,2]", "missing"),
        ("2513", "column 5 is off the board"),
        ("init = []", "does not give n"),
        ("letting n = 48\nletting blocks = []", "too large"),
    ] {
        let error = read(text, "").expect_err(text);
        assert!(error.contains(message), "{text:?}: {error}");
    }
}

/// Each board's first line, and its clean spelling or `None` for an error.
fn stream(text: &str, symbols: &str) -> Vec<(usize, Option<String>)> {
    let entries = Boards::new(text.as_bytes(), options(symbols)).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.line, entry.board.as_ref().ok().map(spell))).collect()
}

#[test]
fn a_stream_gives_each_board_once_and_in_order_whatever_stands_beside_it() {
    let layouts = [
        ".Q..\n...Q\nQ...\n..Q.",
        "Puzzle 1\n4\n\n. Q . .\n. . . Q\nQ . . .\n. . Q .\na b c d",
        "N=4\nb4 d3 a2 c1",
        "4\nQb4\nQd3\nQa2\nQc1",
        ".Q..\n\n...Q\n\nQ...\n\n..Q.",
        ",Q,,\n,,,Q\nQ,,,\n,,Q,",
        "---------\n| |Q| | |\n---------\n| | | |Q|\n---------\n|Q| | | |\n---------\n| | |Q| |\n---------",
        "{\n  \"n\": 4,\n  \"init\": [[0, 1], [1, 3], [2, 0], [3, 2]]\n}",
        ".,Q,.,.\n.,.,.,Q\nQ,.,.,.\n.,.,Q,.\n,,,",
    ];
    let bad = [
        ".Q..\n...\nQ...\n..Q.",
        ".Q..\n..K.\nQ...\n..Q.",
        "0100\n0001\n1000\n0010",
        "1Q2/4/4",
        "1 3 3 2",
        "4 2 0 1 3",
        "-X--\n---X\nX---\n--X-",
        "4\n****\n*.**\n****\n****",
        "    \n Q  \n    \n    ",
        "8\n0 3\n3 1",
        "8 2\n0 3\n3 1",
        "n = 4\ninit = [[0, 9]]",
    ];
    let good = WHOLE_SOLUTIONS
        .iter()
        .filter(|text| !text.contains(";;"))
        .chain(&layouts)
        .map(|text| (*text, Some(SOLUTION.to_owned())));
    let files: Vec<_> = good.chain(bad.map(|text| (text, None))).collect();
    for chosen in files.iter().flat_map(|first| files.iter().map(move |second| [first, second, first])) {
        let text = chosen.iter().map(|file| file.0).collect::<Vec<_>>().join("\n\n");
        let boards: Vec<_> = stream(&text, "").into_iter().map(|entry| entry.1).collect();
        assert_eq!(boards, chosen.iter().map(|file| file.1.clone()).collect::<Vec<_>>(), "\n{text}");
    }
}

#[test]
fn boards_need_no_blank_line_where_something_else_parts_them() {
    let board = |line, clean: &str| (line, Some(clean.to_owned()));
    assert_eq!(
        stream("1\n2\nten\n\n33\n-1\n# A comment\nN=1\n0", ""),
        [board(1, "."), board(2, "../.."), (3, None), (5, None), (6, None), board(8, "."), board(9, "")]
    );
    assert_eq!(
        stream("2\nQ.\n..\n2\n..\n.x\nThe last\n.x\n..", ""),
        [board(1, "Q./.."), board(4, "../.x"), board(7, ".x/..")]
    );
    assert_eq!(stream("Q.\n\n\n.Q\n..", ""), [(1, None), board(4, ".Q/..")]);
    assert_eq!(stream("Q,.\n.,.\n,\n,\n.,.\n.,Q", ""), [board(1, "Q./.."), board(5, "../.Q")]);
    assert_eq!(
        stream("n = 1\ninit = [[0,\nn = 1\nblocks = [[1, 1]]\n1", ""),
        [(1, None), board(3, "x"), board(5, ".")]
    );
    assert_eq!(stream("{\"columns\":[0\n{\"columns\":[0]}", ""), [(1, None), board(2, "Q")]);
    assert_eq!(stream("0 1\n0 0\n\n0 0\n1 0", "queen=1,free=0"), [board(1, ".Q/.."), board(4, "../Q.")]);
}

#[test]
fn a_last_zero_after_a_board_only_marks_the_end() {
    let board = |line, clean: &str| (line, Some(clean.to_owned()));
    assert_eq!(stream("2\n.*\n..\n1\n.\n0\n\n", ""), [board(1, ".x/.."), board(4, ".")]);
    assert_eq!(stream("2\n01\n00\n0", "blocked=1,free=0"), [board(1, ".x/..")]);
    assert_eq!(stream("Q.\n..\n0\n1\n0", ""), [board(1, "Q./.."), board(3, ""), board(4, "."), board(5, "")]);
    assert_all_read_as(".x/..", &["2\n.*\n..\n0\n"]);
}

#[test]
fn a_long_run_of_any_line_takes_linear_time_and_costs_no_other_board() {
    for line in ["", " ", "# note", "text", ",,,", "....", "-----", "[", "1 1", "x = [1]", "a1"] {
        for first in [".Q..", "4", "n = 4", "[[0, 1],"] {
            let text = format!("2\nQ.\n..\n\n{first}\n{}\n\nN=1 a1", format!("{line}\n").repeat(5000));
            let started = Instant::now();
            let entries = stream(&text, "");
            assert!(started.elapsed() < Duration::from_secs(5), "{first:?}, {line:?}");
            let ends = [&entries[0], &entries[entries.len() - 1]].map(|entry| (entry.0, entry.1.as_deref()));
            assert_eq!(ends, [(1, Some("Q./..")), (5008, Some("Q"))], "{first:?}, {line:?}");
        }
    }
}

#[test]
fn what_is_too_large_for_a_board_costs_only_itself() {
    let long = "1 ".repeat(MAX_FILE_BYTES);
    for (before, large) in [
        ("1", long.clone()),
        ("Q", ".".repeat(MAX_FILE_BYTES)),
        ("n = 1; init = []", long.clone()),
        ("1/", format!("n = 1\nblocks = [{long}]")),
    ] {
        let text = format!("{before}\n{large}\n2");
        let entries = Boards::new(text.as_bytes(), options("")).unwrap().map(Result::unwrap);
        let sizes: Vec<_> = entries.map(|entry| (entry.line, entry.board.map(|board| board.problem().n()))).collect();
        assert_eq!(sizes, [(1, Ok(1)), (2, Err(BoardError::TooLarge)), (text.lines().count(), Ok(2))], "{before}");
    }
    let entries = stream(&format!("Q\n{}2", "\n".repeat(2 * MAX_FILE_BYTES)), "");
    assert_eq!(entries, [(1, Some("Q".to_owned())), (2 * MAX_FILE_BYTES + 2, Some("../..".to_owned()))]);
}

#[test]
fn lists_of_squares_are_parted_alike_in_a_file_and_in_a_stream() {
    let options = ReadOptions { n: Some(3), ..options("") };
    for (text, expected) in [
        ("a1 c2\nb3 c1\n", &[".../..Q/Q..", ".Q./.../..Q"][..]),
        ("a1\nc2\n\nb3\nc1\n", &[".../..Q/Q..", ".Q./.../..Q"]),
        ("N=3\na1\nc2\n", &[".../..Q/Q.."]),
        ("N=3\nN=3 a1 c2\n", &[".../.../...", ".../..Q/Q.."]),
    ] {
        let entries = Boards::new(text.as_bytes(), options.clone()).unwrap();
        let streamed: Vec<String> = entries.map(|entry| spell(&entry.unwrap().board.unwrap())).collect();
        assert_eq!(streamed, expected, "{text:?}");
        let whole = Board::parse_unless_several(text, &options).map(|board| spell(&board.unwrap()));
        assert_eq!(whole.as_deref(), (expected.len() == 1).then_some(expected[0]), "{text:?}");
    }
}

#[test]
fn a_stream_that_is_no_text_is_one_error_and_no_board() {
    let entries: Vec<_> = Boards::new(&b"%PDF-1.4\nstream\0\n8\nendobj\n"[..], options("")).unwrap().collect();
    assert!(matches!(&entries[..], [Err(error)] if error.to_string().contains("not a text file")), "{entries:?}");
    let entries: Vec<_> = Boards::new(&b"8\n\0\n9\n"[..], options("")).unwrap().collect();
    assert!(matches!(&entries[..], [Ok(_), Err(_)]), "{entries:?}");
}

#[test]
fn no_damage_to_a_file_makes_the_reader_panic_or_place_other_queens() {
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..3000 {
        let whole = WHOLE_SOLUTIONS.choose(&mut random).unwrap();
        let mut text = (*whole).to_owned();
        let at = random.random_range(0..text.len());
        text.replace_range(at..=at, ["", "\n", "[", "]", "♛", "-", "99999999999", "\0"].choose(&mut random).unwrap());
        Boards::new(text.as_bytes(), options("")).unwrap().for_each(drop);
        // A file that was cut short never passes for other queens on a board of the same size.
        if let Ok(board) = Board::parse(&whole[..at])
            && !whole.starts_with("N=")
        {
            // Before its list, an instance is the whole data of the empty board.
            let is_size_alone = !whole[..at].contains("init") && *board.problem() == Problem::new(4).unwrap();
            assert!(board.problem().n() != 4 || spell(&board) == SOLUTION || is_size_alone, "{:?}", &whole[..at]);
        }
    }
}

#[test]
fn spaces_for_free_squares_keep_the_size_however_few_the_marks() {
    let mut random = StdRng::seed_from_u64(5);
    for round in 0..300 {
        let n = random.random_range(4..=9);
        let mut cells = vec![vec![" "; n]; n];
        for mark in ["Q", "x", "x", "x"].into_iter().take(1 + round % 4) {
            cells[random.random_range(0..n)][random.random_range(0..n)] = mark;
        }
        let clean = Vec::from_iter(cells.iter().map(|row| row.concat().replace(' ', "."))).join("/");
        let drawn = |[left, gap, right]: [&str; 3]| {
            Vec::from_iter(cells.iter().map(|row| format!("{left}{}{right}", row.join(gap)))).join("\n")
        };
        let boxed = |style| format!("+---+\n{}\n+---+", drawn(style));
        let array = format!("[{}]", drawn([" ['", "' '", "']"]).trim_start());
        for text in [boxed(["|", "", "|"]), boxed(["| ", " ", " |"]), drawn(["| ", " | ", " |"]), array] {
            assert_all_read_as(&clean, &[&text]);
            let twice = stream(&format!("{text}\n\n{text}"), "").into_iter().map(|entry| entry.1);
            assert_eq!(Vec::from_iter(twice), [Some(clean.clone()), Some(clean.clone())], "{text}");
        }
        assert_all_read_as(&clean, &[&format!("{n}\n{}", drawn([""; 3]))]);
    }
}

#[test]
fn a_bad_line_of_any_length_costs_no_neighbour() {
    for bad in ["1".repeat(70_000), "a".repeat(MAX_FILE_BYTES - 4) + "\n", "[1, 2".to_owned()] {
        let boards = stream(&format!("2\n{bad}\nQ..\n...\n..x"), "").into_iter().map(|entry| entry.1);
        let boards = Vec::from_iter(boards);
        assert_eq!(boards, [Some("../..".to_owned()), None, Some("Q../.../..x".to_owned())], "{bad:.9}");
    }
}

#[test]
fn a_solvers_output_is_its_solutions() {
    let output = "q = [2, 4, 1, 3];\n----------\nq = array1d(1..4, [2, 4, 1, 3]);\n----------\n==========";
    assert_eq!(stream(output, ""), [1, 3].map(|line| (line, Some(SOLUTION.to_owned()))));
    assert_all_read_as("../..", &["{\"n\": 2.0, \"blocks\": null}"]);
    for text in ["[array([0, 1]), array([0, 0])]", "[[np.False_, np.True_], [np.False_, np.False_]]"] {
        assert_eq!(spell(&read(text, "queen=1,free=0").expect(text)), ".Q/..");
    }
}
