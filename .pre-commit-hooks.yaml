- id: reflect-guards
  name: reflect guards
  description: Refuses staged changes that a path or content guard blocks.
  entry: reflect check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
