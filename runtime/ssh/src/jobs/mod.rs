//! Jobs on a host, run there by our own program.
//!
//! The two sides speak over one session's stdin and stdout, a line of JSON at a time. The host
//! has no other way back: it asks for files, modules and its pillar there, while its job runs.
//!
//! | To the host | From the host |
//! |---|---|
//! | | `ready`: the protocol's version, at the start |
//! | `hello` | `ready` again |
//! | `job`: the function, with `positional`, `keywords`, `jid`, `options`, `is_saltern`, and `facts`: false, or the grains gathered before, or true if there are none yet | any number of `ask`: a command with its `fields`; then `return`, with `retcode`, `out`, and `facts` if they are new |
//! | `answer` or `error`, for each `ask` | |
//! | `signal`: a number, which ends the job | |

mod agent;
mod machine;
mod remote;

use saltern_value::{Map, Value, wire};

pub(crate) use self::agent::Agent;
pub(crate) use self::machine::Machine;
pub use self::remote::{SERVE_FLAG, serve};
use crate::program::PREFIX;

const VERSION: i64 = 1;

fn write_message(message: &Map) -> String {
    format!("{PREFIX}{}\n", wire::encode_map(message))
}

fn read_message(text: &str) -> Result<Map, String> {
    match wire::decode(text).map_err(|error| error.to_string())? {
        Value::Map(message) => Ok(message),
        other => Err(format!("it is {}", other.kind())),
    }
}
