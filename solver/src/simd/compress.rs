//! Tables of byte shuffles, for instruction sets that cannot compress a vector.

/// Shuffles that compress `$items` items, each made of two elements.
macro_rules! compress_table {
    ($element:ty, $items:literal) => {{
        let mut table = [[0; 2 * $items]; 1 << $items];
        let mut entry = 0;
        while entry < $items << $items {
            let (selected, item) = (entry / $items, entry % $items);
            let place = (selected & ((1usize << item) - 1)).count_ones() as usize;
            table[selected][2 * place] = 2 * item as $element;
            table[selected][2 * place + 1] = 2 * item as $element + 1;
            entry += 1;
        }
        table
    }};
}
#[cfg(target_arch = "x86_64")]
pub(super) use compress_table;

/// For each selection of eight lanes, the bytes of the selected ones.
pub(super) static COMPRESS_LANES: [[u8; 16]; 256] = compress_table!(u8, 8);
