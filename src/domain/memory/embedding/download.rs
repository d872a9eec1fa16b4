//! Fetches the model from the Hugging Face hub or a mirror of it.

use std::env;
use std::io::{Read, Write as _};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use reqwest::blocking::{Client, Response};

use super::files::{Pinned, REPOSITORY, REVISION, VOCABULARY, WEIGHTS};
use crate::base::os::disk::{self, failed};

const HUB: &str = "https://huggingface.co";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Applies to each read, so a slow line finishes and a dead one does not hang.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);
const ADVICE: &str =
    "check the network and HF_ENDPOINT, then run `mudpuppy memory model pull` again";

/// Fetches what is missing or damaged, and reports bytes done and bytes in all.
/// It blocks, so it must not be called from async code.
pub fn pull(folder: &Path, progress: &mut dyn FnMut(u64, u64)) -> Result<()> {
    complete(folder, &[VOCABULARY, WEIGHTS], request, progress)
}

fn request(file: &Pinned) -> Result<Response> {
    let mirror = env::var("HF_ENDPOINT")
        .ok()
        .filter(|mirror| !mirror.is_empty());
    let hub = mirror.as_deref().unwrap_or(HUB).trim_end_matches('/');
    let client = Client::builder()
        .user_agent(concat!("mudpuppy/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(SILENCE_TIMEOUT)
        .build()?;
    let response = client
        .get(format!(
            "{hub}/{REPOSITORY}/resolve/{REVISION}/{}",
            file.hub_path
        ))
        .send();
    // A mirror's address may hold a token.
    Ok(response
        .and_then(Response::error_for_status)
        .map_err(reqwest::Error::without_url)?)
}

fn complete<R: Read>(
    folder: &Path,
    files: &[Pinned],
    open: impl Fn(&Pinned) -> Result<R>,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<()> {
    disk::create_folder(folder)?;
    let total = files.iter().map(|file| file.size).sum();
    let mut done = 0;
    progress(done, total);
    for file in files {
        if !file.matches(&file.path_in(folder)).unwrap_or(false) {
            let body = open(file)
                .with_context(|| format!("cannot download {} ({ADVICE})", file.hub_path))?;
            save(folder, file, body, |received| {
                progress(done + received, total)
            })?;
        }
        done += file.size;
        progress(done, total);
    }
    Ok(())
}

/// The file gets its name only once it verifies, so no reader sees a part of it.
fn save(
    folder: &Path,
    file: &Pinned,
    mut body: impl Read,
    mut progress: impl FnMut(u64),
) -> Result<()> {
    let (name, path) = (file.hub_path, file.path_in(folder));
    let unwritable = || failed("write", &path);
    let mut staged = crate::base::os::disk::scratch_file(folder).with_context(unwritable)?;
    let mut buffer = vec![0; 64 << 10];
    let mut received = 0;
    loop {
        let count = body
            .read(&mut buffer)
            .with_context(|| format!("the download of {name} broke off ({ADVICE})"))?;
        if count == 0 {
            break;
        }
        received += count as u64;
        ensure!(
            received <= file.size,
            "the server sent more than the {} bytes of {name}; {ADVICE}",
            file.size
        );
        staged
            .write_all(&buffer[..count])
            .with_context(unwritable)?;
        progress(received);
    }
    let verified = file.matches(staged.path()).with_context(unwritable)?;
    ensure!(
        verified,
        "the download of {name} has the wrong checksum and was discarded; {ADVICE}"
    );
    staged.as_file().sync_all().with_context(unwritable)?;
    staged.persist(&path).with_context(unwritable)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::{fs, io};

    use super::*;

    const ABC: Pinned = Pinned {
        hub_path: "onnx/abc",
        size: 3,
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };

    #[test]
    fn a_damaged_file_is_replaced_and_a_sound_one_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("abc"), "abd").unwrap();
        let mut last = (0, 0);
        complete(
            folder.path(),
            &[ABC],
            |_| Ok(&b"abc"[..]),
            &mut |done, total| last = (done, total),
        )
        .unwrap();
        assert_eq!(fs::read(folder.path().join("abc")).unwrap(), b"abc");
        assert_eq!(last, (3, 3));
        complete::<io::Empty>(
            folder.path(),
            &[ABC],
            |_| anyhow::bail!("offline"),
            &mut |_, _| (),
        )
        .unwrap();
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
            assert!(
                save(folder.path(), &ABC, body, |_| ())
                    .unwrap_err()
                    .to_string()
                    .contains(cause)
            );
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
        }
    }
}
