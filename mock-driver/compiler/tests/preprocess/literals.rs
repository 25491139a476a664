use clrig_compiler::literal::{FloatSuffix, Integer, Number, character, number, string};

#[test]
fn an_integer_takes_the_first_type_that_holds_it() {
    for (text, value, unsigned, long) in [
        ("0", 0, false, false),
        ("017", 15, false, false),
        ("0b101u", 5, true, false),
        ("2147483648", 1 << 31, false, true),
        ("0x80000000", 1 << 31, true, false),
        ("4294967296U", 1 << 32, true, true),
        ("1lu", 1, true, true),
        ("0xffffffffffffffff", u64::MAX, true, true),
    ] {
        assert_eq!(
            number(text),
            Ok(Number::Integer(Integer {
                value,
                unsigned,
                long,
                long_long: text.to_lowercase().contains("ll") || text == "9223372036854775808"
            })),
            "{text}"
        );
    }
}

#[test]
fn a_floating_constant_is_rounded_once_to_its_type() {
    let single = |value: f32| Ok(Number::Float(value.into(), FloatSuffix::Float));
    assert_eq!(number(".1f"), single(0.1));
    assert_eq!(number("09.e1F"), single(90.0));
    assert_eq!(number("0x1.000001p0f"), single(1.0));
    assert_eq!(number("0x1.00000100000000000000000000000000001p0f"), single(1.0 + f32::EPSILON));
    assert_eq!(number("0x1.8p-149f"), single(f32::from_bits(2)));
    assert_eq!(number("0x1p128f"), single(f32::INFINITY));
    let double = |value| Ok(Number::Float(value, FloatSuffix::None));
    assert_eq!(number("0x1.fffffffffffffp1023"), double(f64::MAX));
    assert_eq!(number("0x.8p-1073"), double(f64::from_bits(1)));
    assert_eq!(number("0x1p-99999999999"), double(0.0));
    assert_eq!(number("0x0p99999999999"), double(0.0));
}

#[test]
fn malformed_numbers_are_refused() {
    for text in ["08", "0x", "1f", "1uu", "1lL", "1e", "1.0u", "0x1.8", "0x.p1", "1.2.3", "18446744073709551616"] {
        assert!(number(text).is_err(), "{text}");
    }
}

#[test]
fn escapes() {
    assert_eq!(string(r#""a\n\\\"\x41\1012\u00e9""#).unwrap(), "a\n\\\"AA2é".as_bytes());
    assert_eq!([r"'\0'", r"'\xff'", "'ab'"].map(character), [Ok(0), Ok(-1), Ok(0x6162)]);
    for text in ["''", r"'\x'", r"'\x100'", r"'\400'", r"'\u12'", "'é'", "L'a'"] {
        assert!(character(text).is_err(), "{text}");
    }
}
