greeting: hello, {{ grains.username }}
