//! INI files. A file is written only if it changes, and only the lines that change are touched.

mod document;
mod file;
mod states;

use salt::prelude::*;

use file::{File, Syntax};

salt::execution_module!(
    get_option,
    get_section,
    get_ini,
    set_option,
    remove_option,
    remove_section
);
salt::state_module!(
    states::options_present,
    states::options_absent,
    states::sections_present,
    states::sections_absent,
);

/// An option's value, or null.
#[salt::function]
fn get_option(
    /// The file.
    file_name: String,
    /// The section, or null for the options before the first.
    section: Option<String>,
    /// The key.
    option: String,
    syntax: Syntax,
) -> Result<Option<String>> {
    Ok(File::read(&file_name, &syntax)?.document.get(&section.unwrap_or_default(), &option))
}

/// A section's options.
#[salt::function]
fn get_section(
    /// The file.
    file_name: String,
    /// The section.
    section: String,
    syntax: Syntax,
) -> Result<Map> {
    Ok(File::read(&file_name, &syntax)?.document.options(&section))
}

/// The options before the first section, and each section's.
#[salt::function]
fn get_ini(
    /// The file.
    file_name: String,
    syntax: Syntax,
) -> Result<Map> {
    let document = File::read(&file_name, &syntax)?.document;
    let mut all = document.options("");
    for name in document.section_names() {
        all.insert(&name, document.options(&name));
    }
    Ok(all)
}

/// Sets options, and gives each changed one's value `before` and `after`.
#[salt::function]
fn set_option(
    /// The file. It is made if it is missing.
    file_name: String,
    /// A mapping of options for each section. Anything else is an option before the first section.
    sections: Map,
    syntax: Syntax,
    /// Writes no spaces around the separator.
    no_spaces: bool,
) -> Result<Map> {
    let mut file = File::read(&file_name, &syntax)?;
    let changes = file.set(&file::wanted(sections)?, no_spaces, |_, _, _| {})?;
    if !changes.is_empty() {
        file.write()?;
    }
    Ok(changes)
}

/// Removes an option, and gives the value that it had.
#[salt::function]
fn remove_option(
    /// The file.
    file_name: String,
    /// The section, or null for the options before the first.
    section: Option<String>,
    /// The key.
    option: String,
    syntax: Syntax,
) -> Result<Option<String>> {
    let mut file = File::read(&file_name, &syntax)?;
    let old = file.document.remove(&section.unwrap_or_default(), &option);
    old.map(|old| file.write().map(|()| old)).transpose()
}

/// Removes a section, and gives the options that it had.
#[salt::function]
fn remove_section(
    /// The file.
    file_name: String,
    /// The section.
    section: String,
    syntax: Syntax,
) -> Result<Option<Map>> {
    let mut file = File::read(&file_name, &syntax)?;
    let old = file.document.remove_section(&section);
    old.map(|old| file.write().map(|()| old)).transpose()
}
