qa:
  '*': [qa_own]
