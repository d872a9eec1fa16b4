//! Judges the examples in the files of `assets/programs`.

use std::path::Path;

use toml_edit::DocumentMut;

use super::PolicyFixture;
use crate::base::model::effect::Effect;

#[test]
fn the_examples_of_all_programs_get_their_effects() {
    let fixture = PolicyFixture::balanced();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/programs");
    for file in std::fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        let document: DocumentMut = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        let mut cases = Vec::new();
        for (effect, commands) in document["examples"].as_table().unwrap() {
            let effect: Effect = effect.parse().unwrap();
            let commands = commands.as_array().unwrap().iter();
            cases.extend(commands.map(|command| (command.as_str().unwrap(), effect)));
        }
        assert!(!cases.is_empty(), "{} has no examples", path.display());
        fixture.assert_effects(&cases);
    }
}
