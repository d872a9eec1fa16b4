//! The paths that a program which is no reader may change. This feeds self-protection and the owner's stricter rules.

use std::collections::BTreeSet;

use super::command::basename;
use super::readers::{is_listed, split};
use super::word::Arg;
use super::{Stream, Walker, impersonation};
use crate::base::text::is_among;
use crate::domain::gate::policy::segment::{Access, Nature, Part, Touch};

const DESTROYING: &str = "rm rmdir shred unlink trash trash-put chmod chown chgrp chattr setfacl";
const COPYING: &str = "cp mv install rsync scp ln ditto";
const WRITING: &str = "touch truncate mkdir sponge dd patch sqlite3 gzip gunzip bzip2 xz zstd dos2unix unix2dos curl wget vi vim nvim nano ed ex emacs rename";
const ARCHIVING: &str = "tar zip 7z cpio";
const INTERPRETERS: &str = "python pypy node deno bun perl ruby php lua tclsh expect osascript pwsh powershell fish csh tcsh script socat su source . at batch crontab";
/// Their arguments are often prose that merely names a file or a command.
const QUOTING: &str = "git gh glab jj tee";
const MOST_WORDS: usize = 5000;

impl Walker {
    pub fn act(&mut self, args: &[Arg], input: &Stream, part: &mut Part) {
        let name = basename(&args[0].text);
        let is_interpreter = is_among(
            name.trim_end_matches(|c: char| name != "." && (c.is_ascii_digit() || c == '.')),
            INTERPRETERS,
        );
        let access = match name {
            _ if is_among(name, DESTROYING) => Access::Destroy,
            _ if is_among(name, WRITING) || is_listed(name) || is_interpreter => Access::Write,
            "git"
                if args
                    .get(1)
                    .is_some_and(|verb| is_among(&verb.text, "add commit")) =>
            {
                Access::Contents
            }
            _ => Access::Mention,
        };
        let fed = if let Stream::Text(text) = input {
            text.as_str()
        } else {
            ""
        };
        let words = args
            .iter()
            .map(|arg| arg.text.as_str())
            .chain([fed])
            .collect::<Vec<_>>()
            .join(" ");
        let alarm = impersonation::in_text(&words).map(|(ruling, why)| {
            if is_among(name, QUOTING) {
                (crate::base::model::gate::Ruling::Ask, why)
            } else {
                (ruling, why)
            }
        });
        part.raise(alarm.or_else(|| impersonation::on_typing(name, &args[1..])));
        if args[0].text.contains('/') {
            part.touches.extend(self.touches(Access::Names, &args[0]));
        }
        // It may change anything in a folder that the command has moved into.
        let entered = self
            .folders
            .iter()
            .filter(|folder| **folder != self.places.cwd && folder.starts_with(&self.places.home));
        part.touches
            .extend(entered.map(|folder| Touch::new(Access::Mention, folder, ".")));
        if is_among(name, COPYING) {
            return self.copy(name, &args[1..], part);
        }
        for arg in &args[1..] {
            part.touches.extend(self.touches(access, arg));
            if is_among(name, ARCHIVING) {
                part.touches.extend(self.touches(Access::Tree, arg));
            }
            // --output=FILE, -oFILE, of=FILE, and paths inside a script.
            let inner = if arg.text.starts_with('-') && !arg.text.starts_with("--") {
                arg.text.get(2..).unwrap_or_default()
            } else {
                &arg.text
            };
            self.touch_paths_in(
                inner,
                if access == Access::Destroy {
                    Access::Mention
                } else {
                    access
                },
                part,
            );
        }
        self.touch_paths_in(
            fed,
            if is_interpreter {
                access
            } else {
                Access::Mention
            },
            part,
        );
        let has_program = !is_among(name, "at batch")
            && args[1..]
                .iter()
                .any(|arg| !arg.text.starts_with('-') && arg.text != "/dev/stdin");
        if (is_interpreter || is_among(name, "sh bash zsh"))
            && !has_program
            && fed.is_empty()
            && args[1..].iter().all(|arg| !arg.text.starts_with("--"))
        {
            part.nature = Nature::Unclear("it runs whatever it is fed".to_owned());
            self.sift(&self.source.clone(), Access::Write, part);
        }
        if is_among(name, "export declare local readonly typeset") {
            self.variables.extend(
                args.iter()
                    .filter_map(|arg| arg.text.split_once('='))
                    .map(|(name, value)| (name.to_owned(), value.to_owned())),
            );
        } else if is_among(name, "alias trap popd shopt setopt enable hash") {
            part.nature = Nature::Unclear(format!("{name} changes what later words mean"));
        }
    }

    fn copy(&mut self, name: &str, args: &[Arg], part: &mut Part) {
        let words = split(args, "t target-directory", &["target-directory"]);
        let named = words
            .options
            .iter()
            .find(|(option, _)| is_among(option, "t target-directory"))
            .and_then(|(_, value)| value.as_ref());
        // For rsync, -t takes no value, so what seems to be one is judged both ways.
        let last = words
            .operands
            .last()
            .copied()
            .filter(|_| named.is_none() || name == "rsync");
        // What follows a late option may be its value, and then the word before that is the destination.
        let before_option = args.windows(2).skip(1).filter(|pair| {
            pair[1].text.starts_with('-')
                && words
                    .operands
                    .iter()
                    .skip(1)
                    .any(|operand| std::ptr::eq(*operand, &pair[0]))
        });
        let destinations: Vec<&Arg> = named
            .into_iter()
            .chain(last)
            .chain(before_option.map(|pair| &pair[0]))
            .collect();
        let sources = &words.operands[..words
            .operands
            .len()
            .saturating_sub(usize::from(named.is_none() && words.operands.len() > 1))];
        let on_source = match name {
            "mv" => Access::Destroy,
            // A link is a second way to write to it.
            "ln" => Access::Write,
            "cp" if words.has("l s link symbolic-link") => Access::Write,
            _ => Access::Tree,
        };
        for source in sources {
            part.touches.extend(self.touches(on_source, source));
            for destination in &destinations {
                let is_contents = source.text.ends_with(['/', '.'])
                    || words.has("T delete")
                    || source.found.is_some();
                let inside = Arg::known(&format!(
                    "{}/{}",
                    destination.text,
                    basename(source.text.trim_end_matches('/'))
                ));
                part.touches.extend(self.touches(
                    if is_contents {
                        Access::Sweep
                    } else {
                        Access::Write
                    },
                    destination,
                ));
                part.touches.extend(self.touches(Access::Sweep, &inside));
            }
        }
        for value in words.options.iter().filter_map(|(_, value)| value.as_ref()) {
            part.touches.extend(self.touches(Access::Mention, value));
        }
    }

    /// For text whose structure is not known: any word may be a command or a path.
    pub fn sift(&self, text: &str, access: Access, part: &mut Part) {
        part.raise(impersonation::in_text(text));
        self.touch_paths_in(text, access, part);
    }

    fn touch_paths_in(&self, text: &str, access: Access, part: &mut Part) {
        let (user_home, home) = (
            self.places.user_home.to_string_lossy(),
            self.places.home.to_string_lossy(),
        );
        let spelt_out = [
            ("${HOME}", &user_home),
            ("$HOME", &user_home),
            ("${MUDPUPPY_HOME}", &home),
            ("$MUDPUPPY_HOME", &home),
        ];
        let text = spelt_out
            .iter()
            .fold(text.to_owned(), |text, (name, path)| {
                text.replace(name, path)
            })
            .replace("~/", &format!("{user_home}/"));
        let words = text.split(|c: char| c.is_whitespace() || "'\"`=,;:()[]{}<>|&@".contains(c));
        let mut paths: Vec<&str> = words
            .filter(|word| word.contains(['.', '/']) && word.len() > 2)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        // Those that could be ours come first, so that no amount of others can crowd them out.
        paths.sort_by_key(|path| {
            !(path.contains(&*home)
                || path.contains("mudpuppy")
                || path.ends_with(".md")
                || path.ends_with("secrets.env"))
        });
        for path in paths.into_iter().take(MOST_WORDS) {
            // A script may have put the user's home in front of it.
            if let Some(inside) = path
                .trim_start_matches(['+', '/'])
                .strip_prefix(".mudpuppy/")
            {
                part.touches
                    .push(Touch::new(access, &self.places.home, inside));
            }
            // In a script, `process.env` is no file.
            let touches = self.touches(access, &Arg::known(path)).into_iter();
            part.touches.extend(touches.filter(|touch| {
                path.contains('/') || path.starts_with('.') || touch.real.exists()
            }));
        }
    }
}
