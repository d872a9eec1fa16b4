//! Downloads the model from the Hugging Face hub or a mirror of it.

use std::env;
use std::io::{Read, Write as _};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use reqwest::blocking::{Client, Response};

use super::files::{CHUNK_BYTES, ModelFile, REPOSITORY, REVISION, VOCABULARY, WEIGHTS};
use crate::base::os::disk::{self, failure_message};

const DEFAULT_HUB: &str = "https://huggingface.co";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// This applies to each read, so a slow download can finish and a stalled one does not hang.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const RETRY_ADVICE: &str = "check the network (and HF_ENDPOINT, if you use a mirror), then run \
     `mudpuppy memory model pull` again";

/// Downloads the files that are missing or damaged. `progress` gets the bytes done and the total.
/// This blocks, so it must not be called from async code.
pub fn pull(folder: &Path, progress: &mut dyn FnMut(u64, u64)) -> Result<()> {
    download_missing(folder, &[VOCABULARY, WEIGHTS], request, progress)
}

fn request(file: &ModelFile) -> Result<Response> {
    let mirror = env::var("HF_ENDPOINT")
        .ok()
        .filter(|mirror| !mirror.is_empty());
    let hub = mirror
        .as_deref()
        .unwrap_or(DEFAULT_HUB)
        .trim_end_matches('/');
    let client = Client::builder()
        .user_agent(concat!("mudpuppy/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(READ_TIMEOUT)
        .build()?;
    let url = format!("{hub}/{REPOSITORY}/resolve/{REVISION}/{}", file.hub_path);
    let response = client.get(url).send().and_then(Response::error_for_status);
    // The address of a mirror may hold a token, so it is kept out of the error.
    Ok(response.map_err(reqwest::Error::without_url)?)
}

/// Does the work of `pull`. Tests pass their own `open` in place of the network.
fn download_missing<R: Read>(
    folder: &Path,
    files: &[ModelFile],
    open: impl Fn(&ModelFile) -> Result<R>,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<()> {
    disk::create_folder(folder)?;
    let total = files.iter().map(|file| file.size).sum();
    let mut done = 0;
    progress(done, total);
    for file in files {
        // A file that is missing or cannot be read is downloaded like a damaged one.
        let is_intact = file.matches(&file.path_in(folder)).unwrap_or(false);
        if !is_intact {
            let body = open(file)
                .with_context(|| format!("cannot download {} ({RETRY_ADVICE})", file.hub_path))?;
            save(folder, file, body, |received| {
                progress(done + received, total)
            })?;
        }
        done += file.size;
        progress(done, total);
    }
    Ok(())
}

/// Writes `body` to a temporary file, and renames that once its checksum is right. So no other
/// process can see a partial download.
fn save(
    folder: &Path,
    file: &ModelFile,
    mut body: impl Read,
    mut progress: impl FnMut(u64),
) -> Result<()> {
    let name = file.hub_path;
    let path = file.path_in(folder);
    let cannot_write = || failure_message("write", &path);
    let mut temporary = disk::temp_file_in(folder).with_context(cannot_write)?;
    let mut buffer = vec![0; CHUNK_BYTES];
    let mut received = 0;
    loop {
        let count = body
            .read(&mut buffer)
            .with_context(|| format!("the download of {name} was interrupted ({RETRY_ADVICE})"))?;
        if count == 0 {
            break;
        }
        received += count as u64;
        ensure!(
            received <= file.size,
            "the server sent more than the {} bytes of {name}; {RETRY_ADVICE}",
            file.size
        );
        temporary
            .write_all(&buffer[..count])
            .with_context(cannot_write)?;
        progress(received);
    }
    let is_intact = file
        .matches(temporary.path())
        .with_context(|| disk::failure_message("read", temporary.path()))?;
    ensure!(
        is_intact,
        "the download of {name} is incomplete or has the wrong checksum and was discarded; \
         {RETRY_ADVICE}"
    );
    temporary.as_file().sync_all().with_context(cannot_write)?;
    temporary.persist(&path).with_context(cannot_write)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::{fs, io};

    use super::*;

    const ABC: ModelFile = ModelFile {
        hub_path: "onnx/abc",
        size: 3,
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };

    #[test]
    fn a_damaged_file_is_replaced_and_an_intact_one_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("abc"), "abd").unwrap();
        let mut last_progress = (0, 0);
        let mut record = |done, total| last_progress = (done, total);
        let online = |_: &ModelFile| Ok(&b"abc"[..]);
        download_missing(folder.path(), &[ABC], online, &mut record).unwrap();
        assert_eq!(fs::read(folder.path().join("abc")).unwrap(), b"abc");
        assert_eq!(last_progress, (3, 3));

        let offline = |_: &ModelFile| -> Result<io::Empty> { anyhow::bail!("offline") };
        download_missing(folder.path(), &[ABC], offline, &mut |_, _| ()).unwrap();
    }

    #[test]
    fn a_wrong_short_or_endless_download_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let bodies: [(Box<dyn Read>, _); 3] = [
            (Box::new(&b"abd"[..]), "wrong checksum"),
            (Box::new(&b"ab"[..]), "wrong checksum"),
            (Box::new(io::repeat(0)), "more than the 3 bytes"),
        ];
        for (body, cause) in bodies {
            let error = save(folder.path(), &ABC, body, |_| ()).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
        }
    }
}
