//! salt-api: Salt's `rest_cherrypy` interface, as an ordinary client of the master.
//!
//! It turns HTTP requests into the master's, and its answers back. It keeps no session and knows
//! nothing of who may run what: the master checks each token, password and rule.

mod access;
mod body;
mod call;
mod clients;
mod connections;
mod endpoints;
mod events;
mod lowstate;
mod reply;
mod routes;
mod server;
mod settings;
mod tls;

pub use server::{Server, check_clients};
pub use settings::Settings;
