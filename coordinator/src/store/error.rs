use std::{
    ffi::c_int,
    io,
    path::{Path, PathBuf},
};

use rusqlite::{ErrorCode, ffi};

use super::files::FORMAT;
use crate::ledger::Unreadable;

/// Why a store cannot be used. The message names its folder.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the store in {} {fault}", dir.display())]
pub struct StoreError {
    dir: PathBuf,
    pub(crate) fault: Fault,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("is in use by another nqueens process")]
    Locked,
    #[error("cannot be locked: {0}. Its file system has no working locks; use a local disk, or mount it with flock")]
    NoLocks(String),
    #[error("was removed while in use, and its work is lost: the folder {0}")]
    Removed(Box<Fault>),
    #[error("does not exist")]
    Missing,
    #[error("already exists: back up to a new folder")]
    Exists,
    #[error("has no job {0:?}")]
    NoSuchJob(String),
    #[error("has format {0}, and this release reads formats up to {FORMAT}: use a newer nqueens")]
    Newer(i64),
    #[error("is damaged: {0}. Restore a backup, or use another folder")]
    Damaged(String),
    #[error("cannot be written: the disk is full. Make room and start again; finished work is kept")]
    Full,
    #[error("is sound, but its copy cannot be written out: {0}")]
    Undelivered(String),
    #[error("cannot be used: {0}")]
    Unusable(String),
}

impl Fault {
    pub(crate) fn at(self, dir: &Path) -> StoreError {
        StoreError { dir: dir.to_owned(), fault: self }
    }
}

impl From<Unreadable> for Fault {
    fn from(Unreadable(cause): Unreadable) -> Self {
        Self::Damaged(cause)
    }
}

impl From<Fault> for Unreadable {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Damaged(cause) | Fault::Unusable(cause) => Self(cause),
            other => Self(format!("it {other}")),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Unusable(error.to_string()),
        }
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        const LOCKING: [c_int; 5] = [
            ffi::SQLITE_IOERR_LOCK,
            ffi::SQLITE_IOERR_RDLOCK,
            ffi::SQLITE_IOERR_UNLOCK,
            ffi::SQLITE_IOERR_CHECKRESERVEDLOCK,
            ffi::SQLITE_IOERR_SHMLOCK,
        ];
        if error.sqlite_error().is_some_and(|error| LOCKING.contains(&error.extended_code)) {
            return Self::NoLocks("SQLite's lock failed".to_owned());
        }
        match error.sqlite_error_code() {
            // SQLite takes ENOLCK for a lock that is held.
            Some(ErrorCode::DatabaseBusy) => {
                Self::Unusable("another program has locked it, or its file system has no working locks".to_owned())
            }
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::SystemIoFailure) => Self::Unusable(format!("{error} (the disk may be full or failing)")),
            // Our statements are fixed, so a missing row, table or column, or a value of the wrong type, is damage.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Unusable(error.to_string()),
        }
    }
}
