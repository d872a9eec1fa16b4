//! The shell command with which a host runs the hook: writing it, and recognising it in settings.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::Installation;
use crate::base::os::platform;

/// A command in a host's settings that runs mudpuppy's hook, wherever that binary is now.
pub struct HookCommand {
    pub program: String,
    pub arguments: Vec<String>,
}

impl HookCommand {
    /// Reads a hook's `command` and `args`. Returns `None` if they do not run mudpuppy's hook.
    pub fn from_settings(hook: &Value, installation: &Installation) -> Option<Self> {
        let mut words = shlex::split(hook["command"].as_str()?)?;
        if let Some(arguments) = hook["args"].as_array() {
            let arguments = arguments.iter().filter_map(Value::as_str);
            words.extend(arguments.map(str::to_owned));
        }
        let (program, arguments) = words.split_first()?;

        let path = Path::new(program);
        let is_mudpuppy = path.ends_with("mudpuppy")
            || path == installation.program
            || platform::is_this_program(path);
        if !is_mudpuppy || !arguments.iter().any(|word| word == "hook") {
            return None;
        }
        Some(Self {
            program: program.clone(),
            arguments: arguments.to_vec(),
        })
    }

    /// The value of the `--home` option.
    pub fn home(&self) -> Option<&Path> {
        let option = self.arguments.iter().position(|word| word == "--home")?;
        self.arguments.get(option + 1).map(Path::new)
    }

    /// The first argument that is neither an option nor the value of `--home`.
    pub fn subcommand(&self) -> Option<&str> {
        let mut previous = "";
        for word in &self.arguments {
            if !word.starts_with('-') && previous != "--home" {
                return Some(word);
            }
            previous = word;
        }
        None
    }
}

/// The command that setup writes. It names the binary and the home, so it needs no environment.
pub fn command_line(installation: &Installation) -> Result<String> {
    let program = installation.program.to_string_lossy();
    let home = installation.home.to_string_lossy();
    let host = installation.host.name();
    let words = [&*program, "hook", "--host", host, "--home", &*home];
    Ok(shlex::try_join(words)?)
}

/// Whether two commands are the same apart from how their words are quoted.
///
/// Releases quote a path such as `/home/josé` differently, and that is no reason to rewrite a hook.
/// Equal words are not enough, since `shlex` reads a line break as a space and a shell does not.
pub fn is_same_command(left: &str, right: &str) -> bool {
    let without_quotes = |command: &str| command.replace(['\'', '"', '\\'], "");
    shlex::split(left) == shlex::split(right) && without_quotes(left) == without_quotes(right)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_quoting_may_differ_between_the_same_commands() {
        for (installed, path, expected) in [
            ("/home/josé/mudpuppy hook", "/home/josé/mudpuppy", true),
            ("/a=b,c%/mudpuppy hook", "/a=b,c%/mudpuppy", true),
            (r"'/o'\''neil/mudpuppy' hook", "/o'neil/mudpuppy", true),
            (r"'/a\b^$/mudpuppy' hook", r"/a\b^$/mudpuppy", true),
            ("/a b/mudpuppy hook", "/a b/mudpuppy", false),
            ("/bin/mudpuppy\nhook", "/bin/mudpuppy", false),
            ("/old/mudpuppy hook", "/new/mudpuppy", false),
        ] {
            let wanted = shlex::try_join([path, "hook"]).unwrap();
            assert_eq!(is_same_command(installed, &wanted), expected, "{installed}");
        }
    }

    #[test]
    fn the_subcommand_is_found_after_global_options() {
        for (arguments, expected) in [
            ("hook --host claude", "hook"),
            ("--json --home /h hook", "hook"),
            ("--home hook status", "status"),
            ("status hook", "status"),
        ] {
            let command = HookCommand {
                program: "mudpuppy".to_owned(),
                arguments: shlex::split(arguments).unwrap(),
            };
            assert_eq!(command.subcommand(), Some(expected));
        }
    }
}
