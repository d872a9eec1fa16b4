//! Lets tests go through the data.

pub use super::options::OptionSpec;
use super::options::{OptionList, Role};
use super::{Entry, TABLE};

/// Every entry with its name. This panics at one that cannot be decoded.
pub fn entries() -> Vec<(&'static str, Entry)> {
    let decode = |[name, json]: [&'static str; 2]| match serde_json::from_str(json) {
        Ok(entry) => (name, entry),
        Err(error) => panic!("the entry for `{name}` is wrong: {error}"),
    };
    TABLE
        .iter()
        .map(|row| row.map(super::text_at))
        .map(decode)
        .collect()
}

impl Entry {
    fn option_lists(&self) -> Vec<&OptionList> {
        let forms = self.forms.iter();
        let in_forms = forms.flat_map(|it| it.with.iter().chain(&it.and_with).chain(&it.without));
        [&self.options, &self.global_options]
            .into_iter()
            .chain(in_forms)
            .collect()
    }

    /// The options that it lists, in its forms too.
    pub fn all_options(&self) -> Vec<OptionSpec> {
        self.option_lists()
            .into_iter()
            .flat_map(OptionList::all)
            .collect()
    }

    /// The roles of its operands, as the entry and then each of its forms lists them.
    pub fn all_operand_roles(&self) -> Vec<Vec<Role>> {
        let in_forms = self.forms.iter().filter_map(|form| form.operands.as_ref());
        let lists = [&self.operands].into_iter().chain(in_forms);
        let roles = |text: &str| {
            let roles = text.split_whitespace().filter_map(Role::try_read);
            roles.filter(|role| *role != Role::None).collect()
        };
        lists.map(|list| roles(&list.0)).collect()
    }
}

#[test]
fn every_entry_is_well_formed() {
    for (name, entry) in entries() {
        for option in entry.all_options() {
            let is_option = option.name.starts_with('-') || name == super::ENVIRONMENT_ENTRY;
            assert!(is_option, "`{name}` lists `{}` as an option", option.name);
            assert!(
                !option.roles.contains(&Role::None),
                "`{name}` has a wrong role for {option:?}"
            );
        }
        let in_forms = entry.forms.iter().filter_map(|form| form.operands.as_ref());
        for roles in in_forms.chain([&entry.operands]) {
            for role in roles.0.split_whitespace() {
                assert!(
                    Role::try_read(role).is_some(),
                    "`{name}` has the role `{role}`"
                );
            }
        }
        let is_described = entry.is_placeholder || entry.does != "only reads";
        assert!(
            is_described || !entry.effect.may_change(),
            "`{name}` does not say what it does"
        );
    }
}
