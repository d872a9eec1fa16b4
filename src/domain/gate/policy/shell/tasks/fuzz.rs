//! Feeds mangled samples to the readers of task files.

use super::{TaskSource, recipes};
use crate::base::testing::fuzz;

const MAKEFILE: &str = "include a.mk\nOUT := $(DIR)/dist\nDIR ?= ${OUT}\n.PHONY: all\n\
    all test: first ; inline # why\n\t@$(RM) -r $(OUT) \\\n\t$$y\nifdef A\n\t-b\nendif\ntest-%:\n\tc\n";
const JUSTFILE: &str = "import 'a.just'\nout := 'dist'\nalias t := test\n\n\
    @test arg='x': (build 'a')\n  rm {{ out }} {{arg}}\n  b\n";
const TASKFILE: &str = "tasks:\n  test:\n    desc: Tests\n    deps: [a, 'b']\n    cmds:\n      \
    - \"git gc {{.X}}\"\n  'test:all': b\n";
const PACKAGE: &str = r#"{"scripts": {"pretest": "a", "test": ["run-s lint:*", "@x"], "lint:js": "b"},
    "tasks": {"test": {"command": "c", "dependencies": ["lint"]}}} // why"#;
const MISE: &str = "[tasks]\nlint = 'a'\n[tasks.test]\nrun = ['b', 'c']\ndepends = 'lint'\n";

#[test]
fn a_card_can_show_a_definition_of_whatever_a_mangled_file_runs() {
    for (source, sample) in [
        (TaskSource::Make, MAKEFILE),
        (TaskSource::Just, JUSTFILE),
        (TaskSource::Taskfile, TASKFILE),
        (TaskSource::Package, PACKAGE),
        (TaskSource::Mise, MISE),
    ] {
        assert!(!source.find(sample, Some("test")).scripts.is_empty());
        fuzz(&[sample], |text| {
            for name in [Some("test"), None] {
                let task = source.find(text, name);
                assert!(task.scripts.is_empty() || !task.lines.is_empty());
            }
            for file in recipes::included_files(text) {
                assert!(text.contains(&file));
            }
        });
    }
}
