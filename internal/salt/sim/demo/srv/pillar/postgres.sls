postgres:
  max_connections: 400
  password: correct-horse
