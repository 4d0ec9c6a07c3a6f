//! Asks the machine's PAM, in a process of its own: its modules may hang, crash or change the
//! process that they run in.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;
use std::{io, mem, ptr};

use anyhow::{Context, Result, bail, ensure};
use nix::libc;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, User};
use saltern_value::{Value, map};
use saltern_wire::local;

use super::backends::load;

/// The program must call [`main`] when it is started under this name.
pub const PROGRAM_NAME: &str = "saltern-pam";

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn check(service: &str, user: &str, password: &str, source: &str) -> Result<()> {
    let (mut ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(PATIENCE))?;
    let mut child = Command::new("/proc/self/exe")
        .arg0(PROGRAM_NAME)
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .context("cannot start a process for PAM")?;
    let request = Value::from([service, user, password, source]);
    let answer = local::send(&mut ours, &request).and_then(|()| local::receive(&mut ours));
    if answer.is_err() {
        let _ = killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL);
    }
    child.wait()?;
    match answer {
        Ok(Some(verdict)) if verdict["is_accepted"].is_truthy() => Ok(()),
        Ok(Some(verdict)) => bail!("{}", verdict["cause"]),
        Ok(None) => bail!("a PAM module crashed"),
        Err(_) => bail!("PAM has not answered in {} s", PATIENCE.as_secs()),
    }
}

/// What the machine's passwd and shadow databases have on an account. PAM itself cannot be asked:
/// `pam_unix` notices a locked password only when it is given one.
pub(super) fn standing(user: &str) -> Result<String> {
    let uid = User::from_name(user)?.map(|account| account.uid);
    let (name, mut buffer) = (CString::new(user)?, [0; 4096]);
    // SAFETY: zeros are a valid `spwd`. Its texts are read only if it was filled in, and while the
    // buffer that holds them lives.
    let shadow = unsafe {
        let (mut entry, mut found) = (mem::zeroed::<libc::spwd>(), ptr::null_mut());
        let (start, size) = (buffer.as_mut_ptr(), buffer.len());
        let code = libc::getspnam_r(name.as_ptr(), &mut entry, start, size, &mut found);
        // Any other failure lasts, as it does for a master that is not root.
        if [libc::EMFILE, libc::ENFILE, libc::ENOMEM].contains(&code) {
            return Err(io::Error::from_raw_os_error(code).into());
        }
        let today = jiff::Timestamp::now().as_second() / 86_400;
        (!found.is_null() && !entry.sp_pwdp.is_null())
            .then(|| (CStr::from_ptr(entry.sp_pwdp), (0..=today).contains(&entry.sp_expire)))
    };
    Ok(format!("{uid:?} {shadow:?}"))
}

/// Answers one request on the socket that is its stdin.
pub fn main() -> ExitCode {
    let serve = || -> io::Result<()> {
        let mut master =
            UnixStream::from(std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?);
        let request = local::receive(&mut master)?.unwrap_or_default();
        let cause = authenticate(request.one_or_many()).err().map(|error| format!("{error:#}"));
        local::send(
            &mut master,
            &map! { "is_accepted" => cause.is_none(), "cause" => cause }.into(),
        )
    };
    serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

const SUCCESS: c_int = 0;
const BUFFER_ERROR: c_int = 5;
const PROMPT_ECHO_OFF: c_int = 1;
const PROMPT_ECHO_ON: c_int = 2;
const REMOTE_HOST: c_int = 4;
const FAIL_DELAY: c_int = 10;
const DISALLOW_NULL_PASSWORD: c_int = 1;

#[repr(C)]
struct Message {
    style: c_int,
    text: *const c_char,
}

#[repr(C)]
struct Response {
    text: *mut c_char,
    code: c_int,
}

#[repr(C)]
struct Conversation {
    converse: unsafe extern "C" fn(c_int, *const &Message, *mut *mut Response, &Answers) -> c_int,
    answers: *const Answers,
}

struct Answers {
    user: CString,
    password: CString,
}

type Handle = *mut c_void;
type Start =
    unsafe extern "C" fn(*const c_char, *const c_char, &Conversation, &mut Handle) -> c_int;
type SetItem = unsafe extern "C" fn(Handle, c_int, *const c_void) -> c_int;
type Step = unsafe extern "C" fn(Handle, c_int) -> c_int;
type Explain = unsafe extern "C" fn(Handle, c_int) -> *const c_char;

fn authenticate(request: &[Value]) -> Result<()> {
    const LIBRARY: &CStr = c"libpam.so.0";
    let [service, user, password, source] = request else { bail!("the request is malformed") };
    // A directory may take `Root` for `root`, which the rules and the blacklist would not.
    let name = user.to_string();
    let account = User::from_name(&name).ok().flatten();
    ensure!(account.is_none_or(|account| account.name == name), "the account is spelled otherwise");
    let text = |value: &Value| CString::new(value.to_string()).ok().context("it has a zero byte");
    let (service, source) = (text(service)?, text(source)?);
    let answers = Answers { user: text(user)?, password: text(password)? };
    let conversation = Conversation { converse, answers: &answers };
    // SAFETY: the types and constants are those of Linux-PAM's security/pam_appl.h. The handle is
    // used only after a start that succeeded, and all that it points to outlives its end.
    unsafe {
        let (start, set_item) =
            (load::<Start>(LIBRARY, c"pam_start")?, load::<SetItem>(LIBRARY, c"pam_set_item")?);
        let step = |name| load::<Step>(LIBRARY, name);
        let (steps, end) =
            ([step(c"pam_authenticate")?, step(c"pam_acct_mgmt")?], step(c"pam_end")?);
        let explain = load::<Explain>(LIBRARY, c"pam_strerror")?;
        let mut handle = ptr::null_mut();
        let code = start(service.as_ptr(), answers.user.as_ptr(), &conversation, &mut handle);
        ensure!(code == SUCCESS, "PAM cannot start the service {service:?}");
        set_item(handle, FAIL_DELAY, skip_delay as *const c_void);
        if !source.is_empty() {
            set_item(handle, REMOTE_HOST, source.as_ptr().cast());
        }
        let mut codes = steps.into_iter().map(|step| step(handle, DISALLOW_NULL_PASSWORD));
        let failure = codes.find(|code| *code != SUCCESS);
        let cause = failure.map(|code| CStr::from_ptr(explain(handle, code)).to_owned());
        end(handle, failure.unwrap_or(SUCCESS));
        cause.map_or(Ok(()), |cause| bail!("PAM says: {}", cause.to_string_lossy()))
    }
}

/// The master has delays of its own, which hold no process.
extern "C" fn skip_delay(_status: c_int, _microseconds: c_uint, _data: *mut c_void) {}

/// # Safety
/// `messages` has `count` items. PAM frees what is put in `responses`.
unsafe extern "C" fn converse(
    count: c_int,
    messages: *const &Message,
    responses: *mut *mut Response,
    answers: &Answers,
) -> c_int {
    let count = usize::try_from(count).unwrap_or_default();
    // SAFETY: both arrays have `count` items, and the new one starts as zeros.
    unsafe {
        let given = libc::calloc(count, size_of::<Response>()).cast::<Response>();
        if given.is_null() {
            return BUFFER_ERROR;
        }
        for index in 0..count {
            (*given.add(index)).text = match (*messages.add(index)).style {
                PROMPT_ECHO_OFF => libc::strdup(answers.password.as_ptr()),
                PROMPT_ECHO_ON => libc::strdup(answers.user.as_ptr()),
                _ => ptr::null_mut(),
            };
        }
        *responses = given;
    }
    SUCCESS
}
