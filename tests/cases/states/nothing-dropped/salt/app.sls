include: [lib]
extend:
  greeting:
    test:
      - name: extended
