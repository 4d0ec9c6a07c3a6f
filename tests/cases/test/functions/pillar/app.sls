app: {name: shop, port: 80}
