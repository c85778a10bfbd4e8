//! The manual tells the truth: its examples run, its links lead somewhere and its generated page
//! is current.

use std::fs;
use std::path::{Path, PathBuf};

use crate::package::Package;
use crate::support::{self, ROOT, run, run_in};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(ROOT);
    let mut pages = vec![root.join("README.md"), root.join("CHANGELOG.md")];
    for entry in fs::read_dir(root.join("docs")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|ending| ending == "md") {
            pages.push(path);
        }
    }
    pages
}

/// The contents of a page's code blocks in one language.
fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect()
}

/// An example exits 0 unless a comment says otherwise, and prints the lines shown under it.
fn faults_of_example(folder: &Path, example: &str) -> Vec<String> {
    let (command, shown) = example.split_once('\n').unwrap();
    let (arguments, status) = command.split_once("# exits ").unwrap_or((command, "0"));
    let outcome = run_in(folder, arguments);
    if outcome.status.to_string() != status {
        return vec![format!("{command}: {outcome:?}")];
    }
    let printed = Vec::from_iter(outcome.stdout.lines().chain(outcome.stderr.lines()));
    shown
        .lines()
        .filter(|line| !line.is_empty() && !printed.contains(line))
        .map(|line| format!("{command} does not print {line:?}"))
        .collect()
}

/// Each page has a folder of its own, in which an example finds the files of the earlier ones.
#[test]
fn the_examples_run() {
    let mut examples = 0;
    let mut faults = Vec::new();
    for page in pages() {
        let scratch = tempfile::tempdir().unwrap();
        // As in a checkout, whose root some reports give their paths from.
        fs::create_dir(scratch.path().join(".git")).unwrap();
        for folder in ["fixtures", "rcp"] {
            for (path, bytes) in support::tree(Path::new(ROOT).join(folder)) {
                support::write(scratch.path().join(folder).join(path), bytes);
            }
        }
        for block in blocks(&page, "console") {
            for example in block.split("$ rcp-check ").skip(1) {
                examples += 1;
                for fault in faults_of_example(scratch.path(), example) {
                    faults.push(format!("{}: {fault}", page.display()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(examples > 30);
}

#[test]
fn the_sample_settings_load() {
    let settings = &blocks("docs/ci.md", "toml")[0];
    let package = Package::passing().write("rcp-check.toml", settings);
    let outcome = package.run(". --config rcp-check.toml");
    assert_eq!(outcome.status, 0, "{outcome:?}");
    assert!(package.path("report.html").exists());
}

#[test]
fn the_sample_rules_load() {
    let rules = &blocks("docs/formats.md", "toml")[0];
    let package = Package::passing().write("data/rules/training/flux1.toml", rules);
    let outcome = package.run("rules flux1 --data data --gbs 65536");
    assert!(outcome.stdout.contains("4.8e-5"), "{outcome:?}");
}

/// The fragment by which GitHub links to a heading.
fn anchor(heading: &str) -> String {
    heading
        .trim_start_matches(['#', ' '])
        .to_lowercase()
        .replace(' ', "-")
        .replace(['`', '?', ',', ':', '\'', '.'], "")
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() {
        page.to_owned()
    } else {
        page.with_file_name(file)
    };
    if heading.is_empty() || !target.exists() {
        return target.exists();
    }
    let text = fs::read_to_string(target).unwrap();
    text.lines()
        .any(|line| line.starts_with('#') && anchor(line) == heading)
}

#[test]
fn links_lead_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for rest in text.split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            if !link.starts_with("http") && !leads_somewhere(&page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_page_of_codes_is_current() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/codes.md")).unwrap();
    assert!(
        page == run("explain --format markdown").stdout,
        "run `cargo run -- explain --format markdown > docs/codes.md`"
    );
}
