port: 80
tier: << grains.get('tier', 0) >>
