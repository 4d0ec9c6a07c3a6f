proxy: {proxytype: deltaproxy, ids: [a, b, down, mute]}
