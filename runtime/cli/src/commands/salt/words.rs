//! The words after the target, as a job's function and arguments.

use saltern_value::Value;

use super::options::Options;
use crate::command_line::typed_arguments;

/// `a.b,c.d` gives a list of functions, and a list of arguments for each.
pub fn read(function: &str, options: &Options) -> Result<(Value, Vec<Value>), &'static str> {
    let pack = |words: &[String]| typed_arguments(words, &options.no_parse).into_list();
    if !function.contains(',') {
        return Ok((function.into(), pack(&options.arguments)));
    }
    let functions: Vec<_> = function.split(',').collect();
    let groups = group(&options.arguments, &options.args_separator, functions.len());
    if groups.len() < functions.len() {
        return Err("Cannot execute compound command without defining all arguments.");
    }
    if groups.len() > functions.len() {
        return Err("Cannot execute compound command with more arguments than commands.");
    }
    Ok((functions.into(), groups.iter().map(|words| pack(words).into()).collect()))
}

/// Separators that stand alone leave those inside words be, if there are just enough of them.
fn group(words: &[String], separator: &str, functions: usize) -> Vec<Vec<String>> {
    let apart: Vec<_> = words.split(|word| word == separator).map(<[_]>::to_vec).collect();
    if apart.len() == functions {
        return apart;
    }
    let (mut groups, mut current) = (Vec::new(), Vec::new());
    for word in words {
        for (number, part) in word.split(separator).enumerate() {
            if number > 0 {
                groups.push(std::mem::take(&mut current));
            }
            if !part.is_empty() || word.is_empty() {
                current.push(part.to_owned());
            }
        }
    }
    groups.push(current);
    groups
}
