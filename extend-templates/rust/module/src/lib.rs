salt::execution_module!(hello);

/// Greets someone.
#[salt::function]
fn hello(
    /// Whom to greet.
    #[default("world")]
    who: String,
) -> salt::Result<String> {
    Ok(format!("Hello, {who}"))
}
