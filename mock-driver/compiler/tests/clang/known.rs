//! The differences from clang 15 that are meant, each as the words of its messages and its reason. The manual's page on
//! the language lists them too.

type Difference = (&'static [&'static str], &'static str);

/// What we refuse or warn of, and clang does not.
pub const OURS: &[Difference] = &[
    (&["is not supported", "are not supported"], "The simulator lacks the feature, and says so."),
    (
        &["since it is a builtin function", "as different kind of symbol", "which is a builtin function"],
        "PoCL refuses it, and so does clang when it reads its full header of builtins.",
    ),
    (&["is too large: the limit"], "The simulator has limits of its own, and names them."),
    (&["initializing 'sampler_t' with"], "The specification asks for a constant."),
    (&["cannot jump into a statement expression"], "GCC and later versions of clang refuse it."),
    (&["'float' to 'uint'", "'double' to 'uint'"], "An enum is a `uint` here, and clang is silent about an enum."),
];

/// What clang refuses or warns of, and we do not.
pub const CLANGS: &[Difference] = &[
    (&["clang crashed"], "There is no verdict to compare with."),
    (&["kernel parameters may not contain pointers"], "OpenCL C 2.0 allows them, for shared virtual memory."),
    (&["parameter of incompatible type 'S'"], "An overload hides the builtins only if clang reads no full header."),
    (&["'void *'"], "clang gives the result of `__builtin_assume_aligned` no address space."),
    (
        &["pragma message requires", "expected string literal in pragma", "asm operand"],
        "The operands of a pragma or an `asm` that changes no code are not checked.",
    ),
    (
        &[
            "-Wfortify-source",
            "-Wabsolute-value",
            "-Wpointer-bool-conversion",
            "to a boolean always",
            "enum memory_",
            "-Wformat-security",
        ],
        "These warnings are given only in their common forms, or not at all.",
    ),
];
