fn main() -> std::process::ExitCode {
    if ["WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"]
        .iter()
        .all(|name| std::env::var_os(name).is_none())
    {
        // Mesa's device selector would look for a compositor here, and print errors that are none.
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    fechner::main(&[])
}
