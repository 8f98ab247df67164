from kbeval.cli.main import main

try:
    main(prog_name="kbeval")
finally:
    # After a Ctrl-C inside `exec`, which imports run, `python -m` would ignore the exit code.
    exec("")
