"""What a bank learns from: varied copies of the recordings, and strangers, which are motion of no class."""
