//! The filters, tests and globals of Jinja and of Salt.

mod data;
mod globals;
mod hashing;
mod machine;
mod network;
mod numbers;
mod predicates;
mod salt_text;
mod sequences;
mod serializers;
mod sets;
mod text;
mod web;

use minijinja::{Error, Value};
use saltern_core::suggest::did_you_mean;

pub use globals::set_attribute;
pub use web::escape;

use crate::error::{Cause, Result, error};
use crate::python::call::{self, Builtin, Callable, Table};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Filter,
    Test,
}

const TABLES: [(Kind, Table); 12] = [
    (Kind::Test, predicates::TESTS),
    (Kind::Filter, text::FILTERS),
    (Kind::Filter, sequences::FILTERS),
    (Kind::Filter, serializers::FILTERS),
    (Kind::Filter, numbers::FILTERS),
    (Kind::Filter, data::FILTERS),
    (Kind::Filter, salt_text::FILTERS),
    (Kind::Filter, sets::FILTERS),
    (Kind::Filter, web::FILTERS),
    (Kind::Filter, hashing::FILTERS),
    (Kind::Filter, network::FILTERS),
    (Kind::Filter, machine::FILTERS),
];

/// Salt's or Jinja's, and left out here.
const UNSUPPORTED: [&str; 6] =
    ["dns_check", "http_query", "json_query", "is_bin_file", "is_text_file", "mysql_to_dict"];

/// Names are looked up once, as a template is compiled, and run by number.
pub fn number_of(kind: Kind, name: &str) -> Option<usize> {
    let mut tables = TABLES.iter().enumerate().filter(|(_, table)| table.0 == kind);
    tables.find_map(|(table, (_, entries))| {
        Some(entries.iter().position(|entry| entry.0 == name)? * TABLES.len() + table)
    })
}

pub fn by_number(number: usize) -> (&'static str, Builtin) {
    TABLES[number % TABLES.len()].1[number / TABLES.len()]
}

fn by_name(kind: Kind, name: &str) -> Result<Builtin> {
    number_of(kind, name).map(|number| by_number(number).1).ok_or_else(|| unknown(kind, name))
}

pub fn unknown(kind: Kind, name: &str) -> Error {
    let noun = if kind == Kind::Filter { "filter" } else { "test" };
    if UNSUPPORTED.contains(&name) {
        return error(format!("the {noun} '{name}' is not supported"));
    }
    let names = TABLES
        .iter()
        .filter(|table| table.0 == kind)
        .flat_map(|table| table.1)
        .map(|entry| entry.0);
    error(format!("no {noun} is named '{name}'"))
        .with_source(Cause { place: None, hint: did_you_mean(name, names) })
}

pub fn global(name: &str) -> Option<Value> {
    call::find(globals::GLOBALS, name).map(|global| Callable::of(name, global))
}
