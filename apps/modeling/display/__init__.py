"""Trees, rules and test results made ready for the includes in templates/modeling."""
