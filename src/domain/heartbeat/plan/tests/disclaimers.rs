//! Tests that a section does not run if it says that it is paused, run elsewhere or idle.

use super::not_tasks::reasons;
use super::{assert_tasks, parse};
use crate::domain::heartbeat::plan::SkipCause::*;

#[test]
fn a_paused_heading_turns_its_section_off() {
    for title in [
        "浇花（暂停，等下雨）",
        "【暫停】澆花",
        "水やり（一時停止）",
        "물 주기 (일시 중지)",
        "Gießen (vorerst ausgesetzt)",
        "Riego (en pausa, sin agua)",
        "Arrosage - suspendu jusqu'au printemps",
        "Полив (на паузе)",
        "Pond (paused until spring)",
        "⏸️ Pond",
    ] {
        let file = format!("## {title}\n- Check the pump");
        assert_eq!(reasons(&file), [Disabled], "{title}");
    }
    for title in ["Check paused jobs", "Suspended accounts", "检查暂停的任务"] {
        let file = format!("## {title}\n- Check the list");
        assert_tasks(&file, &["2 prose every beat"]);
    }
}

#[test]
fn no_item_runs_in_a_list_that_something_else_runs() {
    for top in [
        "## Already automated",
        "## Shed\nThese are covered by two small scripts.",
        "## Shed\nAll managed by the house scheduler:",
    ] {
        let file = format!("{top}\n- Copy the photos (weekly)\n- Check the disk");
        assert_eq!(reasons(&file), [Elsewhere], "{top}");
    }
    for opening in [
        "Most of it is handled by scripts.",
        "These are owned by Dana:",
    ] {
        let file = format!("## Shed\n{opening}\n- Check the disk");
        assert_tasks(&file, &["2 prose every beat"]);
    }
}

#[test]
fn a_section_that_says_there_is_nothing_to_do_does_not_run() {
    for body in [
        "No routine checks. Stay quiet.\n- The pump is Dana's.",
        "Nothing to do for now.\nThe pond is frozen.",
        "Nichts zu tun.",
    ] {
        let file = format!("## Every beat\n{body}");
        assert_eq!(reasons(&file), [Placeholder], "{body}");
    }
    for body in [
        "No routine checks.\n- Check the pump",
        "No routine checks. Read the mail.",
        "No action needed if it rains.\n- The pump",
    ] {
        assert_tasks(&format!("## Every beat\n{body}"), &["2 prose every beat"]);
    }
    let plan = parse("## Every beat\nNo routine checks.\n- Mondays: the gutters");
    assert_eq!(plan.tasks[0].line, 3);
}
