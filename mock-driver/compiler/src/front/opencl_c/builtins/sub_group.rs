//! The sub-group functions that extensions add, both those of Khronos and those of vendors.

use super::form::Slot::{Element, Fixed, Generic, Pointer};
use super::form::{ANY_WIDTH, Form, INT, INTEGERS, NUMBERS, Pointee, Slot, UINT, VOID, only};
use super::group::reduction;
use super::{Builtin, Overloads};
use crate::extensions::Extension;
use crate::front::builtin::{Direction, SubGroup};
use crate::front::opencl_c::dialect::Dialect;
use crate::front::opencl_c::types::{Image, Space, Type, parse_width};
use crate::ir::Scalar::{self, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use crate::ir::{Collective, Comparison, GroupScope, ImageAccess, ImageKind, Reduction, WorkItemQuery};

const BALLOT: Slot = Fixed(Type::Vector(U32, 4));

pub fn find(name: &str, first_argument: Option<Type>, dialect: &Dialect) -> Option<Overloads> {
    let (vendor, rest) = name.split_once("sub_group_")?;
    match vendor {
        "intel_" if dialect.offers(Extension::IntelSubGroups) => intel(rest, first_argument, dialect),
        "qcom_" => qualcomm(rest, first_argument, dialect),
        "qcom_get_physical_" if rest == "id" && dialect.offers(Extension::QcomConstantLoad) => {
            Some(Overloads::new(Builtin::WorkItem(WorkItemQuery::SubGroupId), [Form::fixed(UINT, &[])]))
        }
        "" | "get_" => {
            let (extension, function, form) = if vendor.is_empty() { khronos(rest) } else { mask(rest) }?;
            let is_offered = dialect.has_sub_groups() && dialect.offers(extension);
            is_offered.then(|| Overloads::new(Builtin::SubGroup(function), [form]))
        }
        _ => None,
    }
}

/// Finds a function of Khronos by the part of its name after `sub_group_`.
fn khronos(name: &str) -> Option<(Extension, SubGroup, Form)> {
    use Extension::{Ballot, NonUniformVote, RelativeShuffle, Rotate, Shuffle};
    let of_values = |parameters: &[Slot]| Form::scalar(NUMBERS, Generic, parameters);
    let shuffle = |extension, direction| (extension, SubGroup::Shuffle(direction), of_values(&[Generic, UINT]));
    let of_ballot = |function| (Ballot, function, Form::fixed(UINT, &[BALLOT]));
    let vote = |vote| (NonUniformVote, SubGroup::Logical(vote), Form::fixed(INT, &[INT]));
    Some(match name {
        "shuffle" => shuffle(Shuffle, None),
        "shuffle_xor" => shuffle(Shuffle, Some(Direction::Xor)),
        "shuffle_up" => shuffle(RelativeShuffle, Some(Direction::Up)),
        "shuffle_down" => shuffle(RelativeShuffle, Some(Direction::Down)),
        "rotate" => (Rotate, SubGroup::Rotate, of_values(&[Generic, INT])),
        "clustered_rotate" => (Rotate, SubGroup::Rotate, of_values(&[Generic, INT, UINT])),
        "elect" => (NonUniformVote, SubGroup::Elect, Form::fixed(INT, &[])),
        "non_uniform_all" => vote(Collective::All),
        "non_uniform_any" => vote(Collective::Any),
        "non_uniform_all_equal" => (NonUniformVote, SubGroup::AllEqual, Form::scalar(NUMBERS, INT, &[Generic])),
        "non_uniform_broadcast" => {
            (Ballot, SubGroup::Broadcast, Form::new(NUMBERS, ANY_WIDTH, Generic, &[Generic, UINT]))
        }
        "broadcast_first" => (Ballot, SubGroup::Combine(Collective::Broadcast), of_values(&[Generic])),
        "ballot" => (Ballot, SubGroup::Ballot, Form::fixed(BALLOT, &[INT])),
        "inverse_ballot" => (Ballot, SubGroup::InverseBallot, Form::fixed(INT, &[BALLOT])),
        "ballot_bit_extract" => (Ballot, SubGroup::BallotBit, Form::fixed(INT, &[BALLOT, UINT])),
        "ballot_bit_count" => of_ballot(SubGroup::BallotCount(None)),
        "ballot_inclusive_scan" => of_ballot(SubGroup::BallotCount(Some(Comparison::LessOrEqual))),
        "ballot_exclusive_scan" => of_ballot(SubGroup::BallotCount(Some(Comparison::Less))),
        "ballot_find_lsb" => of_ballot(SubGroup::BallotFind { highest: false }),
        "ballot_find_msb" => of_ballot(SubGroup::BallotFind { highest: true }),
        _ => return arithmetic(name),
    })
}

/// Finds a non-uniform reduction or scan, or a clustered reduction.
fn arithmetic(name: &str) -> Option<(Extension, SubGroup, Form)> {
    let (extension, rest, parameters): (_, _, &[Slot]) = match name.strip_prefix("non_uniform_") {
        Some(rest) => (Extension::NonUniformArithmetic, rest, &[Generic]),
        None => {
            let rest = name.strip_prefix("clustered_").filter(|rest| rest.starts_with("reduce_"))?;
            (Extension::ClusteredReduce, rest, &[Generic, UINT])
        }
    };
    let (collective, how) = reduction(&rest.replacen("_logical_", "_", 1))?;
    let (function, elements): (_, &[Scalar]) =
        match (rest.contains("_logical_"), matches!(how, Reduction::And | Reduction::Or | Reduction::Xor)) {
            (true, true) => (SubGroup::Logical(collective), &[I32]),
            (true, false) => return None,
            (false, is_bitwise) => (SubGroup::Combine(collective), if is_bitwise { INTEGERS } else { NUMBERS }),
        };
    Some((extension, function, Form::scalar(elements, Generic, parameters)))
}

/// Finds a function by the part of its name after `get_sub_group_`.
fn mask(name: &str) -> Option<(Extension, SubGroup, Form)> {
    let comparison = match name {
        "eq_mask" => Comparison::Equal,
        "ge_mask" => Comparison::GreaterOrEqual,
        "gt_mask" => Comparison::Greater,
        "le_mask" => Comparison::LessOrEqual,
        "lt_mask" => Comparison::Less,
        _ => return None,
    };
    Some((Extension::Ballot, SubGroup::Mask(comparison), Form::fixed(BALLOT, &[])))
}

/// Finds a function by the part of its name after `intel_sub_group_`.
fn intel(name: &str, first_argument: Option<Type>, dialect: &Dialect) -> Option<Overloads> {
    const NARROW: [(Extension, &[Scalar]); 2] =
        [(Extension::IntelChar, &[I8, U8]), (Extension::IntelShort, &[I16, U16])];
    let narrow = || NARROW.into_iter().filter(|&(extension, _)| dialect.offers(extension)).map(|(_, types)| types);
    let shuffle = |function, parameters: &[Slot]| {
        let vectors =
            narrow().chain([&[I32, U32, F32][..]]).map(|types| Form::new(types, ANY_WIDTH, Generic, parameters));
        let scalars = Form::scalar(&[I64, U64, F16, F64], Generic, parameters);
        Some(Overloads::new(Builtin::SubGroup(function), vectors.chain([scalars])))
    };
    let (collective, parameters): (_, &[Slot]) = match name {
        "shuffle" => return shuffle(SubGroup::Shuffle(None), &[Generic, UINT]),
        "shuffle_xor" => return shuffle(SubGroup::Shuffle(Some(Direction::Xor)), &[Generic, UINT]),
        "shuffle_up" => return shuffle(SubGroup::ShufflePair(Direction::Up), &[Generic, Generic, UINT]),
        "shuffle_down" => return shuffle(SubGroup::ShufflePair(Direction::Down), &[Generic, Generic, UINT]),
        "broadcast" => (Collective::Broadcast, &[Generic, UINT]),
        _ if name.starts_with("block_") => return block(name, first_argument, dialect),
        _ => (super::group::basic_reduction(name)?, &[Generic]),
    };
    let forms = narrow().map(|types| Form::scalar(types, Generic, parameters));
    narrow().next().map(|_| Overloads::new(Builtin::Collective(collective, GroupScope::SubGroup), forms))
}

/// Finds a block read or write, such as `block_read_us4`.
fn block(name: &str, first_argument: Option<Type>, dialect: &Dialect) -> Option<Overloads> {
    use Extension::{IntelChar, IntelLong, IntelShort, IntelSubGroups};
    let (suffix, writes) = (name.strip_prefix("block_read").map(|rest| (rest, false)))
        .or_else(|| Some((name.strip_prefix("block_write")?, true)))?;
    let (tag, digits) = suffix.split_at(suffix.trim_end_matches(|last: char| last.is_ascii_digit()).len());
    let (element, most, extensions): (&[Scalar], _, &[Extension]) = match tag {
        "" => (&[U32], 8, &[IntelSubGroups]),
        "_ui" => (&[U32], 8, &[IntelChar, IntelShort, IntelLong]),
        "_uc" => (&[U8], 16, &[IntelChar]),
        "_us" => (&[U16], 16, &[IntelShort]),
        "_ul" => (&[U64], 8, &[IntelLong]),
        _ => return None,
    };
    let width = parse_width(digits).filter(|&width| width != 3 && width <= most)?;
    let barred = if writes { ImageAccess::ReadOnly } else { ImageAccess::WriteOnly };
    let mut parameters = match first_argument {
        Some(image @ Type::Image(Image { kind: ImageKind::Image2d, depth: false, access })) if access != barred => {
            vec![Fixed(image), Fixed(Type::Vector(I32, 2))]
        }
        _ => vec![Pointer(&Element, if writes { Pointee::Plain } else { Pointee::Const }, &[Space::Global])],
    };
    parameters.extend(writes.then_some(Generic));
    let (builtin, result) = if writes { (Builtin::BlockWrite, VOID) } else { (Builtin::BlockRead, Generic) };
    let is_offered = extensions.iter().any(|&extension| dialect.offers(extension));
    is_offered.then(|| Overloads::new(builtin, [Form::new(element, only(width), result, &parameters)]))
}

/// Finds a function by the part of its name after `qcom_sub_group_`.
fn qualcomm(name: &str, first_argument: Option<Type>, dialect: &Dialect) -> Option<Overloads> {
    let (direction, rotates) = match name {
        "sync" if dialect.offers(Extension::QcomConstantLoad) => {
            return Some(Overloads::new(Builtin::Hint, [Form::fixed(VOID, &[UINT])]));
        }
        "shuffle_up" => (Direction::Up, false),
        "shuffle_down" => (Direction::Down, false),
        "shuffle_xor" => (Direction::Xor, false),
        "shuffle_rotate_up" => (Direction::Up, true),
        "shuffle_rotate_down" => (Direction::Down, true),
        _ => return None,
    };
    // The value alone decides the type, since programs give `0.0f` as the fallback for any.
    let value = first_argument.filter(|ty| matches!(ty, Type::Scalar(_))).map(Fixed);
    let form = value.map(|value| Form::fixed(value, &[value, UINT, UINT, value]));
    let builtin = Builtin::SubGroup(SubGroup::ShuffleWithin { direction, rotates });
    dialect.offers(Extension::QcomShuffle).then(|| Overloads::new(builtin, form))
}
