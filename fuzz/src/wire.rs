//! What arrives from the network.

use saltern_wire::codec;

/// A message that decodes comes back the same once it is encoded again.
pub fn codec(input: &[u8]) {
    let Ok(value) = codec::decode(input) else { return };
    let again = codec::decode(&codec::encode(&value)).expect("our own message decodes");
    assert_eq!(format!("{again:?}"), format!("{value:?}"));
    codec::decode(&codec::encode_for_salt(&value)).expect("our message for Salt decodes");
    // From here it may be passed to a module.
    _ = saltern_value::wire::decode(&saltern_value::wire::encode(&value));
}
