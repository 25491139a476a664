//! The kinds of warning under clang's names, and what `#pragma clang diagnostic` has asked for each.

macro_rules! warnings {
    ($($name:ident $flag:literal $($group:literal)*,)*) => {
        /// A kind of warning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Warning {
            $($name,)*
        }

        /// For each kind, the name that follows `-W`, and then the names of the groups that hold it.
        const NAMES: &[&[&str]] = &[$(&[$flag, $($group),*],)*];
    };
}

warnings! {
    Other "",
    AddressOfPackedMember "address-of-packed-member",
    ArrayBounds "array-bounds",
    BackslashNewlineEscape "backslash-newline-escape",
    BitwiseConditionalParentheses "bitwise-conditional-parentheses" "parentheses" "all",
    BoolConversion "bool-conversion" "conversion",
    BracedScalarInit "braced-scalar-init",
    BuiltinMacroRedefined "builtin-macro-redefined",
    C2xExtensions "c2x-extensions",
    C99Extensions "c99-extensions",
    Comment "comment" "most" "all",
    CompareDistinctPointerTypes "compare-distinct-pointer-types",
    ConditionalTypeMismatch "conditional-type-mismatch",
    ConstantConversion "constant-conversion" "conversion",
    ConstantLogicalOperand "constant-logical-operand",
    DanglingElse "dangling-else" "parentheses" "all",
    DeprecatedDeclarations "deprecated-declarations" "deprecated",
    Directive "#warnings" "cpp",
    DiscardsQualifiers "incompatible-pointer-types-discards-qualifiers" "incompatible-pointer-types",
    DivisionByZero "division-by-zero" "div-by-zero",
    DuplicateDeclSpecifier "duplicate-decl-specifier",
    EmptyBody "empty-body",
    EnumCompare "enum-compare",
    EnumConversion "enum-conversion" "conversion",
    ExcessInitializers "excess-initializers",
    ExpansionToDefined "expansion-to-defined",
    ExternInitializer "extern-initializer",
    ExtraTokens "extra-tokens" "endif-labels",
    Format "format" "most" "all",
    FormatExtraArgs "format-extra-args" "format" "most" "all",
    FormatInsufficientArgs "format-insufficient-args" "format" "most" "all",
    FormatInvalidSpecifier "format-invalid-specifier" "format" "most" "all",
    FormatSecurity "format-security" "format" "most" "all",
    GccCompat "gcc-compat",
    GnuDesignator "gnu-designator" "gnu",
    IgnoredAttributes "ignored-attributes" "attributes",
    IgnoredPragmas "ignored-pragmas" "pragmas",
    ImplicitInt "implicit-int" "implicit" "most" "all",
    IncompatiblePointerTypes "incompatible-pointer-types",
    InitializerOverrides "initializer-overrides" "override-init" "extra",
    IntFloatConversion "implicit-const-int-float-conversion" "implicit-int-float-conversion" "conversion",
    IntToPointerCast "int-to-pointer-cast",
    IntegerOverflow "integer-overflow",
    InvalidNoreturn "invalid-noreturn",
    LiteralConversion "literal-conversion" "conversion",
    LiteralRange "literal-range",
    LogicalNotParentheses "logical-not-parentheses" "parentheses" "all",
    MacroRedefined "macro-redefined",
    ManyBraces "many-braces-around-scalar-init",
    MissingDeclarations "missing-declarations",
    Multichar "multichar" "most" "all",
    NonLiteralNullConversion "non-literal-null-conversion" "conversion",
    NullDereference "null-dereference",
    Parentheses "parentheses" "all",
    ParenthesesEquality "parentheses-equality" "parentheses" "all",
    PointerIntegerCompare "pointer-integer-compare",
    PointerSign "pointer-sign",
    PointerToIntCast "pointer-to-int-cast",
    PointerTypeMismatch "pointer-type-mismatch",
    PragmaMessages "#pragma-messages",
    PragmaOnceOutsideHeader "pragma-once-outside-header",
    PragmaPack "pragma-pack" "pragmas",
    ReturnStackAddress "return-stack-address" "return-local-addr" "dangling",
    ReturnType "return-type" "most" "all",
    Rgba "opencl-unsupported-rgba",
    ShiftOpParentheses "shift-op-parentheses" "parentheses" "all",
    SizeofArrayArgument "sizeof-array-argument" "most" "all",
    SizeofArrayDecay "sizeof-array-decay" "most" "all",
    SizeofArrayDiv "sizeof-array-div",
    SizeofPointerDiv "sizeof-pointer-div",
    StringCompare "string-compare" "address",
    StringPlusInt "string-plus-int" "most" "all",
    Switch "switch" "all",
    SwitchBool "switch-bool" "all",
    TautologicalCompare "tautological-compare" "most" "all",
    TautologicalConstant "tautological-constant-compare" "tautological-compare" "most" "all",
    TautologicalOutOfRange "tautological-constant-out-of-range-compare" "tautological-compare" "most" "all",
    TautologicalPointer "tautological-pointer-compare" "tautological-compare" "address" "most" "all",
    TypedefRedefinition "typedef-redefinition",
    UndefinedInline "undefined-inline",
    UndefinedInternal "undefined-internal",
    UnevaluatedExpression "unevaluated-expression" "unused-value" "unused" "most" "all",
    UnknownAttributes "unknown-attributes" "attributes",
    UnknownEscapeSequence "unknown-escape-sequence",
    UnknownPragmas "unknown-pragmas" "pragmas" "most" "all",
    Unsequenced "unsequenced" "sequence-point",
    UnusedComparison "unused-comparison" "unused-value" "unused" "most" "all",
    UnusedResult "unused-result" "unused-value" "unused" "most" "all",
    UnusedValue "unused-value" "unused" "most" "all",
    Visibility "visibility",
    XorUsedAsPow "xor-used-as-pow",
}

const _: () = assert!(NAMES.len() <= u128::BITS as usize, "a `Filter` has one bit for each kind");

impl Warning {
    /// The name that follows `-W`, if clang has one for this kind.
    pub fn flag(self) -> Option<&'static str> {
        Some(NAMES[self as usize][0]).filter(|flag| !flag.is_empty())
    }
}

/// What a pragma makes of a warning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Ignored,
    /// It stays a warning even under `-Werror`.
    Warning,
    Error,
}

/// What the pragmas so far have made of each kind of warning, as one set of kinds for each [`Level`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter([u128; 3]);

impl Filter {
    /// Gives a level to the kind or the group of this name. An unknown name changes nothing.
    pub fn set(&mut self, name: &str, level: Level) {
        let named = NAMES.iter().enumerate().filter(|(_, names)| name == "everything" || names.contains(&name));
        let kinds = named.fold(0, |kinds, (index, _)| kinds | 1 << index);
        self.0 = self.0.map(|set| set & !kinds);
        self.0[level as usize] |= kinds;
    }

    /// The level that a pragma has given to this kind, if one has.
    pub fn level(&self, kind: Warning) -> Option<Level> {
        let has = |level: &Level| self.0[*level as usize] >> kind as usize & 1 == 1;
        [Level::Ignored, Level::Warning, Level::Error].into_iter().find(has)
    }
}
