//! Checks that the manual's examples are run, that its links lead somewhere, and that it lists every kind of finding.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The Markdown files in `folder`, and in the folders below it if it is part of `docs`.
fn pages(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && path.starts_with("./docs") {
            found.extend(pages(&path));
        } else if path.extension().is_some_and(|extension| extension == "md") {
            found.push(path);
        }
    }
    found
}

fn parse(page: &Path) -> Vec<Event<'static>> {
    Parser::new_ext(&fs::read_to_string(page).unwrap(), Options::ENABLE_TABLES).map(Event::into_static).collect()
}

/// The anchors that GitHub gives a page's headings: in lower case, with hyphens for spaces and no other punctuation.
fn anchors(page: &Path) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut text = String::new();
    for event in parse(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(part) | Event::Code(part) => text += &part.to_lowercase().replace(' ', "-"),
            Event::End(TagEnd::Heading(_)) => {
                anchors.push(text.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_page_with_a_rust_example_is_among_the_doctests() {
    let is_rust = |event: &Event| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => language.starts_with("rust"),
        _ => false,
    };
    for page in pages(Path::new("./docs")).iter().filter(|page| parse(page).iter().any(is_rust)) {
        let path = page.to_str().unwrap()[2..].replace('\\', "/");
        assert!(include_str!("../src/manual.rs").contains(&path), "add {path} to src/manual.rs");
    }
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages(Path::new(".")) {
        for event in parse(&page) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) = event else {
                continue;
            };
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let resolves = target.exists() && (anchor.is_empty() || anchors(&target).contains(&anchor.into()));
            if !resolves && !link.contains("://") {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "these links are broken: {broken:#?}");
}

#[test]
fn the_tutorial_shows_the_kernel_that_its_example_is_tested_with() {
    assert!(include_str!("../docs/tutorial.md").contains(include_str!("../kernels/twice.cl")));
}

#[test]
fn every_kind_of_finding_has_a_heading() {
    let headings = anchors(Path::new("docs/reference/findings.md"));
    for kind in clrig_mock::Kind::ALL {
        assert!(headings.contains(&kind.to_string()), "describe `{kind}` in docs/reference/findings.md");
    }
}
