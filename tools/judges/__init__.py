"""What judges generated code: drivers, and harsher versions of a module. See docs/drivers.md."""
