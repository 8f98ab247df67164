from kbeval.cli.main import main

main(prog_name="kbeval")
