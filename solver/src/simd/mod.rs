//! Just the vector operations that the engines need, once for each instruction set. [`Simd`] has 16-bit lanes, for the
//! prefix search and the join, and [`Wordwise`] has lists of words, for shared cores.
//!
//! All `unsafe` code of the project is in this module. A value of a [`Simd`] type proves that the CPU has its
//! instructions, and every vector comes from such a value, so the traits are safe to use.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx512;
mod bytewise;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")))]
mod compress;
// On Arm, the portable kernel is NEON.
#[cfg_attr(
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
    path = "neon/mod.rs",
    allow(unsafe_code)
)]
mod portable;
mod vector;
pub(crate) mod wordwise;

pub(crate) use bytewise::words::ByBytes;
pub(crate) use portable::Portable;
#[cfg(target_arch = "x86_64")]
pub(crate) use {
    avx2::Avx2,
    avx512::{Avx512, Wide},
};

pub(crate) use self::{
    vector::{MAX_LANES, Selection, Simd, Vector},
    wordwise::Wordwise,
};

/// A kernel that this CPU can run.
#[derive(Clone, Copy)]
pub(crate) enum Backend {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512<true>),
    /// The same kernel, on a CPU without VBMI2.
    #[cfg(target_arch = "x86_64")]
    Avx512Bw(Avx512<false>),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    Portable(Portable),
    Plain,
}

/// Evaluates `$tuned` with `$simd` bound to the backend's instruction set, or else `$plain`.
macro_rules! dispatch {
    ($backend:expr, $simd:ident => $tuned:expr, $plain:expr) => {
        match $backend {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx512($simd) => $tuned,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx512Bw($simd) => $tuned,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx2($simd) => $tuned,
            $crate::simd::Backend::Portable($simd) => $tuned,
            $crate::simd::Backend::Plain => $plain,
        }
    };
}
pub(crate) use dispatch;

/// The instructions that shared cores run on.
#[derive(Clone, Copy)]
pub(crate) enum WordBackend {
    #[cfg(target_arch = "x86_64")]
    Wide(Wide),
    #[cfg(target_arch = "x86_64")]
    Avx2(ByBytes<Avx2>),
    Portable(ByBytes<Portable>),
}

impl Backend {
    pub(crate) fn wordwise(self) -> WordBackend {
        // With only the AVX-512 of Skylake, shared cores are no faster than with AVX2.
        #[cfg(target_arch = "x86_64")]
        let widest = |avx2| Wide::detect().map_or(WordBackend::Avx2(ByBytes(avx2)), WordBackend::Wide);
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(Avx512(avx2)) | Self::Avx512Bw(Avx512(avx2)) => widest(avx2),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(avx2) => WordBackend::Avx2(ByBytes(avx2)),
            Self::Portable(_) | Self::Plain => WordBackend::Portable(ByBytes(Portable)),
        }
    }
}

impl WordBackend {
    /// Whether its vectors have 512 bits.
    pub(crate) fn is_wide(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Wide(_) => true,
            _ => false,
        }
    }
}

/// Evaluates `$body` with `$simd` bound to the instructions of a [`WordBackend`].
macro_rules! dispatch_words {
    ($backend:expr, $simd:ident => $body:expr) => {
        match $backend {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::WordBackend::Wide($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::WordBackend::Avx2($simd) => $body,
            $crate::simd::WordBackend::Portable($simd) => $body,
        }
    };
}
pub(crate) use dispatch_words;
