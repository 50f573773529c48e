//! The `revcor` command.

fn main() -> std::process::ExitCode {
    revcor::main(std::env::args_os()).into()
}
