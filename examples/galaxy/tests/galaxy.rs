//! Holds each part of the library to the same computation on the host.

use clrig::{Cl, NdRange, Result, f16};
use clrig_mock::Inputs;
use galaxy::program::{GROUP, args};
use galaxy::{Camera, Engine, Frame, Pair, Star, View};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Stars on a spiral, each in the middle of a pixel of `camera`, with brightnesses that add up exactly.
fn spiral(count: u16) -> Vec<(Star, f16)> {
    let star = |index: u16| {
        let (angle, radius) = (f32::from(index), f32::from(index).sqrt() / 2.0);
        let position = [radius * angle.cos(), radius * angle.sin(), angle.sin()].map(|along| along.round() + 0.25);
        let velocity = [-angle.sin(), angle.cos(), 0.0];
        (Star::new(position, velocity, 1.0 / f32::from(count)), f16::from_f32(f32::from(index % 4) / 8.0))
    };
    (0..count).map(star).collect()
}

fn camera(view: View) -> Camera {
    Camera { zoom: 2.0, view, width: 16, height: 12, ..Default::default() }
}

fn drawn(stars: &[(Star, f16)], camera: Camera) -> Frame {
    let mut light = vec![0.0; (camera.width * camera.height) as usize];
    for (Star { position: [x, y, z], .. }, brightness) in stars {
        let up = if camera.view == View::FROM_ABOVE { y } else { z };
        let [x, y] =
            [(x, camera.width), (up, camera.height)].map(|(along, size)| along * camera.zoom + size as f32 / 2.0);
        if (0.0..camera.width as f32).contains(&x) && (0.0..camera.height as f32).contains(&y) {
            light[y as usize * camera.width as usize + x as usize] += brightness.to_f32();
        }
    }
    light.into_iter().map(|light: f32| (light * 255.0).round() as u8).map(|grey| [grey, grey, grey, 255]).collect()
}

/// Devices may round a channel either way.
fn assert_alike(frame: &Frame, expected: &Frame) {
    let is_near = |(one, other): (&u8, &u8)| one.abs_diff(*other) <= 1;
    assert!(frame.len() == expected.len() && frame.as_flattened().iter().zip(expected.as_flattened()).all(is_near));
}

#[clrig_mock::test(real, seeds = 0..3)]
async fn the_sort_is_stable_at_any_length(cl: &Cl) -> Result<()> {
    let engine = Engine::new(cl)?;
    // The last length needs three levels of running sums.
    for len in [0, 1, 63, 64, 65, 1000, 16500] {
        let mut pairs: Vec<_> =
            (0..len).map(|value| Pair { key: (value % 301u32).wrapping_mul(0x9e37_79b9), value }).collect();
        let sorted = engine.sort(&pairs).await?;
        pairs.sort_by_key(|pair| pair.key);
        assert_eq!(sorted, pairs);
    }
    Ok(())
}

#[clrig_mock::test(real, vary)]
async fn a_step_agrees_with_newton(cl: &Cl) -> Result<()> {
    let (engine, stars, dt) = (Engine::new(cl)?, spiral(70), 0.1);
    let mut sky = engine.sky(stars.clone())?;
    sky.advance(dt)?;
    for (moved, (star, _)) in sky.stars().await?.iter().zip(&stars) {
        for axis in 0..3 {
            let pull = stars.iter().map(|(other, _)| {
                let towards = [0, 1, 2].map(|axis| other.position[axis] - star.position[axis]);
                other.mass * towards[axis] / (towards.iter().map(|along| along * along).sum::<f32>() + 0.0625).powf(1.5)
            });
            let velocity = star.velocity[axis] + pull.sum::<f32>() * dt;
            assert!((moved.velocity[axis] - velocity).abs() < 1e-5);
            assert!((moved.position[axis] - (star.position[axis] + velocity * dt)).abs() < 1e-5);
        }
    }
    Ok(())
}

#[clrig_mock::test(real, profiles = ["nvidia", "mali", "adreno", "opencl-1.2"])]
async fn each_frame_shows_the_stars_where_they_then_were(cl: &Cl) -> Result<()> {
    let (engine, stars) = (Engine::new(cl)?, spiral(100));
    for camera in [View::FROM_ABOVE, View::FROM_THE_SIDE].map(camera) {
        let frames = engine.sky(stars.clone())?.film(camera, 3, 0.5).await?;
        assert_ne!(frames[0], frames[2]);

        let mut sky = engine.sky(stars.clone())?;
        for frame in &frames {
            let now: Vec<_> = sky.stars().await?.into_iter().zip(stars.iter().map(|star| star.1)).collect();
            assert_alike(frame, &drawn(&now, camera));
            sky.advance(0.5)?;
        }
    }
    Ok(())
}

#[clrig_mock::test(real)]
async fn an_empty_sky_is_black(cl: &Cl) -> Result<()> {
    let frames = Engine::new(cl)?.sky([])?.film(camera(View::FROM_ABOVE), 1, 1.0).await?;
    assert_eq!(frames, [[[0, 0, 0, 255]; 16 * 12]]);
    Ok(())
}

#[clrig_mock::test(sweep)]
async fn any_failure_gives_an_error_and_never_a_wrong_frame(cl: &Cl) -> Result<()> {
    let (stars, camera) = (spiral(5), Camera { width: 3, height: 3, ..camera(View::FROM_ABOVE) });
    for frame in Engine::new(cl)?.sky(stars.clone())?.film(camera, 2, 0.0).await? {
        assert_alike(&frame, &drawn(&stars, camera));
    }
    Ok(())
}

fn scans() -> Inputs<args::ScanGroups, 1> {
    Inputs::new(|[n], args: &mut args::ScanGroups, _| {
        args.n = n as u32;
        NdRange::covering(n, GROUP as usize)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn each_group_gets_its_running_sums_and_its_total(input in scans().strategy()) {
        let after = input.run();
        for (group, values) in input.args.values.chunks(GROUP as usize).enumerate() {
            let mut sum = 0u32;
            for (lane, value) in values.iter().enumerate() {
                prop_assert_eq!(after.values[group * GROUP as usize + lane], sum);
                sum = sum.wrapping_add(*value);
            }
            prop_assert_eq!(after.totals[group], sum);
        }
    }
}
