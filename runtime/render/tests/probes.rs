//! Templates beside what stock Salt makes of them, in `probes/*.txt`.
//!
//! A probe is the lines of a template and then Salt's result, which `probes/record.py` writes:
//! `=> "output"`, or `!> message` for an error. A further `~> "output"` or `~> error` line gives
//! our result where we depart from Salt. `## config: YAML` sets the config for what follows.

mod support;

use std::fs;
use std::path::Path;

use support::{TestHost, on_job_thread, renderer, request};

fn files_below(folder: &Path) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().display().to_string();
    files.map(|file| (name(file.path()), fs::read_to_string(file.path()).unwrap())).collect()
}

fn disagreements(probes: &str, files: &[(String, String)]) -> Vec<String> {
    let (mut lines, mut template, mut found) = (probes.lines().peekable(), Vec::new(), Vec::new());
    let mut current = renderer("");
    while let Some(line) = lines.next() {
        if let Some(config) = line.strip_prefix("## config: ") {
            current = renderer(config);
        } else if line.starts_with("=> ") || line.starts_with("!> ") {
            let result = lines.next_if(|line| line.starts_with("~> ")).unwrap_or(line);
            let is_error = result.starts_with('!') || result == "~> error";
            let expected =
                (!is_error).then(|| serde_json::from_str::<String>(&result[3..]).unwrap());
            let text = std::mem::take(&mut template).join("\n");
            let files = files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
            let ours = current
                .text(&request(), TestHost::new(files.chain([("app/init.sls", text.as_str())])));
            if ours.as_ref().ok() != expected.as_ref() {
                found.push(format!(
                    "{text}\n{result}\n   {:?}\n",
                    ours.map_err(|fault| fault.message)
                ));
            }
        } else if !line.starts_with("## ") {
            template.push(line);
        }
    }
    assert!(template.is_empty(), "a probe has no result: {template:?}");
    found
}

#[test]
fn templates_render_as_in_stock_salt() {
    on_job_thread(|| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/probes");
        let files = files_below(&folder.join("files"));
        let probes: Vec<_> =
            files_below(&folder).into_iter().filter(|(name, _)| name.ends_with(".txt")).collect();
        assert!(!probes.is_empty());
        let found: Vec<_> =
            probes.iter().flat_map(|(_, probes)| disagreements(probes, &files)).collect();
        assert!(found.is_empty(), "{} probes disagree:\n\n{}", found.len(), found.join("\n"));
    });
}
