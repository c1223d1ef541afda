from kinpath.cli import main

main(prog_name="kinpath")
