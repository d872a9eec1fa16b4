//! Works out which of the log's origins belong to the project or the session that the owner named.
//!
//! Names are compared after masking. Otherwise repeated searches could spell out a secret.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use crate::base::config::Config;
use crate::base::model::session::folder_name;
use crate::base::model::session::id_in_host;
use crate::base::os::home::expand_tilde;
use crate::base::text::redact::Redactor;
use crate::base::text::{closest, one_line};
use crate::domain::gate::policy::{Disk, PathContext, resolve_symlinks};
use crate::store::Store;
use crate::store::audit::LineOrigin;

const MAX_QUOTED_CHARS: usize = 80;
const MAX_IDS_IN_ERROR: usize = 5;
const SESSIONS_HINT: &str = "`mudpuppy sessions list --all` shows the ids";

/// Finds the one session, on record or only in the log, whose id starts with `typed`. The host's
/// name before the id may be left out.
pub fn find_session(
    store: &Store,
    redactor: &Redactor,
    origins: &HashSet<&LineOrigin>,
    typed: &str,
) -> Result<String> {
    let typed = typed.trim();
    ensure!(
        !typed.is_empty(),
        "the session id is empty; {SESSIONS_HINT}"
    );
    let starts_so = |id: &str| {
        let starts = spellings(id).map(|it| it.get(..typed.len()));
        let mut starts = starts.into_iter().flatten();
        starts.any(|start| start.eq_ignore_ascii_case(typed))
    };
    let on_record = store.agent_sessions_starting_with(typed)?;
    let in_log = origins.iter().filter_map(|it| it.session.as_deref());
    let ids = on_record.iter().map(|it| it.id.as_str()).chain(in_log);
    let mut found: BTreeSet<&str> = ids
        .filter(|id| starts_so(id) && starts_so(&redactor.mask(id)))
        .collect();
    let is_whole_id = |id: &&str| spellings(id).contains(&typed);
    if found.iter().any(is_whole_id) {
        found.retain(is_whole_id);
    }

    let typed = one_line(typed, MAX_QUOTED_CHARS);
    let found: Vec<&str> = found.into_iter().take(MAX_IDS_IN_ERROR).collect();
    match found[..] {
        [] => bail!("no session has the id `{typed}`; {SESSIONS_HINT}"),
        [id] => Ok(id.to_owned()),
        _ => bail!(
            "`{typed}` matches more than one session ({}); type more of it",
            found.join(", ")
        ),
    }
}

/// An id with and without its host's name.
fn spellings(id: &str) -> [&str; 2] {
    [id, id_in_host(id)]
}

/// Picks the origins of one project, which is given by its name or by a folder in it.
///
/// A line that names its project goes by that. Any other line belongs to the project if its working
/// folder is in it, or if its session is.
pub fn origins_in_project<'a>(
    store: &Store,
    redactor: &Redactor,
    origins: &HashSet<&'a LineOrigin>,
    typed: &str,
) -> Result<HashSet<&'a LineOrigin>> {
    let session_projects = store.session_projects()?;
    let in_log = origins.iter().filter_map(|it| it.project.as_deref());
    let on_record = session_projects.iter().map(|(_, project)| project.as_str());
    let places = RecordedPlaces {
        projects: masked_paths(in_log.chain(on_record), redactor),
        folders: masked_paths(
            origins.iter().filter_map(|it| it.folder.as_deref()),
            redactor,
        ),
    };
    let roots = places.with_other_checkouts(store, places.roots_named_by(typed)?);
    let is_inside = |path: &PathBuf| roots.iter().any(|root| path.starts_with(root));
    let is_project_inside = |project: &str| places.projects.get(project).is_some_and(is_inside);
    let is_place_inside = |origin: &LineOrigin| match (&origin.project, &origin.folder) {
        (Some(project), _) => is_project_inside(project),
        (None, Some(folder)) => places.folders.get(folder.as_str()).is_some_and(is_inside),
        (None, None) => false,
    };

    // Where the database knows a session's project, that overrules a guess from its lines.
    let mut is_session_inside = HashMap::new();
    for origin in origins.iter().filter(|origin| is_place_inside(origin)) {
        is_session_inside.extend(origin.session.as_deref().map(|id| (id, true)));
    }
    for (id, project) in &session_projects {
        is_session_inside.insert(id, is_project_inside(project));
    }
    let belongs = |origin: &&LineOrigin| {
        let session = origin.session.as_deref().unwrap_or_default();
        let goes_by_session = origin.project.is_none();
        is_place_inside(origin)
            || (goes_by_session && is_session_inside.get(session) == Some(&true))
    };
    Ok(origins.iter().copied().filter(belongs).collect())
}

/// Maps each distinct path to its masked form.
fn masked_paths<'a>(
    paths: impl Iterator<Item = &'a str>,
    redactor: &Redactor,
) -> HashMap<&'a str, PathBuf> {
    let distinct: HashSet<&str> = paths.collect();
    let with_mask = |path| (path, redactor.mask(path).into_inner().into());
    distinct.into_iter().map(with_mask).collect()
}

struct RecordedPlaces<'a> {
    projects: HashMap<&'a str, PathBuf>,
    /// The working folders of the calls that name no project.
    folders: HashMap<&'a str, PathBuf>,
}

impl RecordedPlaces<'_> {
    /// The top folders of the projects that `typed` means. Several projects may share a name.
    fn roots_named_by(&self, typed: &str) -> Result<BTreeSet<PathBuf>> {
        ensure!(
            !typed.is_empty(),
            "the project is empty; give its name or its folder"
        );
        let named = called(typed, self.projects.values().map(PathBuf::as_path));
        if !named.is_empty() {
            return Ok(named);
        }
        let folder = std::path::absolute(expand_tilde(Path::new(typed)))
            .context("cannot find the current folder; give the project's whole path")?;
        let folder = resolve_symlinks(&folder);
        let root = self.root_around(&folder);
        let mut recorded = self.projects.values().chain(self.folders.values());
        // A misspelt name is a folder that does not exist, and must not mean the project around it.
        let is_path = typed.contains('/');
        if folder.is_dir() || (is_path && recorded.any(|path| path.starts_with(root))) {
            return Ok(BTreeSet::from([root.to_owned()]));
        }

        // Older releases recorded only working folders, so the name may be part of one.
        let named = called(typed, self.folders.values().flat_map(|it| it.ancestors()));
        if !named.is_empty() {
            return Ok(named);
        }

        let names = self.projects.values().filter_map(|path| path.to_str());
        let advice = match closest(folder_name(typed), names.map(folder_name)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "`mudpuppy sessions list --all` shows the projects".to_owned(),
        };
        let typed = one_line(typed, MAX_QUOTED_CHARS);
        bail!("`{typed}` is neither a project on record nor a folder; {advice}")
    }

    /// The nearest repository or recorded project around a folder, or else that folder.
    fn root_around<'a>(&self, folder: &'a Path) -> &'a Path {
        let user_home = resolve_symlinks(&std::env::home_dir().unwrap_or_default());
        let is_root = |path: &&Path| {
            // A repository of dotfiles in the home folder is no project.
            let is_repository = path.join(".git").exists() && !user_home.starts_with(path);
            is_repository || self.projects.values().any(|project| project == path)
        };
        folder.ancestors().find(is_root).unwrap_or(folder)
    }

    /// Adds the recorded projects that are worktrees of the same repository as one of `roots`.
    fn with_other_checkouts(&self, store: &Store, roots: BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let mut all = roots.clone();
        for root in roots.iter().filter(|root| root.join(".git").exists()) {
            let at_root = PathContext::new(store.home(), &Config::default(), root, Disk::Local);
            for project in self.projects.values() {
                // The gate takes a call in another checkout of its project to be in that checkout.
                let from_project = at_root.clone().in_project(Some(project.clone()));
                if from_project.project_name() == at_root.project_name() {
                    all.insert(project.clone());
                }
            }
        }
        all
    }
}

/// Picks the paths whose last part is `name`, in any letter case.
fn called<'a>(name: &str, paths: impl Iterator<Item = &'a Path>) -> BTreeSet<PathBuf> {
    let name = name.to_lowercase();
    let has_name = |path: &&Path| {
        let last_part = path.file_name().map(|it| it.to_string_lossy());
        last_part.is_some_and(|it| it.to_lowercase() == name)
    };
    paths.filter(has_name).map(Path::to_owned).collect()
}
