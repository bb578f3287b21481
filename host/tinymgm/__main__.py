from tinymgm.cli import main

main(prog_name="tinymgm")
