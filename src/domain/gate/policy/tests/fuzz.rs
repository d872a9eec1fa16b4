//! Feeds the shell analysis and the rules parser with mangled samples.

use super::{PathContext, rules};
use crate::base::config::Config;
use crate::base::model::gate::{CallAction, HostCall, HostName, Ruling};
use crate::base::os::home::Home;
use crate::base::testing::fuzz;

#[test]
fn shell_commands() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("shop");
    std::fs::create_dir(&project).unwrap();
    let places = PathContext::new(
        &Home::at(&folder.path().join("home")).unwrap(),
        &Config::default(),
        &project,
    );
    let judge = |command: String| {
        let (session, cwd, tool) = (
            String::new(),
            project.display().to_string(),
            "Bash".to_owned(),
        );
        let call = HostCall {
            host: HostName("claude".to_owned()),
            session,
            call_id: None,
            cwd,
            tool,
            action: CallAction::Shell { command },
        };
        super::judge(&call, &places, &Ok(Vec::new())).decision
    };
    let samples: Vec<_> = include_str!("../../../../../tests/fixtures/commands.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    fuzz(&samples, |command| {
        judge(command.replace(r"\n", "\n"));
        assert_ne!(judge(format!("touch x\n{command}")), Ruling::Allow);
    });
}

#[test]
fn rules_files() {
    let home = Home::at("/nowhere".as_ref()).unwrap();
    let sample = "# Mine\n[[rule]]\ndecision = 'deny'\ncommand = \"git 'a b'\"\nuntil = 2030-01-01\n\n[[rule]]\ndecision = 'allow'\npath = 'src/**'\n";
    fuzz(&[sample], |text| {
        let Ok(file) = rules::RulesFile::load_from(&home, text.into()) else {
            return;
        };
        let all: Vec<_> = file.rules.iter().map(|(rule, _)| rule.clone()).collect();
        let rewritten = rules::RulesFile::load_from(&home, file.edited(|_| true, &all)).unwrap();
        assert!(rewritten.rules.iter().map(|(rule, _)| rule).eq(&all));
    });
}
