//! Boards and heatmaps as SVG.

use nqueens_solver::{Problem, Square};
use svg::Document;
use svg::Node;
use svg::node::element::{Path, Rectangle, Text, Title};
use svg::parser::Event;

use crate::Heatmap;

/// The largest board that is drawn, in text or as a picture.
pub const MAX_DRAWN_N: u32 = 1000;

const SIDE: u32 = 40;
/// Room for the labels of ranks and files.
const MARGIN: u32 = 28;
const INK: &str = "#222";
const NO_SOLUTION: [u8; 3] = [0xe4; 3];
/// Outlines in a square of [`SIDE`]. Not every font has a queen.
const QUEEN: &str = "M10 28 6 12l8 8 6-13 6 13 8-8-4 16zM10 30h20v4H10z";
const CROSS: &str = "M12 12 28 28M28 12 12 28";

/// A chessboard with its given queens and blocked squares.
pub fn board(problem: &Problem) -> String {
    chessboard(problem.n(), &problem.to_string(), &problem.queens(), &problem.blocked()).to_string()
}

/// Solutions of a board of `n` rows, each as its queens' columns, side by side on one sheet.
pub fn solutions(n: u32, solutions: &[Vec<u32>], blocked: &[Square]) -> String {
    let (side, count) = (2 * MARGIN + n * SIDE, solutions.len() as u32);
    let across = count.saturating_sub(1).isqrt() + 1;
    let mut sheet = page(across * side, count.div_ceil(across) * side);
    for (place, columns) in (0..).zip(solutions) {
        let queens = Vec::from_iter((0..).zip(columns).map(|(row, &column)| Square { row, column }));
        let board = chessboard(n, &format!("A solution of N={n}"), &queens, blocked);
        sheet.append(board.set("x", place % across * side).set("y", place / across * side));
    }
    sheet.to_string()
}

/// The size and the queens of each chessboard in a picture of ours.
pub(crate) fn read_queens(text: &str) -> Option<Vec<(u32, Vec<Square>)>> {
    let mut boards: Vec<(u32, Vec<Square>)> = Vec::new();
    for event in svg::read(text).ok()? {
        let Event::Tag(_, _, attributes) = event else { continue };
        match attributes.get("class").map(|class| &**class) {
            Some("board") => {
                let side = attributes.get("width")?.parse::<u32>().ok()?.checked_sub(2 * MARGIN)?;
                boards.push((Some(side / SIDE).filter(|&n| n <= MAX_DRAWN_N)?, Vec::new()));
            }
            Some("queen") => {
                let (n, queens) = boards.last_mut()?;
                let (x, y) =
                    attributes.get("transform")?.strip_prefix("translate(")?.strip_suffix(')')?.split_once(' ')?;
                let line = |at: &str| Some(at.parse::<u32>().ok()?.checked_sub(MARGIN)? / SIDE).filter(|line| line < n);
                queens.push(Square { row: line(y)?, column: line(x)? });
            }
            _ => {}
        }
    }
    Some(boards).filter(|boards| !boards.is_empty())
}

/// Its size is linear in N: the dark squares are where an odd rank or an odd file lies, but not both.
fn chessboard(n: u32, title: &str, queens: &[Square], blocked: &[Square]) -> Document {
    let (length, mut picture) = (n * SIDE, frame(n, title, 0, 0).set("class", "board"));
    let stripes = (1..n).step_by(2).map(|line| MARGIN + line * SIDE);
    let stripes =
        stripes.map(|at| format!("M{MARGIN} {at}h{length}v{SIDE}H{MARGIN}zM{at} {MARGIN}v{length}h{SIDE}V{MARGIN}z"));
    picture.append(rectangle(MARGIN, MARGIN, length, length, "#f0dfc0"));
    picture.append(Path::new().set("d", String::from_iter(stripes)).set("fill-rule", "evenodd").set("fill", "#c09a6b"));
    with_marks(picture, queens, blocked)
}

/// Each square in the colour of its count, with its share of the solutions in percent, above a scale.
pub fn heatmap(heatmap: &Heatmap) -> String {
    const SCALE_WIDTH: u32 = 280;
    const SCALE_STEPS: u32 = 70;
    let problem = &heatmap.problem;
    let n = problem.n();
    let mut picture = frame(n, &problem.to_string(), SCALE_WIDTH, 76);
    let queens = problem.queens();
    let percent = |count: u128| format!("{:.1}", 100.0 * count as f64 / heatmap.solutions as f64);
    for square in squares(n) {
        let count = heatmap.rows[square.row as usize][square.column as usize];
        let shade = Shade::of(heatmap, square);
        picture.append(tile(square, &hex(shade.background)).add(Title::new(format!("{}: {count}", square.name(n)))));
        if count > 0 && !queens.contains(&square) {
            let (x, y) = corner(square);
            picture.append(label(percent(count), x + SIDE / 2, y + 24, "middle").set("fill", hex(shade.text)));
        }
    }
    let top = 2 * MARGIN + n * SIDE;
    picture.append(label(
        format!("Percent of the {} solutions on each square", heatmap.solutions),
        MARGIN,
        top + 14,
        "start",
    ));
    if let Some((least, most)) = heatmap.range().filter(|(least, most)| least < most) {
        for step in 0..SCALE_STEPS {
            let colour = Shade::at(f64::from(step) / f64::from(SCALE_STEPS - 1)).background;
            let width = SCALE_WIDTH / SCALE_STEPS;
            picture.append(rectangle(MARGIN + step * width, top + 24, width, 14, &hex(colour)));
        }
        picture.append(label(format!("{least} ({}%)", percent(least)), MARGIN, top + 54, "start"));
        picture.append(label(format!("{most} ({}%)", percent(most)), MARGIN + SCALE_WIDTH, top + 54, "end"));
    }
    with_marks(picture, &queens, &problem.blocked()).to_string()
}

/// The colours of a heatmap's square, as red, green and blue.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shade {
    /// From dark for the least count to bright for the greatest, and grey for 0.
    pub background: [u8; 3],
    /// Black or white, whichever reads better on it.
    pub text: [u8; 3],
}

impl Shade {
    /// The shade of a square on the board.
    pub fn of(heatmap: &Heatmap, square: Square) -> Shade {
        match (heatmap.rows[square.row as usize][square.column as usize], heatmap.range()) {
            (0, _) => Shade { background: NO_SOLUTION, text: [0; 3] },
            (count, Some((least, most))) if count < most => Shade::at((count - least) as f64 / (most - least) as f64),
            _ => Shade::at(1.0),
        }
    }

    fn at(heat: f64) -> Shade {
        Shade {
            background: colorous::VIRIDIS.eval_continuous(heat).as_array(),
            text: [if heat < 0.5 { 0xff } else { 0 }; 3],
        }
    }
}

/// A white page with the labels of ranks and files, and room for a caption below them.
fn frame(n: u32, title: &str, caption_width: u32, caption_height: u32) -> Document {
    let caption_width = caption_width + caption_width / 3;
    let (width, height) = (2 * MARGIN + (n * SIDE).max(caption_width), 2 * MARGIN + n * SIDE + caption_height);
    let mut picture = page(width, height)
        .set("font-family", "sans-serif")
        .set("font-size", 12)
        .set("shape-rendering", "crispEdges")
        .add(Title::new(title))
        .add(rectangle(0, 0, width, height, "#fff"));
    for line in 0..n {
        let file = Square { row: 0, column: line }.name(n).replace(char::is_numeric, "");
        picture.append(label(file, MARGIN + line * SIDE + SIDE / 2, MARGIN + n * SIDE + 17, "middle"));
        picture.append(label((n - line).to_string(), MARGIN - 7, MARGIN + line * SIDE + 24, "end"));
    }
    picture
}

fn page(width: u32, height: u32) -> Document {
    Document::new().set("viewBox", (0, 0, width, height)).set("width", width).set("height", height)
}

fn with_marks(mut picture: Document, queens: &[Square], blocked: &[Square]) -> Document {
    let marks = [("queen", QUEEN, 1, queens), ("blocked", CROSS, 3, blocked)];
    for (class, outline, stroke_width, squares) in marks {
        for (x, y) in squares.iter().copied().map(corner) {
            let mark =
                Path::new().set("class", class).set("d", outline).set("transform", format!("translate({x} {y})"));
            let mark = mark.set("fill", INK).set("stroke", INK).set("stroke-width", stroke_width);
            picture.append(mark.set("shape-rendering", "geometricPrecision"));
        }
    }
    picture
}

fn squares(n: u32) -> impl Iterator<Item = Square> {
    (0..n).flat_map(move |row| (0..n).map(move |column| Square { row, column }))
}

fn corner(square: Square) -> (u32, u32) {
    (MARGIN + square.column * SIDE, MARGIN + square.row * SIDE)
}

fn tile(square: Square, fill: &str) -> Rectangle {
    let (x, y) = corner(square);
    rectangle(x, y, SIDE, SIDE, fill)
}

fn rectangle(x: u32, y: u32, width: u32, height: u32, fill: &str) -> Rectangle {
    Rectangle::new().set("x", x).set("y", y).set("width", width).set("height", height).set("fill", fill)
}

fn label(text: String, x: u32, y: u32, anchor: &str) -> Text {
    Text::new(text).set("x", x).set("y", y).set("text-anchor", anchor).set("fill", INK)
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
