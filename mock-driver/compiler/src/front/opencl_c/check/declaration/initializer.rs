//! Checks initialisers, and flattens each into a list of writes at offsets within its variable.
//!
//! It follows C's rules for braces, for designators such as `.x =` and `[2] =`, and for leaving inner braces out.

use crate::front::opencl_c::ast::{Designator, ExpressionKind as Form, ListItem};
use crate::front::opencl_c::check::expression::conversion::Context;
use crate::front::opencl_c::check::facts::Constness;
use crate::front::opencl_c::check::{Checked, Checker, Reported, Syntax, Value};
use crate::front::opencl_c::tree::{Initializer, Part};
use crate::front::opencl_c::types::Type;
use crate::ir::Scalar;
use crate::source::Span;
use crate::warning::Warning;
use rustc_hash::FxHashSet;

/// The variable that is being initialised, or an element or a member within it.
#[derive(Clone, Copy)]
struct Object {
    ty: Type,
    offset: u64,
}

#[derive(Default)]
struct Writes {
    parts: Initializer,
    /// The offset just past the highest byte that has been written.
    end: u64,
    failed: bool,
    /// Whether the initialiser is in braces.
    is_list: bool,
    /// The offsets of the values among the first `indexed` parts. It is filled only if a designator goes back.
    starts: FxHashSet<u64>,
    indexed: usize,
}

impl Writes {
    fn has_value_at(&mut self, offset: u64) -> bool {
        if offset >= self.end {
            return false;
        }
        let values = self.parts[self.indexed..].iter().filter(|part| matches!(part.1, Part::Value(_)));
        self.starts.extend(values.map(|part| part.0));
        self.indexed = self.parts.len();
        self.starts.contains(&offset)
    }
}

/// The items of one pair of braces that are still to be placed.
struct Cursor<'a> {
    items: &'a [ListItem],
    /// Whether the designators of the first item have been followed.
    is_designated: bool,
    /// The value of the first item, once it has been checked.
    value: Option<Value>,
}

impl Cursor<'_> {
    fn advance(&mut self) {
        *self = Cursor { items: &self.items[1..], is_designated: false, value: None };
    }
}

impl<'a> Checker<'a> {
    /// Gives the writes that initialise an object, and its type. For an array without a length, that type has the
    /// length that the initialiser implies.
    pub fn initializer(&mut self, ty: Type, syntax: Syntax) -> Checked<(Initializer, Type)> {
        let source = &self.ast.expressions[syntax];
        let mut writes = Writes { is_list: matches!(source.kind, Form::List(_)), ..Writes::default() };
        let length = self.whole(Object { ty, offset: 0 }, syntax, &mut writes)?;
        if writes.failed {
            return Err(Reported);
        }
        let ty = match self.program.types.array(ty) {
            Some((element, None)) => self.array_of(element, Some(length), source.span)?,
            _ => ty,
        };
        let size = self.program.types.size(ty);
        let covered =
            writes.parts.iter().try_fold(0, |end, &(offset, part)| (offset == end).then(|| end + self.size_of(part)));
        if covered != Some(size) {
            writes.parts.insert(0, (0, Part::Zeros(size)));
        }
        Ok((writes.parts, ty))
    }

    fn size_of(&self, part: Part) -> u64 {
        match part {
            Part::Value(value) => self.program.types.size(self.type_of(value)),
            Part::Zeros(size) => size,
        }
    }

    fn write(&self, offset: u64, part: Part, writes: &mut Writes) {
        writes.end = writes.end.max(offset + self.size_of(part));
        writes.parts.push((offset, part));
    }

    /// Initialises the whole of `object` from one list or expression, and gives the number of elements that it had.
    fn whole(&mut self, object: Object, syntax: Syntax, writes: &mut Writes) -> Checked<u64> {
        let source = &self.ast.expressions[syntax];
        let is_string = self.is_string_for(object.ty, syntax);
        if (is_string || matches!(source.kind, Form::List(_))) && object.offset < writes.end {
            self.write(object.offset, Part::Zeros(self.program.types.size(object.ty)), writes);
        }
        match &source.kind {
            _ if is_string => self.characters(object, syntax, writes),
            Form::List(items) => self.nested(source.span, |checker| checker.braced(object, items, source.span, writes)),
            Form::Invalid => Err(Reported),
            _ if matches!(object.ty, Type::Array(_)) => {
                self.fail(source.span, "array initializer must be an initializer list")
            }
            _ => self.value(syntax).and_then(|value| self.single(object, value, writes)),
        }
    }

    fn single(&mut self, object: Object, value: Value, writes: &mut Writes) -> Checked<u64> {
        let ty = if let Type::Atomic(element) = object.ty { Type::Scalar(element) } else { object.ty };
        let converted =
            self.implicit(value, ty, if writes.is_list { Context::Listing } else { Context::Initializing })?;
        self.require_foldable(self.facts.origin(value))?;
        if self.program.types.size(ty) > 0 && writes.has_value_at(object.offset) {
            let message = "initializer overrides prior initialization of this subobject";
            self.warn(Warning::InitializerOverrides, self.span_of(value), message);
        }
        self.write(object.offset, Part::Value(converted), writes);
        Ok(1)
    }

    /// If the variable exists before any kernel runs, refuses an initialiser that clang cannot fold.
    fn require_foldable(&mut self, parts: impl IntoIterator<Item = Syntax>) -> Checked<()> {
        match parts.into_iter().find(|&part| self.wants_constant && self.constness(part) == Constness::Opaque) {
            Some(part) => {
                self.fail(self.ast.expressions[part].span, "initializer element is not a compile-time constant")
            }
            None => Ok(()),
        }
    }

    fn is_string_for(&self, ty: Type, syntax: Syntax) -> bool {
        matches!(self.program.types.array(ty), Some((Type::Scalar(Scalar::I8 | Scalar::U8), _)))
            && self.is_string(syntax)
    }

    fn is_string(&self, syntax: Syntax) -> bool {
        matches!(self.unparenthesized(syntax).kind, Form::String(_))
    }

    fn characters(&mut self, object: Object, syntax: Syntax, writes: &mut Writes) -> Checked<u64> {
        let (bytes, span) = (self.string_bytes(syntax)?, self.ast.expressions[syntax].span);
        let room = self.capacity(object.ty);
        if bytes.len() as u64 > room {
            self.warn(Warning::ExcessInitializers, span, "initializer-string for char array is too long");
        }
        for (index, &byte) in (0..room).zip(&bytes) {
            let value = self.constant(byte.into(), Type::CHAR, span);
            self.write(object.offset + index, Part::Value(value), writes);
        }
        Ok(bytes.len() as u64 + 1)
    }

    fn braced(&mut self, object: Object, items: &'a [ListItem], span: Span, writes: &mut Writes) -> Checked<u64> {
        let is_plain = items.iter().all(|item| item.designators.is_empty());
        match items {
            [only] if is_plain && self.is_string_for(object.ty, only.value) => {
                self.characters(object, only.value, writes)
            }
            _ if object.ty.is_aggregate() => {
                self.elements(object, &mut Cursor { items, is_designated: false, value: None }, None, writes)
            }
            _ if !is_plain => self.fail(span, format!("designator in initializer for type {}", self.show(object.ty))),
            [] if !object.ty.is_vector() => self.fail(span, "scalar initializer cannot be empty"),
            [] => {
                let zero = self.constant(0, object.ty, span);
                self.write(object.offset, Part::Value(zero), writes);
                Ok(1)
            }
            _ if object.ty.is_vector() => {
                let parts: Vec<_> = items.iter().map(|item| item.value).collect();
                let vector = self.vector_of_parts(object.ty, &parts, span)?;
                self.require_foldable(parts)?;
                self.single(object, vector, writes)
            }
            [first, rest @ ..] => {
                if let Some(excess) = rest.first() {
                    self.warn(
                        Warning::ExcessInitializers,
                        self.ast.expressions[excess.value].span,
                        "excess elements in scalar initializer",
                    );
                }
                rest.iter().for_each(|item| self.check_excess(item, None));
                if let Form::List(_) = self.ast.expressions[first.value].kind {
                    self.warn(Warning::ManyBraces, span, "too many braces around scalar initializer");
                }
                self.whole(object, first.value, writes)
            }
        }
    }

    /// Checks an item that has no place, for its errors alone, unless it has been `checked` already.
    fn check_excess(&mut self, item: &ListItem, checked: Option<Value>) {
        if checked.is_none() && !matches!(self.form(item.value), Form::List(_)) {
            _ = self.skipping(true, |checker| checker.value(item.value));
        }
    }

    /// How many elements or members an aggregate has room for.
    fn capacity(&self, ty: Type) -> u64 {
        match ty {
            Type::Record(id) => self.program.types.records[id].members.len() as u64,
            _ => self.program.types.array(ty).and_then(|array| array.1).unwrap_or(1 << 32),
        }
    }

    fn child(&self, object: Object, index: u64) -> Object {
        let (ty, offset) = self.program.types.child(object.ty, index);
        Object { ty, offset: object.offset + offset }
    }

    /// Gives the cursor's items to the elements of an aggregate, and returns the length that they imply.
    ///
    /// `path` is `None` if the aggregate has braces of its own. Otherwise `path` holds the first item's remaining
    /// designators, and the aggregate takes items only until it is full or the next designator comes.
    fn elements(
        &mut self,
        object: Object,
        cursor: &mut Cursor<'a>,
        path: Option<&'a [Designator]>,
        writes: &mut Writes,
    ) -> Checked<u64> {
        let is_union = matches!(object.ty, Type::Record(id) if self.program.types.records[id].is_union);
        let (capacity, is_braced, mut path) = (self.capacity(object.ty), path.is_none(), path.unwrap_or_default());
        let (mut index, mut length, mut has_warned) = (0, 0, false);
        while let Some(item) = cursor.items.first() {
            let span = self.ast.expressions[item.value].span;
            let is_new_path = !item.designators.is_empty() && !cursor.is_designated;
            if !is_braced && path.is_empty() && (is_new_path || index >= capacity) {
                break;
            }
            if is_new_path {
                (path, cursor.is_designated) = (&item.designators, true);
            }
            let mut last = index;
            if !path.is_empty() {
                (index, last, path) = self.designate(object.ty, path, span)?;
            } else if index >= capacity {
                if !std::mem::replace(&mut has_warned, true) {
                    self.warn(
                        Warning::ExcessInitializers,
                        span,
                        format!("excess elements in initializer of {}", self.show(object.ty)),
                    );
                }
                self.check_excess(item, cursor.value);
                cursor.advance();
                continue;
            }
            if is_union && object.offset < writes.end && path.is_empty() {
                self.write(object.offset, Part::Zeros(self.program.types.size(object.ty)), writes);
            }
            let (child, first_write) = (self.child(object, index), writes.parts.len());
            self.nested(span, |checker| checker.element(child, cursor, std::mem::take(&mut path), writes))?;
            self.repeat(first_write, last - index, child.ty, span, writes)?;
            length = length.max(last + 1);
            index = if is_union { capacity } else { last + 1 };
        }
        Ok(length)
    }

    fn element(
        &mut self,
        object: Object,
        cursor: &mut Cursor<'a>,
        path: &'a [Designator],
        writes: &mut Writes,
    ) -> Checked<()> {
        let syntax = cursor.items[0].value;
        let source = &self.ast.expressions[syntax];
        if !path.is_empty() {
            return self.elements(object, cursor, Some(path), writes).map(drop);
        }
        if object.ty.is_aggregate() && self.program.types.layout(object.ty).is_none() {
            return self.fail(source.span, "initialization of flexible array member is not supported");
        }
        if object.ty.is_aggregate() && !matches!(source.kind, Form::List(_)) && !self.is_string_for(object.ty, syntax) {
            if cursor.value.is_none() && !self.is_string(syntax) {
                cursor.value = Some(self.value(syntax)?);
            }
            if cursor.value.is_none_or(|value| self.type_of(value) != object.ty) {
                if self.capacity(object.ty) == 0 {
                    return self
                        .fail(source.span, "initializer for aggregate with no elements requires explicit braces");
                }
                return self.elements(object, cursor, Some(&[]), writes).map(drop);
            }
        }
        if object.ty.is_testable() && matches!(source.kind, Form::List(_)) {
            self.warn(Warning::BracedScalarInit, source.span, "braces around scalar initializer");
        }
        let outcome = match cursor.value {
            Some(value) => self.single(object, value, writes),
            None => self.whole(object, syntax, writes),
        };
        writes.failed |= outcome.is_err();
        cursor.advance();
        Ok(())
    }

    /// Follows the first designator of `path`. It gives the first and the last index that the designator names, and the
    /// designators that remain.
    pub fn designate(&mut self, ty: Type, path: &'a [Designator], span: Span) -> Checked<(u64, u64, &'a [Designator])> {
        match (path[0], ty) {
            (Designator::Member(name), Type::Record(id)) => {
                let index = self.member_index(id, name)?;
                // If the name is within an anonymous member, the designator is kept, so that it is looked up there
                // next.
                let is_named = self.program.types.records[id].members[index].name.is_some();
                Ok((index as u64, index as u64, &path[usize::from(is_named)..]))
            }
            (Designator::Index(values), Type::Array(_)) => {
                let ((first, last), capacity) = (self.values(values)?, self.capacity(ty));
                if first < 0 || last < first || last >= capacity.into() {
                    let index = if first < 0 { first } else { last };
                    let span = self.ast.expressions[values.first].span;
                    return self.fail(
                        span,
                        format!("array designator index ({index}) exceeds the bounds of {}", self.show(ty)),
                    );
                }
                Ok((first as u64, last as u64, &path[1..]))
            }
            (Designator::Member(name), _) => self.fail(
                name.span,
                format!("field designator cannot initialize a non-struct, non-union type {}", self.show(ty)),
            ),
            _ => self.fail(span, format!("array designator cannot initialize non-array type {}", self.show(ty))),
        }
    }

    /// Repeats the writes from position `first` onwards for `times` further elements, as a designator such as `[1 ...
    /// 9]` asks.
    fn repeat(&mut self, first: usize, times: u64, element: Type, span: Span, writes: &mut Writes) -> Checked<()> {
        if times == 0 {
            return Ok(());
        }
        let parts = writes.parts[first..].to_vec();
        if parts.iter().any(|part| matches!(part.1, Part::Value(value) if self.program.constant(value).is_none())) {
            return self.fail(span, "a range designator with a value that is not constant is not supported");
        }
        self.spend_range(0, i128::from(times) * parts.len().max(1) as i128, span)?;
        for step in (1..=times).map(|time| time * self.program.types.size(element)) {
            for &(offset, part) in &parts {
                self.write(offset + step, part, writes);
            }
        }
        Ok(())
    }
}
