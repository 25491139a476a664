//! The answers that a test has put in the place of the simulator's own.

use clrig::raw::ErrorCode;
use clrig::raw::sys::*;
use rustc_hash::FxHashMap;

use crate::api::decode::{Answer, Out};
use crate::core::base::{ClResult, Rejection};

/// The queries from whose answers the safe API learns how much of the host's memory the driver touches, and until when,
/// and those whose answers are pointers that it follows.
const TRUSTED: [cl_uint; 7] = [
    CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS,
    CL_DEVICE_SPIRV_EXTENSIONS,
    CL_EVENT_COMMAND_EXECUTION_STATUS,
    CL_IMAGE_ELEMENT_SIZE,
    CL_IMAGE_FORMAT,
    CL_PROGRAM_BINARIES,
    CL_PROGRAM_BINARY_SIZES,
];

/// The upper half of the names of the simulator's own queries, which `clrig::raw::simulated` lists.
const OWN_QUERIES: cl_uint = clrig::raw::simulated::EVENT_STATUS_UNOBSERVED >> 16;

/// An answer to a query, for [`Builder::answer`](crate::Builder::answer).
///
/// | made from | answers |
/// |---|---|
/// | an integer | a number, an enumeration or flags, at the width that the query has |
/// | a `bool` | a `cl_bool` |
/// | a `&str` or a `String` | a C string |
/// | an array, a slice or a `Vec` of `usize`, `isize`, `u64` or `u32` | an array of that type |
/// | the same of `u8` | exactly those bytes, even if the query's type has another size |
/// | an [`ErrorCode`] | nothing: the query fails with that code |
#[derive(Clone, Debug)]
pub struct QueryAnswer(Form);

#[derive(Clone, Debug)]
enum Form {
    /// A number, with the size of the type that it was given as.
    Number(i128, usize),
    Bytes(Vec<u8>),
    Error(ErrorCode),
}

macro_rules! conversions {
    (numbers: $($Number:ty),*; elements: $($Element:ty),*) => {
        $(impl From<$Number> for QueryAnswer {
            fn from(number: $Number) -> Self {
                Self(Form::Number(number as i128, size_of::<$Number>()))
            }
        })*
        $(impl From<&[$Element]> for QueryAnswer {
            fn from(elements: &[$Element]) -> Self {
                Self(Form::Bytes(bytemuck::cast_slice(elements).into()))
            }
        }

        impl From<Vec<$Element>> for QueryAnswer {
            fn from(elements: Vec<$Element>) -> Self {
                elements[..].into()
            }
        }

        impl<const N: usize> From<[$Element; N]> for QueryAnswer {
            fn from(elements: [$Element; N]) -> Self {
                elements[..].into()
            }
        })*
    };
}
conversions!(numbers: i32, u32, i64, u64, isize, usize; elements: u8, u32, u64, isize, usize);

impl From<bool> for QueryAnswer {
    fn from(value: bool) -> Self {
        cl_bool::from(value).into()
    }
}

impl From<&str> for QueryAnswer {
    fn from(text: &str) -> Self {
        [text.as_bytes(), &[0]].concat().into()
    }
}

impl From<String> for QueryAnswer {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<ErrorCode> for QueryAnswer {
    fn from(code: ErrorCode) -> Self {
        Self(Form::Error(code))
    }
}

/// The replaced answers, by their queries' names. No two `clGet*Info` functions give one name different meanings.
#[derive(Clone, Default)]
pub struct Answers(FxHashMap<cl_uint, QueryAnswer>);

impl Answers {
    #[track_caller]
    pub fn insert(&mut self, query: cl_uint, answer: QueryAnswer) {
        match answer.0 {
            Form::Error(code) => assert!(code.0 < 0, "a query cannot fail with {code}, which is not an error"),
            _ => assert!(
                !TRUSTED.contains(&query) && query >> 16 != OWN_QUERIES,
                "the query {query:#06X} can only be made to fail, since safe code relies on its answer"
            ),
        }
        self.0.insert(query, answer);
    }

    /// Answers a query as the test has asked, or else by `truth`. Even for a replaced answer, `truth` checks the other
    /// arguments, so a released object is still reported.
    pub fn serve(&self, query: cl_uint, answer: Answer, truth: &mut dyn FnMut(Answer) -> ClResult) -> ClResult {
        let Some(QueryAnswer(form)) = self.0.get(&query) else { return truth(answer) };
        let mut true_size = 0;
        // SAFETY: the room for the size is a variable that outlives the call.
        let size_only = Answer { value: Out::NULL, size: unsafe { Out::new(&raw mut true_size, 1) } };
        // A query that the device does not know is refused in silence, and a test may give the device that query.
        truth(size_only).or_else(|refusal| if refusal.finding.is_some() { Err(refusal) } else { Ok(()) })?;
        match *form {
            Form::Error(code) => Err(Rejection::quiet(code.0)),
            Form::Bytes(ref bytes) => answer.list(bytes),
            Form::Number(number, own_size) => {
                let size = if matches!(true_size, 4 | 8) { true_size } else { own_size };
                // A number that is too large keeps its width, so the caller is told that its room is too small.
                let is_narrow = size == 4 && (i32::MIN.into()..=u32::MAX.into()).contains(&number);
                if is_narrow { answer.value(number as u32) } else { answer.value(number as u64) }
            }
        }
    }
}
