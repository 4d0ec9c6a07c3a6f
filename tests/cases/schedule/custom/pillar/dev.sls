proxy: {proxytype: dummy}
schedule: {p: {function: test.echo, args: [viaproxy], hours: 1}}
