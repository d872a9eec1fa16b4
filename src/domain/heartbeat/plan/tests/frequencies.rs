//! Tests that no frequency is left unread, whatever its language.

use super::{assert_only_problem, assert_tasks, parse};

fn under(title: &str) -> String {
    format!("## {title}\n- Check the pump")
}

#[test]
fn a_frequency_with_no_translation_is_a_problem() {
    for (title, words) in [
        ("Pump (alle zwei Tage)", "alle zwei Tage"),
        ("Pump (2x sehari)", "2x sehari"),
        ("Pump (haftada bir)", "haftada bir"),
        ("Nightly pump (週2回)", "週2回"),
        ("Pump (3ヶ月に1回)", "3ヶ月に1回"),
        ("水泵（两周一次）", "两周一次"),
        ("Pump (κάθε μέρα)", "κάθε μέρα"),
        ("Wochenbericht (17:00)", "Wochenbericht"),
        ("水泵周报", "水泵周报"),
    ] {
        assert_only_problem(&parse(&under(title)), 1, words);
    }
    let file = "## Every beat\n- Check the pump (haftada bir)";
    assert_only_problem(&parse(file), 2, "haftada bir");
}

#[test]
fn two_frequencies_in_a_heading_must_agree() {
    for title in [
        "ポンプ (週1回、nightlyの後)",
        "Weekly pump (nightly)",
        "Once a week (every night)",
        "Every 4 hours (einmal pro Woche)",
    ] {
        assert_only_problem(&parse(&under(title)), 1, "do not make one schedule");
    }
}

#[test]
fn a_frequency_that_is_read_whole_runs() {
    for (title, schedule) in [
        ("Pumpe (einmal pro Woche)", "every 7d"),
        ("Pump (4-hourly)", "every 4h"),
        ("Weekly goals (every morning)", "daily at 09:00"),
        ("周报（每周五 17:00）", "every Friday at 17:00"),
        ("今日回复", "every beat"),
    ] {
        assert_tasks(&under(title), &[&format!("2 prose {schedule}")]);
    }
}

#[test]
fn a_frequency_in_the_middle_of_a_foreign_order_counts() {
    for (order, words) in [
        ("Prüfe wöchentlich die Pumpe.", "wöchentlich"),
        ("ポンプを毎週確認する", "毎週"),
    ] {
        assert_only_problem(&parse(&format!("## Pump\n- {order}")), 2, words);
    }
    for order in [
        "共有の毎週のメモを確認する",
        "Prüfe, ob die Pumpe täglich läuft",
        "Prüfe die Pumpe, wenn sie täglich läuft",
    ] {
        assert_tasks(&format!("## Pump\n- {order}"), &["2 prose every beat"]);
    }
}
