"""The integer model, and the code that exports it as C or builds it into firmware."""
