- id: toolctl-validate
  name: toolctl validate
  description: Check the contracts of an agent's tools.
  entry: toolctl validate
  language: python
  # An include or a handler can break a contract, so the whole project is checked, once.
  files: \.(ya?ml|json|py|lock)$
  pass_filenames: false
