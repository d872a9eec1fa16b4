//! Tests of reading files. Storing what was read is tested through the binary.

use proptest::prelude::*;
use pulldown_cmark::{Event, Parser, Tag};

use super::*;
use crate::base::testing::seeded;

fn read(text: &str) -> MemoryFile {
    parse(text, "MEMORY.md", &Redactor::default()).unwrap()
}

fn statements(text: &str) -> Vec<String> {
    let memories = read(text).memories;
    let statements = memories.iter().map(|memory| memory.fields.statement());
    statements.map(String::from).collect()
}

fn skipped(text: &str) -> Vec<(usize, SkippedBecause)> {
    let lines = read(text).skipped;
    lines.iter().map(|it| (it.line, it.reason)).collect()
}

fn error_of(json: &str) -> String {
    let error = parse(json, "in.json", &Redactor::default()).err().unwrap();
    format!("{error:#}")
}

#[test]
fn the_subject_is_the_headings_above_in_plain_text() {
    let text = "---\ntitle: x\n---\n# MEMORY.md\n- Top\n## 👥 People\n### **[Dana](d.md)**:\n\
        * Lives in\n  Lisbon\n  - by the river\n\n### `Vec<T>`\n```sh\n# no heading\n```\n\n\
        Memory\n------\n16 GB\n### [Name]\n1. Two";
    assert_eq!(
        statements(text),
        [
            "Top",
            "People › Dana: Lives in\nLisbon\n- by the river",
            "People › Vec<T>: ```sh\n# no heading\n```",
            "Memory: 16 GB",
            "Memory: Two",
        ]
    );
    let dana = &read(text).memories[1];
    assert_eq!(dana.fields.context.as_deref(), Some("**[Dana](d.md)**:"));
    assert_eq!(dana.line, Some(8));
}

#[test]
fn a_title_is_kept_as_far_as_it_says_something() {
    for (title, statement) in [
        ("Dana", "Dana: Tea"),
        ("Long-term memory", "Tea"),
        ("🧠 MEMORY.md - Your curated notes", "Tea"),
        ("长期记忆 (MEMORY.md)", "Tea"),
        ("MEMORY.md — Garden shop", "Garden shop: Tea"),
        ("Garden shop: project notes", "Garden shop: Tea"),
        ("USER.md - About Your Human", "User: Tea"),
        ("User accounts", "User accounts: Tea"),
        ("Memory leaks", "Memory leaks: Tea"),
    ] {
        assert_eq!(statements(&format!("# {title}\n- Tea")), [statement]);
    }
}

#[test]
fn a_lead_in_is_the_subject_of_the_list_or_block_after_it_only() {
    let text = "## Dana\n**Food**\n- Tea\n- Figs\n\nShe cycles.\nHer bikes:\n\n1. A tandem\n\n\
        **She moved in May.**\n- Porto\n\nStarts with:\n```\nmake\n```\n**Name:**\n\n**Role:** cook";
    assert_eq!(
        statements(text),
        [
            "Dana › Food: Tea",
            "Dana › Food: Figs",
            "Dana: She cycles.",
            "Dana › Her bikes: A tandem",
            "Dana: **She moved in May.**",
            "Dana: Porto",
            "Dana › Starts with: ```\nmake\n```",
            "Dana: **Role:** cook",
        ]
    );
}

#[test]
fn an_item_can_introduce_code_that_is_not_indented() {
    let text = "1. The build:\n```\nmake\n```\n2. It is quick";
    assert_eq!(
        statements(text),
        ["The build: ```\nmake\n```", "It is quick"]
    );
}

#[test]
fn a_long_lead_in_is_cut_in_the_subject_and_kept_as_a_fact() {
    let lead_in = format!("The shop has {} shelves:", "very ".repeat(12));
    let found = statements(&format!("{lead_in}\n- Oak"));
    assert_eq!(
        found,
        [lead_in.clone(), format!("{}…: Oak", &lead_in[..60])]
    );
}

#[test]
fn a_secret_is_masked_before_a_subject_or_a_skipped_line_is_cut() {
    let redactor = Redactor::new(["zebra*and*giraffe".to_owned()]);
    let long = format!("{} zebra*and*giraffe", "x".repeat(52));
    let file = parse(
        &format!("# {long}\n- Tea\n- [ ] {}", &long[6..]),
        "a.md",
        &redactor,
    )
    .unwrap();
    assert!(!file.memories[0].fields.statement().contains("zebra"));
    assert!(!file.skipped[0].text.contains("zebra"));
}

#[test]
fn blanks_placeholders_and_unticked_boxes_are_skipped() {
    let blanks = "|...|Name:|**Name:**|**Name**: ___|Born: ?|名字：|Name: <!-- in full -->|[x]";
    let placeholders = "TBD|Role: _tbd_|Launch — TBD|Phone: N/A|_(to be filled)_|*Nothing noted yet.*|\
        No habits recorded yet|**Pronouns:** _(optional)_|{{x}}|Owner: {{ owner }}|[Plant]: [height]|\
        YYYY-MM-DD: [event]|Name: [Your name]|Home: <city, country>|Editor: [editor]|\
        Shell: [e.g. zsh 5]|Goal: (what matters most?)|_(Kommt später dazu)_|Ville : à compléter|\
        **时区**：（待补充）|🟡 （等待确认）|Город: пока нет|Hobbies: [...]";
    let boxes = "[ ] Paint the shed|[ ]|[] Paint it|☐ Paint it|[\u{A0}] Paint it";
    for (items, reason) in [
        (blanks, SkippedBecause::Blank),
        (placeholders, SkippedBecause::Placeholder),
        (boxes, SkippedBecause::UntickedBox),
    ] {
        for item in items.split('|') {
            let text = format!("- {item}");
            assert_eq!(skipped(&text), [(1, reason)], "{item}");
            assert_eq!(statements(&text), [""; 0], "{item}");
        }
    }
}

#[test]
fn facts_that_resemble_blanks_are_kept() {
    let facts = "None|Allergies: None|Returns `None` if empty|No tests yet|Root cause: unknown|\
        Not deployed yet|TODO: rotate the keys|The date is TBD until Dana calls|*Dana likes tea*|\
        Pronouns: _(she/her)_|_(Moved in 2024)_|[Docs](https://example.org)|Site: [name](a.md)|\
        [guide]|[[Dana]]|<https://example.org>|Mail: <name@example.org>|Vec<T>|Type: Option<Name>|\
        Generic: <T>|Section: [dependencies]|Ports: [80, 443]|Default: []|Columns: [name, price]|\
        [] is the default|[x](x.md) marks it|[WIP] The parser|Slots look like {{name}}|Slot: `{{x}}`|\
        Key: ${API_KEY}|Date format: YYYY-MM-DD|Mood: 🙂|Opens at 09:00|Name: Dana (optional title)";
    for fact in facts.split('|') {
        let text = format!("- {fact}\n\n[guide]: https://example.org");
        assert_eq!(statements(&text), [fact]);
    }
}

#[test]
fn nested_lists_lose_only_their_blanks_and_boxes() {
    let text = "- Languages\n  - [x] French\n  - [ ] German\n    - from May\n  - Other:\n  - Dutch\n\
        - **Pets**\n  - TBD\n- [ ] Move house\n  - [X] Van booked\n  - [ ] Pack\n- [x] Fluent";
    assert_eq!(
        statements(text),
        [
            "Languages\n- French\n- Dutch",
            "Move house: Van booked",
            "Fluent"
        ]
    );
    let lines: Vec<_> = skipped(text).iter().map(|(line, _)| *line).collect();
    assert_eq!(lines, [3, 5, 7, 8, 9, 11]);
}

#[test]
fn a_form_without_bullets_loses_only_its_empty_fields() {
    let text = "{{greeting}}\n\n**Name:** Dana\n**Phone:**\nCity: TBD\n[x] Has a key\n\n\
        The address is this:\n12 Main Street";
    assert_eq!(
        statements(text),
        [
            "**Name:** Dana\nHas a key",
            "The address is this:\n12 Main Street"
        ]
    );
    assert_eq!(
        skipped(text)[1..],
        [(4, SkippedBecause::Blank), (5, SkippedBecause::Placeholder)]
    );
    assert_eq!(statements("[ ] Paint\n[x] Sand"), ["Sand"]);
}

#[test]
fn each_row_of_a_table_is_a_fact_with_its_column_names() {
    let text = "Servers:\n\n| Host | **Role** | Patched |\n|-|-|-|\n| oak | a \\| b | [x] |\n\
        | elm | TBD | May |\n| ash | mail | [ ] |\n| fir | | |\n| [host] | [role] |\n| yew | web |";
    assert_eq!(
        statements(text),
        [
            "Servers: Host: oak; Role: a | b; Patched: yes",
            "Servers: Host: elm; Patched: May",
            "Servers: Host: yew; Role: web",
        ]
    );
    assert_eq!(
        skipped(text),
        [
            (6, SkippedBecause::Placeholder),
            (7, SkippedBecause::UntickedBox),
            (8, SkippedBecause::Blank),
            (9, SkippedBecause::Placeholder),
        ]
    );
}

#[test]
fn no_break_spaces_and_trailing_spaces_change_nothing() {
    let text = "## Dana\n* Has pets\n  - A cat\n  - TBD\n";
    for variant in [text.replace(' ', "\u{A0}"), text.replace('\n', " \n")] {
        assert_eq!(statements(&variant), ["Dana: Has pets\n- A cat"]);
    }
}

#[test]
fn json_from_other_programs_is_read_by_its_meaning() {
    let entry = r#"{"content": "Tea", "importance": 7.0, "confidence": "0.5", "tags": null,
        "createdAt": 1768478400}"#;
    for text in [entry.to_owned(), format!("[{entry}]")] {
        let memory = &read(&text).memories[0];
        assert_eq!(memory.fields.importance, 7);
        assert_eq!(memory.fields.confidence, 0.5);
        assert_eq!(memory.created_at, Some(Timestamp(1_768_478_400_000)));
    }
}

#[test]
fn an_error_in_json_names_the_place_and_the_cause() {
    for (text, cause) in [
        (
            r#"[{"content": "a"}, {"content": "b", "confidence": "n/a"}]"#,
            "entry 2: `confidence`",
        ),
        (
            r#"{"content": "a", "importance": 7.5}"#,
            "line 1: `importance`",
        ),
        (r#"{"text": "a"}"#, "line 1: it has no `content`"),
        (r#"["a"]"#, "entry 1: it is not an object"),
        ("```json\n[]\n```", "code fences"),
        (r#"[{"content": "a""#, "cut short"),
    ] {
        assert!(error_of(text).contains(cause), "{}", error_of(text));
    }
}

#[test]
fn an_edit_to_the_visible_text_of_an_export_counts() {
    let line = read("# Dana\n- Likes tea").memories[0]
        .to_markdown()
        .unwrap();
    assert!(line.starts_with("- Dana: Likes tea <!--"), "{line}");
    assert_eq!(
        statements(&line.replacen("tea", "figs", 1)),
        ["Dana: Likes figs"]
    );
    assert_eq!(
        statements(&line.replacen("Dana", "Ada", 1)),
        ["Ada: Likes tea"]
    );
}

#[test]
fn text_after_the_comment_in_an_export_is_named() {
    let text = "# Memory\n- Tea <!-- mudpuppy {} --> at four";
    let error = parse(text, "a.md", &Redactor::default()).err().unwrap();
    assert!(error.to_string().starts_with("line 2: there is text after"));
}

const MARKUP: &str =
    r"(<img src=x>|!\[a\]\(b\)|<!-- mudpuppy |-->|\[ \]|\[a\]|TBD|: |[-`#>|()\\\n\u{A0} a]){1,8}";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_markdown_export_is_inert_and_imports_exactly(
        content in MARKUP,
        subject in prop::option::of(MARKUP),
        source in MARKUP,
    ) {
        prop_assume!(!content.trim().is_empty());
        let fields = MemoryFields { content, subject, source, ..MemoryFields::default() };
        let memory = ExportedMemory { fields, ..ExportedMemory::default() };
        let line = memory.to_markdown().unwrap();
        let export = format!("# Memory\n\n{line}\n{line}\n");
        for event in Parser::new(&export) {
            prop_assert!(!matches!(event, Event::Start(Tag::Image { .. })), "{}", line);
            if let Event::Html(html) | Event::InlineHtml(html) = event {
                prop_assert!(!html.contains("<img"), "{}", line);
            }
        }
        let imported: Vec<_> = read(&export).memories.into_iter().map(|it| it.fields).collect();
        prop_assert_eq!(imported, [memory.fields.clone(), memory.fields], "{}", line);
    }

    #[test]
    fn any_nesting_is_read_without_a_panic(
        text in r"(\n|\n  |\t|- |1\. |> |\[x\] |\[ \] |é|TBD|:|\||\n\|-\|\n|```){0,24}",
    ) {
        for memory in read(&format!("# A\n{text}")).memories {
            prop_assert!(!memory.fields.content.trim().is_empty());
        }
    }
}
