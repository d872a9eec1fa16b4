//! `setup` and `doctor` for the hosts that load a plugin.

use std::fs;

use serde_json::{Value, json};

use crate::support::{CommandOutput, Home, PROGRAM, assert_has, assert_has_all, text};

const OPENCODE_PLUGIN: &str = ".config/opencode/plugins/mudpuppy.ts";
const PI_PLUGIN: &str = ".pi/agent/extensions/mudpuppy.ts";
const PLUGINS: [(&str, &str); 2] = [("opencode", OPENCODE_PLUGIN), ("pi", PI_PLUGIN)];

/// Runs a command in the project, with these variables.
fn run_in_shop(home: &Home, arguments: &[&str], variables: &[(&str, &str)]) -> CommandOutput {
    let mut command = home.command(arguments);
    command.current_dir(home.outside("shop"));
    command.envs(variables.iter().copied());
    command.output().unwrap().into()
}

/// The doctor's errors about hooks, and all that it says about the server and the skill.
fn diagnosis(home: &Home, variables: &[(&str, &str)]) -> String {
    let output = run_in_shop(home, &["doctor", "--json"], variables);
    let mut lines = String::new();
    for finding in serde_json::from_str::<Vec<Value>>(&output.stdout).unwrap() {
        let [severity, check] = ["severity", "check"].map(|field| text(&finding[field]));
        if (check == "hooks" && severity == "error") || check == "server" || check == "skill" {
            lines += &format!("{severity} {check}: {}\n", text(&finding["message"]));
        }
    }
    lines
}

fn files_in(home: &Home, folder: &str) -> usize {
    let entries = walkdir::WalkDir::new(home.outside(folder)).into_iter();
    entries.flatten().filter(|it| it.path().is_file()).count()
}

#[test]
fn setup_writes_a_plugin_and_a_skill_and_removal_leaves_nothing() {
    for (host, flags, folder, plugin) in [
        ("opencode", &[][..], ".config/opencode", "plugins"),
        ("opencode", &["--project"], "shop/.opencode", "plugins"),
        ("pi", &[], ".pi/agent", "extensions"),
        ("pi", &["--project"], "shop/.pi", "extensions"),
    ] {
        let home = Home::gated();
        let setup = |more: &[&str]| {
            let output = run_in_shop(&home, &[&["setup", host], flags, more].concat(), &[]);
            assert_eq!(output.code, Some(0), "{}", output.stderr);
            output.stdout
        };
        assert_has(setup(&["--print"]), "mudpuppy.ts");
        assert_eq!(files_in(&home, folder), 0);

        setup(&["--yes"]);
        let source = home.read_outside(&format!("{folder}/{plugin}/mudpuppy.ts"));
        assert_has_all(&source, &[".mudpuppy\"", "\"timeoutSeconds\":600"]);
        assert_eq!(source.matches("\nexport ").count(), 1);
        assert!(!source.contains("./hook.ts"));
        let skill = home.read_outside(&format!("{folder}/skills/mudpuppy/SKILL.md"));
        assert_has(skill, "soul_propose_update");
        assert_has(setup(&["--yes"]), "Nothing needs to change");

        setup(&["--yes", "--remove"]);
        assert_eq!(files_in(&home, folder), 0, "{folder}");
    }
}

#[test]
fn the_doctor_finds_each_fault_of_a_plugin_and_setup_mends_it() {
    for (host, plugin) in PLUGINS {
        let home = Home::gated();
        home.ok(&["setup", host, "--yes"]);
        assert_eq!(diagnosis(&home, &[]), "");
        // The probe has been through the gate.
        assert_eq!(home.audit_entries_of("tool_call").len(), 1);

        let source = home.read_outside(plugin);
        home.put_outside(plugin, &format!("\u{feff}{}", source.replace('\n', "\r\n")));
        assert_eq!(diagnosis(&home, &[]), "");

        let this_host = format!("\"host\":\"{host}\"");
        for (old, new, words) in [
            ("decision: \"deny\"", "decision: \"none\"", "altered"),
            (&*this_host, "\"host\":\"claude\"", "altered"),
            (PROGRAM, "/gone/mudpuppy", "moved or removed"),
            (PROGRAM, "/bin/sh", "not this binary"),
            (".mudpuppy\"", ".other\"", "another home"),
            (":600}", ":60}", "after 60 s"),
        ] {
            home.put_outside(plugin, &source.replace(old, new));
            assert_has_all(diagnosis(&home, &[]), &["error hooks", words]);
        }
        fs::remove_file(home.outside(plugin)).unwrap();
        assert_has(diagnosis(&home, &[]), "is missing");

        home.ok(&["setup", host, "--yes"]);
        assert_eq!(diagnosis(&home, &[]), "");
    }
}

#[test]
fn the_plugin_of_an_earlier_version_gets_a_warning_unless_it_was_altered() {
    let home = Home::gated();
    home.ok(&["setup", "pi", "--yes"]);
    let current = home.read_outside(PI_PLUGIN);
    let connection = current.lines().find(|it| it.starts_with("const INSTALL"));
    let earlier = include_str!("../fixtures/hosts/earlier/pi.ts.txt");
    let earlier = earlier.replace("CONNECTION", connection.unwrap());

    home.put_outside(PI_PLUGIN, &earlier);
    assert_eq!(diagnosis(&home, &[]), "");
    assert_has_all(
        home.ok(&["doctor"]),
        &["earlier version", "mudpuppy setup pi"],
    );
    home.put_outside(PI_PLUGIN, &earlier.replace("block: true", "block: false"));
    assert_has_all(diagnosis(&home, &[]), &["error hooks", "altered"]);
}

#[test]
fn a_plugin_that_was_altered_is_backed_up() {
    let home = Home::gated();
    home.put_outside(PI_PLUGIN, "// My own work\n");
    let report = home.json(&["setup", "pi", "--yes"]);
    let backup = fs::read_to_string(text(&report["backups"][0])).unwrap();
    assert_eq!(backup, "// My own work\n");
}

#[test]
fn a_variable_moves_the_plugin() {
    for (host, variable, plugin) in [
        ("opencode", "XDG_CONFIG_HOME", "moved/opencode/plugins"),
        ("pi", "PI_CODING_AGENT_DIR", "moved/extensions"),
    ] {
        let home = Home::gated();
        let folder = home.outside("moved").display().to_string();
        let variables = [(variable, folder.as_str())];
        home.ok(&["setup", host, "--yes"]);
        assert_has_all(diagnosis(&home, &variables), &["error hooks", variable]);

        run_in_shop(&home, &["setup", host, "--yes"], &variables);
        assert!(home.outside(plugin).join("mudpuppy.ts").exists());
        assert_eq!(diagnosis(&home, &variables), "");
    }
}

#[test]
fn the_variables_that_turn_opencodes_plugins_off_are_named() {
    let home = Home::gated();
    let pure = [("OPENCODE_PURE", "True")];
    let without_project = [("OPENCODE_DISABLE_PROJECT_CONFIG", "1")];
    let setup = run_in_shop(&home, &["setup", "opencode", "--yes"], &pure);
    assert_has(setup.stdout, "OPENCODE_PURE");
    assert_has_all(diagnosis(&home, &pure), &["error hooks", "OPENCODE_PURE"]);
    assert_eq!(diagnosis(&home, &[("OPENCODE_PURE", "0")]), "");
    assert_eq!(diagnosis(&home, &without_project), "");

    run_in_shop(&home, &["setup", "opencode", "--yes", "--project"], &[]);
    assert_has(diagnosis(&home, &without_project), without_project[0].0);
}

#[test]
fn the_files_that_turn_pis_extension_or_server_off_are_named() {
    let home = Home::gated();
    home.ok(&["setup", "pi", "--yes"]);
    let settings = ".pi/agent/settings.json";
    let manifest = ".pi/agent/extensions/package.json";
    let ignore = ".pi/agent/extensions/.gitignore";
    let list = |entries: &[&str]| json!({"extensions": entries}).to_string();
    let lists = |file: &str| json!({"pi": {"extensions": [file]}}).to_string();
    let server = json!({"mcpServers": {"mudpuppy": {"command": "other"}}}).to_string();
    let (off, no_server) = (Some("error hooks"), Some("warning server"));
    #[rustfmt::skip]
    let cases = [
        (settings, list(&["-extensions/mudpuppy.ts"]), off),
        (settings, list(&["!mud*"]), off),
        (settings, list(&["!*.ts", "+./extensions/mudpuppy.ts"]), None),
        (settings, list(&["-extensions/other.ts"]), None),
        (settings, list(&["-builtin:mcp"]), no_server),
        ("shop/.pi/settings.json", list(&["!mud*"]), None),
        ("shop/.pi/settings.json", list(&["~/.pi/agent/extensions", "!mud*"]), off),
        ("shop/.pi/mcp.json", server, no_server),
        (".pi/agent/extensions/index.ts", String::new(), off),
        (manifest, lists("other.ts"), off),
        (manifest, lists("./mudpuppy.ts"), None),
        (ignore, "*.ts\n".to_owned(), off),
        (ignore, "*\n!mudpuppy.ts\n".to_owned(), None),
    ];
    for (file, content, expected) in cases {
        home.put_outside(file, &content);
        match expected {
            Some(start) => assert_has_all(diagnosis(&home, &[]), &[start, file]),
            None => assert_eq!(diagnosis(&home, &[]), "", "{content}"),
        }
        fs::remove_file(home.outside(file)).unwrap();
    }
}

#[test]
fn a_projects_extension_needs_pis_trust() {
    let home = Home::gated();
    run_in_shop(&home, &["setup", "pi", "--yes", "--project"], &[]);
    assert_has(diagnosis(&home, &[]), "is not trusted");

    let shop = home.outside("shop").canonicalize().unwrap();
    let trust = json!({shop.parent().unwrap().to_str().unwrap(): true});
    home.put_outside(".pi/agent/trust.json", &trust.to_string());
    assert_eq!(diagnosis(&home, &[]), "");
}
