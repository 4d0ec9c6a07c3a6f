//! How much memory and time one call may take.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit};
use rustix::time::{ClockId, clock_gettime};
use saltern_core::config::ModuleLimits;

/// How often a running guest is made to check its budget.
const TICK: Duration = Duration::from_millis(50);
/// Built-ins hash and copy files of any size, and the host's work for a guest counts as the guest's.
const BUILTIN_CPU_FACTOR: u32 = 100;
/// The most bytes that JSON takes for one byte of text, as in `\u0000`.
const JSON_GROWTH: usize = 6;
/// For each byte of a program's output: the text, its JSON, and the buffers that the JSON outgrew.
const MEMORY_PER_OUTPUT_BYTE: usize = 2 + 4 * JSON_GROWTH;
const LONG_OUTPUT_BYTES: usize = 16 << 20;
/// A job's instances together may have this many times the memory of one.
const JOB_MEMORY_FACTOR: u64 = 3;
/// So much of each is left out of that sum: an interpreter starts as pages shared with its file.
const UNPOOLED_BYTES: usize = 32 << 20;
const MAX_TABLE_ELEMENTS: usize = 1 << 20;

/// The config's `module_limits`, with the defaults filled in.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    memory_mb: u64,
    cpu_seconds: u64,
    /// The most that a module may pass to the host at once.
    pub reply_mb: u64,
    /// The whole of a call, with its waits. It does not bind built-ins.
    wait_seconds: u64,
}

impl Limits {
    pub fn new(set: ModuleLimits) -> Self {
        Self {
            memory_mb: set.memory_mb.unwrap_or(512),
            cpu_seconds: set.cpu_seconds.unwrap_or(30),
            reply_mb: set.reply_mb.unwrap_or(128),
            wait_seconds: set.wait_seconds.unwrap_or(600),
        }
    }

    fn memory_bytes(&self) -> usize {
        (self.memory_mb as usize) << 20
    }

    pub fn reply_bytes(&self) -> usize {
        (self.reply_mb as usize) << 20
    }

    /// What a module may pass to the host at once. A built-in can return any output that it is given.
    pub fn passed_bytes(&self, is_builtin: bool) -> usize {
        self.reply_bytes().saturating_mul(if is_builtin { JSON_GROWTH + 1 } else { 1 })
    }
}

/// Why the host stopped a guest. It completes "the module".
#[derive(Debug)]
pub(crate) struct Exceeded(String);

impl Exceeded {
    fn error(what: String, key: &str) -> wasmtime::Error {
        wasmtime::Error::new(Self(format!(
            "{what}\nhint: the limit is `{key}` under `module_limits` in the config"
        )))
    }
}

impl std::fmt::Display for Exceeded {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Exceeded {}

/// Makes every running guest of an engine check its budget at each tick. It rests while none runs.
pub(crate) struct Ticker {
    running: Arc<AtomicUsize>,
    thread: Thread,
}

/// Keeps the ticks coming until it is dropped.
pub(crate) struct Ticking<'a>(&'a Ticker);

impl Ticker {
    pub fn start(engine: &wasmtime::Engine) -> std::io::Result<Self> {
        let running = Arc::new(AtomicUsize::new(0));
        let (engine, count) = (engine.weak(), Arc::downgrade(&running));
        let tick = move || {
            while let Some(count) = count.upgrade().map(|count| count.load(Ordering::SeqCst)) {
                if count == 0 {
                    thread::park();
                }
                thread::sleep(TICK);
                engine.upgrade().inspect(|engine| engine.increment_epoch());
            }
        };
        let thread = thread::Builder::new().name("ticker".into()).stack_size(256 << 10);
        Ok(Self { running, thread: thread.spawn(tick)?.thread().clone() })
    }

    pub fn ticking(&self) -> Ticking<'_> {
        self.running.fetch_add(1, Ordering::SeqCst);
        self.thread.unpark();
        Ticking(self)
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.thread.unpark();
    }
}

/// The time left to one call.
pub(crate) struct Budget {
    cpu: Duration,
    /// Read at the first tick, which spares short calls a system call.
    cpu_at_start: Option<Duration>,
    wait_seconds: u64,
    deadline: Option<Instant>,
}

impl Budget {
    pub fn new(limits: &Limits, is_builtin: bool) -> Self {
        let seconds = Duration::from_secs;
        Self {
            cpu: seconds(limits.cpu_seconds) * if is_builtin { BUILTIN_CPU_FACTOR } else { 1 },
            cpu_at_start: None,
            wait_seconds: limits.wait_seconds,
            deadline: (!is_builtin).then(|| Instant::now() + seconds(limits.wait_seconds)),
        }
    }

    pub fn check(&mut self) -> wasmtime::Result<()> {
        let cpu_now = Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        if cpu_now - *self.cpu_at_start.get_or_insert(cpu_now) > self.cpu {
            return Err(Exceeded::error(
                format!("used more than {} s of CPU time", self.cpu.as_secs()),
                "cpu_seconds",
            ));
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Exceeded::error(
                format!("took more than {} s", self.wait_seconds),
                "wait_seconds",
            ));
        }
        Ok(())
    }

    /// How long a blocking call may take, given what the module asked for. `None` is for ever.
    pub fn allow(&self, wanted: Option<Duration>) -> Option<Duration> {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        [wanted, left].into_iter().flatten().min()
    }

    /// Gives back the time spent waiting for a called function, which has limits of its own.
    pub fn credit(&mut self, waited: Duration) {
        self.deadline = self.deadline.map(|deadline| deadline + waited);
    }
}

/// Counts all of an instance's memories and tables together.
pub(crate) struct Memory {
    limits: Limits,
    used_bytes: usize,
    /// Allowed beyond the limit.
    extra_bytes: usize,
    table_elements: usize,
    pool: Pool,
    pooled_bytes: usize,
}

/// The memory of a job's instances.
#[derive(Clone, Default)]
pub(crate) struct Pool(Arc<AtomicUsize>);

impl Memory {
    pub fn new(limits: Limits) -> Self {
        let pool = Pool::default();
        Self { limits, used_bytes: 0, extra_bytes: 0, table_elements: 0, pool, pooled_bytes: 0 }
    }

    /// Makes a new instance one of a job's.
    pub fn join(&mut self, pool: Pool) -> wasmtime::Result<()> {
        (self.pool, self.pooled_bytes) = (pool, 0);
        self.draw_on_pool()
    }

    fn draw_on_pool(&mut self) -> wasmtime::Result<()> {
        let covered = UNPOOLED_BYTES + self.extra_bytes + self.pooled_bytes;
        let more = self.used_bytes.saturating_sub(covered);
        self.pooled_bytes += more;
        let total = self.pool.0.fetch_add(more, Ordering::Relaxed) + more;
        let most_mb = self.limits.memory_mb.saturating_mul(JOB_MEMORY_FACTOR);
        if more > 0 && (total >> 20) as u64 >= most_mb {
            return Err(Exceeded::error(
                format!(
                    "and the job's other modules used more than {most_mb} MB of memory, \
                     {JOB_MEMORY_FACTOR} times what one may"
                ),
                "memory_mb",
            ));
        }
        Ok(())
    }

    /// Lets a built-in hold and return a program's output, which has its own limit.
    pub fn make_room_for_output(&mut self, bytes: usize) {
        self.extra_bytes = self.extra_bytes.max(bytes.saturating_mul(MEMORY_PER_OUTPUT_BYTE));
    }

    /// A guest's memory never shrinks, so only a new instance gives back what a long output took.
    pub fn is_swollen_by_output(&self) -> bool {
        self.extra_bytes / MEMORY_PER_OUTPUT_BYTE > LONG_OUTPUT_BYTES
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.pool.0.fetch_sub(self.pooled_bytes, Ordering::Relaxed);
    }
}

/// Explains a failure to map an instance's memory, if the process's own limit is the cause.
pub(crate) fn address_space_fault(trap: &wasmtime::Error) -> Option<String> {
    let cap = getrlimit(Resource::As).current?;
    format!("{trap:#}").contains("mmap failed").then(|| {
        format!(
            "it reserves 4 GiB of addresses, and this process is limited to {} MiB of them\n\
             hint: lift `ulimit -v` or LimitAS; to cap memory, use a cgroup, such as systemd's MemoryMax",
            cap >> 20
        )
    })
}

impl wasmtime::ResourceLimiter for Memory {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.used_bytes = self.used_bytes.saturating_add(desired - current);
        if self.used_bytes.saturating_sub(self.extra_bytes) > self.limits.memory_bytes() {
            return Err(Exceeded::error(
                format!("used more than {} MB of memory", self.limits.memory_mb),
                "memory_mb",
            ));
        }
        self.draw_on_pool().map(|()| true)
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        let Some(cap) = getrlimit(Resource::Data).current else { return Ok(()) };
        Err(wasmtime::Error::new(Exceeded(format!(
            "was refused memory, and this process is limited to {} MiB of data\n\
             hint: raise `ulimit -d` or LimitDATA",
            cap >> 20
        ))))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired - current);
        Ok(self.table_elements <= MAX_TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        256
    }

    fn memories(&self) -> usize {
        16
    }
}
