"""What every layer builds on: errors, messages, tasks, the runtime and storage."""
