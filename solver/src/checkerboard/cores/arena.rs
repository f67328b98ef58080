//! Room for a level's placements.

use memmap2::MmapMut;

/// Words that take no memory until they are touched. A big level is read in thousands of short runs, each on another
/// page, so it asks for huge pages.
#[derive(Default)]
pub struct Arena(Option<MmapMut>);

impl Arena {
    /// Makes room for at least `words`. What it held may be lost.
    pub fn reserve(&mut self, words: usize) {
        if self.words().len() < words {
            let pages = self.0.insert(MmapMut::map_anon(8 * words).expect("there is memory for a level"));
            #[cfg(target_os = "linux")]
            if words > 1 << 20 {
                // It is only a wish, which many systems refuse.
                pages.advise(memmap2::Advice::HugePage).ok();
            }
            debug_assert_eq!(pages.len(), 8 * words);
        }
    }

    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        self.0.as_deref().map_or(&[], bytemuck::cast_slice)
    }

    #[inline(always)]
    pub fn words_mut(&mut self) -> &mut [u64] {
        self.0.as_deref_mut().map_or(&mut [], bytemuck::cast_slice_mut)
    }
}
