//! The work-item functions, the barriers, and the collective functions of work-groups and sub-groups.

use super::form::Slot::Generic;
use super::form::{ANY_WIDTH, Form, INT, NUMBERS, SIZE, UINT, VOID};
use super::{Builtin, Overloads};
use crate::extensions::Extension;
use crate::front::opencl_c::dialect::Dialect;
use crate::ir::Scalar::{self, F16, F32, F64, I32, I64, U32, U64};
use crate::ir::{Collective, GroupScope, Reduction, WorkItemQuery as Query};
use crate::target::Version;

const ELEMENTS: &[Scalar] = &[I32, U32, I64, U64, F32, F64, F16];

pub fn find(name: &str, dialect: &Dialect) -> Option<Overloads> {
    if let Some(rest) = name.strip_prefix("get_") {
        return work_item(rest, dialect);
    }
    if name == "barrier" {
        return Some(Overloads::new(Builtin::Barrier(GroupScope::WorkGroup), [Form::fixed(VOID, &[UINT])]));
    }
    let (scope, rest, is_offered) = match name.split_once("_group_")? {
        ("work", "barrier") => (GroupScope::WorkGroup, "barrier", dialect.version >= Version::V2_0),
        ("work", rest) => (GroupScope::WorkGroup, rest, dialect.has("__opencl_c_work_group_collective_functions")),
        ("sub", rest) => (GroupScope::SubGroup, rest, dialect.has_sub_groups()),
        _ => return None,
    };
    collective(rest, scope, dialect).filter(|_| is_offered)
}

fn work_item(name: &str, dialect: &Dialect) -> Option<Overloads> {
    let since_2_0 = dialect.version >= Version::V2_0;
    let of_dimension = |query| (query, Form::fixed(SIZE, &[UINT]));
    let (query, form) = match name {
        "global_id" => of_dimension(Query::GlobalId),
        "global_size" => of_dimension(Query::GlobalSize),
        "global_offset" => of_dimension(Query::GlobalOffset),
        "local_id" => of_dimension(Query::LocalId),
        "local_size" => of_dimension(Query::LocalSize),
        "group_id" => of_dimension(Query::GroupId),
        "num_groups" => of_dimension(Query::NumGroups),
        "enqueued_local_size" if since_2_0 => of_dimension(Query::EnqueuedLocalSize),
        "work_dim" => (Query::WorkDim, Form::fixed(UINT, &[])),
        "global_linear_id" if since_2_0 => (Query::GlobalLinearId, Form::fixed(SIZE, &[])),
        "local_linear_id" if since_2_0 => (Query::LocalLinearId, Form::fixed(SIZE, &[])),
        _ => (sub_group_query(name).filter(|_| dialect.has_sub_groups())?, Form::fixed(UINT, &[])),
    };
    Some(Overloads::new(Builtin::WorkItem(query), [form]))
}

fn sub_group_query(name: &str) -> Option<Query> {
    Some(match name {
        "sub_group_size" => Query::SubGroupSize,
        "max_sub_group_size" => Query::MaxSubGroupSize,
        "num_sub_groups" => Query::NumSubGroups,
        "enqueued_num_sub_groups" => Query::EnqueuedNumSubGroups,
        "sub_group_id" => Query::SubGroupId,
        "sub_group_local_id" => Query::SubGroupLocalId,
        _ => return None,
    })
}

/// Finds a collective function or a barrier by the part of its name after `work_group_` or `sub_group_`.
fn collective(name: &str, scope: GroupScope, dialect: &Dialect) -> Option<Overloads> {
    let is_extended = scope == GroupScope::SubGroup && dialect.offers(Extension::SubGroupTypes);
    let (elements, widths) = if is_extended { (NUMBERS, ANY_WIDTH) } else { (ELEMENTS, &[1][..]) };
    let of_values = |parameters| Form::scalar(elements, Generic, parameters);
    let (collective, forms) = match name {
        "barrier" => {
            return Some(Overloads::new(
                Builtin::Barrier(scope),
                [Form::fixed(VOID, &[UINT]), Form::fixed(VOID, &[UINT; 2])],
            ));
        }
        "all" => (Collective::All, vec![Form::fixed(INT, &[INT])]),
        "any" => (Collective::Any, vec![Form::fixed(INT, &[INT])]),
        "broadcast" if scope == GroupScope::SubGroup => {
            (Collective::Broadcast, vec![Form::new(elements, widths, Generic, &[Generic, UINT])])
        }
        "broadcast" => {
            (Collective::Broadcast, (2..=4).map(|count| of_values(&[Generic, SIZE, SIZE, SIZE][..count])).collect())
        }
        _ => (basic_reduction(name)?, vec![of_values(&[Generic])]),
    };
    Some(Overloads::new(Builtin::Collective(collective, scope), forms))
}

/// Finds a reduction or a scan by a name such as `reduce_add`, if its operation is one that needs no extension.
pub fn basic_reduction(name: &str) -> Option<Collective> {
    let (collective, how) = reduction(name)?;
    matches!(how, Reduction::Add | Reduction::Min | Reduction::Max).then_some(collective)
}

/// Finds any reduction or scan by such a name, and also gives its operation.
pub fn reduction(name: &str) -> Option<(Collective, Reduction)> {
    let (kind, operation) = name.rsplit_once('_')?;
    let how = match operation {
        "add" => Reduction::Add,
        "mul" => Reduction::Multiply,
        "min" => Reduction::Min,
        "max" => Reduction::Max,
        "and" => Reduction::And,
        "or" => Reduction::Or,
        "xor" => Reduction::Xor,
        _ => return None,
    };
    let collective = match kind {
        "reduce" => Collective::Reduce(how),
        "scan_inclusive" => Collective::InclusiveScan(how),
        "scan_exclusive" => Collective::ExclusiveScan(how),
        _ => return None,
    };
    Some((collective, how))
}
