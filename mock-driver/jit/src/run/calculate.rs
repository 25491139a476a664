//! The pure operations that a thread computes for compiled code.

use clrig_compiler::ir::Scalar;
use clrig_compiler::ir::eval;
use clrig_compiler::ir::eval::narrow::{half_from_f32, half_to_f32};

use super::transfers::wide;
use crate::context::{Computation, LANES, Row};

/// Computes the lanes that have these bits. The rows have two for each argument, and the first two take the results.
#[inline(always)]
pub fn calculate(computation: &Computation, rows: &mut [Row; 8], lanes: u32) -> Option<()> {
    let Computation::Series(ty, series, general) = *computation else { return each(computation, rows, lanes) };
    let values = |first: usize| -> [f64; LANES] {
        match ty {
            Scalar::F16 => rows[first].map(|bits| half_to_f32(bits).into()),
            Scalar::F32 => rows[first].map(|bits| f32::from_bits(bits).into()),
            _ => std::array::from_fn(|lane| f64::from_bits(wide(rows, first, lane))),
        }
    };
    let (x, y, mut sums) = (values(0), values(2), [0.0; LANES]);
    clrig_compiler::for_series!(series, |settled| for lane in 0..LANES {
        sums[lane] = settled().at(x[lane], y[lane]);
    });
    let missed = (0..LANES).fold(0, |bits, lane| bits | u32::from(sums[lane].is_nan()) << lane) & lanes;
    let mut results = [[0; LANES]; 2];
    match ty {
        Scalar::F16 => results[0] = sums.map(|sum| half_from_f32(sum as f32)),
        Scalar::F32 => results[0] = sums.map(|sum| (sum as f32).to_bits()),
        _ => results = [sums.map(|sum| sum.to_bits() as u32), sums.map(|sum| (sum.to_bits() >> 32) as u32)],
    }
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
