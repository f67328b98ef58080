//! Covering sets of columns with families.
//!
//! A family's lists are made once, so families should be large. Central queens attack the most, so a core of central
//! columns has short lists. And cores that begin alike share their first levels.
//!
//! This is a weighted set cover, and a local search does far better on it than a greedy choice. It keeps its cores just
//! cheaper than the best cover so far, and swaps them until they cover everything again. A set that stays uncovered
//! grows more urgent at every step, which leads the search out of its dead ends.

use super::lattice::Lattice;
use crate::{
    bits::{off_centre, ones},
    shuffle::mix,
};

/// How much longer a list gets with the outermost column than with the most central one.
const OUTERMOST: f32 = 0.6;
/// The price of a level that is only grown, against one that is ended too.
const INNER_LEVEL: f32 = 0.5;

pub(super) struct Family {
    /// Its columns, the most central first.
    pub core: Vec<u32>,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    /// Its place among the covered sets.
    pub set: usize,
    pub last_columns: [u32; 2],
}

/// Puts each set into one family, after `steps` of search. Families that begin alike are neighbours.
/// The sets have one size, of at least 2.
pub(super) fn cover(lattice: Lattice, sets: &[u16], steps: usize) -> Vec<Family> {
    // From here on, a set has the most central column as its lowest bit.
    let columns = lattice.centre_first(lattice.all_columns());
    let renumber = |set: &u16| (0..).zip(&columns).fold(0, |bits, (bit, column)| bits | (set >> column & 1) << bit);
    let named = |set: u16| ones(set.into()).map(|bit| columns[bit as usize]).collect::<Vec<_>>();
    let sets: Vec<u16> = sets.iter().map(renumber).collect();
    let lengthening = |column: &u32| {
        let distance = off_centre(2 * column + lattice.column_parity, lattice.n) as f32 / lattice.n as f32;
        1.0 + OUTERMOST * distance * distance
    };
    let mut search = Search::new(&sets, &columns.iter().map(lengthening).collect::<Vec<_>>());
    let mut cores: Vec<_> = search.run(steps).into_iter().map(|core| &search.cores[core]).collect();

    // A set that several cores cover goes to the one with the shortest lists.
    cores.sort_unstable_by(|a, b| a.price.total_cmp(&b.price));
    let mut is_taken = vec![false; sets.len()];
    let mut families = Vec::new();
    for core in cores {
        let open = core.sets.iter().filter(|&&set| !std::mem::replace(&mut is_taken[set], true));
        let members: Vec<_> = open
            .map(|&set| Member {
                set,
                last_columns: named(sets[set] ^ core.columns).try_into().expect("a core lacks two"),
            })
            .collect();
        families.extend((!members.is_empty()).then(|| Family { core: named(core.columns), members }));
    }
    families.sort_unstable_by(|a, b| a.core.cmp(&b.core));
    families
}

/// A possible core.
struct Core {
    columns: u16,
    /// The sets that contain it.
    sets: Vec<usize>,
    /// For its last lists.
    price: f32,
    /// Its columns without the last one, and without the last two, with the price of those levels.
    beginnings: [(u16, f32); 2],
}

struct Search {
    cores: Vec<Core>,
    /// By set: the cores that it contains, how many of them are chosen, and what covering it is worth.
    cores_of: Vec<Vec<usize>>,
    covered: Vec<u8>,
    urgency: Vec<u32>,
    uncovered: Vec<usize>,
    chosen: Vec<usize>,
    /// By set of columns, the chosen cores that begin with it.
    users: Vec<u16>,
    price: f32,
}

impl Search {
    /// A column makes lists `lengthening` times as long as the most central one would.
    fn new(sets: &[u16], lengthening: &[f32]) -> Self {
        let mut pairs = Vec::new();
        for (index, &set) in sets.iter().enumerate() {
            for second in ones(set.into()) {
                let firsts = ones(set.into()).take_while(|&first| first < second);
                pairs.extend(firsts.map(|first| (set ^ 1 << first ^ 1 << second, index)));
            }
        }
        pairs.sort_unstable();
        let length = |set: u16| ones(set.into()).map(|bit| lengthening[bit as usize]).product::<f32>();
        let without_last = |set: u16| set.checked_ilog2().map_or(0, |last| set ^ 1 << last);
        let (mut cores, mut cores_of) = (Vec::new(), vec![Vec::new(); sets.len()]);
        for pairs in pairs.chunk_by(|a, b| a.0 == b.0) {
            let (columns, sets): (_, Vec<_>) = (pairs[0].0, pairs.iter().map(|pair| pair.1).collect());
            sets.iter().for_each(|&set| cores_of[set].push(cores.len()));
            let beginnings = [without_last(columns), without_last(without_last(columns))];
            cores.push(Core {
                columns,
                sets,
                price: length(columns),
                beginnings: beginnings.map(|set| (set, INNER_LEVEL * length(set))),
            });
        }
        Self {
            cores,
            cores_of,
            covered: vec![0; sets.len()],
            urgency: vec![1; sets.len()],
            uncovered: (0..sets.len()).collect(),
            chosen: Vec::new(),
            users: vec![0; 1 << lengthening.len()],
            price: 0.0,
        }
    }

    /// The cheapest cover that it finds. It takes more than `steps` only to find its first.
    fn run(&mut self, steps: usize) -> Vec<usize> {
        let (mut best, mut best_price) = (Vec::new(), f32::INFINITY);
        let mut dropped = None;
        for step in 0.. {
            if step >= steps && !best.is_empty() {
                break;
            }
            let set = self.uncovered[mix(step as u64) as usize % self.uncovered.len()];
            let candidates = self.cores_of[set]
                .iter()
                .map(|&core| (core, if Some(core) == dropped { 0.0 } else { self.worth(core, 0) }));
            let (added, _) = candidates.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a set has a core");
            self.add(added);
            while self.uncovered.is_empty() || self.price >= best_price {
                if self.uncovered.is_empty() && self.price < best_price {
                    (best, best_price) = (self.chosen.clone(), self.price);
                }
                let worth = |core: usize| if core == added { f32::INFINITY } else { self.worth(core, 1) };
                let least = self.chosen.iter().map(|&core| worth(core)).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
                let Some((place, _)) = least else { break };
                dropped = Some(self.drop(place));
            }
            self.uncovered.iter().for_each(|&set| self.urgency[set] += 1);
        }
        best
    }

    /// What a core alone covers, for what it alone costs. `own` is 1 if it is chosen, and else 0.
    fn worth(&self, core: usize, own: u8) -> f32 {
        let alone = self.cores[core].sets.iter().map(|&set| self.urgency[set] * u32::from(self.covered[set] == own));
        alone.sum::<u32>() as f32 / self.price_of(core, own)
    }

    fn price_of(&self, core: usize, own: u8) -> f32 {
        let Core { price, beginnings, .. } = &self.cores[core];
        let alone = beginnings.iter().filter(|&&(set, _)| set != 0 && self.users[usize::from(set)] == own.into());
        price + alone.map(|(_, price)| price).sum::<f32>()
    }

    fn add(&mut self, core: usize) {
        self.price += self.price_of(core, 0);
        self.chosen.push(core);
        self.cores[core].beginnings.iter().for_each(|&(set, _)| self.users[usize::from(set)] += 1);
        self.cores[core].sets.iter().for_each(|&set| self.covered[set] += 1);
        self.uncovered.retain(|&set| self.covered[set] == 0);
    }

    fn drop(&mut self, place: usize) -> usize {
        let core = self.chosen.swap_remove(place);
        self.price -= self.price_of(core, 1);
        self.cores[core].beginnings.iter().for_each(|&(set, _)| self.users[usize::from(set)] -= 1);
        for &set in &self.cores[core].sets {
            self.covered[set] -= 1;
            self.uncovered.extend((self.covered[set] == 0).then_some(set));
        }
        core
    }
}
