use clrig::Cl;

#[clrig_mock::test(swep)]
fn unknown_option(_: &Cl) {}

#[clrig_mock::test(real, expect = Leak)]
fn options_that_conflict(_: &Cl) {}

#[clrig_mock::test(real)]
fn real_with_a_simulator(_: &clrig_mock::Simulator) {}

#[clrig_mock::test(seeds = 0..COUNT)]
fn seeds_that_are_not_literals(_: &Cl) {}

#[clrig_mock::test]
fn generic<T>(_: &Cl) {}

#[clrig_mock::test]
fn wrong_parameter(_: Cl) {}

#[clrig_mock::test]
fn wrong_result(_: &Cl) -> u32 {
    1
}
