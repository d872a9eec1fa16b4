//! The folder of one release.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::support::Home;

pub struct Release {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// The injected clock when the home was packed, at which its requests are still waiting.
    pub now: i64,
    /// The folder that the home's project rules name. It does not have to exist.
    pub project: String,
}

fn releases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/releases")
}

impl Release {
    pub fn all() -> Vec<Self> {
        let releases: Vec<_> = fs::read_dir(releases_folder())
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_dir())
            .map(Self::at)
            .collect();
        assert!(!releases.is_empty(), "there is no release to check against");
        releases
    }

    pub fn named(name: &str) -> Self {
        Self::at(releases_folder().join(name))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.join(relative)
    }

    pub fn manifest(&self) -> Manifest {
        serde_json::from_slice(&fs::read(self.path("manifest.json")).unwrap()).unwrap()
    }

    /// The home is kept as a tar file because git would drop its file modes and empty folders.
    pub fn pack_home(&self, home: &Home) {
        home.sql("PRAGMA wal_checkpoint(TRUNCATE)");
        let root = home.path("");
        let mut archive = tar::Builder::new(File::create(self.path("home.tar")).unwrap());
        for entry in walkdir::WalkDir::new(&root)
            .min_depth(1)
            .sort_by_file_name()
        {
            let entry = entry.unwrap();
            let name = entry.path().strip_prefix(&root).unwrap();
            let is_transient = ["-wal", "-shm", ".lock"]
                .iter()
                .any(|suffix| name.to_string_lossy().ends_with(suffix));
            if is_transient {
                continue;
            }
            let mut header = tar::Header::new_gnu();
            header.set_metadata(&entry.metadata().unwrap());
            header.set_uid(0);
            header.set_gid(0);
            let content = if entry.file_type().is_dir() {
                Vec::new()
            } else {
                fs::read(entry.path()).unwrap()
            };
            archive
                .append_data(&mut header, name, content.as_slice())
                .unwrap();
        }
        archive.finish().unwrap();
    }

    pub fn unpack_home(&self, home: &Home) {
        let mut archive = tar::Archive::new(File::open(self.path("home.tar")).unwrap());
        archive.unpack(home.path("")).unwrap();
    }
}
