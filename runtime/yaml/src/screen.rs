//! Guards another reader of YAML, which has no limits of its own.

use std::collections::HashMap;

use crate::load::{VALUE_BYTES, too_deep};
use crate::parser::{Kind, Parser};
use crate::{Error, MAX_DEPTH, MAX_VALUES};

/// Aliases may copy this many bytes, and [`COPIES_PER_BYTE`] more for each of the text.
const COPY_ALLOWANCE: usize = 1 << 20;
const COPIES_PER_BYTE: usize = 8;

/// Fails if a text is malformed, or would cost far more than its size to read. It builds nothing,
/// and so applies none of Salt's rules.
pub fn screen(text: &str) -> Result<(), Error> {
    let mut parser = Parser::new(text)?;
    let allowance = COPY_ALLOWANCE + text.len() * COPIES_PER_BYTE;
    // Each list, mapping or document that is open, with the size of all before it.
    let (mut open, mut anchors) = (Vec::new(), HashMap::new());
    let (mut size, mut copied, mut values) = (0, 0, 0..MAX_VALUES);
    loop {
        let event = parser.next()?;
        let (anchor, start) = match event.kind {
            Kind::End => match open.pop() {
                Some(closed) => closed,
                None => return Ok(()),
            },
            _ if values.next().is_none() => {
                return Err(event.mark.error(format!("it has more than {MAX_VALUES} values")));
            }
            Kind::Document | Kind::Sequence | Kind::Mapping => {
                if open.len() > MAX_DEPTH {
                    return Err(too_deep(event.mark));
                }
                // Until it is closed, an alias of it would be inside it, and so endless.
                anchors.extend(event.anchor.clone().map(|name| (name, allowance + 1)));
                open.push((event.anchor, size));
                size += VALUE_BYTES;
                continue;
            }
            Kind::Scalar { text, .. } => {
                let start = size;
                size += VALUE_BYTES + text.len();
                (event.anchor, start)
            }
            Kind::Alias(name) => {
                let copy = anchors.get(&name).copied().unwrap_or(0);
                (size, copied) = (size + copy, copied + copy);
                if copied > allowance {
                    let message = format!("aliases expand to more than {} MiB", allowance >> 20);
                    return Err(event.mark.error(message));
                }
                continue;
            }
        };
        anchors.extend(anchor.map(|name| (name, size - start)));
    }
}
