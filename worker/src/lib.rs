//! The nqueens worker.
