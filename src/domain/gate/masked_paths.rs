//! Finds commands in which a mask would hide what the command acts on.
//!
//! A path can be made to look like a credential. The card would then mask it, and the owner would
//! approve a command without seeing that path.

use std::ops::Range;
use std::path::Path;

use super::policy::{self, Disk, PathContext};
use crate::base::text::redact::Redactor;

/// Whether the command would run or touch anything less, were its secrets other words.
///
/// The redactor knows no program's arguments, so it takes `src` in `rm -r -- --token src` for a
/// secret. The policy knows better.
pub fn would_hide_an_action(command: &str, paths: &PathContext, redactor: &Redactor) -> bool {
    let by_shape = redactor.ignoring_places().find(command);
    let mut by_place = redactor.find(command);
    by_place.retain(|it| {
        by_shape
            .binary_search_by_key(&it.range.start, |it| it.range.start)
            .is_err()
    });
    if by_place.is_empty() {
        return false;
    }
    let mut without_secrets = String::new();
    let mut next = 0;
    for secret in by_place {
        without_secrets.extend([&command[next..secret.range.start], "masked"]);
        next = secret.range.end;
    }
    without_secrets.push_str(&command[next..]);
    !policy::footprint(command, paths).is_subset(&policy::footprint(&without_secrets, paths))
}

/// Whether a word that has the shape of a credential, or is a stored one, is a path.
pub fn would_mask_a_path(command: &str, paths: &PathContext, redactor: &Redactor) -> bool {
    redactor
        .ignoring_places()
        .find(command)
        .iter()
        .any(|secret| {
            let text = &command[secret.range.clone()];
            match address_before(command, &secret.range) {
                // The mask for a private key covers several lines, which could be anything.
                _ if secret.kind == "private-key" => true,
                Some(start) => {
                    starts_like_a_real_path(start, paths) || splits_off_a_path(command, text, paths)
                }
                None => starts_like_a_real_path(text, paths),
            }
        })
}

/// If the secret is the password in `scheme://user:password@host`, returns what comes before it in
/// its word. A password is in the middle of that word, so no path starts with it.
fn address_before<'a>(command: &'a str, secret: &Range<usize>) -> Option<&'a str> {
    let ends_a_word = |c: char| c.is_whitespace() || "'\"`;|&<>(){},=".contains(c);
    let start = command[..secret.start].rsplit(ends_a_word).next()?;
    let (_, user) = start.strip_suffix(':')?.rsplit_once("://")?;
    let is_password = command[secret.end..].starts_with('@')
        && !user.contains(['/', '$'])
        && !command[secret.clone()].contains(|c: char| c == '/' || c.is_whitespace());
    is_password.then_some(start)
}

/// Whether the shell could make a word of a part of the password, and that part is a real path.
/// Braces do that at a comma, and a variable such as `$IFS` does it anywhere.
fn splits_off_a_path(command: &str, password: &str, paths: &PathContext) -> bool {
    let may_split = password.contains('$') || (password.contains(',') && command.contains('{'));
    if !may_split {
        return false;
    }
    // A variable's name has no visible end, so a path may start anywhere after it.
    let is_a_path = |text: &str| {
        text.contains('*') || paths.disk == Disk::Remote || starts_like_a_real_path(text, paths)
    };
    password.split([',', '$']).any(|piece| {
        let mut starts = piece.char_indices();
        starts.any(|(start, _)| is_a_path(&piece[start..]))
    })
}

/// Whether the first component of `text`, read as a path, exists.
fn starts_like_a_real_path(text: &str, paths: &PathContext) -> bool {
    let base = if text.starts_with('/') {
        Path::new("/")
    } else {
        &paths.cwd
    };
    let first_component = text.split_inclusive('/').find(|part| *part != "/");
    match paths.disk {
        Disk::Local => first_component.is_some_and(|name| base.join(name).exists()),
        // The slashes after a scheme are no sign of a path.
        Disk::Remote => text.replacen("://", "", 1).contains('/'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::config::Config;
    use crate::base::os::home::Home;

    #[test]
    fn a_password_in_an_address_is_no_path_unless_the_shell_makes_it_one() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["test", "src", "postgres", "x:"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        let home = Home::at(&folder.path().join("home")).unwrap();
        let redactor = Redactor::new(["postgres".to_owned()]);
        let hides_a_path = |command: &str, disk| {
            let paths = PathContext::new(&home, &Config::default(), folder.path(), disk);
            assert!(redactor.has_secret(command), "{command}");
            would_mask_a_path(command, &paths, &redactor)
        };
        for command in [
            "psql pg://test:test@localhost/app",
            "DB='mysql://root:src@db' make test",
            "migrate --url=redis://:test@localhost",
            "psql pg://app:postgres@localhost",
            "curl https://ada:a,src@example.org",
        ] {
            assert!(!hides_a_path(command, Disk::Local), "{command}");
            assert!(!hides_a_path(command, Disk::Remote), "{command}");
        }
        for command in [
            "rm -r postgres",
            "rm -r Bearer src/Zq7Lm2Xv9Kd4Zq7Lm2",
            "rm -r x://a:link@b/",
            "rm -r src/../y://a:link@b/",
            "rm -r {y://a:,src,@b}",
            "rm -r {y://a:,*,@b}",
            "rm -r y://a:b$IFS$9src$IFS@b",
        ] {
            assert!(hides_a_path(command, Disk::Local), "{command}");
        }
    }
}
