use super::*;

#[test]
fn a_name_says_whether_a_task_is_routine() {
    use Effect::{Destructive, Outward, Routine, Unknown};
    #[rustfmt::skip]
    let cases = [
        ("test", Routine), ("lint:fix", Routine), ("docs-build", Routine), ("web:test", Routine),
        ("assembleRelease", Routine), ("build:prod", Routine), ("start", Unknown),
        ("test:prod", Unknown), ("latest", Unknown), ("test.sh", Unknown), ("CC=test", Unknown),
        ("deploy", Outward), ("build-and-publish", Outward), ("test:release", Outward),
        ("db:reset", Destructive), ("spotlessApply", Routine), (":app:assembleDebug", Routine),
        ("docker-clean", Unknown),
    ];
    for (name, effect) in cases {
        assert_eq!(names::effect_of(name), effect, "{name}");
    }
}

#[track_caller]
fn assert_task(task: &Task, scripts: &[&str], dependencies: &[&str]) {
    assert_eq!(task.scripts, scripts);
    assert_eq!(task.dependencies, dependencies);
}

#[test]
fn a_script_of_a_package_runs_with_those_before_and_after_it() {
    let text = r#"{"scripts": {"pretest": "a", "test": "run-s lint:*", "lint:js": "b", "x": "c"}}"#;
    let task = TaskSource::Package.find(text, Some("test"));
    assert_task(&task, &["a", "run-s lint:*"], &["lint:js"]);
    assert_task(&TaskSource::Package.find("{", Some("test")), &[], &[]);
}

#[test]
fn a_target_of_make_has_its_variables_filled_in() {
    let text = "OUT := dist\n.PHONY: all\nall clean: first # why\n\t@$(RM) -r $(OUT) \\\n\t$(X) $$y\n\
                ifdef A\n\t-b\nendif\nother:\n\tc\n";
    for name in [Some("clean"), None] {
        let task = TaskSource::Make.find(text, name);
        assert_task(&task, &["rm -f -r dist  \t${unknown} $y", "b"], &["first"]);
    }
}

#[test]
fn a_recipe_of_just_has_its_templates_filled_in() {
    let text =
        "out := 'dist'\nalias t := test\n\n@test arg='x': build\n  rm {{ out }} {{arg}}\n  b\n";
    let task = TaskSource::Just.find(text, Some("test"));
    assert_task(&task, &["rm dist ${unknown}\nb"], &["build"]);
    assert_task(&TaskSource::Just.find(text, Some("t")), &[], &["test"]);
}

#[test]
fn a_task_of_mise_is_a_string_or_a_table() {
    let text = "[tasks]\nlint = 'a'\n[tasks.test]\nrun = ['b', 'c']\ndepends = 'lint'\n";
    assert_task(&TaskSource::Mise.find(text, Some("lint")), &["a"], &[]);
    assert_task(
        &TaskSource::Mise.find(text, Some("test")),
        &["b", "c"],
        &["lint"],
    );
}

#[test]
fn each_value_of_a_taskfile_may_be_a_command_or_a_task() {
    let text = "tasks:\n  test:\n    desc: git push\n    deps: [a]\n    cmds:\n      - \"git gc\"\n  \
                test:all:\n    cmd: b\n";
    let scripts = TaskSource::Taskfile.find(text, Some("test")).scripts;
    assert_eq!(scripts, ["a", "cmds:", "git gc"]);
}
