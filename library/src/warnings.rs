//! Problems that are well posed, but can hardly be what was meant.

use nqueens_solver::Problem;

/// The reasons, plain from the problem alone, why it has no solution.
pub fn warnings(problem: &Problem) -> Vec<String> {
    let n = problem.n();
    let attack = problem.attacking_pair().map(|(first, second)| {
        format!("the queens on {} and {} attack each other, so there is no solution", first.name(n), second.name(n))
    });
    let white_rows = problem.white_rows().and_then(|mask| {
        Some(format!("the white rows {mask:x} can hold no solution: {}", fault_of_white_rows(problem, mask)?))
    });
    attack.into_iter().chain(white_rows).collect()
}

fn fault_of_white_rows(problem: &Problem, mask: u32) -> Option<String> {
    let n = problem.n();
    // The even columns are filled by the white queens of even rows and the black queens of odd rows.
    let (even, odd) = ((mask & 0x5555_5555).count_ones(), (mask & 0xaaaa_aaaa).count_ones());
    if even != odd + n % 2 {
        let rule = if n % 2 == 1 { "one more even row than odd ones" } else { "as many even rows as odd ones" };
        return Some(format!("with N={n} they need {rule}, and have {even} even and {odd} odd"));
    }
    if n > 1 && [0, n].contains(&mask.count_ones()) {
        return Some("one colour has too few diagonals for all the queens".to_owned());
    }
    problem.queens().into_iter().find_map(|queen| {
        let is_white = (queen.row + queen.column) % 2 == 0;
        let (colour, verb) = if is_white { ("white", "lack") } else { ("black", "have") };
        (is_white != (mask >> queen.row & 1 == 1))
            .then(|| format!("the queen on {} is on {colour}, and they {verb} its row, {}", queen.name(n), queen.row))
    })
}

#[cfg(test)]
mod tests {
    use nqueens_solver::Square;

    use super::*;

    #[test]
    fn only_masks_without_solutions_are_warned_of() {
        for n in 0..=9 {
            for mask in 0..1 << n {
                let problem = Problem::new(n).unwrap().with_white_rows(mask).unwrap();
                assert!(warnings(&problem).is_empty() || problem.solutions().next().is_none(), "{problem}");
            }
        }
    }

    #[test]
    fn each_fault_of_a_mask_is_named() {
        let empty = Problem::new(8).unwrap();
        let with_queen = empty.clone().with_queen(Square::parse("a8", 8).unwrap()).unwrap();
        for (problem, mask, fault) in
            [(&empty, 0x15, "3 even and 0 odd"), (&empty, 0xff, "too few diagonals"), (&with_queen, 0x3c, "a8")]
        {
            assert!(warnings(&problem.clone().with_white_rows(mask).unwrap())[0].contains(fault), "{fault}");
        }
    }
}
