//! The framing, apart from any socket.

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use saltern_wire::zmtp::{Decoder, Error, Event, Message, Packet, SocketType};

use crate::line::{COMMAND, MORE, frame, header};

const MAX_BYTES: usize = 600;

fn bytes(packet: &Packet) -> Vec<u8> {
    packet.parts().concat()
}

fn greeting(own: SocketType) -> Vec<u8> {
    bytes(&Packet::greeting(own, b""))
}

/// The events up to the first error, from pieces whose sizes go round `sizes`.
fn decode(own: SocketType, mut rest: &[u8], sizes: &[usize]) -> Vec<Result<Event, Error>> {
    let (mut decoder, mut events) = (Decoder::new(own), Vec::new());
    for size in sizes.iter().cycle() {
        let mut piece = rest.split_off(..rest.len().min(*size)).unwrap();
        while let Some(event) = decoder.next(&mut piece, MAX_BYTES).transpose() {
            events.push(event.clone());
            if event.is_err() {
                return events;
            }
        }
        assert!(piece.is_empty());
        if rest.is_empty() {
            break;
        }
    }
    events
}

fn traffic() -> impl Strategy<Value = (Vec<u8>, Event)> {
    let data = |most| vec(any::<u8>(), 0..=most);
    let message = (proptest::option::of(data(255)), data(MAX_BYTES)).prop_map(|(label, body)| {
        let packet = Packet::message(label.as_deref(), body.clone());
        (bytes(&packet), Event::Message(Message { label, body }))
    });
    let subscription = data(300)
        .prop_map(|topic| (bytes(&Packet::subscription(&topic, false)), Event::Subscribe(topic)));
    let ping = any::<u16>().prop_map(|tenths| {
        let patience = Duration::from_millis(100) * tenths.into();
        (bytes(&Packet::ping(patience)), Event::Ping { patience, context: Vec::new() })
    });
    prop_oneof![3 => message, 1 => subscription, 1 => ping]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(37),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_split_gives_what_was_sent(sent in vec(traffic(), 0..6), sizes in vec(1..40usize, 1..5)) {
        let (mut all, mut expected) = (greeting(SocketType::Dealer), vec![Ok(Event::Ready)]);
        for (bytes, event) in sent {
            all.extend(bytes);
            expected.push(Ok(event));
        }
        prop_assert_eq!(&decode(SocketType::Router, &all, &sizes), &expected);
        prop_assert_eq!(&decode(SocketType::Router, &all, &[usize::MAX]), &expected);
    }

    #[test]
    fn damage_has_the_same_effect_under_any_split(
        sent in vec(traffic(), 0..3),
        noise in vec(prop_oneof![0..8u8, any::<u8>()], 0..200),
        damage in vec((0..140usize, any::<u8>()), 0..3),
        sizes in vec(1..40usize, 1..5),
    ) {
        let mut all = greeting(SocketType::Sub);
        all.extend(sent.into_iter().flat_map(|(bytes, _)| bytes).chain(noise));
        for (at, byte) in damage {
            all.get_mut(at).into_iter().for_each(|place| *place = byte);
        }
        let whole = decode(SocketType::Pub, &all, &[usize::MAX]);
        prop_assert_eq!(decode(SocketType::Pub, &all, &sizes), whole);
    }
}

fn after_greeting(parts: &[Vec<u8>]) -> Vec<Result<Event, Error>> {
    let all = [greeting(SocketType::Sub), parts.concat()].concat();
    decode(SocketType::Pub, &all, &[1]).split_off(1)
}

#[test]
fn a_frame_is_refused_by_its_header() {
    for (parts, error) in [
        (vec![header(0, MAX_BYTES + 1)], Error::TooLarge),
        (vec![header(0, usize::MAX)], Error::TooLarge),
        (vec![header(MORE, 256)], Error::TooLarge),
        (vec![header(COMMAND, 4097)], Error::TooLarge),
        (vec![frame(MORE, b""), header(MORE, 0)], Error::TooManyFrames),
        (vec![header(COMMAND | MORE, 1)], Error::Malformed),
        (vec![header(8, 1)], Error::Malformed),
        (vec![frame(COMMAND, b"\x04PING\0")], Error::Malformed),
        (vec![frame(COMMAND, b"\x09PING")], Error::Malformed),
    ] {
        assert_eq!(after_greeting(&parts), [Err(error)]);
    }
}

#[test]
fn subscriptions_come_in_both_forms() {
    let events = [Ok(Event::Subscribe("web".into())), Ok(Event::Cancel("web".into()))];
    assert_eq!(after_greeting(&[frame(0, b"\x01web"), frame(0, b"\0web")]), events);
    let commands = [frame(COMMAND, b"\x09SUBSCRIBEweb"), frame(COMMAND, b"\x06CANCELweb")];
    assert_eq!(after_greeting(&commands), events);
    assert_eq!(bytes(&Packet::subscription(b"web", true)), frame(0, b"\x01web"));
}

#[test]
fn a_command_may_come_inside_a_message() {
    let parts = [frame(MORE, b"a"), frame(COMMAND, b"\x04PONG"), frame(0, b"b")];
    let message = Message { label: Some("a".into()), body: "b".into() };
    assert_eq!(after_greeting(&parts), [Ok(Event::Message(message))]);
}

#[test]
fn a_greeting_must_fit() {
    let altered = |at: usize, byte| {
        let mut all = greeting(SocketType::Req);
        all[at] = byte;
        all
    };
    for (all, expected) in [
        (altered(8, 1), Ok(Event::Ready)),
        (altered(11, 0), Ok(Event::Ready)),
        (altered(10, 4), Ok(Event::Ready)),
        (altered(10, 1)[..11].into(), Err(Error::Foreign)),
        (altered(12, b'P'), Err(Error::Foreign)),
        (b"G".into(), Err(Error::Foreign)),
        (altered(64, 0), Err(Error::Malformed)),
        (greeting(SocketType::Sub), Err(Error::WrongSocket)),
    ] {
        assert_eq!(decode(SocketType::Router, &all, &[7]), [expected]);
    }
}
