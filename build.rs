//! Rebuilds when a data file is added, which embedding alone would not notice.

fn main() {
    println!("cargo::rerun-if-changed=rcp");
}
