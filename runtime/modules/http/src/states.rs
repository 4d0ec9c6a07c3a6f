//! States that succeed if an answer is as expected. They never report a change.

use salt::prelude::*;
use salt::{Verdict, job, regex};

use crate::Pause;
use crate::query::Query;

salt::choice! { enum MatchType { Text = "string", Pattern = "pcre" } }
salt::choice! { enum StatusType { Text = "string", Pattern = "pcre", List = "list" } }

#[derive(Arguments)]
pub struct Check {
    /// What the body must hold.
    r#match: Option<String>,
    /// Whether `match` is plain text or a regular expression.
    #[default("string")]
    match_type: MatchType,
    /// Whether `status` is one status, a regular expression or a list.
    #[default("string")]
    status_type: StatusType,
    query: Query,
    pause: Pause,
}

/// Sends a request, and checks the body, the status or both. A dry run sends nothing.
#[salt::function]
pub fn query(
    /// The URL.
    name: String,
    /// Repeats a request that fails for up to this many seconds.
    #[default(0)]
    wait_for: f64,
    check: Check,
    extra: Extra,
) -> Result<Outcome> {
    let (check, status) = check.prepare()?;
    let send = || check.query.send(&name, &extra);
    let answer = check.pause.repeat(wait_for, send, |answer| !answer.contains_key("error"))?;
    check.judge(answer, status.as_ref())
}

/// As `http.query`, but repeats the request until the answer is as expected.
#[salt::function]
pub fn wait_for_successful_query(
    /// The URL.
    name: String,
    /// The seconds until it gives up.
    #[default(300)]
    wait_for: f64,
    check: Check,
    extra: Extra,
) -> Result<Outcome> {
    let (check, status) = check.prepare()?;
    let attempt = || check.judge(check.query.send(&name, &extra)?, status.as_ref());
    check.pause.repeat(wait_for, attempt, |outcome| outcome.verdict == Verdict::Succeeded)
}

impl Check {
    /// Asks for all that a check needs, and gives the expected status.
    fn prepare(mut self) -> Result<(Self, Option<Value>)> {
        let status = self.query.status.replace(true.into());
        ensure!(
            self.r#match.is_some() || status.is_some(),
            "Either match text (match) or a status code (status) is required."
        );
        self.query.text = true;
        self.query.test |= job::is_dry_run();
        Ok((self, status))
    }

    fn judge(&self, answer: Map, status: Option<&Value>) -> Result<Outcome> {
        let mut findings = Vec::new();
        if let Some(wanted) = &self.r#match {
            let body = answer["body"].as_str().unwrap_or_default();
            findings.push(match self.match_type {
                MatchType::Text => {
                    finding(format!("Match text \"{wanted}\""), body.contains(wanted))
                }
                MatchType::Pattern => {
                    finding(format!("Match pattern \"{wanted}\""), regex::is_match(wanted, body)?)
                }
            });
        }
        let actual = answer.get("status").map(Value::to_string).unwrap_or_default();
        if let Some(wanted) = status {
            let is_among = wanted.one_or_many().iter().any(|status| status.to_string() == actual);
            findings.push(match self.status_type {
                StatusType::Pattern => {
                    let is_found = regex::is_match(&wanted.to_string(), &actual)?;
                    finding(format!("Status pattern \"{wanted}\""), is_found)
                }
                _ if is_among => finding(format!("Status {actual}"), true),
                StatusType::List => (format!("Statuses {wanted} were not found."), false),
                StatusType::Text => finding(format!("Status {wanted}"), false),
            });
        }
        // An error page that happens to hold the text is no success, unless its status is expected.
        if status.is_none() && answer.contains_key("error") && findings.iter().all(|found| found.1)
        {
            findings.push((format!("The request failed: {}", answer["error"]), false));
        }
        let (sentences, found): (Vec<_>, Vec<_>) = findings.into_iter().unzip();
        let comment = sentences.join(" ");
        let mut outcome = match (job::is_dry_run(), &self.query.test_url) {
            (true, None) => Outcome::new(Verdict::Pending, comment + " (TEST MODE)"),
            (true, Some(url)) => Outcome::new(
                Verdict::Pending,
                format!("{comment} (TEST MODE, TEST URL WAS: {url})"),
            ),
            (false, _) if found.contains(&false) => Outcome::failed(comment),
            (false, _) => Outcome::unchanged(comment),
        };
        outcome.extra.insert("data", answer);
        Ok(outcome)
    }
}

fn finding(subject: String, is_found: bool) -> (String, bool) {
    (format!("{subject} was {}found.", if is_found { "" } else { "not " }), is_found)
}
