fn main() -> std::process::ExitCode {
    skill_scaffold::cli::main()
}
