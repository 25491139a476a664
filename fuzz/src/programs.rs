//! The targets whose input is a file: a source, a SPIR-V module, a program binary or a profile.

use arbitrary::Unstructured;
use clrig::raw::sys::{CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, CL_DEVICE_TYPE};
use clrig::{AddressSpace, Addressing, Arg, Context, Filter, ImageFormat, ImageShape, Kernel, Local, NdRange, Program};
use clrig_compiler::target::Target;
use clrig_compiler::unit::{Il, Unit};
use clrig_compiler::{Build, Goal, build, ir};
use clrig_mock::{DeviceProfile, Kind};

use crate::device::{impatient, judge, small};
use crate::grammar;

/// Source text. A first line that starts with `//` holds the build options.
pub fn compiler(input: &[u8]) {
    let mut unit = Unit::new(input, options(&String::from_utf8_lossy(input)));
    unit.add_header("a.h", b"#pragma once\n#define A(x, ...) x##__VA_ARGS__\n#include \"a.h\"\n");
    // No `#include` reads the disk.
    unit.self_contained = true;
    let built = build(&mut [unit], Goal::Executable, &Target::default());
    assert_eq!(built.succeeded, built.module.is_some());
    validate(&built);
    assert!(built.succeeded || built.log.contains("error"), "a build failed with this log: {}", built.log);
}

/// Source text as for [`compiler`] if it starts with `//`, and else the choices of a grammar of kernels.
pub fn compile_and_run(input: &[u8]) {
    let mut choices = Unstructured::new(input);
    let (seed, group) = choices.arbitrary::<(u8, u8)>().unwrap_or_default();
    let source =
        if input.starts_with(b"//") { String::from_utf8_lossy(input).into() } else { grammar::kernel(&mut choices) };
    // No `#include` reads the disk.
    if source.contains("include") {
        return;
    }
    validate(&build(&mut [Unit::new(source.as_bytes(), options(&source))], Goal::Executable, &Target::default()));
    let simulator = impatient(small()).seed(seed.into()).coverage(seed % 4 == 0).build();
    let range = match group % 4 {
        0 => NdRange::new([6, 3]).local([4, 2]).offset([1, 0]),
        1 => NdRange::new(70).local(35),
        _ => NdRange::new(16).local(8),
    };
    // SAFETY: the simulator contains whatever a kernel does.
    if let Ok(program) = unsafe { simulator.cl().context().unwrap().build_with(&source, options(&source)) } {
        launch_all(&program, range);
    }
    judge(simulator, &[Kind::Leak], || source.clone());
}

/// A SPIR-V module. If it builds, its kernels are launched.
pub fn spirv(input: &[u8]) {
    let il = Some(Il { bytes: input.into(), specialisations: Vec::new() });
    let built = clrig_spirv::build(&mut [Unit { il, ..Unit::new(&[], "") }], Goal::Executable, &Target::default());
    validate(&built);
    assert!(built.succeeded || built.log.contains("error"), "a build failed with this log: {}", built.log);
    let Some(module) = built.module else { return };
    let simulator = impatient(small()).coverage(input.len().is_multiple_of(8)).build();
    // SAFETY: the simulator contains whatever a kernel does.
    if let Ok(program) = unsafe { simulator.cl().context().unwrap().build_il(input, &[], "") } {
        // The driver does not tell the types of a module's parameters.
        for (kernel, described) in program.kernels().unwrap_or_default().iter().zip(&module.kernels).take(4) {
            let parameters = described.parameters.iter().map(|parameter| match parameter.kind {
                ir::ParameterKind::Pointer(ir::AddressSpace::Local) => (AddressSpace::LOCAL, &*parameter.type_name),
                ir::ParameterKind::Pointer(_) => (AddressSpace::GLOBAL, &*parameter.type_name),
                _ => (AddressSpace::PRIVATE, &*parameter.type_name),
            });
            launch(program.context(), kernel, NdRange::new(16).local(8), parameters);
        }
    }
    judge(simulator, &[Kind::Leak], String::new);
}

/// A program binary, as it is and with a checksum after it, so that damage reaches past that check.
pub fn binary(input: &[u8]) {
    let simulator = impatient(small()).build();
    let context = simulator.cl().context().unwrap();
    for binary in [input.to_vec(), [input, &crc32fast::hash(input).to_le_bytes()].concat()] {
        // SAFETY: the simulator contains whatever a kernel does.
        let (built, loaded) = unsafe { (context.build_binaries(&[&binary], ""), context.load_binaries(&[&binary])) };
        for program in [built, loaded.and_then(|part| context.link(&[&part], ""))].into_iter().flatten() {
            launch_all(&program, NdRange::new(4));
            // SAFETY: as above.
            unsafe { context.build_binaries(&program.binaries().unwrap(), "") }.expect("its own binary builds");
        }
    }
    drop(context);
    judge(simulator, &[Kind::Leak], String::new);
}

/// The output of `clinfo --raw`. Any device that it describes answers queries, and runs a kernel or refuses to.
pub fn profile(input: &[u8]) {
    const SOURCE: &str = "kernel void k(global int *p, local int *l, constant int *c) { *l = *c; atomic_add(p, *l); }
        #ifdef __IMAGE_SUPPORT__
        kernel void image(image2d_t in, sampler_t s, global float4 *p) { *p = read_imagef(in, s, (int2)0); }
        #endif
        #ifdef cl_khr_subgroups
        kernel void sub(global int *p) { p[get_global_id(0)] = sub_group_reduce_add(1); }
        #endif";
    let devices = DeviceProfile::from_clinfo(&String::from_utf8_lossy(input)).map_err(|error| error.to_string());
    for profile in devices.into_iter().flatten().take(2) {
        let simulator = impatient(profile).build();
        if let Ok(context) = simulator.cl().context() {
            for query in CL_DEVICE_TYPE..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED {
                _ = context.device().info_bytes(query);
            }
            if let Ok(buffer) = context.buffer::<[u8; 4]>(256) {
                _ = (buffer.sub_buffer(32..), buffer.image_2d(ImageFormat::RGBA8, 16), context.svm::<u8>(1));
            }
            // SAFETY: the simulator contains whatever a kernel does.
            if let Ok(program) = unsafe { context.build(SOURCE) } {
                launch_all(&program, NdRange::new(12));
            }
        }
        judge(simulator, &[Kind::Leak], String::new);
    }
}

/// Checks that the compiler made valid IR, and that the printer takes it. Without debug assertions, a build does not.
fn validate(built: &Build) {
    if let Some(module) = &built.module {
        let text = ir::print(module);
        ir::validate(module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
}

fn options(source: &str) -> &str {
    source.strip_prefix("//").and_then(|rest| rest.lines().next()).unwrap_or_default()
}

fn launch_all(program: &Program, range: NdRange) {
    let context = program.context();
    for kernel in program.kernels().unwrap_or_default().iter().take(4) {
        let params = kernel.params().unwrap_or_default();
        launch(context, kernel, range, params.iter().map(|param| (param.address_space, &*param.type_name)));
    }
}

fn launch<'a>(
    context: &Context,
    kernel: &Kernel,
    range: NdRange,
    parameters: impl Iterator<Item = (AddressSpace, &'a str)>,
) {
    _ = (kernel.local_mem_size(context.device()), kernel.max_sub_group_size(context.device(), 8));
    let arguments = parameters.map(|parameter| argument(context, parameter)).collect::<clrig::Result<Vec<_>>>();
    if let (Ok(queue), Ok(arguments)) = (context.queue(), arguments) {
        let arguments: Vec<&dyn Arg> = arguments.iter().map(|argument| &**argument).collect();
        _ = queue.launch(kernel, range, &arguments[..]).and_then(|launch| launch.wait());
    }
}

fn argument(context: &Context, (space, type_name): (AddressSpace, &str)) -> clrig::Result<Box<dyn Arg>> {
    macro_rules! of {
        ($T:ty) => {
            match space {
                AddressSpace::PRIVATE => Box::new(3 as $T),
                AddressSpace::LOCAL => Box::new(Local::<$T>::new(64)),
                _ => Box::new(context.buffer_from(&(0..64).map(|n| (n % 11) as $T).collect::<Vec<_>>())?),
            }
        };
    }
    let image = |shape: ImageShape| {
        context.image_from(ImageFormat::RGBA8, shape, &vec![[9u8; 4]; shape.size().iter().product()]).map(Box::new)
    };
    Ok(match type_name.trim_end_matches(|c: char| c == '*' || c.is_ascii_digit()) {
        "sampler_t" => Box::new(context.sampler(Addressing::CLAMP, Filter::NEAREST)?),
        "image1d_t" => image(4.into())?,
        "image2d_t" => image([4, 4].into())?,
        "image3d_t" => image([4, 2, 2].into())?,
        "image2d_array_t" => image(ImageShape::array_2d([2, 2], 2))?,
        "char" => of!(i8),
        "uchar" => of!(u8),
        "short" => of!(i16),
        "ushort" | "half" => of!(u16),
        "uint" => of!(u32),
        "long" => of!(i64),
        "ulong" => of!(u64),
        "float" => of!(f32),
        "double" => of!(f64),
        _ => of!(i32),
    })
}
