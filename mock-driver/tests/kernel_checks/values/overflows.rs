//! Tests that a signed overflow is reported, at its operator, exactly when something depends on it.

use clrig_mock::Kind;

use crate::harness::{launch, rendered, run};

twins! {
    SignedOverflow a_product_of_promoted_shorts "
        ushort sample = data[i] * 500;
        out[i] = (BAD ? sample * sample : (long)sample * sample) >> 16; //!"

    SignedOverflow a_midpoint "
        int low = data[i] + 1500000000, high = low + 10;
        out[i] = BAD ? (low + high) / 2 : low + (high - low) / 2; //!"

    SignedOverflow a_test_for_overflow_that_overflows "
        int total = INT_MAX - data[i];
        if (BAD ? total + n < total : total > INT_MAX - n) out[i] = 1; //!"

    SignedOverflow an_index_made_of_ids_in_its_last_lane "
        out[i] = i * (16909320 + BAD) > 0; //!"

    SignedOverflow a_sum_of_ids_in_its_last_lane "
        out[i] = i + (INT_MAX - 127 + BAD); //!"

    SignedOverflow a_difference_that_all_lanes_share "
        out[i] = INT_MIN + 64 - BAD - n; //!"

    SignedOverflow an_increment "
        int count = INT_MAX - 2;
        for (int j = 0; j < 2 + BAD; j++) count++; //!
        out[i] = count;"

    SignedOverflow a_negation "
        out[i] = -(INT_MIN + data[i] + !BAD); //!"

    SignedOverflow the_least_integer_divided_by_minus_one "
        out[i] = (INT_MIN + data[i] + !BAD) / (n - 65); //!"

    SignedOverflow a_product_of_longs "
        long wide = (long)data[i] << 32;
        out[i] = wide * (1L << (24 + BAD)) >> 40; //!"

    SignedOverflow a_scalar_after_a_vector "
        int2 pair = (int2)data[i] + 1;
        out[i] = pair.x * ((1 << 24) - !BAD); //!"

    SignedOverflow a_select_discards_it "
        out[i] = select(data[i] * (1 << 25), 0, data[i] >= 64 + BAD); //!"

    SignedOverflow only_the_lanes_that_run_count "
        int large = data[i] << 24;
        if (i % 2 && i < 64 + 2 * BAD) out[i] = large + large; //!"

    SignedOverflow it_decides_an_address "
        out[i] = data[(BAD ? i * 1103515245 : i * 1103515245u) & 127]; //!"
}

graded_twins! { Hazard "":
    SignedOverflow its_operands_are_constants "
        out[i] = i & ((1 << 31) - BAD) / 2; //!"

    SignedOverflow one_component_of_a_vector "
        int2 pair = (int2)(1, data[i]) * (1 << 25); //!
        out[i] = BAD ? pair.y : pair.x;"

    SignedOverflow a_vector_of_shorts_wraps "
        short2 loud = (short2)(data[i]) * (short2)(258 + BAD); //!
        out[i] = loud.x;"
}

legal! {
    unsigned_and_narrow_integers_wrap "
        uint hash = data[i] * 2654435761u + 0xffffffffu;
        char small = 127; small++; small += i;
        short medium = 32767; medium *= 2;
        out[i] = (int)(hash + 1) == (int)(i * 2654435761u) ? small + medium : 0;"
        |i| i32::from((i as i8).wrapping_add(i8::MIN)) - 2;

    shifts_atomics_and_saturation_do_not_overflow "
        fresh[i] = INT_MAX;
        atomic_add(fresh + i, 1);
        out[i] = (data[i] << 31 >> 31) + (fresh[i] == INT_MIN) + (add_sat(INT_MAX, i) == INT_MAX) + (abs(fresh[i]) >> 31);"
        |i| 3 - i % 2;
}

#[test]
fn an_overflow_shows_its_operands_and_keeps_its_value() {
    let (result, findings) = run("out[i] = (data[i] - 1) * 20000000;", true, 0, launch);
    let [finding] = &findings[..] else { panic!("{}", rendered(&findings)) };
    assert_eq!(
        finding.locations()[0].label(),
        "the operands are 108 and 20000000, and the result does not fit in `int`, first in work-item (109, 0, 0)"
    );
    assert_eq!(result.unwrap()[127], 126i32.wrapping_mul(20_000_000));
}

#[test]
fn what_follows_from_an_overflow_or_from_unset_data_is_not_blamed_again() {
    let (_, findings) = run("out[i] = fresh[i] * 1000 + (data[i] + 1 + INT_MAX) * 1000;", true, 0, launch);
    let mut kinds = Vec::from_iter(findings.iter().map(|finding| finding.kind()));
    kinds.sort();
    assert_eq!(kinds, [Kind::Uninitialised, Kind::SignedOverflow], "{}", rendered(&findings));
}
