malformed:
  shelf.malformed
raising:
  shelf.raising
