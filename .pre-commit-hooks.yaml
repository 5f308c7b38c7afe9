- id: skill-check
  name: skill check
  description: Say why a skill or command will not load, trigger or run
  entry: skill-scaffold check --allow-empty
  language: rust
  # Names and the listing's budget depend on all the skills, so the whole project is checked.
  pass_filenames: false
  # pre-commit matches `files` against no deleted file, and a skill may refer to any file in the repository.
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
