greeting: hello {{ grains.id }}
