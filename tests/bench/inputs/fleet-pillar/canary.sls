release_channel: canary
