//! A daemon's Unix socket: values in frames, each after its length as four big-endian bytes.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use nix::sys::socket::{getsockopt, sockopt};
use nix::unistd::geteuid;
use saltern_core::disk::create_private;
use saltern_value::Value;

use crate::codec;

/// The longest path that fits a socket's address.
const MAX_PATH_BYTES: usize = 107;

/// Who is at the other end, by the kernel's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Credentials {
    pub uid: u32,
    pub pid: i32,
}

impl Credentials {
    pub fn of(stream: &UnixStream) -> io::Result<Self> {
        let peer = getsockopt(stream, sockopt::PeerCredentials)?;
        Ok(Self { uid: peer.uid(), pid: peer.pid() })
    }

    /// Whether it is root or this process's own user.
    pub fn is_trusted(self) -> bool {
        self.uid == 0 || self.uid == geteuid().as_raw()
    }
}

/// Listens at `path` with mode 0600, making its folder if need be. A dead daemon's socket is
/// replaced; a live one's is `AddrInUse`. Check each connection's [`Credentials`] all the same.
pub fn bind(path: &Path) -> io::Result<UnixListener> {
    if let Some(folder) = path.parent() {
        create_private(folder)?;
    }
    match connect(path) {
        Ok(_) => return Err(ErrorKind::AddrInUse.into()),
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
        Err(_) => {}
    }
    let listener = by_short_path(path, |path| UnixListener::bind(path))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    by_short_path(path, |path| UnixStream::connect(path))
}

/// A deep `root_dir` makes a path too long for an address, so that goes by its open folder.
fn by_short_path<T>(path: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.as_os_str().len() > MAX_PATH_BYTES => {
            let folder = File::open(folder)?;
            open(&Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name))
        }
        _ => open(path),
    }
}

/// A value's whole frame, for one that goes to many streams.
pub fn frame(value: &Value) -> io::Result<Vec<u8>> {
    let packed = codec::encode(value);
    if packed.len() > codec::MAX_BYTES {
        return Err(io::Error::new(ErrorKind::InvalidInput, codec::Error::TooLarge));
    }
    Ok([&(packed.len() as u32).to_be_bytes()[..], &packed].concat())
}

pub fn send(stream: &mut impl Write, value: &Value) -> io::Result<()> {
    stream.write_all(&frame(value)?)
}

/// The next value, or `None` if the stream ends between frames.
pub fn receive(stream: &mut impl Read) -> io::Result<Option<Value>> {
    let mut length = [0; 4];
    match stream.read_exact(&mut length[..1]) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        other => other?,
    }
    stream.read_exact(&mut length[1..])?;
    let length = u32::from_be_bytes(length) as usize;
    let invalid = |error| io::Error::new(ErrorKind::InvalidData, error);
    if length > codec::MAX_BYTES {
        return Err(invalid(codec::Error::TooLarge));
    }
    let mut packed = vec![0; length];
    stream.read_exact(&mut packed)?;
    codec::decode(&packed).map(Some).map_err(invalid)
}
