//! Bugs that tests plant, to show that the simulation would find them. Outside tests none is ever planted.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bug {
    DoubleCount,
    ProcessConfirmsItsNamesake,
    BarCoversOneProcess,
    ConfirmationsOutliveABar,
    FirstUnitGoesUnchecked,
    RechecksAreDroppedInSilence,
    DisputeEndsWithItsJob,
    EndedJobHidesItsDoubt,
    NoTimeToReturn,
    TimesAreBelieved,
    CopiesHideLosses,
    AnyLossIsBlamed,
    NamePassesForAMachine,
    LiftedBarIsForgotten,
    ReadingMissesAVote,
    JobEndsWhileBehind,
}

#[cfg(test)]
thread_local! {
    pub(crate) static PLANTED: std::cell::Cell<Option<Bug>> = const { std::cell::Cell::new(None) };
}

#[cfg(test)]
pub(crate) fn planted(bug: Bug) -> bool {
    PLANTED.get() == Some(bug)
}

#[cfg(not(test))]
pub(crate) const fn planted(_: Bug) -> bool {
    false
}
