proxy: {proxytype: dummy}
owner: {{ grains.id }}
