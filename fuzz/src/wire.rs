//! What arrives from the network.

use saltern_wire::codec;
use saltern_wire::zmtp::Decoder;
use saltern_wire::zmtp::SocketType::{Dealer, Pub, Req, Router, Sub};

/// A message that decodes comes back the same once it is encoded again.
pub fn codec(input: &[u8]) {
    let Ok(value) = codec::decode(input) else { return };
    let again = codec::decode(&codec::encode(&value)).expect("our own message decodes");
    assert_eq!(format!("{again:?}"), format!("{value:?}"));
    codec::decode(&codec::encode_for_salt(&value)).expect("our message for Salt decodes");
    // From here it may be passed to a module.
    _ = saltern_value::wire::decode(&saltern_value::wire::encode(&value));
}

/// The first byte chooses our end, and the second the size of the pieces that the rest arrives in.
/// Neither the events nor the error may depend on that size.
pub fn zmtp(input: &[u8]) {
    const MAX_BYTES: usize = 300;
    let [own, piece, stream @ ..] = input else { return };
    let own = [Router, Dealer, Req, Pub, Sub][usize::from(*own) % 5];
    let read = |piece: usize| {
        let (mut decoder, mut events) = (Decoder::new(own), Vec::new());
        for mut rest in stream.chunks(piece) {
            while let Some(event) = decoder.next(&mut rest, MAX_BYTES).transpose() {
                events.push(format!("{event:?}"));
                if event.is_err() {
                    return events;
                }
            }
            assert!(rest.is_empty() && decoder.backlog() + decoder.awaited() <= 4 << 10);
        }
        events
    };
    assert_eq!(read(usize::from(*piece) + 1), read(usize::MAX));
}
