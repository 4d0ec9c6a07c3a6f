shared: {from: pillar, list: [2], pillar: 1}
only_pillar: p
joined: [2]
master: {only_master: m}
