//! A fuzz test for the `config.json` parser.

use super::{Config, ConfigFile};
use crate::base::os::home::Home;
use crate::base::testing::fuzz;

const HEARTBEAT_SAMPLE: &str =
    r#"{"heartbeat": {"interval": "1d 12h", "activeHours": {"start": "08:00", "end": "22:00"}}}"#;

#[test]
fn a_damaged_config_loads_or_gives_an_error_that_names_the_file() {
    let home = Home::at("/nowhere".as_ref()).unwrap();
    let defaults = serde_json::to_string(&Config::default()).unwrap();
    fuzz(&[&defaults, HEARTBEAT_SAMPLE], |text| {
        let loaded =
            ConfigFile::from_bytes(&home, Some(text.into())).and_then(|file| file.settings());
        if let Err(error) = loaded {
            assert!(format!("{error:#}").contains("config.json"));
        }
    });
}
