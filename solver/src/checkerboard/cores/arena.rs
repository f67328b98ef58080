//! Room for a level's placements, or for a colour's factors.

use bytemuck::Pod;
use memmap2::MmapMut;

/// Numbers that take no memory until they are touched. They are read in thousands of short runs, each on another page,
/// so a big arena asks for huge pages.
#[derive(Default)]
pub(super) struct Arena(Option<MmapMut>);

impl Arena {
    /// Makes room for at least `len` items. What it held may be lost.
    pub(super) fn reserve<T: Pod>(&mut self, len: usize) {
        if self.items::<T>().len() < len {
            let bytes = len * size_of::<T>();
            let pages = MmapMut::map_anon(bytes).expect("there is memory for the count");
            #[cfg(target_os = "linux")]
            if bytes > 16 << 20 {
                // It is only a wish, which many systems refuse.
                pages.advise(memmap2::Advice::HugePage).ok();
            }
            self.0 = Some(pages);
        }
    }

    #[inline(always)]
    pub(super) fn items<T: Pod>(&self) -> &[T] {
        self.0.as_deref().map_or(&[], bytemuck::cast_slice)
    }

    #[inline(always)]
    pub(super) fn items_mut<T: Pod>(&mut self) -> &mut [T] {
        self.0.as_deref_mut().map_or(&mut [], bytemuck::cast_slice_mut)
    }
}
