proxy: {proxytype: deltaproxy, ids: [dev1, dev2]}
