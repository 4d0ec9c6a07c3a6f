//! Asks nginx for its version, a check of its config, and its connections.

use salt::http::Request;
use salt::prelude::*;
use salt::process::Command;

salt::execution_module!(version, configtest, status);

/// The figures of a `stub_status` page, in its order.
const FIGURES: [&str; 7] =
    ["active connections", "accepted", "handled", "requests", "reading", "writing", "waiting"];

/// The version of the installed nginx, such as `1.22.1`.
#[salt::function]
fn version() -> Result<String> {
    let banner = Command::new(["nginx", "-v"]).merge_errors(true).run()?;
    let version = banner.split_once('/').and_then(|(_, rest)| rest.split_whitespace().next());
    version.map(Into::into).context(format_args!("nginx names no version in {banner:?}"))
}

/// Has nginx check its config, without loading it.
///
/// Gives `result`, and what nginx said as `comment`.
#[salt::function]
fn configtest() -> Result<Reply> {
    let output = Command::new(["nginx", "-t"]).output()?;
    let report = map! { "result" => output.succeeded(), "comment" => output.complaint() };
    Ok(Reply::new(report).with_retcode((!output.succeeded()).into()))
}

/// The running nginx's counts of connections and requests.
#[salt::function]
fn status(
    /// A location with `stub_status`, on 127.0.0.1.
    #[default("http://127.0.0.1/status")]
    url: String,
) -> Result<Map> {
    let page = Request::get(&url).timeout(10.0).send()?.successful().context(&url)?.text()?;
    let numbers: Vec<i64> = page.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    ensure!(
        page.starts_with("Active connections:") && numbers.len() == FIGURES.len(),
        "{url} is not a status page\nhint: give that location the directive `stub_status`"
    );
    Ok(FIGURES.into_iter().zip(numbers).collect())
}
