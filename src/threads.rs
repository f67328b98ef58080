//! The limit on threads. The async runtime panics or hangs where it cannot start one, so the room is tried first.

use std::sync::RwLock;
use std::thread;

use nqueens_lib::PoolError;

/// For looking up names, and for the coordinator's store and its plans.
const HELPERS: usize = 4;

/// Fails unless this many threads can run at once, beside the runtime's helpers.
pub(crate) fn check_room(threads: usize) -> Result<(), PoolError> {
    let gate = RwLock::new(());
    thread::scope(|scope| {
        let closed = gate.write();
        let wait = |_| thread::Builder::new().spawn_scoped(scope, || drop(gate.read()));
        let waiting: Result<Vec<_>, _> = (0..threads + HELPERS).map(wait).collect();
        drop(closed);
        // Unlike the end of the scope, this waits until the system has the threads back.
        waiting.map_err(PoolError::Spawn)?.into_iter().for_each(|thread| drop(thread.join()));
        Ok(())
    })
}
