//! MessagePack as Salt writes it, and the limits.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use saltern_value::{Value, map};
use saltern_wire::codec::{self, Error, MAX_DEPTH, MAX_VALUES};

use crate::peer::nested;

#[test]
fn salts_forms() {
    let cases: [(&[u8], Value); 6] = [
        (b"\xa2\xff\xfe", Value::Bytes(vec![0xff, 0xfe])),
        (b"\x81\xc0\xd0\x80", map! { () => -128 }.into()),
        (b"\xcf\xff\xff\xff\xff\xff\xff\xff\xff", u64::MAX.into()),
        (b"\xca\x3f\xc0\x00\x00", 1.5.into()),
        (b"\xc7\x18\x4e20270104T09:30:00.000250", "2027-01-04 09:30:00.000250".into()),
        (b"\xc7\x04\x4f\x92\xa1x\xc2", false.into()),
    ];
    for (packed, value) in cases {
        assert_eq!(codec::decode(packed), Ok(value));
    }
    let jid = Value::parse_integer("20270104093000000250").unwrap();
    assert_eq!(codec::decode(&codec::encode_for_salt(&jid)).unwrap(), "20270104093000000250");
}

#[test]
fn limits() {
    assert!(codec::decode(&codec::encode(&nested(MAX_DEPTH))).is_ok());
    assert_eq!(codec::decode(&codec::encode(&nested(MAX_DEPTH + 1))), Err(Error::TooDeep));
    let mut many = [&[0xdd][..], &(MAX_VALUES as u32).to_be_bytes()].concat();
    many.resize(many.len() + MAX_VALUES, 0xc0);
    assert_eq!(codec::decode(&many), Err(Error::TooManyValues));
    // Mappings of one size have one hash.
    let colliding = |count: u16| {
        let entry = |n: u16| [&b"\x81\xc0\xcd"[..], &n.to_be_bytes(), b"\xc0"].concat();
        let entries: Vec<_> = (0..count).flat_map(entry).collect();
        codec::decode(&[&[0xde][..], &count.to_be_bytes(), &entries].concat()).err()
    };
    assert_eq!([colliding(100), colliding(4000)], [None, Some(Error::TooManyValues)]);
    for packed in [&b"\xdd\xff\xff\xff\xff"[..], b"\xdb\xff\xff\xff\xff", b"\xc0\xc0", b""] {
        assert_eq!(codec::decode(packed), Err(Error::Malformed));
    }
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        (any::<i128>(), 0..128).prop_map(|(number, shift)| Value::from(number >> shift)),
        any::<f64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
        any::<Vec<u8>>().prop_map(Value::Bytes),
    ];
    leaf.prop_recursive(3, 40, 20, |inner| {
        let pairs = prop::collection::vec((inner.clone(), inner.clone()), 0..20);
        prop_oneof![
            prop::collection::vec(inner, 0..20).prop_map(Value::List),
            pairs.prop_map(|pairs| Value::Map(pairs.into_iter().collect())),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_value_comes_back_whole_or_not_at_all(value in values(), cut: prop::sample::Index) {
        let packed = codec::encode(&value);
        prop_assert_eq!(codec::decode(&packed), Ok(value));
        prop_assert_eq!(codec::decode(&packed[..cut.index(packed.len())]), Err(Error::Malformed));
    }
}
