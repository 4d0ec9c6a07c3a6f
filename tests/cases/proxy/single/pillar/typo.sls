proxy: {proxytype: dumy}
