//! The same program as `skill`, under a name that no other program has.

fn main() -> std::process::ExitCode {
    skill_scaffold::cli::main()
}
