hello:
  test.succeed_with_changes: []
