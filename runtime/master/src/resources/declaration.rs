//! Which ids a minion's pillar lets it register. The master runs no driver, so it goes by shape.

use foldhash::HashSet;
use saltern_value::{Map, Value};

/// Where an entry has one of these keys, it lists all of its type's resources there.
const LISTS: [&str; 3] = ["resource_ids", "hosts", "devices"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The operator wrote the id as a resource's.
    Named,
    /// It may be a resource, but nothing shows that the operator meant this id.
    Tolerated,
}

/// What a pillar says of one type.
#[derive(Default)]
pub struct Declaration {
    named: HashSet<String>,
    /// Under other keys, since a minion may have a `resource_pillar_key` of its own.
    elsewhere: HashSet<String>,
    /// The entry has no list, so its driver works the ids out.
    is_open: bool,
}

impl Declaration {
    pub fn read(pillar: &Map, key: &str, kind: &str) -> Self {
        let entry = &pillar[key][kind];
        if entry.is_truthy() {
            let is_open = !LISTS.iter().any(|list| entry.get(list).is_some());
            return Self { named: names(entry), is_open, ..Self::default() };
        }
        let others = pillar.values().filter_map(|section| section.as_map()?.get(kind));
        Self { elsewhere: others.flat_map(names).collect(), ..Self::default() }
    }

    pub fn standing(&self, id: &str) -> Option<Standing> {
        if self.named.contains(id) {
            return Some(Standing::Named);
        }
        (self.is_open || self.elsewhere.contains(id)).then_some(Standing::Tolerated)
    }
}

fn names(entry: &Value) -> HashSet<String> {
    let Value::Map(settings) = entry else { return members(entry).into_iter().collect() };
    let lists = Vec::from_iter(LISTS.iter().filter_map(|list| settings.get(*list)));
    if lists.is_empty() {
        return settings.values().flat_map(members).collect();
    }
    let listed = |list: &Value| match list {
        Value::Map(by_id) => by_id.keys().map(Value::to_string).collect(),
        Value::Str(id) => vec![id.clone()],
        _ => members(list),
    };
    lists.into_iter().flat_map(listed).collect()
}

/// The items of a list or the `id` of each, or those keys of a mapping that have settings.
fn members(collection: &Value) -> Vec<String> {
    match collection {
        Value::List(items) => {
            let ids = items.iter().map(|item| item.as_map().map_or(item, |item| &item["id"]));
            ids.filter(|id| !id.is_null()).map(Value::to_string).collect()
        }
        Value::Map(by_id) => (by_id.iter())
            .filter(|(_, settings)| matches!(settings, Value::Map(_) | Value::Null))
            .map(|(id, _)| id.to_string())
            .collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::Declaration;
    use super::Standing::{Named, Tolerated};

    #[test]
    fn only_an_id_that_is_written_as_a_resources_is_named() {
        let pillar = saltern_yaml::load(
            "
             resources:
               ssh: {hosts: {web: {host: db1, user: root}}, ssh_options: [db2]}
               dummy: {resource_ids: [a, 7]}
               lamp: {rooms: [hall], bridge: db3}
               empty: {}
             proxy_pool: {backend: {hosts: {db4: {}}}}",
        );
        let pillar = pillar.unwrap().as_map().cloned().unwrap();
        for (kind, id, expected) in [
            ("ssh", "web", Some(Named)),
            ("ssh", "db1", None),
            ("ssh", "db2", None),
            ("ssh", "hosts", None),
            ("ssh", "a", None),
            ("dummy", "7", Some(Named)),
            ("lamp", "hall", Some(Named)),
            ("lamp", "db3", Some(Tolerated)),
            ("empty", "db1", None),
            ("absent", "db1", None),
            ("backend", "db4", Some(Tolerated)),
            ("backend", "db5", None),
        ] {
            let standing = Declaration::read(&pillar, "resources", kind).standing(id);
            assert_eq!(standing, expected, "{kind}:{id}");
        }
    }
}
