//! Tests that both drivers write images of each shape and format alike, and read them alike through each sampler.

use crate::tally::Tally;
use crate::{build, on_both};
use bytemuck::Pod;
use clrig::{
    Addressing, ChannelOrder, ChannelType, Context, Filter, ImageFormat, ImageShape, MemFlags, Program, Result,
};
use fastrand::Rng;

const POINTS: usize = 128;

const SOURCE: &str = "
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define KERNELS(S, T) \
    kernel void write_##S(write_only IMAGE image, global const float4 *colors) { \
        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0); \
        float4 color = colors[at.x + get_global_size(0) * (at.y + get_global_size(1) * at.z)]; \
        write_image##S(image, at.AXES, convert_##T(color * SCALE_##S)); \
    } \
    kernel void read_##S(read_only IMAGE image, sampler_t sampler, global const float4 *at, global float4 *out) { \
        out[get_global_id(0)] = convert_float4(read_image##S(image, sampler, at[get_global_id(0)].AXES)); \
    }
#define SCALE_f 1
#define SCALE_i fabs(color) * fabs(color) * fabs(color) * 40000
#define SCALE_ui color * color * color * 40000
KERNELS(f, float4) KERNELS(i, int4) KERNELS(ui, uint4)";

/// Returns the suffix of the functions that read and write the format, such as the `f` of `read_imagef`.
fn suffix(format: ImageFormat) -> &'static str {
    match format.channel_type {
        ChannelType::SIGNED_INT8 | ChannelType::SIGNED_INT16 | ChannelType::SIGNED_INT32 => "i",
        ChannelType::UNSIGNED_INT8 | ChannelType::UNSIGNED_INT16 | ChannelType::UNSIGNED_INT32 => "ui",
        _ => "f",
    }
}

/// Lists the samplers that the specification defines for the format. The flag says whether coordinates are normalised.
fn samplers(Case { format, shape, sampled_axes }: Case) -> Vec<(bool, Addressing, Filter)> {
    let filters: &[_] = if suffix(format) == "f" { &[Filter::NEAREST, Filter::LINEAR] } else { &[Filter::NEAREST] };
    let unnormalized = [Addressing::NONE, Addressing::CLAMP_TO_EDGE, Addressing::CLAMP];
    let normalized = unnormalized.into_iter().chain([Addressing::REPEAT, Addressing::MIRRORED_REPEAT]);
    let modes = unnormalized.map(|mode| (false, mode)).into_iter().chain(normalized.map(|mode| (true, mode)));
    // PoCL 3.1 scales the index into an array as if it were normalised too.
    let is_array = shape.size()[sampled_axes..].iter().any(|&layers| layers > 1);
    let modes = modes.filter(|&(normalized, _)| !(normalized && is_array));
    modes.flat_map(|(normalized, mode)| filters.iter().map(move |&filter| (normalized, mode, filter))).collect()
}

#[derive(Clone, Copy)]
struct Case {
    shape: ImageShape,
    /// How many coordinates come before an array's index.
    sampled_axes: usize,
    format: ImageFormat,
}

/// Picks points to sample. They avoid the edges of pixels, where rounding could choose either side.
fn points(case: Case, normalized: bool, inside: bool, random: &mut Rng) -> Vec<f32> {
    let coordinate = |axis: usize| {
        let size = *case.shape.size().get(axis).unwrap_or(&1) as i32;
        let sixteenths = if inside { random.i32(4..(8 * size - 4).max(5)) } else { random.i32(-16 * size..24 * size) };
        let scale = if normalized && axis < case.sampled_axes { size as f32 } else { 1.0 };
        (2 * sixteenths + 1) as f32 / 16.0 / scale
    };
    (0..4 * POINTS).map(|at| at % 4).map(coordinate).collect()
}

/// A label for each operation on an image, with the values that it gave.
type Observations = Vec<(String, Vec<f32>)>;

fn observe<P: Pod + Send>(program: &Program, case: Case) -> Result<Observations> {
    let (context, format, mut random) = (program.context(), case.format, Rng::with_seed(1));
    let (queue, image) = (context.queue()?, context.image::<P>(format, case.shape)?);
    let colors: Vec<_> =
        (0..4 * case.shape.size().iter().product::<usize>()).map(|_| random.f32() * 2.4 - 1.1).collect();
    let colors = context.buffer_from(&colors)?.cast::<[f32; 4]>()?;
    queue.launch(&program.kernel(&format!("write_{}", suffix(format)))?, case.shape.size(), (&image, &colors))?;
    let bytes = bytemuck::cast_slice::<P, u8>(&queue.read_image(&image)?).iter().map(|&byte| byte.into()).collect();
    let mut observations = vec![(format!("{format:?} written"), bytes)];
    let (read, out) = (program.kernel(&format!("read_{}", suffix(format)))?, context.buffer::<[f32; 4]>(POINTS)?);
    for (normalized, mode, filter) in samplers(case) {
        let sampler =
            if normalized { context.normalized_sampler(mode, filter) } else { context.sampler(mode, filter) }?;
        let at = context.buffer_from(&points(case, normalized, mode == Addressing::NONE, &mut random))?;
        queue.launch(&read, POINTS, (&image, &sampler, &at.cast::<[f32; 4]>()?, &out))?;
        let label = format!("{format:?} read with {mode:?}, {filter:?}, normalized: {normalized}");
        // PoCL 3.1 often gives 0 for an alpha that the format lacks.
        let components = if format.order == ChannelOrder::R { 3 } else { 4 };
        observations.push((label, queue.read(&out)?.iter().flat_map(|color| &color[..components]).copied().collect()));
    }
    Ok(observations)
}

fn observe_any(program: &Program, case: Case) -> Result<Observations> {
    match case.format.pixel_size() {
        Some(1) => observe::<u8>(program, case),
        Some(2) => observe::<u16>(program, case),
        Some(4) => observe::<u32>(program, case),
        Some(8) => observe::<u64>(program, case),
        _ => observe::<[u32; 4]>(program, case),
    }
}

fn compare(type_name: &str, axes: &str, sampled_axes: usize, shape: ImageShape) {
    let [ours, theirs] = on_both(|context| context.image_formats(MemFlags::READ_WRITE, shape.mem_type()));
    // PoCL 3.1 writes a single `half` wrongly.
    let is_one_half =
        |format: &ImageFormat| format.channel_type == ChannelType::HALF_FLOAT && format.pixel_size() == Some(2);
    let formats: Vec<_> = ours.into_iter().filter(|format| theirs.contains(format) && !is_one_half(format)).collect();
    assert!(formats.contains(&ImageFormat::RGBA8));
    let [simulated, real] = on_both(|context: &Context| {
        let program = build(context, &format!("#define IMAGE {type_name}\n#define AXES {axes}{SOURCE}"))?;
        let observed = formats.iter().map(|&format| observe_any(&program, Case { shape, sampled_axes, format }));
        Ok(observed.collect::<Result<Vec<_>>>()?.concat())
    });
    let mut report = String::new();
    for ((label, ours), (_, theirs)) in simulated.iter().zip(&real) {
        let close = |at: usize| (ours[at] - theirs[at]).abs() <= 1e-5;
        if let Some(at) = (0..ours.len()).find(|&at| !close(at)) {
            report +=
                &format!("{label}: value {at} is {} on the simulator and {} on the driver\n", ours[at], theirs[at]);
        }
    }
    assert!(report.is_empty(), "{type_name}\n{report}");
}

#[test]
fn each_shape_and_format_is_the_same_when_compiled() {
    let shapes = [
        ("image1d_t", "x", 1, 19.into()),
        ("image2d_t", "xy", 2, [9, 3].into()),
        ("image3d_t", "xyzw", 3, [2, 3, 2].into()),
        ("image2d_array_t", "xyzw", 2, ImageShape::array_2d([3, 4], 2)),
    ];
    let mut tally = Tally::default();
    for (index, (type_name, axes, sampled_axes, shape)) in shapes.into_iter().enumerate() {
        let device = clrig_mock::DeviceProfile::default().choose(["filter-bits=24", "filter-bits=8"][index % 2]);
        tally.compare(&clrig_mock::Simulator::builder().profile(device.unwrap()), &[(true, 1)], type_name, |context| {
            let program = build(context, &format!("#define IMAGE {type_name}\n#define AXES {axes}{SOURCE}")).unwrap();
            let formats = context.image_formats(MemFlags::READ_WRITE, shape.mem_type()).unwrap();
            let some = formats.into_iter().skip(index).step_by(shapes.len() + 1);
            let observed = some.flat_map(|format| observe_any(&program, Case { shape, sampled_axes, format }).unwrap());
            Vec::from_iter(observed.flat_map(|(_, values)| values).map(f32::to_bits))
        });
    }
    tally.assert_compiled(80);
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn plain_images_agree() {
    compare("image1d_t", "x", 1, 7.into());
    compare("image2d_t", "xy", 2, [5, 3].into());
    compare("image3d_t", "xyzw", 3, [4, 3, 2].into());
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn image_arrays_agree() {
    compare("image1d_array_t", "xy", 1, ImageShape::array_1d(5, 3));
    compare("image2d_array_t", "xyzw", 2, ImageShape::array_2d([3, 4], 2));
}
