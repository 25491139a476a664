//! Generates expressions that have no side effects, and whose every bit has one right value.
//!
//! Expressions are made from templates, in which these stand for something new:
//!
//! - `{a}` is an expression of the wanted type, which is `{T}`, and `{e}` is one of its element type.
//! - `{u}` and `{s}` are expressions of `{U}` and `{S}`, the unsigned and signed types of the same shape.
//! - `{c}` is a scalar condition, and `{H}` is half the width of an element in bits.
//!
//! The macros in capitals are defined in `prelude.cl`.

use super::input;
use super::types::{DOUBLE, FLOAT, INT, Kind, LANES, SCALARS, Shape, Type, UINT};
use fastrand::Rng;

const ANY: &[&str] = &["{c} ? {a} : {a}", "select({a}, {a}, {s})", "select({a}, {a}, {u})", "((void){e}, +{a})"];
#[rustfmt::skip]
const INTEGER: &[&str] = &[
    "{a} & {a}", "{a} | {e}", "{e} ^ {a}", "~{a}", "{a} >> {u}", "{a} >> {e}", "({a} >> 2) + ({a} >> 2)",
    "({a} >> 2) - ({a} >> 2)", "({a} >> {H}) * ({a} >> {H} >> 1)", "-({a} >> 1)", "({a} >> 1) / NONZERO({T}, {a})",
    "({a} >> 1) % NONZERO({T}, {a})", "min({a}, {a})", "max({a}, {e})", "clamp({a}, ({T})3, ({T})100)",
    "add_sat({a}, {a})", "sub_sat({a}, {a})", "hadd({a}, {a})", "rhadd({a}, {a})", "clz({a})", "popcount({a})",
    "rotate({a}, {a})", "bitselect({a}, {a}, {a})", "as_{T}({u})", "as_{T}({s})",
];
/// Templates that are not used with `long`, for which PoCL 3.1 gets them wrong.
const NOT_LONG: &[&str] =
    &["mul_hi({a}, {a})", "mad_sat({a}, {a}, {a})", "mad_hi(({T})({a} >> 1), {a}, ({T})({a} >> 2))"];
#[rustfmt::skip]
const UNSIGNED: &[&str] = &[
    "{a} + {a}", "{a} - {e}", "-{a}", "{a} * ({a} >> 1)", "{a} / NONZERO({T}, {a})", "{a} % NONZERO({T}, {a})",
    "{a} << ({u} & ({T})7)", "abs({s} | ({S})1)", "abs({a})", "abs_diff({a}, {a})", "abs_diff(({S})({s} >> 1), ({S})({s} >> 1))",
];
const WIDE_UNSIGNED: &[&str] = &["{a} << {a}", "{a} << {s}", "{a} * {a}"];
const WORD: &[&str] = &["mul24({a} >> 17, {a} >> 17)", "mad24({a} >> 17, {a} >> 17, {a} >> 2)"];
/// Templates for floating types. Zero is added to `fmin` and its kin, since they may return either of the two zeros.
#[rustfmt::skip]
const REAL: &[&str] = &[
    "{a} + {a}", "{a} - {e}", "{e} * {a}", "{a} * {a}", "{a} / {a}", "-{a}", "fma({a}, {a}, {a})", "sqrt({a})",
    "fabs({a})", "floor({a})", "ceil({a})", "trunc({a})", "rint({a})", "round({a})", "fmin({a}, {a}) + 0",
    "fmax({a}, {e}) + 0", "copysign({a}, NUMBER({T}, {a}))", "fdim({a}, {a})", "step({e}, {a})", "sign({a})",
    "maxmag({a}, {a}) + 0", "clamp({a}, ({T})-2, ({T})7)", "nextafter({a}, {a}) + 0", "NUMBER({T}, as_{T}({u} >> 2))",
];
const VECTOR: &[&str] = &["{s} ? {a} : {a}", "{e}"];
/// The templates that follow give a truth value, and their `{a}` has any type.
const COMPARISON: &[&str] = &["{a} < {a}", "{a} <= {e}", "{e} > {a}", "{a} >= {a}", "{a} == {a}", "{a} != {a}"];
const LOGIC: &[&str] = &["!{a}", "{a} && {a}", "{a} || {a}"];
#[rustfmt::skip]
const CLASSIFICATION: &[&str] = &[
    "isnan({a})", "isinf({a})", "isfinite({a})", "isnormal({a})", "signbit(NUMBER({T}, {a}))", "isless({a}, {a})",
    "isgreaterequal({a}, {a})", "islessgreater({a}, {a})", "isnotequal({a}, {a})", "isunordered({a}, {a})",
];

/// Makes expressions from the variables in scope and the input.
pub struct Expressions {
    pub random: Rng,
    pub variables: Vec<(String, Shape)>,
}

impl Expressions {
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    pub fn any_type(&mut self) -> Type {
        let lanes = if self.random.bool() { 1 } else { self.pick(&LANES) };
        self.pick(&SCALARS).with_lanes(lanes)
    }

    /// Returns an expression of exactly the type `ty`, in a form that can be an operand.
    pub fn value(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let text = match self.random.u8(..20) {
            0..=2 => {
                let from = self.pick(&SCALARS).with_lanes(ty.lanes);
                let operand = self.value(from, depth);
                self.convert(&operand, from, ty)
            }
            3..=4 => {
                let from = ty.with_lanes(self.pick(&LANES));
                let operand = self.value(from, depth);
                self.resize(&operand, from.lanes, ty)
            }
            5..=6 if ty.kind == Kind::Signed => self.comparison(ty, depth),
            7..=8 if ty.lanes > 1 => self.assembled(ty, depth),
            7..=8 if !ty.is_float() => self.mixed(depth),
            9 => self.special(ty, depth),
            _ => {
                let template = self.pick(&forms(ty));
                self.fill(template, ty, depth)
            }
        };
        format!("(({ty})({text}))")
    }

    /// Returns a condition, which usually holds for some work-items and not for others.
    pub fn condition(&mut self, depth: u32) -> String {
        match self.random.u8(..5) {
            0 => format!("(id % {} == 0)", self.random.u8(2..6)),
            1 => format!("({} & 1)", self.value(UINT, depth)),
            2 => {
                let ty = self.any_type().with_kind(Kind::Signed);
                format!("{}({})", self.pick(&["any", "all"]), self.value(ty, depth))
            }
            _ => format!("({})", self.comparison(INT, depth)),
        }
    }

    pub fn fill(&mut self, template: &str, ty: Type, depth: u32) -> String {
        let (unsigned, signed) = (ty.with_kind(Kind::Unsigned), ty.with_kind(Kind::Signed));
        let mut parts = template.split('{');
        let mut text = parts.next().unwrap().to_owned();
        for (hole, rest) in parts.map(|part| part.split_once('}').unwrap()) {
            text += &match hole {
                "a" => self.value(ty, depth),
                "e" => self.value(ty.element(), depth),
                "u" => self.value(unsigned, depth),
                "s" => self.value(signed, depth),
                "c" => self.condition(depth),
                "T" => ty.to_string(),
                "U" => unsigned.to_string(),
                "S" => signed.to_string(),
                "H" => (ty.bits / 2).to_string(),
                _ => panic!("no hole is called {hole}"),
            };
            text += rest;
        }
        text
    }

    fn leaf(&mut self, ty: Type) -> String {
        match self.random.u8(..8) {
            0 => format!("(({ty}){})", self.literal(ty.element())),
            1 => input::load(ty, true, &mut self.random),
            2..=6 if !self.variables.is_empty() => {
                let (place, from) = self.place();
                let resized = self.resize(&place, from.lanes, from.with_lanes(ty.lanes));
                self.convert(&resized, from.with_lanes(ty.lanes), ty)
            }
            _ => input::load(ty, false, &mut self.random),
        }
    }

    fn literal(&mut self, ty: Type) -> String {
        let bits = input::value(ty, &mut self.random);
        let real = if ty == FLOAT { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
        match ty.kind {
            Kind::Float if real.is_finite() => format!("{real:e}{}", if ty == FLOAT { "f" } else { "" }),
            Kind::Float => self.pick(&["INFINITY", "NAN", "-FLT_MAX", "M_PI_F"]).into(),
            _ => format!("({ty}){bits:#x}"),
        }
    }

    /// Picks a variable, and descends into it until it reaches a part that `wanted` accepts, or a scalar or a vector.
    pub fn part(&mut self, wanted: impl Fn(&Shape) -> bool) -> (String, Shape) {
        let (mut path, mut shape) = self.variables[self.random.usize(..self.variables.len())].clone();
        // A pointer into a union may not be used for another type than was last written.
        let mut is_in_union = false;
        while !wanted(&shape) {
            (path, shape) = match &shape {
                Shape::Value(_) => break,
                Shape::Array(element, length) => {
                    let index = match self.random.u8(..3) {
                        0 => self.random.usize(..*length).to_string(),
                        _ => format!("{} % {length}", input::load(UINT, false, &mut self.random)),
                    };
                    let path = if self.random.bool() || is_in_union {
                        format!("{path}[{index}]")
                    } else {
                        format!("(*({path} + {index}))")
                    };
                    (path, Shape::clone(element))
                }
                Shape::Record(record) => {
                    let at = self.random.usize(..record.members.len());
                    is_in_union |= record.is_union;
                    (format!("{path}.m{at}"), record.members[at].clone())
                }
            };
        }
        (path, shape)
    }

    /// Picks a scalar or a vector that can be assigned to.
    pub fn place(&mut self) -> (String, Type) {
        let (path, Shape::Value(ty)) = self.part(|_| false) else { unreachable!() };
        if ty.lanes == 1 || self.random.bool() {
            return (path, ty);
        }
        let mut lanes: Vec<_> = (0..ty.lanes).collect();
        self.random.shuffle(&mut lanes);
        let count = self.pick(&LANES).min(ty.lanes);
        (format!("{path}.{}", self.selector(&lanes[..count], ty.lanes)), ty.with_lanes(count))
    }

    fn selector(&mut self, lanes: &[usize], of: usize) -> String {
        if of <= 4 && lanes.len() <= 4 && self.random.bool() {
            return lanes.iter().map(|&lane| ['x', 'y', 'z', 'w'][lane]).collect();
        }
        lanes.iter().fold("s".into(), |text, lane| format!("{text}{lane:x}"))
    }

    fn resize(&mut self, operand: &str, from: usize, to: Type) -> String {
        if from == 1 {
            return format!("(({to})({operand}))");
        }
        if from == 2 * to.lanes {
            return format!("{operand}.{}", self.pick(&["lo", "hi", "even", "odd"]));
        }
        let lanes: Vec<_> = (0..to.lanes).map(|_| self.random.usize(..from)).collect();
        format!("{operand}.{}", self.selector(&lanes, from))
    }

    fn convert(&mut self, operand: &str, from: Type, to: Type) -> String {
        let rounding = self.pick(&["", "_rte", "_rtz", "_rtp", "_rtn"]);
        match (from.is_float(), to.is_float()) {
            _ if from == to => operand.into(),
            // PoCL 3.1 does not saturate NaN to 0, and rounds only to nearest when the result is floating.
            (true, false) => format!("convert_{to}_sat{rounding}(NUMBER({from}, {operand}))"),
            _ if to.lanes == 1 && self.random.bool() => format!("(({to})({operand}))"),
            (_, true) => format!("convert_{to}({operand})"),
            _ => format!("convert_{to}{}({operand})", self.pick(&["", "_sat"])),
        }
    }

    fn comparison(&mut self, result: Type, depth: u32) -> String {
        let fits = |ty: &Type| result.lanes == 1 || ty.bits == result.bits;
        let operand = self.pick(&SCALARS.into_iter().filter(fits).collect::<Vec<_>>()).with_lanes(result.lanes);
        let template = self.pick(&[COMPARISON, if operand.is_float() { CLASSIFICATION } else { LOGIC }].concat());
        self.fill(template, operand, depth)
    }

    /// Returns an operation on integer scalars of two types, which exercises the usual arithmetic conversions.
    fn mixed(&mut self, depth: u32) -> String {
        let [left, right] = [(); 2].map(|()| {
            let ty = self.pick(&SCALARS[..8]);
            self.value(ty, depth)
        });
        match self.random.u8(..4) {
            0 => format!("({} ? {left} : {right}) >> 9", self.condition(0)),
            1 => format!("(({left} >> 2) {} ({right} >> 2)) / 3", self.pick(&["+", "-"])),
            2 => format!("sizeof({left} + {right})"),
            _ => format!(
                "({left} {} {right}) >> {}",
                self.pick(&["<", ">=", "==", "^", "|"]),
                self.pick(&[0, 0, 13, 31])
            ),
        }
    }

    /// Returns a vector literal or a shuffle.
    fn assembled(&mut self, ty: Type, depth: u32) -> String {
        if ty.lanes != 3 && self.random.bool() {
            let (from, mask) =
                (ty.with_lanes(self.pick(&[2, 4, 8, 16])), self.value(ty.with_kind(Kind::Unsigned), depth));
            let call = self.pick(&["shuffle({a}", "shuffle2({a}, {a}"]);
            return format!("{}, {mask})", self.fill(call, from, depth));
        }
        let (mut parts, mut missing) = (Vec::new(), ty.lanes);
        while missing > 0 {
            let sizes: Vec<_> = LANES.into_iter().filter(|&lanes| lanes <= missing && lanes < ty.lanes).collect();
            let lanes = self.pick(&sizes).max(self.pick(&sizes));
            parts.push(self.value(ty.with_lanes(lanes), depth.min(1)));
            missing -= lanes;
        }
        format!("({ty})({})", parts.join(", "))
    }

    /// Returns an expression whose operands have another type than its result.
    fn special(&mut self, ty: Type, depth: u32) -> String {
        let narrow = Type { bits: ty.bits / 2, ..ty };
        match ty.kind {
            Kind::Float if ty.lanes == 1 => {
                let other = self.pick(&SCALARS);
                format!("{} {} {}", self.value(ty, depth), self.pick(&["+", "*"]), self.value(other, depth))
            }
            Kind::Float => format!("{} * {}", self.value(ty, depth), self.value(INT, depth)),
            _ if ty.bits > 8 && self.random.bool() => self.fill("upsample({a}, {u})", narrow, depth),
            _ => {
                let same_size =
                    |from: &Type| ty.lanes != 3 && from.bits * from.lanes as u32 == ty.bits * ty.lanes as u32;
                let all = SCALARS.into_iter().flat_map(|scalar| LANES.map(|lanes| scalar.with_lanes(lanes)));
                let from = self.pick(&all.filter(same_size).chain([ty]).collect::<Vec<_>>());
                let operand = if [FLOAT, DOUBLE].contains(&from.element()) { "NUMBER({T}, {a})" } else { "{a}" };
                format!("as_{ty}({})", self.fill(operand, from, depth))
            }
        }
    }
}

fn forms(ty: Type) -> Vec<&'static str> {
    let families = [
        (true, ANY),
        (ty.lanes > 1, VECTOR),
        (ty.is_float(), REAL),
        (!ty.is_float(), INTEGER),
        (!ty.is_float() && (ty.kind, ty.bits) != (Kind::Signed, 64), NOT_LONG),
        (!ty.is_float() && ty.bits == 32, WORD),
        (ty.kind == Kind::Unsigned, UNSIGNED),
        (ty.kind == Kind::Unsigned && (ty.bits >= 32 || ty.lanes > 1), WIDE_UNSIGNED),
    ];
    families.into_iter().filter(|&(applies, _)| applies).flat_map(|(_, forms)| forms).copied().collect()
}
