salt::runner_module!(hello, count);

/// Greets someone.
#[salt::function]
fn hello(
    /// Whom to greet.
    #[default("world")]
    who: String,
) -> salt::Result<String> {
    Ok(format!("Hello, {who}"))
}

/// Counts the accepted minions.
#[salt::function]
fn count(
    /// A glob for their ids.
    #[default("*")]
    tgt: String,
) -> salt::Result<usize> {
    Ok(salt::job::call("master.targets", [tgt])?.one_or_many().len())
}
