//! The pure operations that a thread computes for compiled code.

use clrig_compiler::ir::Scalar;
use clrig_compiler::ir::eval;
use clrig_compiler::ir::eval::narrow::{half_from_f32, half_to_f32};

use super::transfers::{lanes_where, wide};
use crate::context::{Computation, LANES, Row};

/// Runs a statement for each lane. It is a plain loop, since a function that is not inlined gets no vector
/// instructions.
macro_rules! for_lanes {
    ($lane:ident, $statement:expr) => {
        for $lane in 0..LANES {
            $statement;
        }
    };
}

/// Computes the lanes that have these bits. The rows have two for each argument, and the first two take the results.
#[inline(always)]
pub fn calculate(computation: &Computation, rows: &mut [Row; 8], lanes: u32) -> Option<()> {
    let Computation::Series(ty, series, general) = *computation else { return each(computation, rows, lanes) };
    let ([mut x, mut y, mut sums], mut results) = ([[0.0; LANES]; 3], [[0; LANES]; 2]);
    let single = |bits: u32| f64::from(f32::from_bits(bits));
    match ty {
        Scalar::F16 => for_lanes!(
            lane,
            (x[lane], y[lane]) = (half_to_f32(rows[0][lane]).into(), half_to_f32(rows[2][lane]).into())
        ),
        Scalar::F32 => for_lanes!(lane, (x[lane], y[lane]) = (single(rows[0][lane]), single(rows[2][lane]))),
        _ => for_lanes!(lane, x[lane] = f64::from_bits(wide(rows, 0, lane))),
    }
    clrig_compiler::for_series!(series, |settled| for_lanes!(lane, sums[lane] = settled().at(x[lane], y[lane])));
    let bits = |lane: usize| sums[lane].to_bits();
    match ty {
        Scalar::F16 => for_lanes!(lane, results[0][lane] = half_from_f32(sums[lane] as f32)),
        Scalar::F32 => for_lanes!(lane, results[0][lane] = (sums[lane] as f32).to_bits()),
        _ => for_lanes!(lane, (results[0][lane], results[1][lane]) = (bits(lane) as u32, (bits(lane) >> 32) as u32)),
    }
    let missed = lanes_where(|lane| sums[lane].is_nan()) & lanes;
    if missed != 0 {
        each(&Computation::Function(general, series.arity()), rows, missed)?;
        for lane in (0..LANES).filter(|lane| missed >> lane & 1 != 0) {
            (results[0][lane], results[1][lane]) = (rows[0][lane], rows[1][lane]);
        }
    }
    [rows[0], rows[1]] = results;
    Some(())
}

#[inline(never)]
fn each(computation: &Computation, rows: &mut [Row; 8], lanes: u32) -> Option<()> {
    for lane in (0..LANES).filter(|lane| lanes >> lane & 1 != 0) {
        let arguments =
            |arity: usize| std::array::from_fn(|index| if index < arity { wide(rows, 2 * index, lane) } else { 0 });
        let bits = match *computation {
            Computation::Function(function, arity) => function(arguments(arity)),
            Computation::Other(ref op, arity) => eval::fold(op, arguments(arity))?,
            Computation::Series(..) => return None,
        };
        (rows[0][lane], rows[1][lane]) = (bits as u32, (bits >> 32) as u32);
    }
    Some(())
}
