#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| clrig_fuzz::spirv(input));
