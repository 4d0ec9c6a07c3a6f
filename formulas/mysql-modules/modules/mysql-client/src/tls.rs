//! What an account's connections must prove.

use salt::prelude::*;

use crate::sql::literal;

/// Each requirement that has a value, with its column in `mysql.user`.
const DETAILS: [(&str, &str); 3] =
    [("SUBJECT", "x509_subject"), ("ISSUER", "x509_issuer"), ("CIPHER", "ssl_cipher")];

/// What follows REQUIRE, unless nothing is asked for or the account's row has it already.
pub fn missing_requirement(ssl_option: &Option<Value>, row: &Map) -> Result<Option<String>> {
    let options = Map::from_value(ssl_option.clone().filter(Value::is_truthy).unwrap_or_default());
    let mut wanted = Map::new();
    for (key, value) in options.context("the argument 'ssl_option'")? {
        let key = key.to_string().trim().to_uppercase();
        let is_known = key == "SSL" || key == "X509" || DETAILS.iter().any(|(k, _)| *k == key);
        ensure!(is_known, "Invalid SSL option: '{key}'");
        wanted.insert(key, value);
    }
    let details = Vec::from_iter(DETAILS.iter().filter(|(key, _)| wanted[*key].is_truthy()));
    let (is_met, requirement) = if !details.is_empty() {
        let clauses =
            details.iter().map(|(key, _)| format!("{key} {}", literal(&wanted[*key].to_string())));
        let is_met = details.iter().all(|(key, column)| wanted[*key] == row[*column]);
        (is_met, Vec::from_iter(clauses).join(" AND "))
    } else if wanted["X509"].is_truthy() {
        (row["ssl_type"] == "X509" || row["ssl_type"] == "SPECIFIED", "X509".into())
    } else {
        (!wanted["SSL"].is_truthy() || row["ssl_type"].is_truthy(), "SSL".into())
    };
    Ok((!is_met).then_some(requirement))
}
