//! HEARTBEAT.md line by line. A Markdown parser would drop what people get slightly wrong, such as an indented task
//! or a heading without its space.

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// From 1.
    pub number: usize,
    pub indent: usize,
    /// Without comments and trailing space.
    pub text: String,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Blank,
    Heading {
        level: usize,
        title: String,
    },
    Item {
        checkbox: Option<Checkbox>,
        body: String,
    },
    Rule,
    Code,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Checkbox {
    Open,
    Ticked,
}

/// A comment or a code fence that runs to the end of the file.
pub struct Unclosed {
    pub line: usize,
    pub what: &'static str,
}

pub fn split(file: &str) -> (Vec<Line>, Option<Unclosed>) {
    let (mut lines, mut comment, mut fence) = (Vec::<Line>::new(), None, None::<(usize, &str)>);
    for (number, raw) in (1..).zip(file.lines()).skip(front_matter(file)) {
        let text = if fence.is_some() {
            raw.to_owned()
        } else {
            without_comments(raw, number, &mut comment)
        };
        let (text, trimmed) = (text.trim_end(), text.trim());
        let shape = match (
            fence,
            fence_of(raw.trim()).filter(|_| fence_of(trimmed).is_some()),
        ) {
            (Some((_, open)), mark) => {
                fence = fence.filter(|_| {
                    !mark.is_some_and(|mark| mark.starts_with(open) && mark == trimmed)
                });
                Shape::Code
            }
            (None, Some(mark)) => {
                fence = Some((number, mark));
                Shape::Code
            }
            (None, None) => shape_of(trimmed),
        };
        let is_underline = trimmed.len() >= 3
            && (trimmed.chars().all(|c| c == '=') || trimmed.chars().all(|c| c == '-'));
        match &mut lines[..] {
            [
                ..,
                Line {
                    shape: Shape::Blank,
                    ..
                },
                above,
            ]
            | [above]
                if is_underline
                    && fence.is_none()
                    && above.shape == Shape::Text
                    && reads_as_title(&above.text) =>
            {
                let level = if trimmed.starts_with('=') { 1 } else { 2 };
                above.shape = Shape::Heading {
                    level,
                    title: above.text.trim().to_owned(),
                };
            }
            _ => {
                let indent = text
                    .chars()
                    .take_while(|c| c.is_whitespace())
                    .map(|c| if c == '\t' { 4 } else { 1 })
                    .sum();
                lines.push(Line {
                    number,
                    indent,
                    text: text.to_owned(),
                    shape,
                });
            }
        }
    }
    promote_bold_schedules(&mut lines);
    let unclosed = comment.map(|line| Unclosed {
        line,
        what: "comment",
    });
    (
        lines,
        unclosed.or(fence.map(|(line, _)| Unclosed {
            line,
            what: "code fence",
        })),
    )
}

/// A line that is all bold stands for a heading, from the first one that names a schedule to the next real heading.
fn promote_bold_schedules(lines: &mut [Line]) {
    let mut is_the_style = false;
    for line in lines {
        is_the_style &= !matches!(line.shape, Shape::Heading { .. });
        let bold = line
            .text
            .trim()
            .trim_end_matches(':')
            .strip_prefix("**")
            .and_then(|rest| rest.strip_suffix("**"));
        if let Some(title) = bold.filter(|title| {
            line.shape == Shape::Text && reads_as_title(title) && !title.contains("**")
        }) {
            is_the_style |= matches!(super::heading::schedule(title), Ok(Some(_)));
            if is_the_style {
                line.shape = Shape::Heading {
                    level: 6,
                    title: title.trim_end_matches(':').to_owned(),
                };
            }
        }
    }
}

/// A sentence above `---` is a sentence above a rule.
fn reads_as_title(text: &str) -> bool {
    text.len() < 60 && !text.ends_with(['.', '。', '!']) && !text.contains("HEARTBEAT_OK")
}

/// How many lines it takes up.
fn front_matter(file: &str) -> usize {
    let mut lines = file
        .lines()
        .map(str::trim)
        .enumerate()
        .filter(|(_, line)| !line.is_empty());
    let is_key = |line: &str| {
        line.split_once(':')
            .is_some_and(|(key, _)| !key.contains([' ', '#']))
    };
    if lines.next().is_none_or(|(_, line)| line != "---")
        || !lines.next().is_some_and(|(_, line)| is_key(line))
    {
        return 0;
    }
    lines
        .find(|(_, line)| *line == "---")
        .map_or(0, |(index, _)| index + 1)
}

fn fence_of(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| "`~".contains(*mark))?;
    let rest = line.trim_start_matches(mark);
    (line.len() - rest.len() >= 3 && !rest.contains('`')).then(|| &line[..line.len() - rest.len()])
}

/// `open` is the line of a comment that has not ended yet.
fn without_comments(mut rest: &str, number: usize, open: &mut Option<usize>) -> String {
    let mut kept = String::new();
    loop {
        if open.is_some() {
            let Some((_, after)) = rest.split_once("-->") else {
                return kept;
            };
            (*open, rest) = (None, after);
        }
        // Inside backticks or a JSON string it is text.
        let (mut quote, mut is_escaped, is_json) = (None, false, rest.contains('{'));
        let start = rest.char_indices().find(|&(at, c)| {
            if !std::mem::replace(&mut is_escaped, false) {
                is_escaped = c == '\\';
                if (c == '`' || (c == '"' && is_json)) && quote.is_none_or(|quote| quote == c) {
                    quote = quote.xor(Some(c));
                }
            }
            quote.is_none() && rest[at..].starts_with("<!--")
        });
        let Some((start, _)) = start else {
            return kept + rest;
        };
        kept.push_str(&rest[..start]);
        (*open, rest) = (Some(number), &rest[start + 4..]);
    }
}

fn shape_of(line: &str) -> Shape {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let is_rule =
        |mark| line.matches(mark).count() >= 3 && line.chars().all(|c| c == mark || c == ' ');
    if line.is_empty() {
        Shape::Blank
    } else if level >= 2
        || (level == 1 && !title.starts_with(|c: char| c.is_ascii_digit() || c.is_lowercase()))
    {
        let title = title
            .trim_end_matches('#')
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        Shape::Heading { level, title }
    } else if ['-', '*', '_'].into_iter().any(is_rule) {
        Shape::Rule
    } else {
        item(line).unwrap_or(Shape::Text)
    }
}

fn item(line: &str) -> Option<Shape> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if unnumbered.len() < line.len() {
        unnumbered.strip_prefix(['.', ')', '、'])?
    } else {
        line.strip_prefix(['-', '*', '+', '•', '–'])?
    };
    let boxed = rest
        .trim_start()
        .strip_prefix('[')
        .and_then(|inside| inside.split_once(']'));
    let (checkbox, body) = match boxed.map(|(mark, body)| (mark.trim(), body)) {
        Some(("", body)) => (Some(Checkbox::Open), body),
        Some(("x" | "X" | "✓" | "✔", body)) => (Some(Checkbox::Ticked), body),
        _ if rest.is_empty() || rest.starts_with(char::is_whitespace) => (None, rest),
        _ => return None,
    };
    Some(Shape::Item {
        checkbox,
        body: body.trim().to_owned(),
    })
}

/// The file with the list items on these lines ticked, and nothing else changed.
pub fn ticked(file: &str, numbers: &[usize]) -> String {
    let tick = |line: &str| {
        if let Shape::Item { checkbox: None, .. } = item(line.trim())? {
            let (marker, rest) = line.split_at(
                line.len()
                    - line
                        .trim_start()
                        .trim_start_matches(|c: char| !c.is_whitespace())
                        .len(),
            );
            return Some(format!("{marker} [x]{rest}"));
        }
        let (start, rest) = line.split_once('[')?;
        let (_, end) = rest
            .split_once(']')
            .filter(|(mark, _)| mark.trim().is_empty())?;
        Some(format!("{start}[x]{end}"))
    };
    let lines = (1..).zip(file.split_inclusive('\n'));
    lines
        .map(|(number, line)| {
            numbers
                .contains(&number)
                .then(|| tick(line))
                .flatten()
                .unwrap_or(line.to_owned())
        })
        .collect()
}
