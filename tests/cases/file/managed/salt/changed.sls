/srv/t/source: {file.managed: [contents: [plain, more], mode: 600, user: daemon, backup: minion, show_changes: true]}
/srv/t/list: {file.managed: [contents: secret, show_changes: false]}
/srv/t/local: {file.managed: [contents: other, replace: false, mode: 444]}
/srv/t/file-url: {file.managed: [source: salt://image]}
/srv/t/empty: {file.managed: [group: daemon]}
/srv/t/followed: {file.managed: [contents: through]}
/srv/t/replaced: {file.managed: [contents: instead, follow_symlinks: false]}
