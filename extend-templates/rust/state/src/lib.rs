use salt::fs;
use salt::prelude::*;

salt::state_module!(greeted);

/// Keeps a greeting in the module's cache.
#[salt::function]
fn greeted(
    /// Whom to greet.
    name: String,
) -> Result<Outcome> {
    let path = fs::join(&fs::cache_directory()?, "greeting");
    let (old, new) = (fs::read_text_if_exists(&path)?, format!("Hello, {name}"));
    if old.as_ref() == Some(&new) {
        return Ok(Outcome::unchanged(format!("{name} is greeted")));
    }
    Change::new(map! { "old" => old, "new" => &new })
        .would(format!("{name} would be greeted"))
        .did(format!("Greeted {name}"))
        .apply(|| fs::write(&path, &new))
}
