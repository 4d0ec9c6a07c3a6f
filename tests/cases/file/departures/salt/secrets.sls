/srv/t/pillar: {file.managed: [contents_pillar: password]}
/srv/t/show_diff: {file.managed: [contents: hunter2, show_diff: false]}
/srv/t/merged: {file.serialize: [dataset: {a: hunter2}, merge_if_exists: true, show_changes: false]}
