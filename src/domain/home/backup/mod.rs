//! A whole home as one tar file, and back.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use strum::VariantArray as _;
use walkdir::WalkDir;

use crate::base::model::{SoulFile, Timestamp};
use crate::base::os::disk;
use crate::base::os::home::Home;
use crate::domain::context::Context;
use crate::store::Store;

const MARKER: &str = "mudpuppy-backup-1";
/// Where the Markdown of a workspace outside the home goes. A restore does not write outside the home.
pub const OUTSIDE_WORKSPACE: &str = "workspace-copy";
const DATABASE: &str = "data/mudpuppy.db";

/// Returns how many files it holds.
pub fn write(context: &Context, target: &Path, with_secrets: bool) -> Result<usize> {
    ensure!(
        target.symlink_metadata().is_err(),
        "{} is there already; name a new file",
        target.display()
    );
    let (home, target) = (&context.home, std::path::absolute(target)?);
    let workspace = home.workspace(context.config()?.workspace.as_deref());
    let name_of = |path: &Path| {
        path.strip_prefix(home.root())
            .map(Path::to_owned)
            .or_else(|_| {
                path.strip_prefix(&workspace)
                    .map(|inside| Path::new(OUTSIDE_WORKSPACE).join(inside))
            })
    };
    let scratch = disk::scratch_folder(&home.data())?;

    // These are replaced by rename or only appended to, so an open file and its length fix them as the database has them.
    let guarded = SoulFile::VARIANTS
        .iter()
        .map(|file| workspace.join(file.filename()));
    let tied: Vec<PathBuf> = guarded
        .chain([home.config(), home.rules(), home.audit_log()])
        .collect();
    let (frozen, mut files) = context.store.write(|tx| {
        let paths = tied.iter().cloned().chain(tx.audit_archives()?);
        Ok((
            tx.freeze()?,
            paths
                .filter_map(|path| opened(&path).transpose())
                .collect::<Result<Vec<_>>>()?,
        ))
    })?;
    frozen.copy_to(&scratch.path().join("copy.db"))?;
    files.extend(
        opened(&scratch.path().join("copy.db"))?
            .map(|(_, file, length)| (home.database(), file, length)),
    );

    let walk = |root: &Path| {
        WalkDir::new(root).into_iter().filter_entry(|entry| {
            entry.path() != home.data() && entry.file_name() != "node_modules"
        })
    };
    // The workspace is walked by itself too, since it may be a symlink.
    let is_inside = workspace.canonicalize().is_ok_and(|real| {
        home.root()
            .canonicalize()
            .is_ok_and(|root| real.starts_with(root))
    });
    let is_wanted = |entry: &walkdir::DirEntry| {
        is_inside
            || entry
                .path()
                .extension()
                .is_some_and(|ending| ending == "md")
    };
    let in_workspace = walk(&workspace)
        .filter(|entry| workspace.exists() && entry.as_ref().map_or(true, is_wanted));
    let mut others = BTreeSet::new();
    for entry in walk(home.root()).chain(in_workspace) {
        let path = entry?.into_path();
        let is_secret = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("secrets.env"));
        others.extend(
            (path.is_file() && !tied.contains(&path) && (with_secrets || !is_secret))
                .then_some(path),
        );
    }

    let staged = disk::scratch_file(target.parent().unwrap_or(&target))
        .with_context(|| disk::failed("write", &target))?;
    let (mut archive, mut count) = (tar::Builder::new(BufWriter::new(staged.as_file())), 0);
    let mut add = |name: &Path, length: u64, content: &mut dyn Read| {
        let mut header = tar::Header::new_gnu();
        header.set_size(length);
        header.set_mode(0o600);
        header.set_mtime(Timestamp::now().0.unsigned_abs() / 1000);
        // A file that has shrunk meanwhile must not shift all that follows it.
        archive
            .append_data(
                &mut header,
                name,
                content.chain(std::io::repeat(b'\n')).take(length),
            )
            .with_context(|| disk::failed("write", &target))
    };
    add(Path::new(MARKER), 0, &mut std::io::empty())?;
    for file in files
        .into_iter()
        .map(Ok)
        .chain(others.iter().filter_map(|path| opened(path).transpose()))
    {
        let (path, mut file, length) = file?;
        add(&name_of(&path)?, length, &mut file)?;
        count += 1;
    }
    add(Path::new(MARKER), 0, &mut std::io::empty())?;
    archive
        .into_inner()?
        .into_inner()
        .map_err(|error| error.into_error())
        .and_then(File::sync_all)
        .with_context(|| disk::failed("write", &target))?;
    staged
        .persist_noclobber(&target)
        .with_context(|| disk::failed("write", &target))?;
    Ok(count)
}

fn opened(path: &Path) -> Result<Option<(PathBuf, File, u64)>> {
    let file =
        disk::unless_missing(File::open(path)).with_context(|| disk::failed("read", path))?;
    file.map(|file| {
        Ok((
            path.to_owned(),
            file.metadata().map(|about| about.len())?,
            file,
        ))
    })
    .transpose()
    .map(|found| found.map(|(path, length, file)| (path, file, length)))
}

/// The backup is unpacked and checked before `confirm` is asked. Returns where the home that was there has been moved.
pub fn restore(
    home: &Home,
    source: &Path,
    confirm: impl FnOnce() -> Result<()>,
) -> Result<Option<PathBuf>> {
    let root = home.root().canonicalize().unwrap_or(home.root().to_owned());
    let parent = root.parent().context("the home cannot be /")?;
    disk::create_folder(parent)?;
    let staged = disk::scratch_folder(parent)?;
    let new = Home::at(&staged.path().join("home"))?;
    let refusal = || {
        format!(
            "{} cannot be restored, and nothing was changed",
            source.display()
        )
    };
    unpack(source, &new).with_context(refusal)?;
    Store::open(&new)
        .and_then(|store| {
            store
                .damage()
                .map_or(Ok(()), |damage| bail!("its database is damaged: {damage}"))
        })
        .with_context(refusal)?;
    let in_use = format!(
        "{} is in use; close its consoles, daemon and agents, or restore into another --home",
        root.display()
    );
    ensure!(!Store::is_in_use(home), in_use);
    confirm()?;
    ensure!(!Store::is_in_use(home), in_use);
    if let Some(secrets) = disk::read(&home.secrets(), 1 << 20)? {
        disk::create_if_missing(&new.secrets(), &secrets)?;
    }
    let mut aside = format!(
        "{}.before-restore-{}",
        root.display(),
        Timestamp::now().local("%Y%m%d-%H%M%S")
    );
    while Path::new(&aside).exists() {
        aside.push('_');
    }
    let has_content = fs::read_dir(&root).is_ok_and(|mut entries| entries.next().is_some());
    if has_content {
        fs::rename(&root, &aside).with_context(|| disk::failed("move", &root))?;
    }
    fs::rename(new.root(), &root).with_context(|| {
        format!(
            "{}; what was there is in {aside}",
            disk::failed("write", &root)
        )
    })?;
    Ok(has_content.then(|| aside.into()))
}

/// The marker stands at both ends, so that a file which was cut off between two entries is noticed too.
fn unpack(source: &Path, new: &Home) -> Result<()> {
    let (mut archive, mut markers) = (tar::Archive::new(BufReader::new(File::open(source)?)), 0);
    for entry in archive.entries()? {
        let mut entry = entry
            .ok()
            .context("it is not a mudpuppy backup, or it is damaged")?;
        let name = entry.path()?.into_owned();
        let is_plain = entry.header().entry_type().is_file()
            && name
                .components()
                .all(|part| matches!(part, std::path::Component::Normal(_)));
        markers += usize::from(name == Path::new(MARKER));
        ensure!(markers > 0 && is_plain, "it is not a mudpuppy backup");
        if name != Path::new(MARKER) {
            let path = new.root().join(name);
            path.parent().map_or(Ok(()), disk::create_folder)?;
            let mut file = disk::open_private(&path)?;
            std::io::copy(&mut entry, &mut file).and_then(|_| file.sync_all())?;
        }
    }
    ensure!(
        markers == 2 && new.root().join(DATABASE).exists(),
        "it is not a whole mudpuppy backup"
    );
    Ok(())
}
