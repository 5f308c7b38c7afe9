//! `include_dir!` does not tell Cargo about files that are added to the folder.

fn main() {
    println!("cargo::rerun-if-changed=templates");
}
