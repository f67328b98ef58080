//! A subtotal for each unit, with who counted it and who confirmed it, in 16 bytes a unit.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use nqueens_trust::{Speaker, Support, Voice, support};
use roaring::RoaringTreemap;

use crate::line::UnitLine;

const PAGE_UNITS: usize = 64;
/// In place of a subtotal that is kept in [`Votes::large`].
const LARGE: u64 = u64::MAX;

/// Memory follows the units that are added, not the number that a header claims.
#[derive(Default)]
pub struct Votes {
    pages: BTreeMap<u64, Box<[Slot; PAGE_UNITS]>>,
    large: HashMap<u64, u128>,
    disputed: RoaringTreemap,
    voters: Voters,
    len: u64,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    subtotal: u64,
    counter: Option<VoterId>,
    confirmer: Option<VoterId>,
}

const _: () = assert!(size_of::<Slot>() == 16);

type VoterId = std::num::NonZeroU32;

/// A voice in one file.
struct Voter {
    /// The worker, the machine and the engine.
    names: [String; 3],
    voice: Voice,
    source: usize,
}

#[derive(Default)]
struct Voters {
    all: Vec<Voter>,
    ids: HashMap<Vec<u8>, VoterId>,
    /// Kept, so that a look-up allocates nothing.
    key: Vec<u8>,
}

impl Voters {
    fn id(&mut self, (speaker, engine): (Speaker, &str), source: usize) -> VoterId {
        let names = [speaker.worker, speaker.machine, engine];
        self.key.clear();
        self.key.extend(source.to_le_bytes());
        for name in names {
            self.key.extend_from_slice(name.as_bytes());
            self.key.push(0xff); // It occurs in no UTF-8.
        }
        if let Some(&id) = self.ids.get(&self.key) {
            return id;
        }
        self.all.push(Voter { names: names.map(str::to_owned), voice: Voice::new(speaker, engine), source });
        let id = u32::try_from(self.all.len()).ok().and_then(VoterId::new).expect("memory runs out first");
        self.ids.insert(self.key.clone(), id);
        id
    }

    fn get(&self, id: VoterId) -> &Voter {
        &self.all[id.get() as usize - 1]
    }
}

/// What a line did to the table.
pub(crate) enum Effect {
    Added,
    Confirmed,
    Repeated,
    /// The table keeps this other subtotal, from this source.
    Conflicts {
        subtotal: u128,
        machine: String,
        source: usize,
    },
}

impl Votes {
    /// Keeps the line, unless its unit is there already.
    pub fn insert(&mut self, line: &UnitLine) {
        self.add(line, 0);
        self.disputed.extend(line.disputed.then_some(line.unit));
    }

    /// The first line of a unit gives its subtotal. Of those that agree, the most independent confirms it.
    pub(crate) fn add(&mut self, line: &UnitLine, source: usize) -> Effect {
        let Votes { pages, large, voters, len, .. } = self;
        let page =
            pages.entry(line.unit / PAGE_UNITS as u64).or_insert_with(|| Box::new([Slot::default(); PAGE_UNITS]));
        let slot = &mut page[line.unit as usize % PAGE_UNITS];
        let mut effect = Effect::Repeated;
        let counter = *slot.counter.get_or_insert_with(|| {
            (effect, *len) = (Effect::Added, *len + 1);
            slot.subtotal = u64::try_from(line.solutions).unwrap_or(LARGE);
            large.extend((slot.subtotal == LARGE).then_some((line.unit, line.solutions)));
            voters.id((line.counter(), &line.engine), source)
        });
        let subtotal = if slot.subtotal == LARGE { large[&line.unit] } else { slot.subtotal.into() };
        if subtotal != line.solutions {
            let Voter { names: [worker, machine, _], source, .. } = voters.get(counter);
            let machine = Speaker { worker, machine }.label().to_owned();
            return Effect::Conflicts { subtotal, machine, source: *source };
        }

        let is_new = matches!(effect, Effect::Added);
        for witness in line.witnesses().skip(usize::from(is_new)) {
            let newcomer = voters.id(witness, source);
            let votes = slot.confirmer.into_iter().chain([newcomer]);
            if let Support::Confirmed(best, _) = support(counter, votes, |id| (subtotal, voters.get(id).voice))
                && slot.confirmer.replace(best) != Some(best)
                && !is_new
            {
                effect = Effect::Confirmed;
            }
        }
        effect
    }

    /// How many units it has.
    pub fn units(&self) -> u64 {
        self.len
    }

    pub fn get(&self, unit: u64) -> Option<UnitLine<'_>> {
        self.line(unit, &self.pages.get(&(unit / PAGE_UNITS as u64))?[unit as usize % PAGE_UNITS])
    }

    /// In the order of the units.
    pub fn lines(&self) -> impl Iterator<Item = UnitLine<'_>> {
        self.slots(0..u64::MAX).filter_map(|(unit, slot)| self.line(unit, slot))
    }

    pub(crate) fn subtotals(&self, range: Range<u64>) -> impl Iterator<Item = (u64, u128)> {
        self.slots(range).map(|(unit, slot)| (unit, self.subtotal(unit, slot)))
    }

    /// The runs of units below `units` that it lacks.
    pub(crate) fn gaps(&self, units: u64) -> impl Iterator<Item = Range<u64>> {
        let present = self.slots(0..units).map(|(unit, _)| unit);
        let gaps =
            present.chain([units]).scan(0, |next, unit| Some(std::mem::replace(next, unit.saturating_add(1))..unit));
        gaps.filter(|gap| !gap.is_empty())
    }

    /// The runs of units that it has, each as a start and an end beyond it.
    pub(crate) fn runs(&self) -> impl Iterator<Item = [u64; 2]> {
        let runs = self.gaps(u64::MAX).scan(0, |start, gap| Some([std::mem::replace(start, gap.end), gap.start]));
        runs.filter(|[start, end]| start < end)
    }

    /// Those that hold a unit of the range.
    fn slots(&self, range: Range<u64>) -> impl Iterator<Item = (u64, &Slot)> {
        let pages = self.pages.range(range.start / PAGE_UNITS as u64..=range.end / PAGE_UNITS as u64);
        let slots = pages.flat_map(|(page, slots)| (page * PAGE_UNITS as u64..).zip(slots.iter()));
        slots.filter(move |(unit, slot)| range.contains(unit) && slot.counter.is_some())
    }

    fn subtotal(&self, unit: u64, slot: &Slot) -> u128 {
        if slot.subtotal == LARGE { self.large[&unit] } else { slot.subtotal.into() }
    }

    fn line(&self, unit: u64, slot: &Slot) -> Option<UnitLine<'_>> {
        let names = |id| self.voters.get(id).names.each_ref().map(|name| name.as_str().into());
        let [worker, machine, engine] = names(slot.counter?);
        let [confirmed_by, confirmed_by_machine, confirmed_by_engine] = slot.confirmer.map(names).unwrap_or_default();
        Some(UnitLine {
            unit,
            solutions: self.subtotal(unit, slot),
            worker,
            machine,
            engine,
            confirmed_by,
            confirmed_by_machine,
            confirmed_by_engine,
            disputed: self.disputed.contains(unit),
        })
    }
}
