//! Services. A running systemd manages all of them. Without one, a service is its init script, and a
//! unit that has no script can be enabled and masked but not started.

mod functions;
mod scripts;
mod service;
mod states;
mod systemd;

salt::execution_module!(
    functions::start,
    functions::stop,
    functions::restart,
    functions::reload,
    functions::force_reload,
    functions::status,
    functions::available,
    functions::missing,
    functions::enable,
    functions::disable,
    functions::enabled,
    functions::disabled,
    functions::mask,
    functions::unmask,
    functions::masked,
    functions::get_all,
    functions::get_enabled,
    functions::get_disabled,
    functions::get_static,
    functions::get_running,
    functions::show,
    functions::systemctl_reload,
    functions::offline,
);
salt::state_module!(
    states::running,
    states::dead,
    states::enabled,
    states::disabled,
    states::masked,
    states::unmasked,
    states::mod_watch,
);

/// The entries of a folder that need not exist.
fn entries(folder: &str) -> salt::Result<Vec<salt::fs::Entry>> {
    if salt::fs::is_directory(folder)? { salt::fs::list_directory(folder) } else { Ok(Vec::new()) }
}
