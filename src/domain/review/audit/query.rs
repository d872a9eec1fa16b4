//! A question to the audit log, and how it is written as a filter: `project:shop since:2h failed`.

use anyhow::{Context as _, Result, bail};
use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::base::model::effect::Effect;
use crate::base::text::{closest, one_line};

const MAX_QUOTED_CHARS: usize = 40;

/// Each part is as the owner typed it. A search finds out what it means.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AuditQuery {
    pub words: String,
    pub since: Option<String>,
    pub until: Option<String>,
    pub project: Option<String>,
    pub session: Option<String>,
    pub effect: Option<String>,
    pub tool: Option<String>,
    pub source: Option<String>,
    pub only_failures: bool,
}

/// The name of a filter's term. `failed` stands alone, and the others are followed by `:VALUE`.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum QueryTerm {
    Project,
    Session,
    Since,
    Until,
    Effect,
    Failed,
}

impl AuditQuery {
    /// Reads a filter. Whatever is no term is a word to look for, as is anything in double quotes.
    pub fn parse(filter: &str) -> Result<Self> {
        let mut query = Self::default();
        let mut words = Vec::new();
        for token in tokens(filter) {
            let Some((term, value)) = split_term(token) else {
                refuse_misspelt_term(token)?;
                words.push(unquoted(token));
                continue;
            };
            let field = match term {
                QueryTerm::Project => &mut query.project,
                QueryTerm::Session => &mut query.session,
                QueryTerm::Since => &mut query.since,
                QueryTerm::Until => &mut query.until,
                QueryTerm::Effect => &mut query.effect,
                QueryTerm::Failed => {
                    query.only_failures = true;
                    continue;
                }
            };
            if value.is_empty() {
                bail!("`{term}:` needs a value, as in `{term}:{}`", term.example());
            }
            if field.replace(value.to_owned()).is_some() {
                bail!("`{term}:` is given twice; take one out");
            }
        }
        query.words = words.join(" ");
        Ok(query)
    }

    /// Whether it asks about a time, a project, a session or an effect.
    pub fn has_scope(&self) -> bool {
        let parts = [
            &self.since,
            &self.until,
            &self.project,
            &self.session,
            &self.effect,
        ];
        parts.iter().any(|part| part.is_some())
    }

    /// The effects that are asked for, if some are.
    pub(super) fn effects(&self) -> Result<Option<Vec<Effect>>> {
        let Some(name) = &self.effect else {
            return Ok(None);
        };
        let all = Effect::VARIANTS.iter().copied();
        if name.eq_ignore_ascii_case("risky") {
            return Ok(Some(all.filter(|effect| effect.is_risky()).collect()));
        }
        let effect = name.parse().ok().with_context(|| {
            let names: Vec<&str> = all.map(<&str>::from).collect();
            let name = one_line(name, MAX_QUOTED_CHARS);
            format!(
                "`{name}` is not an effect; write {} or risky",
                names.join(", ")
            )
        })?;
        Ok(Some(vec![effect]))
    }
}

impl QueryTerm {
    fn example(self) -> &'static str {
        match self {
            Self::Project => "shop",
            Self::Session => "7c1e",
            Self::Since | Self::Until => "yesterday",
            Self::Effect => "risky",
            Self::Failed => "",
        }
    }
}

/// The value that a filter gives to a term. It is empty for `failed`.
pub fn term_value(filter: &str, term: QueryTerm) -> Option<&str> {
    let mut terms = tokens(filter).filter_map(split_term);
    terms.find_map(|(found, value)| (found == term).then_some(value))
}

/// The filter with a new value for a term, or with `None` without that term.
pub fn with_term(filter: &str, term: QueryTerm, value: Option<&str>) -> String {
    let is_other = |token: &&str| split_term(token).is_none_or(|(found, _)| found != term);
    let mut kept: Vec<String> = tokens(filter).filter(is_other).map(str::to_owned).collect();
    // A quote that is not closed would take in whatever came after it.
    let unclosed = kept.pop_if(|token| token.matches('"').count() % 2 == 1);
    kept.extend(value.map(|value| match term {
        QueryTerm::Failed => term.to_string(),
        _ if value.contains(char::is_whitespace) => format!("{term}:\"{value}\""),
        _ => format!("{term}:{value}"),
    }));
    kept.extend(unclosed);
    kept.join(" ")
}

/// Splits at the spaces that are not between double quotes.
fn tokens(filter: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let is_separator = move |character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    };
    filter.split(is_separator).filter(|token| !token.is_empty())
}

fn split_term(token: &str) -> Option<(QueryTerm, &str)> {
    if token.parse() == Ok(QueryTerm::Failed) {
        return Some((QueryTerm::Failed, ""));
    }
    let (name, value) = token.split_once(':')?;
    let term = name.parse().ok().filter(|it| *it != QueryTerm::Failed)?;
    Some((term, unquoted(value)))
}

fn unquoted(text: &str) -> &str {
    text.trim_matches('"')
}

/// A word may have a colon, as an address does. But `projet:shop` would quietly match nothing.
fn refuse_misspelt_term(token: &str) -> Result<()> {
    if let Some((name, value)) = token.split_once(':')
        && !value.is_empty()
        && !name.starts_with('"')
        && let Some(term) = closest(name, QueryTerm::VARIANTS.iter().copied())
        && term.parse() != Ok(QueryTerm::Failed)
    {
        bail!("`{name}:` is not a term; write `{term}:`, or put the word in double quotes");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_are_told_from_words() {
        let filter = r#"push project:"my shop" Since:9:30 failed https://x.example "until:then""#;
        let expected = AuditQuery {
            words: "push https://x.example until:then".to_owned(),
            project: Some("my shop".to_owned()),
            since: Some("9:30".to_owned()),
            only_failures: true,
            ..AuditQuery::default()
        };
        assert_eq!(AuditQuery::parse(filter).unwrap(), expected);
    }

    #[test]
    fn a_bad_term_is_explained() {
        for (filter, explanation) in [
            ("projet:shop", "write `project:`"),
            ("since:", "as in `since:yesterday`"),
            ("effect:read effect:risky", "given twice"),
        ] {
            let error = AuditQuery::parse(filter).unwrap_err().to_string();
            assert!(error.contains(explanation), "{error}");
        }
    }

    #[test]
    fn one_term_is_changed_and_the_rest_stays() {
        let filter = with_term("git project:a failed", QueryTerm::Project, Some("my shop"));
        assert_eq!(filter, r#"git failed project:"my shop""#);
        assert_eq!(term_value(&filter, QueryTerm::Project), Some("my shop"));
        assert_eq!(with_term("git failed", QueryTerm::Failed, None), "git");
    }
}
