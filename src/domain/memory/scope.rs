//! Where a memory applies: in one project, or everywhere. A scope is a project's folder, or `None`
//! for global.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::acts::describe_ids;
use super::{MemoryWriter, project};
use crate::base::model::session::folder_name;
use crate::base::model::{Memory, MemoryEventKind, MemoryKind, MemoryStatus};
use crate::base::os::home::Home;
use crate::store::Store;
use crate::store::audit::AuditEvent;

pub const GLOBAL: &str = "global";
/// A word of a filter that starts like this names a scope, as in `in:shop`.
const FILTER_PREFIX: &str = "in:";

/// The project's folder name, or `global`.
pub fn name(scope: Option<&str>) -> &str {
    scope.map_or(GLOBAL, folder_name)
}

/// The word that narrows the list of memories to this scope.
pub fn filter_word(scope: Option<&str>) -> String {
    format!("{FILTER_PREFIX}{}", as_one_word(name(scope)))
}

/// Returns the name in a word such as `in:shop`.
pub fn name_in_filter(word: &str) -> Option<&str> {
    let (prefix, name) = word.split_at_checked(FILTER_PREFIX.len())?;
    prefix.eq_ignore_ascii_case(FILTER_PREFIX).then_some(name)
}

/// Lists the scopes with this name. If there is none, the name may be half typed, so this lists
/// those whose names start with it.
pub(super) fn matching(store: &Store, typed: &str) -> Result<Vec<Option<String>>> {
    let typed = as_one_word(typed);
    let word_of = |scope: &Option<String>| as_one_word(name(scope.as_deref()));
    let mut scopes = vec![None];
    scopes.extend(store.known_projects()?.into_iter().map(Some));
    scopes.retain(|scope| word_of(scope).starts_with(&typed));
    if scopes.iter().any(|scope| word_of(scope) == typed) {
        scopes.retain(|scope| word_of(scope) == typed);
    }
    Ok(scopes)
}

fn as_one_word(name: &str) -> String {
    name.to_lowercase().replace(char::is_whitespace, "-")
}

/// Reads a scope as the owner types it: `global`, the name of a known project, or a folder.
pub fn parse(store: &Store, home: &Home, typed: &str) -> Result<Option<String>> {
    let typed = typed.trim();
    if typed.eq_ignore_ascii_case(GLOBAL) {
        return Ok(None);
    }
    let mut projects = store.known_projects()?;
    // The working folder may have been removed, which only means that it is no candidate.
    projects.extend(project::current().ok().filter(|it| !projects.contains(it)));
    // A project's folder may be gone while its memories remain.
    projects.retain(|project| {
        project == typed || as_one_word(folder_name(project)) == as_one_word(typed)
    });
    ensure!(
        projects.len() < 2,
        "several projects are called {typed}: {}; give the folder",
        projects.join(", ")
    );
    if let Some(project) = projects.pop() {
        return Ok(Some(project));
    }
    let folder = if typed.starts_with('~') {
        home.resolve(typed)
    } else {
        Path::new(typed).to_owned()
    };
    if !folder.is_dir() {
        bail!(
            "`{typed}` is neither a known project nor a folder; \
             give `global`, a project's name, or its folder"
        );
    }
    project::root_of(&folder).map(Some)
}

/// Lists the other facts that say the same as `memory` to some of the same agents.
///
/// A copy in another project is not among them, because "Uses npm" may well be true there.
pub fn copies_of(store: &Store, memory: &Memory) -> Result<Vec<Memory>> {
    let mut copies = copies_in(store, memory, memory.project.as_deref())?;
    copies.retain(|copy| copy.status() != MemoryStatus::Rejected);
    Ok(copies)
}

/// Lists the copies that the owner has rejected where a memory with this scope applies.
pub fn rejected_copies(store: &Store, memory: &Memory, scope: Option<&str>) -> Result<Vec<Memory>> {
    let mut copies = copies_in(store, memory, scope)?;
    copies.retain(|copy| copy.status() == MemoryStatus::Rejected);
    Ok(copies)
}

fn copies_in(store: &Store, memory: &Memory, scope: Option<&str>) -> Result<Vec<Memory>> {
    if memory.kind != MemoryKind::Fact {
        return Ok(Vec::new());
    }
    let mut copies = store.memories_with_normalized_hash(&store.normalized_hash_of(memory.id)?)?;
    copies.retain(|other| {
        other.id != memory.id
            && other.kind == MemoryKind::Fact
            && other.fields.may_share_subject(&memory.fields)
            && scope.is_none_or(|project| other.belongs_in(project))
    });
    Ok(copies)
}

/// Names memories with their scopes, as in "4 (global), 9 (shop)".
pub fn describe_copies(copies: &[Memory]) -> String {
    let describe = |copy: &Memory| format!("{} ({})", copy.id, name(copy.project.as_deref()));
    copies.iter().map(describe).collect::<Vec<_>>().join(", ")
}

impl MemoryWriter<'_> {
    /// Moves memories to a scope, and leaves their trust as it is.
    pub fn change_scope(&mut self, ids: &[i64], scope: Option<&str>) -> Result<String> {
        let mut to_move = Vec::new();
        for &id in ids {
            let memory = self.find_editable(id)?;
            ensure!(
                memory.kind == MemoryKind::Fact,
                "memory {id} is a journal entry, which stays with its project"
            );
            let rejected = rejected_copies(self.tx, &memory, scope)?;
            ensure!(
                rejected.is_empty() || memory.status() == MemoryStatus::Rejected,
                "you marked the same as not true in {}, so memory {id} was not moved; \
                 confirm or forget that first",
                describe_copies(&rejected)
            );
            if memory.project.as_deref() != scope {
                to_move.push(memory);
            }
        }
        ensure!(
            !to_move.is_empty(),
            "the scope of {} is {} already, so nothing was changed",
            describe_ids(ids),
            name(scope)
        );

        let moved: Vec<_> = to_move.iter().map(|memory| memory.id).collect();
        let label = match scope {
            Some(project) => format!("Limited {} to {project}", describe_ids(&moved)),
            None => format!("Made {} global", describe_ids(&moved)),
        };
        self.begin_act(&label, None)?;
        for memory in to_move {
            self.tx.set_memory_project(memory.id, scope)?;
            let moved = MemoryEventKind::Moved {
                from: memory.project,
                to: scope.map(str::to_owned),
            };
            self.record(memory.id, [moved])?;
        }
        self.audit(AuditEvent::OwnerMemoryScope, &moved)?;
        Ok(label)
    }
}
