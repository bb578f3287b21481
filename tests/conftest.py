import signal

# Some tests press Ctrl-C. A shell's background job ignores that, and so would these tests and the programs they start.
signal.signal(signal.SIGINT, signal.default_int_handler)
