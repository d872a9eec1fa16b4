//! Feeds the config parser with mangled samples.

use super::{Config, ConfigFile};
use crate::base::os::home::Home;
use crate::base::testing::fuzz;

#[test]
fn config_files() {
    let home = Home::at("/nowhere".as_ref()).unwrap();
    let config = serde_json::json!(Config::default()).to_string();
    fuzz(
        &[
            &config,
            r#"{"heartbeat": {"interval": "1d 12h", "activeHours": {"start": "08:00", "end": "22:00"}}}"#,
        ],
        |text| {
            let read =
                ConfigFile::of(&home, Some(text.into())).and_then(|document| document.settings());
            assert!(
                read.err()
                    .is_none_or(|error| format!("{error:#}").contains("config.json"))
            );
        },
    );
}
