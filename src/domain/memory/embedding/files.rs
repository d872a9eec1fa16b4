//! Which files make up the model, and where they are kept.

use std::fs::File;
use std::io::{self, BufRead as _, Read as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use sha2::{Digest as _, Sha256};

pub(super) const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
pub(super) const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

/// A file whose every byte is fixed, since vectors from two models cannot be compared.
pub(super) struct Pinned {
    pub(super) hub_path: &'static str,
    pub(super) size: u64,
    pub(super) sha256: &'static str,
}

pub(super) const WEIGHTS: Pinned = Pinned {
    hub_path: "onnx/model_quantized.onnx",
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};

pub(super) const VOCABULARY: Pinned = Pinned {
    hub_path: "tokenizer.json",
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

impl Pinned {
    /// Directly in the folder, unless it is only where a clone of the hub's repository has it.
    pub(super) fn path_in(&self, folder: &Path) -> PathBuf {
        let cloned = folder.join(self.hub_path);
        let flat = folder.join(cloned.file_name().unwrap_or_default());
        if !flat.is_file() && cloned.is_file() {
            cloned
        } else {
            flat
        }
    }

    pub(super) fn matches(&self, path: &Path) -> io::Result<bool> {
        // The size comes first, which also avoids opening a pipe.
        if path.metadata()?.len() != self.size {
            return Ok(false);
        }
        let (mut hash, mut file) = (
            Sha256::new(),
            io::BufReader::with_capacity(1 << 16, File::open(path)?.take(self.size)),
        );
        while let chunk @ [_, ..] = file.fill_buf()? {
            let length = chunk.len();
            hash.update(chunk);
            file.consume(length);
        }
        Ok(hex::encode(hash.finalize()) == self.sha256)
    }
}

/// Outside the mudpuppy home, so that every home shares one download.
pub fn cache_folder() -> Result<PathBuf> {
    let cache = crate::base::os::platform::cache_folder().context(
        "cannot find a cache folder for the model; set HOME, XDG_CACHE_HOME or memory.modelDir",
    )?;
    Ok(cache
        .join("mudpuppy/models")
        .join(format!("all-MiniLM-L6-v2-{}", &REVISION[..12])))
}

/// Looks at names only; loading checks the content.
pub fn is_present(folder: &Path) -> bool {
    [WEIGHTS, VOCABULARY]
        .iter()
        .all(|file| file.path_in(folder).is_file())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn both_files_are_needed_in_either_layout() {
        for weights in ["model_quantized.onnx", "onnx/model_quantized.onnx"] {
            let folder = tempfile::tempdir().unwrap();
            fs::create_dir(folder.path().join("onnx")).unwrap();
            fs::write(folder.path().join(weights), "").unwrap();
            assert!(!is_present(folder.path()));
            fs::write(folder.path().join("tokenizer.json"), "").unwrap();
            assert!(is_present(folder.path()));
        }
    }
}
