//! One command of the data. `docs/programs.md` says what each key means.

use serde::Deserialize;

use super::options::{OptionList, Role, RoleList};
use crate::base::model::effect::Effect;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Entry {
    pub effect: Effect,
    #[serde(default = "only_reads")]
    pub does: String,
    /// Set by the build for a name that is only the start of longer ones.
    #[serde(default, rename = "placeholder")]
    pub is_placeholder: bool,
    #[serde(default)]
    pub options: OptionList,
    #[serde(default)]
    pub global_options: OptionList,
    #[serde(default)]
    pub operands: RoleList,
    pub default_operand: Option<String>,
    #[serde(default)]
    pub syntax: Vec<Syntax>,
    pub tasks: Option<TaskSource>,
    pub task: Option<String>,
    pub tools: Option<OneOrMany>,
    #[serde(default, rename = "wrapper")]
    pub is_wrapper: bool,
    pub analysis: Option<Analysis>,
    #[serde(default, rename = "form")]
    pub forms: Vec<Form>,
}

fn only_reads() -> String {
    "only reads".to_owned()
}

impl Entry {
    pub fn has_syntax(&self, syntax: Syntax) -> bool {
        self.syntax.contains(&syntax)
    }

    /// Whether its last operand or the value of an option can have this role.
    pub fn takes(&self, role: &Role) -> bool {
        self.operands.last() == *role || self.options.all().any(|it| it.roles.contains(role))
    }

    pub fn has_tool(&self, program: &str) -> bool {
        let lists = self.tools.iter().flat_map(OneOrMany::items);
        lists
            .flat_map(|it| it.split_whitespace())
            .any(|it| it == program)
    }
}

/// A way to use a command that changes what it does.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Form {
    pub with: Option<OptionList>,
    pub and_with: Option<OptionList>,
    pub without: Option<OptionList>,
    pub matches: Option<OneOrMany>,
    pub local: Option<bool>,
    pub effect: Option<Effect>,
    pub does: Option<String>,
    pub operands: Option<RoleList>,
    pub default_operand: Option<String>,
    #[serde(default)]
    pub follows_symlinks: bool,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl OneOrMany {
    pub fn items(&self) -> &[String] {
        match self {
            Self::One(item) => std::slice::from_ref(item),
            Self::Many(items) => items,
        }
    }
}

/// How a program departs from `getopt_long`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Syntax {
    NoBundles,
    OneDash,
    OptionsAfterDashes,
    OptionsFirst,
    AnyWords,
    JoinsWords,
    RunsElsewhere,
    OptionsBeforeSubcommand,
    CommandAfterDashes,
}

/// Where a task runner finds its tasks.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TaskSource {
    Package,
    /// Every `package.json` of the project.
    Workspace,
    Deno,
    Composer,
    Make,
    Just,
    Mise,
    Taskfile,
    /// They are code in a language that the gate does not read.
    Unread,
}

/// Code that looks further into a command than its roles can.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Analysis {
    Copy,
    Move,
    Link,
    Git,
    GitCheckout,
    GitPush,
    GitContents,
    Graphql,
    Xargs,
}
