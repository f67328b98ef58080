//! Recounts every unit of small plans from "What a unit is" in `docs/methods.md`, and from nothing else.
//! It shares no code with the product, and must not: it is the proof that the page is enough.

use serde_json::Value;
use std::{collections::HashMap, ops::Range, process::Command};

type Set = usize;
/// The half-sets of even rows, odd rows, even columns and odd columns. A position mod 2 is its half's parity.
type Cell = [Set; 4];
/// A class's `strip` and `cells`.
type Shape = (usize, usize);

/// The cells that have any of these even rows, odd rows, and (even, odd) columns.
struct Unit(Vec<Set>, Vec<Set>, Vec<(Set, Set)>);

fn size(x: Set) -> usize {
    x.count_ones() as usize
}

fn reverse_lowest(x: Set, bits: usize) -> Set {
    (0..bits).fold(x >> bits, |reversed, i| reversed << 1 | x >> i & 1)
}

/// Every d(i) of the page has the form |step × i + offset − middle|.
fn spread(x: Set, m: usize, step: usize, offset: usize, middle: usize) -> usize {
    let mut bits: Vec<usize> = (0..m).collect();
    bits.sort_by_key(|&i| ((step * i + offset).abs_diff(middle), i));
    bits.iter().fold(0, |number, i| number << 1 | x >> i & 1)
}

fn part(c: usize, j: usize, r: usize) -> Range<usize> {
    c * j / r..c * (j + 1) / r
}

fn product<A: Copy, B: Copy>(a: &[A], b: &[B]) -> Vec<(A, B)> {
    a.iter().flat_map(|&x| b.iter().map(move |&y| (x, y))).collect()
}

/// "From a unit to its place"
fn index(unit: u64, units: u64) -> u64 {
    let mix = |v: u64| {
        let v = v.wrapping_add(0x9e3779b97f4a7c15);
        let v = (v ^ v >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
        let v = (v ^ v >> 27).wrapping_mul(0x94d049bb133111eb);
        v ^ v >> 31
    };
    let side = (0..).map(|b| 1 << b).find(|side| side * side >= units).unwrap();
    let (mut left, mut right) = (unit / side, unit % side);
    loop {
        for round in 0..6 {
            (left, right) = (right, left ^ (mix(8 * right + round) % side));
        }
        if left * side + right < units {
            return left * side + right;
        }
    }
}

/// "Runs": the two runs of each place. The lists hold (number, item), in any order.
fn runs<T: Copy>(a: Vec<(usize, T)>, b: Vec<(usize, T)>, area: usize, length: usize) -> Vec<Vec<(T, T)>> {
    let cut = |mut list: Vec<(usize, T)>, r: usize| -> Vec<Vec<T>> {
        list.sort_by_key(|item| item.0);
        let start = |j: usize| {
            let (s, d) = (list.len() * j / r, list.len() / r / 4);
            if j == 0 || j == r {
                return s;
            }
            let bit = (list[s - d - 1].0 ^ list[s + d].0).ilog2();
            (s - d..).find(|&at| list[at].0 >> bit & 1 == 1).unwrap()
        };
        (0..r).map(|j| list[start(j)..start(j + 1)].iter().map(|item| item.1).collect()).collect()
    };
    let runs_of_a = a.len().div_ceil(area.min(length.max(area / b.len())).max(1));
    let runs_of_b = (a.len() * b.len()).div_ceil(area * runs_of_a);
    let (a, b) = (cut(a, runs_of_a), cut(b, runs_of_b));
    (0..runs_of_a * runs_of_b).map(|p| product(&a[p / runs_of_b], &b[p % runs_of_b])).collect()
}

/// "Cells and weights"
struct Board {
    n: usize,
    h: usize,
    /// rank(X) of every X.
    rank: Vec<usize>,
}

impl Board {
    fn new(n: usize, scheme: usize) -> Self {
        let h = n.div_ceil(2);
        let board = Board { n, h, rank: vec![] };
        let key = |x: Set| {
            let t: usize = (0..h).filter(|i| x >> i & 1 == 1).map(|i| (2 * i + 1).abs_diff(h).pow(2)).sum();
            if scheme == 3 { 65536 * t + x.max(board.rev(x)) } else { board.central(x, 0) }
        };
        let rank = |x: Set| {
            let f = if n % 2 == 1 { board.rev(x) } else { board.not(x) };
            if (size(x), key(x)) >= (size(f), key(f)) { 2 * key(x) + 2 } else { 2 * key(f) + 1 }
        };
        Board { n, h, rank: (0..1 << h).map(rank).collect() }
    }

    fn rev(&self, x: Set) -> Set {
        reverse_lowest(x, self.h)
    }

    fn not(&self, x: Set) -> Set {
        x ^ ((1 << self.h) - 1)
    }

    fn lines(&self, parity: usize) -> usize {
        [self.h, self.n / 2][parity]
    }

    fn central(&self, x: Set, parity: usize) -> usize {
        spread(x, self.lines(parity), 4, 2 * parity + 1, self.n)
    }

    fn ranks_of_images(&self, x: Set, parity: usize) -> impl Iterator<Item = usize> {
        let images = match (self.n % 2, parity) {
            (0, 0) => vec![x, self.not(x)],
            (0, _) => vec![self.rev(x), self.not(self.rev(x))],
            (_, 0) => vec![x, x, self.rev(x), self.rev(x)],
            _ => vec![],
        };
        images.into_iter().map(|image| self.rank[image])
    }

    fn top(&self, x: Set, parity: usize) -> usize {
        self.ranks_of_images(x, parity).max().unwrap_or(0)
    }

    /// The four lists of class k, in the order of a `Cell`.
    fn lists(&self, k: usize) -> [Vec<Set>; 4] {
        [(0, true), (1, false), (0, self.n % 2 == 1), (1, false)].map(|(parity, only_top)| {
            let mut list: Vec<Set> = (0..1 << self.lines(parity)).collect();
            list.retain(|&x| size(x) == [k + self.n % 2, k][parity]);
            list.retain(|&x| !only_top || self.rank[x] == self.top(x, parity));
            list.sort_by_cached_key(|&x| (self.top(x, parity), self.central(x, 0)));
            list
        })
    }

    fn partners(&self, lists: &[Vec<Set>; 4], e: Set) -> [Vec<Set>; 3] {
        [1, 2, 3].map(|i| lists[i].iter().copied().filter(|&x| self.top(x, i % 2) <= self.rank[e]).collect())
    }

    /// The weight of a cell whose half-sets are in their lists.
    fn weight(&self, cell: Cell) -> usize {
        let rank = self.rank[cell[0]];
        if (1..4).any(|i| self.top(cell[i], i % 2) > rank) {
            return 0;
        }
        let ties = [0, 1, 2, 3].map(|i| self.ranks_of_images(cell[i], i % 2).filter(|&r| r == rank).count());
        let weight = match ties.iter().sum() {
            3 | 6 if ties[1] > 0 => 0,
            3 => 8,
            6 => 4,
            t @ (1 | 2 | 4 | 8) => 8 / t,
            t => panic!("the table has no weight for t = {t}"),
        };
        if self.n % 2 == 1 && cell[2] != self.rev(cell[2]) { 2 * weight } else { weight }
    }

    /// "The strips of `checkerboard/1`"
    fn first_scheme(&self, k: usize, strip: usize, cells: usize, units: &mut Vec<Unit>) {
        let lists = self.lists(k);
        let strips = lists[0].len().div_ceil(strip);
        for j in 0..strips {
            let s = &lists[0][part(lists[0].len(), j, strips)];
            let [r, a, b] = self.partners(&lists, s[s.len() - 1]);
            let (each, blocks) = (s.len() * a.len() * b.len(), a.len().div_ceil(32));
            let rows = (each * r.len()).div_ceil(cells).min(r.len());
            let columns = each.div_ceil(cells).min(blocks);
            for p in 0..rows * columns {
                let positions = (0..a.len()).filter(|x| part(blocks, p % columns, columns).contains(&(x / 32)));
                let even_columns: Vec<Set> = positions.map(|x| a[x]).collect();
                units.push(Unit(s.to_vec(), r[part(r.len(), p / columns, rows)].to_vec(), product(&even_columns, &b)));
            }
        }
    }

    /// "The strips of `checkerboard/2`"
    fn second_scheme(&self, k: usize, strip: usize, cells: usize, units: &mut Vec<Unit>) {
        let lists = self.lists(k);
        let (mut start, mut end) = (0, 0);
        while end < lists[0].len() {
            end = lists[0].len().min(end + strip);
            let s = &lists[0][start..end];
            let [r, a, b] = self.partners(&lists, s[s.len() - 1]);
            if end < lists[0].len() && s.len() * r.len() * a.len() * b.len() < (cells / 2).max(1) {
                continue;
            }
            start = end;
            let (n, w) = (self.n, 2 * k + self.n % 2);
            let area = (cells / (s.len() * r.len())).clamp(1, 1 << 32);
            let length = (area << (n.saturating_sub(2 * w) / 2) >> ((2 * w).saturating_sub(n) / 2)).isqrt();
            let numbered = |list: &[Set], parity| list.iter().map(|&x| (self.central(x, parity), x)).collect();
            for columns in runs(numbered(&a, 0), numbered(&b, 1), area, length) {
                units.push(Unit(s.to_vec(), r.clone(), columns));
            }
        }
    }

    /// "The strips of `checkerboard/3`"
    fn third_scheme(&self, k: usize, strip: usize, cells: usize, units: &mut Vec<Unit>) {
        let lists = self.lists(k);
        let tier = |x: Set, parity| (self.top(x, parity) - 1) / 2 / 65536;
        let pairs = |parity: usize, highest_tier: usize| -> Vec<(usize, (Set, Set))> {
            let number = |x| spread(x, self.h - parity, 2, 1 + parity, self.h);
            (lists[2 + parity].iter().map(|&x| (x, reverse_lowest(x, self.h - parity))))
                .filter(|&(x, twin)| parity == 1 || number(x) >= number(twin))
                .filter(|&(x, twin)| tier(x, parity).min(tier(twin, parity)) <= highest_tier)
                .map(|(x, twin)| (number(x), (x, twin)))
                .collect()
        };
        for rows in lists[0].chunk_by(|&x, &y| tier(x, 0) == tier(y, 0)) {
            let (a, b) = (pairs(0, tier(rows[0], 0)), pairs(1, tier(rows[0], 0)));
            let area = (cells / (4 * b.len())).clamp(1, 1 << 32);
            let width = (area / (a.len() * b.len())).max(1);
            let by_rank: Vec<&[Set]> = rows.chunk_by(|&x, &y| self.rank[x] == self.rank[y]).collect();
            for s in by_rank.chunks(width) {
                for pairs in runs(a.clone(), b.clone(), area, strip) {
                    let mut columns: Vec<_> = pairs.iter().map(|(x, y)| (x.0, y.0)).collect();
                    columns.extend(pairs.iter().filter(|(x, _)| x.1 != x.0).map(|(x, y)| (x.1, y.1)));
                    units.push(Unit(s.concat(), lists[1].clone(), columns));
                }
            }
        }
    }
}

/// Adds each solution to its cell, by backtracking from `row`. `taken` is the columns and both diagonals.
fn solve(n: usize, row: usize, taken: [usize; 3], cell: Cell, solutions: &mut HashMap<Cell, usize>) {
    if row == n {
        *solutions.entry(cell).or_default() += 1;
    }
    let mut free = !(taken[0] | taken[1] | taken[2]) & ((1 << n) - 1);
    while free != 0 {
        let column = free.trailing_zeros() as usize;
        let (bit, mut cell) = (1 << column, cell);
        free ^= bit;
        if row % 2 == column % 2 {
            cell[row % 2] |= 1 << (row / 2);
            cell[2 + column % 2] |= 1 << (column / 2);
        }
        solve(n, row + 1, [taken[0] | bit, (taken[1] | bit) << 1, (taken[2] | bit) >> 1], cell, solutions);
    }
}

fn nqueens(arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nqueens"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("NQUEENS_")) {
        command.env_remove(name);
    }
    let output = command.args(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Checks a plan of about this many units. If `shape` is given, every class gets it instead of its own.
fn check(n: usize, scheme: usize, about: usize, shape: Option<Shape>, solutions: &HashMap<Cell, usize>) {
    let command = format!("plan {n} --scheme checkerboard/{scheme} --units {about}");
    let mut file: Value = serde_json::from_str(&nqueens(&command.split(' ').collect::<Vec<_>>())).unwrap();
    let name = format!("{command}, shape {shape:?}");

    let (board, mut units) = (Board::new(n, scheme), vec![]);
    for class in file["plan"]["tiles"].as_array_mut().unwrap() {
        if let Some((strip, cells)) = shape {
            (class["strip"], class["cells"]) = (strip.into(), cells.into());
        }
        let [k, strip, cells] = ["oddQueens", "strip", "cells"].map(|field| class[field].as_u64().unwrap() as usize);
        let cut = [Board::first_scheme, Board::second_scheme, Board::third_scheme][scheme - 1];
        cut(&board, k, strip, cells, &mut units);
    }
    if shape.is_some() {
        // The product refuses the plan if it disagrees with this number. The cuts only place the shards.
        file["plan"]["units"] = units.len().into();
        let cuts = file["cuts"].as_array().unwrap().len();
        file["cuts"] = (0..cuts).map(|i| units.len() * i / (cuts - 1)).collect();
    }
    assert_eq!(file["plan"]["units"], units.len(), "{name}: the number of units");

    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, file.to_string()).unwrap();
    let audit = nqueens(&["count", "--plan", saved.path().to_str().unwrap(), "--shard", "1/1"]);
    let mut counted = vec![None; units.len()];
    for line in audit.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        counted[line["unit"].as_u64().unwrap() as usize] = line["solutions"].as_str().unwrap().parse().ok();
    }

    let mut total = 0;
    for (unit, &counted) in counted.iter().enumerate() {
        let Unit(even_rows, odd_rows, columns) = &units[index(unit as u64, units.len() as u64) as usize];
        let mut subtotal = 0;
        for (e, o) in product(even_rows, odd_rows) {
            for cell in columns.iter().map(|&(x, y)| [e, o, x, y]) {
                subtotal += solutions.get(&cell).map_or(0, |count| board.weight(cell) * count);
            }
        }
        assert_eq!(counted, Some(subtotal), "{name}: unit {unit}");
        total += subtotal;
    }
    assert!(total > 0, "{name}");
    assert_eq!(total, solutions.values().sum::<usize>(), "{name}: the total");
}

/// `plans` holds (scheme, about how many units, shape).
fn check_board(n: usize, plans: &[(usize, usize, Option<Shape>)]) {
    let mut solutions = HashMap::new();
    solve(n, 0, [0; 3], [0; 4], &mut solutions);
    for &(scheme, about, shape) in plans {
        check(n, scheme, about, shape, &solutions);
    }
}

#[test]
fn odd_boards_are_recounted_from_the_manual() {
    check_board(5, &[(1, 7, None), (2, 7, None)]);
    check_board(9, &[(1, 30, None), (2, 7, None), (2, 30, None)]);
    check_board(11, &[(1, 7, None), (2, 30, None), (2, 3000, None)]);
}

#[test]
fn even_boards_are_recounted_from_the_manual() {
    check_board(4, &[(1, 7, None), (2, 7, None), (3, 7, None)]);
    check_board(6, &[(1, 1, None), (2, 1, None), (3, 1, None)]);
    check_board(8, &[(1, 1, None), (2, 1, None), (3, 30, None)]);
    check_board(12, &[(2, 200, None), (3, 1, None), (3, 30, None), (3, 3000, None)]);
    // The first board with more than one block of 32 columns.
    check_board(14, &[(1, 1000, None), (3, 7, None)]);
}

#[test]
fn shapes_that_the_planner_does_not_choose_are_recounted_from_the_manual() {
    check_board(10, &[(2, 1, Some((1, 3))), (2, 1, Some((3, 999))), (3, 1, Some((2, 201))), (3, 1, Some((3, 99999)))]);
}
