//! Reflection. The offsets follow the rules in section 7.6.2.2 of the OpenGL ES 3.1 specification.

use crate::build;
use crate::cases::shader;
use clrig_compiler::glsl::{BlockKind, CounterBuffer, Input, Interface, UniformType};

fn interface(line: &str) -> Interface {
    build(&shader(line)).unwrap().interface
}

/// A block's size, and for each member its name, offset, array stride and matrix stride.
fn layout(qualifiers: &str, members: &str) -> (u32, String) {
    let declarations = "struct Pair { int i; bvec2 b; }; struct Triple { vec3 v; };";
    let block = interface(&format!("{declarations} {qualifiers} Block {{ float first; {members} }}; @ first;"))
        .blocks
        .remove(0);
    let members = block.members[1..]
        .iter()
        .map(|it| format!("{} {} {} {}", it.name, it.offset, it.array_stride, it.matrix_stride));
    (block.size, members.collect::<Vec<_>>().join(", "))
}

const MIXED: &str = "vec2 a; vec3 b; float c; float d[2]; mat2 e; Pair f; float g; vec3 h[2]; Triple i; float j;";

#[test]
fn std140_rounds_arrays_matrices_and_structs_up_to_a_vec4() {
    let members = "a 8 0 0, b 16 0 0, c 28 0 0, d[0] 32 16 0, e 64 0 16, f.i 96 0 0, f.b 104 0 0, g 112 0 0, \
        h[0] 128 16 0, i.v 160 0 0, j 176 0 0";
    for qualifiers in ["layout(std140) uniform", "layout(std140) buffer", "buffer", "layout(packed) uniform"] {
        assert_eq!(layout(qualifiers, MIXED), (192, members.into()));
    }
}

#[test]
fn std430_pads_only_to_alignment() {
    let members = "a 8 0 0, b 16 0 0, c 28 0 0, d[0] 32 4 0, e 40 0 8, f.i 56 0 0, f.b 64 0 0, g 72 0 0, \
        h[0] 80 16 0, i.v 112 0 0, j 128 0 0";
    for qualifiers in ["layout(std430) buffer", "layout(std430) buffer; buffer"] {
        assert_eq!(layout(qualifiers, MIXED), (144, members.into()));
    }
}

#[test]
fn a_row_major_matrix_is_an_array_of_its_rows() {
    let members = "mat2x3 a; layout(column_major) mat2x3 b; mat3x2 c[2]; float d;";
    let expected = "a 8 0 8, b 32 0 16, c[0] 64 32 16, d 128 0 0";
    assert_eq!(layout("layout(std430, row_major) buffer", members), (144, expected.into()));
}

#[test]
fn an_array_without_a_size_counts_as_one_element() {
    assert_eq!(layout("layout(std430) buffer", "Pair p[];"), (32, "p[0].i 8 0 0, p[0].b 16 0 0".into()));
    assert_eq!(layout("layout(std430) buffer", "int grid[][4];"), (32, "grid[0][0] 4 4 0".into()));
}

#[test]
fn only_what_main_reaches_is_active() {
    let found = interface(
        "layout(binding = 1) readonly buffer Dead { int x; }; layout(binding = 2) writeonly buffer Live { int y[]; } live[2];
         layout(binding = 3) uniform Table { int z; }; uniform int unused;
         int dead() { return x + unused; } void inner() { live[1].y[0] = z; } void outer() { inner(); } @ outer();",
    );
    let blocks: Vec<_> =
        found.blocks.iter().map(|it| (&*it.name, it.kind, it.binding, it.readable, it.writable)).collect();
    assert_eq!(
        blocks,
        [("Live[1]", BlockKind::Storage, 3, false, true), ("Table", BlockKind::Uniform, 3, true, false)]
    );
    assert_eq!(found.blocks[0].members[0].name, "Live.y[0]");
    assert_eq!(found.inputs, [Input::Block(0), Input::Block(1), Input::BlockSize(0)]);
    assert!(found.uniforms.is_empty());
}

#[test]
fn uniforms_take_the_locations_that_are_left() {
    let found = interface(
        "struct Light { vec3 color; float levels[2]; }; uniform Light lights[2];
         layout(location = 2) uniform mat2 unused; layout(location = 9) uniform ivec2 size; @ lights[0]; size;",
    );
    let uniforms: Vec<_> = found.uniforms.iter().map(|it| (&*it.name, it.location, it.offset, it.array_size)).collect();
    let expected = [
        ("lights[0].color", 0, 0, None),
        ("lights[0].levels", 3, 12, Some(2)),
        ("lights[1].color", 5, 20, None),
        ("lights[1].levels", 6, 32, Some(2)),
        ("size", 9, 56, None),
    ];
    assert_eq!(uniforms, expected);
}

#[test]
fn opaque_uniforms_start_at_their_bindings() {
    let found = interface(
        "layout(binding = 4) uniform sampler2D maps[2]; layout(binding = 2, rgba16f) writeonly uniform highp image3D volume;
         layout(binding = 1, offset = 8) uniform atomic_uint hits; layout(binding = 1) uniform atomic_uint misses;
         @ imageStore(volume, ivec3(atomicCounter(misses)), texture(maps[1], vec2(0)));",
    );
    let units = found.inputs.iter().filter_map(|input| match input {
        Input::Image(unit, _) | Input::Texture(unit, _) => Some(unit.number(&found.uniform_bytes)),
        _ => None,
    });
    assert_eq!(units.collect::<Vec<_>>(), [2, 4, 5]);
    assert!(matches!(found.uniforms[0].ty, UniformType::Sampler(sampler) if !sampler.picks_level));
    assert!(matches!(found.uniforms[1].ty, UniformType::Image(image) if image.format == 0x881A));
    assert_eq!(found.counter_buffers, [CounterBuffer { binding: 1, size: 16 }]);
}

#[test]
fn a_shader_that_may_read_other_levels_says_so() {
    let found = interface("uniform sampler2D map; @ textureLod(map, vec2(0), 1.0);");
    assert!(matches!(found.uniforms[0].ty, UniformType::Sampler(sampler) if sampler.picks_level));
}
