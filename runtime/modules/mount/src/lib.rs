//! File systems and swap: what is active now, and what fstab brings back at boot.

mod active;
mod devices;
mod fstab;
mod fstab_states;
mod mounted;
mod options;
mod programs;
mod swap;

salt::execution_module!(
    active::active,
    fstab::fstab,
    active::get_device_from_path,
    active::get_mount_from_path,
    active::is_mounted,
    programs::mount,
    programs::remount,
    fstab::rm_fstab,
    fstab::set_fstab,
    swap::swapoff,
    swap::swapon,
    swap::swaps,
    programs::umount
);
salt::state_module!(
    fstab_states::fstab_absent,
    fstab_states::fstab_present,
    mounted::mod_watch,
    mounted::mounted,
    swap::swap,
    mounted::unmounted
);

/// A field of fstab or of the kernel's tables, which write blanks in octal. Salt's `\ ` is a blank too.
fn unescape(field: &str) -> String {
    let codes = [("\\040", " "), ("\\ ", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
    codes.iter().fold(field.into(), |text, (code, plain)| text.replace(code, plain))
}

/// Text that is already escaped stays as it is.
fn escape(text: &str) -> String {
    unescape(text).replace(' ', "\\040").replace('\t', "\\011").replace('\n', "\\012")
}

fn without_end_slash(path: &str) -> &str {
    let trimmed = path.trim_end_matches('/');
    if trimmed.is_empty() && !path.is_empty() { "/" } else { trimmed }
}
