//! No page of the manual escapes the doctests.

#[test]
fn every_page_is_among_the_doctests() {
    let listed = include_str!("../src/manual.rs");
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let names = pages.map(|page| page.unwrap().file_name().into_string().unwrap());
    let missing: Vec<_> =
        names.filter(|name| name.ends_with(".md") && !listed.contains(&format!("docs/{name}"))).collect();
    assert!(missing.is_empty(), "add {missing:?} to src/manual.rs");
}
