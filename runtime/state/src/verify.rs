//! Checks the shape of each declaration's arguments.

use saltern_value::Value;

use crate::high::{Body, item_key};
use crate::requisite::{self, Reference};
use crate::{Errors, High, unless_errors};

impl High {
    pub(crate) fn verify(&self) -> Result<(), Errors> {
        let mut errors = Errors::new();
        for (id, declaration) in &self.declarations {
            let origin = &declaration.origin;
            let place = format_args!("state '{id}' in SLS '{}'", origin.sls());
            for body in &declaration.bodies {
                body.find_problems(&place, &mut |words, message| {
                    errors.push(origin.error_under(id, words, message))
                });
            }
        }
        unless_errors((), errors)
    }
}

impl Body {
    fn find_problems(
        &self,
        place: &dyn std::fmt::Display,
        report: &mut dyn FnMut(&[&str], String),
    ) {
        let functions = || self.items.iter().filter_map(Value::as_str);
        if let Some(function) = functions().find(|function| function.trim().contains(' ')) {
            report(
                &function.split(' ').take(1).collect::<Vec<_>>(),
                format!(
                    "The function \"{function}\" in {place} has whitespace: is it an argument without \
                 its \":\"?"
                ),
            );
        } else if functions().next().is_none() {
            report(&[], format!("No function declared in {place}"));
        } else if functions().count() > 1
            && let Some((name, value)) = functions().find_map(|function| function.split_once(':'))
        {
            report(
                &[name],
                format!("The argument \"{name}:{value}\" in {place} needs a space after its \":\""),
            );
        } else if functions().count() > 1 {
            let functions = functions().collect::<Vec<_>>().join(", ");
            report(&[], format!("Too many functions declared in {place}: {functions}"));
        }
        for item in &self.items {
            let Some(keyword) = item_key(item) else { continue };
            let list = item[keyword].as_list();
            if keyword == "names" && list.is_none() {
                report(
                    &[keyword],
                    format!("The 'names' argument in {place} needs to be formed as a list"),
                );
            }
            if !requisite::is_forward(keyword) {
                continue;
            }
            if list.is_none() {
                report(
                    &[keyword],
                    format!("The {keyword} statement in {place} needs to be formed as a list"),
                );
            } else if item.as_map().is_some_and(|entries| entries.len() > 1) {
                report(&[keyword], format!("Multiple dictionaries defined in argument of {place}"));
            }
            for problem in
                list.into_iter().flatten().filter_map(|item| Reference::parse(item).err())
            {
                report(&[keyword], format!("Invalid {keyword} in {place}: {problem}"));
            }
        }
    }
}
