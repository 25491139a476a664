//! Tests of the instructions that clang does not write. The expected values come from the SPIR-V specification.

use clrig_mock::Kind;

use crate::{each, kernel, result_of, run};

macro_rules! gives {
    ($($name:ident $text:literal $expected:expr;)*) => {$(
        #[test]
        #[ignore = "needs spirv-as"]
        fn $name() {
            assert_eq!(result_of(&kernel($text)), each($expected));
        }
    )*};
}

/// `BAD` in the text is a constant of 1 for a kernel that draws the finding, and of 0 for one that draws none.
macro_rules! twins {
    ($($kind:ident $name:ident $text:literal)*) => {$(
        #[test]
        #[ignore = "needs spirv-as"]
        fn $name() {
            result_of(&kernel(&$text.replace("BAD", "%n0")));
            let (_, findings) = run(&kernel(&$text.replace("BAD", "%n1")));
            assert_eq!(Vec::from_iter(findings.iter().map(|finding| finding.kind())), [Kind::$kind]);
        }
    )*};
}

gives! {
    a_modulo_has_the_sign_of_the_divisor "--- --- %x = OpISub %int %i %n16 %y = OpSNegate %int %n5
        %up = OpSMod %int %x %n5 %down = OpSMod %int %x %y %tens = OpIMul %int %up %n10
        %result = OpIAdd %int %tens %down"
        |i| 10 * (i - 16).rem_euclid(5) - (16 - i).rem_euclid(5);
    a_carry_and_a_borrow_come_in_structs "--- %pair = OpTypeStruct %int %int %near = OpConstant %int 0xfffffff0 ---
        %sum = OpIAddCarry %pair %i %near %carry = OpCompositeExtract %int %sum 1
        %less = OpISubBorrow %pair %i %n4 %borrow = OpCompositeExtract %int %less 1
        %result = OpISub %int %carry %borrow"
        |i| i32::from(i >= 16) - i32::from(i < 4);
    a_wide_product_is_signed_or_not "--- %pair = OpTypeStruct %int %int %low = OpConstant %int 0x80000000 ---
        %s = OpSMulExtended %pair %i %low %u = OpUMulExtended %pair %i %low
        %sh = OpCompositeExtract %int %s 1 %uh = OpCompositeExtract %int %u 1 %result = OpISub %int %uh %sh"
        |i| i;
    an_array_is_as_long_as_a_constant_expression "--- %length = OpSpecConstantOp %int IMul %n4 %n8
        %array = OpTypeArray %int %length %to_array = OpTypePointer Function %array
        %to_own = OpTypePointer Function %int
        %zeros = OpConstantNull %array --- %list = OpVariable %to_array Function %zeros
        %at = OpAccessChain %to_own %list %i OpStore %at %n9 %whole = OpLoad %array %list
        %result = OpCompositeExtract %int %whole 31"
        |i| if i == 31 { 9 } else { 0 };
    a_constant_points_into_another "--- %row = OpTypeArray %int %n2 %table = OpTypeArray %row %n2
        %first = OpConstantComposite %row %n3 %n4 %second = OpConstantComposite %row %n5 %n6
        %rows = OpConstantComposite %table %first %second %to_table = OpTypePointer UniformConstant %table
        %to_entry = OpTypePointer UniformConstant %int %to_pointer = OpTypePointer UniformConstant %to_entry
        %numbers = OpVariable %to_table UniformConstant %rows
        %entry = OpSpecConstantOp %to_entry InBoundsPtrAccessChain %numbers %n0 %n1 %n1
        %kept = OpVariable %to_pointer UniformConstant %entry --- %pointer = OpLoad %to_entry %kept
        %result = OpLoad %int %pointer"
        |_| 6;
    a_built_in_variable_may_be_reached_through_a_pointer "--- %to_id = OpTypePointer Input %long ---
        %x = OpAccessChain %to_id %ids %n0 %again = OpLoad %long %x %result = OpUConvert %int %again"
        |i| i;
    a_copy_may_have_any_size "--- %four = OpTypeVector %int 2 %ones = OpConstant %int 0x01010101
        %to_own = OpTypePointer Function %int --- %from = OpVariable %to_own Function %ones
        %to = OpVariable %to_own Function %n0
        %size = OpUMod %int %i %n5 OpCopyMemorySized %to %from %size %result = OpLoad %int %to"
        |i| (0x01010101_i64 >> (32 - 8 * (i % 5))) as i32;
    a_builtin_may_be_imported_by_its_mangled_name r#"OpDecorate %smaller LinkageAttributes "_Z3minii" Import ---
        %takes = OpTypeFunction %int %int %int %smaller = OpFunction %int None %takes
        %a = OpFunctionParameter %int %b = OpFunctionParameter %int OpFunctionEnd ---
        %x = OpISub %int %i %n16 %result = OpFunctionCall %int %smaller %x %n3"#
        |i| (i - 16).min(3);
    a_packed_dot_product_saturates "--- %bytes = OpConstant %int 0x0102fe80 %top = OpConstant %int 0x80000100 ---
        %result = OpSUDotAccSat %int %bytes %i %top PackedVectorFormat4x8Bit"
        |i| (i32::MIN + 256).saturating_add(-128 * i);
}

twins! {
    SignedOverflow only_a_decorated_sum_overflows "OpDecorate %result NoSignedWrap
        --- %top = OpConstant %int 0x7fffffff ---
        %wraps = OpIAdd %int %top %n1 %back = OpISub %int %wraps %n1 %result = OpIAdd %int %back BAD"
    OutOfDomain a_shift_by_the_width "--- --- %count = OpIAdd %int %i BAD %result = OpShiftLeftLogical %int %n1 %count"
    OutOfDomain unreachable_code_is_reached "--- --- %last = OpIAdd %int %i BAD OpSwitch %last %end 32 %never
        %never = OpLabel OpUnreachable %end = OpLabel %result = OpCopyObject %int %i"
    OutOfDomain an_assumption_is_false "--- --- %holds = OpUGreaterThanEqual %bool %i BAD OpAssumeTrueKHR %holds
        %result = OpCopyObject %int %i"
    OutOfDomain the_distance_between_two_objects "--- %to_own = OpTypePointer Function %int ---
        %a = OpVariable %to_own Function %b = OpVariable %to_own Function %is_bad = OpIEqual %bool BAD %n1
        %other = OpSelect %to_own %is_bad %b %a %result = OpPtrDiff %int %a %other"
    Uninitialised a_variable_is_read_after_its_lifetime "--- %to_own = OpTypePointer Function %int ---
        %x = OpVariable %to_own Function OpLifetimeStart %x 0 OpStore %x %i OpSwitch BAD %end 1 %stop
        %stop = OpLabel OpLifetimeStop %x 0 OpBranch %end %end = OpLabel %result = OpLoad %int %x"
}
