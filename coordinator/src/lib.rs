//! The nqueens coordinator.
