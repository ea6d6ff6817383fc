fn main() -> std::process::ExitCode {
    fechner::main(&[])
}
