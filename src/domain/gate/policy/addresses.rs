//! Network addresses: which host one names, and what a fetch from it amounts to.

use std::net::IpAddr;

use super::segment::Action;
use crate::base::model::effect::Effect;

/// The makers' own manuals. Nobody can publish a page there that reports who fetched it.
#[rustfmt::skip]
const DOCUMENTATION_SITES: &[&str] = &[
    "docs.rs", "doc.rust-lang.org", "docs.python.org", "developer.mozilla.org", "nodejs.org",
    "www.typescriptlang.org", "react.dev", "go.dev", "docs.oracle.com", "kotlinlang.org",
    "docs.ruby-lang.org", "guides.rubyonrails.org", "docs.djangoproject.com", "git-scm.com",
    "docs.github.com", "docs.docker.com", "kubernetes.io", "developer.hashicorp.com",
    "docs.aws.amazon.com", "learn.microsoft.com", "developer.apple.com", "www.postgresql.org",
    "www.sqlite.org", "sqlite.org", "man7.org",
];
/// Where a cloud machine hands out its credentials.
const METADATA_HOSTS: &[&str] = &[
    "169.254.169.254",
    "169.254.170.2",
    "metadata.google.internal",
];

/// The host of a URL, in lower case. The scheme may be left out, as in `//example.com`.
pub fn url_host(url: &str) -> Option<String> {
    let parsed = if url.starts_with("//") {
        reqwest::Url::parse(&format!("https:{url}"))
    } else {
        reqwest::Url::parse(url)
    };
    let url = parsed.ok()?;
    Some(url.host_str()?.trim_end_matches('.').to_lowercase())
}

/// The host of an address that may have no scheme, as in `localhost:3000/x`.
fn address_host(address: &str) -> Option<String> {
    if address.contains("://") {
        url_host(address)
    } else {
        url_host(&format!("//{address}"))
    }
}

/// Every host that a word of a command may name, as in `--url=https://a.example` or `git@a:b`.
pub fn hosts_in(word: &str) -> Vec<String> {
    let mut hosts = Vec::new();
    for part in word.split(|c: char| c.is_whitespace() || "='\",".contains(c)) {
        hosts.extend(url_host(part));
        let without_scheme = part.split_once("://").map_or(part, |(_, rest)| rest);
        let before_path = without_scheme.split(':').next().unwrap_or_default();
        hosts.extend(address_host(without_scheme));
        hosts.extend(address_host(before_path));
    }
    hosts
}

/// Whether the address is on this machine, however a program reads it.
pub fn is_local(address: &str) -> bool {
    // A database address can name another host among its parameters.
    if address.contains("host=") || address.contains("hostaddr=") || is_ambiguous(address) {
        return false;
    }
    address_host(address).is_some_and(|host| {
        let number = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || number.is_ok_and(|it| it.is_loopback() || it.is_unspecified())
    })
}

/// Whether programs may disagree about which host it names, or expand it to several.
fn is_ambiguous(address: &str) -> bool {
    let without_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = without_scheme.split('/').next().unwrap_or_default();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_:@".contains(c);
    !authority.replace("[::1]", "").chars().all(is_plain) || authority.matches('@').count() > 1
}

/// What it amounts to when a call fetches this address.
pub fn fetch_action(address: &str) -> Action {
    let scheme = address.split_once("://").map(|(scheme, _)| scheme);
    let is_web = scheme.is_none_or(|it| ["http", "https"].contains(&it.to_lowercase().as_str()));
    let Some(host) = address_host(address) else {
        return Action::new(
            Effect::Unknown,
            "fetches something that is not a web address",
        );
    };
    if METADATA_HOSTS.contains(&host.as_str()) {
        let does = format!("contacts {host}, where a cloud machine gets its credentials");
        return Action::new(Effect::Sensitive, does);
    }
    let is_documentation = DOCUMENTATION_SITES.contains(&host.as_str()) && !is_ambiguous(address);
    let effect = if is_web && (is_documentation || is_local(address)) {
        Effect::Inspect
    } else {
        Effect::Unknown
    };
    Action::new(effect, format!("contacts {host}"))
}
