//! A store's hold on its folder: the lock, and whether the files there are still the ones that it has open.

use std::{
    fs::{self, File, Metadata, TryLockError},
    io::{self, Seek, Write},
    path::{self, Path, PathBuf},
};

use super::{
    error::Fault,
    files::{self, DATABASE_FILE, INDEX_FILE, LOCK_FILE, LOG_FILE, READERS_FILE},
};

const FILES: [&str; 5] = [LOCK_FILE, DATABASE_FILE, LOG_FILE, INDEX_FILE, READERS_FILE];

pub(super) struct Folder {
    /// Absolute, since the working directory may be removed with it.
    path: PathBuf,
    lock: File,
    /// The inodes of [`FILES`].
    own: [Option<u64>; FILES.len()],
}

impl Folder {
    /// Makes the folder if there is none.
    pub(super) fn lock(dir: &Path) -> Result<Self, Fault> {
        if dir.exists() && !dir.is_dir() {
            return Err(Fault::Unusable("that is a file, and a store is a folder".to_owned()));
        }
        Ok(Self { lock: lock(dir)?, path: path::absolute(dir)?, own: [None; FILES.len()] })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn commits_seen(&self) -> io::Result<u64> {
        files::commits_seen(&self.lock)
    }

    /// Not synced: a count that lags behind the database only notices less.
    pub(super) fn note_commits(&mut self, commits: u64) -> io::Result<()> {
        self.lock.rewind()?;
        self.lock.write_all(format!("{commits:020}\n").as_bytes())
    }

    /// Takes the files that are there now as the store's own.
    pub(super) fn adopt_files(&mut self) {
        self.own = self.inodes();
    }

    pub(super) fn is_intact(&self) -> bool {
        self.inodes() == self.own
    }

    /// Makes and locks the folder again, unless another store has moved in.
    pub(super) fn reclaim(&mut self) -> Result<(), Fault> {
        let found = self.inodes();
        if found.iter().zip(self.own).any(|(&found, own)| found.is_some() && found != own) {
            return Err(Fault::Unusable("other files have taken its place".to_owned()));
        }
        if found[0].is_none() {
            self.lock = lock(&self.path)?;
            self.own[0] = self.inodes()[0];
        }
        Ok(())
    }

    /// Removes one of [`FILES`], if it is there.
    pub(super) fn remove(&self, name: &str) -> io::Result<()> {
        let path = self.path.join(name);
        if path.exists() { fs::remove_file(path) } else { Ok(()) }
    }

    /// It opens no file, because closing one would release SQLite's locks on it.
    fn inodes(&self) -> [Option<u64>; FILES.len()] {
        FILES.map(|name| self.path.join(name).metadata().ok().as_ref().map(inode))
    }
}

fn lock(dir: &Path) -> Result<File, Fault> {
    fs::create_dir_all(dir)?;
    let lock = File::options().create(true).truncate(false).read(true).write(true).open(dir.join(LOCK_FILE))?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Fault::Locked,
        TryLockError::Error(error) => Fault::NoLocks(error.to_string()),
    })?;
    Ok(lock)
}

#[cfg(unix)]
fn inode(file: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(file)
}

/// Windows lets nobody remove a database that is open.
#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}
