//! How to count: the method, the plan, the engine, the kernel and the threads.

use std::fmt::Display;
use std::num::NonZeroUsize;

use anyhow::anyhow;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nqueens_solver::{Counter, Engine, Kernel, Method, Plan, PlanOptions, Problem, SCHEMES};

use super::values;
use crate::exit::{OrBadInput, bad_input};

/// One of the solver's own values, or `None` for a word that leaves the choice open.
#[derive(Clone, Copy)]
pub(crate) struct Choice<T>(pub Option<T>);

pub(crate) fn choice<T>(open: &'static str, choices: &'static [T]) -> impl TypedValueParser<Value = Choice<T>>
where
    T: Copy + Display + Send + Sync,
{
    let names = [open.to_owned()].into_iter().chain(choices.iter().map(T::to_string));
    PossibleValuesParser::new(names)
        .map(|name| Choice(choices.iter().copied().find(|choice| choice.to_string().eq_ignore_ascii_case(&name))))
}

/// The method, and the size of its units.
#[derive(clap::Args)]
pub(crate) struct PlanArgs {
    /// How to count. auto takes the faster method for the problem
    #[arg(long, default_value = "auto", ignore_case = true, help_heading = "Method")]
    #[arg(value_parser = choice("auto", &[Method::Prefix, Method::Checkerboard]))]
    method: Choice<Method>,

    /// What the units mean. It implies its method, and auto takes the fastest for the problem
    #[arg(long, default_value = "auto", ignore_case = true, help_heading = "Method")]
    #[arg(value_parser = choice("auto", SCHEMES))]
    scheme: Choice<&'static str>,

    /// Queens placed in each unit of the prefix method, which it implies [default: automatic]
    #[arg(long, value_name = "D", allow_negative_numbers = true, help_heading = "Method")]
    prefix_depth: Option<u32>,

    /// Split the problem into about this many units, if it splits that finely [default: automatic]
    #[arg(long, value_name = "U", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Method")]
    units: Option<u64>,
}

impl PlanArgs {
    pub(crate) fn options(&self) -> PlanOptions {
        let mut options = PlanOptions::default();
        options.method = self.method.0;
        options.scheme = self.scheme.0.map(str::to_owned);
        options.prefix_depth = self.prefix_depth;
        options.units = self.units;
        options
    }
}

#[derive(clap::Args)]
pub(crate) struct EngineArgs {
    /// The code that counts. It implies its method, and auto takes the fastest for the plan
    #[arg(long, default_value = "auto", ignore_case = true, help_heading = "Method")]
    #[arg(value_parser = choice("auto", Engine::ALL))]
    engine: Choice<Engine>,
}

impl EngineArgs {
    pub(crate) fn engine(&self) -> Option<Engine> {
        self.engine.0
    }

    /// The options, for a plan that suits the engine.
    pub(crate) fn options(&self, mut options: PlanOptions) -> PlanOptions {
        options.engine = self.engine();
        options
    }

    /// A plan that the engine can count.
    pub(crate) fn plan(&self, problem: &Problem, options: PlanOptions) -> anyhow::Result<Plan> {
        let plan = Plan::new(problem, &self.options(options)).or_bad_input()?;
        check_engine(self.engine(), &plan).map(|()| plan)
    }
}

/// Refuses an engine that cannot count the plan. The symmetric units of a distinct count have an engine of their own.
pub(crate) fn check_engine(engine: Option<Engine>, plan: &Plan) -> anyhow::Result<()> {
    let able = plan.engines(0);
    let Some(engine) = engine.filter(|engine| !able.contains(engine)) else { return Ok(()) };
    let (scheme, able) = (plan.spec().scheme(), able.iter().map(|engine| engine.name()).collect::<Vec<_>>().join(", "));
    Err(bad_input(anyhow!("the {engine} engine cannot count this plan, of scheme {scheme}; these can: {able}")))
}

#[derive(clap::Args)]
pub(crate) struct ComputeArgs {
    /// Solver threads [default: the CPUs that affinity and the cgroup quota allow]
    #[arg(long, env = "NQUEENS_THREADS", value_name = "T", value_parser = values::threads)]
    #[arg(allow_negative_numbers = true)]
    threads: Option<NonZeroUsize>,

    /// The solver's instruction set. auto takes the fastest that this CPU has; plain is the slow textbook version
    #[arg(long, env = "NQUEENS_KERNEL", default_value = "auto", ignore_case = true)]
    #[arg(value_parser = choice("auto", Kernel::ALL))]
    kernel: Choice<Kernel>,
}

impl ComputeArgs {
    pub(crate) fn threads(&self) -> NonZeroUsize {
        self.threads.unwrap_or_else(nqueens_lib::default_threads)
    }

    pub(crate) fn solver(&self) -> anyhow::Result<nqueens_lib::Solver> {
        Ok(nqueens_lib::Solver::new(nqueens_lib::Pool::new(self.kernel()?, self.threads())?))
    }

    /// The kernel, if this CPU can run it.
    pub(crate) fn kernel(&self) -> anyhow::Result<Kernel> {
        let kernel = self.kernel.0.unwrap_or_else(Kernel::best);
        Counter::new(kernel).or_bad_input()?;
        Ok(kernel)
    }
}
