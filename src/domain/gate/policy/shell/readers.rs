//! Programs that only read, and the options that would make them do more.

use std::rc::Rc;

use super::find::Search;
use super::word::Arg;
use super::{Stream, Walker, scripts};
use crate::base::text::is_among;
use crate::domain::gate::policy::segment::{Access, Nature, Part};

#[derive(Clone, Copy, PartialEq)]
enum Operands {
    Text,
    Paths(Access),
    /// A pattern or a script, unless an option gives that, and then paths.
    PatternFirst(Access),
}

/// Each list holds short options as one letter and long ones by name. Any other option is taken to be harmless.
#[derive(Clone, Copy)]
pub struct Reader {
    names: &'static str,
    operands: Operands,
    /// Options with a value that is no path.
    with_text: &'static str,
    /// Options that name a file to read.
    with_file: &'static str,
    /// Options that write, run something, or read what cannot be seen from here.
    refused: &'static str,
    most_operands: usize,
}

const fn reader(
    names: &'static str,
    operands: Operands,
    with_text: &'static str,
    with_file: &'static str,
    refused: &'static str,
) -> Reader {
    Reader {
        names,
        operands,
        with_text,
        with_file,
        refused,
        most_operands: usize::MAX,
    }
}

const CONTENTS: Operands = Operands::Paths(Access::Contents);
const NAMES: Operands = Operands::Paths(Access::Names);

#[rustfmt::skip]
const READERS: &[Reader] = {
    use Operands::{PatternFirst, Paths, Text};
    &[
        reader("echo true false : pwd whoami id uname arch nproc basename dirname seq expr tr sleep cal yes which type", Text, "", "", ""),
        reader("printf", Text, "", "", "v"),
        reader("date", Text, "d date I", "r reference f file", "s set"),
        reader("test [", NAMES, "", "", "v R"),
        reader("ls realpath readlink df", NAMES, "I w ignore hide", "", ""),
        reader("stat", NAMES, "c format printf", "", ""),
        reader("du", NAMES, "d B t exclude", "X exclude-from", "files0-from"),
        reader("tree", NAMES, "L I P", "", "o R fromfile"),
        reader("cat rev expand unexpand fold fmt od cmp comm cksum sum zcat bzcat xzcat bc", CONTENTS, "", "", ""),
        reader("head tail", CONTENTS, "n c lines bytes", "", ""),
        reader("wc", CONTENTS, "", "", "files0-from"),
        reader("md5sum sha1sum sha256sum sha512sum shasum md5 b2sum", CONTENTS, "", "", "c check"),
        reader("cut", CONTENTS, "d f c b delimiter fields output-delimiter", "", ""),
        reader("paste", CONTENTS, "d delimiters", "", ""),
        reader("join", CONTENTS, "t e o", "", ""),
        reader("column", CONTENTS, "s o c separator", "", ""),
        reader("nl tac", CONTENTS, "s separator", "", ""),
        reader("hexdump", CONTENTS, "e n s", "f", ""),
        reader("base64", CONTENTS, "w", "i", "o output"),
        reader("file", CONTENTS, "F e", "m magic-file", "C compile f files-from z Z uncompress"),
        reader("sort", CONTENTS, "t k S field-separator key", "random-source", "o output T temporary-directory compress-program files0-from"),
        reader("shuf", CONTENTS, "n i", "random-source", "o output"),
        reader("diff", Paths(Access::Tree), "x I F L U C W exclude label", "X exclude-from from-file to-file", "l paginate"),
        // Their second operand is a file to write.
        Reader { most_operands: 1, ..reader("uniq", CONTENTS, "f s w", "", "") },
        Reader { most_operands: 1, ..reader("xxd", CONTENTS, "l s c g", "", "") },
        Reader { most_operands: 0, ..reader("tee hostname", Text, "", "", "F file b boot") },
        reader("grep egrep fgrep", PatternFirst(Access::Tree), "e m A B C d D regexp include exclude exclude-dir label", "f file exclude-from", ""),
        reader("rg", PatternFirst(Access::Tree), "e m A B C M j g t T r d E regexp glob iglob type type-not replace max-depth max-count context sort color",
            "f file ignore-file", "pre hostname-bin z search-zip"),
        reader("fd", PatternFirst(Access::Names), "e t d E extension type max-depth exclude", "search-path ignore-file", "x X l exec exec-batch list-details base-directory"),
        reader("sed", PatternFirst(Access::Contents), "e expression", "", "i I f l in-place file"),
        reader("awk gawk mawk", PatternFirst(Access::Contents), "F v field-separator assign", "",
            "f e E i l d D o p W file source exec include load dump-variables debug pretty-print profile"),
        reader("jq", PatternFirst(Access::Contents), "indent", "", "f L from-file library-path rawfile slurpfile run-tests"),
    ]
};

/// Whatever names `xargs` hands them, even ones that look like options, they print and do no more.
pub const SAFE_WITH_ANY_WORDS: &str = "cat head tail wc grep egrep fgrep ls stat du echo basename dirname readlink realpath cksum md5sum sha1sum \
    sha256sum cmp diff cut nl tac od file";
/// With these, the first operand is not a pattern.
const PATTERN_OPTIONS: &str = "e regexp expression f file files";

#[derive(Default)]
pub struct Words<'a> {
    /// Each by its name in the reader's lists, with its value.
    pub options: Vec<(String, Option<Arg>)>,
    pub operands: Vec<&'a Arg>,
}

impl Words<'_> {
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| is_among(name, names))
    }
}

/// As getopt reads them. A long option may be cut short, so it counts as the first in `known` that it starts.
pub fn split<'a>(args: &'a [Arg], with_value: &str, known: &[&str]) -> Words<'a> {
    let (mut words, mut args) = (Words::default(), args.iter());
    while let Some(arg) = args.next() {
        match arg
            .text
            .strip_prefix('-')
            .filter(|rest| !rest.is_empty() && arg.found.is_none())
        {
            None => words.operands.push(arg),
            Some("-") => words.operands.extend(args.by_ref()),
            Some(long) if long.starts_with('-') => {
                let (typed, value) = long[1..]
                    .split_once('=')
                    .map_or((&long[1..], None), |(name, value)| {
                        (name, Some(Arg::known(value)))
                    });
                let mut names = known
                    .iter()
                    .flat_map(|list| list.split_ascii_whitespace())
                    .filter(|name| name.len() > 1);
                let name = names
                    .clone()
                    .find(|name| *name == typed)
                    .or_else(|| names.find(|name| name.starts_with(typed)))
                    .unwrap_or(typed);
                // An option that is only the start of a known one may be another, which takes no value.
                let value = value.or_else(|| {
                    (name == typed && is_among(name, with_value))
                        .then(|| args.next().cloned())
                        .flatten()
                });
                words.options.push((name.to_owned(), value));
            }
            Some(letters) => {
                for (at, letter) in letters.char_indices() {
                    let (name, rest) = letters[at..].split_at(letter.len_utf8());
                    let value = is_among(name, with_value).then(|| {
                        if rest.is_empty() {
                            args.next().cloned()
                        } else {
                            Some(Arg::known(rest))
                        }
                    });
                    words
                        .options
                        .push((name.to_owned(), value.clone().flatten()));
                    if value.is_some() {
                        break;
                    }
                }
            }
        }
    }
    words
}

/// These two do not use getopt: to xxd `-ps` is one option, and tree takes the values for `-Lo` from the next words.
fn is_odd_bundle(program: &str, word: &str, with_value: &str) -> bool {
    let letters = word
        .strip_prefix('-')
        .filter(|rest| !rest.starts_with('-'))
        .unwrap_or_default();
    let letters = letters.trim_end_matches(|c: char| c.is_ascii_digit());
    let valued = letters.find(|letter: char| is_among(&letter.to_string(), with_value));
    match program {
        "xxd" => valued.is_some() && letters.len() > 1,
        "tree" => valued.is_some_and(|at| at + 1 < letters.len()),
        _ => false,
    }
}

pub fn is_listed(name: &str) -> bool {
    READERS.iter().any(|reader| is_among(name, reader.names))
}

impl Walker {
    /// None unless, with these words, it only reads. Otherwise what it leaves on its output.
    pub fn read(
        &mut self,
        name: &str,
        args: &[Arg],
        input: &Stream,
        part: &mut Part,
    ) -> Option<Stream> {
        let reader = READERS.iter().find(|reader| is_among(name, reader.names))?;
        let with_value = format!("{} {}", reader.with_text, reader.with_file);
        let words = split(
            &args[1..],
            &with_value,
            &[reader.refused, reader.with_file, reader.with_text],
        );
        let mut operands = words.operands.clone();
        operands.retain(|operand| name != "tee" || operand.text != "/dev/null");
        let takes_pattern = matches!(reader.operands, Operands::PatternFirst(_))
            && (!words.has(PATTERN_OPTIONS) || is_among(name, "fd jq"));
        let pattern = (takes_pattern && !operands.is_empty()).then(|| operands.remove(0));
        let given = words
            .options
            .iter()
            .filter(|(option, _)| is_among(option, "e expression"))
            .filter_map(|(_, value)| value.as_ref());
        let script: Vec<&Arg> = given.chain(pattern).collect();
        let refusal = words
            .options
            .iter()
            .map(|(option, _)| option)
            .find(|option| is_among(option, reader.refused));
        let why_not = match refusal {
            Some(option) => Some(format!(
                "with {}{option}",
                if option.len() == 1 { "-" } else { "--" }
            )),
            None if words.options.iter().any(|(option, value)| {
                value.is_none() && option.len() > 1 && is_among(option, &with_value)
            }) =>
            {
                Some("with a shortened option".to_owned())
            }
            None if args[1..]
                .iter()
                .any(|arg| is_odd_bundle(name, &arg.text, &with_value)) =>
            {
                Some("with bundled options".to_owned())
            }
            None if operands.len() > reader.most_operands => Some("with that operand".to_owned()),
            None => (!scripts::only_reads(name, &script, &operands))
                .then(|| "with those words".to_owned()),
        };
        if let Some(why) = why_not {
            part.nature = Nature::Acts(format!("{name} {why} may do more than read"));
            return None;
        }
        part.nature = Nature::Reads;
        let (Operands::Paths(access) | Operands::PatternFirst(access)) = reader.operands else {
            let files = words
                .options
                .iter()
                .filter(|(option, _)| is_among(option, reader.with_file))
                .filter_map(|(_, value)| value.as_ref());
            part.touches
                .extend(files.flat_map(|file| self.touches(Access::Contents, file)));
            return Some(Stream::Unknown);
        };
        // The value of an option that is not listed may be a path. So may the pattern, if a word was miscounted.
        let values = words
            .options
            .iter()
            .filter(|(option, _)| !is_among(option, reader.with_text))
            .filter_map(|(_, value)| value.as_ref());
        part.touches
            .extend(values.flat_map(|value| self.touches(access, value)));
        let hidden = words
            .options
            .iter()
            .filter(|(option, _)| !is_among(option, "exclude exclude-dir"))
            .filter_map(|(_, value)| value.as_ref())
            .chain(pattern)
            .flat_map(|word| self.touches(access, word));
        part.touches
            .extend(hidden.filter(|touch| touch.real.is_file() && access != Access::Names));

        let searches_here = is_among(name, "ls du tree fd rg")
            || (name.ends_with("grep")
                && words.has("r R d recursive dereference-recursive directories"));
        let here = Arg::known(".");
        let paths = if operands.is_empty() && searches_here {
            vec![&here]
        } else {
            operands.clone()
        };
        let paths = paths.into_iter().filter(|path| path.text != "-");
        let touches: Vec<_> = paths.flat_map(|path| self.touches(access, path)).collect();
        let chosen: Vec<_> = words
            .options
            .iter()
            .filter(|(option, _)| is_among(option, "include g glob iglob"))
            .filter_map(|(_, value)| Some(value.as_ref()?.text.clone()))
            .map(|pattern| {
                if pattern.starts_with('!') {
                    "*".to_owned()
                } else {
                    pattern
                }
            })
            .flat_map(|pattern| crate::domain::gate::policy::alternatives(&pattern))
            .collect();
        let search = Search::new(
            &touches,
            chosen,
            name == "diff"
                || words.has(if name == "rg" {
                    "L follow"
                } else {
                    "R S dereference-recursive"
                }),
        );
        if access == Access::Tree {
            part.touches.extend(search.touches(Access::Tree));
        }
        part.touches.extend(touches);

        let lists_matches = access == Access::Tree
            && words.has("l files-with-matches files")
            && !words.has("label")
            && !operands.iter().any(|path| path.text == "-");
        let only_picks_lines = (is_among(name, "sort head tail uniq grep egrep fgrep")
            && operands.is_empty())
            && words.options.iter().all(|(option, _)| {
                is_among(option, "v i E F e u z w x")
                    || option.parse::<u8>().is_ok()
                    || (!name.ends_with("grep") && is_among(option, "n r"))
            });
        Some(match input {
            Stream::Paths(_) if only_picks_lines => input.clone(),
            _ if lists_matches && !part.touches.is_empty() => Stream::Paths(Rc::new(search)),
            _ => Stream::Unknown,
        })
    }
}
