//! EC2's replies as values.

use roxmltree::{Document, Node};
use salt::prelude::*;

/// The root element's name and content. An element of `item`s is a list, and an empty one is null.
pub fn read(text: &str) -> Result<(String, Value)> {
    let document = Document::parse(text)?;
    let root = document.root_element();
    Ok((root.tag_name().name().into(), content(root)))
}

fn content(element: Node) -> Value {
    let children = element.children().filter(Node::is_element);
    match element.first_element_child().map(|first| first.tag_name().name()) {
        None => element.text().filter(|text| !text.trim().is_empty()).into(),
        Some("item") => children.map(content).collect(),
        Some(_) => {
            Map::from_iter(children.map(|child| (child.tag_name().name(), content(child)))).into()
        }
    }
}

pub fn items(set: &Value) -> &[Value] {
    set.as_list().unwrap_or_default()
}
