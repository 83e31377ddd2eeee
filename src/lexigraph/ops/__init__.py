"""The arithmetic that training spends its time in, and the only code that depends on the device."""
