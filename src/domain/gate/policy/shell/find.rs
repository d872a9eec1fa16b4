//! `find`, and the paths that a search hands to another program.

use std::path::PathBuf;
use std::rc::Rc;

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use super::command::basename;
use super::word::Arg;
use super::{Stream, Walker};
use crate::base::text::is_among;
use crate::domain::gate::policy::protection::is_credential;
use crate::domain::gate::policy::segment::{Access, Nature, Part, Touch};

const MOST_ENTRIES: usize = 50_000;
const WITH_VALUE: &str = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype -size -perm \
    -user -group -uid -gid -mtime -atime -ctime -mmin -amin -cmin -newer -anewer -cnewer -newermt -newerat -newerct -used -links -inum \
    -samefile -fstype -maxdepth -mindepth -printf";
const WITHOUT_VALUE: &str = "( ) ! , -not -a -and -o -or -print -print0 -ls -prune -quit -true -false -empty -readable -writable -executable \
    -nouser -nogroup -depth -d -daystart -follow -mount -xdev -noleaf -nowarn -warn -ignore_readdir_race";

/// Some of the paths under some folders.
#[derive(Debug)]
pub struct Search {
    roots: Vec<Touch>,
    /// If there are any, the name of each path that is found matches one.
    names: Vec<String>,
    /// Whoever reads what it finds may be led through a symlink.
    follows_links: bool,
}

impl Search {
    pub fn new(roots: &[Touch], names: Vec<String>, follows_links: bool) -> Self {
        Self {
            roots: roots.to_vec(),
            names,
            follows_links,
        }
    }

    /// The roots, and under them the symlinks that would be followed and the credential files that are asked for by name.
    pub fn touches(&self, access: Access) -> Vec<Touch> {
        let on_roots = match access {
            Access::Contents => Access::Tree,
            Access::Write | Access::Destroy | Access::Mention => Access::Sweep,
            other => other,
        };
        let mut touches: Vec<_> = self
            .roots
            .iter()
            .map(|root| Touch {
                access: on_roots,
                ..root.clone()
            })
            .collect();
        let literal = |root: &Touch, name: &String| {
            Touch::new(
                access,
                &root.real,
                &name.trim_start_matches("**/").replace('*', ""),
            )
        };
        let named = self
            .roots
            .iter()
            .flat_map(|root| self.names.iter().map(move |name| literal(root, name)));
        touches.extend(named.filter(|touch| {
            is_credential(&touch.written) || (access.may_write() && touch.real.is_file())
        }));
        if self.follows_links && on_roots == Access::Tree {
            let links = self.links().unwrap_or_else(|| vec![PathBuf::from("/")]);
            touches.extend(links.iter().map(|link| Touch::new(Access::Tree, link, ".")));
        }
        touches
    }

    /// None if there is too much to look through.
    fn links(&self) -> Option<Vec<PathBuf>> {
        let patterns: Option<Vec<_>> = self
            .names
            .iter()
            .map(|name| Pattern::new(name).ok())
            .collect();
        let (patterns, any_case) = (
            patterns.unwrap_or_default(),
            MatchOptions {
                case_sensitive: false,
                ..MatchOptions::new()
            },
        );
        let is_named = |name: &str| {
            patterns.is_empty()
                || patterns
                    .iter()
                    .any(|pattern| pattern.matches_with(name, any_case))
        };
        let mut links = Vec::new();
        let entries = self.roots.iter().flat_map(|root| {
            WalkDir::new(&root.real)
                .into_iter()
                .filter_entry(|entry| entry.file_name() != ".git")
        });
        for (count, entry) in entries.flatten().enumerate() {
            if count > MOST_ENTRIES {
                return None;
            }
            if entry.path_is_symlink()
                && (is_named(&entry.file_name().to_string_lossy()) || entry.path().is_dir())
            {
                links.push(entry.into_path());
            }
        }
        Some(links)
    }
}

impl Walker {
    pub fn find(&mut self, args: &[Arg], part: &mut Part) -> Stream {
        let is_start = |arg: &Arg| !arg.text.starts_with('-') && !is_among(&arg.text, "( !");
        let (options, rest) = args[1..].split_at(
            args[1..]
                .iter()
                .take_while(|arg| is_among(&arg.text, "-H -L -P -E -O1 -O2 -O3"))
                .count(),
        );
        let (starts, expression) =
            rest.split_at(rest.iter().take_while(|arg| is_start(arg)).count());
        let here = [Arg::known(".")];
        let roots: Vec<_> = if starts.is_empty() { &here } else { starts }
            .iter()
            .flat_map(|start| self.touches(Access::Names, start))
            .collect();

        let (mut tests, mut commands, mut words, mut odd) =
            (Vec::new(), Vec::new(), expression.iter(), None);
        while let Some(word) = words.next() {
            if is_among(&word.text, "-exec -execdir -ok -okdir") {
                let mut last = "";
                let is_inside = |arg: &&Arg| {
                    arg.text != ";"
                        && !(std::mem::replace(&mut last, if arg.text == "{}" { "{}" } else { "" })
                            == "{}"
                            && arg.text == "+")
                };
                commands.push((
                    word.text.as_str(),
                    words
                        .by_ref()
                        .take_while(is_inside)
                        .cloned()
                        .collect::<Vec<_>>(),
                ));
            } else if is_among(&word.text, WITH_VALUE) {
                tests.push((
                    word.text.as_str(),
                    words.next().map_or("", |value| &value.text),
                ));
            } else if is_among(&word.text, WITHOUT_VALUE) {
                tests.push((word.text.as_str(), ""));
            } else {
                odd = odd.or(Some(word.text.as_str()));
                let written = words.clone().next().filter(|_| word.text.starts_with("-f"));
                part.touches.extend(
                    written
                        .into_iter()
                        .flat_map(|file| self.touches(Access::Write, file)),
                );
            }
        }
        let has = |names: &str| tests.iter().any(|(test, _)| is_among(test, names));
        let names = tests
            .iter()
            .filter(|(test, _)| is_among(test, "-name -iname"))
            .map(|(_, name)| (*name).to_owned());
        // These do not narrow the name, but may ask for a credential file by it.
        let endings = tests
            .iter()
            .filter(|(test, _)| {
                is_among(test, "-path -ipath -wholename -iwholename -regex -iregex")
            })
            .flat_map(|(_, path)| {
                [
                    "*".to_owned(),
                    basename(path).replace(".*", "*").replace(['\\', '$'], ""),
                ]
            });
        let names = names.chain(endings);
        // Under an `or` or a `not`, a test does not narrow what is found.
        let narrows = !has("-o -or , ! -not");
        let follows = options.iter().any(|option| option.text == "-L") || has("-follow");
        let only_files = narrows && !follows && tests.contains(&("-type", "f"));
        let search = Rc::new(Search::new(
            &roots,
            names.chain((!narrows).then(|| "*".to_owned())).collect(),
            !only_files,
        ));

        part.touches.extend(roots);
        part.nature = odd.map_or(Nature::Reads, |word| {
            Nature::Unclear(format!("find with {word} may do more than read"))
        });
        if expression.iter().any(|word| word.text == "-delete") {
            part.touches.extend(search.touches(Access::Destroy));
        }
        for (action, command) in &commands {
            let filled = |arg: &Arg| match arg.text.as_str() {
                "{}" => Arg {
                    found: Some(Rc::clone(&search)),
                    ..arg.clone()
                },
                text if text.contains("{}") => Arg::unknown(text),
                // It is run from the folder of each match.
                text if action.ends_with("dir") && text.contains("..") => Arg::unknown(text),
                _ => arg.clone(),
            };
            let text = command
                .iter()
                .map(|arg| arg.text.as_str())
                .collect::<Vec<_>>()
                .join(" ");
            self.run(
                &text,
                &command.iter().map(filled).collect::<Vec<_>>(),
                Stream::Unknown,
            );
        }
        if commands.is_empty() && !has("-printf -ls") {
            Stream::Paths(search)
        } else {
            Stream::Unknown
        }
    }
}
