//! Checks that a minion answers, and states with made-up results.

mod runners;
mod states;

use salt::prelude::*;
use salt::{job, system};

salt::execution_module!(
    ping,
    echo,
    always_true as "true",
    always_false as "false",
    arg,
    arg as "arg_clean",
    arg_repr,
    arg_type,
    kwarg,
    echo_data as "outputter",
    version,
    versions_information,
    versions_report,
    versions_report as "versions",
    sleep,
    rand_sleep,
    retcode,
    exception,
    assertion,
    fib,
    random_hash,
    random_hash as "rand_str",
    provider,
);
salt::state_module!(
    states::nop,
    states::succeed_without_changes,
    states::succeed_with_changes,
    states::fail_without_changes,
    states::fail_with_changes,
    states::configurable_test_state,
    states::show_notification,
    states::check_pillar,
    states::mod_watch,
);
salt::runner_module!(
    arg,
    arg as "raw_arg",
    runners::sleep,
    runners::stream,
    runners::stdout_print,
    runners::metasyntactic,
);

/// Answers `True`, to show that the minion is up.
#[salt::function]
fn ping() -> bool {
    true
}

/// Answers with its argument.
#[salt::function]
fn echo(
    /// What to answer.
    text: Value,
) -> Value {
    text
}

/// Answers with its argument, to try an outputter on.
#[salt::function]
fn echo_data(
    /// What to answer.
    data: Value,
) -> Value {
    data
}

/// Answers `True`.
#[salt::function]
fn always_true() -> bool {
    true
}

/// Answers `False`.
#[salt::function]
fn always_false() -> bool {
    false
}

/// Shows the arguments as they arrived.
#[salt::function]
fn arg(
    /// Any values.
    args: Rest,
    /// Any keywords.
    kwargs: Extra,
) -> Map {
    map! { "args" => args.0, "kwargs" => kwargs.0 }
}

/// Shows the arguments as Python would write them.
#[salt::function]
fn arg_repr(
    /// Any values.
    args: Rest,
    /// Any keywords.
    kwargs: Extra,
) -> Map {
    let items = Vec::from_iter(args.0.iter().map(|item| format!("{item:?}")));
    let tuple = format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" });
    map! { "args" => tuple, "kwargs" => format!("{:?}", kwargs.0) }
}

/// Shows the Python type of each argument.
#[salt::function]
fn arg_type(
    /// Any values.
    args: Rest,
    /// Any keywords.
    kwargs: Extra,
) -> Map {
    let class = |value: &Value| format!("<class '{}'>", value.python_type());
    map! {
        "args" => Value::from_iter(args.0.iter().map(class)),
        "kwargs" => Map::from_iter(kwargs.0.into_iter().map(|(key, value)| (key, class(&value)))),
    }
}

/// Shows the keyword arguments as they arrived.
#[salt::function]
fn kwarg(
    /// Any keywords.
    kwargs: Extra,
) -> Map {
    kwargs.0
}

/// The version of Salt that this minion stands in for.
#[salt::function]
fn version() -> Result<Value> {
    job::grain("saltversion")
}

/// The versions of Salt, Saltern and the system, by section.
#[salt::function]
fn versions_information() -> Result<Map> {
    let grain = job::grain::<Value>;
    Ok(map! {
        "Salt Version" => map! { "Salt" => version()?, "Saltern" => env!("CARGO_PKG_VERSION") },
        "System Versions" => map! {
            "dist" => format!("{} {}", grain("os")?, grain("osrelease")?),
            "machine" => grain("cpuarch")?,
            "release" => grain("kernelrelease")?,
            "system" => grain("kernel")?,
        },
    })
}

/// The versions of Salt, Saltern and the system, as text.
#[salt::function]
fn versions_report() -> Result<String> {
    let mut lines = Vec::new();
    for (section, versions) in versions_information()? {
        lines.push(format!("{section}:"));
        let versions = versions.as_map().into_iter().flatten();
        lines.extend(versions.map(|(name, version)| format!("{:>9}: {version}", name.to_string())));
        lines.push(String::new());
    }
    Ok(lines.join("\n"))
}

/// Waits, then answers `True`.
#[salt::function]
fn sleep(
    /// Seconds.
    length: f64,
) -> Result<bool> {
    system::sleep(length).map(|()| true)
}

/// Waits a random number of seconds, then answers `True`.
#[salt::function]
fn rand_sleep(
    /// The longest wait.
    #[default(60)]
    max: u32,
) -> Result<bool> {
    sleep(random_up_to(max.into()) as f64)
}

fn random_up_to(most: u64) -> u64 {
    let bits =
        system::random_bytes(16).into_iter().fold(0, |bits, byte| bits << 8 | u128::from(byte));
    (bits % (u128::from(most) + 1)) as u64
}

/// Answers `True` with a return code.
#[salt::function]
fn retcode(
    /// The return code.
    #[default(42)]
    code: i32,
) -> Reply {
    Reply::new(true).with_retcode(code)
}

/// Fails.
#[salt::function]
fn exception(
    /// The error's text.
    #[default("Test Exception")]
    message: String,
) -> Result<()> {
    Err(Error::failed(message))
}

/// Fails if its argument is false or empty.
#[salt::function]
fn assertion(
    /// The value to judge.
    assertion: Value,
) -> Result<()> {
    ensure!(assertion.is_truthy(), "AssertionError");
    Ok(())
}

/// A Fibonacci number, and the seconds that working it out took.
#[salt::function]
fn fib(
    /// Which one, up to 20000.
    num: u32,
) -> Result<Value> {
    const LIMB: u64 = 10u64.pow(18);
    ensure!(num <= 20_000, "the argument 'num' may be at most 20000");
    let started = system::now();
    // Both numbers have 18 decimal digits a limb, least significant first.
    let (mut current, mut next) = (vec![0], vec![1]);
    for _ in 0..num {
        current.resize(next.len(), 0);
        let mut carry = 0;
        for (limb, other) in current.iter_mut().zip(&next) {
            let sum = *limb + other + carry;
            (*limb, carry) = (sum % LIMB, sum / LIMB);
        }
        current.extend((carry > 0).then_some(carry));
        std::mem::swap(&mut current, &mut next);
    }
    let digits = String::from_iter(current.iter().rev().map(|limb| format!("{limb:018}")));
    let number = Value::parse_integer(digits.trim_start_matches('0')).unwrap_or(Value::Int(0));
    Ok([number, (system::now() - started).into()].into())
}

/// The hash of a random number.
#[salt::function]
fn random_hash(
    /// The largest that the number may be.
    #[default(9_999_999_999_i64)]
    size: u64,
    /// The algorithm; by default the config's `hash_type`.
    hash_type: Option<String>,
) -> Result<String> {
    let algorithm = hash_type.or(job::config("hash_type")?);
    system::digest(algorithm.as_deref().unwrap_or("sha256"), random_up_to(size).to_string())
}

/// The name of the module that answers under a name, or nothing if none does.
#[salt::function]
fn provider(
    /// A name such as `pkg`.
    module: String,
) -> Result<String> {
    let modules = job::call("sys.list_modules", [&module])?;
    let exists = modules.one_or_many().iter().any(|name| *name == *module);
    Ok(if exists { module } else { String::new() })
}
