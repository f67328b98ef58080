//! The manual pages.

use crate::support::{Folder, run};

#[test]
fn every_command_has_a_page_with_all_its_flags() {
    let folder = Folder::new();
    run(&format!("man --dir {}", folder.arg("new/man1"))).ok();
    let page = |name: &str| std::fs::read_to_string(folder.path().join(format!("new/man1/{name}.1"))).unwrap();
    let unescaped = |name: &str| page(name).replace("\\-", "-");
    assert_eq!(run("man").ok().trim(), page("nqueens").trim());
    assert_eq!(run("man count").ok().trim(), page("nqueens-count").trim());
    assert!(unescaped("nqueens-worker").contains("NQUEENS_COORDINATOR"));

    let help = run("--help").ok();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<_> = listed.flat_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(names.contains(&"count") && names.contains(&"man"), "{help}");
    for name in names {
        assert!(unescaped("nqueens").contains(&format!("nqueens-{name}(1)")), "{name}");
        let text = unescaped(&format!("nqueens-{name}"));
        let help = run(&format!("{name} --help")).ok();
        for flag in help.lines().flat_map(|line| line.split_whitespace().next()).filter(|word| word.starts_with("--")) {
            assert!(text.contains(flag), "the page of {name} lacks {flag}");
        }
    }
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::new();
    run("man nonesuch").fails(2, &["no command 'nonesuch'"]);
    run(&format!("man --dir {}", folder.write("file", ""))).fails(1, &["cannot write the pages in"]);
}
