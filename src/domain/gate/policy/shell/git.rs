//! Which uses of git only read.

use std::rc::Rc;

use super::find::Search;
use super::readers::split;
use super::word::Arg;
use super::{Stream, Walker};
use crate::base::model::gate::Ruling;
use crate::base::text::is_among;
use crate::domain::gate::policy::segment::{Access, Nature, Part};

const READING: &str = "status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file merge-base name-rev \
    show-ref for-each-ref count-objects check-ignore diff-tree cherry version";
const REFUSED: &str =
    "output ext-diff textconv filters O open-files-in-pager show-signature no-index contents help";
const WITH_TEXT: &str =
    "e n S G L grep author since until format pretty date sort contains merged no-merged points-at";
const LISTING: &str = "a r v l n all remotes verbose list show-current contains merged no-merged sort format points-at color no-color";

impl Walker {
    /// None unless, with these words, it only reads. Otherwise what it leaves on its output.
    pub fn git(&mut self, args: &[Arg], part: &mut Part) -> Option<Stream> {
        let is_verb = |pair: &&[Arg]| {
            !pair[1].text.starts_with('-')
                && !is_among(
                    &pair[0].text,
                    "-C -c --git-dir --work-tree --namespace --config-env",
                )
        };
        if args
            .windows(2)
            .find(is_verb)
            .is_some_and(|pair| pair[1].text == "config")
            && !args.iter().any(|arg| {
                arg.text.starts_with("--get") || is_among(&arg.text, "get --list -l list")
            })
        {
            part.raise(Some((
                Ruling::Ask,
                "git's settings can make it run any program".to_owned(),
            )));
        }
        let (mut rest, mut folder) = (&args[1..], Arg::known("."));
        let (verb, rest) = loop {
            match rest {
                [option, more @ ..]
                    if is_among(&option.text, "--no-pager -P --no-optional-locks") =>
                {
                    rest = more
                }
                [option, value, more @ ..] if option.text == "-C" && folder.text == "." => {
                    (folder, rest) = (value.clone(), more)
                }
                _ => break rest.split_first()?,
            }
        };
        // `--text` is an option of its own, and not short for `--textconv`.
        let words = split(rest, &format!("{WITH_TEXT} f file"), &["text", REFUSED]);
        let first = words.operands.first().map_or("", |operand| &operand.text);
        let only_lists = words
            .options
            .iter()
            .all(|(option, _)| is_among(option, LISTING));
        let reads = match verb.text.as_str() {
            "branch" | "tag" => only_lists && (first.is_empty() || words.has("l list")),
            "remote" => only_lists && (first.is_empty() || first == "get-url"),
            "stash" | "worktree" => {
                is_among(first, "list show") && rest.first().is_some_and(|word| word.text == first)
            }
            "reflog" => first.is_empty() || first == "show",
            "--version" => true,
            verb => is_among(verb, READING),
        };
        let is_refused = words.has(REFUSED)
            || rest
                .iter()
                .any(|word| word.text.starts_with("--output") || word.found.is_some());
        let places = self.touches(Access::Names, &folder);
        // A repository that came with the project's files has settings of its own, which can run a program.
        let is_planted = places
            .iter()
            .flat_map(|place| {
                place
                    .real
                    .ancestors()
                    .take_while(|above| !above.join(".git").exists())
            })
            .any(|above| above.join("HEAD").is_file());
        if !reads || is_refused || is_planted {
            part.nature = Nature::Acts(format!(
                "git {} is not known to only read",
                crate::base::text::one_line(&verb.text, 40)
            ));
            return None;
        }
        part.nature = Nature::Reads;
        let files = words
            .options
            .iter()
            .filter(|(option, _)| {
                !is_among(
                    option,
                    "e n G grep author since until format pretty date sort",
                )
            })
            .filter_map(|(_, value)| value.as_ref());
        for word in words.operands.iter().copied().chain(files) {
            // HEAD:.env names a file too.
            let path = word.text.rsplit(':').next().unwrap_or_default();
            let path = if path.starts_with('/') {
                path.to_owned()
            } else {
                format!("{}/{path}", folder.text)
            };
            let access = if is_among(&verb.text, "status ls-files check-ignore") {
                Access::Names
            } else {
                Access::Contents
            };
            part.touches
                .extend(self.touches(access, &Arg::known(&path)));
        }
        let patterns = words
            .operands
            .iter()
            .map(|operand| operand.text.clone())
            .filter(|text| text.starts_with('*') || text.starts_with('.'))
            .collect();
        let search = Search::new(&places, patterns, true);
        if verb.text == "grep" && words.operands.len() < 2 {
            part.touches.extend(self.touches(Access::Tree, &folder));
        }
        part.touches.extend(places);
        let lists_paths = verb.text == "ls-files"
            && folder.text == "."
            && words.options.iter().all(|(option, _)| option == "z");
        Some(if lists_paths {
            Stream::Paths(Rc::new(search))
        } else {
            Stream::Unknown
        })
    }
}
