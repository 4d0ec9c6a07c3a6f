//! A request as an endpoint sees it, and what all requests share.

use std::cell::OnceCell;
use std::net::IpAddr;
use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::{AsHeaderName, CONTENT_TYPE};
use saltern_core::Config;
use saltern_master::client::Client;
use saltern_value::Value;
use tokio::sync::{Semaphore, watch};

use crate::body;
use crate::reply::{Failure, Result};
use crate::settings::Settings;

pub struct Api {
    pub config: Config,
    pub settings: Settings,
    /// With this process's own rights. Only an open webhook uses it as it is.
    pub master: Client,
    pub stream_slots: Arc<Semaphore>,
    pub is_stopping: watch::Receiver<bool>,
}

pub struct Call {
    pub api: Arc<Api>,
    pub peer: IpAddr,
    pub headers: HeaderMap,
    /// The part of the path that the route leaves open, decoded.
    pub tail: Option<String>,
    pub query: String,
    pub body: Vec<u8>,
    /// For the access log, once the master has named one.
    pub user: OnceCell<String>,
    /// The name beside a password that the master checks only along with the work.
    pub claimed_user: OnceCell<String>,
}

impl Call {
    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().filter(|text| !text.is_empty())
    }

    pub fn text(&self) -> Result<&str> {
        str::from_utf8(&self.body).map_err(|_| Failure::invalid("The body is not UTF-8"))
    }

    pub fn data(&self) -> Result<Value> {
        body::parse(self.header(CONTENT_TYPE).unwrap_or_default(), self.text()?)
    }

    /// What the path names, or else the query's field `name`.
    pub fn subject(&self, name: &str) -> Option<String> {
        self.tail.clone().or_else(|| body::form(&self.query)[name].as_str().map(String::from))
    }
}
