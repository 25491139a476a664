//! Makes small changes to a source. Most swap a token for one of its kind, so that many mutants still parse.

use fastrand::Rng;

const KINDS: &[&str] = &[
    "int uint char uchar short long ulong float double bool size_t void int2 uint2 float2 float4 int4 char4 sampler_t",
    "global local constant private const volatile",
    "static extern inline typedef kernel const",
    "+ - * / % & | ^ << >> && || == != < > <= >= = += , ",
    "++ -- ! ~ - & *",
    "0 1 2 4 5 255 300 1u 1L 1LL 0x80000000 1.0f 1.5f 0.1 'a' true",
    "if while switch",
    "break continue return",
    "struct union enum",
    "min max abs dot length sqrt popcount atomic_inc atomic_add as_int convert_int vload2 vstore2 printf sizeof",
    "x y w r lo s0 xy xx",
];

fn tokens(source: &str) -> Vec<&str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let (mut tokens, mut rest) = (Vec::new(), source);
    while let Some(first) = rest.chars().next() {
        let run = |is_part: &dyn Fn(char) -> bool| rest.find(|next| !is_part(next)).unwrap_or(rest.len());
        let length = match first {
            '0'..='9' => run(&|next| is_word(next) || next == '.'),
            '"' | '\'' => rest[1..].find(first).map_or(1, |end| end + 2),
            _ if is_word(first) => run(&is_word),
            '+' | '-' | '<' | '>' | '=' | '!' | '&' | '|' => run(&|next| "+-<>=&|!".contains(next)),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        tokens.push(token);
    }
    tokens
}

pub fn mutant(source: &str, random: &mut Rng) -> String {
    let mut tokens: Vec<_> = tokens(source).into_iter().map(String::from).collect();
    // The head of the kernel that most sources share is left alone.
    let first =
        tokens.iter().position(|token| token == "{").filter(|_| source.starts_with("kernel void k(global int *p)"));
    let places: Vec<_> = (first.unwrap_or(0)..tokens.len()).filter(|&at| !tokens[at].trim().is_empty()).collect();
    let kinds_of =
        |token: &str| KINDS.iter().filter(|kind| kind.split(' ').any(|word| word == token)).collect::<Vec<_>>();
    let swappable: Vec<_> = places.iter().copied().filter(|&at| !kinds_of(&tokens[at]).is_empty()).collect();
    let (at, other) = (*random.choice(&places).unwrap(), *random.choice(&places).unwrap());
    let word_of =
        |kind: &'static str, random: &mut Rng| random.choice(kind.split_whitespace().collect::<Vec<_>>()).unwrap();
    match (random.u8(..10), random.choice(swappable)) {
        (0, _) => tokens[at].clear(),
        (1, _) => tokens[at] = format!(" {} ", tokens[other]),
        (2, _) | (_, None) => {
            let kind = KINDS[random.usize(..KINDS.len())];
            tokens[at].insert_str(0, &format!(" {} ", word_of(kind, random)));
        }
        (_, Some(at)) => {
            let kind = random.choice(kinds_of(&tokens[at])).unwrap();
            tokens[at] = format!(" {} ", word_of(kind, random));
        }
    }
    tokens.concat()
}
