//! A quick check that this machine and this build count rightly, before they are given real work.

use crate::{
    Engine, Kernel, Plan, PlanOptions, Problem, SCHEMES, Square, checkerboard::sliver::SLIVERS, simd::Backend,
};

/// A kernel miscounted a board, so the machine or the build is faulty.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the {kernel} kernel failed its self-test: the {engine} engine counted {counted} for {subject}, not {expected}"
)]
pub struct SelfTestError {
    kernel: Kernel,
    engine: Engine,
    subject: String,
    counted: u128,
    expected: u128,
}

/// `tuned` is the backend of the kernel's tuned engines, and `total` counts a whole plan.
pub(crate) fn run(
    kernel: Kernel,
    tuned: Backend,
    mut total: impl FnMut(&Plan, Engine) -> u128,
) -> Result<(), SelfTestError> {
    let check = |engine, subject, counted, expected| {
        if counted == expected { Ok(()) } else { Err(SelfTestError { kernel, engine, subject, counted, expected }) }
    };
    for problem in small_boards() {
        let expected = problem.solutions().count() as u128;
        for &scheme in SCHEMES {
            let options = PlanOptions { scheme: Some(scheme.to_owned()), ..PlanOptions::default() };
            let Ok(plan) = Plan::new(&problem, &options) else { continue };
            let is_used = |engine: &&Engine| **engine != Engine::Plain || kernel == Kernel::Plain;
            for &engine in plan.engines(0).iter().filter(is_used) {
                check(engine, format!("{problem} in {scheme}"), total(&plan, engine), expected)?;
            }
        }
    }
    SLIVERS.iter().try_for_each(|sliver| {
        let mut counts = sliver.count(tuned, &[Engine::Cores, Engine::Join]).into_iter();
        counts.try_for_each(|(engine, counted)| check(engine, sliver.to_string(), counted, sliver.subtotal))
    })
}

fn small_boards() -> [Problem; 3] {
    // Queens a knight's move apart: part of a solution for N = 22.
    let staircase =
        (0..22).filter(|row| row % 2 == 0 || row % 11 == 0).map(|row| Square { row, column: (2 * row + 1) % 23 });
    let wide = Problem::new(22).and_then(|board| staircase.into_iter().try_fold(board, Problem::with_queen));
    [Problem::new(8), Problem::new(9), wide].map(|board| board.expect("the boards are valid"))
}
