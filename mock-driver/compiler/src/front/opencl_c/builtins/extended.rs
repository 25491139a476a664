//! The arithmetic that extensions add: bit operations, integer dot products, and AMD's media operations.

use super::form::Slot::{Each, Fixed, Generic, Signed, Unsigned};
use super::form::{ANY_WIDTH, Form, INT, INTEGERS, Slot, UINT};
use super::{Builtin, Overloads};
use crate::extensions::Extension;
use crate::front::builtin::{Media, SubGroup};
use crate::front::opencl_c::dialect::Dialect;
use crate::front::opencl_c::types::Type;
use crate::ir::Function;
use crate::ir::Scalar::{self, F16, F32, I8, I16, I32, U8, U16, U32, U64};

pub fn find(name: &str, first_argument: Option<Type>, dialect: &Dialect) -> Option<Overloads> {
    let (extension, overloads) = bits(name)
        .or_else(|| dot_product(name, first_argument, dialect))
        .or_else(|| media(name.strip_prefix("amd_")?))?;
    dialect.offers(extension).then_some(overloads)
}

fn bits(name: &str) -> Option<(Extension, Overloads)> {
    let (builtin, result, parameters): (_, _, &[Slot]) = match name {
        "bit_reverse" => (Builtin::BitReverse, Generic, &[Generic]),
        "bitfield_insert" => (Builtin::BitFieldInsert, Generic, &[Generic, Generic, UINT, UINT]),
        "bitfield_extract_signed" => (Builtin::BitFieldExtract { is_signed: true }, Signed, &[Generic, UINT, UINT]),
        "bitfield_extract_unsigned" => {
            (Builtin::BitFieldExtract { is_signed: false }, Unsigned, &[Generic, UINT, UINT])
        }
        "popcnt" => (Builtin::Map(Function::Popcount), Generic, &[Generic]),
        _ => return None,
    };
    let extension = if name == "popcnt" { Extension::AmdPopcnt } else { Extension::BitOperations };
    Some((extension, Overloads::new(builtin, [Form::new(INTEGERS, ANY_WIDTH, result, parameters)])))
}

/// The form of a product of two vectors that fill a word, or of two words. It is unsigned only if both factors are.
fn product(elements: [Scalar; 2], is_packed: bool, accumulates: bool) -> Form {
    let result = if elements.iter().any(|element| element.is_signed()) { INT } else { UINT };
    let factor =
        |element: Scalar| if is_packed { UINT } else { Fixed(Type::Vector(element, 4 / element.size() as u8)) };
    Form::fixed(result, &[factor(elements[0]), factor(elements[1]), result][..2 + usize::from(accumulates)])
}

fn dot_product(name: &str, first_argument: Option<Type>, dialect: &Dialect) -> Option<(Extension, Overloads)> {
    use Extension::{ArmDot, ArmDotAccumulate8, ArmDotAccumulate16, ArmDotSaturate, IntegerDot, QcomDot};
    const BYTES: &[[Scalar; 2]] = &[[I8, I8], [U8, U8], [I8, U8], [U8, I8]];
    let of_vectors = |extension, pairs: &[[Scalar; 2]], accumulates, saturates| {
        let forms = pairs.iter().map(|&pair| product(pair, false, accumulates));
        Some((extension, Overloads::new(Builtin::IntegerDot { packed_signs: [false; 2], saturates }, forms)))
    };
    let of_words = |extension, pair: [Scalar; 2], saturates| {
        let builtin = Builtin::IntegerDot { packed_signs: pair.map(Scalar::is_signed), saturates };
        Some((extension, Overloads::new(builtin, [product(pair, true, saturates)])))
    };
    match (name, first_argument) {
        ("dot", Some(Type::Vector(I8 | U8, _))) => of_vectors(IntegerDot, BYTES, false, false),
        ("dot_acc_sat", _) => of_vectors(IntegerDot, BYTES, true, true),
        ("arm_dot", _) => of_vectors(ArmDot, &BYTES[..2], false, false),
        ("arm_dot_acc", Some(Type::Vector(I16 | U16, _))) if dialect.offers(ArmDotAccumulate16) => {
            of_vectors(ArmDotAccumulate16, &[[I16; 2], [U16; 2]], true, false)
        }
        ("arm_dot_acc", _) => of_vectors(ArmDotAccumulate8, &BYTES[..2], true, false),
        ("arm_dot_acc_sat", _) => of_vectors(ArmDotSaturate, &BYTES[..2], true, true),
        ("arm_matrix_multiply", _) => {
            let of_floats = Form::scalar(&[F32, F16], Each(F32), &[Generic, Generic, Each(F32)]);
            let forms = [of_floats, product([I8; 2], false, true), product([U8; 2], false, true)];
            Some((Extension::ArmMatrixMultiply, Overloads::new(Builtin::SubGroup(SubGroup::MatrixMultiply), forms)))
        }
        ("qcom_dot8_acc", _) => of_words(QcomDot, [I8, U8], true),
        ("qcom_udot8_acc", _) => of_words(QcomDot, [U8, U8], true),
        _ => {
            let (stem, signs) = name.strip_prefix("dot_")?.split_once("4x8packed_")?;
            let pair = BYTES[["ss_int", "uu_uint", "su_int", "us_int"].iter().position(|&known| known == signs)?];
            of_words(IntegerDot, pair, Some(stem).filter(|&stem| matches!(stem, "" | "acc_sat_"))? == "acc_sat_")
        }
    }
}

/// Finds a media operation by the part of its name after `amd_`.
fn media(name: &str) -> Option<(Extension, Overloads)> {
    use Extension::{AmdMedia, AmdMedia2};
    let form = |elements, parameters: &[Slot]| Form::new(elements, ANY_WIDTH, Generic, parameters);
    let (of_words, of_numbers) = (|| form(&[U32], &[Generic; 3]), || form(&[I32, U32, F32], &[Generic; 3]));
    let differences = |width, is_masked, shift| Media::Differences { width, is_masked, shift };
    let (extension, function, form) = match name {
        "pack" => (AmdMedia, Media::Pack, Form::new(&[F32], &[4], UINT, &[Generic])),
        "unpack0" | "unpack1" | "unpack2" | "unpack3" => {
            let byte = name["unpack".len()..].parse().ok()?;
            (AmdMedia, Media::Unpack(byte), Form::new(&[U32], ANY_WIDTH, Each(F32), &[Generic]))
        }
        "bitalign" => (AmdMedia, Media::Align(0), of_words()),
        "bytealign" => (AmdMedia, Media::Align(3), of_words()),
        "lerp" => (AmdMedia, Media::Lerp, of_words()),
        "sad" => (AmdMedia, differences(8, false, 0), of_words()),
        "sadhi" => (AmdMedia, differences(8, false, 16), of_words()),
        "sad4" => (AmdMedia, differences(8, false, 0), Form::new(&[U32], &[4], UINT, &[Generic, Generic, UINT])),
        "msad" => (AmdMedia2, differences(8, true, 0), of_words()),
        "sadw" => (AmdMedia2, differences(16, false, 0), of_words()),
        "sadd" => (AmdMedia2, differences(32, false, 0), of_words()),
        "qsad" | "mqsad" => {
            let function = Media::SlidingDifferences { is_masked: name == "mqsad" };
            (AmdMedia2, function, form(&[U64], &[Generic, Each(U32), Generic]))
        }
        "bfm" => (AmdMedia2, Media::FieldMask, form(&[U32], &[Generic; 2])),
        "bfe" => (AmdMedia2, Media::Field, form(&[I32, U32], &[Generic, Unsigned, Unsigned])),
        "min3" => (AmdMedia2, Media::Min, of_numbers()),
        "median3" => (AmdMedia2, Media::Median, of_numbers()),
        "max3" => (AmdMedia2, Media::Max, of_numbers()),
        _ => return None,
    };
    Some((extension, Overloads::new(Builtin::Media(function), [form])))
}
