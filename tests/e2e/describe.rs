//! `plan --describe`, by recounting each unit from its description and `docs/methods.md` alone.

use serde_json::Value;

use crate::record::Site;
use crate::support::{number, run};

const HALVES: [&str; 4] = ["evenRows", "oddRows", "evenColumns", "oddColumns"];

fn weight_in_prefix(solution: &[u64], prefix: &Value) -> u64 {
    let has = |queen: &Value| solution[number(&queen["row"]) as usize] == number(&queen["column"]);
    if prefix["queens"].as_array().unwrap().iter().all(has) { number(&prefix["weight"]) } else { 0 }
}

fn weight_in_tile(solution: &[u64], tile: &Value) -> Option<u64> {
    let mut cell = [0; 4];
    for (row, &column) in (0u64..).zip(solution).filter(|&(row, column)| row % 2 == column % 2) {
        cell[row as usize % 2] |= 1 << (row / 2);
        cell[2 + column as usize % 2] |= 1 << (column / 2);
    }
    let place = |half: usize| tile[HALVES[half]].as_array().unwrap().iter().position(|set| number(set) == cell[half]);
    let places = [place(0)?, place(1)?, place(2)?, place(3)?];
    let [tops, ties] =
        ["tops", "ties"].map(|list| [0, 1, 2, 3].map(|half| number(&tile[list][HALVES[half]][places[half]])));
    let symmetries = number(&tile["symmetries"]);
    let weight = match (0..4).filter(|&half| tops[half] == tops[0]).map(|half| ties[half]).sum() {
        _ if tops.iter().any(|&top| top > tops[0]) => 0,
        3 | 6 if tops[1] == tops[0] => 0,
        3 => symmetries,
        6 => symmetries / 2,
        ties => symmetries / ties,
    };
    Some(weight * number(&tile["mirrorFactors"][places[2]]))
}

#[test]
fn a_description_is_enough_to_recount_its_unit() {
    for (board, scheme) in [
        ("9", "prefix/1"),
        ("9 --queen c2", "prefix/1"),
        ("9", "checkerboard/1"),
        ("9 --block a5,i5", "checkerboard/1"),
        ("11", "checkerboard/2"),
        ("12 --block diagonals", "checkerboard/2"),
        ("10", "checkerboard/3"),
    ] {
        let listing = run(&format!("solutions {board}")).ok();
        let columns = |line: &str| Vec::from_iter(line.split(' ').map(|column| column.parse().unwrap()));
        let solutions: Vec<Vec<u64>> = listing.lines().map(columns).collect();
        let site = Site::new(&format!("{board} --scheme {scheme} --units 8"));
        for line in site.count("1/1", "").lines().skip(1) {
            let counted: Value = serde_json::from_str(line).unwrap();
            let unit = run(&format!("plan --describe {} --unit {}", site.plan, counted["unit"])).json();
            let weight = |solution: &Vec<u64>| match unit["prefixes"].as_array() {
                Some(prefixes) => prefixes.iter().map(|prefix| weight_in_prefix(solution, prefix)).sum::<u64>(),
                None => unit["tiles"].as_array().unwrap().iter().filter_map(|it| weight_in_tile(solution, it)).sum(),
            };
            assert_eq!(solutions.iter().map(weight).sum::<u64>(), number(&counted["solutions"]), "{board}: {unit}");
        }
        run(&format!("plan --describe {} --unit 999", site.plan)).fails(2, &["no unit 999"]);
    }
}
