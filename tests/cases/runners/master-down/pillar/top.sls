base:
  curious: [curious]
  looping: [looping]
