//! `include_dir!` does not tell Cargo about files that are added to the folder.
#![allow(clippy::disallowed_macros)]

fn main() {
    println!("cargo::rerun-if-changed=agents");
    println!("cargo::rerun-if-changed=src/check/examples");
    println!("cargo::rerun-if-changed=templates");
}
