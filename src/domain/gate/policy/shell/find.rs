//! Analyses `find`: where it searches, what it deletes or writes, and which commands it runs.

use std::rc::Rc;
use std::slice;

use super::command::basename;
use super::search::{FileSearch, Symlinks};
use super::walker::{PipeContent, ShellWalker};
use super::word::{ShellWord, join_words};
use crate::base::model::effect::Effect;
use crate::domain::gate::policy::path_access::AccessKind;
use crate::domain::gate::policy::segment::{Decider, ParsedSegment};

/// The options that come before the starting points.
const LEADING_OPTIONS: &[&str] = &["-H", "-L", "-P", "-E", "-O1", "-O2", "-O3"];
const EXEC_ACTIONS: &[&str] = &["-exec", "-execdir", "-ok", "-okdir"];
const OTHER_ACTIONS: &[&str] = &["-print", "-print0", "-delete"];
#[rustfmt::skip]
const HARMLESS_WITH_VALUE: &[&str] = &[
    "-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename", "-regex", "-iregex",
    "-regextype", "-lname", "-ilname", "-type", "-xtype", "-size", "-perm", "-user", "-group",
    "-uid", "-gid", "-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin", "-newer", "-anewer",
    "-cnewer", "-newermt", "-newerat", "-newerct", "-used", "-links", "-inum", "-samefile",
    "-fstype", "-maxdepth", "-mindepth", "-printf",
];
#[rustfmt::skip]
const HARMLESS_WITHOUT_VALUE: &[&str] = &[
    "(", ")", "!", ",", "-not", "-a", "-and", "-o", "-or", "-print", "-print0", "-ls", "-prune",
    "-quit", "-true", "-false", "-empty", "-readable", "-writable", "-executable", "-nouser",
    "-nogroup", "-depth", "-d", "-daystart", "-follow", "-mount", "-xdev", "-noleaf", "-nowarn",
    "-warn", "-ignore_readdir_race",
];
#[rustfmt::skip]
const PATH_TESTS: &[&str] = &["-path", "-ipath", "-wholename", "-iwholename", "-regex", "-iregex"];
/// With one of these operators, a path can be found although it fails a test.
const WIDENING_OPERATORS: &[&str] = &["-o", "-or", ",", "!", "-not"];

impl ShellWalker {
    /// Returns what is known about the output of `find`.
    pub fn analyse_find(
        &mut self,
        arguments: &[ShellWord],
        segment: &mut ParsedSegment,
    ) -> PipeContent {
        let find = FindCommand::parse(arguments);
        segment.set_action(Effect::Read, "lists files");
        let mut roots = Vec::new();
        if find.starting_points.is_empty() {
            roots = self.accesses(AccessKind::List, &ShellWord::known("."));
        }
        for start in find.starting_points {
            match &start.search {
                Some(search) => roots.extend_from_slice(search.roots()),
                None => roots.extend(self.accesses(AccessKind::List, start)),
            }
        }
        let search = FileSearch::new(roots.clone(), find.name_patterns(), find.symlinks());
        let search = Rc::new(search);

        for file in &find.output_files {
            self.add_access(AccessKind::Write, file, segment);
        }
        segment.accesses.extend(roots);
        if arguments.iter().any(|word| word.text == "-delete") {
            self.add_deletion(&ShellWord::found_by(&search), segment);
        }
        // The tests limit only the actions that follow them.
        let deletes_last =
            arguments.iter().position(|it| it.text == "-delete") == arguments.len().checked_sub(1);
        if deletes_last
            && find.first_unlisted_word == Some("-delete")
            && search.finds_only_build_output()
        {
            segment.set_action(Effect::Routine, "deletes the output of a build");
        } else if let Some(word) = find.first_unlisted_word {
            let does = format!("runs find with {word}, which may do more than read");
            segment.add_doubt(Decider::Host, does);
        }

        for action in &find.exec_actions {
            let opens_no_file = action
                .command
                .first()
                .is_some_and(|it| it.is_one_of(&["echo", "pwd"]));
            if action.runs_beside_match && !opens_no_file {
                let does = "runs a command in other folders, where its paths could lead anywhere";
                segment.add_doubt(Decider::Host, does);
            }
            let words = action.words_for(&search);
            let text = join_words(&action.command);
            self.walk_branch(|it| it.analyse_command(&text, &words, &PipeContent::Unknown));
        }
        if find.exec_actions.is_empty() && !find.has(&["-printf", "-ls"]) {
            PipeContent::Paths(search)
        } else {
            PipeContent::Unknown
        }
    }
}

/// The arguments of `find`, sorted by their role.
#[derive(Default)]
struct FindCommand<'a> {
    leading_options: &'a [ShellWord],
    starting_points: &'a [ShellWord],
    /// Each harmless test, action or operator, with its value or an empty string.
    terms: Vec<(&'a str, &'a str)>,
    exec_actions: Vec<ExecAction>,
    /// The files that actions such as `-fprint` write.
    output_files: Vec<&'a ShellWord>,
    /// The first word that is not known to be harmless, such as `-delete`.
    first_unlisted_word: Option<&'a str>,
    /// Whether a test follows an action, which is then done whatever the test says.
    tests_too_late: bool,
}

impl<'a> FindCommand<'a> {
    fn parse(arguments: &'a [ShellWord]) -> Self {
        let (leading_options, rest) = split_while(arguments, |it| it.is_one_of(LEADING_OPTIONS));
        let is_path = |word: &ShellWord| !word.starts_with_dash() && !word.is_one_of(&["(", "!"]);
        let (starting_points, expression) = split_while(rest, is_path);
        let mut find = Self {
            leading_options,
            starting_points,
            ..Self::default()
        };

        let mut words = expression.iter();
        let mut has_acted = false;
        while let Some(word) = words.next() {
            let name = word.text.as_str();
            has_acted |= EXEC_ACTIONS.contains(&name) || OTHER_ACTIONS.contains(&name);
            if EXEC_ACTIONS.contains(&name) {
                find.exec_actions.push(ExecAction::parse(name, &mut words));
            } else if HARMLESS_WITH_VALUE.contains(&name) {
                let value = words.next().map_or("", |value| &value.text);
                find.terms.push((name, value));
                find.tests_too_late |= has_acted && !name.ends_with("depth");
            } else if HARMLESS_WITHOUT_VALUE.contains(&name) {
                find.terms.push((name, ""));
            } else {
                find.first_unlisted_word.get_or_insert(name);
                if name.starts_with("-f") {
                    find.output_files.extend(words.as_slice().first());
                }
            }
        }
        find
    }

    fn has(&self, names: &[&str]) -> bool {
        self.values_of(names).next().is_some()
    }

    /// Whether it can act on a path that fails one of its tests.
    fn may_pass_over_tests(&self) -> bool {
        self.tests_too_late || self.has(WIDENING_OPERATORS)
    }

    fn values_of(&self, names: &[&str]) -> impl Iterator<Item = &str> {
        let terms = self.terms.iter().filter(|(name, _)| names.contains(name));
        terms.map(|(_, value)| *value)
    }

    fn name_patterns(&self) -> Vec<String> {
        let names = self.values_of(&["-name", "-iname"]);
        let mut patterns: Vec<String> = names.map(str::to_owned).collect();
        // A test on the whole path is not trusted to rule out any name, but its last component may
        // still ask for a credential file.
        for path in self.values_of(PATH_TESTS) {
            patterns.push("*".to_owned());
            patterns.push(basename(path).replace(".*", "*").replace(['\\', '$'], ""));
        }
        if self.may_pass_over_tests() {
            patterns.push("*".to_owned());
        }
        patterns
    }

    /// A symlink that is found leads its reader elsewhere, unless `-type f` rules symlinks out.
    fn symlinks(&self) -> Symlinks {
        let follows =
            self.leading_options.iter().any(|it| it.text == "-L") || self.has(&["-follow"]);
        let finds_only_files = self.terms.contains(&("-type", "f")) && !self.may_pass_over_tests();
        if finds_only_files && !follows {
            Symlinks::Skipped
        } else {
            Symlinks::Followed
        }
    }
}

/// An action such as `-exec`, which runs a command on what is found.
struct ExecAction {
    command: Vec<ShellWord>,
    /// `-execdir` and `-okdir` run the command in the folder of each match.
    runs_beside_match: bool,
    /// Whether it ends with `+`, so that one command gets many paths.
    takes_many: bool,
}

impl ExecAction {
    /// Takes the command from `words`. It ends with `;`, or with a `+` that follows `{}`.
    fn parse(action: &str, words: &mut slice::Iter<ShellWord>) -> Self {
        let mut command: Vec<ShellWord> = Vec::new();
        let mut takes_many = false;
        for word in words {
            let follows_placeholder = command.last().is_some_and(|last| last.text == "{}");
            takes_many = word.text == "+" && follows_placeholder;
            if word.text == ";" || takes_many {
                break;
            }
            command.push(word.clone());
        }
        Self {
            command,
            runs_beside_match: action.ends_with("dir"),
            takes_many,
        }
    }

    /// The command's words, with `{}` standing for what the search finds.
    fn words_for(&self, search: &Rc<FileSearch>) -> Vec<ShellWord> {
        let substitute = |word: &ShellWord| match word.text.as_str() {
            "{}" => ShellWord::found_by(search),
            text if text.contains("{}") => ShellWord::unknown(text),
            text if self.runs_beside_match && text.contains("..") => ShellWord::unknown(text),
            _ => word.clone(),
        };
        // A second path may have another role than the first: `uniq` writes to it.
        let second_path = self.command.last().filter(|_| self.takes_many);
        self.command
            .iter()
            .chain(second_path)
            .map(substitute)
            .collect()
    }
}

/// Splits before the first word that fails `test`.
fn split_while(
    words: &[ShellWord],
    test: impl Fn(&ShellWord) -> bool,
) -> (&[ShellWord], &[ShellWord]) {
    words.split_at(words.iter().take_while(|word| test(word)).count())
}
