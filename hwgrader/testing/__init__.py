"""What an assignment's tests call: `grades`, `expect`, `compare`, `numbers` and `fail`."""
