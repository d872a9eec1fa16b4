//! The readers: programs that only read, and the options that would make them do more.

use self::OperandKind::{Paths, PatternThenPaths, Text};
use crate::domain::gate::policy::path_access::AccessKind::{self, List, Read, ReadTree};

/// What a reader's operands are.
#[derive(Clone, Copy)]
pub enum OperandKind {
    Text,
    Paths(AccessKind),
    /// The first is a pattern or a script, unless an option gives that. The rest are paths.
    PatternThenPaths(AccessKind),
}

/// How to read the arguments of some readers. An option that is not listed counts as harmless.
pub struct ReaderSpec {
    names: &'static [&'static str],
    pub operands: OperandKind,
    /// With more operands than this, the program is not a reader.
    pub max_operands: usize,
    /// Options whose value is not a path.
    pub text_options: &'static [&'static str],
    /// Options whose value is a file to read.
    pub file_options: &'static [&'static str],
    /// Options that write, run a program, or read files that the command does not name.
    pub unsafe_options: &'static [&'static str],
}

impl ReaderSpec {
    pub fn for_program(name: &str) -> Option<&'static Self> {
        READERS.iter().find(|reader| reader.names.contains(&name))
    }
}

/// The defaults for the table: a program that reads each of its operands as a file.
const FILE_READER: ReaderSpec = ReaderSpec {
    names: &[],
    operands: Paths(Read),
    max_operands: usize::MAX,
    text_options: &[],
    file_options: &[],
    unsafe_options: &[],
};

#[rustfmt::skip]
const READERS: &[ReaderSpec] = &[
    ReaderSpec {
        names: &[
            "echo", "true", "false", ":", "pwd", "whoami", "id", "uname", "arch", "nproc",
            "basename", "dirname", "seq", "expr", "tr", "sleep", "cal", "yes", "which", "type",
        ],
        operands: Text,
        ..FILE_READER
    },
    ReaderSpec {
        names: &["printf"],
        operands: Text,
        unsafe_options: &["v"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["date"],
        operands: Text,
        text_options: &["d", "date", "I"],
        file_options: &["r", "reference", "f", "file"],
        unsafe_options: &["s", "set"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["test", "["],
        operands: Paths(List),
        unsafe_options: &["v", "R"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["ls", "realpath", "readlink", "df"],
        operands: Paths(List),
        text_options: &["I", "w", "ignore", "hide"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["stat"],
        operands: Paths(List),
        text_options: &["c", "format", "printf"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["du"],
        operands: Paths(List),
        text_options: &["d", "B", "t", "exclude"],
        file_options: &["X", "exclude-from"],
        unsafe_options: &["files0-from"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["tree"],
        operands: Paths(List),
        text_options: &["L", "I", "P"],
        unsafe_options: &["o", "R", "fromfile"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &[
            "cat", "rev", "expand", "unexpand", "fold", "fmt", "od", "cmp", "comm", "cksum", "sum",
            "zcat", "bzcat", "xzcat", "bc",
        ],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["head", "tail"],
        text_options: &["n", "c", "lines", "bytes"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["wc"],
        unsafe_options: &["files0-from"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "md5", "b2sum"],
        unsafe_options: &["c", "check"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["cut"],
        text_options: &["d", "f", "c", "b", "delimiter", "fields", "output-delimiter"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["paste"],
        text_options: &["d", "delimiters"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["join"],
        text_options: &["t", "e", "o"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["column"],
        text_options: &["s", "o", "c", "separator"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["nl", "tac"],
        text_options: &["s", "separator"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["hexdump"],
        text_options: &["e", "n", "s"],
        file_options: &["f"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["base64"],
        text_options: &["w"],
        file_options: &["i"],
        unsafe_options: &["o", "output"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["file"],
        text_options: &["F", "e"],
        file_options: &["m", "magic-file"],
        unsafe_options: &["C", "compile", "f", "files-from", "z", "Z", "uncompress"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["sort"],
        text_options: &["t", "k", "S", "field-separator", "key"],
        file_options: &["random-source"],
        unsafe_options: &[
            "o", "output", "T", "temporary-directory", "compress-program", "files0-from",
        ],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["shuf"],
        text_options: &["n", "i"],
        file_options: &["random-source"],
        unsafe_options: &["o", "output"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["diff"],
        operands: Paths(ReadTree),
        text_options: &["x", "I", "F", "L", "U", "C", "W", "exclude", "label"],
        file_options: &["X", "exclude-from", "from-file", "to-file"],
        unsafe_options: &["l", "paginate"],
        ..FILE_READER
    },
    // A second operand of these two is a file to write.
    ReaderSpec {
        names: &["uniq"],
        max_operands: 1,
        text_options: &["f", "s", "w"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["xxd"],
        max_operands: 1,
        text_options: &["l", "s", "c", "g"],
        ..FILE_READER
    },
    // With an operand, tee writes a file and hostname sets the name.
    ReaderSpec {
        names: &["tee", "hostname"],
        operands: Text,
        max_operands: 0,
        unsafe_options: &["F", "file", "b", "boot"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["grep", "egrep", "fgrep"],
        operands: PatternThenPaths(ReadTree),
        text_options: &[
            "e", "m", "A", "B", "C", "d", "D", "regexp", "include", "exclude", "exclude-dir",
            "label",
        ],
        file_options: &["f", "file", "exclude-from"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["rg"],
        operands: PatternThenPaths(ReadTree),
        text_options: &[
            "e", "m", "A", "B", "C", "M", "j", "g", "t", "T", "r", "d", "E", "regexp", "glob",
            "iglob", "type", "type-not", "replace", "max-depth", "max-count", "context", "sort",
            "color",
        ],
        file_options: &["f", "file", "ignore-file"],
        unsafe_options: &["pre", "hostname-bin", "z", "search-zip"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["fd"],
        operands: PatternThenPaths(List),
        text_options: &["e", "t", "d", "E", "extension", "type", "max-depth", "exclude"],
        file_options: &["search-path", "ignore-file"],
        unsafe_options: &["x", "X", "l", "exec", "exec-batch", "list-details", "base-directory"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["sed"],
        operands: PatternThenPaths(Read),
        text_options: &["e", "expression"],
        unsafe_options: &["i", "I", "f", "l", "in-place", "file"],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["awk", "gawk", "mawk"],
        operands: PatternThenPaths(Read),
        text_options: &["F", "v", "field-separator", "assign"],
        unsafe_options: &[
            "f", "e", "E", "i", "l", "d", "D", "o", "p", "W", "file", "source", "exec", "include",
            "load", "dump-variables", "debug", "pretty-print", "profile",
        ],
        ..FILE_READER
    },
    ReaderSpec {
        names: &["jq"],
        operands: PatternThenPaths(Read),
        text_options: &["indent"],
        unsafe_options: &[
            "f", "L", "from-file", "library-path", "rawfile", "slurpfile", "run-tests",
        ],
        ..FILE_READER
    },
];
