//! Near names for "did you mean" hints.

/// Up to three candidates that look like a mistyped `name`, nearest first.
pub fn near_names<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Vec<String> {
    let allowed_edits = (name.chars().count() / 4).clamp(1, 3);
    let mut near: Vec<_> = (candidates.into_iter())
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= allowed_edits)
        .map(|candidate| {
            (strsim::osa_distance(name, candidate.as_ref()), candidate.as_ref().to_owned())
        })
        .filter(|(edits, _)| *edits <= allowed_edits)
        .collect();
    near.sort();
    near.dedup();
    near.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

/// The hint for a mistyped `name`, if any candidate is near it.
pub fn did_you_mean<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<String> {
    let near = near_names(name, candidates);
    (!near.is_empty()).then(|| format!("did you mean {}?", near.join(" or ")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_near_names_are_offered() {
        let names = ["test.ping", "test.echo", "pkg.install"];
        assert_eq!(super::did_you_mean("test.pign", names).unwrap(), "did you mean test.ping?");
        assert_eq!(super::did_you_mean("disk.usage", names), None);
    }
}
