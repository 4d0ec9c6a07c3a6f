word: hush
