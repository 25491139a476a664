#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| clrig_fuzz::recording(input));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    clrig_fuzz::mutate_recording(data, size, most, seed)
});
