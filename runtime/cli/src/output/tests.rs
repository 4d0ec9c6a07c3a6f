use clap::ValueEnum;
use saltern_value::{Map, Value, json, map};

use super::{Look, Outputter};

fn print(outputter: Outputter, value: &Value, settings: Map) -> String {
    let mut opts = map! { "state_verbose" => true, "state_output_profile" => true };
    opts.extend(settings);
    let look = Look {
        opts: &opts,
        is_colored: opts["color"].is_truthy(),
        has_failed: opts["retcode"].is_truthy(),
    };
    super::format(outputter, &map! { "local" => value }.into(), &look)
}

#[test]
fn output_equals_stock() {
    let returns = saltern_yaml::load(include_str!("stock/returns.yaml")).unwrap();
    let mut differences = String::new();
    for line in include_str!("stock/cases.jsonl").lines() {
        let case = json::parse(line).unwrap();
        let outputter = Outputter::from_str(case["out"].as_str().unwrap(), false).unwrap();
        let value = returns.get(case["return"].as_str().unwrap()).unwrap();
        let ours = print(outputter, value, case["opts"].as_map().unwrap().clone());
        let stock = case["stock"].as_str().unwrap();
        if ours != stock {
            let diff = similar::TextDiff::from_lines(stock, &ours).unified_diff().to_string();
            differences += &format!("{} {} {}\n{diff}", case["out"], case["return"], case["opts"]);
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

/// Salt cleans only ESC, and only from nested values: a comment, a key or `--out txt` can retitle
/// the window or paint over a failure.
#[test]
fn data_cannot_drive_the_terminal() {
    let attack = "\x1b]0;title\x07 \u{9b}2J \x08 \rResult: True";
    let state = map! {
        "result" => false,
        "comment" => attack,
        "changes" => map! { attack => attack },
        "warnings" => [attack],
    };
    let run = map! { format!("a_|-{attack}_|-{attack}!_|-b") => state }.into();
    for outputter in Outputter::value_variants() {
        for value in [&run, &attack.into(), &[attack].into()] {
            let text = print(*outputter, value, Map::new());
            assert!(
                !text.contains(|c: char| c.is_control() && c != '\n'),
                "{outputter:?}: {text:?}"
            );
        }
    }
    let kept = print(Outputter::Nested, &"\x1b[1m".into(), map! { "strip_colors" => false });
    assert_eq!(kept, "local:\n    \x1b[1m");
}

/// Salt shows nothing at all.
#[test]
fn bytes_that_are_not_text_are_shown() {
    assert_eq!(
        print(Outputter::Nested, &Value::Bytes(vec![0xff]), Map::new()),
        "local:\n    b'\\xff'"
    );
}

#[test]
fn bare_outputters_print_only_values() {
    let list = ["a", "b"].into();
    assert_eq!(print(Outputter::NewlineValuesOnly, &list, Map::new()), "a\nb");
    assert_eq!(print(Outputter::NewlineValuesOnly, &true.into(), Map::new()), "True");
    assert_eq!(print(Outputter::Quiet, &list, Map::new()), "");
}
