include: [.local]
