//! The Rust types and constants that a source's declarations become.

use std::mem::offset_of;

use clrig::{Cl, Result};

use items::{Body, Everything, Mode, Packed, Wide, Word, point, sign};

clrig::kernels!(mod items = "tests/typed/kernels/items.cl");
clrig::kernels!(mod names = "tests/typed/kernels/names.cl");

#[test]
fn constants_have_the_values_and_types_that_they_have_in_c() {
    let macros: (i32, i32, u64, i32, f32, f32, [f32; 3], u64, i32) = {
        use items::*;
        (TILE, AREA, BIG, NEGATIVE, GAIN, ENDLESS, AXIS, BODY_SIZE, LETTER)
    };
    assert_eq!(macros, (16, 256, (1 << 40) - 1, -3, 0.1, f32::INFINITY, [1.0, 2.0, 3.0], 64, 97));
    assert_eq!(items::WEIGHTS, [0.5, 0.25, 0.0, 0.0]);
    assert_eq!(items::ORIGIN, point { x: -1, y: 1 << 40, ..Default::default() });
    assert_eq!((items::DEFAULT_MODE, items::LOOSE, size_of::<items::real>()), (Mode::EXACT, 7, 8));
}

#[test]
fn an_enum_has_named_values_and_holds_any_other() {
    assert_eq!([Mode::FAST, items::EXACT, Mode::ALSO_EXACT], [Mode(0), Mode(5), Mode(5)]);
    assert_eq!(sign::MINUS.0, -1);
    assert!(matches!(Mode(5), Mode::EXACT));
    assert_eq!(format!("{:?}", [Mode(5), Mode(9)]), "[EXACT, Mode(9)]");
}

#[test]
fn padding_is_neither_compared_nor_printed() {
    let (plain, mut padded) = (point::new(1, 2), point::new(1, 2));
    bytemuck::bytes_of_mut(&mut padded)[2..8].fill(9);
    assert_eq!(plain, padded);
    assert_ne!(plain, point::new(1, 3));
    assert_eq!(format!("{padded:?}"), "point { x: 1, y: 2 }");
    assert_eq!([align_of::<Body>(), align_of::<point>(), align_of::<Packed>(), align_of::<Wide>()], [4, 8, 1, 64]);
}

#[test]
fn the_members_of_a_union_share_its_bytes() {
    let mut word = Word::from_real(1.0);
    assert_eq!((word.bits(), word.low(), word.high()), (0x3f80_0000, 0, 0x3f80));
    word.set_low(1);
    assert_eq!(word.bytes(), [1, 0, 0x80, 0x3f, 0, 0]);
}

#[clrig_mock::test(real)]
fn sizes_and_offsets_are_those_that_the_device_measures(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let (queue, facts) = (context.queue()?, context.buffer_from(&[0; 128])?);
    // SAFETY: the kernel writes 14 elements, and forms addresses within the buffer.
    unsafe { items::build(&context) }?.measure(&queue, 1, &facts)?;
    let body = [size_of::<Body>(), offset_of!(Body, mass), offset_of!(Body, velocity), offset_of!(Body, flags)];
    let sizes =
        [size_of::<point>(), size_of::<Word>(), size_of::<Packed>(), size_of::<Wide>(), size_of::<Everything>()];
    let offsets = [
        offset_of!(Everything, corners),
        offset_of!(Everything, down),
        offset_of!(Everything, packed),
        offset_of!(Everything, wide),
        offset_of!(Everything, r#type),
    ];
    let expected: Vec<_> = body.into_iter().chain(sizes).chain(offsets).map(|fact| fact as u64).collect();
    assert_eq!(queue.read(facts.slice(..14))?, expected);
    Ok(())
}

#[clrig_mock::test(real)]
fn every_kind_of_member_reaches_the_kernel_and_comes_back(cl: &Cl) -> Result<()> {
    let mut value = Everything { first: 1, across: 2, down: 3, r#type: 4, ..Default::default() };
    (value.points[0].x, value.inner.weight, value.packed.tag) = (5, 1.5, 6);
    value.anonymous.set_whole(7);

    let context = cl.context()?;
    let (queue, before, after) = (context.queue()?, context.buffer_from(&[value])?, context.buffer(1)?);
    // SAFETY: the kernel touches one element of each buffer.
    unsafe { items::build(&context) }?.advance(&queue, 1, &before, &after)?;

    value = Everything { first: 2, mode: Mode::EXACT, down: 5, r#type: 5, ..value };
    (value.signs[1], value.points[1].y, value.corners[1][2], value.inner.weight) = (sign::MINUS, 5, 1.0, 3.0);
    (value.packed.value, value.wide.counts[2][1]) = (6, 1);
    value.anonymous.set_part(7.0);
    value.word.set_high(1);
    assert_eq!(queue.read(&after)?, [value]);
    Ok(())
}

#[clrig_mock::test(real)]
fn padding_that_no_kernel_wrote_can_be_read_back(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let (queue, bodies) = (context.queue()?, context.buffer(2)?);
    // SAFETY: there is one work-item for each element.
    unsafe { items::build(&context) }?.fresh(&queue, 2, &bodies, Body::new([1.0, 2.0, 3.0], 0.0, [4.0; 3], 5))?;
    assert_eq!(queue.read(&bodies)?, [0.0, 1.0].map(|mass| Body::new([1.0, 2.0, 3.0], mass, [-4.0; 3], 5)));
    Ok(())
}

#[clrig_mock::test(real)]
fn names_that_rust_reserves_still_work(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let (queue, sum) = (context.queue()?, context.buffer(1)?);
    // SAFETY: the kernel writes one element.
    let kernels = unsafe { names::build(&context) }?;
    let packed = names::Kernels_ { self_: 32, r#in: 64, _padding0: 128, None: 0, ..Default::default() };
    kernels.r#move(&queue, 1, &sum, names::mode::build_, 2, 4, 8, 16, packed, 256)?;
    assert_eq!(queue.read(&sum)?, [511]);
    assert_eq!((names::size, names::context, names::SOURCE_), (3, 4, 5));
    assert_eq!([kernels.clone.name(), kernels.Move.name()], ["clone", "Move"]);
    Ok(())
}
