//! How to count: the method, the plan, the kernel and the threads.

use std::num::NonZeroUsize;

use nqueens_solver::{Counter, Kernel, Method, PlanOptions};

use super::values;
use crate::exit::OrBadInput;

#[derive(Clone, Copy, clap::ValueEnum)]
enum MethodChoice {
    Auto,
    Prefix,
    Checkerboard,
}

#[derive(clap::Args)]
pub struct MethodArgs {
    /// How to count. auto takes the faster method for the problem
    #[arg(long, default_value = "auto", ignore_case = true, help_heading = "Method")]
    method: MethodChoice,
}

impl MethodArgs {
    pub fn options(&self) -> PlanOptions {
        let mut options = PlanOptions::default();
        options.method = match self.method {
            MethodChoice::Auto => None,
            MethodChoice::Prefix => Some(Method::Prefix),
            MethodChoice::Checkerboard => Some(Method::Checkerboard),
        };
        options
    }
}

/// The method, and the size of its units.
#[derive(clap::Args)]
pub struct PlanArgs {
    #[command(flatten)]
    method: MethodArgs,

    /// Queens placed in each unit of the prefix method, which it implies [default: automatic]
    #[arg(long, value_name = "D", allow_negative_numbers = true, help_heading = "Method")]
    prefix_depth: Option<u32>,

    /// Split the problem into this many units, if it splits that finely [default: automatic]
    #[arg(long, value_name = "U", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Method")]
    units: Option<u64>,
}

impl PlanArgs {
    pub fn options(&self) -> PlanOptions {
        let mut options = self.method.options();
        options.prefix_depth = self.prefix_depth;
        options.units = self.units;
        options
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum KernelChoice {
    Auto,
    Avx512,
    Avx2,
    Portable,
    Plain,
}

#[derive(clap::Args)]
pub struct ComputeArgs {
    /// Solver threads [default: the CPUs that affinity and the cgroup quota allow]
    #[arg(long, env = "NQUEENS_THREADS", value_name = "T", value_parser = values::threads)]
    #[arg(allow_negative_numbers = true)]
    threads: Option<NonZeroUsize>,

    /// The solver's instruction set. auto takes the fastest that this CPU has; plain is the slow textbook version
    #[arg(long, env = "NQUEENS_KERNEL", default_value = "auto", ignore_case = true)]
    kernel: KernelChoice,
}

impl ComputeArgs {
    pub fn threads(&self) -> NonZeroUsize {
        self.threads.unwrap_or_else(nqueens_worker::default_threads)
    }

    /// The kernel, if this CPU can run it.
    pub fn kernel(&self) -> anyhow::Result<Kernel> {
        let kernel = match self.kernel {
            KernelChoice::Auto => Kernel::best(),
            KernelChoice::Avx512 => Kernel::Avx512,
            KernelChoice::Avx2 => Kernel::Avx2,
            KernelChoice::Portable => Kernel::Portable,
            KernelChoice::Plain => Kernel::Plain,
        };
        Counter::new(kernel).or_bad_input()?;
        Ok(kernel)
    }
}
