//! Reads the client's `--xml` output, the only kind that tells NULL from text and one result from
//! the next. It holds control characters as they are, which an XML parser would refuse.

use salt::prelude::*;

pub type Table = Vec<Map>;

pub fn parse(xml: &str) -> Vec<Table> {
    let row = |row: &str| row.split("<field name=\"").skip(1).filter_map(field).collect();
    let table = |table: &str| table.split("<row>").skip(1).map(row).collect();
    xml.split("<resultset").skip(1).map(table).collect()
}

fn field(xml: &str) -> Option<(String, Option<String>)> {
    let (name, rest) = xml.split_once('"')?;
    let content = rest.strip_prefix('>').and_then(|rest| rest.split_once("</field>"));
    Some((unescape(name), content.map(|(text, _)| unescape(text))))
}

fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}
