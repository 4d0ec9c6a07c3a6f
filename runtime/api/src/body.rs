//! Receives a request's body within its limits, and reads it by its `Content-Type`.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_LENGTH, EXPECT};
use axum::http::{HeaderMap, StatusCode};
use futures::StreamExt;
use saltern_core::lock;
use saltern_value::{Map, Value, json};

use crate::reply::{Failure, Result};
use crate::settings::LARGEST_BODY;

const PATIENCE: Duration = Duration::from_secs(30);
/// Leaves room, under the master's own limit, for the job or the event around a value.
const MAX_DEPTH: usize = 64;
/// How many times its text's size YAML's aliases may make a value.
const MAX_GROWTH: usize = 16;

pub async fn receive(headers: &HeaderMap, body: Body, limit: usize) -> Result<Vec<u8>> {
    let too_large = || {
        let message = format!("The body is larger than max_request_body_size, {limit} bytes");
        Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    };
    let declared = headers.get(CONTENT_LENGTH).and_then(|text| text.to_str().ok()?.parse().ok());
    // A client that is already sending reads the answer only if its body is taken first.
    let endured = if headers.contains_key(EXPECT) { limit } else { limit + LARGEST_BODY };
    if declared.is_some_and(|bytes: usize| bytes > endured) {
        return Err(too_large());
    }
    let read = async {
        let (mut chunks, mut bytes, mut count) = (body.into_data_stream(), Vec::new(), 0);
        while count <= endured
            && let Some(chunk) = chunks.next().await
        {
            let chunk = chunk.map_err(|_| Failure::invalid("The body is cut short"))?;
            count += chunk.len();
            if count <= limit {
                bytes.extend_from_slice(&chunk);
            }
        }
        if count > limit { Err(too_large()) } else { Ok(bytes) }
    };
    let late = |_| Failure::new(StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive");
    tokio::time::timeout(PATIENCE, read).await.map_err(late)?
}

/// A blank body is null. One without a type is a form.
pub fn parse(content_type: &str, text: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    let media_type = content_type.split(';').next().unwrap_or_default().trim();
    let value = match media_type.to_ascii_lowercase().as_str() {
        "" | "application/x-www-form-urlencoded" => form(text).into(),
        "application/json" => json::parse(text)
            .map_err(|error| Failure::invalid(format!("Invalid JSON document: {error}")))?,
        "application/x-yaml" | "application/yaml" | "text/yaml" => yaml(text)?,
        "text/plain" => json::parse(text).unwrap_or_else(|_| text.into()),
        _ => {
            let message = "Content type not supported: send a form, JSON or YAML";
            return Err(Failure::new(StatusCode::NOT_ACCEPTABLE, message));
        }
    };
    if depth(&value) > MAX_DEPTH {
        return Err(Failure::invalid(format!("The body is nested more than {MAX_DEPTH} deep")));
    }
    Ok(value)
}

/// A repeated field is a list, and an empty one is left out. `arg` and `kwarg` are typed.
pub fn form(text: &str) -> Map {
    let mut fields = Map::new();
    let pairs = url::form_urlencoded::parse(text.trim_end_matches(['\r', '\n']).as_bytes());
    for (key, word) in pairs.filter(|(_, word)| !word.is_empty()) {
        let value = match &*key {
            "arg" | "kwarg" if !has_alias(&word) => saltern_yaml::yamlify_arg(&word),
            _ => Value::from(&*word),
        };
        let entry = fields.entry(Value::from(&*key)).or_insert(Value::List(Vec::new()));
        if let Value::List(values) = entry {
            values.push(value);
        }
    }
    for (_, value) in fields.iter_mut().filter(|(key, _)| *key != "arg") {
        if let Value::List(values) = value
            && values.len() == 1
        {
            *value = values.remove(0);
        }
    }
    fields
}

fn yaml(text: &str) -> Result<Value> {
    // The loader lets aliases copy tens of megabytes, so such bodies take turns.
    static EXPANDING: Mutex<()> = Mutex::new(());
    let _turn = has_alias(text).then(|| lock(&EXPANDING));
    let value = saltern_yaml::load(text)
        .map_err(|error| Failure::invalid(format!("Invalid YAML document: {error}")))?;
    if weight(&value) > text.len() * MAX_GROWTH {
        let message = format!("The body's aliases make it more than {MAX_GROWTH} times as large");
        return Err(Failure::invalid(message));
    }
    Ok(value)
}

/// Whether the text has both `&name` and `*name`, by which a short text can be a huge value.
pub fn has_alias(text: &str) -> bool {
    let names = |sign: char| {
        let is_end = |letter: char| !(letter.is_ascii_alphanumeric() || "-_".contains(letter));
        let names = text.split(sign).skip(1).filter_map(move |rest| rest.split(is_end).next());
        names.filter(|name| !name.is_empty())
    };
    let anchors: HashSet<_> = names('&').collect();
    names('*').any(|name| anchors.contains(name))
}

fn depth(value: &Value) -> usize {
    let below = match value {
        Value::List(items) => items.iter().map(depth).max(),
        Value::Map(map) => map.iter().map(|(key, value)| depth(key).max(depth(value))).max(),
        _ => return 0,
    };
    1 + below.unwrap_or(0)
}

/// About the least text that could write the value without aliases.
fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Str(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::BigInt(digits) => digits.len(),
        Value::List(items) => items.iter().map(weight).sum(),
        Value::Map(map) => map.iter().map(|(key, value)| weight(key) + weight(value)).sum(),
        _ => 0,
    }
}
