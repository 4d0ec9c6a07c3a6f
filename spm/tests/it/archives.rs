use std::fs;
use std::os::unix::fs::PermissionsExt;

use tar::EntryType::{self, Char, Directory, Fifo, Link, Regular, Symlink};

use crate::machine::{Machine, YES, assert_refused, formula};

/// A path, its kind, and its content or the target of its link.
type Member<'a> = (&'a str, EntryType, &'a str);

/// Writes the headers' fields directly: the tar crate will not make a bad archive.
fn archive(members: &[Member<'_>], claimed_size: Option<u64>) -> Vec<u8> {
    let mut tar =
        tar::Builder::new(bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast()));
    let formula = formula("web", "1");
    for (index, (path, kind, text)) in
        [("web/FORMULA", Regular, &*formula)].iter().chain(members).enumerate()
    {
        let mut header = tar::Header::new_gnu();
        let (content, target) = if *kind == Regular { (*text, "") } else { ("", *text) };
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_entry_type(*kind);
        header.set_mode(0o6777);
        header.set_size(claimed_size.filter(|_| index > 0).unwrap_or(content.len() as u64));
        header.set_cksum();
        tar.append(&header, content.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

fn install(machine: &Machine, bytes: &[u8]) -> Result<(), String> {
    let path = machine.path("web-1-1.spm");
    fs::write(&path, bytes).unwrap();
    machine.install(path.to_str().unwrap(), YES)
}

#[test]
fn a_bad_archive_installs_nothing() {
    let cases: &[(&[Member<'_>], &str)] = &[
        (&[("web/web/../../../x", Regular, "")], "not a plain path"),
        (&[("/web/web/x", Regular, "")], "not a plain path"),
        (&[("web/web/\x1b[2J", Regular, "")], "not a plain path"),
        (&[("other/web/x", Regular, "")], "outside its folder"),
        (&[("web/web/x", Symlink, "/web/FORMULA")], "leads outside"),
        (&[("web/web/x", Symlink, "../../../x")], "leads outside"),
        (&[("web/web/x", Link, "../x")], "leads outside"),
        (&[("web/web/x", Symlink, "gone")], "leads to no file"),
        (&[("web/web/x", Symlink, "y"), ("web/web/y", Symlink, "x")], "in a circle"),
        (&[("web/web/x", Symlink, ".")], "in a circle"),
        (&[("web/web/x", Char, "")], "not a file, a folder or a link"),
        (&[("web/web/x", Fifo, "")], "not a file, a folder or a link"),
        (&[("web/web/x", Regular, "a"), ("web/web/x", Regular, "b")], "twice"),
        (&[("web/web/x", Regular, ""), ("web/web/x/y", Regular, "")], "both a file and a folder"),
        (&[("web/.spm-format", Regular, "2\n")], "has format 2"),
        (&[("web/_modules/x.wasm", Symlink, "../FORMULA")], "not a WebAssembly component"),
    ];
    let machine = Machine::new("");
    for (members, reason) in cases {
        assert_refused(install(&machine, &archive(members, None)), reason);
    }
    let member = [("web/web/init.sls", Regular, "")];
    assert_refused(install(&machine, &archive(&member, Some(1 << 40))), "more than 256 MiB");
    let whole = archive(&member, None);
    for length in [0, 10, whole.len() / 2, whole.len() - 1] {
        assert_refused(install(&machine, &whole[..length]), "not a whole bzip2 tar");
    }
    assert!(!machine.path("root/srv").exists());
}

#[test]
fn a_bomb_after_the_last_file_is_not_unpacked() {
    let mut zeros = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    std::io::Write::write_all(&mut zeros, &vec![0; 1 << 20]).unwrap();
    let bomb = zeros.finish().unwrap().repeat(10_000);
    let bytes = [archive(&[("web/web/init.sls", Regular, "")], None), bomb].concat();
    assert_refused(install(&Machine::new(""), &bytes), "goes on after its last file");
}

#[test]
fn links_that_multiply_are_refused() {
    let machine = Machine::new("");
    // Each folder has five links to the one before.
    let names: Vec<_> = (1..8)
        .flat_map(|depth| (0..5).map(move |n| (depth, n)))
        .map(|(depth, n)| (format!("web/web/{depth}/{n}"), format!("../{}", depth - 1)))
        .collect();
    let mut members = vec![("web/web/0/init.sls", Regular, "")];
    members.extend(names.iter().map(|(link, target)| (&**link, Symlink, &**target)));
    assert_refused(install(&machine, &archive(&members, None)), "more than 20000 files");
}

#[test]
fn links_become_copies_and_modes_become_plain() {
    let machine = Machine::new("");
    let members = [
        // Salt's archives have a stray file with the name of their folder.
        ("web", Regular, "name: web"),
        ("web/", Directory, ""),
        ("web/web/alias", Symlink, "real/"),
        ("web/web/real/a.sls", Regular, "a"),
        ("web/web/real/b.sls", Symlink, "a.sls"),
        ("web/web/hard.sls", Link, "web/web/real/a.sls"),
        ("web/top.sls", Regular, "base: {}"),
    ];
    install(&machine, &archive(&members, None)).unwrap();
    let root = &machine.installed().file_roots[0];
    for path in ["web/alias/a.sls", "web/alias/b.sls", "web/real/b.sls", "web/hard.sls"] {
        assert_eq!(fs::read_to_string(root.join(path)).unwrap(), "a");
        assert_eq!(root.join(path).symlink_metadata().unwrap().permissions().mode(), 0o100755);
    }
    assert!(!root.join("top.sls").exists());
}
