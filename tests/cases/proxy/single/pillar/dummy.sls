proxy: {proxytype: dummy}
