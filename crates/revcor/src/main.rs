//! The `revcor` command.

fn main() -> std::process::ExitCode {
    revcor::cli::main(std::env::args_os()).into()
}
