//! The names of methods and kernels.

use std::fmt;

use serde::{Deserialize, Serialize};

#[cfg(target_arch = "x86_64")]
use crate::simd::{Avx2, Avx512};
use crate::simd::{Backend, Portable};

/// A way to count. The two share no search code, so each checks the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// Backtracking below the first few queens.
    Prefix,
    /// Counting the white and the black squares' queens apart, and multiplying.
    Checkerboard,
}

/// An implementation of the methods. Every kernel gives every unit the same subtotal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kernel {
    /// x86-64 with AVX-512: Skylake-SP, Zen 4 and later. It uses VBMI2, GFNI and vector popcounts where the CPU has them.
    Avx512,
    /// x86-64 with AVX2.
    Avx2,
    /// The tuned algorithms on any CPU.
    Portable,
    /// The textbook version of each method: slow, and simple enough to trust.
    Plain,
}

/// This CPU cannot run the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this CPU cannot run the {0} kernel; the best that it can run is {best}", best = Kernel::best())]
pub struct UnsupportedKernel(pub(crate) Kernel);

impl Kernel {
    /// Every kernel, fastest first.
    #[doc(hidden)]
    pub const ALL: &[Self] = &[Self::Avx512, Self::Avx2, Self::Portable, Self::Plain];

    /// The fastest kernel that this CPU can run.
    pub fn best() -> Self {
        Self::ALL.iter().copied().find(|kernel| kernel.is_supported()).unwrap_or(Self::Portable)
    }

    /// Whether this CPU can run the kernel.
    #[doc(hidden)]
    pub fn is_supported(self) -> bool {
        Backend::detect(self).is_some()
    }
}

impl Backend {
    pub(crate) fn detect(kernel: Kernel) -> Option<Self> {
        match kernel {
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512 => Avx512::detect().map(Self::Avx512).or_else(|| Avx512::detect().map(Self::Avx512Bw)),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2 => Avx2::detect().map(Self::Avx2),
            #[cfg(not(target_arch = "x86_64"))]
            Kernel::Avx512 | Kernel::Avx2 => None,
            Kernel::Portable => Some(Self::Portable(Portable)),
            Kernel::Plain => Some(Self::Plain),
        }
    }

    /// Those of `kernels` that this CPU can run. Each test names the others once, past the capture of its output.
    #[cfg(test)]
    pub(crate) fn supported(kernels: &[Kernel]) -> impl Iterator<Item = (Kernel, Self)> {
        use std::{cell::Cell, io::Write};
        thread_local!(static HAS_SAID: Cell<bool> = const { Cell::new(false) });
        if !HAS_SAID.replace(true) {
            let lacking = kernels.iter().filter_map(|&kernel| match Self::detect(kernel) {
                None => Some(kernel.to_string()),
                Some(backend) => (kernel == Kernel::Avx512 && !backend.wordwise().is_wide())
                    .then(|| "shared cores at 512 bits".to_owned()),
            });
            for code in lacking {
                let test = std::thread::current();
                writeln!(std::io::stderr(), "{} skips {code}, which this CPU lacks", test.name().unwrap_or("a test"))
                    .ok();
            }
        }
        let best = kernels.iter().filter_map(|&kernel| Some((kernel, Self::detect(kernel)?)));
        // A CPU with VBMI2 tests the version without it too.
        #[cfg(target_arch = "x86_64")]
        let best = best.flat_map(|(kernel, backend)| {
            let older = Avx512::detect().filter(|_| matches!(backend, Self::Avx512(_))).map(Self::Avx512Bw);
            std::iter::once(backend).chain(older).map(move |backend| (kernel, backend))
        });
        best
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Prefix => "prefix",
            Self::Checkerboard => "checkerboard",
        })
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Portable => "portable",
            Self::Plain => "plain",
        })
    }
}
