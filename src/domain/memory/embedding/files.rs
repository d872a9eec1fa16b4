//! Lists the files that make up the model, finds them on disk and verifies them.

use std::fs::File;
use std::io::{self, BufRead as _, BufReader, Read as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use sha2::{Digest as _, Sha256};

use crate::base::os::platform;

pub(super) const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
pub(super) const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
/// How much of a file is read at a time.
pub(super) const CHUNK_BYTES: usize = 64 * 1024;

/// A file of the model. Its checksum is fixed, because vectors from different versions of a model
/// cannot be compared.
pub(super) struct ModelFile {
    /// The path in the Hugging Face repository.
    pub(super) hub_path: &'static str,
    pub(super) size: u64,
    pub(super) sha256: &'static str,
}

pub(super) const WEIGHTS: ModelFile = ModelFile {
    hub_path: "onnx/model_quantized.onnx",
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};

pub(super) const VOCABULARY: ModelFile = ModelFile {
    hub_path: "tokenizer.json",
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

impl ModelFile {
    /// Returns where the file is or belongs. That is directly in `folder`, unless `folder` is a
    /// clone of the repository and has the file in a subfolder.
    pub(super) fn path_in(&self, folder: &Path) -> PathBuf {
        let cloned = folder.join(self.hub_path);
        let flat = folder.join(cloned.file_name().unwrap_or_default());
        if !flat.is_file() && cloned.is_file() {
            cloned
        } else {
            flat
        }
    }

    /// Whether the file at `path` has the expected size and checksum.
    pub(super) fn matches(&self, path: &Path) -> io::Result<bool> {
        // Checking the size first also avoids opening a named pipe, which would block.
        if path.metadata()?.len() != self.size {
            return Ok(false);
        }
        let file = File::open(path)?.take(self.size);
        let mut reader = BufReader::with_capacity(CHUNK_BYTES, file);
        let mut hash = Sha256::new();
        loop {
            let chunk = reader.fill_buf()?;
            if chunk.is_empty() {
                break;
            }
            hash.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Ok(hex::encode(hash.finalize()) == self.sha256)
    }
}

/// Returns the default folder for the model. It is outside the home, so that all homes can
/// share one download.
pub fn cache_folder() -> Result<PathBuf> {
    let cache = platform::cache_folder().context(
        "cannot find a cache folder for the model; set HOME, XDG_CACHE_HOME or memory.modelDir",
    )?;
    Ok(cache
        .join("mudpuppy/models")
        .join(format!("all-MiniLM-L6-v2-{}", &REVISION[..12])))
}

/// Whether all files of the model exist. Their content is not checked until the model is loaded.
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
