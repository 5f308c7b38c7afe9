- id: skill-check
  name: skill check
  description: Say why a skill or command will not load, fire or run
  entry: skill-scaffold check
  language: rust
  # Names and the listing's budget depend on all the skills, so the whole project is checked.
  pass_filenames: false
  files: (^|/)(skills/|commands/|\.claude-plugin/|SKILL\.md$)
