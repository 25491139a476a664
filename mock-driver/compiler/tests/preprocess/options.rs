use crate::run;
use clrig_compiler::options::{LinkOptions, OptionError, Options};

#[test]
fn macros_are_defined_in_order() {
    let options = r#"-DA -D B={{1,-2}} -DC="1 + 2" -D D=\"s\" -DE='e' -DF(x)=x*x -DG= -DH -UH -DI=1 -w -DI=2"#;
    assert_eq!(run("A B C D E F(3) G H I", options).text, r#"1 { { 1 , - 2 } } 1 + 2 "s" 'e' 3 * 3 H 2"#);
    assert_eq!(run("A", "-D \"A=1\n2\"").text, "1");
}

#[test]
fn paths_keep_their_spaces_and_backslashes() {
    let options = Options::parse("-I \"/a b-g\"\n-IC:\\x\\y\t-I c\\ d").unwrap();
    assert_eq!(options.include_directories, ["/a b-g", "C:\\x\\y", "c d"]);
}

#[test]
fn wrong_options_are_named() {
    assert_eq!(Options::parse("-cl-mad-enable -é"), Err(OptionError::Unknown("-é".into())));
    assert_eq!(Options::parse("-create-library"), Err(OptionError::Unknown("-create-library".into())));
    assert_eq!(Options::parse("-D"), Err(OptionError::MissingValue("-D".into())));
    assert_eq!(Options::parse("-cl-std=CL9"), Err(OptionError::UnknownVersion("CL9".into())));
    assert_eq!(Options::parse("-I \"a"), Err(OptionError::OpenQuote));
}

#[test]
fn link_options() {
    assert!(LinkOptions::parse("-enable-link-options -create-library").unwrap().create_library);
    assert!(!LinkOptions::parse("-cl-fast-relaxed-math").unwrap().create_library);
    assert_eq!(LinkOptions::parse("-enable-link-options"), Err(OptionError::NotALibrary));
    assert_eq!(LinkOptions::parse("-DA"), Err(OptionError::Unknown("-DA".into())));
}
