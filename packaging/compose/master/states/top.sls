base:
  "*": [hello]
