format: 1
name: hashutil
summary: Base64, hashes and HMACs of text and files.
permissions:
  # `base64_decodefile` writes where it is told to.
  write: [/]
