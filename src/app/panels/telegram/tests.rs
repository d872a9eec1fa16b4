//! Tests of the Telegram panel.

use super::commands::TelegramPanelCommand;
use crate::app::event::{ConsoleEvent, SideEffect};
use crate::app::panels::PanelData;
use crate::app::testing::TestConsole;
use crate::base::model::Timestamp;
use crate::base::model::telegram::{ProfileNames, TelegramUser};
use crate::domain::review::TelegramRow;

fn user_row(id: i64, approver: bool) -> TelegramRow {
    TelegramRow::User(TelegramUser {
        id,
        names: ProfileNames::default(),
        paired_at: Timestamp::now(),
        message_count: 0,
        approver,
        blocked: false,
    })
}

#[test]
fn each_key_asks_for_its_command_or_says_why_it_cannot() {
    use TelegramPanelCommand::*;
    let mut console = TestConsole::new();
    console.holds_commands = true;
    let bot = TelegramRow::Bot(Box::default());
    let rows = vec![bot, user_row(7, false), user_row(8, true)];
    console.send(ConsoleEvent::PanelData(PanelData::Telegram(rows.into())));
    let cases = [
        ("o", "", Some(TurnOn)),
        ("O", "off already", None),
        ("A", "No paired user", None),
        ("x", "No paired user", None),
        ("j A", "Let 7", Some(AddApprover { user: 7 })),
        ("G A", "Stop 8", Some(RemoveApprover { user: 8 })),
        ("G x", "Unpair 8", Some(Unpair { user: 8 })),
    ];
    for (keys, message, expected) in cases {
        console.press("4 g");
        console.press(keys);
        console.assert_says(message);
        console.press("y");
        let command = console.commands.pop().map(SideEffect::Run);
        assert_eq!(command, expected.map(SideEffect::from), "{keys}");
    }
}
