//! The `key` execution module.

use std::path::Path;

use saltern_core::{CallError, Reply};
use saltern_engine::{Call, Native};
use saltern_wire::keys;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "key.finger(hash_type=None)",
        "The fingerprint of this minion's public key, or empty text if it has none yet.",
        |call| fingerprint(call, &keys::pair_folder(call.job.engine().config()), "minion.pub"),
    ),
    Native::data(
        "key.finger_master(hash_type=None)",
        "The fingerprint of the master's key as this minion knows it, or empty text.",
        |call| {
            let folder = call.job.engine().config().path("pki_dir").unwrap_or_default();
            fingerprint(call, &folder, "minion_master.pub")
        },
    ),
];

fn fingerprint(call: &Call, folder: &Path, file: &str) -> Result<Reply, CallError> {
    let config = call.job.engine().config();
    let name = call.optional_text("hash_type").unwrap_or(config.get("hash_type").to_string());
    let algorithm = name.parse().map_err(CallError::invalid)?;
    let pem = keys::read_pem(&folder.join(file))?;
    Ok(pem.map(|pem| pem.fingerprint(algorithm)).unwrap_or_default().into())
}
