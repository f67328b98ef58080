//! A subtotal for each unit, with who counted it and who confirmed it, in 16 bytes a unit.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::format::UnitLine;
use crate::provenance::{Independence, Voice};

const PAGE_UNITS: usize = 64;
/// In place of a subtotal that is kept in [`Votes::large`].
const LARGE: u64 = u64::MAX;

/// Memory follows the units that are added, not the number that a header claims.
#[derive(Default)]
pub struct Votes {
    pages: BTreeMap<u64, Box<[Slot; PAGE_UNITS]>>,
    large: HashMap<u64, u128>,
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
    fn id(&mut self, voice: Voice, source: usize) -> VoterId {
        let names = [voice.worker, voice.machine, voice.engine];
        self.key.clear();
        self.key.extend(source.to_le_bytes());
        for name in names {
            self.key.extend_from_slice(name.as_bytes());
            self.key.push(0xff); // It occurs in no UTF-8.
        }
        if let Some(&id) = self.ids.get(&self.key) {
            return id;
        }
        self.all.push(Voter { names: names.map(str::to_owned), source });
        let id = u32::try_from(self.all.len()).ok().and_then(VoterId::new).expect("memory runs out first");
        self.ids.insert(self.key.clone(), id);
        id
    }

    fn get(&self, id: VoterId) -> &Voter {
        &self.all[id.get() as usize - 1]
    }

    fn voice(&self, id: VoterId) -> Voice<'_> {
        let [worker, machine, engine] = &self.get(id).names;
        Voice { worker, machine, engine }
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
    }

    /// The first line of a unit gives its subtotal. Of those that agree, the most independent confirms it.
    pub(crate) fn add(&mut self, line: &UnitLine, source: usize) -> Effect {
        let Votes { pages, large, voters, len } = self;
        let page =
            pages.entry(line.unit / PAGE_UNITS as u64).or_insert_with(|| Box::new([Slot::default(); PAGE_UNITS]));
        let slot = &mut page[line.unit as usize % PAGE_UNITS];
        let mut effect = Effect::Repeated;
        let counter = *slot.counter.get_or_insert_with(|| {
            (effect, *len) = (Effect::Added, *len + 1);
            slot.subtotal = u64::try_from(line.solutions).unwrap_or(LARGE);
            large.extend((slot.subtotal == LARGE).then_some((line.unit, line.solutions)));
            voters.id(line.counter(), source)
        });
        let subtotal = if slot.subtotal == LARGE { large[&line.unit] } else { slot.subtotal.into() };
        if subtotal != line.solutions {
            let machine = voters.voice(counter).machine.to_owned();
            return Effect::Conflicts { subtotal, machine, source: voters.get(counter).source };
        }

        // The same code on the same machine is a mere repeat, unless a coordinator asked for it as a recheck.
        let mere_repeat = Independence { workers: true, ..Independence::default() };
        let candidates = [Some((line.counter(), mere_repeat)), line.confirmer().zip(Some(Independence::default()))];
        for (voice, too_little) in candidates.into_iter().flatten() {
            let from_counter = |voice| voters.voice(counter).independence(voice);
            let so_far = slot.confirmer.map(|confirmer| from_counter(voters.voice(confirmer))).unwrap_or_default();
            if from_counter(voice) > so_far.max(too_little) {
                slot.confirmer = Some(voters.id(voice, source));
                effect = if matches!(effect, Effect::Added) { effect } else { Effect::Confirmed };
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
        self.slots().filter_map(|(unit, slot)| self.line(unit, slot))
    }

    /// The runs of units below `units` that it lacks.
    pub(crate) fn gaps(&self, units: u64) -> impl Iterator<Item = Range<u64>> {
        let present = self.slots().filter(|(_, slot)| slot.counter.is_some()).map(|(unit, _)| unit);
        let gaps = present.chain([units]).scan(0, |next, unit| Some(std::mem::replace(next, unit + 1)..unit));
        gaps.filter(|gap| !gap.is_empty())
    }

    fn slots(&self) -> impl Iterator<Item = (u64, &Slot)> {
        self.pages.iter().flat_map(|(page, slots)| (page * PAGE_UNITS as u64..).zip(slots.iter()))
    }

    fn line(&self, unit: u64, slot: &Slot) -> Option<UnitLine<'_>> {
        let names = |id| {
            let Voice { worker, machine, engine } = self.voters.voice(id);
            [worker, if machine == worker { "" } else { machine }, engine].map(Into::into)
        };
        let [worker, machine, engine] = names(slot.counter?);
        let [confirmed_by, confirmed_by_machine, confirmed_by_engine] = slot.confirmer.map(names).unwrap_or_default();
        Some(UnitLine {
            unit,
            solutions: if slot.subtotal == LARGE { self.large[&unit] } else { slot.subtotal.into() },
            worker,
            machine,
            engine,
            confirmed_by,
            confirmed_by_machine,
            confirmed_by_engine,
            disputed: false,
        })
    }
}
