first: {pkg.installed: [{name: gamma}]}
source: {file.managed: [{name: /etc/apt/sources.list.d/more.list}, {contents: 'deb [trusted=yes] file:/srv/more ./'}]}
second: {pkg.installed: [{name: late}]}
