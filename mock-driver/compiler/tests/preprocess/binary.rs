use crate::run_unit;
use clrig_compiler::binary::{Binary, BinaryError, BinaryKind};
use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;

/// Users have stored binaries like this one. It must load for ever.
const FORMAT_1: &[u8] = include_bytes!("format-1.bin");

#[test]
fn a_stored_binary_of_format_1_loads() {
    let mut binary = Binary::decode(FORMAT_1).unwrap();
    assert_eq!(binary.kind, BinaryKind::Library);
    let texts: Vec<_> = binary.units.iter_mut().map(|unit| run_unit(unit, &Target::default()).text).collect();
    assert_eq!(texts, ["int f ( void ) { return 6 * 7 ; }", "int g ( void ) ;"]);
}

#[test]
fn a_stored_binary_of_format_2_loads_with_its_stray_bytes() {
    let mut binary = Binary::decode(include_bytes!("format-2.bin")).unwrap();
    let text = run_unit(&mut binary.units[0], &Target::default()).text;
    assert_eq!(*clrig_compiler::text::encode(&text), *b"\"\xe9\" \"\xe8\" \"\xe7\"");
}

#[test]
fn a_binary_survives_a_round_trip() {
    let mut unit = Unit { self_contained: true, ..Unit::new(b"a\0\xff", "-DA") };
    unit.add_header("h", b"");
    let binary = Binary { kind: BinaryKind::Executable, units: vec![unit] };
    assert_eq!(Binary::decode(&binary.encode()), Ok(binary));
}

#[test]
fn every_truncation_and_every_changed_byte_is_refused() {
    for at in 0..FORMAT_1.len() {
        assert!(Binary::decode(&FORMAT_1[..at]).is_err(), "cut at {at}");
        let mut changed = FORMAT_1.to_vec();
        changed[at] ^= 0x40;
        assert!(Binary::decode(&changed).is_err(), "changed at {at}");
    }
    assert_eq!(Binary::decode(b"\x7fELF"), Err(BinaryError::Foreign));
    assert_eq!(Binary::decode(b"clrigbin\x04\0\0\0"), Err(BinaryError::Newer(4)));
}
