//! The gRPC API of nqueens.
